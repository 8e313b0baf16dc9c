use super::record::ContentsReport;
use crate::rules::prelude::*;
use crate::{ArgumentUse, Excerpt};
use clwhy_launch::usage::Input;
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
    pub(crate) argument: ArgumentUse,
    /// Where in its block an SVM argument points.
    pub(crate) start: u64,
    pub(crate) record: ContentsReport,
}

impl UnwrittenInput {
    fn bytes(&self, input: &Input) -> Option<Range<u64>> {
        let (offset, size) = input.bytes.filter(|_| self.record.image.is_none())?;
        let start = offset.checked_add(self.start)?;
        Some(start..start.checked_add(size)?)
    }

    /// The read that shows the fault best.
    fn witness(&self) -> Option<&Input> {
        let is_unwritten = |input: &&Input| match self.bytes(input) {
            Some(bytes) => bytes.end <= self.record.size && !self.record.written.meets(&bytes),
            None => self.record.is_blank(),
        };
        let inputs = self.argument.usage.as_ref()?.inputs.iter();
        inputs
            .filter(is_unwritten)
            .min_by_key(|it| self.may_be_padding(it))
    }

    /// The size of what is read, if just as many bytes are written as the memory has such elements.
    fn element_size(&self, input: &Input) -> Option<u64> {
        let ([written], (_, size)) = (self.record.written.all(), input.bytes?) else {
            return None;
        };
        let fits = written.start == 0 && written.end.checked_mul(size) == Some(self.record.size);
        fits.then_some(size)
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
        !self.record.is_blank()
            && self.element_size(input).is_none()
            && self.record.mistaken_size().is_none()
            && (is_staged_late || (0..3).any(is_late))
    }
}

impl Rule for UnwrittenInput {
    fn describe(&self) -> Diagnosis {
        let argument = &self.argument.argument;
        let what = if self.record.image.is_some() {
            "pixels"
        } else {
            "bytes"
        };
        let mut diagnosis = Diagnosis::new(format!(
            "reads {what} that nothing has written, through {argument}"
        ))
        .label("the kernel reads uninitialized memory");
        let Some(input) = self.witness() else {
            return self.record.explain(diagnosis, None);
        };
        let launch = self.argument.launch.as_ref();
        let dimensions = launch.map_or(1, |it| it.range.dimensions);
        let item = match dimensions {
            1 => input.item[0].to_string(),
            2 => format!("({}, {})", input.item[0], input.item[1]),
            _ => format!("({}, {}, {})", input.item[0], input.item[1], input.item[2]),
        };
        let read = self
            .bytes(input)
            .map_or("it".into(), |it| format!("bytes {}..{}", it.start, it.end));
        let text = &input.access.text;
        diagnosis.kernel_line = input.access.line;
        diagnosis
            .excerpts
            .extend(
                input
                    .access
                    .line
                    .filter(|_| !text.is_empty())
                    .map(|line| Excerpt {
                        origin: "kernel source".into(),
                        line,
                        text: text.clone(),
                        marked: text.len() - text.trim_start().len()..text.len(),
                        remark: "read here".into(),
                    }),
            );
        let diagnosis = diagnosis.note(format!(
            "by the kernel's source, work-item {item} reads {read} and uses the value"
        ));
        let excuse =
            "this is harmless if that work-item only pads the launch, and its result is ignored";
        self.record
            .explain(diagnosis, self.element_size(input))
            .notes(self.may_be_padding(input).then(|| excuse.into()))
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
        self.record.uses().chain([&mut self.argument]).collect()
    }

    fn verdict(&self) -> Option<FaultClass> {
        (self.witness().is_some() && self.record.no_kernel_writes()).then(|| self.class())
    }
}
