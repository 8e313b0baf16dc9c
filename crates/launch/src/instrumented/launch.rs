//! The arguments that an instrumented kernel takes after those of the original.

use super::layout::*;
use super::{InstrumentedKernel, InstrumentedParameter, Role, Space};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The most cells for one array of local memory. Groups beyond that, in the middle of the launch,
/// are not watched.
const MOST_LOCAL_CELLS: u64 = 1 << 20;
/// Stands in for a size that only the device's compiler knows.
const LARGE_LOCAL: u64 = 64 << 10;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Launch {
    /// One for each parameter of the original.
    pub arguments: Vec<Given>,
    /// Unused dimensions have offset 0 and size 1.
    pub offset: [u64; 3],
    pub global: [u64; 3],
    pub local: Option<[u64; 3]>,
    /// The most bytes that [`Extra::Shadow`] may take.
    pub shadow_limit: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Given {
    /// Anything of which too little is known to check it.
    Other,
    /// The bits of a value of up to 8 bytes.
    Number(u64),
    Null,
    Memory(Memory),
    Local {
        size: u64,
    },
    Image {
        /// Its `cl_channel_type`.
        data_type: u32,
        width: u64,
    },
    Sampler {
        normalized: bool,
        /// Whether its mode is `CL_ADDRESS_NONE`.
        unaddressed: bool,
    },
}

/// A buffer, a sub-buffer or a whole SVM allocation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Memory {
    pub size: u64,
    /// How many of those bytes lie before the pointer: 0 except within an SVM allocation.
    pub before: u64,
    pub read_only: bool,
    /// Any number that is the same for arguments which share an allocation.
    pub root: u64,
    /// Where a sub-buffer starts in its parent.
    pub origin: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extra {
    /// A `cl_ulong`.
    Word(u64),
    /// A buffer of [`super::InstrumentedProgram::report_bytes`] zeros. A launch without a fault leaves it
    /// so.
    Report,
    /// A `cl_ulong`: 1 if it runs on copies of the program's memory, and else 0.
    OnCopies,
    /// A buffer of at least [`ArgumentPlan::shadow_bytes`], which are zeroed before each launch.
    Shadow,
    /// A buffer with a byte for each byte of this argument's root: 0 if nothing has written it.
    /// The kernel sets those that it writes. NULL where all count as written.
    Written { argument: u32 },
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ArgumentPlan {
    /// The first has the index after the original's last.
    pub extras: Vec<Extra>,
    /// 0 unless the instrumented kernel is deep.
    pub shadow_bytes: u64,
    /// The arguments whose races go unseen, because their shadow would pass the limit.
    pub unwatched: Vec<u32>,
}

impl InstrumentedKernel {
    /// `deep` is that of the instrumented kernel.
    pub fn plan(&self, launch: &Launch, deep: bool) -> ArgumentPlan {
        let mut plan = ArgumentPlan {
            extras: vec![Extra::Report, Extra::OnCopies],
            ..ArgumentPlan::default()
        };
        let mut shadows = Vec::new();
        if deep {
            let (share, arrays) = self.local_share(launch);
            plan.extras.extend([Extra::Shadow, Extra::Word(share)]);
            plan.shadow_bytes = (FIRST_CELL + share * arrays) * self.cell_bytes();
            shadows = self.place_shadows(launch, &mut plan);
        }
        for (index, (parameter, given)) in self.given(launch).enumerate() {
            if parameter.role != Role::Value {
                plan.extras.push(Extra::Word(first_word(given)));
            }
            if let Role::Pointer(Space::Global | Space::Constant) = parameter.role {
                let memory = given.memory().unwrap_or_default();
                plan.extras.push(Extra::Word(memory.before));
                if deep {
                    let argument = index as u32;
                    plan.extras.push(Extra::Written { argument });
                    plan.extras
                        .extend([memory.origin, shadows[index]].map(Extra::Word));
                }
            }
        }
        plan
    }

    /// Whether some check may fail in this launch, given the sites that it proves.
    pub fn has_checks_beyond(&self, proved: &BTreeSet<u32>) -> bool {
        self.sites.iter().any(|site| !proved.contains(site))
    }

    fn cell_bytes(&self) -> u64 {
        8 * self.cell_words
    }

    fn given(&self, launch: &Launch) -> impl Iterator<Item = (&InstrumentedParameter, Given)> {
        let given = launch.arguments.iter().copied();
        let padded = given.chain(std::iter::repeat(Given::Other));
        self.parameters.iter().zip(padded)
    }

    /// The cells that each array of local memory gets, and how many arrays there are.
    fn local_share(&self, launch: &Launch) -> (u64, u64) {
        let cells = |bytes: u64, grain: u8| bytes.div_ceil(grain.max(1).into());
        let passed = self.given(launch);
        let passed = passed.filter(|(parameter, _)| parameter.role == Role::Pointer(Space::Local));
        let passed = passed.map(|(parameter, given)| match given {
            Given::Local { size } => cells(size, parameter.grain),
            _ => 0,
        });
        let declared = self.locals.iter();
        let declared = declared.map(|it| cells(it.bytes.unwrap_or(LARGE_LOCAL), it.grain));
        let arrays: Vec<u64> = passed.chain(declared).collect();
        let local = launch.local.unwrap_or([1; 3]);
        let groups = (0..3).map(|axis| launch.global[axis].div_ceil(local[axis].max(1)));
        let largest = arrays.iter().copied().max().unwrap_or(0);
        let count = arrays.len() as u64;
        let room = launch.shadow_limit / self.cell_bytes() / 2 / count.max(1);
        let wanted = groups.fold(largest, u64::saturating_mul);
        (wanted.min(MOST_LOCAL_CELLS).min(room), count)
    }

    /// For each argument, its first cell times 4 plus the logarithm of its grain. Arguments with
    /// one root share their cells, and a root that the kernel cannot write needs none.
    fn place_shadows(&self, launch: &Launch, plan: &mut ArgumentPlan) -> Vec<u64> {
        let given = self.given(launch).enumerate();
        let mut buffers: Vec<_> = given
            .filter_map(|(index, (parameter, given))| Some((index, parameter, given.memory()?)))
            .collect();
        buffers.sort_by_key(|(.., memory)| (memory.root, memory.origin));
        let mut words = vec![0; self.parameters.len()];
        for sharing in buffers.chunk_by(|(.., a), (.., b)| a.root == b.root) {
            if !sharing.iter().any(|(_, parameter, _)| parameter.written) {
                continue;
            }
            let start = sharing[0].2.origin;
            let (mut end, mut shift) = (start, 2);
            for (_, parameter, memory) in sharing {
                end = end.max(memory.origin.saturating_add(memory.size));
                let steps = u64::from(parameter.grain) | (memory.origin - start) | memory.before;
                shift = shift.min(steps.trailing_zeros());
            }
            let bytes = (end - start)
                .div_ceil(1 << shift)
                .saturating_mul(self.cell_bytes());
            if bytes > launch.shadow_limit.saturating_sub(plan.shadow_bytes) {
                let indices = sharing.iter().map(|&(index, ..)| index as u32);
                plan.unwatched.extend(indices);
                continue;
            }
            for &(index, _, memory) in sharing {
                let cell =
                    plan.shadow_bytes / self.cell_bytes() + ((memory.origin - start) >> shift);
                words[index] = cell << 2 | u64::from(shift);
            }
            plan.shadow_bytes += bytes;
        }
        words
    }
}

impl Given {
    pub fn memory(self) -> Option<Memory> {
        match self {
            Self::Memory(memory) => Some(memory),
            _ => None,
        }
    }
}

fn first_word(given: Given) -> u64 {
    let flag = |set: bool, flag: u64| if set { flag } else { 0 };
    let (size, flags) = match given {
        Given::Other | Given::Number(_) => (0, UNKNOWN),
        Given::Null => (0, 0),
        Given::Memory(memory) => (memory.size, flag(memory.read_only, READ_ONLY)),
        Given::Local { size } => (size, 0),
        Given::Image { data_type, width } => (width, suited_functions(data_type)),
        Given::Sampler {
            normalized,
            unaddressed,
        } => (
            0,
            flag(normalized, NORMALIZED) | flag(unaddressed, UNADDRESSED),
        ),
    };
    size.min((1 << FLAGS_SHIFT) - 1) | flags << FLAGS_SHIFT
}

fn suited_functions(data_type: u32) -> u64 {
    match data_type {
        // CL_SIGNED_INT8 to CL_SIGNED_INT32, then CL_UNSIGNED_INT8 to CL_UNSIGNED_INT32.
        0x10D7..=0x10D9 => INTS,
        0x10DA..=0x10DC => UINTS,
        // The normalized types, CL_HALF_FLOAT and CL_FLOAT.
        0x10D0..=0x10E0 => FLOATS,
        _ => FLOATS | INTS | UINTS,
    }
}
