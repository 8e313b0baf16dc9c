use crate::rules::memory::svm_allocation::{SvmAllocation, is_bad_alignment};
use crate::rules::prelude::*;
use clwhy_api::constants::*;
use clwhy_api::queries::*;

page! {
    /// An allocation of Intel's unified shared memory has an alignment or flags that it does not take,
    /// or is of a kind that the device lacks.
    "usm-allocation", [CL_INVALID_VALUE, CL_INVALID_PROPERTY, CL_INVALID_OPERATION], ["cl*MemAllocINTEL"],
}

const PLACEMENTS: u64 =
    CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum UsmAllocation {
    Alignment(u32),
    Placement(u64),
    /// With the query that says so.
    NotOffered(u32),
}

pub fn check(call: CallId, flags: u64, alignment: u32, refused: bool) -> Result<(), UsmAllocation> {
    let is_misaligned = is_bad_alignment(alignment, refused);
    fault_if(is_misaligned, || UsmAllocation::Alignment(alignment))?;
    let placements = flags & PLACEMENTS;
    let allowed = u32::from(call == CallId::clSharedMemAllocINTEL);
    fault_if(placements.count_ones() > allowed, || {
        UsmAllocation::Placement(placements)
    })
}

pub fn check_offered(
    driver: &dyn Driver,
    call: CallId,
    device: Handle,
) -> Result<(), UsmAllocation> {
    let query = match call {
        CallId::clHostMemAllocINTEL => CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL,
        CallId::clDeviceMemAllocINTEL => CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL,
        _ => CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL,
    };
    let capabilities = driver.ask(device).number(query);
    fault_if(capabilities == Some(0), || UsmAllocation::NotOffered(query))
}

impl Rule for UsmAllocation {
    fn describe(&self) -> Diagnosis {
        match self {
            Self::Alignment(alignment) => SvmAllocation::Alignment(*alignment).describe(),
            Self::Placement(flags) => {
                let flags = USM_ALLOCATION_FLAGS.spell_flags(*flags);
                Diagnosis::new(format!("is given {flags}"))
                    .help("only clSharedMemAllocINTEL takes a placement, and only one")
            }
            Self::NotOffered(query) => {
                Diagnosis::new("asks for a kind of unified shared memory that the device lacks")
                    .cause(Cause::Environment)
                    .label(format!("{} is 0", query_name(*query, "the answer")))
                    .help("ask for the capabilities first, and use a kind that the device has")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use CallId::{clHostMemAllocINTEL, clSharedMemAllocINTEL};

    #[test]
    fn only_shared_memory_takes_a_placement_and_only_one() {
        let on_host = CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
        assert!(check(clSharedMemAllocINTEL, on_host, 0, false).is_ok());
        assert!(check(clSharedMemAllocINTEL, PLACEMENTS, 0, false).is_err());
        assert!(check(clHostMemAllocINTEL, on_host, 0, false).is_err());
    }

    #[test]
    fn a_large_alignment_is_wrong_only_once_it_is_refused() {
        assert!(check(clHostMemAllocINTEL, 0, 24, false).is_err());
        assert!(check(clHostMemAllocINTEL, 0, 4096, false).is_ok());
        assert!(check(clHostMemAllocINTEL, 0, 4096, true).is_err());
    }
}
