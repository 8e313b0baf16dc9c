use super::wording;
use crate::rules::prelude::*;
use clwhy_launch::lint::{Lint, LintKind};

page! {
    /// A barrier stands under a condition on the work-item's id, or after a jump under one.
    ///
    /// All work-items of a group must reach a barrier, or none. `clwhy kernel` warns of this from the source
    /// alone, and so cannot tell whether the launch's sizes keep each group together. `--check-kernels` can.
    "conditional-barrier", [], [],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ConditionalBarrier(Lint);

pub fn check(lint: &Lint) -> Option<ConditionalBarrier> {
    matches!(lint.kind, LintKind::Barrier).then(|| ConditionalBarrier(lint.clone()))
}

impl Rule for ConditionalBarrier {
    const CLASS: FaultClass = FaultClass::Likely;

    fn describe(&self) -> Diagnosis {
        wording::describe(&self.0)
            .note("unless the condition is the same for all work-items of each group, the kernel may hang or give wrong results")
            .help("let all work-items reach the barrier, and put the condition around the work before and after it")
    }
}
