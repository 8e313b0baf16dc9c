use super::given::{GivenArgument, GivenValue};
use super::key;
use crate::argument::numpy_type;
use crate::rules::prelude::*;
use clwhy_api::Kind;
use clwhy_api::status::CL_INVALID_ARG_SIZE;
use clwhy_launch::signature::Takes;

page! {
    /// `arg_size` is not the size of the kernel's parameter.
    ///
    /// For a buffer it is `sizeof(cl_mem)`, not the size of the data. For a value, the host's type must
    /// match: `size_t` and `double` have 8 bytes, a `float3` has 16, and a struct must be padded alike
    /// on both sides.
    "argument-size", [CL_INVALID_ARG_SIZE], ["clSetKernelArg"],
    setup: "cl_kernel kernel = build_kernel(\"kernel void advance(int count) {}\", \"advance\");",
    wrong: "size_t count = 1;\nclSetKernelArg(kernel, 0, sizeof count, &count);",
    right: "cl_int count = 1;\nclSetKernelArg(kernel, 0, sizeof count, &count);",
}

const HANDLE_SIZE: u64 = 8;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ArgumentSize {
    argument: Argument,
    given: u64,
    wanted: WantedSize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum WantedSize {
    Handle(String),
    /// The size and the type, as far as they are known.
    Value(Option<u64>, Option<String>),
    NotZero,
}

pub fn check(
    argument: &Argument,
    given: &GivenArgument,
    refusal: Option<Status>,
) -> Result<(), ArgumentSize> {
    let blamed = refusal == Some(CL_INVALID_ARG_SIZE);
    let handle = |kind: Kind| WantedSize::Handle(kind.c_type().into());
    let wanted = match (argument.takes(), &given.value) {
        (Some(Takes::Local), _) | (None, GivenValue::Null)
            if given.size == 0 && refusal.is_some() =>
        {
            WantedSize::NotZero
        }
        (Some(Takes::Local), _) if given.size == 0 && !given.may_be_empty => WantedSize::NotZero,
        (Some(Takes::Value { size, resolved }), _)
            if size.map_or(blamed, |it| it != given.size) =>
        {
            WantedSize::Value(*size, Some(resolved.clone()))
        }
        (Some(Takes::Local | Takes::Value { .. }), _) => return Ok(()),
        (Some(_), _) if given.size == HANDLE_SIZE => return Ok(()),
        (Some(Takes::Sampler), _) => handle(Kind::Sampler),
        (Some(Takes::DeviceQueue), _) => handle(Kind::Queue),
        (Some(_), _) => handle(Kind::Mem),
        (None, _) if !blamed => return Ok(()),
        (None, GivenValue::Object(object)) if given.size != HANDLE_SIZE => handle(object.kind),
        (None, _) => WantedSize::Value(None, None),
    };
    Err(ArgumentSize {
        argument: argument.clone(),
        given: given.size,
        wanted,
    })
}

fn value_help(resolved: &str, given: u64) -> String {
    if clwhy_launch::signature::built_in_size(resolved).is_none() {
        return "give the host's struct the same members and padding: use the cl_ types, and mind that a vector is aligned to its size".into();
    }
    let hint = match (resolved, given) {
        ("int" | "uint", 8) => "a size_t, a long or a pointer is 8 bytes; ",
        ("float", 8) => "a double is 8 bytes; ",
        ("double", 4) => "a float is 4 bytes; ",
        ("long" | "ulong", 4) => "an int is 4 bytes; ",
        _ if resolved.ends_with('3') => "a vector of three takes the room of four; ",
        _ => "",
    };
    format!("{hint}pass a cl_{resolved}")
}

impl Rule for ArgumentSize {
    fn describe(&self) -> Diagnosis {
        let (argument, given) = (&self.argument, self.given);
        let said = |flaw: &str| {
            let message = format!("gives {} for {argument}, {flaw}", bytes(given));
            Diagnosis::new(message).label(format!("arg_size is {given}"))
        };
        match &self.wanted {
            WantedSize::Handle(c_type) => said(&format!(
                "which takes a {c_type} of {HANDLE_SIZE} bytes"
            ))
            .help(format!(
                "arg_size is the size of the handle, sizeof({c_type}), not of the data behind it"
            )),
            WantedSize::NotZero => said("where local memory needs a size").help(
                "pass the number of bytes that each work-group needs, with NULL as the value",
            ),
            WantedSize::Value(size, resolved) => {
                let takes = size.map_or("another size".into(), bytes);
                let diagnosis = said(&format!("which takes {takes}"));
                let Some(resolved) = resolved else {
                    return diagnosis.help("pass a variable of the type that the kernel declares; build with -cl-kernel-arg-info to have clwhy name it");
                };
                let alias = (argument.parameter.as_ref())
                    .map(|it| it.declared.trim_start_matches("const "))
                    .filter(|declared| declared != resolved && !resolved.contains(' '));
                let diagnosis = diagnosis
                    .notes(alias.map(|it| format!("`{it}` is `{resolved}` in this build")))
                    .help(value_help(resolved, given));
                match numpy_type(resolved) {
                    Some(name) => diagnosis.in_python(format!("wrap the value in np.{name}(...): NumPy's numbers have 8 bytes unless told otherwise")),
                    None => diagnosis,
                }
            }
        }
    }

    fn key(&self) -> u64 {
        key(&self.argument)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use clwhy_launch::signature::Parameter;

    /// PoCL refuses it, so no program reaches this.
    #[test]
    fn empty_local_memory_that_a_driver_accepts_is_a_fault_before_opencl_3_1() {
        let mut argument = Argument::of("add", 0, None);
        argument.parameter = Some(Parameter {
            name: "own".into(),
            declared: "local int *".into(),
            takes: Takes::Local,
        });
        for may_be_empty in [false, true] {
            let given = GivenArgument {
                size: 0,
                value: GivenValue::Null,
                may_be_empty,
            };
            assert_eq!(check(&argument, &given, None).is_ok(), may_be_empty);
        }
    }
}
