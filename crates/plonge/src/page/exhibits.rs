//! Each family's own pictures, with their captions.

use maud::{Markup, PreEscaped, html};
use plonge_classes::Separability;
use plonge_graph::evaluation::Part;

use super::charts;
use crate::report::graph::separability_note;
use crate::{Exhibit, Result, Split};

const SHOWN_RELATIONS: usize = 40;

pub(super) fn section(exhibit: Exhibit) -> Result<Markup> {
    Ok(match exhibit {
        Exhibit::Relations { split, parts } => relations(split, parts)?,
        Exhibit::Separability(found) => separability(&found)?,
        Exhibit::Disk { svg, dim: 2 } => {
            figure("The disk", "General nodes lie near the centre, and a branch keeps to one direction.", svg)
        }
        Exhibit::Disk { svg, dim } => {
            let caption = format!(
                "Each point keeps its distance from the centre, but its direction is flattened from {dim} dimensions, so branches overlap. A run with --dim 2 is drawn as it is."
            );
            figure("The disk", &caption, svg)
        }
        Exhibit::Attention { svg } => figure(
            "Attention",
            "How much the encoder looks at each column while it reads another, on training rows.",
            svg,
        ),
    })
}

fn figure(title: &str, caption: &str, svg: String) -> Markup {
    html! { h2 { (title) } p.note { (caption) } figure.exhibit { (PreEscaped(svg)) } }
}

fn relations(split: Split, mut parts: Vec<Part>) -> Result<Markup> {
    let all = parts.len();
    parts.sort_by_key(|part| std::cmp::Reverse(part.figures.count));
    parts.truncate(SHOWN_RELATIONS);
    let split = if split == Split::Valid { "validation" } else { "test" };
    let caption = format!(
        "Filtered {split} MRR of the {} commonest of {all} relations, with their numbers of queries.",
        parts.len()
    );
    let bars: Vec<_> =
        parts.iter().map(|part| (format!("{} ({})", part.name, part.figures.count), part.figures.mrr)).collect();
    Ok(figure("Results by relation", &caption, charts::bars(&bars)?))
}

fn separability(found: &Separability) -> Result<Markup> {
    let mut bars = vec![("all pairs".into(), found.overall.f1), ("majority baseline".into(), found.majority.f1)];
    for (measure, bands) in [("taxonomic distance", &found.by_taxonomic_distance), ("class size", &found.by_size)] {
        bars.extend(
            bands
                .iter()
                .map(|band| (format!("{measure} from {} ({} pairs)", band.from, band.scores.pairs), band.scores.f1)),
        );
    }
    let caption = format!(
        "F1 of telling two of {} classes apart. {} {}.",
        found.classes,
        found.protocol,
        separability_note(found)
    );
    Ok(figure("Separability of classes", &caption, charts::bars(&bars)?))
}
