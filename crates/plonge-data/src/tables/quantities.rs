//! Numbers and dates as people write them. Only their order matters here.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Key,
    Category,
    Number,
    Date,
    Text,
    /// Binary, empty, or left out by the config.
    Ignored,
}

const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// What the config says of a notation. Whatever is left out is read from each column.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Conventions {
    /// Numbers are written as 1.234,5. Unset, each column shows its own.
    pub decimal_comma: Option<bool>,
    /// In dates such as 3/4/2020. Unset, each column shows its own.
    pub day_first: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Notation {
    decimal_comma: bool,
    day_first: bool,
}

impl Notation {
    /// With a decimal point and the month first, and the other way.
    pub(super) const BOTH: [Self; 2] =
        [Self { decimal_comma: false, day_first: false }, Self { decimal_comma: true, day_first: true }];

    /// The notation that reads most of `values`, and for each kind, the doubt if another reads as many in another order.
    pub(super) fn of<'a>(values: impl Iterator<Item = &'a str>, given: Conventions) -> (Self, Vec<(Kind, String)>) {
        let values: Vec<&str> = values.take(20_000).collect();
        let both = Self::BOTH;
        let choose = |given: Option<bool>, read: fn(Self, &str) -> Option<f64>| {
            let [plain, other] =
                both.map(|notation| values.iter().filter(|value| read(notation, value).is_some()).count());
            let differs = values.iter().find(|value| read(both[0], value) != read(both[1], value));
            (given.unwrap_or(other > plain), differs.filter(|_| given.is_none() && plain == other))
        };
        // 1.234 and 1,234 keep their order in either reading, unless smaller numbers stand beside them.
        let (decimal_comma, _) = choose(given.decimal_comma, Self::number);
        let (day_first, unclear) = choose(given.day_first, Self::date);
        let doubt = unclear
            .map(|date| (Kind::Date, format!("{date:?} could have its day or its month first; set schema.day_first")));
        (Self { decimal_comma, day_first }, doubt.into_iter().collect())
    }

    pub fn number(self, text: &str) -> Option<f64> {
        let text = text.trim_matches(['$', '€', '£', '%', ' ', '\u{a0}']);
        let (point, thousands) = if self.decimal_comma { (',', '.') } else { ('.', ',') };
        let (whole, fraction) = text.split_once(point).unwrap_or((text, "0"));
        let groups: Vec<&str> = whole.split([thousands, ' ', '\'', '\u{a0}', '\u{202f}']).collect();
        let is_grouped =
            groups.len() == 1 || (groups[1..].iter().all(|group| group.len() == 3) && !groups[0].starts_with('0'));
        let plain = if whole.len() < text.len() { format!("{}.{fraction}", groups.concat()) } else { groups.concat() };
        plain.parse().ok().filter(|number: &f64| is_grouped && number.is_finite())
    }

    /// A number that grows with the date and the time of day.
    pub fn date(self, text: &str) -> Option<f64> {
        let text = text.to_lowercase();
        let mut parts = text.split(|c: char| !c.is_ascii_digit()).filter(|part| !part.is_empty());
        let named = MONTHS.iter().position(|month| {
            text.split(|c: char| !c.is_alphabetic()).any(|word| word.starts_with(month) && word.len() < 10)
        });
        let has_prose = text.chars().filter(|c| c.is_alphabetic()).count() > if named.is_some() { 14 } else { 4 };
        let first = parts.next()?;
        let second = parts.next()?;
        let third = if named.is_some() { "" } else { parts.next()? };
        let [a, b] = [first.parse::<u32>().ok()?, second.parse().ok()?];
        let (year, month, day) = match (named.map(|month| month as u32 + 1), first.len(), third.len()) {
            (Some(month), 4, _) => (a, month, b),
            (Some(month), ..) if second.len() == 4 => (b, month, a),
            (None, 4, 1 | 2) => (a, b, third.parse().ok()?),
            (None, 1 | 2, 4) if self.day_first || text.starts_with(&format!("{first}.")) => (third.parse().ok()?, b, a),
            (None, 1 | 2, 4) => (third.parse().ok()?, a, b),
            _ => return None,
        };
        let [hour, minute, second] =
            [(); 3].map(|()| parts.next().and_then(|part| part.parse::<u8>().ok()).map_or(0.0, f64::from));
        let hour = if text.ends_with("pm") {
            hour % 12.0 + 12.0
        } else if text.ends_with("am") {
            hour % 12.0
        } else {
            hour
        };
        let is_date = !has_prose && (1..=12).contains(&month) && (1..=31).contains(&day);
        is_date.then(|| f64::from((year * 12 + month) * 31 + day) + (hour + minute / 60.0 + second / 3600.0) / 24.0)
    }
}
