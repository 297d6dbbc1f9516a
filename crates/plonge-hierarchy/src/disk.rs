//! The picture of the Poincaré disk, as SVG.
//!
//! Most nodes lie almost on the rim. Their labels point outwards from it, the others' sit beside
//! their dots, and where two would overlap the node with more descendants wins.

use std::f64::consts::{PI, TAU};
use std::fmt::Write;

use plonge_data::Lists;
use plonge_data::export::markup_text;
use plonge_engine::host::{Host, HostTensor};
use plonge_engine::{Error, Result};
use plonge_linear::{Matrix, Paired};

use crate::evaluation::closure;
use crate::model::NodeModel;
use crate::run::HierarchyRun;

/// In pixels.
const RADIUS: f64 = 620.0;
const MARGIN: f64 = 190.0;
const RIM_FONT: f64 = 11.0;

/// Training puts a node about twice as far out as the point where its descendants part. At half
/// their distances, nodes sit at the forks of the tree, and recentring on one opens its branch.
const ZOOM: f64 = 0.5;

/// The weight from which a label is bold, and goes inside the disk if the rim has no room.
const MAJOR: f64 = 0.45;

/// Beyond this share of the radius, a label goes outside the disk.
const RIM: f64 = 0.93;
const LABEL_CHARS: usize = 28;

/// A larger hierarchy is drawn by the nodes nearest the centre.
const MOST_NODES: usize = 10_000;

const COLOURS: [&str; 8] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#b8860b", "#6a3d9a", "#17879c", "#a6361d"];
const MOST_DIM: usize = 1000;
const PLAIN: &str = "#444";

/// How to draw.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Picture {
    /// The name to put in the middle.
    pub centre: Option<String>,
    /// Multiplies every distance from the origin, before any recentring. Below 1 it draws points in from the rim.
    pub zoom: Option<f64>,
}

/// x and y, in the unit disk.
type Point = [f64; 2];

/// Points of more dimensions keep their norm, and take their direction within the plane that holds
/// most of all directions.
fn flattened(points: &Host<f64>, norms: &[f64]) -> Vec<Point> {
    if points.width() == 2 {
        return points.as_chunks().0.to_vec();
    }
    let directions = Matrix::new(points.iter().map(|&x| x as f32).collect(), points.width()).unit_rows();
    let centred = directions.clone().less(&directions.mean());
    let [plane, _] = Paired([centred.clone(), centred.clone()]).procrustes(2);
    let with_norm =
        |(direction, norm): (&[f32], &f64)| [0, 1].map(|axis| (1.0 - 1e-7) * norm * f64::from(direction[axis]));
    centred.times(&plane).unit_rows().rows().zip(norms).map(with_norm).collect()
}

/// The isometry (z - c) / (1 - c̄z), which takes `c` to the centre.
pub(crate) fn recentre([x, y]: Point, [a, b]: Point) -> Point {
    let [p, q] = [x - a, y - b];
    let [r, s] = [1.0 - a * x - b * y, b * x - a * y];
    [(p * r + q * s) / (r * r + s * s), (q * r - p * s) / (r * r + s * s)]
}

/// The point in the same direction, `zoom` times as far from the centre.
fn zoomed(point: Point, zoom: f64) -> Point {
    let norm = point[0].hypot(point[1]).clamp(1e-100, 1.0 - f64::EPSILON);
    point.map(|x| x / norm * (zoom * norm.atanh()).tanh())
}

/// The centre of the circle through both points that meets the rim at right angles. None if the
/// geodesic is as good as straight.
pub(crate) fn geodesic_centre([ax, ay]: Point, [bx, by]: Point) -> Option<Point> {
    let cross = 2.0 * (ax * by - ay * bx);
    let a = 1.0 + ax * ax + ay * ay;
    let b = 1.0 + bx * bx + by * by;
    let centre = [(a * by - b * ay) / cross, (b * ax - a * bx) / cross];
    (centre[0].hypot(centre[1]) < 500.0).then_some(centre)
}

fn geodesic(a: Point, b: Point) -> String {
    let [ax, ay, bx, by] = [a[0], a[1], b[0], b[1]].map(|x| x * RADIUS);
    let Some([cx, cy]) = geodesic_centre(a, b) else { return format!("M{ax:.1} {ay:.1}L{bx:.1} {by:.1}") };
    let radius = RADIUS * (a[0] - cx).hypot(a[1] - cy);
    let sweep = u8::from((a[0] - cx) * (b[1] - cy) > (a[1] - cy) * (b[0] - cx));
    format!("M{ax:.1} {ay:.1}A{radius:.1} {radius:.1} 0 0 {sweep} {bx:.1} {by:.1}")
}

/// The room that labels have taken.
#[derive(Default)]
struct Labels {
    boxes: Vec<[f64; 4]>,
    angles: Vec<f64>,
}

impl Labels {
    /// The attributes of a label at `point`, if there is room. `weight` is from 0 to 1.
    fn place(&mut self, [x, y]: Point, chars: usize, weight: f64) -> Option<String> {
        let angle = y.atan2(x);
        let font = RIM_FONT + 8.0 * weight;
        let is_taken = |other: &f64| ((angle - other + PI).rem_euclid(TAU) - PI).abs() * RADIUS < RIM_FONT;
        if x.hypot(y) > RIM && !self.angles.iter().any(is_taken) {
            self.angles.push(angle);
            let (turn, offset, anchor) =
                if x < 0.0 { (angle + PI, -RADIUS - 7.0, "end") } else { (angle, RADIUS + 7.0, "start") };
            return Some(format!(
                r#"transform="rotate({:.2})" x="{offset}" y="3.5" text-anchor="{anchor}" font-size="{RIM_FONT}""#,
                turn.to_degrees()
            ));
        }
        if x.hypot(y) > RIM && weight <= MAJOR {
            return None;
        }
        let x = x * RADIUS;
        let y = y * RADIUS + font / 3.0;
        let width = 0.66 * font * chars as f64;
        let places = [(x + 8.0, y), (x - 8.0 - width, y), (x - width / 2.0, y - font), (x - width / 2.0, y + font)];
        let is_free = |&[left, top, right, bottom]: &[f64; 4]| {
            left.abs().max(right.abs()).hypot(top.abs().max(bottom.abs())) < RADIUS + 4.0
                && self
                    .boxes
                    .iter()
                    .all(|other| right < other[0] || left > other[2] || bottom < other[1] || top > other[3])
        };
        let place = places
            .into_iter()
            .map(|(left, base)| [left, base - 0.85 * font, left + width, base + 0.25 * font])
            .find(is_free)?;
        self.boxes.push(place);
        Some(format!(
            r#"x="{:.1}" y="{:.1}" text-anchor="middle" font-size="{font:.1}""#,
            place[0] + width / 2.0,
            place[3] - 0.25 * font
        ))
    }
}

/// A colour for each branch that is the largest to hold under a quarter of the nodes.
fn colours(parents: &Lists, sizes: &[usize], by_size: &[u32]) -> Vec<&'static str> {
    let mut colours = vec![PLAIN; sizes.len()];
    let mut palette = COLOURS.into_iter().cycle();
    for &node in by_size.iter().filter(|&&node| 4 * sizes[node as usize] < sizes.len()) {
        let inherited = parents.of(node).iter().map(|&parent| colours[parent as usize]).find(|&colour| colour != PLAIN);
        colours[node as usize] =
            inherited.or_else(|| (sizes[node as usize] > 1).then(|| palette.next())?).unwrap_or(PLAIN);
    }
    colours
}

impl<M: NodeModel> HierarchyRun<M> {
    /// The disk with its nodes, labels and direct edges, as an SVG document.
    pub fn disk(&self, picture: &Picture) -> Result<String> {
        if !M::HYPERBOLIC || !(2..=MOST_DIM).contains(&self.config.dim) {
            return Err(Error::usage("only a ball can be drawn; train with --model poincare, best with --dim 2"));
        }
        let names = &self.data.nodes;
        let all = self.data.all_edges();
        let mut points = flattened(&Host::of(self.vectors().values), &self.space.norms);
        let zoom = picture.zoom.unwrap_or(ZOOM);
        if !(zoom > 0.0 && zoom.is_finite()) {
            return Err(Error::usage("the zoom must be a number above 0, such as 0.5"));
        }
        points.iter_mut().for_each(|point| *point = zoomed(*point, zoom));
        let centre = picture.centre.as_deref().map(|name| self.id(name)).transpose()?;
        if let Some(centre) = centre.map(|node| points[node as usize]) {
            points.iter_mut().for_each(|point| *point = recentre(*point, centre));
        }
        let norm = |node: u32| points[node as usize][0].hypot(points[node as usize][1]);
        let mut shown: Vec<u32> = all.owners().collect();
        shown.sort_by(|&a, &b| norm(a).total_cmp(&norm(b)));
        shown.truncate(MOST_NODES);
        let mut is_shown = vec![false; names.len()];
        shown.iter().for_each(|&node| is_shown[node as usize] = true);

        let mut sizes = vec![1; names.len()];
        all.items().iter().for_each(|&node| sizes[node as usize] += 1);
        let mut by_size: Vec<u32> = all.owners().collect();
        by_size.sort_by_key(|&node| std::cmp::Reverse(sizes[node as usize]));
        let edges = match self.data.summary.undirected {
            true => Lists::from_pairs(
                names.len(),
                all.pairs().filter(|&[a, b]| (sizes[a as usize], b) < (sizes[b as usize], a)).collect(),
            ),
            false => closure(&all)?.parents,
        };
        let colours = colours(&edges, &sizes, &by_size);
        shown.sort_by_key(|&node| (Some(node) != centre, std::cmp::Reverse(sizes[node as usize])));

        let mut lines = String::new();
        let mut dots = String::new();
        let mut texts = String::new();
        let mut labels = Labels::default();
        for &node in &shown {
            let name = names.name(node);
            let point = points[node as usize];
            let colour = colours[node as usize];
            for &parent in edges.of(node).iter().filter(|&&parent| is_shown[parent as usize]) {
                writeln!(lines, r#"<path stroke="{colour}" d="{}"/>"#, geodesic(point, points[parent as usize])).ok();
            }
            let weight =
                if Some(node) == centre { 1.0 } else { (sizes[node as usize] as f64).ln() / (names.len() as f64).ln() };
            let [x, y] = point.map(|x| x * RADIUS);
            let size = 1.8 + 3.5 * weight;
            let title = markup_text(name);
            writeln!(
                dots,
                r#"<circle cx="{x:.1}" cy="{y:.1}" r="{size:.1}" fill="{colour}"><title>{title}</title></circle>"#
            )
            .ok();
            let label: String = name
                .chars()
                .enumerate()
                .take(LABEL_CHARS + 1)
                .map(|(i, c)| if i < LABEL_CHARS { c } else { '…' })
                .collect();
            if let Some(attributes) = labels.place(point, label.chars().count(), weight) {
                let bold = if weight > MAJOR { r#" font-weight="bold""# } else { "" };
                writeln!(texts, r#"<text {attributes}{bold} fill="{colour}">{}</text>"#, markup_text(&label)).ok();
            }
        }
        let half = RADIUS + MARGIN;
        let side = 2.0 * (RADIUS + MARGIN);
        let count = shown.len();
        let total = names.len();
        Ok(format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="-{half} -{half} {side} {side}" font-family="sans-serif">
<rect x="-{half}" y="-{half}" width="{side}" height="{side}" fill="white"/>
<circle r="{RADIUS}" fill="#fafafa" stroke="#bbb"/>
<g fill="none" stroke-width="0.8" stroke-opacity="0.4">
{lines}</g>
{dots}<g stroke="white" stroke-width="3" stroke-opacity="0.8" stroke-linejoin="round" paint-order="stroke" pointer-events="none">
{texts}</g>
<text x="{left}" y="{bottom}" font-size="14" fill="#777">{count} of {total} nodes, at {zoom} times their true distance from the origin; point at a dot for its name</text>
</svg>
"##,
            left = 12.0 - half,
            bottom = half - 12.0,
        ))
    }
}
