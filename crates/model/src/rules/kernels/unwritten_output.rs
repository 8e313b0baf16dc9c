use super::incident::USUAL_GROUP;
use crate::rules::prelude::*;
use crate::state::launching::{Download, Launching};
use clwhy_launch::instrumented::InstrumentedParameter;
use std::ops::Range;

page! {
    /// The host reads elements that a kernel has skipped, and that nothing else has written.
    ///
    /// They hold leftovers, which are often zeros on one driver and not on another. It is only a note
    /// where the gaps look meant: padding after each row or element, or room that a list did not fill.
    ///
    /// Needs `--check-kernels --deep`.
    "unwritten-output", [], ["clEnqueueReadBuffer", "clEnqueueMapBuffer", "clEnqueueSVMMap", "clEnqueueSVMMemcpy"],
    setup: "cl_mem out = clCreateBuffer(context, 0, 16 * 4, NULL, NULL);\nsize_t count = 16;",
    wrong: "cl_kernel kernel = build_kernel(\"kernel void odd(global int *out) { int i = get_global_id(0); if (i % 2) out[i] = 1; }\", \"odd\");\nclSetKernelArg(kernel, 0, sizeof out, &out);\nclEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL);\nclEnqueueReadBuffer(queue, out, CL_TRUE, 0, 16 * 4, host, 0, NULL, NULL);",
    right: "cl_kernel kernel = build_kernel(\"kernel void odd(global int *out) { int i = get_global_id(0); out[i] = i % 2; }\", \"odd\");\nclSetKernelArg(kernel, 0, sizeof out, &out);\nclEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL);\nclEnqueueReadBuffer(queue, out, CL_TRUE, 0, 16 * 4, host, 0, NULL, NULL);",
}

/// A launch that may write some memory.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Writer {
    site: Site,
    kernel: String,
    parameter: String,
    element: u64,
    work_items: u64,
    group: u64,
    /// Its arguments that are numbers.
    values: Vec<u64>,
}

impl Writer {
    pub fn new(launching: &Launching, parameter: &InstrumentedParameter) -> Self {
        let launch = &launching.launch;
        let values = launch.arguments.iter().filter_map(|it| it.passed.count());
        Self {
            site: launching.site,
            kernel: launch.kernel.to_string(),
            parameter: parameter.name.clone(),
            element: parameter.element.unwrap_or(parameter.grain.into()),
            work_items: launch.range.work_items(),
            group: launch.range.group_size().unwrap_or(USUAL_GROUP),
            values: values.collect(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnwrittenOutput {
    writer: Writer,
    born: Site,
    /// The indices of the elements that are read.
    read: Range<u64>,
    gaps: Gaps,
}

/// The elements of which no byte is written. Structs have padding, so a part does not count.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Gaps {
    count: u64,
    /// Counted from the first element that is read.
    first: Range<u64>,
    pattern: Pattern,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Pattern {
    /// All from some element on.
    Tail,
    /// The same few after each row.
    Padding,
    Scattered,
}

/// None unless some elements are written and some are not.
fn gaps(is_written: &[bool]) -> Option<Gaps> {
    let runs = is_written.chunk_by(|a, b| a == b);
    let runs: Vec<_> = runs.map(|it| it.len() as u64).collect();
    let (&[first, second, ..], starts_written) = (&runs[..], *is_written.first()?) else {
        return None;
    };
    let pairs: Vec<_> = runs.chunks(2).collect();
    let (last, rows) = pairs.split_last()?;
    // Whole rows may be spare too. Every other element is a stride, and no padding.
    let is_padded = first > 1 && last[0] == first && rows.iter().all(|it| **it == [first, second]);
    Some(Gaps {
        count: is_written.iter().filter(|it| !**it).count() as u64,
        first: match starts_written {
            true => first..first + second,
            false => 0..first,
        },
        pattern: match runs.len() {
            2 if starts_written => Pattern::Tail,
            4.. if starts_written && is_padded => Pattern::Padding,
            _ => Pattern::Scattered,
        },
    })
}

/// `marks` has a byte for each one that is read, which is 0 unless a kernel has written it.
pub fn check(
    download: &Download,
    writer: &Writer,
    marks: &[u8],
) -> Result<(), Box<UnwrittenOutput>> {
    let (Some(by_host), element) = (&download.memory.written, writer.element.max(1)) else {
        return Ok(());
    };
    let skipped = download.bytes.start.next_multiple_of(element) - download.bytes.start;
    let first = download.bytes.start.div_ceil(element);
    let starts = (download.in_storage().start + skipped..).step_by(element as usize);
    let marks = marks.get(skipped as usize..).unwrap_or_default();
    let elements = starts.zip(marks.chunks_exact(element as usize));
    let is_written = elements.map(|(at, marks)| {
        let overlaps = |it: &Range<u64>| it.start < at + element && at < it.end;
        marks.iter().any(|mark| *mark != 0) || by_host.iter().any(overlaps)
    });
    let is_written: Vec<_> = is_written.collect();
    gaps(&is_written).map_or(Ok(()), |gaps| {
        Err(Box::new(UnwrittenOutput {
            writer: writer.clone(),
            born: download.memory.born,
            read: first..first + is_written.len() as u64,
            gaps,
        }))
    })
}

impl UnwrittenOutput {
    fn first_gap(&self) -> Range<u64> {
        let from = |index: u64| self.read.start.saturating_add(index);
        from(self.gaps.first.start)..from(self.gaps.first.end)
    }

    /// Whether each work-item has written its share, and the launch seems to be rounded down or the
    /// kernel was told of more. Else the memory is likely just larger than this launch needs.
    fn is_launch_too_small(&self) -> bool {
        let (written, writer) = (self.first_gap().start, &self.writer);
        let is_rounded_down = self.gaps.count < writer.group.min(written);
        self.gaps.pattern == Pattern::Tail
            && written.is_multiple_of(writer.work_items)
            && !writer.values.contains(&written)
            && (is_rounded_down || writer.values.contains(&self.read.end))
    }
}

impl Rule for UnwrittenOutput {
    fn describe(&self) -> Diagnosis {
        let (kernel, parameter) = (&self.writer.kernel, &self.writer.parameter);
        let Range { start, end } = self.first_gap();
        let read = self.read.end.saturating_sub(self.read.start);
        let message = format!(
            "reads {} of `{parameter}`, of which `{kernel}` has left {} unwritten",
            counted(read, "element"),
            self.gaps.count
        );
        let first = match end.saturating_sub(start) {
            1 => format!("the first of them is at index {start}"),
            _ => format!("the first of them are at indices {start}..{end}"),
        };
        let created = format!("`{parameter}` created here, without contents");
        let help = match self.gaps.pattern {
            _ if self.is_launch_too_small() => format!("the launch has {}, likely too few: round the global size up and guard the kernel, or read only the {} that it writes", counted(self.writer.work_items, "work-item"), counted(start, "element")),
            Pattern::Tail | Pattern::Padding => "if the host uses these elements, fill the memory before the launch".into(),
            Pattern::Scattered => "new memory is not zeroed: have the kernel write a value on every branch, or fill the memory before the launch".into(),
        };
        Diagnosis {
            kernel_name: Some(kernel.clone()),
            ..Diagnosis::new(message)
                .note(first)
                .at(self.writer.site, format!("`{kernel}` launched here"))
                .at(self.born, created)
                .help(help)
        }
    }

    fn class(&self) -> FaultClass {
        match self.gaps.pattern == Pattern::Scattered || self.is_launch_too_small() {
            true => FaultClass::Likely,
            false => FaultClass::Harmless,
        }
    }

    fn key(&self) -> u64 {
        (self.class() == FaultClass::Likely).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn pattern(picture: &str) -> Option<Pattern> {
        let is_written: Vec<_> = picture.chars().map(|it| it == '#').collect();
        gaps(&is_written).map(|it| it.pattern)
    }

    #[test]
    fn gaps_that_look_meant_are_told_from_the_others() {
        assert_eq!((pattern("####"), pattern("....")), (None, None));
        assert_eq!(pattern("###....."), Some(Pattern::Tail));
        assert_eq!(pattern("###.###.###....."), Some(Pattern::Padding));
        for scattered in [
            "#.#.#.#.",
            ".##.##.##",
            "###.####",
            "..####",
            "##..###..##.",
        ] {
            assert_eq!(pattern(scattered), Some(Pattern::Scattered), "{scattered}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn the_first_gap_is_the_whole_first_run_of_unwritten_elements(is_written: Vec<bool>) {
            let start = is_written.iter().position(|it| !it).filter(|_| is_written.contains(&true));
            let first = start.map(|start| {
                let length = is_written[start..].iter().take_while(|it| !**it).count();
                start as u64..(start + length) as u64
            });
            prop_assert_eq!(gaps(&is_written).map(|it| it.first), first);
        }
    }
}
