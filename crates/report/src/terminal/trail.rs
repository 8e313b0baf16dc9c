//! The steps of a watched work-item.

use super::BOLD;
use crate::kernel_name::readable;
use crate::text::{file_name, plain};
use clwhy_model::in_kernel::{Trail, TrailLine};
use itertools::Itertools;

pub fn render(trail: &Trail) -> String {
    let place = |step: &TrailLine| {
        let Some(line) = step.line else {
            return "...".into();
        };
        let line = step.file.as_ref().map_or(format!("line {line}"), |it| {
            format!("{}:{line}", file_name(it))
        });
        let helper = step.function.iter().filter(|it| **it != trail.kernel);
        plain(&helper.fold(line, |line, it| format!("{line} in {it}"))).into_owned()
    };
    let places: Vec<_> = trail.steps.iter().map(place).collect();
    let width = places
        .iter()
        .map(|it| it.chars().count())
        .max()
        .unwrap_or(0);
    let lines = places
        .iter()
        .zip(&trail.steps)
        .map(|(place, it)| format!("  {place:width$}  {}\n", plain(&it.text)));
    let (item, launch, kernel) = (
        trail.work_item.iter().join(","),
        trail.launch,
        plain(&readable(&trail.kernel)).into_owned(),
    );
    format!(
        "{BOLD}work-item {item} in launch {launch} of `{kernel}`{BOLD:#}\n{}\n",
        String::from_iter(lines)
    )
}
