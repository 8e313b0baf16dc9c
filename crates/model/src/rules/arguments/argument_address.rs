use super::given::{GivenArgument, GivenValue};
use super::key;
use crate::rules::prelude::*;

page! {
    /// `arg_value` is the argument itself, where it must be the argument's address.
    ///
    /// The parameter is a `void *`, so the compiler takes a bare `cl_mem` without complaint. Drivers
    /// crash on it, at once or at the launch.
    "argument-address", [CL_INVALID_MEM_OBJECT, CL_INVALID_ARG_VALUE], ["clSetKernelArg"],
    setup: "cl_kernel kernel = build_kernel(\"kernel void fill(global float *values) {}\", \"fill\");\ncl_mem buffer = clCreateBuffer(context, 0, 256, NULL, NULL);",
    wrong: "clSetKernelArg(kernel, 0, sizeof(cl_mem), buffer);",
    right: "clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ArgumentAddress {
    Handle(Argument, Named),
    Number(Argument, Address),
}

pub fn check(argument: &Argument, given: &GivenArgument) -> Result<(), ArgumentAddress> {
    match &given.value {
        GivenValue::HandleItself(it) => Err(ArgumentAddress::Handle(argument.clone(), it.clone())),
        GivenValue::Unreadable(it) => Err(ArgumentAddress::Number(argument.clone(), *it)),
        _ => Ok(()),
    }
}

impl Rule for ArgumentAddress {
    const CLASS: FaultClass = FaultClass::Wrong;

    fn describe(&self) -> Diagnosis {
        let diagnosis = match self {
            Self::Handle(argument, object) => {
                let what = a(&object.what);
                Diagnosis::new(format!(
                    "gives the handle of {what} for {argument}, instead of the handle's address"
                ))
                .created(object)
            }
            Self::Number(argument, Address(number)) => Diagnosis::new(format!(
                "gives the number {number} for {argument}, instead of an address that holds it"
            )),
        };
        diagnosis
            .label("arg_value must be a pointer to the argument")
            .help("pass the address of the variable, with `&`")
    }

    fn key(&self) -> u64 {
        let (Self::Handle(argument, _) | Self::Number(argument, _)) = self;
        key(argument)
    }
}
