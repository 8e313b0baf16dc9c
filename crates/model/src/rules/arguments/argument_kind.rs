use super::given::{GivenArgument, GivenObject, GivenValue};
use super::key;
use crate::argument::Argument;
use crate::rules::prelude::*;
use clwhy_api::constants::{CL_MEM_OBJECT_BUFFER, CL_MEM_OBJECT_PIPE};
use clwhy_api::status::*;
use clwhy_api::{Address, Kind, Status};
use clwhy_launch::Image;
use clwhy_launch::signature::Takes;

page! {
    /// A kernel argument is given something of another kind than its parameter takes.
    ///
    /// A `global` or `constant` pointer takes a buffer, never a host pointer. A `local` pointer takes a
    /// size and NULL. An image takes an image of its own type. Often the indices are off by one.
    "argument-kind", [CL_INVALID_ARG_VALUE, CL_INVALID_MEM_OBJECT, CL_INVALID_SAMPLER, CL_INVALID_ARG_SIZE, CL_INVALID_DEVICE_QUEUE], ["clSetKernelArg*"],
    setup: "cl_kernel kernel = build_kernel(\"kernel void sum(local float *scratch) {}\", \"sum\");\ncl_mem buffer = clCreateBuffer(context, 0, 256, NULL, NULL);",
    wrong: "clSetKernelArg(kernel, 0, sizeof buffer, &buffer);",
    right: "clSetKernelArg(kernel, 0, 256, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ArgumentKind {
    argument: Argument,
    given: GivenArgument,
}

pub fn check(
    argument: &Argument,
    given: &GivenArgument,
    refusal: Option<Status>,
) -> Result<(), ArgumentKind> {
    let is_memory = |object: &GivenObject, wanted| object.memory.is_some_and(|it| it.0 == wanted);
    let fits = match (argument.takes(), &given.value) {
        (None, _) => !matches!(
            refusal,
            Some(CL_INVALID_ARG_VALUE | CL_INVALID_MEM_OBJECT | CL_INVALID_SAMPLER)
        ),
        (Some(Takes::Local), value) => *value == GivenValue::Null,
        (Some(Takes::Value { .. }), GivenValue::Null | GivenValue::Svm) => false,
        // An integer or a struct may hold any bits, those of a handle too.
        (Some(Takes::Value { size, resolved }), GivenValue::Object(object))
            if given.size == 8 && object.kind == Kind::Mem =>
        {
            size.is_none_or(|size| size == 8) && resolved != "double"
        }
        (Some(Takes::Value { .. }), _) => true,
        (Some(Takes::Buffer), GivenValue::Svm | GivenValue::ZeroWord) => true,
        (Some(Takes::Buffer), GivenValue::Null) => given.size <= 8,
        (Some(Takes::Buffer), GivenValue::Object(object)) => {
            is_memory(object, CL_MEM_OBJECT_BUFFER)
        }
        (Some(Takes::Image { mem_type, .. }), GivenValue::Object(object)) => {
            is_memory(object, *mem_type)
        }
        (Some(Takes::Pipe), GivenValue::Object(object)) => is_memory(object, CL_MEM_OBJECT_PIPE),
        (Some(Takes::Sampler), GivenValue::Object(object)) => object.kind == Kind::Sampler,
        (Some(Takes::DeviceQueue), GivenValue::Object(object)) => object.kind == Kind::Queue,
        _ => false,
    };
    fault_if(!fits, || ArgumentKind {
        argument: argument.clone(),
        given: given.clone(),
    })
}

impl ArgumentKind {
    fn what_was_given(&self) -> String {
        match &self.given.value {
            GivenValue::Null => format!("a NULL arg_value with arg_size {}", self.given.size),
            GivenValue::ZeroWord => "a NULL handle".into(),
            GivenValue::Object(object) => a(&object.named.what),
            GivenValue::Word { is_svm: true, .. } | GivenValue::Svm => "an SVM pointer".into(),
            GivenValue::Word {
                word,
                is_address: true,
                ..
            } => format!("the host pointer {}", Address(*word)),
            GivenValue::Word { word, .. } => format!("8 bytes that are no handle ({word:#x})"),
            _ => format!("{} of host data", bytes(self.given.size)),
        }
    }

    fn what_it_takes(&self) -> Option<(String, String)> {
        const INDICES: &str = "check the index against the order of the kernel's parameters";
        let (takes, help) = match (self.argument.takes()?, &self.given.value) {
            (Takes::Local, _) => (
                "only a size, since it is local memory",
                "pass the bytes that each work-group needs as arg_size, and NULL as arg_value",
            ),
            (Takes::Buffer, GivenValue::Null) => (
                "a buffer",
                "a size with NULL is for a `local` pointer; for a global one, create a buffer and pass sizeof(cl_mem) and its address",
            ),
            (Takes::Buffer, GivenValue::Word { is_svm: true, .. }) => (
                "a buffer",
                "pass an SVM pointer with clSetKernelArgSVMPointer",
            ),
            (Takes::Buffer, GivenValue::Object(_)) => ("a buffer", INDICES),
            (Takes::Buffer, _) => (
                "a buffer",
                "a kernel cannot see host memory: put the data in a buffer with clCreateBuffer, and pass sizeof(cl_mem) and the address of that cl_mem",
            ),
            (Takes::Image { mem_type, .. }, _) => {
                return Some((
                    a(Image::noun(*mem_type)),
                    format!("create it with clCreateImage and that image_type, or {INDICES}"),
                ));
            }
            (Takes::Pipe, _) => ("a pipe", INDICES),
            (Takes::Sampler, _) => (
                "a sampler",
                "pass the address of a cl_sampler from clCreateSampler, with sizeof(cl_sampler)",
            ),
            (Takes::DeviceQueue, _) => ("a device queue", INDICES),
            (Takes::Value { size, .. }, value) => {
                let takes = size.map_or("a value".into(), |size| {
                    format!("a value of {}", bytes(size))
                });
                let help = if *value == GivenValue::Null {
                    "pass the address of a variable, also for the number 0; NULL is for local memory"
                } else {
                    INDICES
                };
                return Some((takes, help.into()));
            }
        };
        Some((takes.into(), help.into()))
    }
}

impl Rule for ArgumentKind {
    fn describe(&self) -> Diagnosis {
        let (given, argument) = (self.what_was_given(), &self.argument);
        let (takes, help) = self.what_it_takes().unwrap_or((
            "something else".into(),
            "compare it with the kernel's parameter; build with -cl-kernel-arg-info to have clwhy name that".into(),
        ));
        let diagnosis =
            Diagnosis::new(format!("gives {given} for {argument}, which takes {takes}")).help(help);
        let diagnosis = match (argument.takes(), &self.given.value) {
            (Some(Takes::Local), _) => diagnosis
                .in_python("pass cl.LocalMemory(bytes), with the bytes that each work-group needs")
                .in_hpp("pass cl::Local(bytes), with the bytes that each work-group needs"),
            (Some(Takes::Buffer), GivenValue::Null | GivenValue::ZeroWord | GivenValue::Object(_)) => diagnosis,
            (Some(Takes::Buffer), _) => diagnosis
                .in_python("a kernel cannot see a NumPy array: pass a cl.Buffer, or the .data of a pyopencl.array"),
            _ => diagnosis,
        };
        match &self.given.value {
            GivenValue::Object(object) => diagnosis.created(&object.named),
            _ => diagnosis,
        }
    }

    fn class(&self) -> FaultClass {
        // Some drivers take a NULL for an object that the kernel never touches.
        match self.given.value {
            GivenValue::Null | GivenValue::ZeroWord => FaultClass::Forbidden,
            _ => FaultClass::Wrong,
        }
    }

    fn key(&self) -> u64 {
        key(&self.argument)
    }
}
