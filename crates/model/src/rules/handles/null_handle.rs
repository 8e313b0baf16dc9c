use super::Operand;
use crate::rules::prelude::*;

page! {
    /// A call is given NULL where it needs an object.
    ///
    /// Where the NULL came from a creation that failed, clwhy reports that failure instead, unless the
    /// program has since used a newer object of the kind, or has created 256 objects.
    /// Releasing NULL is refused but does no harm, and is a note.
    "null-handle",
    [CL_INVALID_PLATFORM, CL_INVALID_DEVICE, CL_INVALID_CONTEXT, CL_INVALID_COMMAND_QUEUE,
     CL_INVALID_MEM_OBJECT, CL_INVALID_SAMPLER, CL_INVALID_PROGRAM, CL_INVALID_KERNEL,
     CL_INVALID_EVENT, CL_INVALID_EVENT_WAIT_LIST],
    ["cl*"],
    setup: "cl_event done = NULL;",
    wrong: "clWaitForEvents(1, &done);",
    right: "clEnqueueMarkerWithWaitList(queue, 0, NULL, &done);\nclWaitForEvents(1, &done);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NullHandle {
    pub operand: Operand,
    pub releases: bool,
    /// A call that left a NULL of this kind, and that the program seemed to have got past.
    pub failed: Option<Site>,
}

impl Rule for NullHandle {
    fn describe(&self) -> Diagnosis {
        let Self {
            operand,
            releases,
            failed,
        } = *self;
        let noun = operand.kind.noun();
        let help = match operand.index {
            _ if releases => format!("release the {noun} only if it was created"),
            Some(_) => format!(
                "count only the elements that hold {}; a list may have no gaps",
                a(noun)
            ),
            None => format!(
                "create the {noun} before this call, and check that this is the variable that received it"
            ),
        };
        let diagnosis = Diagnosis::new(format!(
            "is given NULL for {operand}, which must be {}",
            a(noun)
        ))
        .label(format!("{operand} is NULL"))
        .help(help);
        match failed {
            Some(site) => diagnosis.at(
                site,
                "this failed earlier, and may be where the NULL is from",
            ),
            None => diagnosis,
        }
    }

    fn class(&self) -> FaultClass {
        if self.releases {
            FaultClass::Harmless
        } else {
            FaultClass::Forbidden
        }
    }

    fn key(&self) -> u64 {
        self.operand.key()
    }
}
