use crate::rules::prelude::*;
use clwhy_api::additions::{
    CL_MEM_ACCESS_FLAGS_UNRESTRICTED_INTEL, CL_MEM_FORCE_HOST_MEMORY_INTEL,
};
use clwhy_api::constants::*;

page! {
    /// Memory flags contradict each other, or those of the parent buffer.
    ///
    /// The access flags are alternatives, not permissions that add up. A sub-buffer, or an image made
    /// from a buffer, may narrow its parent's access but not widen it, and takes no flag about host
    /// memory. Intel's `CL_MEM_ACCESS_FLAGS_UNRESTRICTED_INTEL` lets an image widen it.
    "memory-flags", [CL_INVALID_VALUE], ["clCreateSubBuffer", "clCreateBuffer*", "clCreateImage*", "clCreateFromGL*", "clGetSupportedImageFormats", "clSVMAlloc", "clEnqueueMap*", "clEnqueueSVMMap"],
    setup: "",
    wrong: "clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 64, NULL, &status);",
    right: "clCreateBuffer(context, CL_MEM_READ_WRITE, 64, NULL, &status);",
}

pub const DEVICE_ACCESS: u64 = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
pub const HOST_ACCESS: u64 = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
pub const MAP_WRITES: u64 = CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION;
/// Any of these keeps the bytes out of the device's own memory.
pub const ON_HOST: u64 =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_FORCE_HOST_MEMORY_INTEL;
const HOST_MEMORY: u64 = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum MemoryFlags {
    Exclusive(u64),
    ExclusiveMap(u64),
    /// The parent, the flags that are asked for, and its own.
    Widens(Named, u64, u64),
    Inherited(u64),
}

#[inline]
pub fn check(flags: u64) -> Result<(), MemoryFlags> {
    let host_memory = match flags & CL_MEM_USE_HOST_PTR {
        0 => 0,
        _ => HOST_MEMORY,
    };
    for set in [DEVICE_ACCESS, HOST_ACCESS, host_memory].map(|group| flags & group) {
        fault_if(set.count_ones() > 1, || MemoryFlags::Exclusive(set))?;
    }
    Ok(())
}

pub fn check_map(flags: u64) -> Result<(), MemoryFlags> {
    let clash =
        flags & CL_MAP_WRITE_INVALIDATE_REGION != 0 && flags & (CL_MAP_READ | CL_MAP_WRITE) != 0;
    fault_if(clash, || MemoryFlags::ExclusiveMap(flags))
}

/// For an object that is made from `parent`.
pub fn check_derived(flags: u64, parent: Ref<Memory>) -> Result<(), MemoryFlags> {
    let inherited = flags & HOST_MEMORY;
    fault_if(inherited != 0, || MemoryFlags::Inherited(inherited))?;
    if (flags | parent.flags) & CL_MEM_ACCESS_FLAGS_UNRESTRICTED_INTEL != 0 {
        return Ok(());
    }
    for (group, widest, narrowest) in [
        (DEVICE_ACCESS, CL_MEM_READ_WRITE, 0),
        (HOST_ACCESS, 0, CL_MEM_HOST_NO_ACCESS),
    ] {
        let (flags, parent_flags) = (flags & group, parent.flags & group);
        if ![0, widest].contains(&parent_flags) && ![0, narrowest, parent_flags].contains(&flags) {
            return Err(MemoryFlags::Widens(parent.named(), flags, parent_flags));
        }
    }
    Ok(())
}

impl Rule for MemoryFlags {
    fn describe(&self) -> Diagnosis {
        let names = |flags: &u64| list(MEM_FLAGS.flag_names(*flags), "and");
        match self {
            Self::Exclusive(flags) => {
                let help = match flags {
                    _ if flags & DEVICE_ACCESS != 0 => "pass one of them; for a kernel that reads and writes, that is CL_MEM_READ_WRITE alone",
                    _ if flags & HOST_ACCESS != 0 => "pass one of them, or none for a host that reads and writes",
                    _ => "pass CL_MEM_USE_HOST_PTR alone to keep the data in your array, or leave it out to have the driver allocate",
                };
                Diagnosis::new(format!("combines the flags {}, which exclude each other", names(flags))).help(help)
            }
            Self::ExclusiveMap(flags) => {
                Diagnosis::new(format!("combines the flags {}, which exclude each other", list(MAP_FLAGS.flag_names(*flags), "and")))
                    .help("CL_MAP_WRITE_INVALIDATE_REGION discards the contents and stands alone; to keep them, use CL_MAP_READ | CL_MAP_WRITE")
            }
            Self::Widens(parent, flags, parent_flags) => {
                Diagnosis::new(format!("asks for {} on {} that is {}", names(flags), a(&parent.what), names(parent_flags)))
                    .at(parent.born, format!("the parent was created here, with {}", names(parent_flags)))
                    .help("leave the flag out to inherit the parent's, or create the parent with wider access")
            }
            Self::Inherited(flags) => Diagnosis::new(format!("is given {}, which is inherited from the parent buffer and may not be passed", names(flags)))
                .help("pass only access flags, or 0"),
        }
    }
}
