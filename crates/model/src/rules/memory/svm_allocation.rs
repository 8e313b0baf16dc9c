use super::memory_flags::DEVICE_ACCESS;
use crate::rules::prelude::*;
use clwhy_api::constants::*;

page! {
    /// `clSVMAlloc` is given flags or an alignment that it does not take.
    ///
    /// The call has no error code, and returns NULL. Fine-grained sharing and atomics are optional.
    "svm-allocation", [], ["clSVMAlloc"],
    setup: "",
    wrong: "clSVMAlloc(context, CL_MEM_READ_WRITE, 960, 24);",
    right: "clSVMAlloc(context, CL_MEM_READ_WRITE, 960, 0);",
}

/// The size of a `long16`, the largest type.
const LARGEST_ALIGNMENT: u32 = 128;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum SvmAllocation {
    Alignment(u32),
    BufferFlags(u64),
    AtomicsWithoutFineGrain,
    NotOffered { flag: u64, offered: u64 },
}

/// Drivers offer larger alignments than they must, so those only explain a refusal.
pub fn is_bad_alignment(alignment: u32, refused: bool) -> bool {
    alignment != 0 && (!alignment.is_power_of_two() || (refused && alignment > LARGEST_ALIGNMENT))
}

/// The first of the flags that needs a capability which is not `offered`.
pub fn lacking_flag(flags: u64, offered: u64) -> Option<u64> {
    let needs = [
        (
            CL_MEM_SVM_FINE_GRAIN_BUFFER,
            CL_DEVICE_SVM_FINE_GRAIN_BUFFER,
        ),
        (CL_MEM_SVM_ATOMICS, CL_DEVICE_SVM_ATOMICS),
    ];
    let is_lacking =
        |(flag, capability): &(u64, u64)| flags & flag != 0 && offered & capability == 0;
    needs.into_iter().find(is_lacking).map(|(flag, _)| flag)
}

pub fn check(flags: u64, alignment: u32, offered: u64, refused: bool) -> Result<(), SvmAllocation> {
    let foreign = flags & !(DEVICE_ACCESS | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS);
    fault_if(foreign != 0, || SvmAllocation::BufferFlags(foreign))?;
    let (fine, atomics) = (CL_MEM_SVM_FINE_GRAIN_BUFFER, CL_MEM_SVM_ATOMICS);
    let only_atomics = flags & (fine | atomics) == atomics;
    fault_if(only_atomics, || SvmAllocation::AtomicsWithoutFineGrain)?;
    fault_if_some(lacking_flag(flags, offered), |flag| {
        SvmAllocation::NotOffered { flag, offered }
    })?;
    let is_misaligned = is_bad_alignment(alignment, refused);
    fault_if(is_misaligned, || SvmAllocation::Alignment(alignment))
}

impl Rule for SvmAllocation {
    fn describe(&self) -> Diagnosis {
        match self {
            Self::Alignment(alignment) => {
                Diagnosis::new(format!("is given an alignment of {alignment}, which is not a power of two up to {LARGEST_ALIGNMENT}"))
                    .help("pass 0 for an alignment that suits every type")
            }
            Self::BufferFlags(flags) => Diagnosis::new(format!("is given {}, which it does not take", MEM_FLAGS.spell_flags(*flags)))
                .help("pass one access flag, such as CL_MEM_READ_WRITE, and only the CL_MEM_SVM flags beside it"),
            Self::AtomicsWithoutFineGrain => Diagnosis::new("is given CL_MEM_SVM_ATOMICS without CL_MEM_SVM_FINE_GRAIN_BUFFER")
                .help("pass both flags, or neither"),
            Self::NotOffered { flag, offered } => {
                Diagnosis::new(format!("asks for {}, which no device of the context offers", MEM_FLAGS.spell_flags(*flag)))
                    .cause(Cause::Environment)
                    .note(format!("CL_DEVICE_SVM_CAPABILITIES is {}", SVM_FLAGS.spell_flags(*offered)))
                    .help("leave the flag out, and map the memory with clEnqueueSVMMap before the host touches it")
            }
        }
    }
}
