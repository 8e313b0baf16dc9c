use super::{Suspect, in_kernel};
use crate::rules::prelude::*;
use clwhy_capture::trial::Variant;
use clwhy_launch::experiment::SourceChange;

page! {
    /// A kernel on floats computes in `double`, because a literal such as `0.5` has no `f`.
    ///
    /// Most GPUs are many times slower at `double`. `clwhy profile` times a saved launch with float
    /// literals, and compares its results. A function that names `double` itself is left as it is.
    /// Only `clwhy profile` gives this.
    "accidental-double", [], ["clEnqueueNDRangeKernel", "clEnqueueTask"]
}

pub(super) fn advise(suspect: &mut Suspect) -> Option<Advice> {
    let examination = suspect.experiments();
    let (experiment, count, first) =
        examination
            .experiments
            .iter()
            .find_map(|it| match &it.change {
                SourceChange::FloatLiterals { count, first } => Some((it, *count as u64, first)),
                _ => None,
            })?;
    let comparison = suspect
        .try_source(experiment, Variant::default())
        .filter(|it| it.agrees)?;
    let diagnosis = Diagnosis::new(format!(
        "launches `{}`, which computes in double, likely by accident: it has {} without an `f`",
        suspect.kind.name,
        counted(count, "literal")
    ))
    .help(
        "end each literal with `f`, also in macros, and write M_PI_F for M_PI; or build with -cl-single-precision-constant",
    );
    let diagnosis = in_kernel(
        diagnosis,
        &experiment.spot,
        &format!("`{first}` is a double"),
    );
    suspect.measured(&PAGE, diagnosis, "with float literals", comparison)
}
