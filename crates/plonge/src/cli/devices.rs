//! The `devices` and `bench` commands.

use super::print::Report;
use crate::report::grid::{Grid, Section};
use crate::{Bench, Devices};

pub fn list(devices: &Devices) -> Report {
    let mut grid = Grid::new(["device", "name", "kind", "driver", "auto"]);
    for listed in &devices.devices {
        let auto = if listed.auto { "may choose it" } else { "" };
        let kind = format!("{:?}", listed.kind).to_lowercase();
        grid.push(listed.device.to_string(), [listed.name.clone(), kind, listed.driver.clone(), auto.into()]);
    }
    Report::new(
        devices,
        [Section::Figures(grid)].into_iter().chain(devices.reason.clone().map(Section::Text)).collect(),
    )
}

/// As Markdown.
pub fn bench(bench: &Bench) -> Report {
    let mut lines = vec![
        format!("plonge {} on {}, with {} threads of {}", bench.version, bench.system, bench.threads, bench.processor),
        String::new(),
        "| Model | Device | Examples/s | Times the CPU | Gap in loss | Agrees |".into(),
        "|---|---|---:|---:|---:|---|".into(),
    ];
    for row in &bench.rows {
        let cells = [
            row.model.into(),
            format!("{} ({})", row.device, row.name),
            row.examples_per_second.map(|rate| indicatif::HumanCount(rate as u64).to_string()).unwrap_or_default(),
            row.times_the_cpu.map(|ratio| format!("{ratio:.2}")).unwrap_or_default(),
            format!("{:.0e}", row.loss_gap),
            if row.agrees { "yes" } else { "NO" }.into(),
        ];
        lines.push(format!("| {} |", cells.join(" | ")));
    }
    Report::new(bench, lines.into_iter().map(Section::Text).collect())
}
