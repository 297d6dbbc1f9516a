//! Curves and bars, as SVG.

use plotters::coord::Shift;
use plotters::prelude::*;

use crate::{Error, Result};

const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(184, 134, 11),
    RGBColor(106, 61, 154),
];
const GRID: RGBColor = RGBColor(228, 228, 228);
const FONT: (&str, u32) = ("sans-serif", 15);
const MOST_POINTS: usize = 1000;
const LABEL_CHARS: usize = 60;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

fn svg(
    size: (u32, u32),
    draw: impl FnOnce(&Area<'_>) -> Result<(), DrawingAreaErrorKind<std::io::Error>>,
) -> Result<String> {
    let mut text = String::new();
    let area = SVGBackend::with_string(&mut text, size).into_drawing_area();
    let outcome = draw(&area).and_then(|()| area.present());
    drop(area);
    outcome.map(|()| text).map_err(|cause| Error::usage(format!("a chart cannot be drawn: {cause}")))
}

/// Each line has a name, and points of an epoch and a figure.
pub(super) fn curves(title: &str, lines: &[(&str, Vec<(f64, f64)>)]) -> Result<String> {
    let points = || lines.iter().flat_map(|(_, points)| points);
    let last = points().map(|point| point.0).fold(1.0, f64::max);
    let (low, high) = points().fold((f64::MAX, f64::MIN), |(low, high), point| (low.min(point.1), high.max(point.1)));
    let margin = 0.05 * (high - low).max(1e-3 * high.abs()).max(1e-6);
    svg((500, 320), |area| {
        let mut chart = ChartBuilder::on(area)
            .caption(title, ("sans-serif", 18))
            .margin(10)
            .x_label_area_size(40)
            .y_label_area_size(60)
            .build_cartesian_2d(0.0..last, low - margin..high + margin)?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(GRID)
            .label_style(FONT)
            .x_desc("epoch")
            .x_labels(6.min(last as usize + 1))
            .y_labels(6)
            .x_label_formatter(&|epoch| format!("{epoch:.0}"))
            .draw()?;
        for ((name, points), colour) in lines.iter().zip(COLOURS.into_iter().cycle()) {
            let shown = points.iter().rev().copied().step_by(points.len().div_ceil(MOST_POINTS));
            chart
                .draw_series(LineSeries::new(shown, colour.stroke_width(2)))?
                .label(*name)
                .legend(move |(x, y)| PathElement::new([(x, y), (x + 16, y)], colour.stroke_width(2)));
        }
        if lines.len() > 1 {
            chart.configure_series_labels().label_font(FONT).background_style(WHITE.mix(0.85)).draw()?;
        }
        Ok(())
    })
}

/// From the top down. A long label keeps its end, where the names of relations differ.
pub(super) fn bars(bars: &[(String, f64)]) -> Result<String> {
    let shortened = |label: &String| match label.char_indices().nth_back(LABEL_CHARS) {
        Some((at, _)) => format!("…{}", &label[at..]),
        None => label.clone(),
    };
    let labels: Vec<String> = bars.iter().rev().map(|(label, _)| shortened(label)).collect();
    let room = 20 + 7 * labels.iter().map(|label| label.chars().count()).max().unwrap_or(0) as u32;
    svg((room + 560, 50 + 20 * bars.len() as u32), |area| {
        let mut chart = ChartBuilder::on(area)
            .margin(10)
            .x_label_area_size(30)
            .y_label_area_size(room)
            .build_cartesian_2d(0.0..1.0, (0..bars.len().max(2) - 1).into_segmented())?;
        let label = |place: &SegmentValue<usize>| match place {
            SegmentValue::CenterOf(i) => labels.get(*i).cloned().unwrap_or_default(),
            _ => String::new(),
        };
        // Asked for no light lines on an axis of whole numbers, plotters never returns.
        chart
            .configure_mesh()
            .disable_y_mesh()
            .x_max_light_lines(0)
            .bold_line_style(GRID)
            .label_style(FONT)
            .y_labels(bars.len() + 1)
            .y_label_formatter(&label)
            .draw()?;
        let figures = bars.iter().rev().map(|(_, figure)| *figure).enumerate();
        chart.draw_series(Histogram::horizontal(&chart).style(COLOURS[0].filled()).margin(3).data(figures))?;
        Ok(())
    })
}
