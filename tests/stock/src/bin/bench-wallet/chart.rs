//! The costs of each absence, as the SVG chart of docs/performance.md.

use std::path::Path;

use anyhow::{Context, Result};
use plotters::coord::Shift;
use plotters::prelude::*;

use crate::costs::Costs;
use crate::table::count;

const SIZE: (u32, u32) = (960, 420);
const FONT: &str = "sans-serif";
const POINT_RADIUS: u32 = 4;
// Colour-blind readers can tell these apart. The first is wider, so that it shows where the second covers it.
const DEFAULT: Style = Style { name: "Default wallet", colour: RGBColor(0, 114, 178), width: 4 };
const CLUE_ONLY: Style =
    Style { name: "Clue-only account", colour: RGBColor(213, 94, 0), width: 2 };
const COMPACT: Style =
    Style { name: "Compact blocks alone", colour: RGBColor(110, 110, 110), width: 2 };

struct Style {
    name: &'static str,
    colour: RGBColor,
    width: u32,
}

/// A line's look, and its height at an absence.
type Line = (Style, fn(&Costs) -> f64);

/// Draws the absences in `all`, of which the measured ones come first.
pub fn write(path: &Path, all: &[Costs]) -> Result<()> {
    let root = SVGBackend::new(path, SIZE).into_drawing_area();
    // GitHub's dark theme would show through.
    root.fill(&WHITE)?;
    let (left, right) = root.split_horizontally(SIZE.0 / 2);
    let megabytes: [Line; 3] = [
        (DEFAULT, |costs| costs.default.bytes / 1e6),
        (CLUE_ONLY, |costs| costs.clue_only.bytes / 1e6),
        (COMPACT, |costs| costs.compact_bytes / 1e6),
    ];
    panel(&left, "Bytes moved, both ways", "MB", &megabytes, all)?;
    let seconds: [Line; 2] = [
        (DEFAULT, |costs| costs.default.wallet_cpu_s),
        (CLUE_ONLY, |costs| costs.clue_only.wallet_cpu_s),
    ];
    panel(&right, "The wallet's CPU time", "s", &seconds, all)?;
    root.present().with_context(|| format!("cannot write {}", path.display()))
}

fn panel(
    area: &DrawingArea<SVGBackend, Shift>,
    title: &str,
    unit: &str,
    lines: &[Line],
    all: &[Costs],
) -> Result<()> {
    let hours = |costs: &Costs| costs.absence.hours() as f64;
    let (first, last) = (&all[0], &all[all.len() - 1]);
    let x_axis = (hours(first) / 2.0..hours(last) * 4.0).log_scale();
    let decades = decades_around(lines.iter().flat_map(|(_, height)| all.iter().map(height)));
    let y_axis = (decades[0]..decades[decades.len() - 1]).log_scale();
    let mut chart = ChartBuilder::on(area)
        .caption(title, (FONT, 21))
        .margin(14)
        .x_label_area_size(48)
        .y_label_area_size(76)
        .build_cartesian_2d(
            x_axis.with_key_points(all.iter().map(hours).collect()),
            y_axis.with_key_points(decades),
        )?;
    let name_at = |x: &f64| {
        all.iter().find(|costs| hours(costs) == *x).map_or("", |costs| costs.absence.name()).into()
    };
    chart
        .configure_mesh()
        .label_style((FONT, 16))
        .bold_line_style(BLACK.mix(0.12))
        .x_desc(format!(
            "Time away, at {} actions a day",
            count(last.actions * 24 / last.absence.hours())
        ))
        .x_label_formatter(&name_at)
        .y_label_formatter(&|&y| match y {
            1.0.. => format!("{} {unit}", count(y as usize)),
            _ => format!("{y} {unit}"),
        })
        .draw()?;

    let measured = all.iter().take_while(|costs| costs.calculated_from.is_none()).count();
    for &(Style { name, colour, width }, height) in lines {
        let points: Vec<_> = all.iter().map(|costs| (hours(costs), height(costs))).collect();
        let (stroke, radius) = (colour.stroke_width(width), POINT_RADIUS + width / 2);
        chart
            .draw_series(LineSeries::new(points[..measured].to_vec(), stroke))?
            .label(name)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], stroke));
        chart.draw_series(DashedLineSeries::new(points[measured - 1..].to_vec(), 5, 4, stroke))?;
        for (index, &point) in points.iter().enumerate() {
            let fill = if index < measured { colour } else { WHITE };
            chart.draw_series(
                [fill.filled(), stroke].map(|style| Circle::new(point, radius, style)),
            )?;
        }
    }
    if measured < all.len() {
        chart
            .draw_series(LineSeries::new([], BLACK))?
            .label("Calculated, not measured")
            .legend(|(x, y)| Circle::new((x + 10, y), POINT_RADIUS, BLACK.stroke_width(2)));
    }
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperLeft)
        .label_font((FONT, 16))
        .background_style(WHITE)
        .draw()?;
    Ok(())
}

/// The powers of ten from just below the least value to just above the greatest.
fn decades_around(values: impl Iterator<Item = f64> + Clone) -> Vec<f64> {
    let lowest = values.clone().fold(f64::MAX, f64::min).log10().floor() as i32;
    let highest = values.fold(0.0, f64::max).log10().floor() as i32 + 1;
    (lowest..=highest).map(|power| 10f64.powi(power)).collect()
}
