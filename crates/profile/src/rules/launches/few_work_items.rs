use super::Suspect;
use crate::rules::prelude::*;
use clwhy_capture::trial::Variant;

page! {
    /// A long launch has too few work-items to keep the device busy.
    ///
    /// Divide each work-item's loop among more work-items, or put several launches into one.
    /// `clwhy profile` runs up to 16 copies of a saved launch side by side, which shows how much
    /// more the device could do in that time. It cannot tell whether the algorithm can be divided.
    /// Only it gives this.
    "few-work-items", [], ["clEnqueueNDRangeKernel", "clEnqueueTask"]
}

/// In nanoseconds. A shorter launch has no work to divide.
const LONG: u64 = 100_000;
const MOST_COPIES: u64 = 16;
/// A GPU's compute unit needs so many to hide the time of its memory.
const FILLING_A_GPU: u64 = 256;

pub(super) fn advise(suspect: &mut Suspect) -> Option<Advice> {
    let (kind, mut range) = (suspect.kind, suspect.kind.range);
    let (processor, items) = (kind.processor?, range.work_items());
    let units = processor.compute_units;
    let (filling, present) = match processor.is_cpu {
        true => (units, items / range.group_size().unwrap_or(1).max(1)),
        false => (units * FILLING_A_GPU, items),
    };
    let copies = (filling / present.max(1)).min(MOST_COPIES);
    (suspect.time >= LONG && copies >= 2 && range.dimensions < 3).then_some(())?;
    range.global[range.dimensions] = copies;
    range.dimensions += 1;
    range.local = range.local.or((items == 1).then_some([1; 3]));
    let mut comparison = suspect.compare(Variant {
        range: Some(range),
        ..Variant::default()
    })?;
    // Even then it is no cause if they gain little.
    (comparison.changed, comparison.agrees) = (comparison.changed / copies, false);
    (comparison.changed * 3 < comparison.original * 2).then_some(())?;
    let groups = kind.range.group_size().filter(|it| *it > 1);
    let diagnosis = Diagnosis::new(format!(
        "launches `{}` with only {}{}, on a device of {units} compute units",
        kind.name,
        counted(items, "work-item"),
        String::from_iter(groups.map(|it| format!(" in {}", counted(items / it, "group")))),
    ))
    .help("if the work can be divided, give it to more work-items, each with a part of the loop; or put several independent launches into one");
    suspect.measured(
        &PAGE,
        diagnosis,
        &format!("as one of {copies} side by side"),
        comparison,
    )
}
