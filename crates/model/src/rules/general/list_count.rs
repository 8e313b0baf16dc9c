use crate::rules::prelude::*;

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
    /// The names of the count and of the list, and the count.
    Disagree([String; 2], u64),
    Empty(String),
    /// The names of the list and of the total.
    NoDestination([String; 2]),
    /// The room for kernels, and their number.
    NoRoom(u32, u64),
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
    let name = |position: usize| call.spec().params[position].0;
    check_pair(name(position - 1), count.into(), name(position), list)?;
    let required = match call {
        clCreateContext
        | clCreateProgramWithBinary
        | clCreateProgramWithBuiltInKernels
        | clCreateCommandBufferKHR
        | clEnqueueSVMMigrateMem
        | clEnqueueMigrateMemObjectEXT
        | clEnqueueMigrateMemObjects => true,
        clLinkProgram => name(position) == "input_programs",
        _ => false,
    };
    let is_missing = required && count == 0;
    fault_if(is_missing, || ListCount::Empty(name(position).into()))
}

/// For a list whose count is not the parameter before it.
pub fn check_pair(
    count_name: &str,
    count: u64,
    list_name: &str,
    list: Address,
) -> Result<(), ListCount> {
    fault_if((count == 0) != list.is_null(), || {
        ListCount::Disagree([count_name.into(), list_name.into()], count)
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
    if !list.is_null() {
        return check_pair(room_name, room.into(), list_name, list);
    }
    let needs_answer = call != CallId::clGetSupportedImageFormats;
    fault_if(total.is_null() && needs_answer, || {
        ListCount::NoDestination([list_name.into(), total_name.into()])
    })
}

/// For `clCreateKernelsInProgram`.
pub fn check_kernels(room: u32, needed: u64) -> Result<(), ListCount> {
    fault_if(u64::from(room) < needed, || ListCount::NoRoom(room, needed))
}

impl Rule for ListCount {
    fn describe(&self) -> Diagnosis {
        match self {
            Self::Disagree([count_name, list], 0) => {
                Diagnosis::new(format!("is given a list for {list}, but {count_name} is 0")).help(
                    format!("set {count_name} to the length of the list, or pass NULL for {list}"),
                )
            }
            Self::Disagree([count_name, list], count) => Diagnosis::new(format!(
                "is given NULL for {list}, but {count_name} is {count}"
            ))
            .help(format!("pass the list, or 0 for {count_name}")),
            Self::Empty(list) => Diagnosis::new(format!(
                "is given an empty list for {list}: NULL, with a count of 0"
            ))
            .help("this call needs at least one"),
            Self::NoDestination([list, total]) => Diagnosis::new(format!(
                "has nowhere to put its answer: {list} and {total} are both NULL"
            ))
            .help(format!(
                "pass {total} to learn how many there are, then {list} to get them"
            )),
            Self::NoRoom(room, needed) => Diagnosis::new(format!(
                "has {} to return, but num_kernels is {room}",
                counted(*needed, "kernel")
            ))
            .help("call it first with 0 and NULL to learn the number"),
        }
    }
}
