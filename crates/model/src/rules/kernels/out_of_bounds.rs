use super::incident::{Incident, Position};
use super::overrun_cause;
use crate::rules::prelude::*;

page! {
    /// A kernel reads or writes outside a buffer, an SVM block, or local, constant or private memory.
    ///
    /// Bare, this corrupts other data, crashes the program, or has a later call fail with
    /// `CL_OUT_OF_RESOURCES`. Under clwhy the access is skipped and the run goes on. A pointer is held
    /// to the memory that it was derived from, even where it lands in another buffer.
    ///
    /// Needs `--check-kernels`.
    "out-of-bounds", [], ["clEnqueueNDRangeKernel", "clEnqueueTask"],
    setup: "cl_kernel kernel = build_kernel(\"kernel void fill(global int *out) { out[get_global_id(0)] = 1; }\", \"fill\");\nsize_t count = 100;",
    wrong: "cl_mem out = clCreateBuffer(context, 0, count, NULL, NULL);\nclSetKernelArg(kernel, 0, sizeof out, &out);\nclEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL);",
    right: "cl_mem out = clCreateBuffer(context, 0, count * sizeof(cl_int), NULL, NULL);\nclSetKernelArg(kernel, 0, sizeof out, &out);\nclEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OutOfBounds(pub(crate) Incident<Overrun>);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Overrun {
    pub at: Position,
    pub bytes: u64,
    /// Of the memory.
    pub size: u64,
    /// The furthest end of any work-item's access, if that is known and past the end.
    pub reach: Option<u64>,
}

impl Overrun {
    fn extent(&self) -> String {
        let element = u64::from(self.at.element);
        match self.size.checked_rem(element) {
            Some(0) if element > 1 => {
                let count = counted(self.size / element, "element");
                format!("{count} ({} bytes)", self.size)
            }
            _ => bytes(self.size),
        }
    }

    pub fn end(&self) -> i128 {
        i128::from(self.at.offset) + i128::from(self.bytes)
    }
}

impl Rule for OutOfBounds {
    fn describe(&self) -> Diagnosis {
        let first = &self.0.first;
        let (overrun, verb, name) = (&first.numbers, first.spot.verb(), first.name());
        let side = match overrun.at.offset {
            ..0 => "before the start",
            _ => "past the end",
        };
        let width = match overrun.bytes.checked_div(overrun.at.element.into()) {
            Some(count @ 2..) => format!("{count} elements from "),
            _ => String::new(),
        };
        let (at, extent) = (overrun.at, overrun.extent());
        let what = format!("{verb} {side} of {name}: {width}{at}, but it has {extent}");
        let diagnosis = self.0.describe(what, |deed| {
            let (Overrun { at, size, .. }, end) = (deed.numbers, deed.numbers.end());
            let (verb, name, start) = (deed.spot.verb(), deed.name(), at.offset);
            format!("{verb} bytes {start}..{end} of the {size} of {name}")
        });
        let reach = overrun.reach.filter(|it| i128::from(*it) > overrun.end());
        diagnosis
            .notes(reach.map(|it| {
                format!(
                    "to hold all these accesses, {name} would need {}",
                    bytes(it)
                )
            }))
            .help(overrun_cause::advice(&self.0.grid, first))
    }

    fn stance(&self) -> Stance {
        Stance::Wrong
    }

    fn key(&self) -> u64 {
        self.0.key()
    }
}
