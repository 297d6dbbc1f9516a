//! Names as people write them: in words, and with mistakes.

/// The lower-case words of a name that is `written_so` or `WrittenSo`.
pub fn name_words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut before = ' ';
    for c in name.chars() {
        spaced.extend((before.is_lowercase() && c.is_uppercase()).then_some(' '));
        spaced.extend(c.to_lowercase());
        before = c;
    }
    spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// Up to three of `known` that `name` may be a misspelling or a part of, closest first.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    // Edit distance is quadratic, and the start of a very long name is enough to recognise it.
    let fold = |name: &str| name.chars().take(200).flat_map(char::to_lowercase).collect::<String>();
    let wanted = fold(name);
    let mut scored: Vec<(f64, &str)> = known
        .into_iter()
        .map(|candidate| {
            let folded = fold(candidate);
            let bonus = if !wanted.is_empty() && folded.contains(&wanted) { 0.4 } else { 0.0 };
            let edits = strsim::osa_distance(&wanted, &folded) as f64;
            (1.0 - edits / wanted.chars().count().max(folded.chars().count()).max(1) as f64 + bonus, candidate)
        })
        .filter(|(similarity, _)| *similarity >= 0.3)
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.iter().take(3).map(|(_, name)| (*name).to_owned()).collect()
}
