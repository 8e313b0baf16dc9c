use crate::host::ProgramMemory;
use crate::rules::prelude::*;
use std::fmt::Display;

page! {
    /// A pointer that the call needs is NULL, or leads to no memory.
    ///
    /// An origin of zero is still an array, `{0, 0, 0}`, and a list of one handle is the address of
    /// that handle.
    "bad-pointer", [CL_INVALID_VALUE], ["cl*"],
    setup: "cl_mem buffer = clCreateBuffer(context, 0, 64, NULL, NULL);",
    wrong: "clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 64, NULL, 0, NULL, NULL);",
    right: "clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 64, host, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum BadPointer {
    Nowhere { name: String, pointer: Address },
    HandleForAddress { name: String, object: Named },
    DataWithoutCallback,
}

#[inline]
pub fn check(
    memory: &dyn ProgramMemory,
    name: impl Display,
    pointer: Address,
) -> Result<(), BadPointer> {
    fault_if(!memory.read(pointer, &mut [0]), || nowhere(name, pointer))
}

/// Reads an element of a list.
#[inline]
pub fn check_element(
    memory: &dyn ProgramMemory,
    name: impl Display,
    list: Address,
    index: u32,
) -> Result<u64, BadPointer> {
    let element = memory.element(list, index.into());
    element.ok_or_else(|| nowhere(name, list))
}

#[cold]
fn nowhere(name: impl Display, pointer: Address) -> BadPointer {
    let name = name.to_string();
    BadPointer::Nowhere { name, pointer }
}

/// `object` is the one whose handle equals the address of a list.
#[inline]
pub fn check_list(name: impl Display, object: Option<&Object>) -> Result<(), BadPointer> {
    let live = object.filter(|it| it.is_live());
    fault_if_some(live, |object| BadPointer::HandleForAddress {
        name: name.to_string(),
        object: object.named(),
    })
}

pub fn check_callback(pfn_notify: u64, user_data: u64) -> Result<(), BadPointer> {
    let is_stray = user_data != 0 && pfn_notify == 0;
    fault_if(is_stray, || BadPointer::DataWithoutCallback)
}

impl Rule for BadPointer {
    fn describe(&self) -> Diagnosis {
        match self {
            Self::Nowhere { name, pointer } if pointer.is_null() => {
                let help = match name.as_str() {
                    name if name.ends_with("origin") => "for no offset, pass an array of three zeros",
                    "region" => "pass an array of three sizes, with 1 for each dimension that is not used",
                    "pfn_notify" | "user_func" => "pass the function to call",
                    "event" | "image_row_pitch" | "image_slice_pitch" => "pass the address of a variable to receive it",
                    _ => "check that the memory was allocated, and that an array or a vector is not empty",
                };
                Diagnosis::new(format!("is given NULL for {name}, which this call needs"))
                    .label(format!("{name} is NULL"))
                    .help(help)
            }
            Self::Nowhere { name, pointer } => {
                let help = match name.starts_with("strings[") {
                    true => "strings is an array of pointers: for one string, pass `&source` and a count of 1".into(),
                    false => format!("a value was likely passed where its address belongs: the number is {}", pointer.0),
                };
                Diagnosis::new(format!("is given {pointer} for the pointer {name}, an address with no memory behind it"))
                    .label(format!("{name} cannot be read"))
                    .help(help)
            }
            Self::HandleForAddress { name, object } => {
                Diagnosis::new(format!("is given the handle of {} for {name}, which takes a pointer to a list of handles", a(&object.what)))
                    .label(format!("{name} is the handle itself"))
                    .created(object)
                    .help("pass the address of the variable, with `&`")
            }
            Self::DataWithoutCallback => Diagnosis::new("is given user_data but no pfn_notify to pass it to")
                .help("pass NULL for user_data too; check that it is not the errcode_ret, one place early"),
        }
    }

    fn class(&self) -> FaultClass {
        match self {
            Self::HandleForAddress { .. } => FaultClass::Wrong,
            _ => FaultClass::Forbidden,
        }
    }
}
