use super::{Suspect, in_kernel};
use crate::rules::prelude::*;
use clwhy_capture::trial::Variant;
use clwhy_launch::experiment::SourceChange;

page! {
    /// A kernel's private variables spill from a GPU's registers into its slow memory.
    ///
    /// That happens to a large array, to one whose indices the compiler cannot work out, and under
    /// `-cl-nv-maxrregcount`. `clwhy profile` times a saved launch without that option, or with the
    /// array cut to two elements, which shows the most that can be gained. Only it gives this.
    "private-spill", [], ["clEnqueueNDRangeKernel", "clEnqueueTask"]
}

const REGISTER_LIMIT: &str = "-cl-nv-maxrregcount=";

fn head(suspect: &Suspect, spilled: u64) -> Diagnosis {
    Diagnosis::new(format!(
        "launches `{}`, which spills {spilled} bytes of private memory for each work-item",
        suspect.kind.name
    ))
}

fn of_register_limit(suspect: &mut Suspect) -> Option<Advice> {
    let build = suspect.kind.build.as_ref()?;
    let option = build
        .options
        .split_whitespace()
        .find(|it| it.starts_with(REGISTER_LIMIT))?;
    let spilled = suspect.limits()?.private_bytes;
    let comparison = suspect.compare(Variant {
        without: vec![option.into()],
        ..Variant::default()
    })?;
    (comparison.agrees && comparison.limits.private_bytes < spilled).then_some(())?;
    let diagnosis = head(suspect, spilled).help(format!("leave {option} out, or raise it"));
    let advice = suspect.measured(&PAGE, diagnosis, &format!("without {option}"), comparison)?;
    Some(advice.at((build.call, build.place.clone()), "built here"))
}

fn of_array(suspect: &mut Suspect) -> Option<Advice> {
    let examination = suspect.experiments();
    let (experiment, name, size) =
        examination
            .experiments
            .iter()
            .find_map(|it| match &it.change {
                SourceChange::ShrunkArray { name, bytes } => Some((it, name, *bytes)),
                _ => None,
            })?;
    let spilled = Some(suspect.limits()?.private_bytes).filter(|it| *it >= size)?;
    let mut comparison = suspect.try_source(experiment, Variant::default())?;
    comparison.agrees = false;
    let diagnosis = head(suspect, spilled).help(format!(
        "keep less in `{name}`, by working on a part at a time or computing values again; a small array stays in registers if all its indices are constants once loops are unrolled"
    ));
    let diagnosis = in_kernel(
        diagnosis,
        &experiment.spot,
        &format!("{size} bytes, in the device's global memory"),
    );
    suspect.measured(
        &PAGE,
        diagnosis,
        &format!("with `{name}` cut to two elements, which is the most to gain"),
        comparison,
    )
}

pub(super) fn advise(suspect: &mut Suspect) -> Option<Advice> {
    suspect.kind.processor.filter(|it| !it.is_cpu)?;
    of_register_limit(suspect).or_else(|| of_array(suspect))
}
