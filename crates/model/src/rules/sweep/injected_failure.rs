use crate::rules::prelude::*;

page! {
    /// clwhy made this call fail, because `--fail` asked for it.
    ///
    /// `clwhy oom` gives such a command with each of its findings. The driver never saw the call.
    "injected-failure", [], [],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InjectedFailure;

impl Rule for InjectedFailure {
    const CLASS: FaultClass = FaultClass::Wrong;

    fn describe(&self) -> Diagnosis {
        Diagnosis::new("is made to fail by --fail, as if memory had run out")
            .cause(Cause::Exhausted)
    }
}
