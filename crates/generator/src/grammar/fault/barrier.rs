//! A barrier that one work-item misses, or reaches alone.

use crate::case::Space;
use crate::grammar::Generator;
use crate::grammar::known::Known;

impl Generator {
    pub(super) fn plant_divergence(&mut self) {
        let (name, flag) = (self.name("i"), self.culprit(&Known::constant(1)));
        let (one, step) = (self.number(1), self.pick([1, -1]));
        self.line(format!("int {name} = {one};"));
        self.nudge(&name, &flag, step);
        let barrier = |it: &mut Self| it.barrier(Space::Local, true);
        match self.rng.u8(..6) {
            0 => self.block(
                &format!("for (int k = 0; k < {name}; k++) {{ … }}"),
                barrier,
            ),
            1 => {
                let result = if self.scope.in_helper { " sum" } else { "" };
                self.line(format!("if ({name} != 1) return{result};"));
                barrier(self);
            }
            2 => self.guard(&format!("({name} != 1)"), barrier),
            _ => self.guard(&format!("({name} == 1)"), barrier),
        }
    }
}
