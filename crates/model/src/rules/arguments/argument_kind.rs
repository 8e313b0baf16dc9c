use super::given::{GivenArgument, GivenObject, GivenValue};
use super::key;
use crate::rules::prelude::*;
use GivenValue::{Null, Object, Pointer, Word, ZeroWord};
use clwhy_api::Kind;
use clwhy_api::constants::{CL_MEM_OBJECT_BUFFER, CL_MEM_OBJECT_PIPE};
use clwhy_api::status::*;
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
        (Some(Takes::Local), value) => *value == Null,
        (Some(Takes::Value { .. }), Null | Pointer(_)) => false,
        // An integer or a struct may hold any bits, those of a handle too.
        (Some(Takes::Value { size, resolved }), Object(object))
            if given.size == 8 && object.kind == Kind::Mem =>
        {
            size.is_none_or(|size| size == 8) && resolved != "double"
        }
        (Some(Takes::Value { .. }), _) => true,
        (Some(Takes::Buffer), Pointer(_) | ZeroWord) => true,
        (Some(Takes::Buffer), Null) => given.size <= 8,
        (Some(Takes::Buffer), Object(object)) => is_memory(object, CL_MEM_OBJECT_BUFFER),
        (Some(Takes::Image { mem_type, .. }), Object(object)) => is_memory(object, *mem_type),
        (Some(Takes::Pipe), Object(object)) => is_memory(object, CL_MEM_OBJECT_PIPE),
        (Some(Takes::Sampler), Object(object)) => object.kind == Kind::Sampler,
        (Some(Takes::DeviceQueue), Object(object)) => object.kind == Kind::Queue,
        _ => false,
    };
    fault_if(!fits, || ArgumentKind {
        argument: argument.clone(),
        given: given.clone(),
    })
}

fn pointer_of(setter: CallId) -> &'static str {
    match setter {
        CallId::clSetKernelArgMemPointerINTEL => "a USM pointer",
        CallId::clSetKernelArgDevicePointerEXT => "a buffer's device address",
        _ => "an SVM pointer",
    }
}

impl ArgumentKind {
    fn what_was_given(&self) -> String {
        match &self.given.value {
            Null => format!("a NULL arg_value with arg_size {}", self.given.size),
            ZeroWord => "a NULL handle".into(),
            Object(object) => a(&object.named.what),
            Word {
                setter: Some(it), ..
            }
            | Pointer(it) => pointer_of(*it).into(),
            Word {
                word, is_address, ..
            } if *is_address => format!("the host pointer {}", Address(*word)),
            Word { word, .. } => format!("8 bytes that are no handle ({word:#x})"),
            _ => format!("{} of host data", bytes(self.given.size)),
        }
    }

    fn what_it_takes(&self) -> String {
        match self.argument.takes() {
            None => "something else".into(),
            Some(Takes::Local) => "only a size, since it is local memory".into(),
            Some(Takes::Buffer) => "a buffer".into(),
            Some(Takes::Image { mem_type, .. }) => a(Image::noun(*mem_type)),
            Some(Takes::Pipe) => "a pipe".into(),
            Some(Takes::Sampler) => "a sampler".into(),
            Some(Takes::DeviceQueue) => "a device queue".into(),
            Some(Takes::Value { size: None, .. }) => "a value".into(),
            Some(Takes::Value { size: Some(it), .. }) => format!("a value of {}", bytes(*it)),
        }
    }
}

impl Rule for ArgumentKind {
    fn describe(&self) -> Diagnosis {
        const INDICES: &str = "check the index against the order of the kernel's parameters";
        const NUMPY: &str =
            "a kernel cannot see a NumPy array: pass a cl.Buffer, or the .data of a pyopencl.array";
        let (given, takes, argument) =
            (self.what_was_given(), self.what_it_takes(), &self.argument);
        let said = Diagnosis::new(format!("gives {given} for {argument}, which takes {takes}"));
        let diagnosis = match (argument.takes(), &self.given.value) {
            (None, _) => said.help("compare it with the kernel's parameter; build with -cl-kernel-arg-info to have clwhy name that"),
            (Some(Takes::Local), _) => said
                .help("pass the bytes that each work-group needs as arg_size, and NULL as arg_value")
                .in_python("pass cl.LocalMemory(bytes), with the bytes that each work-group needs")
                .in_hpp("pass cl::Local(bytes), with the bytes that each work-group needs"),
            (Some(Takes::Buffer), value) => match value {
                Null => said.help("a size with NULL is for a `local` pointer; for a global one, create a buffer and pass sizeof(cl_mem) and its address"),
                Object(_) => said.help(INDICES),
                Word { setter: Some(it), .. } => said.help(format!("pass {} with {}", pointer_of(*it), it.name())).in_python(NUMPY),
                _ => said.help("a kernel cannot see host memory: put the data in a buffer with clCreateBuffer, and pass sizeof(cl_mem) and the address of that cl_mem")
                    .in_python(NUMPY),
            },
            (Some(Takes::Image { .. }), _) => said.help(format!("create it with clCreateImage and that image_type, or {INDICES}")),
            (Some(Takes::Sampler), _) => said.help("pass the address of a cl_sampler from clCreateSampler, with sizeof(cl_sampler)"),
            (Some(Takes::Value { .. }), Null) => said.help("pass the address of a variable, also for the number 0; NULL is for local memory"),
            _ => said.help(INDICES),
        };
        match &self.given.value {
            Object(object) => diagnosis.created(&object.named),
            _ => diagnosis,
        }
    }

    fn class(&self) -> FaultClass {
        // Some drivers take a NULL for an object that the kernel never touches.
        match self.given.value {
            Null | ZeroWord => FaultClass::Forbidden,
            _ => FaultClass::Wrong,
        }
    }

    fn key(&self) -> u64 {
        key(&self.argument)
    }
}
