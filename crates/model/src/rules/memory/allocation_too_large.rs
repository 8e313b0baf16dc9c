use crate::rules::prelude::*;

page! {
    /// One allocation is larger than the device allows.
    ///
    /// `CL_DEVICE_MAX_MEM_ALLOC_SIZE` is often a quarter of the device's memory, however much is free.
    "allocation-too-large", [CL_INVALID_BUFFER_SIZE, CL_INVALID_IMAGE_SIZE, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES, CL_OUT_OF_HOST_MEMORY],
    ["clCreateBuffer*", "clCreateImage*", "clSVMAlloc"],
    setup: "cl_ulong most;\nclGetDeviceInfo(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof most, &most, NULL);",
    wrong: "clCreateBuffer(context, 0, 2 * most, NULL, &status);",
    right: "clCreateBuffer(context, 0, most, NULL, &status);\nclCreateBuffer(context, 0, most, NULL, &status);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AllocationTooLarge {
    size: u64,
    limit: u64,
    device: String,
}

pub fn check(size: u64, limit: u64, device: &str) -> Result<(), AllocationTooLarge> {
    if size <= limit {
        return Ok(());
    }
    Err(AllocationTooLarge {
        size,
        limit,
        device: device.into(),
    })
}

impl Rule for AllocationTooLarge {
    fn describe(&self) -> Diagnosis {
        let Self {
            size,
            limit,
            device,
        } = self;
        Diagnosis::new(format!("asks for {}, more than the device allows in one allocation", bytes(*size)))
            .cause(Cause::Exhausted)
            .label(format!("CL_DEVICE_MAX_MEM_ALLOC_SIZE is {}", bytes(*limit)))
            .note(format!("the device is \"{device}\""))
            .help(format!("split the data over at least {} buffers; if the size is a surprise, check how it was computed", size.div_ceil((*limit).max(1))))
    }
}
