use crate::rules::prelude::*;
use clwhy_api::{Address, CallId};

page! {
    /// A list and its count disagree: one says that there are elements, and the other that there are none.
    "list-count", [CL_INVALID_VALUE],
    ["clGet*IDs", "clCreateContext", "clBuildProgram", "clCompileProgram", "clLinkProgram", "clCreateProgramWith*", "clCreateKernelsInProgram", "clGetSupportedImageFormats", "clEnqueueMigrateMemObjects", "clEnqueueSVMFree", "clEnqueueSVMMigrateMem", "clEnqueueNativeKernel", "clEnqueue*GLObjects", "cl*CommandBufferKHR", "clCommand*KHR"],
    setup: "cl_device_id found;",
    wrong: "clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, &found, NULL);",
    right: "clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &found, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ListCount {
    Disagree {
        count_name: String,
        list_name: String,
        count: u64,
    },
    Empty {
        list_name: String,
    },
    NoDestination {
        list_name: String,
        total_name: String,
    },
    NoRoom {
        name: String,
        room: u32,
        needed: u64,
        noun: String,
    },
}

/// For a list that the program passes, at `position` after its count.
#[inline]
pub fn check_input(
    call: CallId,
    position: usize,
    count: u32,
    list: Address,
) -> Result<(), ListCount> {
    use CallId::*;
    let name = |position: usize| call.spec().params[position].0.to_owned();
    if (count == 0) != list.is_null() {
        return Err(ListCount::Disagree {
            count_name: name(position - 1),
            list_name: name(position),
            count: count.into(),
        });
    }
    let required = match call {
        clCreateContext
        | clCreateProgramWithBinary
        | clCreateProgramWithBuiltInKernels
        | clCreateCommandBufferKHR
        | clEnqueueSVMMigrateMem
        | clEnqueueMigrateMemObjectEXT
        | clEnqueueMigrateMemObjects => true,
        clLinkProgram => call.spec().params[position].0 == "input_programs",
        _ => false,
    };
    if required && count == 0 {
        Err(ListCount::Empty {
            list_name: name(position),
        })
    } else {
        Ok(())
    }
}

/// For a list whose count is not the parameter before it.
pub fn check_pair(
    count_name: &str,
    count: u64,
    list_name: &str,
    list: Address,
) -> Result<(), ListCount> {
    if (count == 0) == list.is_null() {
        return Ok(());
    }
    Err(ListCount::Disagree {
        count_name: count_name.into(),
        list_name: list_name.into(),
        count,
    })
}

/// For a call that ends with the room in a list, the list, and where the total goes.
pub fn check_output(
    call: CallId,
    room: u32,
    list: Address,
    total: Address,
) -> Result<(), ListCount> {
    let [.., (room_name, _), (list_name, _), (total_name, _)] = *call.spec().params else {
        return Ok(());
    };
    let list_name = list_name.into();
    if room == 0 && !list.is_null() {
        return Err(ListCount::Disagree {
            count_name: room_name.into(),
            list_name,
            count: 0,
        });
    }
    if list.is_null() && total.is_null() && call != CallId::clGetSupportedImageFormats {
        return Err(ListCount::NoDestination {
            list_name,
            total_name: total_name.into(),
        });
    }
    Ok(())
}

pub fn check_room(name: &str, room: u32, needed: u64, noun: &str) -> Result<(), ListCount> {
    if u64::from(room) >= needed {
        return Ok(());
    }
    Err(ListCount::NoRoom {
        name: name.into(),
        room,
        needed,
        noun: noun.into(),
    })
}

impl Rule for ListCount {
    fn describe(&self) -> Diagnosis {
        match self {
            Self::Disagree {
                count_name,
                list_name,
                count: 0,
            } => Diagnosis::new(format!(
                "is given a list for {list_name}, but {count_name} is 0"
            ))
            .help(format!(
                "set {count_name} to the length of the list, or pass NULL for {list_name}"
            )),
            Self::Disagree {
                count_name,
                list_name,
                count,
            } => Diagnosis::new(format!(
                "is given NULL for {list_name}, but {count_name} is {count}"
            ))
            .help(format!("pass the list, or 0 for {count_name}")),
            Self::Empty { list_name } => Diagnosis::new(format!(
                "is given an empty list for {list_name}: NULL, with a count of 0"
            ))
            .help("this call needs at least one"),
            Self::NoDestination {
                list_name,
                total_name,
            } => Diagnosis::new(format!(
                "has nowhere to put its answer: {list_name} and {total_name} are both NULL"
            ))
            .help(format!(
                "pass {total_name} to learn how many there are, then {list_name} to get them"
            )),
            Self::NoRoom {
                name,
                room,
                needed,
                noun,
            } => Diagnosis::new(format!(
                "has {} to return, but {name} is {room}",
                counted(*needed, noun)
            ))
            .help("call it first with 0 and NULL to learn the number"),
        }
    }
}
