use crate::rules::prelude::*;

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
    Object(Named),
    /// The child's objects are its own, but the driver was started before the fork.
    Driver,
}

impl Rule for UsedAfterFork {
    fn describe(&self) -> Diagnosis {
        let diagnosis = match self {
            Self::Object(object) => {
                let what = match object.what.contains('`') {
                    true => object.what.clone(),
                    false => a(&object.what),
                };
                Diagnosis::new(format!(
                    "uses {what} from before fork, in the child process"
                ))
                .at(
                    object.born,
                    format!("{} created here, before the fork", object.what),
                )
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
            Self::Object(_) => FaultClass::Wrong,
            Self::Driver => FaultClass::Blocking,
        }
    }
}
