//! The arguments that an instrumented kernel takes after those of the original.

use super::layout::*;
use super::{BoundArgument, InstrumentedKernel, Proved, Role, Space};
use crate::Launch;
use clwhy_api::constants::*;

/// The most cells for one array of local memory. Groups beyond that, in the middle of the launch,
/// are not watched.
const MOST_LOCAL_CELLS: u64 = 1 << 20;
/// Stands in for a size that only the device's compiler knows.
const LARGE_LOCAL: u64 = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extra {
    /// A `cl_ulong`.
    Word(u64),
    /// A buffer with [`super::InstrumentedProgram::report_bytes`] zeros at the report's start. A
    /// launch without a fault leaves them so.
    Report,
    /// A `cl_ulong`: the offset in bytes of that start, plus 1 if the launch runs on copies of the
    /// program's memory. Where the offset is not 0, a fault also sets the buffer's first word.
    Mode,
    /// A `cl_ulong`: the position of the work-item that leaves a trail, or all ones for none.
    Followed,
    /// A buffer of at least [`ArgumentPlan::shadow_bytes`], which are zeroed before each launch.
    Shadow,
    /// A buffer with a byte for each byte of this argument's storage: 0 if nothing has written it.
    /// The kernel sets those that it writes. NULL where all count as written.
    Written { argument: u32 },
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ArgumentPlan {
    /// The first has the index after the original's last.
    pub extras: Vec<Extra>,
    /// 0 unless the instrumented kernel is deep, and has races to look for.
    pub shadow_bytes: u64,
    /// The arguments whose races go unseen, because their shadow would pass the limit.
    pub unwatched: Vec<u32>,
}

impl InstrumentedKernel {
    /// A deep kernel comes with the most bytes that [`Extra::Shadow`] may take.
    pub fn plan(
        &self,
        launch: &Launch,
        proved: &Proved,
        shadow_limit: Option<u64>,
    ) -> ArgumentPlan {
        let mut plan = ArgumentPlan {
            extras: Vec::with_capacity(4 + 5 * self.parameters.len()),
            ..ArgumentPlan::default()
        };
        plan.extras.extend([Extra::Report, Extra::Mode]);
        plan.extras
            .extend(self.leaves_trail.then_some(Extra::Followed));
        let mut shadows = Vec::new();
        if let Some(limit) = shadow_limit {
            let (share, arrays) = self.local_share(launch, limit);
            plan.extras.extend([Extra::Shadow, Extra::Word(share)]);
            plan.shadow_bytes = (FIRST_CELL + share * arrays) * self.cell_bytes();
            shadows = self.place_shadows(launch, &proved.divided, limit, &mut plan);
            if plan.shadow_bytes == FIRST_CELL * self.cell_bytes() && !self.polls {
                plan.shadow_bytes = 0;
            }
        }
        for (index, (parameter, given)) in self.bound_arguments(launch).enumerate() {
            if parameter.role != Role::Value {
                plan.extras.push(Extra::Word(first_word(given)));
            }
            if let Role::Pointer(Space::Global | Space::Constant) = parameter.role {
                let memory = given.memory().copied().unwrap_or_default();
                plan.extras.push(Extra::Word(memory.start));
                if shadow_limit.is_some() {
                    let argument = index as u32;
                    plan.extras.push(Extra::Written { argument });
                    plan.extras
                        .extend([memory.offset, shadows[index]].map(Extra::Word));
                }
            }
        }
        plan
    }

    /// Whether some check may fail in this launch, given those of its sites that it proves.
    pub fn has_checks_beyond(&self, proved: &Proved) -> bool {
        self.leaves_trail || self.sites.len() > proved.sites.len()
    }

    fn cell_bytes(&self) -> u64 {
        8 * self.cell_words
    }

    /// The cells that each array of local memory gets, and how many arrays there are.
    fn local_share(&self, launch: &Launch, limit: u64) -> (u64, u64) {
        let cells = |bytes: u64, grain: u8| bytes.div_ceil(grain.max(1).into());
        let passed = self.bound_arguments(launch);
        let passed = passed.filter(|(parameter, _)| parameter.role == Role::Pointer(Space::Local));
        let passed = passed.map(|(parameter, given)| match given {
            BoundArgument::Local { size } => cells(size, parameter.grain),
            _ => 0,
        });
        let declared = self.locals.iter();
        let declared = declared.map(|it| cells(it.bytes.unwrap_or(LARGE_LOCAL), it.grain));
        let arrays: Vec<u64> = passed.chain(declared).collect();
        let local = launch.range.local.unwrap_or([1; 3]);
        let groups = (0..3).map(|axis| launch.range.global[axis].div_ceil(local[axis].max(1)));
        let largest = arrays.iter().copied().max().unwrap_or(0);
        let count = arrays.len() as u64;
        let room = limit / self.cell_bytes() / 2 / count.max(1);
        let wanted = groups.fold(largest, u64::saturating_mul);
        (wanted.min(MOST_LOCAL_CELLS).min(room), count)
    }

    /// For each argument, its first cell times 4 plus the logarithm of its grain. Arguments with
    /// one storage share their cells, and a storage needs none if the kernel cannot write it
    /// or its work-items have `divided` it.
    fn place_shadows(
        &self,
        launch: &Launch,
        divided: &[u32],
        limit: u64,
        plan: &mut ArgumentPlan,
    ) -> Vec<u64> {
        let given = self.bound_arguments(launch).enumerate();
        let mut buffers: Vec<_> = given
            .filter_map(|(index, (parameter, given))| Some((index, parameter, given.memory()?)))
            .collect();
        buffers.sort_by_key(|(.., memory)| (memory.storage, memory.offset));
        let mut words = vec![0; self.parameters.len()];
        for sharing in buffers.chunk_by(|(.., a), (.., b)| a.storage == b.storage) {
            let is_divided = matches!(sharing, [(index, ..)] if divided.contains(&(*index as u32)));
            if is_divided || !sharing.iter().any(|(_, parameter, _)| parameter.written) {
                continue;
            }
            let start = sharing[0].2.offset;
            let (mut end, mut shift) = (start, 2);
            for (_, parameter, memory) in sharing {
                end = end.max(memory.offset.saturating_add(memory.size));
                let steps = u64::from(parameter.grain) | (memory.offset - start) | memory.start;
                shift = shift.min(steps.trailing_zeros());
            }
            let cells = (end - start).div_ceil(1 << shift);
            let bytes = cells.saturating_mul(self.cell_bytes());
            if bytes > limit.saturating_sub(plan.shadow_bytes) {
                let indices = sharing.iter().map(|&(index, ..)| index as u32);
                plan.unwatched.extend(indices);
                continue;
            }
            for &(index, _, memory) in sharing {
                let cell =
                    plan.shadow_bytes / self.cell_bytes() + ((memory.offset - start) >> shift);
                words[index] = cell << 2 | u64::from(shift);
            }
            plan.shadow_bytes += bytes;
        }
        words
    }
}

fn first_word(given: BoundArgument) -> u64 {
    let flag = |set: bool, flag: u64| if set { flag } else { 0 };
    let (size, flags) = match given {
        BoundArgument::Other | BoundArgument::Number(_) | BoundArgument::Bytes(_) => (0, UNKNOWN),
        BoundArgument::Null => (0, 0),
        BoundArgument::Memory(memory) => (memory.size, flag(memory.is_read_only(), READ_ONLY)),
        BoundArgument::Local { size } => (size, 0),
        BoundArgument::Image(image) => (image.extent[0], suited_functions(image.format[1])),
        BoundArgument::Sampler(it) => {
            let unaddressed = flag(it.addressing == CL_ADDRESS_NONE, UNADDRESSED);
            (0, flag(it.normalized, NORMALIZED) | unaddressed)
        }
    };
    size.min((1 << FLAGS_SHIFT) - 1) | flags << FLAGS_SHIFT
}

fn suited_functions(data_type: u32) -> u64 {
    match data_type {
        CL_SIGNED_INT8..=CL_SIGNED_INT32 => INTS,
        CL_UNSIGNED_INT8..=CL_UNSIGNED_INT32 => UINTS,
        // The normalized types, CL_HALF_FLOAT and CL_FLOAT.
        0x10D0..=0x10E0 => FLOATS,
        _ => FLOATS | INTS | UINTS,
    }
}
