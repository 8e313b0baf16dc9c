//! A table for a terminal.

use super::Row;
use crate::units;
use anstyle::Style;
use clwhy_model::rounded;
use clwhy_report::plain;

const WIDEST_NAME: usize = 80;

pub fn table([noun, counted]: [&str; 2], rows: &[Row]) -> String {
    let time = |it: Option<u64>| it.map_or("-".into(), |it| units::duration(it).to_string());
    let totals = rows.iter().filter_map(|it| it.total);
    let all: f64 = totals.map(|it| it as f64).sum();
    let any = |test: &dyn Fn(&Row) -> bool| rows.iter().any(test);
    let has_devices = any(&|it| it.device != rows[0].device);
    let name = |it: &Row| {
        let mut name: String = plain(&it.name).chars().take(WIDEST_NAME).collect();
        if name.len() < it.name.len() {
            name += "...";
        }
        match it.device.as_ref().filter(|_| has_devices) {
            Some(device) => format!("{name} on {}", plain(device)),
            None => name,
        }
    };
    let total = |it: &Row| match it.estimated {
        0 => time(it.total),
        _ => format!("~{}", time(it.total)),
    };
    let share = |it: &Row| match it.total {
        Some(total) if all > 0.0 => format!("{:.1}%", total as f64 / all * 100.0),
        _ => "-".into(),
    };
    let bytes = |it: &Row| match it.bytes.map(|it| (it, rounded(it))) {
        Some((bytes, Some(rounded))) => format!("{bytes} ({rounded})"),
        Some((bytes, None)) => bytes.to_string(),
        None => "-".into(),
    };
    let bandwidth = |it: &Row| it.bytes_per_second.map_or("-".into(), units::bandwidth);
    let (has_failed, has_untimed) = (any(&|it| it.failed > 0), any(&|it| it.timed < it.count));
    let has_bytes = any(&|it| it.bytes.is_some());
    type Column<'a> = (&'a str, bool, &'a dyn Fn(&Row) -> String);
    let columns: [Column; _] = [
        (noun, true, &name),
        (counted, true, &|it| it.count.to_string()),
        ("Failed", has_failed, &|it| it.failed.to_string()),
        ("Timed", has_untimed, &|it| it.timed.to_string()),
        ("Total", true, &total),
        ("Share", true, &share),
        ("Mean", true, &|it| time(it.mean)),
        ("Min", true, &|it| time(it.min)),
        ("Max", true, &|it| time(it.max)),
        ("Bytes", has_bytes, &bytes),
        ("Bandwidth", has_bytes, &bandwidth),
    ];
    let mut lines = vec![String::new(); rows.len() + 1];
    for (index, (title, _, cell)) in columns.into_iter().filter(|it| it.1).enumerate() {
        let cells = Vec::from_iter([title.to_owned()].into_iter().chain(rows.iter().map(cell)));
        let width = cells.iter().map(|it| it.chars().count()).max().unwrap_or(0);
        for (line, cell) in lines.iter_mut().zip(cells) {
            *line += &match index {
                0 => format!("{cell:<width$}"),
                _ => format!("  {cell:>width$}"),
            };
        }
    }
    let bold = Style::new().bold();
    lines[0] = format!("{bold}{}{bold:#}", lines[0]);
    lines.join("\n") + "\n\n"
}
