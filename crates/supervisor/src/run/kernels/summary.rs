//! Sums up how far the checks inside kernels have reached, over all processes.

use crate::selection::Kernels;
use clwhy_channel::kernels::{KernelChecks, LaunchCounts, Launched, Reach};
use clwhy_model::rules::kernels::instrumented_kernel_differs as differs;
use clwhy_model::rules::kernels::unchecked_kernel::Reason;
use clwhy_model::rules::process::incomplete_check::IncompleteCheck::{self, *};
use clwhy_report::{CheckedKernel, CheckedKernels, Omission};
use std::collections::{BTreeMap, BTreeSet};

const NO_SHADOW: &str = "races are not looked for in a buffer whose shadow memory would not fit";
const NO_BOUNDS: &str =
    "an argument points to memory that OpenCL did not allocate, whose bounds are not known";

#[derive(Default)]
pub struct Summary {
    totals: CheckedKernels,
    /// By name and program.
    kernels: BTreeMap<(String, u64), CheckedKernel>,
    /// The kernels that ran unchecked against the user's wish, with no warning of their own.
    missed: BTreeSet<String>,
    lost_launches: u64,
    lacks_clang: bool,
    /// Whether the options have let some launch through.
    has_chosen: bool,
}

impl Summary {
    pub fn new(checks: &KernelChecks) -> Self {
        let mut summary = Self::default();
        (summary.totals.deep, summary.totals.values) = (checks.checks.deep, checks.checks.values);
        summary
    }

    pub fn add(&mut self, launched: Launched) {
        let (name, reach) = (launched.kernel, launched.reach);
        let key = (name.clone(), launched.program);
        let kernel = self.kernels.entry(key).or_default();
        kernel.name = name;
        self.has_chosen |= !matches!(&reach, Reach::Unchecked(it) if it.reason.is_by_request());
        let omission = |reason: &str, accesses, help: Option<&str>| Omission {
            reason: reason.into(),
            accesses,
            help: help.map(Into::into),
        };
        let omissions: Vec<_> = match reach {
            Reach::Begun => Vec::new(),
            Reach::Doubtful(launches) => vec![omission(
                &differs::caveat(launches),
                Some(0),
                Some(differs::REMEDY),
            )],
            Reach::Checked {
                accesses,
                gaps,
                is_too_large,
                has_unknown_memory,
            } => {
                (kernel.checked, kernel.accesses) = (true, accesses.into());
                let gaps = gaps.iter();
                let gaps =
                    gaps.map(|(gap, count)| omission(gap.reason(), Some((*count).into()), None));
                let skipped = [(is_too_large, NO_SHADOW), (has_unknown_memory, NO_BOUNDS)];
                let skipped = skipped.into_iter().filter(|it| it.0);
                gaps.chain(skipped.map(|it| omission(it.1, Some(0), None)))
                    .collect()
            }
            Reach::Unchecked(it) => {
                self.lacks_clang |= it.reason == Reason::NoClang;
                if !it.reason.is_by_request() && !it.reason.is_reported_apart() {
                    self.missed.insert(kernel.name.clone());
                }
                kernel.guarded |= it.guarded > 0;
                vec![omission(&it.reason.to_string(), None, it.reason.remedy())]
            }
        };
        for omission in omissions {
            if !kernel.omissions.contains(&omission) {
                kernel.omissions.push(omission);
            }
        }
    }

    /// For a process that has ended.
    pub fn add_launches(&mut self, counts: &LaunchCounts) {
        self.lost_launches = self.lost_launches.saturating_add(counts.lost());
        let ([checked, unchecked, unfinished], totals) = (counts.read(), &mut self.totals);
        totals.checked_launches = totals.checked_launches.saturating_add(checked);
        totals.unchecked_launches = totals.unchecked_launches.saturating_add(unchecked);
        totals.unfinished_launches = totals.unfinished_launches.saturating_add(unfinished);
    }

    /// What was asked for and not done. A crash has its own finding, and takes launches with it.
    pub fn warnings(&self, chosen: &Kernels, has_crashed: bool) -> Vec<IncompleteCheck> {
        let mut launched: Vec<_> = self.kernels.keys().map(|it| it.0.clone()).collect();
        launched.dedup();
        let (missed, lost) = (self.missed.len() as u64, self.lost_launches);
        let absent = chosen.not_among(&launched);
        let warnings = [
            (self.has_chosen && !absent.is_empty()).then_some(NeverLaunched(absent)),
            (!self.has_chosen && !launched.is_empty()).then_some(NothingChosen(launched)),
            self.lacks_clang.then_some(NoClang),
            (missed > 0).then_some(UncheckedKernels(missed)),
            (lost > 0 && !has_crashed).then_some(LostLaunches(lost)),
        ];
        warnings.into_iter().flatten().collect()
    }

    pub fn finish(self) -> CheckedKernels {
        let kernels: Vec<_> = self.kernels.into_values().collect();
        let checked = kernels.iter().filter(|it| it.checked).count();
        let omissions = kernels.iter().flat_map(|it| &it.omissions);
        CheckedKernels {
            checked: checked as u64,
            unchecked: (kernels.len() - checked) as u64,
            checked_accesses: kernels.iter().map(|it| it.accesses).sum(),
            unchecked_accesses: omissions.filter_map(|it| it.accesses).sum(),
            kernels,
            ..self.totals
        }
    }
}
