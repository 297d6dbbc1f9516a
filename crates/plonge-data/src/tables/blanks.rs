//! What programs write in a cell that has no value.

/// What programs write for an empty cell. `NA` is not here, for it is also a name.
pub(super) const BLANKS: [&str; 6] = ["NULL", "null", "N/A", "n/a", "#N/A", "\\N"];

/// These stand for a missing number or date.
pub(super) const NO_QUANTITY: [&str; 9] = ["NA", "NaN", "nan", "NAN", "NaT", "<NA>", "None", "-", "?"];

/// Whether `text` may stand for an empty cell, as `NULL` and `NaN` do.
pub fn is_blank_mark(text: &str) -> bool {
    BLANKS.contains(&text) || NO_QUANTITY.contains(&text)
}
