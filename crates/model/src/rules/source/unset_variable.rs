use super::wording;
use crate::rules::prelude::*;
use clwhy_launch::lint::{Lint, LintKind};

page! {
    /// The source alone shows that a kernel uses a variable which has no value.
    ///
    /// `clwhy kernel` finds a number that has none on some or all of the ways to its use, and an array or a struct
    /// that nothing assigns to. `--check-kernels --deep` finds the other cases, when the kernel runs.
    "unset-variable", [], [],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnsetVariable(Lint);

pub fn check(lint: &Lint) -> Option<UnsetVariable> {
    matches!(lint.kind, LintKind::Unset).then(|| UnsetVariable(lint.clone()))
}

impl Rule for UnsetVariable {
    const CLASS: FaultClass = FaultClass::Likely;

    fn describe(&self) -> Diagnosis {
        wording::describe(&self.0).help("a kernel's variables are not zeroed, though they often happen to be: give this one a value first")
    }
}
