//! A file is read rightly where it is clear, and else refused with advice that works.

use plonge::data::Seed;

use crate::harness::{Folder, counts, figure, lines, names};

const GRAPH: &str = "check --model complex --data input --set data.hold_out=0";
const EDGES: &str = "check --model poincare --data input";
const TEXT: &str = "check --model skipgram --data input";
const TABLE: &str = "check --model relbert-a --data input";
const FACTS: [&str; 3] = ["entities", "relations", "train"];
const HIERARCHY: [&str; 3] = ["nodes", "given_edges", "roots"];

fn with_input(text: impl AsRef<[u8]>) -> Folder {
    let folder = Folder::new();
    folder.write("input", text);
    folder
}

/// 30 facts among 10 people, by 3 relations, as head, relation and tail.
fn facts(row: impl Fn([String; 3]) -> String) -> String {
    lines(30, |i| {
        row([format!("p{}", i % 10), ["knows", "pays", "helps"][i / 10].into(), format!("p{}", (i + 1 + i / 10) % 10)])
    })
}

#[test]
fn columns_in_the_wrong_role_are_refused() {
    let tail_first = with_input(facts(|[h, r, t]| format!("{h}\t{t}\t{r}")));
    let advised = tail_first.follows_advice(GRAPH, "the tail seems to come before the relation");
    assert_eq!([counts(&advised[0], FACTS), counts(&advised[1], FACTS)], [[10, 3, 30], [13, 10, 30]]);
    let relation_first = with_input(facts(|[h, r, t]| format!("{r},{h},{t}")));
    assert_eq!(
        counts(&relation_first.follows_advice(GRAPH, "the relation seems to come first")[0], FACTS),
        [10, 3, 30]
    );
    let two_kinds =
        with_input(lines(60, |i| format!("drug{} illness{} {}", i % 7, i % 30, ["treats", "causes"][i % 2])));
    assert_eq!(counts(&two_kinds.follows_advice(GRAPH, "the tail seems")[0], FACTS), [37, 2, 60]);

    let parents_first = with_input(lines(9, |i| format!("n{},n{}", i / 3, i + 1)));
    let advised = parents_first.follows_advice(EDGES, "look reversed");
    assert_eq!([counts(&advised[0], HIERARCHY), counts(&advised[1], HIERARCHY)], [[10, 9, 1], [10, 9, 7]]);

    // Numbered relations share their names with numbered entities, and a schema makes heads of its relations.
    let numbered = with_input(lines(40, |i| format!("{} {} {}", i % 13, i % 3, (i * 5 + 1) % 13)));
    assert_eq!(counts(&numbered.json(GRAPH), FACTS), [13, 3, 39]);
    let with_schema = with_input(facts(|fact| fact.join(" ")) + "knows domain p1\npays domain p1\nhelps domain p2\n");
    assert_eq!(counts(&with_schema.json(GRAPH), FACTS), [13, 4, 33]);
}

#[test]
fn a_network_is_no_graph_of_facts() {
    let check = "check --model complex --data input";
    for text in [
        facts(|[h, _, t]| format!("{h} {t} 1")),
        lines(30, |i| format!("{} {} 0.{i}5", i % 10, (i + 1 + i / 10) % 10)),
        "source,target,weight\n".to_owned() + &facts(|[h, _, t]| format!("{h},{t},2")),
    ] {
        let network = &with_input(text).follows_advice(check, "weighted edges")[0];
        assert_eq!((counts(network, ["nodes", "train"]), &network["undirected"]), ([10, 30], &true.into()));
    }
    let two_columns = with_input(lines(9, |i| format!("n{}\tn{}", i + 1, i / 3)));
    let advised = two_columns.follows_advice(check, "has two columns");
    assert_eq!([figure(&advised[0], "train"), figure(&advised[1], "train")], [9.0, 15.0]);
}

#[test]
fn a_network_listed_once_is_not_closed_and_an_ontology_is() {
    let drawn = |stream: usize, i: usize, below: usize| Seed(stream as u64).at(i).0 as usize % below;
    let ring = lines(60, |i| format!("v{} v{}", i / 2, i / 2 + 1 + i % 2));
    let random = lines(1200, |i| {
        let a = drawn(1, i, 200);
        let b = drawn(2, i, 200);
        format!("v{} v{}", a.min(b), a.max(b))
    });
    for text in [ring, random] {
        let advised = with_input(text).follows_advice(EDGES, "may be a network");
        assert!(advised[0]["undirected"] == true && figure(&advised[1], "train") > figure(&advised[0], "train"));
    }
    for terms in [20, 300, 2000] {
        let parents = |term: usize| (0..2 + term % 2).map(move |k| format!("t{term} t{}\n", drawn(k, term, term)));
        let ontology = with_input((1..terms).flat_map(parents).collect::<String>());
        assert_eq!(counts(&ontology.json(EDGES), ["nodes", "roots"]), [terms, 1]);
    }
}

#[test]
fn a_first_row_is_data_if_its_words_are_names_and_a_header_if_they_are_not() {
    assert_eq!(counts(&with_input("node1,node2\nnode3,node2\nnode4,node1\n").json(EDGES), HIERARCHY), [4, 3, 1]);
    let graph = with_input("e2 r e1\ne3 r e1\n").json(GRAPH);
    assert_eq!(graph["files"][0]["first_rows"][0], serde_json::json!(["e2", "r", "e1"]));
    let late = with_input("id1,id2\n".to_owned() + &lines(300, |i| format!("x{},x{}", i + 1, i / 2)) + "x0,id1\n");
    let advised = late.follows_advice(EDGES, "also occur as names");
    assert_eq!([figure(&advised[0], "given_edges"), figure(&advised[1], "given_edges")], [301.0, 302.0]);

    for header in ["source\tmetaedge\ttarget", "subject\tverb\tobject"] {
        let folder = with_input(format!("{header}\n") + &facts(|fact| fact.join("\t")));
        assert_eq!(counts(&folder.json(GRAPH), FACTS), [10, 3, 30]);
    }
    let numbered = with_input("below above\n".to_owned() + &lines(6, |i| format!("{} {}", i + 1, i / 2)));
    assert_eq!(counts(&numbered.json(EDGES), HIERARCHY), [7, 6, 1]);
    let unknown = with_input("who,does,whom\n".to_owned() + &facts(|fact| fact.join(",")));
    let advised = unknown.follows_advice(GRAPH, "shares no name with the other rows");
    assert_eq!([counts(&advised[0], FACTS), counts(&advised[1], FACTS)], [[10, 3, 30], [12, 4, 31]]);
    let unknown = with_input("part,whole\n".to_owned() + &lines(20, |i| format!("n{},n{}", i + 1, i / 2)));
    assert_eq!(counts(&unknown.follows_advice(EDGES, "shares no name")[0], HIERARCHY), [21, 20, 1]);
}

#[test]
fn a_table_without_a_header_is_refused() {
    for rows in [
        lines(9, |i| format!("{i};{};{}", 20 + i, ["red", "blue"][i % 2])),
        lines(9, |i| format!("name{i},{},{}", ["F", "M"][i % 2], ["red", "blue"][i / 5])),
    ] {
        let advised = with_input(rows).follows_advice(TABLE, "looks like data");
        assert_eq!(
            [&advised[0]["columns"][2]["name"], &advised[0]["columns"][2]["rows"]],
            [&"input.column 3".into(), &serde_json::json!(9)]
        );
        assert_eq!(advised[1]["columns"][0]["rows"], 8);
    }
    for header in ["land,2019,2020", "0,1,2"] {
        let folder = with_input(format!("{header}\n") + &lines(9, |i| format!("l{i},{i}.5,{i}")));
        assert_eq!(folder.json(TABLE)["columns"][0]["rows"], 9);
    }
}

#[test]
fn blanks_in_the_last_column_do_not_make_a_decimal_comma_the_delimiter() {
    let folder =
        with_input("id;price;kind\n".to_owned() + &lines(9, |i| format!("{i};{i},5;{}", ["red", "blue", ""][i % 3])));
    assert_eq!(folder.json(TABLE)["columns"][1]["kind"], "number");
}

#[test]
fn files_from_r_pandas_and_other_tools_are_read_as_they_are_meant() {
    let numbered = |header: &str, row: &dyn Fn(usize) -> String| format!("{header}\n") + &lines(4, row);
    for text in [
        numbered("\"head\"\t\"relation\"\t\"tail\"", &|i| {
            format!("\"{}\"\t\"p {i}\"\t\"knows\"\t\"p {}\"", i + 1, i + 1)
        }),
        numbered("\"V1\" \"V2\" \"V3\"", &|i| format!("\"{}\" \"p {i}\" \"knows\" \"p {}\"", i + 1, i + 1)),
        numbered(",0,1,2", &|i| format!("{i},p {i},knows,p {}", i + 1)),
        numbered("| head | relation | tail |\n|---|:---|---|", &|i| format!("| p {i} | knows | p {} |", i + 1)),
    ] {
        let found = with_input(&text).json(GRAPH);
        assert_eq!(
            (counts(&found, FACTS), &found["files"][0]["first_rows"][0][0]),
            ([5, 1, 4], &"p 0".into()),
            "{text}"
        );
    }
    let forest = "\"child\",\"parent\"\n\"a\",NA\n\"b\",NA\n\"c\",\"a\"\n\"d\",\"b\"\n";
    assert_eq!(counts(&with_input(forest).json(EDGES), HIERARCHY), [4, 2, 2]);
    assert_eq!(counts(&with_input("% asym unweighted\n2 1\n3 1\n").json(EDGES), HIERARCHY), [3, 2, 1]);
    for text in [
        lines(3, |i| format!("{} 1 {{'weight': 1.0, 'k': 2}}", i + 2)),
        lines(3, |i| format!("{}\t|\t1\t|\tgenus\t|", i + 2)),
    ] {
        assert_eq!(counts(&with_input(text).follows_advice(EDGES, "data.columns")[0], HIERARCHY), [4, 3, 1]);
    }
    let lands = "\"id\",\"land\"\n".to_owned() + &lines(9, |i| format!("{i},{}", ["\"NA\"", "\"FR\"", "NA"][i % 3]));
    assert_eq!(
        counts(&with_input(lands).json(&format!("{TABLE} --set data.target=land")), ["candidates", "blanks"]),
        [2, 3]
    );
}

#[test]
fn a_mark_for_no_parent_is_no_node() {
    let staff = |top: &str, ending: &str| {
        format!("id,boss\n1,{top}\n") + &lines(5, |i| format!("{},{}{ending}", i + 2, i / 2 + 1))
    };
    for (top, ending) in [("NULL", ""), ("\\N", ""), ("NA", ""), ("-1", ""), ("nan", ".0"), ("", ".0")] {
        assert_eq!(counts(&with_input(staff(top, ending)).json(EDGES), HIERARCHY), [6, 5, 1], "{top}");
    }
    assert_eq!(counts(&with_input(staff("NULL", "") + "9,NULL\n").json(EDGES), ["nodes", "lone_nodes"]), [6, 1]);
    // North America is a name, and so is whatever has a row of its own.
    assert_eq!(counts(&with_input("Ohio,USA\nUSA,NA\nCuba,NA\n").json(EDGES), HIERARCHY), [4, 3, 1]);
    assert_eq!(counts(&with_input(staff("NULL", "") + "NULL,\n").json(EDGES), HIERARCHY), [7, 6, 1]);
}

#[test]
fn only_an_edge_that_cuts_off_a_leaf_is_called_reversed() {
    let doubts = |text: &str| with_input(text).json(EDGES)["doubtful_edges"].clone();
    assert_eq!(doubts("oak tree\noak plant\noak life\nbee insect\nbee life\nant insect\n"), serde_json::json!([]));
    assert_eq!(
        doubts("tree plant\nelm tree\nash tree\ntree oak\n"),
        serde_json::json!([["tree", "oak"], ["tree", "plant"]])
    );
}

#[test]
fn ids_that_are_counted_by_type_stay_apart() {
    let rows = lines(6, |i| format!("{},user,rates,{},film", i % 3, i / 2));
    let folder = with_input("x_id,x_type,relation,y_id,y_type\n".to_owned() + &rows);
    let check = format!(r#"{GRAPH} --set 'data.columns=["x_id","relation","y_id"]'"#);
    let advised = folder.follows_advice(&check, "3 names occur with two values of x_type and y_type");
    assert_eq!([counts(&advised[0], FACTS), counts(&advised[1], FACTS)], [[6, 1, 6], [3, 1, 6]]);

    let rows = lines(6, |i| format!("user,u{},rates,film,f{}", i % 3, i / 2));
    let folder = with_input("head_type,head,relation,tail_type,tail\n".to_owned() + &rows);
    assert_eq!(counts(&folder.follows_advice(GRAPH, "pick the columns")[0], FACTS), [6, 1, 6]);
}

#[test]
fn other_formats_are_refused_as_what_they_are() {
    let commands = [GRAPH, EDGES, TEXT, TABLE];
    for (contents, name) in [
        (lines(3, |i| format!(r#"{{"h": "a{i}", "r": "b", "t": "c"}}"#)).into_bytes(), "is JSON"),
        (format!("\u{feff}[\n{}]", lines(9000, |i| format!(r#"  {{"text": "word {i}"}},"#))).into_bytes(), "is JSON"),
        (lines(3, |i| format!(r#"["a{i}", "b", "c"]"#)).into_bytes(), "is JSON"),
        (b"PAR1\x15\x04\x15\x10\0\0PAR1".to_vec(), "Parquet"),
        (b"format-version: 1.4\n\n[Term]\nid: X:1\n".to_vec(), "OBO"),
    ] {
        let folder = with_input(contents);
        commands.iter().for_each(|command| folder.fails(command, 2, name));
    }
    assert_eq!(figure(&with_input("[1] A note.\n{braces} in text\n").json(TEXT), "words"), 6.0);
    assert_eq!(counts(&with_input("PAR1\tbinds\tF2\n").json(GRAPH), FACTS), [2, 1, 1]);
    with_input("@prefix : <urn:x:> .\n:a :subClassOf :b .\n").fails(EDGES, 2, "is RDF");

    let neo4j = with_input("_id,_labels,_start,_end,_type\n1,:A,,,\n2,:A,,,\n,,1,2,LIKES\n,,2,1,SEES\n");
    let read = &neo4j.follows_advice(GRAPH, "Neo4j")[0];
    assert_eq!((counts(read, FACTS), figure(read, "node_rows")), ([2, 2, 2], 2.0));
}

#[test]
#[cfg(target_os = "linux")]
fn the_advised_conversions_give_files_that_are_read() {
    let converted = "check --model poincare --data edges.tsv";
    let obo =
        "format-version: 1.2\n\n[Term]\nid: X:1\n\n[Term]\nid: X:2\nis_a: X:1 ! top\n\n[Typedef]\nid: in\nis_a: near\n";
    let folder = with_input(obo);
    folder.runs_advised_command(EDGES, "OBO", "input");
    assert_eq!(counts(&folder.json(converted), HIERARCHY), [2, 1, 1]);

    for paths in [
        "Food\nFood > Fruit, dried\nFood > Fruit, dried > Other\nTools\nTools > Other\n",
        "7 - Food > Fruit, dried > Other\r\n8 - Tools > Other\r\n",
        "id,path\n7,\"Food > Fruit, dried > Other\"\n8,Tools > Other\n",
    ] {
        let folder = with_input(paths);
        folder.runs_advised_command(EDGES, "lists paths", "input");
        assert_eq!(counts(&folder.json(converted), HIERARCHY), [5, 3, 2], "{paths}");
    }

    let folder = with_input(lines(8, |i| format!("the w{} runs\tle m{} court", i % 2, i % 2)));
    folder.runs_advised_command("check --model cca --data input", "both languages", "input");
    assert_eq!(folder.json("check --model cca --data first.txt --set data.second=second.txt")["aligned"], true);
}

#[test]
fn rdf_is_read_in_the_encoding_that_it_declares_and_with_any_literal() {
    let xml = |encoding: &str| {
        format!(
            "<?xml version='1.0' encoding='{encoding}'?>\n<rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#' xmlns:x='urn:x:'>\n<rdf:Description rdf:about='urn:café'><x:p rdf:resource='urn:b'/></rdf:Description></rdf:RDF>"
        )
    };
    let latin: Vec<u8> = xml("ISO-8859-1").chars().map(|c| c as u8).collect();
    let wide: Vec<u8> = format!("\u{feff}{}", xml("UTF-16")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, flags) in [(&latin, ""), (&latin, "--set data.encoding=latin1"), (&wide, "")] {
        assert_eq!(with_input(bytes).json(&format!("{GRAPH} {flags}"))["rdf_files"][0]["first_rows"][0][0], "urn:café");
    }
    let read = with_input("<urn:a> <urn:p> <urn:b> .\n<urn:a> <urn:q> \"\0\" .\n").json(GRAPH);
    assert_eq!(counts(&read["rdf_files"][0], ["statements", "literals_left_out"]), [2, 1]);
}

#[test]
fn segmented_text_keeps_its_words_and_typography_makes_no_second_one() {
    for (text, tokens, words) in [
        ("ฉัน รัก แมว\nแมว รัก ฉัน\n", 6, 3),
        ("我们 喜欢 T恤 。\n他们 喜欢 猫 。\n", 6, 5),
        ("私 は 学生 です\n彼 は 先生 です\n", 8, 6),
        ("我们喜欢小猫。\n他们喜欢小狗。\n", 12, 8),
        ("oui\u{202f}! oui\u{a0}? non\u{2009}; non\n", 4, 2),
        ("l’eau l'eau lʼeau ea\u{ad}u eau\n", 5, 2),
        ("İzmir izmir İZMİR\nI\u{307}zmir su\n", 5, 2),
    ] {
        assert_eq!(counts(&with_input(text).json(TEXT), ["text.tokens", "words"]), [tokens, words], "{text}");
    }
    let unsegmented = with_input("ฉันรักแมวและแมวรักฉันมาก วันนี้อากาศดีมากเลยนะครับ\n");
    assert_eq!(figure(&unsegmented.follows_advice(TEXT, "cut into letters")[0], "words"), 2.0);
    let folder = with_input("l’eau İzmir su\n");
    folder.run("train --model cbow --data input --dim 2 --epochs 1 --out run");
    assert!(["L’eau", "İZMİR"].iter().all(|word| names(&folder.json(&format!("similar run {word}"))).len() == 2));
}

#[test]
fn advice_on_reading_works_in_the_command_that_gave_it() {
    let folder = with_input(b"th\xe9 1.0 0.0\neau 0.6 0.8\n");
    for command in ["similar input eau", "predict input --word eau"] {
        assert_eq!(names(&folder.follows_advice(command, "not UTF-8")[0]), ["thé"]);
    }
    assert_eq!(folder.follows_advice("export input --out v.tsv", "not UTF-8")[0]["count"], 2);

    folder.write("input", facts(|fact| fact.join(" ")));
    folder.run("train --model distmult --data input --dim 2 --epochs 1 --out run");
    folder.write("wide.csv", "head,relation,tail,by,on\np1,knows,p5,me,today\n");
    assert_eq!(figure(&folder.follows_advice("eval run --file wide.csv", "pick the columns")[0], "test.count"), 2.0);
    assert_eq!(folder.follows_advice("predict run --file wide.csv", "pick the columns")[0][0]["tail"], "p5");
    folder.write("wide.tsv", "p1\tknows\tp5\n".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>());
    assert_eq!(folder.follows_advice("predict run --file wide.tsv", "NUL")[0][0]["tail"], "p5");
    folder.write("swapped.tsv", "knows\tp1\tp5\n");
    folder.fails("eval run --file swapped.tsv", 2, "a name that training did not see");
    folder.fails("eval run --set dim=3", 2, "cannot change after training");

    folder.write("input", "a,b;x,c;y\nc,b;x,d;y\n");
    assert_eq!(counts(&folder.follows_advice(GRAPH, "could be separated")[0], FACTS), [4, 1, 2]);
    folder.write("input", "a b\nb c\nc a\n");
    assert_eq!(figure(&folder.follows_advice(EDGES, "has a cycle")[0], "train"), 3.0);
    folder.write("input", "id,name,parent\n2,b,1\n3,c,1\n");
    assert_eq!(counts(&folder.follows_advice(EDGES, "a third column")[0], HIERARCHY), [3, 2, 1]);
    folder.write("input", "1,x,x\n2,y,z\n");
    assert_eq!(folder.follows_advice(TABLE, "the same heading")[0]["columns"][0]["rows"], 2);
}
