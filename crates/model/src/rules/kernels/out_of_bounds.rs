use super::incident::{AccessedMemory, FaultyAccess, Incident, Position};
use super::overrun::{self, Overrun};
use super::report::LaunchReport;
use crate::rules::prelude::*;
use clwhy_launch::instrumented::Wrong;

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
pub struct OutOfBounds(Incident<Overrun>);

pub fn check(report: &LaunchReport) -> Vec<OutOfBounds> {
    report.gather(OutOfBounds, |it| match it.wrong {
        Wrong::OutOfBounds {
            offset,
            bytes,
            element,
            size,
            reach,
        } if !report.is_null(it.region) => Some(Overrun {
            at: Position { offset, element },
            bytes,
            size,
            reach: Some(reach.into()).filter(|it| *it > size && reach < u32::MAX),
        }),
        _ => None,
    })
}

/// For an array of arrays, whose index counts through all its rows.
fn as_subscripts(access: &FaultyAccess<Overrun>) -> Option<String> {
    let (AccessedMemory::Variable(array), Overrun { at, size, .. }) =
        (&access.target, access.numbers)
    else {
        return None;
    };
    let lengths = array.declared.split('[').skip(1);
    let lengths = lengths.map(|it| it.strip_suffix(']')?.parse().ok());
    let lengths: Vec<i64> = lengths.collect::<Option<_>>()?;
    let element = i64::from(at.element);
    let whole = lengths.iter().try_fold(element, |a, b| a.checked_mul(*b))?;
    if lengths.len() < 2 || size == 0 || whole as u64 != size {
        return None;
    }
    let (mut index, mut inner) = (at.offset.div_euclid(element), String::new());
    for length in lengths[1..].iter().rev() {
        inner = format!("[{}]{inner}", index.rem_euclid(*length));
        index = index.div_euclid(*length);
    }
    let name = &array.name;
    Some(format!("{at} is where `{name}[{index}]{inner}` would be"))
}

/// For a pointer into the middle of an SVM block, from whose start the index counts.
fn from_the_argument(access: &FaultyAccess<Overrun>) -> Option<String> {
    let start = access.target.memory()?.start;
    let rest = access.numbers.after(start);
    let (name, at, extent) = (access.name(), rest.at, rest.extent());
    (start > 0).then(|| format!("counted from {name} itself that is {at}, with room for {extent}"))
}

/// A type that is wider than the host thinks is a common cause.
fn wide_type(access: &FaultyAccess<Overrun>) -> Option<String> {
    let (ty, size) = (&access.source.site.element, access.numbers.at.element);
    let is_plain =
        !ty.is_empty() && !ty.contains(['[', '(']) && !access.source.site.text.contains(['.', '>']);
    (size > 4 && is_plain).then(|| format!("each element is a `{ty}`, which takes {}", bytes(size)))
}

impl Rule for OutOfBounds {
    fn describe(&self) -> Diagnosis {
        let first = &self.0.first;
        let (overrun, verb, name) = (&first.numbers, first.source.verb(), first.name());
        let side = match overrun.at.offset {
            ..0 => "before the start",
            _ => "past the end",
        };
        let width = match overrun.bytes.checked_div(overrun.at.element.into()) {
            Some(count @ 2..) if first.source.calls("async_work_group_strided") => {
                format!("a span of {count} elements from ")
            }
            Some(count @ 2..) => format!("{count} elements from "),
            _ => String::new(),
        };
        let (at, extent) = (overrun.at, overrun.extent());
        let is_in_member = overrun.bytes < at.element.into()
            && matches!(&first.target, AccessedMemory::Variable(it) if !it.declared.contains('['));
        let what = match is_in_member {
            true => format!(
                "{verb} {side} of {name}: bytes {}..{}, but it has {}",
                at.offset,
                overrun.end(),
                bytes(overrun.size)
            ),
            false => format!("{verb} {side} of {name}: {width}{at}, but it has {extent}"),
        };
        let diagnosis = self.0.describe(what, |access| {
            let (Overrun { at, size, .. }, end) = (access.numbers, access.numbers.end());
            let (verb, name, start) = (access.source.verb(), access.name(), at.offset);
            format!("{verb} bytes {start}..{end} of the {size} of {name}")
        });
        let reach = overrun.reach.filter(|it| i128::from(*it) > overrun.end());
        let reach = reach.map(|size| {
            let needed = Overrun { size, ..*overrun }.extent();
            format!("to hold all these accesses, {name} would need {needed}")
        });
        diagnosis
            .notes(as_subscripts(first).or_else(|| from_the_argument(first)))
            .notes(wide_type(first))
            .notes(reach)
            .note(first.source.skipped())
            .help(overrun::advice(&self.0.launch, first))
    }

    fn class(&self) -> FaultClass {
        FaultClass::Wrong
    }

    fn key(&self) -> u64 {
        self.0.key()
    }
}
