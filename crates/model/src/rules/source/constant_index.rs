use super::wording;
use crate::rules::prelude::*;
use clwhy_launch::lint::{Lint, LintKind};

page! {
    /// The source alone shows that an index lies outside its array.
    ///
    /// `clwhy kernel` finds an index that is a constant, or that a loop counts between constants.
    /// `--check-kernels` finds any other, when the kernel runs.
    "constant-index", [], [],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ConstantIndex(Lint);

pub fn check(lint: &Lint) -> Option<ConstantIndex> {
    matches!(lint.kind, LintKind::Index).then(|| ConstantIndex(lint.clone()))
}

impl Rule for ConstantIndex {
    const CLASS: FaultClass = FaultClass::Wrong;

    fn describe(&self) -> Diagnosis {
        wording::describe(&self.0).help("an array of N elements has the indices 0 to N - 1: check the index, a `<=` in a loop, and the array's size")
    }
}
