//! The attention between columns, as SVG: a panel for each layer and head.

use std::fmt::Write;

use plonge_data::export::markup_text;

/// In pixels.
const CELL: usize = 12;
const LETTER: usize = 6;
const GAP: usize = 28;

/// A picture shows at most this many columns.
const MOST_COLUMNS: usize = 40;

type Squares = Vec<Vec<Vec<f32>>>;

/// The first two places, which ask the question, and the others that get most attention.
fn most_attended(labels: Vec<String>, layers: Squares) -> (Vec<String>, Squares) {
    let side = labels.len();
    let mut attention = vec![0.0; side];
    for square in layers.iter().flatten() {
        square.iter().enumerate().for_each(|(at, weight)| attention[at % side] += weight);
    }
    attention.iter_mut().take(2).for_each(|first| *first = f32::INFINITY);
    let mut kept: Vec<usize> = (0..side).collect();
    kept.sort_by(|&a, &b| attention[b].total_cmp(&attention[a]));
    kept.truncate(MOST_COLUMNS);
    kept.sort_unstable();
    let cut = |square: &Vec<f32>| {
        kept.iter().flat_map(|row| kept.iter().map(move |column| square[row * side + column])).collect()
    };
    (
        kept.iter().map(|&place| labels[place].clone()).collect(),
        layers.iter().map(|heads| heads.iter().map(cut).collect()).collect(),
    )
}

/// `layers` holds, for each head, a square of how much each of `labels` attends to each.
pub(super) fn draw(labels: Vec<String>, layers: Squares) -> Result<String, std::fmt::Error> {
    let all = labels.len();
    let (labels, layers) = most_attended(labels, layers);
    let selection = if labels.len() < all {
        format!(" These are the {} of {all} that get most.", labels.len())
    } else {
        String::new()
    };
    let side = CELL * labels.len();
    let margin = 12 + LETTER * labels.iter().map(|label| label.chars().count()).max().unwrap_or(0);
    let width = (margin + layers[0].len() * (side + GAP)).max(820);
    let height = margin + GAP + layers.len() * (side + GAP) + GAP;
    let mut svg = String::new();
    writeln!(
        svg,
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" height="{height}" font-family="sans-serif" font-size="10">"#
    )?;
    writeln!(svg, r#"<rect width="100%" height="100%" fill="white"/>"#)?;
    writeln!(
        svg,
        r#"<text x="8" y="16" font-size="12">Mean attention of each row's column to each other. Darkest is the largest weight of its panel.{selection}</text>"#
    )?;
    for (layer, heads) in layers.iter().enumerate() {
        let top = margin + GAP + layer * (side + GAP);
        for (i, label) in labels.iter().enumerate() {
            writeln!(
                svg,
                r#"<text x="{}" y="{}" text-anchor="end">{}</text>"#,
                margin - 4,
                top + i * CELL + 9,
                markup_text(label)
            )?;
        }
        for (head, weights) in heads.iter().enumerate() {
            let left = margin + head * (side + GAP);
            let most = weights.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
            for (i, label) in labels.iter().enumerate().filter(|_| layer == 0) {
                writeln!(
                    svg,
                    r#"<text transform="translate({} {}) rotate(-90)">{}</text>"#,
                    left + i * CELL + 9,
                    top - 4,
                    markup_text(label)
                )?;
            }
            writeln!(svg, r##"<g fill="#123a73">"##)?;
            for (at, weight) in weights.iter().enumerate().filter(|&(_, weight)| weight / most >= 0.02) {
                let x = left + at % labels.len() * CELL;
                let y = top + at / labels.len() * CELL;
                writeln!(
                    svg,
                    r#"<rect x="{x}" y="{y}" width="{CELL}" height="{CELL}" opacity="{:.2}"/>"#,
                    weight / most
                )?;
            }
            writeln!(
                svg,
                r##"</g><rect x="{left}" y="{top}" width="{side}" height="{side}" fill="none" stroke="#999"/>"##
            )?;
            writeln!(
                svg,
                r#"<text x="{left}" y="{}">layer {}, head {}: up to {most:.2}</text>"#,
                top + side + 13,
                layer + 1,
                head + 1
            )?;
        }
    }
    Ok(svg + "</svg>\n")
}
