use std::io::Write;

use super::*;
use crate::graph::ROLES;

fn parse_with(bytes: &[u8], format: &Format) -> Result<Vec<[String; 3]>, String> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    let mut rows = Vec::new();
    let reading = read(&file.path().into(), format, &ROLES, |row| {
        rows.push(row.fields.map(str::to_owned));
        row.extra.map_or(Ok(()), |_| Err("extra".into()))
    });
    reading.map(|_| rows).map_err(|error| error.to_string())
}

fn parse(text: &str) -> Result<Vec<[String; 3]>, String> {
    parse_with(text.as_bytes(), &Format::default())
}

const CLEAN: [[&str; 3]; 2] = [["#1 hit", "by", "NA"], ["007", "in", "Zürich Süd"]];

#[test]
fn ordinary_forms_read_as_the_clean_file() {
    for text in [
        "#1 hit\tby\tNA\n007\tin\tZürich Süd\n",
        "#1 hit\tby\tNA\r\n\r\n007\tin\tZürich Süd",
        "\u{feff}#1 hit\tby\tNA\r007\tin\tZürich Süd\r",
        "\u{feff}#1 hit,by,NA\n\u{feff}007,in,Zürich Süd\n",
        " #1 hit , by , NA\n,,\n007,in,Zürich Süd,\n",
        "\"#1 hit\", \"by\", \"NA\"\n\"007\",\"in\",\"Zürich Süd\"\n",
        "\"#1 hit\"\t\"by\"\t\"NA\"\n\"007\"\t\"in\"\t\"Zürich Süd\"\n",
        "My \"graph\n;;\nSubject;Predicate;Object\n#1 hit;by;NA\n007;in;Zürich Süd\n",
        "# made by a, b, c\n#1 hit,by,NA\n# a note\n007,in,Zürich Süd\n",
        "source,target,type\n#1 hit,NA,by\nsource,target,type\n007,Zürich Süd,in\n",
        ",head,relation,tail\n0,#1 hit,by,NA\n1,007,in,Zürich Süd\n",
    ] {
        assert_eq!(parse(text).expect(text), CLEAN, "{text:?}");
    }
}

#[test]
fn encodings_and_gzip_read_as_the_clean_file() {
    let text = "#1 hit\tby\tNA\n007\tin\tZürich Süd\n";
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(text.as_bytes()).unwrap();
    let gzip = gzip.finish().unwrap();
    assert_eq!(parse_with(&utf16, &Format::default()).unwrap(), CLEAN);
    assert_eq!(parse_with(&gzip, &Format::default()).unwrap(), CLEAN);
    assert!(parse_with(&gzip[..gzip.len() - 9], &Format::default()).is_err());

    let latin = encoding_rs::WINDOWS_1252.encode(text).0;
    let refusal = parse_with(&latin, &Format::default()).unwrap_err();
    assert!(refusal.contains(":2: ") && refusal.contains("data.encoding"), "{refusal}");
    assert_eq!(parse_with(&latin, &Format { encoding: Some("latin1".into()), ..Format::default() }).unwrap(), CLEAN);
}

#[test]
fn quotes_follow_the_delimiter() {
    assert_eq!(parse("\"a\tr\t\"b\"\nc\tr\td\"\n").unwrap(), [["\"a", "r", "\"b\""], ["c", "r", "d\""]]);
    assert_eq!(
        parse("\"a,\n\"\"b\"\"\",r,c\nd,r,5\" disk\n").unwrap(),
        [["a,\n\"b\"", "r", "c"], ["d", "r", "5\" disk"]]
    );
    assert_eq!(parse("a  r b\nc,1 r d\ne r f\n").unwrap(), [["a", "r", "b"], ["c,1", "r", "d"], ["e", "r", "f"]]);
    assert_eq!(parse("a,b,c;r;d\ne,f;r;g\n").unwrap(), [["a,b,c", "r", "d"], ["e,f", "r", "g"]]);
}

#[test]
fn a_fact_that_sounds_like_a_header_is_kept() {
    assert_eq!(parse("a\tr\tb\nhead\ttype\tobject\n").unwrap().len(), 2);
}

#[test]
fn the_config_picks_columns() {
    let columns = ["who", "how", "whom"].map(|heading| Column::Heading(heading.into()));
    let format = Format { columns: Some(columns.into()), ..Format::default() };
    assert_eq!(parse_with(b"id,whom,when,who,how\n1,b,1999,a,r\n", &format).unwrap(), [["a", "r", "b"]]);
    assert!(parse_with(b"x,y,z\n", &format).unwrap_err().contains("data.columns"));
}

#[test]
fn bad_input_is_refused_with_its_line_and_cause() {
    for (text, expected) in [
        ("a\tr\tb\n\nc\tr\n", ":3: the tail is missing"),
        ("a,r,b\r\nc,,d\r\n", ":2: the relation is empty"),
        ("a,r,b\na,r,c\nc,r,d,e,f\n", ":3: expected head, relation, tail but found 5"),
        ("a,r,b\na,r,c\nc,r,d,e\n", ":3: extra"),
        ("a,r,b\nc,r,\"d\ne,r,f\n", ":2: a quote opens here"),
        ("a,r,b\nc,r,\"d\ne,r,\"f\"\n", ":2: a quote opens here"),
        ("New York,United States\n", ":1: the tail is missing"),
        ("a,b;c,d;e\n", "commas or by semicolons"),
        ("<!DOCTYPE html>\n<html>", "HTML page"),
        ("PK\x03\x04", "zip archive"),
        ("version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    ] {
        let refusal = parse(text).expect_err(text);
        assert!(refusal.contains(expected), "{text:?}: {refusal}");
    }
}
