use crate::host::{LiftMethod, Queryable};
use crate::rules::prelude::*;
use crate::state::holdings::Allocation;
use clwhy_api::queries::{CL_DEVICE_GLOBAL_MEM_SIZE, CL_DEVICE_NAME};

page! {
    /// One allocation is larger than the device allows.
    ///
    /// `CL_DEVICE_MAX_MEM_ALLOC_SIZE` is often a quarter of the device's memory, however much is free.
    /// A driver that puts off the allocation may create the buffer, and fail at its first use.
    ///
    /// Where the driver has a way, `clwhy run --lift-limit` lets one buffer take most of the device.
    /// The library clwhy-array, for Rust and C, keeps one array in as many buffers as it takes and runs
    /// your kernels over them. See `docs/large-arrays.md` in clwhy's source.
    "allocation-too-large", [CL_INVALID_BUFFER_SIZE, CL_INVALID_IMAGE_SIZE, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES, CL_OUT_OF_HOST_MEMORY],
    ["clCreateBuffer*", "clCreateImage*", "clSVMAlloc", "cl*MemAllocINTEL", "clEnqueue*"],
    setup: "cl_ulong most;\nclGetDeviceInfo(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof most, &most, NULL);",
    wrong: "clCreateBuffer(context, 0, 2 * most, NULL, &status);",
    right: "clCreateBuffer(context, 0, most, NULL, &status);\nclCreateBuffer(context, 0, most, NULL, &status);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AllocationTooLarge {
    size: u64,
    limit: u64,
    device: String,
    /// The device's whole memory.
    whole: Option<u64>,
    /// The object, if this is its first use.
    deferred: Option<Named>,
    /// If `--lift-limit` is likely to help.
    lift: Option<LiftMethod>,
}

/// A command has failed at the first use of this memory, and `bound` is `limit` or the `whole` device.
pub fn check_first_use(
    it: &Allocation,
    bound: u64,
    [limit, whole]: [u64; 2],
    device: &str,
) -> Result<(), AllocationTooLarge> {
    let object = || Named {
        what: it.noun.into(),
        born: it.born,
        size: Some(it.size),
    };
    fault_if(bound > 0 && it.size > bound, || AllocationTooLarge {
        size: it.size,
        limit,
        device: device.into(),
        whole: Some(whole).filter(|it| *it > 0),
        deferred: Some(object()),
        lift: None,
    })
}

pub fn check(size: u64, limit: u64, device: Queryable) -> Result<(), AllocationTooLarge> {
    let whole = || device.number(CL_DEVICE_GLOBAL_MEM_SIZE);
    let fits = |_: &_| whole().is_some_and(|whole| size <= whole / 20 * 19);
    fault_if(size > limit, || AllocationTooLarge {
        size,
        limit,
        device: device.text(CL_DEVICE_NAME).unwrap_or_default(),
        whole: whole(),
        deferred: None,
        lift: device.untried_lift().filter(fits),
    })
}

impl Rule for AllocationTooLarge {
    fn describe(&self) -> Diagnosis {
        let (size, limit, device) = (self.size, self.limit, &self.device);
        let asks = match &self.deferred {
            Some(object) => format!("is the first use of {} of", a(&object.what)),
            None => "asks for".into(),
        };
        let exceeds_device = self.whole.is_some_and(|whole| size > whole);
        // No real data is so large: the size is a negative number, or was never set.
        let (cause, help) = if size >> 50 != 0 {
            let help = "check how the size was computed: it is likely negative, or was never set";
            (Cause::Bug, help.into())
        } else if exceeds_device {
            let help = "the data does not fit on the device even in several buffers: work through it in parts, \
                        as the streams of the library clwhy-array do (docs/large-arrays.md); \
                        if the size is a surprise, check how it was computed";
            (Cause::Exhausted, help.into())
        } else {
            let buffers = size.div_ceil(limit.max(1));
            let lift = match self.lift {
                Some(LiftMethod::Nothing) => {
                    "`clwhy run --lift-limit` verifies that this driver handles such a buffer, and tells the program so; for other drivers, "
                }
                Some(_) => {
                    "run the program with `clwhy run --lift-limit`, which needs no change to it; or "
                }
                None => "",
            };
            let help = format!(
                "{lift}split the data over at least {buffers} buffers, or let the library clwhy-array do it \
                 (docs/large-arrays.md); if the size is a surprise, check how it was computed"
            );
            (Cause::Exhausted, help)
        };
        let whole = (self.whole).filter(|_| exceeds_device || self.deferred.is_some());
        let diagnosis = Diagnosis::new(format!(
            "{asks} {}, more than the device allows in one allocation",
            bytes(size)
        ))
        .cause(cause)
        .label(format!("CL_DEVICE_MAX_MEM_ALLOC_SIZE is {}", bytes(limit)))
        .note(format!("the device is \"{device}\""))
        .notes(whole.map(|it| format!("its whole memory is {}", bytes(it))))
        .help(help);
        match &self.deferred {
            Some(object) => diagnosis.note(ALLOCATED_LATE).created(object),
            None => diagnosis,
        }
    }
}
