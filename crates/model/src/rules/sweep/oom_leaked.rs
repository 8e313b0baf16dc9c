use super::Failing;
use crate::rules::prelude::*;
use clwhy_api::{CallId, Effect};

page! {
    /// The program recovers when a call runs out of memory, but loses objects on the way.
    /// `clwhy oom` finds this.
    ///
    /// The finding is at the call that created them. Only objects that a run without failures
    /// releases are counted.
    "oom-leaked", [], [],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OomLeaked {
    pub failing: Failing,
    pub creator: CallId,
    pub count: u64,
}

impl OomLeaked {
    /// What a call leaves the program to release.
    pub fn noun(creator: CallId) -> &'static str {
        use CallId::*;
        match (creator, creator.spec().effect) {
            (clCreateBuffer | clCreateBufferWithProperties | clCreateSubBuffer, _) => "buffer",
            (clCreateKernelsInProgram, _) => "kernel",
            (clCreateSubDevices, _) => "sub-device",
            (_, Effect::Creates(kind)) => kind.noun(),
            _ if creator
                .spec()
                .position(clwhy_api::param::Meaning::EventOut)
                .is_some() =>
            {
                "event"
            }
            _ => "SVM block",
        }
    }
}

impl Rule for OomLeaked {
    fn describe(&self) -> Diagnosis {
        let objects = counted(self.count, Self::noun(self.creator));
        Diagnosis::new(format!(
            "creates {objects} that the program leaked when it recovered from a failure"
        ))
        .note(format!(
            "this happens when {} {}",
            self.failing.call, self.failing
        ))
        .help("before a retry or a return, release what was created up to the failure")
    }

    fn class(&self) -> FaultClass {
        FaultClass::Wrong
    }
}
