//! Chooses among the pieces of advice, and gives them the form of findings.

use crate::lines::{LineId, Place};
use crate::timeline::Account;
use clwhy_model::{Binding, Diagnosis, Page};
use clwhy_report::units::duration;
use clwhy_report::{Finding, Related, Saving, Severity};
use std::cmp::Reverse;
use std::ops::Range;

/// Advice must save one part in so many of the run.
pub const WORTHWHILE: u64 = 10;
/// A piece that saves one part in so many can add to others of its rule.
pub const NOTICEABLE: u64 = 50;
/// In nanoseconds. Less than this is within the noise of any run.
const LEAST_SAVING: u64 = 30_000_000;

pub struct Advice {
    pub page: &'static Page,
    pub place: Place,
    pub diagnosis: Diagnosis,
    pub related: Vec<(Place, String)>,
    pub count: u64,
    pub saving: u64,
    pub stretch: Range<u64>,
    /// The lines whose time it would save, and which other advice then cannot.
    pub claims: Vec<LineId>,
}

impl Advice {
    pub fn new(
        page: &'static Page,
        place: Place,
        account: &Account,
        saving: u64,
        diagnosis: Diagnosis,
    ) -> Self {
        Self {
            page,
            place,
            diagnosis,
            related: Vec::new(),
            count: account.count,
            saving,
            stretch: account.stretch.clone(),
            claims: Vec::new(),
        }
    }

    pub fn claim(mut self, line: LineId) -> Self {
        self.claims.push(line);
        self
    }

    pub fn at(mut self, place: Place, message: impl Into<String>) -> Self {
        self.related.push((place, message.into()));
        self
    }

    fn take_in(&mut self, other: Self) {
        let message = format!(
            "{} of the saving is here: it {}",
            duration(other.saving),
            other.diagnosis.message
        );
        self.related.push((other.place, message));
        self.saving += other.saving;
        self.stretch =
            self.stretch.start.min(other.stretch.start)..self.stretch.end.max(other.stretch.end);
    }

    fn into_finding(self, run: u64) -> Finding {
        let (time, (call, place)) = (self.saving.min(run), self.place);
        let share = time as f64 / run as f64 * 100.0;
        let label = format!("about {} to save, {share:.0}% of the run", duration(time));
        let mut diagnosis = self.diagnosis.label(label);
        let is_script =
            (place.frames.first()).is_some_and(|it| it.module.is_none() && it.file.is_some());
        let mut helps = std::mem::take(&mut diagnosis.helps_in).into_iter();
        let own_help = helps.find(|it| is_script && it.0 == Binding::PyOpenCl);
        diagnosis.help = own_help.map(|it| it.1).or(diagnosis.help);
        let related = |((call, place), message): (Place, _)| Related {
            message,
            call: Some(call.name().into()),
            stack: place.frames.clone(),
        };
        Finding {
            call: Some(call.name().into()),
            count: self.count,
            stack: place.frames.clone(),
            related: self.related.into_iter().map(related).collect(),
            saving: Some(Saving {
                time,
                from: self.stretch.start,
                to: self.stretch.end,
            }),
            ..Finding::new(self.page.name, Severity::Warning, diagnosis)
        }
    }
}

/// The largest saving first. Of two pieces that claim one line, the earlier stays unless the later
/// saves twice as much. Pieces that are too small alone join the largest of their rule.
pub fn findings(pieces: Vec<Advice>, run: u64) -> Vec<Finding> {
    let mut kept: Vec<Advice> = Vec::new();
    for piece in pieces.into_iter().filter(|it| it.saving > run / NOTICEABLE) {
        let is_rival = |it: &Advice| {
            it.page.name != piece.page.name && it.claims.iter().any(|it| piece.claims.contains(it))
        };
        let rivals: u64 = kept
            .iter()
            .filter(|it| is_rival(it))
            .map(|it| it.saving)
            .sum();
        if piece.saving > 2 * rivals {
            kept.retain(|it| !is_rival(it));
            kept.push(piece);
        }
    }
    kept.sort_by_key(|it| Reverse(it.saving));
    let enough = (run / WORTHWHILE).max(LEAST_SAVING);
    let mut joined: Vec<Advice> = Vec::new();
    for piece in kept {
        let mut larger = joined.iter_mut();
        match larger.find(|it| it.page.name == piece.page.name && piece.saving < enough) {
            Some(largest) => largest.take_in(piece),
            None => joined.push(piece),
        }
    }
    joined.retain(|it| it.saving >= enough);
    joined.sort_by_key(|it| Reverse(it.saving));
    joined.into_iter().map(|it| it.into_finding(run)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::PAGES;

    const PERCENT: u64 = 10_000_000;

    /// Each piece has a rule, a line and a saving.
    fn chosen(pieces: &[(usize, usize, u64)]) -> Vec<(String, u64, usize)> {
        let piece = |&(rule, line, percent): &(usize, _, u64)| {
            let (place, account) = (
                (clwhy_api::CallId::clFinish, Default::default()),
                Account::default(),
            );
            Advice::new(
                PAGES[rule],
                place,
                &account,
                percent * PERCENT,
                Diagnosis::new(""),
            )
            .claim(LineId(line))
        };
        let found = findings(pieces.iter().map(piece).collect(), 100 * PERCENT).into_iter();
        found
            .map(|it| (it.rule, it.saving.unwrap().time / PERCENT, it.related.len()))
            .collect()
    }

    #[test]
    fn small_savings_of_one_rule_add_up_and_those_of_different_rules_do_not() {
        assert_eq!(
            chosen(&[(0, 0, 4), (0, 1, 7), (1, 2, 9)]),
            [(PAGES[0].name.into(), 11, 1)]
        );
    }

    #[test]
    fn a_few_milliseconds_are_no_advice_even_in_a_short_run() {
        let place = (clwhy_api::CallId::clFinish, Default::default());
        let piece = Advice::new(
            PAGES[0],
            place,
            &Account::default(),
            PERCENT,
            Diagnosis::new(""),
        );
        assert_eq!(findings(vec![piece], 5 * PERCENT), []);
    }

    #[test]
    fn the_time_of_a_line_is_saved_only_once() {
        assert_eq!(
            chosen(&[(0, 0, 20), (1, 0, 30)]),
            [(PAGES[0].name.into(), 20, 0)]
        );
        assert_eq!(
            chosen(&[(0, 0, 12), (1, 0, 30)]),
            [(PAGES[1].name.into(), 30, 0)]
        );
    }
}
