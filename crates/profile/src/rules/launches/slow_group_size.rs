use super::Suspect;
use crate::rules::prelude::*;
use clwhy_capture::trial::Variant;
use clwhy_launch::NdRange;
use clwhy_model::shape;

page! {
    /// A launch's work-groups are of a size that leaves much of the device unused.
    ///
    /// A device runs a group's work-items in batches of its preferred multiple, so a group of 1 pays
    /// for a whole batch. The driver has to choose such groups itself where the global size has no
    /// better divisor. `clwhy profile` times a saved launch with other groups, and compares its
    /// results. Kernels with local memory are left alone. Only it and a trace's report give it.
    "slow-group-size", [], ["clEnqueueNDRangeKernel"]
}

/// Groups from this size on are good on nearly every device.
const ENOUGH: u64 = 32;
const USUAL: u64 = 256;
/// NVIDIA's driver counts a few bytes for a kernel that has none.
const NO_LOCAL_MEMORY: u64 = 16;
/// In nanoseconds. A work-item that takes longer hides what a CPU spends on starting its group.
const BRIEF: u64 = 50;

/// Up to `most` work-items, in whole multiples where the global size allows.
fn fitting_group(global: [u64; 3], most: u64, multiple: u64) -> [u64; 3] {
    let mut room = most.max(1);
    global.map(|size| {
        let divisors = (1..=room.min(size)).filter(|it| size % it == 0);
        let best = divisors
            .max_by_key(|it| (it % multiple == 0 && it * 4 >= room, *it))
            .unwrap_or(1);
        room /= best;
        best
    })
}

fn size_of(group: [u64; 3]) -> u64 {
    group.into_iter().fold(1, u64::saturating_mul)
}

fn untried(suspect: &Suspect) -> Option<Advice> {
    let (kind, range) = (suspect.kind, suspect.kind.range);
    let (processor, items) = (kind.processor?, range.work_items());
    let is_brief = suspect.time.saturating_mul(processor.compute_units) / items < BRIEF;
    let knows_groups = suspect
        .examination
        .as_ref()
        .is_some_and(|it| it.knows_groups);
    (range.group_size() == Some(1)
        && !knows_groups
        && items >= 16 * USUAL
        && (is_brief || !processor.is_cpu))
        .then_some(())?;
    let diagnosis = Diagnosis::new(format!("launches `{}` in {items} work-groups of 1 work-item", kind.name))
        .help("unless the kernel relies on its groups, pass NULL as the local size, and the driver chooses");
    Some(suspect.presumed(&PAGE, diagnosis, if processor.is_cpu { 2 } else { 8 }))
}

pub(super) fn advise(suspect: &mut Suspect) -> Option<Advice> {
    let (kind, range) = (suspect.kind, suspect.kind.range);
    let (processor, items) = (kind.processor?, range.work_items());
    let group = range
        .local
        .unwrap_or_else(|| fitting_group(range.global, 1024, 1));
    let size = size_of(group);
    let units = processor.compute_units;
    let has_few_groups = range.local.is_some() && items / size.max(1) < units && processor.is_cpu;
    let is_odd = range.local.is_some() && (!size.is_multiple_of(ENOUGH) || group[0] == 1);
    (items > 1 && !kind.has_local_arguments && (size < ENOUGH || is_odd || has_few_groups))
        .then_some(())?;
    let Some(limits) = suspect.limits() else {
        return untried(suspect);
    };
    (limits.local_bytes <= NO_LOCAL_MEMORY).then_some(())?;
    let multiple = limits.preferred_multiple;
    let is_wasteful = size * 4 <= size.next_multiple_of(multiple) * 3;
    (size < ENOUGH || is_wasteful || group[0] == 1 || has_few_groups).then_some(())?;

    let most = USUAL
        .min(limits.largest_group)
        .min((items / units.max(1)).max(multiple));
    let better = fitting_group(range.global, most, multiple);
    let used = |sizes: [u64; 3]| shape(&sizes[..range.dimensions]);
    let head = match range.local {
        Some(_) => format!("launches `{}` in work-groups of {}", kind.name, used(group)),
        None => format!(
            "launches `{}` with a global size of {}, which only small work-groups divide",
            kind.name,
            used(range.global)
        ),
    };
    let diagnosis = Diagnosis::new(head).note(match has_few_groups {
        true => format!(
            "that makes {} for {units} compute units",
            counted(items / size, "group")
        ),
        false => format!("the device prefers a multiple of {multiple} work-items in a group"),
    });
    let with = |range| Variant {
        range: Some(range),
        ..Variant::default()
    };
    if better != group && (size_of(better) >= ENOUGH.min(most) || has_few_groups) {
        let comparison = suspect.compare(with(NdRange {
            local: Some(better),
            ..range
        }))?;
        let help = format!(
            "use a local size of {}, or pass NULL and the driver chooses",
            used(better)
        );
        let how = format!("in groups of {}", used(better));
        // Data such as zeros would not show that its results depend on its groups.
        let may_know = suspect
            .examination
            .as_ref()
            .is_none_or(|it| it.knows_groups);
        (!may_know || comparison.changed_words >= items / 2).then_some(())?;
        let diagnosis = diagnosis.note_if(
            may_know,
            "the kernel may use its group's ids or size, and only this one launch was compared",
        );
        return suspect
            .measured(&PAGE, diagnosis.help(help), &how, comparison)
            .filter(|_| comparison.agrees);
    }
    // Without the guard that it would need, the launch can only be cut short, and its results differ.
    let width = (2 * ENOUGH).min(limits.largest_group);
    (!suspect.examination.as_ref()?.knows_groups && range.global[0] >= 16 * width).then_some(())?;
    let mut cut = NdRange {
        local: Some([width, 1, 1]),
        ..range
    };
    cut.global[0] -= range.global[0] % width;
    let mut comparison = suspect.compare(with(cut))?;
    (comparison.changed, comparison.agrees) = (
        share(comparison.changed, range.global[0], cut.global[0]),
        false,
    );
    let help = format!(
        "round the global size up to {}, use groups of {width}, and guard the kernel with `if (get_global_id(0) < {})`",
        range.global[0].next_multiple_of(width),
        range.global[0]
    );
    suspect.measured(
        &PAGE,
        diagnosis.help(help),
        &format!("in groups of {width}"),
        comparison,
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn a_group_is_a_whole_multiple_where_one_divides() {
        assert_eq!(fitting_group([1920, 1080, 1], 256, 32), [192, 1, 1]);
        assert_eq!(fitting_group([10, 1000, 1], 256, 32), [10, 25, 1]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_group_divides_the_launch_and_fits(global in [1..3000u64, 1..50u64, 1..9u64], most in 1..1025u64, multiple in 1..65u64) {
            let group = fitting_group(global, most, multiple);
            prop_assert!(size_of(group) <= most && (0..3).all(|it| global[it] % group[it] == 0));
        }
    }
}
