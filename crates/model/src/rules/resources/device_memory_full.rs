use super::device_memory_taken;
use super::shortage::{Need, Shortage};
use crate::rules::prelude::*;

page! {
    /// The program's own memory objects fill the device.
    ///
    /// Drivers allocate a buffer at its first use, so the failure comes at a write, a map or a launch,
    /// long after `clCreateBuffer` succeeded. The finding points to what is needed and to the largest
    /// holders. The driver takes a share too, so a device is full somewhat below its size.
    ///
    /// The library clwhy-array, for Rust and C, streams data of any size through a device, and reports a
    /// shortage when an array is created. See `docs/large-arrays.md` and `docs/resource-errors.md` in
    /// clwhy's source.
    "device-memory-full", [CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES, CL_OUT_OF_HOST_MEMORY],
    ["clCreateBuffer*", "clCreateImage*", "clSVMAlloc", "clEnqueue*", "clFinish", "clFlush", "clWaitForEvents"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeviceMemoryFull(Shortage);

fn total(shortage: &Shortage) -> u64 {
    shortage.held().saturating_add(shortage.needed_on_device())
}

/// A driver that pages or shares the host's memory may have gone past the size long before.
pub fn check_sums(shortage: &Shortage) -> Result<(), DeviceMemoryFull> {
    let has_coped =
        shortage.shares_host_memory && shortage.committed > shortage.size && shortage.needed() == 0;
    let is_full = total(shortage) > shortage.size && !has_coped && !shortage.is_for_host();
    fault_if(is_full, || DeviceMemoryFull(shortage.clone()))
}

/// The driver takes a share too, so a device is full below its size.
pub fn check_nearly_full(shortage: &Shortage) -> Result<(), DeviceMemoryFull> {
    let is_full = match &shortage.surroundings.card {
        Some(card) => device_memory_taken::lacks_room(shortage, card),
        None => {
            shortage.needed_on_device() > 0
                && !shortage.shares_host_memory
                && total(shortage) > shortage.size / 10 * 9
        }
    };
    fault_if(is_full, || DeviceMemoryFull(shortage.clone()))
}

impl Rule for DeviceMemoryFull {
    const CLASS: FaultClass = FaultClass::Wrong;

    fn describe(&self) -> Diagnosis {
        let it = &self.0;
        let (held, size, total) = (bytes(it.held()), bytes(it.size), total(it));
        let is_sure = total > it.size || it.surroundings.card.is_some();
        let (asks, likely) = (it.asks(), if is_sure { "" } else { "likely " });
        let label = match it.need {
            Need::Unknown => format!("the program holds {held} of {size}"),
            _ => format!("the program already holds {held} of {size}"),
        };
        let balance = match total.checked_sub(it.size) {
            Some(excess @ 1..) => format!(
                "that makes {}, which is {} above CL_DEVICE_GLOBAL_MEM_SIZE of \"{}\"",
                bytes(total),
                bytes(excess),
                it.device
            ),
            _ => format!(
                "the rest of \"{}\" goes to the driver, kernels' private memory, other programs and gaps between buffers",
                it.device
            ),
        };
        let card = it.surroundings.card.as_ref().map(|card| {
            let own = |own| format!(", and {} as this process's", bytes(own));
            let own = card.own.map(own).unwrap_or_default();
            format!("the driver counts {} as free{own}", bytes(card.free))
        });
        let in_use = it.held().saturating_add(it.needed());
        let unused = it.created.saturating_sub(in_use);
        let unused = (unused > 0 && matches!(it.need, Need::FirstUse(_)))
            .then(|| format!("another {} are created and not used yet", bytes(unused)));
        let misleading = it.blames_host && !it.shares_host_memory;
        let message = format!("{asks}, and the device's memory is {likely}used up");
        let diagnosis = Diagnosis::new(message)
        .cause(Cause::Exhausted)
        .label(label)
        .note(balance)
        .notes(card.into_iter().chain(unused))
        .note_if(misleading, "the code says host memory, but it is the device's that ran out")
        .help(
            "release what is no longer needed first, or work on the data in parts, as the library \
             clwhy-array does when it streams (docs/large-arrays.md)",
        );
        it.with_holders(&it.holders, it.with_need(diagnosis))
    }
}
