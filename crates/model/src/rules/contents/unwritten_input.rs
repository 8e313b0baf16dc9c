use super::report::{ContentsReport, ReportedUse, counts_elements};
use crate::Excerpt;
use crate::rules::prelude::*;
use crate::state::objects::{ContentsWindow, Kernel, MemoryAccess};
use clwhy_launch::usage::Input;
use rustc_hash::FxHasher;
use std::hash::{Hash, Hasher};
use std::ops::Range;

page! {
    /// A kernel reads memory that nothing has written, and uses the value.
    ///
    /// clwhy follows a few work-items through the kernel's source with the launch's own sizes and
    /// arguments. A read counts only if it must happen and comes before the kernel can have written
    /// there, as in `sum[i] += x[i]` on a new buffer. One in the last work-group of a partly written
    /// buffer is only a note, since it may be padding.
    "unwritten-input", [], ["clEnqueueNDRangeKernel", "clEnqueueTask"],
    setup: "cl_kernel kernel = build_kernel(\"kernel void count(global int *sum) { sum[0] += 1; }\", \"count\");\ncl_mem sum = clCreateBuffer(context, CL_MEM_READ_WRITE, 4, NULL, NULL);\nclSetKernelArg(kernel, 0, sizeof sum, &sum);\nsize_t one = 1;",
    wrong: "clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL);",
    right: "clEnqueueFillBuffer(queue, sum, \"\", 1, 0, 4, 0, NULL, NULL);\nclEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnwrittenInput {
    argument: ArgumentUse,
    /// Where in its block an SVM argument points.
    start: u64,
    report: ContentsReport,
}

/// An argument of a launch whose memory is not known to be all written.
pub struct OpenArgument<'a> {
    pub index: u32,
    pub access: &'a MemoryAccess,
    pub window: ContentsWindow<'a>,
}

/// Of one among `all` the open arguments of the launch at `site`. `numbers` stands for its sizes and
/// values, while those are to tell one check from another. Returns a key that tells repeats, and the
/// fault for the kernel's source to confirm.
pub fn check(
    site: Site,
    kernel: &Kernel,
    open: &OpenArgument,
    all: &[OpenArgument],
    numbers: Option<u64>,
) -> Option<(u64, impl FnOnce(ArgumentUse) -> UnwrittenInput)> {
    let (index, window) = (open.index, &open.window);
    let history = window.contents.history();
    if history.written.covers(&window.range) {
        return None;
    }
    let shares = move |it: &&OpenArgument| {
        it.index != index && std::ptr::eq(&*it.window.contents, &*window.contents)
    };
    let aliases = move || all.iter().filter(shares).map(|it| it.index);
    let start = open.access.svm_offset(kernel).unwrap_or_default();

    let mut key = FxHasher::default();
    (PAGE.name, site, kernel.facts.identity, index).hash(&mut key);
    history.written.meets(&window.range).hash(&mut key);
    history.kernel_uses_key(&window.range).hash(&mut key);
    aliases().for_each(|alias| alias.hash(&mut key));
    let details = numbers.map(|it| (&history.written, &window.range, start, it));
    details.hash(&mut key);

    let fault = move |argument| {
        let mut report = ContentsReport::new(window, &window.range);
        let uses = aliases().map(|index| kernel.facts.use_of(index));
        let others = uses.map(|argument| ReportedUse { site, argument });
        report.kernel_uses.extend(others);
        UnwrittenInput {
            argument,
            start,
            report,
        }
    };
    Some((key.finish(), fault))
}

impl UnwrittenInput {
    fn bytes(&self, input: &Input) -> Option<Range<u64>> {
        let (offset, size) = input.bytes.filter(|_| self.report.image.is_none())?;
        let start = offset.checked_add(self.start)?;
        Some(start..start.checked_add(size)?)
    }

    /// The read that shows the fault best.
    fn witness(&self) -> Option<&Input> {
        let is_unwritten = |input: &&Input| match self.bytes(input) {
            Some(bytes) => bytes.end <= self.report.size && !self.report.written.meets(&bytes),
            None => self.report.is_blank(),
        };
        let inputs = self.argument.usage.as_ref()?.inputs.iter();
        inputs
            .filter(is_unwritten)
            .min_by_key(|it| self.may_be_padding(it))
    }

    /// The size of what is read, if just as many bytes are written as the memory has such elements.
    fn element_size(&self, input: &Input) -> Option<u64> {
        let (_, size) = input.bytes?;
        counts_elements(&self.report.written, self.report.size, size).then_some(size)
    }

    fn may_be_padding(&self, input: &Input) -> bool {
        let Some(launch) = self.argument.launch.as_ref() else {
            return false;
        };
        let last = launch.range.last_before_padding();
        let is_late =
            |axis: usize| input.item[axis].wrapping_sub(launch.range.offset[axis]) > last[axis];
        // A tile is commonly loaded whole, and guarded where it is used.
        let is_staged_late = input.staged && input.item != launch.range.offset;
        !self.report.is_blank()
            && self.element_size(input).is_none()
            && self.report.mistaken_size().is_none()
            && (is_staged_late || (0..3).any(is_late))
    }
}

impl Rule for UnwrittenInput {
    fn describe(&self) -> Diagnosis {
        let argument = &self.argument.argument;
        let what = self.report.image.as_ref().map_or("bytes", |_| "pixels");
        let message = format!("reads {what} that nothing has written, through {argument}");
        let mut diagnosis = Diagnosis::new(message).label("the kernel reads uninitialized memory");
        let Some(input) = self.witness() else {
            return self.report.explain(diagnosis, None);
        };
        let launch = self.argument.launch.as_ref();
        let dimensions = launch.map_or(1, |it| it.range.dimensions);
        let item = match dimensions {
            1 => input.item[0].to_string(),
            2 => format!("({}, {})", input.item[0], input.item[1]),
            _ => format!("({}, {}, {})", input.item[0], input.item[1], input.item[2]),
        };
        let spell = |it: Range<u64>| format!("bytes {}..{}", it.start, it.end);
        let read = self.bytes(input).map_or("it".into(), spell);
        let text = &input.access.text;
        diagnosis.kernel_line = input.access.line;
        let line = input.access.line.filter(|_| !text.is_empty());
        diagnosis.excerpts.extend(line.map(|line| Excerpt {
            origin: "kernel source".into(),
            line,
            text: text.clone(),
            marked: text.len() - text.trim_start().len()..text.len(),
            remark: "read here".into(),
        }));
        let evidence =
            format!("by the kernel's source, work-item {item} reads {read} and uses the value");
        let excuse =
            "this is harmless if that work-item only pads the launch, and its result is ignored";
        self.report
            .explain(diagnosis.note(evidence), self.element_size(input))
            .note_if(self.may_be_padding(input), excuse)
    }

    fn class(&self) -> FaultClass {
        match self.witness() {
            Some(input) if !self.may_be_padding(input) => FaultClass::Likely,
            _ => FaultClass::Harmless,
        }
    }

    fn key(&self) -> u64 {
        u64::from(self.argument.index()) << 1 | u64::from(self.class() == FaultClass::Likely)
    }

    fn uses(&mut self) -> Vec<&mut ArgumentUse> {
        self.report.uses().chain([&mut self.argument]).collect()
    }

    fn verdict(&self) -> Option<FaultClass> {
        (self.witness().is_some() && self.report.no_kernel_writes()).then(|| self.class())
    }
}
