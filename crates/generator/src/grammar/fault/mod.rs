//! Plants the fault. It is in memory of its own, and the correct variant has a near miss there.

mod access;
mod barrier;
mod race;

use super::Generator;
use super::known::Known;
use super::variant::either;
use crate::case::{Fault, Space};

impl Generator {
    pub(super) fn choose_fault(&mut self) -> Fault {
        use Space::{Constant, Global, Local, Private};
        let fault = match self.rng.u8(..20) {
            0..8 => Fault::BadRead(self.pick([Global, Global, Constant, Local, Private])),
            8..13 => Fault::BadWrite(self.pick([Global, Global, Local, Private])),
            13..16 => Fault::DivergentBarrier,
            16 | 17 => Fault::RaceInGroup,
            18 => Fault::RaceBetweenGroups,
            _ => Fault::RaceWithAtomic,
        };
        self.pending = Some(fault);
        self.may_jump_back = fault != Fault::DivergentBarrier;
        fault
    }

    /// Plants the pending fault here, if it is then sure to happen.
    pub(super) fn plant(&mut self) {
        let Some(fault) = self.pending else { return };
        let (everyone, anyone) = self.scope.active.extremes();
        let has_company = match fault {
            Fault::BadRead(_) | Fault::BadWrite(_) => true,
            Fault::DivergentBarrier => self.scope.uniform,
            _ => self.scope.uniform && everyone == 1,
        };
        if !(self.scope.certain && anyone == 1 && has_company) {
            return;
        }
        self.pending = None;
        match fault {
            Fault::BadRead(space) => self.plant_access(space, false),
            Fault::BadWrite(space) => self.plant_access(space, true),
            Fault::DivergentBarrier => self.plant_divergence(),
            Fault::RaceInGroup => self.plant_race_in_group(),
            Fault::RaceBetweenGroups => self.plant_race_between_groups(),
            Fault::RaceWithAtomic => self.plant_race_with_atomic(),
        }
    }

    /// A flag that the faulty variant sets in one work-item, which is active and meets a condition.
    fn culprit(&mut self, condition: &Known) -> String {
        let fits = |&point: &usize| self.scope.active.at(point) != 0 && condition.at(point) != 0;
        let points: Vec<_> = (0..self.scope.points).filter(fits).collect();
        let at = self.rng.usize(..points.len());
        let point = points[self.pick([0, at, points.len() - 1])];
        let items = self.grid.items();
        let id = self.number_that_differs(items as i64, (point % items) as i64);
        format!("(id == {id})")
    }

    /// The variants differ in a literal, or only in an argument.
    fn number_that_differs(&mut self, correct: i64, faulty: i64) -> String {
        match self.chance(40) {
            true => self.scalar_argument(either(correct, faulty)),
            false => either(Known::constant(correct), Known::constant(faulty)),
        }
    }
}
