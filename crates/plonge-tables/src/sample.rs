//! `sample:library`: invented books, generated from model-written lists, for trying plonge out.

use std::fmt::Write;

use plonge_data::Seed;
use plonge_data::text::Source;
use rand::RngExt;
use rand::seq::IndexedRandom;

pub(crate) const NAME: &str = "sample:library";
pub(crate) const TARGET: &str = "books.genre";
pub(crate) const JOIN_TARGET: &str = "books.author_id";

/// A genre, the usual number of pages, and words of its titles.
const GENRES: [(&str, u32, [&str; 6]); 6] = [
    ("crime", 320, ["Murder", "Alibi", "Witness", "Poison", "Inspector", "Ransom"]),
    ("fantasy", 620, ["Dragon", "Crown", "Wizard", "Sword", "Prophecy", "Throne"]),
    ("cookery", 200, ["Soup", "Kitchen", "Bread", "Feast", "Spice", "Oven"]),
    ("travel", 260, ["Journey", "Coast", "Railway", "Island", "Desert", "Compass"]),
    ("poetry", 90, ["Sonnet", "Elegy", "Ode", "Verse", "Song", "Lament"]),
    ("history", 480, ["Empire", "Treaty", "Siege", "Dynasty", "Republic", "Revolt"]),
];
const ANY_TITLE: [&str; 6] = ["Garden", "Winter", "River", "Letter", "House", "Promise"];
const ADJECTIVES: [&str; 6] = ["Last", "Silent", "Little", "Northern", "Golden", "Forgotten"];
const GIVEN_NAMES: [&str; 6] = ["Ada", "Bruno", "Chiara", "Dmitri", "Elif", "Femi"];
const SURNAMES: [&str; 6] = ["Quill", "Marrow", "Thistle", "Vane", "Okoro", "Lindqvist"];
const PUBLISHERS: [&str; 5] = ["Heron", "Lantern", "Millstone", "Juniper", "Anchor"];

/// An author mostly keeps to a genre, a publisher and a decade, and signs some of the prefaces.
pub(crate) fn library() -> [Source; 3] {
    let mut random = Seed(0).random();
    let [mut authors, mut publishers, mut books] =
        ["id,name,born\n", "id,name\n", "id,title,author_id,publisher_id,year,pages,preface_by,genre\n"]
            .map(str::to_owned);
    let name = |author: usize| format!("{} {}", GIVEN_NAMES[author / 6], SURNAMES[(author + author / 6) % 6]);
    let born = |author: usize| 1900 + 2 * author;
    (0..36).for_each(|author| authors += &format!("{},{},{}\n", author + 1, name(author), born(author)));
    PUBLISHERS.iter().zip(1..).for_each(|(name, id)| publishers += &format!("{id},{name}\n"));
    for id in 1..=600 {
        let author = random.random_range(0..36);
        let mut mostly = |share: f64, usual: usize, all: usize| {
            if random.random_bool(share) { usual % all } else { random.random_range(0..all) }
        };
        let (genre, pages, words) = GENRES[mostly(0.85, author, 6)];
        let publisher = mostly(0.8, author, 5) + 1;
        let preface = name(mostly(0.6, author, 36));
        let words = if random.random_bool(0.6) { words } else { ANY_TITLE };
        let [adjective, noun] =
            [ADJECTIVES, words].map(|words| *words.choose(&mut random).expect("the lists are not empty"));
        let year = born(author) + random.random_range(30..42);
        let pages = random.random_range(pages / 2..pages * 3 / 2);
        let author = if id % 50 == 7 { String::new() } else { (author + 1).to_string() };
        let genre = if id % 30 == 0 { "" } else { genre };
        writeln!(books, "{id},The {adjective} {noun},{author},{publisher},{year},{pages},{preface},{genre}")
            .expect("a string takes any text");
    }
    [("authors", authors), ("publishers", publishers), ("books", books)]
        .map(|(name, text)| Source::Memory { name: name.into(), text })
}
