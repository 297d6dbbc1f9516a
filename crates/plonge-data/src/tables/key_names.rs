//! What the name of a column says about its being a key.

use crate::name_words;

/// What the name of a key ends in.
const ENDINGS: [&str; 7] = ["id", "key", "uuid", "code", "no", "number", "ref"];

/// Words that only happen to end so.
const ORDINARY: &str = "aid amid android arid asteroid avid avoid bid braid candid centroid corticoid covid did diploid \
    ellipsoid fibroid flaccid flavonoid forbid haploid hid humid kid laid lid lucid madrid maid mid morbid opioid orchid \
    ovoid placid plaid plasmid polyploid pyramid raid rancid rapid rigid said sigmoid skid squid tabloid tepid timid \
    torrid turbid typhoid vivid void alkaloid amyloid carotenoid carotid cannabinoid lymphoid myeloid \
    amino casino domino latino piano  techno volcano donkey hockey jockey monkey turkey whiskey";

/// These also end compounds, such as `phospholipid` and `prepaid`.
const ORDINARY_ENDINGS: [&str; 11] =
    ["acid", "fluid", "grid", "hybrid", "lipid", "liquid", "paid", "solid", "steroid", "thyroid", "valid"];

fn is_ordinary(word: &str) -> bool {
    ORDINARY.split(' ').any(|ordinary| ordinary == word) || ORDINARY_ENDINGS.iter().any(|ending| word.ends_with(ending))
}

/// Such as `id`, `OrderID` and `movieid`, but not `grid` or `lipid`.
pub(super) fn ends_in_id(column: &str) -> bool {
    name_words(column).last().is_some_and(|word| word.ends_with("id") && !is_ordinary(word))
}

/// What a key's name says that it is of: "order" for `OrderID`, and nothing for `id`.
pub(super) fn subject(column: &str) -> Option<String> {
    let words = name_words(column);
    if words.last().is_some_and(|word| is_ordinary(word)) {
        return None;
    }
    let name = words.concat();
    ENDINGS.iter().find_map(|ending| name.strip_suffix(ending)).map(str::to_owned)
}
