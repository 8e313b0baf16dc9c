use super::Operand;
use crate::rules::prelude::*;

page! {
    /// A call is given an object of one kind where it needs another.
    ///
    /// C only warns about the mix-up, and a cast or a `void *` hides it. Drivers read the object as
    /// if it were the right kind.
    "wrong-handle-kind",
    [CL_INVALID_PLATFORM, CL_INVALID_DEVICE, CL_INVALID_CONTEXT, CL_INVALID_COMMAND_QUEUE,
     CL_INVALID_MEM_OBJECT, CL_INVALID_SAMPLER, CL_INVALID_PROGRAM, CL_INVALID_KERNEL,
     CL_INVALID_EVENT, CL_INVALID_EVENT_WAIT_LIST],
    ["cl*"],
    setup: "",
    wrong: "clRetainMemObject((cl_mem)queue);",
    right: "clRetainCommandQueue(queue);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WrongHandleKind {
    operand: Operand,
    given: Named,
}

pub fn check(operand: Operand, object: &Object) -> Result<(), WrongHandleKind> {
    let is_wrong = object.is_live() && object.kind() != operand.kind;
    fault_if(is_wrong, || WrongHandleKind {
        operand,
        given: object.named(),
    })
}

impl Rule for WrongHandleKind {
    const CLASS: FaultClass = FaultClass::Wrong;

    fn describe(&self) -> Diagnosis {
        let Self { operand, given } = self;
        let (what, wanted) = (a(&given.what), a(operand.kind.noun()));
        Diagnosis::new(format!("is given {what} for {operand}, which must be {wanted}"))
            .label(format!("{operand} takes a {}", operand.kind.c_type()))
            .created(given)
            .help(format!("pass {wanted} here, or use the call that is meant for {what}; check the order of the arguments"))
    }

    fn key(&self) -> u64 {
        self.operand.key()
    }
}
