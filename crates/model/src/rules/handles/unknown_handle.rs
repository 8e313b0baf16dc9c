use super::Operand;
use crate::host::ProgramMemory;
use crate::rules::prelude::*;

page! {
    /// A call is given a value that no OpenCL call has returned.
    ///
    /// It is often an uninitialised variable, the address of a handle, or an element past the end of
    /// a list. Drivers use a handle as a pointer without checking it, so many crash. clwhy reports it
    /// once the driver refuses the call or the program crashes.
    "unknown-handle",
    [CL_INVALID_PLATFORM, CL_INVALID_DEVICE, CL_INVALID_CONTEXT, CL_INVALID_COMMAND_QUEUE,
     CL_INVALID_MEM_OBJECT, CL_INVALID_SAMPLER, CL_INVALID_PROGRAM, CL_INVALID_KERNEL,
     CL_INVALID_EVENT, CL_INVALID_EVENT_WAIT_LIST],
    ["cl*"],
    setup: "",
    wrong: "clFinish((cl_command_queue)host);",
    right: "clFinish(queue);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnknownHandle {
    operand: Operand,
    handle: Handle,
    /// The object whose handle is stored where `handle` points.
    points_to: Option<Named>,
}

/// `live` finds an object by its handle.
pub fn check(
    memory: &dyn ProgramMemory,
    operand: Operand,
    handle: Handle,
    live: impl Fn(Handle) -> Option<Named>,
) -> Result<(), UnknownHandle> {
    let address = Some(Address(handle.0)).filter(|it| memory.is_mapped(*it));
    fault_if(live(handle).is_none(), || UnknownHandle {
        operand,
        handle,
        points_to: address.and_then(|it| live(Handle(memory.word(it)?))),
    })
}

impl Rule for UnknownHandle {
    const CLASS: FaultClass = FaultClass::Suspect;

    fn describe(&self) -> Diagnosis {
        let operand = self.operand;
        let (value, c_type) = (self.handle.0, operand.kind.c_type());
        let message = format!("is given {value:#x} for {operand}, which is not a valid {c_type}");
        let noun = a(operand.kind.noun());
        let label = format!("no OpenCL call has returned this value as {noun}");
        let diagnosis = Diagnosis::new(message).label(label);
        match (&self.points_to, operand.index) {
            (Some(object), _) => diagnosis
                .created(object)
                .help(format!("it is the address of a variable that holds {}: pass the handle itself, without `&`", a(&object.what))),
            (None, Some(index @ 1..)) => diagnosis.help(format!(
                "the list likely has only {}, or this one is uninitialised: check the count",
                counted(index, "element")
            )),
            _ => diagnosis.help("the variable is likely uninitialised or overwritten, or is a host pointer and not a handle"),
        }
    }

    fn key(&self) -> u64 {
        self.operand.key()
    }
}
