use super::Failing;
use crate::rules::prelude::*;

page! {
    /// The program hangs when a call runs out of memory. `clwhy oom` finds this.
    ///
    /// It waits for something that the failed call was to bring about, or it retries without end.
    "oom-hung", [], [],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OomHung {
    pub failing: Failing,
    pub failures: u64,
    pub seconds: f64,
    pub usual_seconds: f64,
}

impl Rule for OomHung {
    const CLASS: FaultClass = FaultClass::Wrong;

    fn describe(&self) -> Diagnosis {
        let diagnosis =
            Diagnosis::new(format!("{}, and the program hung", self.failing)).note(format!(
                "it was stopped after {:.1} s; without a failure it takes {:.1} s",
                self.seconds, self.usual_seconds
            ));
        match self.failures {
            ..=2 => diagnosis.help("check the status, and do not wait for a command, an event or a callback that will never come"),
            tries => diagnosis.note(format!("it had tried {tries} times")).help("memory may never come back: give up after a few tries"),
        }
    }
}
