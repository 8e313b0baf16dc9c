use super::Operand;
use crate::rules::prelude::*;
use clwhy_api::{CallId::*, Kind};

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
    operand: Operand,
    /// The driver has refused the call, or the NULL is in a list.
    is_sure: bool,
    /// A call that left a NULL of this kind, and that the program seemed to have got past.
    failed: Option<Site>,
}

/// For an operand that is NULL. `blamed` says that the driver has refused the call for its kind.
pub fn check(operand: Operand, refused: bool, blamed: bool) -> Result<(), NullHandle> {
    let is_optional = match operand.kind {
        Kind::Platform => true,
        Kind::Device => matches!(
            operand.call.core(),
            clGetKernelWorkGroupInfo | clGetKernelSubGroupInfo | clSharedMemAllocINTEL
        ),
        Kind::Queue => operand.call.recorded().is_some(),
        _ => false,
    };
    // Loaders refuse a NULL handle safely where it comes first.
    let is_harmless = !refused && operand.position == 0;
    let is_element = operand.index.is_some();
    let is_wrong = blamed || is_element || !(is_optional || is_harmless);
    fault_if(is_wrong, || NullHandle {
        operand,
        is_sure: refused || is_element,
        failed: None,
    })
}

impl NullHandle {
    pub fn after(self, failed: Option<Site>) -> Self {
        Self { failed, ..self }
    }

    /// Whether later calls that are given such a NULL can be folded under this one.
    pub fn explains_later_uses(&self) -> bool {
        self.failed.is_some() && self.class() == FaultClass::Forbidden
    }
}

impl Rule for NullHandle {
    fn describe(&self) -> Diagnosis {
        let operand = self.operand;
        let noun = operand.kind.noun();
        let help = match operand.index {
            _ if operand.is_released() => format!("release the {noun} only if it was created"),
            Some(_) => format!(
                "count only the elements that hold {}; a list may have no gaps",
                a(noun)
            ),
            None => format!(
                "create the {noun} before this call, and check that this is the variable that received it"
            ),
        };
        let message = format!("is given NULL for {operand}, which must be {}", a(noun));
        let origin = "this failed earlier, and may be where the NULL is from";
        Diagnosis::new(message)
            .label(format!("{operand} is NULL"))
            .help(help)
            .at_each(self.failed.map(|site| (site, origin)))
    }

    fn class(&self) -> FaultClass {
        match (self.is_sure, self.operand.is_released()) {
            (false, _) => FaultClass::Suspect,
            (true, true) => FaultClass::Harmless,
            (true, false) => FaultClass::Forbidden,
        }
    }

    fn key(&self) -> u64 {
        self.operand.key()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_first_or_optional_operand_waits_for_the_driver_and_an_element_does_not() {
        let queue = Operand::new(clFinish, 0, Kind::Queue);
        assert!(check(queue, false, false).is_ok() && check(queue, true, true).is_err());
        let device = Operand::new(clGetKernelWorkGroupInfo, 1, Kind::Device);
        assert!(check(device, true, false).is_ok() && check(device, true, true).is_err());
        let event = Operand::new(clWaitForEvents, 1, Kind::Event).element(0);
        assert!(check(event, false, false).unwrap_err().is_sure);
    }
}
