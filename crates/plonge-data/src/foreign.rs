//! Files that are not what the readers read, told by how they begin. Each answer names the format and a next step.

use serde_json::Value;

/// What a failed download, an archive or a binary table looks like.
pub(crate) fn of_bytes(start: &[u8]) -> Option<&'static str> {
    let text = start.trim_ascii_start();
    let begins =
        |prefix: &str| text.get(..prefix.len()).is_some_and(|head| head.eq_ignore_ascii_case(prefix.as_bytes()));
    let is_html =
        ["<!doctype html", "<html>\n", "<html>\r", "<html><", "<html lang", "<html xmlns"].into_iter().any(begins);
    if is_html {
        Some("looks like an HTML page, not data; download the raw file again")
    } else if begins("version https://git-lfs") {
        Some("is a Git LFS pointer, not the data; fetch it with `git lfs pull`")
    } else if start.starts_with(b"PK\x03\x04") {
        Some("is a zip archive or a spreadsheet; unpack it, or save it as CSV")
    } else if start.starts_with(b"\xd0\xcf\x11\xe0") {
        Some("is an Excel or other Office file; save it as CSV")
    } else if start.starts_with(b"PAR1\x15") {
        // PAR1 alone is also the name of a gene. The next byte opens the first page.
        Some("is a Parquet file; save it as CSV, as with pandas.read_parquet(FILE).to_csv(NEW, index=False)")
    } else if start.starts_with(b"ARROW1\0") {
        Some("is an Arrow file; save it as CSV, as with pandas.read_feather(FILE).to_csv(NEW, index=False)")
    } else if start.get(257..262) == Some(b"ustar") && start[..100].contains(&0) {
        Some("is a tar archive; unpack it first")
    } else if [&b"BZh91AY"[..], b"\xfd7zXZ\0", b"\x28\xb5\x2f\xfd"].iter().any(|mark| start.starts_with(mark)) {
        Some("is packed with bzip2, xz or zstd; unpack it, or pack it with gzip")
    } else if start.starts_with(b"SQLite format 3\0") {
        Some("is a SQLite database; give it as --data to a model of databases, such as relbert-a")
    } else {
        None
    }
}

/// Text with a structure of its own, which would otherwise pass for rows or for sentences.
pub(crate) fn of_text(start: &[u8]) -> Option<&'static str> {
    let start = start.trim_ascii_start();
    if is_json(start) {
        Some(
            "is JSON; save the fields that you need as lines of text or as tab-separated rows, as with `jq -r .text` or `jq -r '[.head, .relation, .tail] | @tsv'`",
        )
    } else if start.starts_with(b"format-version:") || start.starts_with(b"[Term]") {
        Some(
            r#"is an OBO ontology; save its is_a edges as rows, with `awk '/^\[/ {term = /Term/} /^id:/ {id = $2} term && /^is_a:/ {print id "\t" $2}' FILE > edges.tsv`"#,
        )
    } else {
        None
    }
}

/// Whether `start` opens an object or an array that fills its lines. A footnote's `[1]` does not count.
fn is_json(start: &[u8]) -> bool {
    if !matches!(start.first(), Some(b'{' | b'[')) {
        return false;
    }
    let mut values = serde_json::Deserializer::from_slice(start).into_iter::<Value>();
    let has_fields = match values.next() {
        Some(Ok(Value::Object(fields))) => !fields.is_empty(),
        Some(Ok(Value::Array(items))) => {
            items.len() > 1 || items.iter().any(|item| item.is_object() || item.is_array())
        }
        // Only the start of a long document is here.
        Some(Err(error)) if error.is_eof() => return start.contains(&b'"'),
        // Python writes a missing number as NaN, which is not quite JSON.
        _ => return start.starts_with(b"{\"") && memchr::memmem::find(start, b"\": NaN").is_some(),
    };
    let next = start[values.byte_offset()..].iter().find(|&&byte| byte != b' ');
    has_fields && matches!(next, None | Some(b'\n' | b'\r'))
}
