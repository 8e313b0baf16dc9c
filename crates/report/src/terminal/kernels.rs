//! The lines on how many kernels were checked, and why the others were not.

use super::BOLD;
use crate::kernel_name::readable;
use crate::text::{counted, plain};
use crate::{CheckedKernel, CheckedKernels, Omission};
use annotate_snippets::renderer::DEFAULT_WARNING_STYLE;
use anstyle::Style;

const MOST_REASONS: usize = 10;
const MOST_NAMES: usize = 3;

type Cases<'a> = Vec<(&'a CheckedKernel, &'a Omission)>;

pub fn reach(all: &CheckedKernels) -> String {
    let style = match all.checked {
        0 => DEFAULT_WARNING_STYLE,
        _ => Style::new(),
    };
    let kernels = counted(all.kernels.len() as u64, "kernel");
    let totals = match all.checked {
        _ if all.kernels.is_empty() => "no kernel was launched, so none was checked".into(),
        0 => format!("checked 0 of {kernels}"),
        checked => {
            let accesses = all.checked_accesses.saturating_add(all.unchecked_accesses);
            let missed = all
                .unchecked_launches
                .saturating_add(all.unfinished_launches);
            let launches = counted(all.checked_launches.saturating_add(missed), "launch");
            let accesses = format!(
                "{} of {}",
                all.checked_accesses,
                counted(accesses, "access")
            );
            let launches = format!("{} of {launches}", all.checked_launches);
            format!("checked {checked} of {kernels} ({accesses}) and {launches}")
        }
    };
    let mut text = format!("{BOLD}clwhy:{BOLD:#} {style}{totals}{style:#}\n");
    let reasons = by_reason(all);
    text.extend(reasons.iter().take(MOST_REASONS).map(omitted));
    if let Some(rest @ 1..) = reasons.len().checked_sub(MOST_REASONS) {
        text += &format!("  --json has {}\n", counted(rest as u64, "more reason"));
    }
    if all.unfinished_launches > 0 {
        let launches = counted(all.unfinished_launches, "launch");
        text += &format!("  {launches} failed or outlasted the program, with nothing read back\n");
    }
    text
}

/// Those of whole kernels come first.
fn by_reason(all: &CheckedKernels) -> Vec<Cases<'_>> {
    let kernels = all.kernels.iter();
    let mut cases: Cases = kernels
        .flat_map(|kernel| kernel.omissions.iter().map(move |it| (kernel, it)))
        .collect();
    cases.sort_by_key(|(_, it)| (it.accesses.is_some(), &it.reason));
    let alike = cases.chunk_by(|a, b| a.1.reason == b.1.reason);
    alike.map(Vec::from).collect()
}

fn omitted(cases: &Cases) -> String {
    let names = cases.iter().take(MOST_NAMES);
    let names: Vec<_> = names
        .map(|it| format!("`{}`", plain(&readable(&it.0.name))))
        .collect();
    let names = match cases.len() - names.len() {
        0 => names.join(", "),
        more => format!("{} and {more} more", names.join(", ")),
    };
    let first = cases[0].1;
    let counts = cases.iter().filter_map(|it| it.1.accesses);
    let subject = match first.accesses.map(|_| counts.fold(0, u64::saturating_add)) {
        Some(0) => format!("in {names}"),
        Some(count) => format!("{} of {names} not checked", counted(count, "access")),
        None if cases.iter().any(|it| it.0.guarded) => format!("{names} ran with only guard bytes"),
        None => format!("{names} ran unchecked"),
    };
    let help = first
        .help
        .iter()
        .map(|it| format!("    help: {}\n", plain(it)));
    format!("  {subject}: {}\n", plain(&first.reason)) + &String::from_iter(help)
}
