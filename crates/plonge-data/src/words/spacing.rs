//! Whether text in a script that is written without spaces has been cut into words.

/// The longest that the words of segmented text are on average, in characters. Clauses are far longer.
const LONGEST_SYLLABIC: f64 = 3.5;
const LONGEST_ALPHABETIC: f64 = 9.0;

/// Thai, Lao, Burmese and Khmer, in which one letter means nothing.
fn is_alphabetic(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}')
}

/// Chinese characters and kana.
fn is_syllabic(c: char) -> bool {
    matches!(c, '\u{3005}'..='\u{3007}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

pub(super) fn is_spaceless(c: char) -> bool {
    is_alphabetic(c) || is_syllabic(c)
}

/// Judges a block of text by its runs of such letters. Text that is mostly of an alphabet without spaces, and is not
/// segmented, is refused: it would be cut into letters.
pub(super) fn is_segmented(text: &str) -> Result<bool, String> {
    // In UTF-8 all these scripts begin with such a byte, and the punctuation of other scripts with 0xe2.
    if !text.bytes().fold(false, |found, byte| found | (byte >= 0xe0 && byte != 0xe2)) {
        return Ok(false);
    }
    let mut alphabetic = 0usize;
    let mut syllabic = 0usize;
    let mut runs = 0usize;
    let mut spaced_runs = 0usize;
    // What stands between the last such letter of the line and here.
    let mut gap = None;
    let mut is_in_run = false;
    for c in text.chars() {
        if is_spaceless(c) {
            runs += usize::from(!is_in_run);
            spaced_runs += usize::from(gap == Some(Gap::Spaced));
            *(if is_alphabetic(c) { &mut alphabetic } else { &mut syllabic }) += 1;
            gap = Some(Gap::Tight);
        } else if matches!(c, '\n' | '\r') {
            gap = None;
        } else if c.is_whitespace() || c == '\u{200b}' {
            gap = gap.and(Some(Gap::Spaced));
        }
        is_in_run = is_spaceless(c);
    }
    let fewest_words = alphabetic as f64 / LONGEST_ALPHABETIC + syllabic as f64 / LONGEST_SYLLABIC;
    let has_short_runs = runs as f64 >= fewest_words;
    if !has_short_runs && 2 * alphabetic > text.chars().count() {
        return Err("this text has no spaces between its words, and would be cut into letters; segment it first, or to take all between two spaces for a word use --set text.split=whitespace".into());
    }
    Ok(has_short_runs && (4 * spaced_runs >= runs || alphabetic > syllabic))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Gap {
    Tight,
    Spaced,
}
