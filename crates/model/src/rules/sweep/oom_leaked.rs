use super::Failing;
use crate::rules::prelude::*;
use crate::state::block_kind::BlockKind;
use clwhy_api::Effect;
use clwhy_api::param::Meaning;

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
    failing: Failing,
    creator: CallId,
    count: u64,
}

/// So many objects that a call has created, and the program has not released.
pub type Left = (CallId, u64);

/// Of a site that has left `count` more objects than usual. `now` and `usual` are what all sites
/// have left, after the failure and without one.
pub fn check(
    failing: Failing,
    (creator, count): Left,
    now: &[Left],
    usual: &[Left],
) -> Result<(), OomLeaked> {
    // A fallback may leave at exit, from another line, what the usual way leaves too. So only a kind
    // of object of which more are left in all has leaked.
    let total = |all: &[Left]| {
        let alike = all.iter().filter(|it| noun(it.0) == noun(creator));
        alike.map(|it| it.1).sum::<u64>()
    };
    fault_if(count > 0 && total(now) > total(usual), || OomLeaked {
        failing,
        creator,
        count,
    })
}

/// What a call leaves the program to release.
fn noun(creator: CallId) -> &'static str {
    use CallId::*;
    match (creator, creator.spec().effect) {
        (clCreateBuffer | clCreateBufferWithProperties | clCreateSubBuffer, _) => "buffer",
        (clCreateKernelsInProgram, _) => "kernel",
        (clCreateSubDevices, _) => "sub-device",
        (_, Effect::Creates(kind)) => kind.noun(),
        _ if creator.spec().position(Meaning::EventOut).is_some() => "event",
        _ => BlockKind::allocated_by(creator).noun(),
    }
}

impl Rule for OomLeaked {
    const CLASS: FaultClass = FaultClass::Wrong;

    fn describe(&self) -> Diagnosis {
        let objects = counted(self.count, noun(self.creator));
        let (call, fails) = (self.failing.call, self.failing);
        let message =
            format!("creates {objects} that the program leaked when it recovered from a failure");
        Diagnosis::new(message)
            .note(format!("this happens when {call} {fails}"))
            .help("before a retry or a return, release what was created up to the failure")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn objects_that_another_line_leaves_in_their_place_are_no_leak() {
        let (call, persistent) = (CallId::clCreateBuffer, false);
        let leaks = |usual| check(Failing { call, persistent }, (call, 1), &[(call, 1)], usual);
        assert!(leaks(&[(CallId::clCreateSubBuffer, 1)]).is_ok());
        assert!(leaks(&[(CallId::clCreateKernel, 1)]).is_err());
    }
}
