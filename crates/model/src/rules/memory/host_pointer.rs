use crate::rules::prelude::*;
use clwhy_api::additions::{
    CL_MEM_EXT_HOST_PTR_QCOM, CL_MEM_EXTERNAL_PHYSICAL_AMD, CL_MEM_USE_GRALLOC_PTR_IMG,
};
use clwhy_api::constants::*;

page! {
    /// `host_ptr` and the flags disagree: a pointer with no flag that uses it, or such a flag with no pointer.
    "host-pointer", [CL_INVALID_HOST_PTR], ["clCreateBuffer*", "clCreateImage*"],
    setup: "",
    wrong: "clCreateBuffer(context, CL_MEM_READ_ONLY, 64, host, &status);",
    right: "clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, 64, host, &status);",
}

pub const TAKES_POINTER: u64 = CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;

/// Whether `host_ptr` leads to a vendor's struct that describes the memory, and not to its bytes.
/// Xilinx's `CL_MEM_EXT_PTR_XILINX` is the same bit as AMD's flag.
pub fn is_descriptor(flags: u64) -> bool {
    flags & (CL_MEM_EXT_HOST_PTR_QCOM | CL_MEM_EXTERNAL_PHYSICAL_AMD | CL_MEM_USE_GRALLOC_PTR_IMG)
        != 0
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HostPointer {
    flags: u64,
}

#[inline]
pub fn check(flags: u64, host_ptr: Address) -> Result<(), HostPointer> {
    // Vendors' flags give the pointer meanings of their own.
    let disagree = (flags & TAKES_POINTER == 0) != host_ptr.is_null();
    fault_if(disagree && MEM_FLAGS.unknown_bits(flags) == 0, || {
        HostPointer { flags }
    })
}

impl Rule for HostPointer {
    fn describe(&self) -> Diagnosis {
        match self.flags & TAKES_POINTER {
            0 => Diagnosis::new("is given a host_ptr, but no flag that says what to do with it")
                .label(format!("flags is {}", MEM_FLAGS.spell_flags(self.flags)))
                .help("add CL_MEM_COPY_HOST_PTR to copy the data or CL_MEM_USE_HOST_PTR to keep it where it is, or pass NULL")
                .in_python("add `| cl.mem_flags.COPY_HOST_PTR` to the flags, so that hostbuf is copied"),
            flag => {
                let flag = MEM_FLAGS.spell_flags(flag);
                Diagnosis::new(format!("is given {flag}, but host_ptr is NULL"))
                    .help(format!("pass the data, and check that its array is not empty; for memory with no contents yet, leave out {flag}"))
            }
        }
    }
}
