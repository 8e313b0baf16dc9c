//! Advice on launches. Each rule suspects a cause, and has a saved launch timed without it.

pub mod accidental_double;
pub mod few_work_items;
pub mod optimizer_off;
pub mod private_spill;
pub mod scattered_access;
pub mod slow_group_size;

use super::prelude::*;
use crate::advice::WORTHWHILE;
use crate::lab::Lab;
use crate::launches::{KindCost, LaunchKind};
use crate::lines::Place;
use crate::timeline::Account;
use clwhy_capture::trial::{Comparison, KernelLimits, Variant};
use clwhy_launch::experiment::{Examination, Experiment};
use clwhy_launch::lint::Spot;
use clwhy_model::{Excerpt, Page};
use clwhy_report::HotKernel;
use itertools::Itertools;
use std::rc::Rc;

const MOST_HOT_KERNELS: usize = 5;
/// A change must bring a launch down to this part of its time. Less may be noise.
const FASTER: f64 = 0.8;
/// A trial that differs from the run by more than this factor says nothing about the run.
const UNLIKE: u64 = 8;

/// A kind of launch that takes a noticeable part of the run.
struct Suspect<'a> {
    kind: &'a LaunchKind,
    place: Place,
    account: &'a Account,
    /// The most that faster launches can save.
    cost: u64,
    /// Of one launch.
    time: u64,
    lab: &'a mut Lab,
    examination: Option<Rc<Examination>>,
    /// Why a trial that was wanted could not be made.
    obstacle: Option<String>,
}

impl Suspect<'_> {
    fn ask<T>(&mut self, ask: impl FnOnce(&mut Lab, usize) -> Result<T, String>) -> Option<T> {
        let sample = self
            .kind
            .sample
            .ok_or_else(|| self.lab.why_unsaved(&self.kind.name));
        let answer = sample.and_then(|it| ask(self.lab, it));
        answer.map_err(|reason| self.obstacle = Some(reason)).ok()
    }

    fn limits(&mut self) -> Option<KernelLimits> {
        let time = self.time;
        self.ask(|lab, sample| lab.limits(sample, time))
    }

    /// A variant that fails is no obstacle: it only shows that the change will not do.
    fn compare(&mut self, variant: Variant) -> Option<Comparison> {
        self.limits()?;
        let comparison = self
            .lab
            .compare(self.kind.sample?, variant, self.time)
            .ok()?;
        if !(self.time / UNLIKE..=self.time.saturating_mul(UNLIKE))
            .contains(&comparison.original.max(1))
        {
            let [there, here] = [self.time, comparison.original].map(duration);
            self.obstacle = Some(format!(
                "the one launch that was saved is not typical: it takes {here}, and those of the run took {there} on average"
            ));
            return None;
        }
        Some(comparison)
    }

    fn experiments(&self) -> Rc<Examination> {
        self.examination.clone().unwrap_or_default()
    }

    fn try_source(&mut self, experiment: &Experiment, variant: Variant) -> Option<Comparison> {
        let source = Some(experiment.source.clone());
        self.compare(Variant { source, ..variant })
    }

    /// `how` continues "tried on the device".
    fn measured(
        &self,
        page: &'static Page,
        diagnosis: Diagnosis,
        how: &str,
        it: Comparison,
    ) -> Option<Advice> {
        ((it.changed as f64) < it.original as f64 * FASTER).then_some(())?;
        let [original, changed] = [it.original, it.changed].map(duration);
        let results = if it.agrees && it.changed_words > 0 {
            ", with the same results"
        } else {
            ""
        };
        let note = format!(
            "tried on the device {how}, a launch takes {changed} in place of {original}{results}"
        );
        let saving = share(
            self.account.on_device,
            it.original - it.changed,
            it.original,
        );
        Some(self.advice(page, diagnosis.note(note), saving))
    }

    /// For where no trial could be made.
    fn presumed(&self, page: &'static Page, diagnosis: Diagnosis, factor: u64) -> Advice {
        let note = format!(
            "this was not tried on the device; the estimate takes a launch to become {factor} times as fast, as is likely"
        );
        self.advice(
            page,
            diagnosis.note(note),
            share(self.account.on_device, factor - 1, factor),
        )
    }

    fn advice(&self, page: &'static Page, mut diagnosis: Diagnosis, saving: u64) -> Advice {
        diagnosis.kernel_name = Some(self.kind.name.clone());
        Advice::new(
            page,
            self.place.clone(),
            self.account,
            saving.min(self.cost),
            diagnosis,
        )
    }

    /// The bytes are those of the saved launch, so the time has to be too.
    fn hot_kernel(&mut self) -> HotKernel {
        let moved = self.examination.as_ref().and_then(|it| it.moved_bytes);
        let timed = moved.and_then(|_| self.compare(Variant::default()));
        let kind = self.kind;
        HotKernel {
            name: kind.name.clone(),
            device: kind.device.clone(),
            global_size: kind.range.global[..kind.range.dimensions].into(),
            time: timed.map_or(self.time, |it| it.original),
            bytes: timed.and(moved),
            device_bytes_per_second: timed.and_then(|_| self.lab.bandwidth(&kind.device)),
        }
    }
}

fn in_kernel(mut diagnosis: Diagnosis, spot: &Spot, remark: &str) -> Diagnosis {
    (diagnosis.kernel_line, diagnosis.kernel_file) = (Some(spot.line), spot.file.clone());
    diagnosis.excerpts([Excerpt::of(spot, remark)])
}

#[derive(Default)]
pub struct LaunchAdvice {
    pub advice: Vec<Advice>,
    pub hot: Vec<HotKernel>,
    pub notes: Vec<String>,
}

pub fn advise(evidence: &mut Evidence) -> LaunchAdvice {
    let (books, mut found) = (evidence.books, LaunchAdvice::default());
    let costs = evidence.launches.costs(books);
    let totals = costs
        .iter()
        .map(|it| (it.kind.kernel, it.account.on_device))
        .into_grouping_map()
        .sum();
    let mut told = Vec::new();
    for KindCost {
        kind,
        line,
        account,
        usual_time,
    } in &costs
    {
        if !evidence.matters(account.on_device) {
            break;
        }
        let is_hot =
            totals[&kind.kernel] >= books.duration / WORTHWHILE && !told.contains(&kind.kernel);
        let mut suspect = Suspect {
            kind,
            place: evidence.lines.place(*line),
            account,
            cost: account.on_device.min(books.awaited),
            time: *usual_time,
            examination: kind.sample.and_then(|it| evidence.lab.examine(it)),
            lab: evidence.lab,
            obstacle: None,
        };
        let groups = slow_group_size::advise(&mut suspect);
        found
            .advice
            .extend(groups.or_else(|| few_work_items::advise(&mut suspect)));
        for rule in [
            optimizer_off::advise,
            accidental_double::advise,
            scattered_access::advise,
            private_spill::advise,
        ] {
            found.advice.extend(rule(&mut suspect));
        }
        if is_hot && suspect.lab.is_open() && found.hot.len() < MOST_HOT_KERNELS {
            told.push(kind.kernel);
            found.hot.push(suspect.hot_kernel());
            let name = &kind.name;
            let unread = suspect.examination.is_none().then(|| match kind.sample {
                Some(sample) => suspect.lab.why_unread(sample).into(),
                None => suspect.lab.why_unsaved(name),
            });
            found.notes.extend(match (suspect.obstacle, unread) {
                (Some(reason), _) => {
                    Some(format!("changes to `{name}` could not be tried: {reason}"))
                }
                (_, reason) => {
                    reason.map(|it| format!("the code of `{name}` was not looked at: {it}"))
                }
            });
        }
    }
    found
}
