use super::report::{ContentsReport, counts_elements};
use crate::geometry::Extent;
use crate::rules::prelude::*;
use crate::state::call::Invocation;
use crate::state::contents::{Ranges, Runs};
use crate::state::objects::{AccessKind, ContentsWindow, MemoryAccess};
use std::hash::Hash;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

page! {
    /// A read, a copy or a map for reading takes bytes that nothing has written.
    ///
    /// New memory holds whatever was there before: often zeros on a CPU, and another program's data
    /// on a GPU. A launch counts as writing it unless the kernel's source shows that it cannot.
    ///
    /// This is only a note where most of the bytes are written, since the rest may be padding, and
    /// where the transfer looks like a measurement of bandwidth.
    "unwritten-read", [],
    [
        "clEnqueueRead*", "clEnqueueCopy*", "clEnqueueMap*", "clEnqueueSVMMap", "clEnqueueSVMMemcpy",
        "clEnqueueMemcpyINTEL", "clEnqueueCommandBufferKHR"
    ],
    setup: "cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, 128, NULL, NULL);\nclEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 64, host, 0, NULL, NULL);",
    wrong: "clEnqueueReadBuffer(queue, buffer, CL_TRUE, 64, 64, host, 0, NULL, NULL);",
    right: "clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 64, host, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnwrittenRead {
    report: ContentsReport,
    part: ReadPart,
    maps: bool,
    case: ReadCase,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum ReadPart {
    Bytes(Range<u64>),
    /// From its first byte to its last.
    Rect(Range<u64>),
    /// The origin and the region.
    Pixels([u64; 3], [u64; 3]),
}

#[derive(Clone, Copy, Debug, PartialEq, Hash, Serialize, Deserialize)]
enum ReadCase {
    Unwritten,
    /// Unwritten, but likely moved only for the sake of moving it.
    Exercise,
    Partial,
    /// Partial, in just the way that a size in elements leaves it.
    ShortWrite,
    /// Partial, with too much missing to be padding.
    Gap,
}

/// A transfer from this size on can be a measurement of bandwidth without a profiling queue.
const BULK: u64 = 1 << 20;

fn element_size(written: &Ranges, size: u64) -> Option<u64> {
    let fits = |element: &u64| counts_elements(written, size, *element);
    [4, 8].into_iter().find(fits)
}

/// Of an `access` that reads these `runs`, in a command that may hand them `to_host`. Returns a key
/// that tells repeats, and the fault for the kernels' source to confirm.
pub fn check(
    call: &Invocation,
    access: &MemoryAccess,
    window: &ContentsWindow,
    runs: &Runs,
    to_host: bool,
) -> Option<(impl Hash, impl FnOnce() -> UnwrittenRead)> {
    let hull = runs.ranges.first()?.start..runs.ranges.last()?.end;
    if hull.is_empty() || hull.end > window.range.end {
        return None;
    }
    let (size, maps) = (hull.end - hull.start, access.kind != AccessKind::Read);
    let history = window.contents.history();
    let (written, kernels) = (&history.written, history.kernel_uses_key(&hull));
    // Pinned memory may be mapped only to get a pointer.
    let is_for_pointer = maps && window.is_pinned() && kernels.is_none();
    if is_for_pointer || runs.ranges.iter().all(|run| written.covers(run)) {
        return None;
    }
    let is_partial = runs.ranges.iter().any(|run| written.meets(run));
    let is_untouched = kernels.is_none() && written.all().is_empty();
    let is_bytes = matches!(access.extent, Extent::Bytes(_));
    let counts_elements =
        is_bytes && hull == (0..window.contents.size) && element_size(written, size).is_some();
    let lacks_much = is_bytes && written.widest_gap(&hull) >= size.div_ceil(4);
    drop(history);

    let is_idle = || (call.context()).is_some_and(|it| !it.contents.has_launched.load(Relaxed));
    let case = match is_partial {
        true if counts_elements && to_host => ReadCase::ShortWrite,
        true if lacks_much && kernels.is_none() && to_host && !call.is_timed() => ReadCase::Gap,
        true if runs.exact && kernels.is_none() => ReadCase::Partial,
        true => return None,
        // Programs read one byte to wait for a queue, or to have the memory committed.
        false if is_untouched && is_bytes && size == 1 => ReadCase::Exercise,
        false if is_untouched && (size >= BULK && is_idle() || call.is_timed()) => {
            ReadCase::Exercise
        }
        false => ReadCase::Unwritten,
    };
    let fault = move || {
        let bytes = || hull.start - window.range.start..hull.end - window.range.start;
        let part = match access.extent {
            Extent::Pixels { origin, region } => ReadPart::Pixels(origin, region),
            Extent::Bytes(_) => ReadPart::Bytes(bytes()),
            _ => ReadPart::Rect(bytes()),
        };
        UnwrittenRead {
            report: ContentsReport::new(window, &hull),
            part,
            maps,
            case,
        }
    };
    Some(((PAGE.name, case, kernels), fault))
}

impl Rule for UnwrittenRead {
    fn describe(&self) -> Diagnosis {
        let part = match &self.part {
            ReadPart::Bytes(it) => format!("bytes {}..{}", it.start, it.end),
            ReadPart::Rect(it) => format!("a rectangle within bytes {}..{}", it.start, it.end),
            ReadPart::Pixels(origin, region) => {
                format!("the region {} at {}", braces(*region), braces(*origin))
            }
        };
        let verb = if self.maps { "maps" } else { "reads" };
        let (which, label) = match self.case {
            ReadCase::Unwritten | ReadCase::Exercise => ("which nothing has written", "reads"),
            _ => ("of which only a part has been written", "reads some"),
        };
        let timed = "this is harmless if the transfer is only timed, or only waited for";
        let padding = "this is harmless if the rest is padding that the program ignores";
        let noun = a(&self.report.noun);
        let diagnosis = Diagnosis::new(format!("{verb} {part} of {noun}, {which}"))
            .label(format!("{label} uninitialized memory"));
        let element = element_size(&self.report.written, self.report.size)
            .filter(|_| self.report.image.is_none() && self.case == ReadCase::ShortWrite);
        self.report
            .explain(diagnosis, element)
            .note_if(self.case == ReadCase::Exercise, timed)
            .note_if(self.case == ReadCase::Partial, padding)
    }

    fn class(&self) -> FaultClass {
        match self.case {
            ReadCase::Unwritten | ReadCase::ShortWrite | ReadCase::Gap => FaultClass::Likely,
            ReadCase::Exercise | ReadCase::Partial => FaultClass::Harmless,
        }
    }

    fn key(&self) -> u64 {
        self.case as u64
    }

    fn uses(&mut self) -> Vec<&mut ArgumentUse> {
        self.report.uses().collect()
    }

    fn verdict(&self) -> Option<FaultClass> {
        self.report.no_kernel_writes().then(|| self.class())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::Span;
    use crate::state::contents::Contents;
    use crate::state::objects::{ContentsRef, Target};

    #[test]
    fn what_is_missing_tells_a_short_write_from_padding() {
        let case = |written: u64| {
            let contents = Contents::new(400, 0);
            contents.write(&Runs::one(0..written).ranges, Site::ANY);
            let window = ContentsWindow {
                block: None,
                memory: None,
                born: Site::ANY,
                contents: ContentsRef::OfObject(&contents),
                range: 0..400,
            };
            let access = MemoryAccess {
                target: Target::Host(Address(0)),
                extent: Extent::Bytes(Span::new(0, 400)),
                kind: AccessKind::Read,
                argument: None,
            };
            let (words, runs) = (Default::default(), Runs::one(0..400));
            let call = Invocation::new(Site::ANY.call, &words);
            check(&call, &access, &window, &runs, true).map(|(_, fault)| fault().case)
        };
        use ReadCase::*;
        assert_eq!(
            [0, 100, 200, 396].map(case),
            [Unwritten, ShortWrite, Gap, Partial].map(Some)
        );
    }
}
