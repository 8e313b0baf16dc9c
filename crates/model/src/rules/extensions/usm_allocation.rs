use crate::rules::prelude::*;
use clwhy_api::CallId;
use clwhy_api::constants::*;

page! {
    /// An allocation of Intel's unified shared memory has an alignment or flags that it does not take,
    /// or is of a kind that the device lacks.
    "usm-allocation", [CL_INVALID_VALUE, CL_INVALID_PROPERTY, CL_INVALID_OPERATION], ["cl*MemAllocINTEL"],
}

/// The size of a `long16`, the largest type.
const LARGEST_ALIGNMENT: u32 = 128;
const PLACEMENTS: u64 =
    CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum UsmAllocation {
    Alignment(u32),
    Placement(u64),
    /// With the query that says so.
    NotOffered(String),
}

/// Drivers offer larger alignments than they must, so those only explain a refusal.
pub fn check(call: CallId, flags: u64, alignment: u32, refused: bool) -> Result<(), UsmAllocation> {
    if alignment != 0
        && (!alignment.is_power_of_two() || (refused && alignment > LARGEST_ALIGNMENT))
    {
        return Err(UsmAllocation::Alignment(alignment));
    }
    let allowed = u32::from(call == CallId::clSharedMemAllocINTEL);
    match flags & PLACEMENTS {
        placements if placements.count_ones() > allowed => {
            Err(UsmAllocation::Placement(placements))
        }
        _ => Ok(()),
    }
}

impl Rule for UsmAllocation {
    fn describe(&self) -> Diagnosis {
        match self {
            Self::Alignment(alignment) => Diagnosis::new(format!("is given an alignment of {alignment}, which is not a power of two up to {LARGEST_ALIGNMENT}"))
                .help("pass 0 for an alignment that suits every type"),
            Self::Placement(flags) => Diagnosis::new(format!("is given {}", USM_ALLOCATION_FLAGS.spell_flags(*flags)))
                .help("only clSharedMemAllocINTEL takes a placement, and only one"),
            Self::NotOffered(query) => Diagnosis::new("asks for a kind of unified shared memory that the device lacks")
                .cause(Cause::Environment)
                .label(format!("{query} is 0"))
                .help("ask for the capabilities first, and use a kind that the device has"),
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
