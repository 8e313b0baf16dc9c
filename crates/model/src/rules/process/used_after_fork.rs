use crate::rules::prelude::*;
use crate::state::call::Invocation;
use clwhy_api::Effect;
use clwhy_api::param::Meaning;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

page! {
    /// A child process uses OpenCL objects that were created before `fork`.
    ///
    /// A driver's threads and its connection to the device stay in the parent, so the child's commands
    /// hang or fail. Even a context of the child's own may hang if the parent had started the driver,
    /// which listing its devices does. Python's `multiprocessing` forks by default up to Python 3.13.
    "used-after-fork", [], ["cl*"],
    setup: "",
    wrong: "if (fork() == 0) _exit(clEnqueueMarkerWithWaitList(queue, 0, NULL, NULL));\nwait(NULL);",
    right: "if (fork() == 0) _exit(execlp(\"true\", \"true\", NULL));\nwait(NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum UsedAfterFork {
    Object {
        object: Named,
        is_command: bool,
    },
    /// The child's objects are its own, but the driver was started before the fork.
    Driver,
}

/// What a forked child has done so far.
#[derive(Default)]
pub struct ForkedChild {
    /// The first inherited object that it has built on, as by making a queue in a context.
    built_on: OnceLock<Named>,
    has_waited: AtomicBool,
    is_reported: AtomicBool,
}

/// `inherited` finds the first of the call's objects that dates from before the fork.
pub fn check(
    child: &ForkedChild,
    call: &Invocation,
    inherited: impl FnOnce() -> Option<Named>,
) -> Result<(), UsedAfterFork> {
    if child.is_reported.load(Relaxed) {
        return Ok(());
    }
    let spec = call.id.spec();
    // Only commands need the driver's threads, so other calls are blamed only if they fail.
    let is_command = spec.position(Meaning::EventOut).is_some() || call.blocks();
    // A queue in an inherited context is one whose context the child's model does not know.
    let built_on = || (child.built_on.get()).filter(|_| is_command && call.context().is_none());
    if let Some(object) = inherited().or_else(|| built_on().cloned()) {
        if is_command {
            child.is_reported.store(true, Relaxed);
        } else if matches!(spec.effect, Effect::Creates(_)) {
            child.built_on.get_or_init(|| object.clone());
        }
        return Err(UsedAfterFork::Object { object, is_command });
    }
    let is_first_wait = call.blocks() && !child.has_waited.swap(true, Relaxed);
    fault_if(is_first_wait, || UsedAfterFork::Driver)
}

impl Rule for UsedAfterFork {
    fn describe(&self) -> Diagnosis {
        let diagnosis = match self {
            Self::Object { object, .. } => {
                let what = match object.what.contains('`') {
                    true => object.what.clone(),
                    false => a(&object.what),
                };
                let message = format!("uses {what} from before fork, in the child process");
                let created = format!("{} created here, before the fork", object.what);
                Diagnosis::new(message).at(object.born, created)
            }
            Self::Driver => Diagnosis::new(
                "never returned in a forked child, likely because the parent had started the OpenCL driver before fork",
            ),
        };
        diagnosis
            .label("the driver's threads stayed in the parent")
            .help("fork before the first OpenCL call and open the device in the child, or exec a new program; in Python, use the \"spawn\" start method")
    }

    fn class(&self) -> FaultClass {
        match self {
            Self::Object { is_command, .. } if *is_command => FaultClass::Wrong,
            Self::Object { .. } => FaultClass::Suspect,
            Self::Driver => FaultClass::Blocking,
        }
    }
}
