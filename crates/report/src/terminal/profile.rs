//! Where the time went, as a table.

use super::{BOLD, place::FrameNames};
use crate::kernel_name::{readable, readable_in};
use crate::text::{clipped, counted, plain};
use crate::units::{bandwidth, duration};
use crate::{ActivityKind, HotKernel, Profile, ProfileLine};
use clwhy_model::{rounded, shape};
use std::fmt::Write;

const MOST_LINES: usize = 5;
const WIDEST_NAME: usize = 48;

fn title(kind: ActivityKind) -> &'static str {
    match kind {
        ActivityKind::Kernels => "kernels",
        ActivityKind::Transfers => "transfers",
        ActivityKind::Builds => "builds and first launches",
        ActivityKind::Waiting => "waiting, with the device idle",
        ActivityKind::OtherCalls => "other OpenCL calls",
        ActivityKind::Idle => "the host's own work, with the device idle",
    }
}

fn describe(line: &ProfileLine, places: &FrameNames) -> String {
    let mut text = plain(&clipped(&readable_in(&line.what), WIDEST_NAME)).into_owned();
    for (word, frame) in [" at", ", from"].iter().zip(&line.stack) {
        _ = write!(text, "{word} {}", places.short(frame));
    }
    text.extend((line.count > 1).then(|| format!(" ({} times)", line.count)));
    text
}

fn traffic(kernel: &HotKernel) -> String {
    let when = if kernel.bytes.is_some() {
        "in a trial"
    } else {
        "on average"
    };
    let head = format!(
        "`{}` takes {} {when} for a global size of {}",
        plain(&clipped(&readable(&kernel.name), WIDEST_NAME)),
        duration(kernel.time),
        shape(&kernel.global_size)
    );
    let Some(bytes) = kernel.bytes else {
        return head + "; how many bytes it moves is not known";
    };
    let rate = bytes as f64 * 1e9 / kernel.time.max(1) as f64;
    let size = rounded(bytes).unwrap_or_else(|| counted(bytes, "byte"));
    let comparison = kernel.device_bytes_per_second.map(|device| {
        let cached = if rate > device * 1.1 {
            ", so likely from a cache"
        } else {
            ""
        };
        let (share, device) = (rate / device * 100.0, bandwidth(device));
        let share = if share < 1.0 {
            "under 1".into()
        } else {
            format!("{share:.0}")
        };
        format!(", {share}% of the {device} of a plain copy{cached}")
    });
    let (rate, comparison) = (bandwidth(rate), comparison.unwrap_or_default());
    format!("{head}, and moves up to {size}: {rate}{comparison}")
}

pub fn render(profile: &Profile, places: &FrameNames) -> String {
    let whole = profile.duration;
    let figures = |time: u64| {
        let share = time as f64 / whole.max(1) as f64 * 100.0;
        format!("{:>9} {share:>5.1}%", duration(time).to_string())
    };
    let mut text = format!("{BOLD}Where the run's {} went{BOLD:#}\n", duration(whole));
    for activity in &profile.activities {
        let title = title(activity.kind);
        _ = writeln!(text, "{BOLD}{}  {title}{BOLD:#}", figures(activity.time));
        let lines = activity.lines.iter().filter(|it| it.time >= whole / 100);
        for line in lines.take(MOST_LINES) {
            _ = writeln!(text, "{}    {}", figures(line.time), describe(line, places));
        }
    }
    let kernels = profile.hot_kernels.iter().map(traffic);
    let notes = profile
        .notes
        .iter()
        .map(|it| format!("note: {}", plain(&readable_in(it))));
    let remarks = String::from_iter(kernels.chain(notes).map(|it| it + "\n"));
    text + if remarks.is_empty() { "" } else { "\n" } + &remarks + "\n"
}
