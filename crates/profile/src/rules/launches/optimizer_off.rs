use super::Suspect;
use crate::rules::prelude::*;
use clwhy_capture::trial::Variant;

page! {
    /// A kernel that takes much of the run is built with `-cl-opt-disable` or `-O0`.
    ///
    /// `clwhy profile` times a saved launch without the option, and compares its results. Only it
    /// and a trace's report give this.
    "optimizer-off", [], ["clBuildProgram", "clCompileProgram"]
}

const OPTIONS: [&str; 3] = ["-cl-opt-disable", "-O0", "-cl-nv-opt-level=0"];

pub(super) fn advise(suspect: &mut Suspect) -> Option<Advice> {
    let (kind, whole) = (suspect.kind, suspect.kind.build.as_ref()?);
    let (build, without) = whole.units.iter().chain([whole]).find_map(|build| {
        let given = build
            .options
            .split_whitespace()
            .filter(|it| OPTIONS.contains(it));
        Some((build, Vec::from_iter(given.map(String::from)))).filter(|it| !it.1.is_empty())
    })?;
    let named = without.join(" ");
    let diagnosis = Diagnosis::new(format!(
        "turns the optimizer off for `{}`, with {named}",
        kind.name
    ))
    .help(format!("leave {named} out, except for debugging"));
    let mut advice = match suspect.limits() {
        Some(_) => {
            let comparison = suspect.compare(Variant {
                without,
                ..Variant::default()
            })?;
            suspect
                .measured(&PAGE, diagnosis, "without it", comparison)
                .filter(|_| comparison.agrees)?
        }
        None => suspect.presumed(&PAGE, diagnosis, 2),
    };
    let launch = std::mem::replace(&mut advice.place, (build.call, build.place.clone()));
    Some(advice.at(launch, "launched here"))
}
