//! Named vectors in the formats that other tools read.

use std::borrow::Cow;
use std::io::{self, Write};

use npyz::WriterBuilder;
use rayon::prelude::*;

use crate::Names;
use crate::tensor_file::{self, Entry, Stored};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Tsv,
    Word2Vec,
    #[serde(rename = "word2vec-bin")]
    Word2VecBinary,
    Npy,
    Safetensors,
}

/// The numbers that vectors are made of.
pub trait Number: Stored + zmij::Float + npyz::AutoSerialize + Into<f64> + Sync {}
impl Number for f32 {}
impl Number for f64 {}

impl Format {
    /// The two matrix formats hold no text, so their names need a file of their own.
    pub fn holds_names(self) -> bool {
        !matches!(self, Self::Npy | Self::Safetensors)
    }
}

/// Writes row `i` of `values` under name `i`; names past the last row have no vector.
pub fn write<T: Number>(
    out: &mut (impl Write + Send),
    format: Format,
    names: &Names,
    values: &[T],
    dim: usize,
) -> io::Result<()> {
    let count = values.len() / dim;
    match format {
        Format::Tsv => {
            // A reader takes the first of these characters for the file's mark, and not for a name's.
            if names.iter().next().is_some_and(|first| first.starts_with('\u{feff}')) {
                write!(out, "\u{feff}")?;
            }
            write_text(out, names, values, dim, b'\t')
        }
        Format::Word2Vec => {
            writeln!(out, "{count} {dim}")?;
            write_text(out, names, values, dim, b' ')
        }
        Format::Word2VecBinary => {
            writeln!(out, "{count} {dim}")?;
            names.iter().zip(values.chunks(dim)).try_for_each(|(name, row)| {
                write!(out, "{} ", escape(name, b' '))?;
                row.iter().try_for_each(|&x| out.write_all(&(x.into() as f32).to_le_bytes()))?;
                writeln!(out)
            })
        }
        Format::Npy => {
            let shape = [count as u64, dim as u64];
            let mut array = npyz::WriteOptions::<T>::new().default_dtype().shape(&shape).writer(out).begin_nd()?;
            array.extend(values.iter().copied())?;
            array.finish()
        }
        Format::Safetensors => tensor_file::write_to(out, vec![Entry::new("vectors", values, dim)], None),
    }
}

/// The first `count` of `names`, one on each line.
pub fn write_names(out: &mut impl Write, names: &Names, count: usize) -> io::Result<()> {
    names.iter().take(count).try_for_each(|name| writeln!(out, "{}", escape(name, b'\t')))
}

/// Each number takes the fewest digits that read back to the same bits.
fn write_text<T: Number>(
    out: &mut (impl Write + Send),
    names: &Names,
    values: &[T],
    dim: usize,
    separator: u8,
) -> io::Result<()> {
    let line = |text: &mut String, i: usize, row: &[T]| {
        let mut digits = zmij::Buffer::new();
        text.push_str(&escape(names.name(i as u32), separator));
        for &x in row {
            text.push(separator.into());
            text.push_str(digits.format(x));
        }
        text.push('\n');
    };
    let rows_in_a_piece = (1usize << 14).div_ceil(dim);
    let piece = |&(number, rows): &(usize, &[T])| {
        let mut text = String::with_capacity(14 * rows.len());
        rows.chunks(dim).enumerate().for_each(|(i, row)| line(&mut text, number * rows_in_a_piece + i, row));
        text
    };
    let pieces: Vec<_> = values.chunks(rows_in_a_piece * dim).enumerate().collect();
    let mut ready: Vec<String> = Vec::new();
    // One group is written while the next is spelled out.
    for group in pieces.chunks(64).chain([&[][..]]) {
        let (written, next) = rayon::join(
            || ready.iter().try_for_each(|text| out.write_all(text.as_bytes())),
            || group.par_iter().map(piece).collect(),
        );
        written?;
        ready = next;
    }
    Ok(())
}

/// The byte that `text` begins by escaping, if it is one that [`escape`] escapes.
fn escaped_byte(text: &str, separator: u8) -> Option<u8> {
    let escapes = [("%09", b'\t'), ("%0A", b'\n'), ("%0D", b'\r'), ("%25", b'%'), ("%20", b' ')];
    let (_, byte) = escapes.into_iter().find(|(code, _)| text.starts_with(code))?;
    (byte != b' ' || separator == b' ').then_some(byte)
}

/// Percent-encodes tabs, line ends and `separator`, and a `%` only where it would read as one of those.
pub fn escape(name: &str, separator: u8) -> Cow<'_, str> {
    let needs_escape = |(at, c): (usize, char)| {
        matches!(c, '\t' | '\n' | '\r')
            || c == separator.into()
            || (c == '%' && escaped_byte(&name[at..], separator).is_some())
    };
    if !name.char_indices().any(needs_escape) {
        return name.into();
    }
    let pieces =
        name.char_indices().map(|(at, c)| if needs_escape((at, c)) { format!("%{:02X}", c as u8) } else { c.into() });
    pieces.collect::<String>().into()
}

/// The inverse of [`escape`].
pub fn unescape(mut text: &str, separator: u8) -> String {
    let mut name = String::with_capacity(text.len());
    while let Some(next) = text.chars().next() {
        let (c, length) = escaped_byte(text, separator).map_or((next, next.len_utf8()), |byte| (byte.into(), 3));
        name.push(c);
        text = &text[length..];
    }
    name
}

/// `text` as the contents of an SVG or HTML element.
pub fn markup_text(text: &str) -> String {
    let is_illegal = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace(is_illegal, "\u{fffd}")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn ordinary_names_are_left_alone() {
        assert_eq!(escape("100% café", b'\t'), "100% café");
        assert_eq!(escape("New York", b' '), "New%20York");
        assert_eq!(escape("a%20b", b'\t'), "a%20b");
        assert_eq!(escape("a%20b", b' '), "a%2520b");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn any_name_reads_back(name in "[%0259ADé \t\n\r]{0,12}", spaces: bool) {
            let separator = if spaces { b' ' } else { b'\t' };
            let escaped = escape(&name, separator);
            prop_assert!(!escaped.contains(['\t', '\n', '\r', separator.into()]));
            prop_assert_eq!(unescape(&escaped, separator), name.clone());
        }
    }
}
