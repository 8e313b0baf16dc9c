use crate::rules::prelude::*;
use std::hash::BuildHasher;

page! {
    /// A launch gives other results when it is run again with the same inputs.
    ///
    /// `--compare-with` repeats each launch on a second device, and reports the first that differs by more
    /// than rounding. On the same device any difference counts. It is a warning, and the checks inside
    /// kernels then look for its cause. If they find none and the program has atomic functions, it is a
    /// note, since their order may show in the results.
    ///
    /// Under `clwhy replay` it is an error: the outputs are not those of the capture.
    "results-differ", [], ["clEnqueueNDRangeKernel", "clEnqueueTask"],
}

const MOST_MEMORIES: usize = 6;

/// Of one buffer, image or block.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Difference {
    pub memory: String,
    /// The first that differs, and its value in each of the two runs.
    pub element: String,
    pub values: [String; 2],
    pub count: u64,
    pub total: u64,
    /// Of the distances between two finite values.
    pub largest: Option<f64>,
    pub tolerance: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Outcome {
    Differences(Vec<Difference>),
    /// How the second run ended: `crashed with SIGSEGV`.
    Stopped(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ResultsDiffer {
    pub kernel: String,
    pub number: u64,
    /// Their names.
    pub devices: [String; 2],
    pub outcome: Outcome,
    pub has_atomics: bool,
    /// Whether each driver has chosen a group size of its own.
    pub has_free_groups: bool,
    pub was_checked: bool,
    /// What the checks have found in the launch. None under `clwhy replay`.
    pub causes: Option<Vec<String>>,
}

impl ResultsDiffer {
    /// What follows a value of each run.
    fn sides(&self) -> [String; 2] {
        let [first, second] = &self.devices;
        match (self.causes.is_some(), first == second) {
            (false, _) => ["in the capture".into(), "now".into()],
            (true, true) => ["the first time".into(), "the second".into()],
            (true, false) => ["here".into(), "there".into()],
        }
    }

    fn told(&self, difference: &Difference) -> String {
        let ([a, b], [first, second]) = (&difference.values, self.sides());
        format!("{} is {a} {first} and {b} {second}", difference.element)
    }
}

fn extent(difference: &Difference) -> String {
    let Difference {
        memory,
        count,
        total,
        tolerance,
        ..
    } = difference;
    let largest = difference
        .largest
        .map(|it| format!(", by up to {}", it as f32));
    let tolerance = (*tolerance > 0.0).then(|| format!("; the tolerance is {tolerance}"));
    let verb = if *count == 1 { "differs" } else { "differ" };
    format!(
        "in `{memory}`, {count} of {} {verb}{}",
        counted(*total, "number"),
        String::from_iter(largest.into_iter().chain(tolerance))
    )
}

impl Rule for ResultsDiffer {
    fn describe(&self) -> Diagnosis {
        let ([first, second], is_replay) = (&self.devices, self.causes.is_none());
        let launch = format!("launch {} of `{}`", self.number, self.kernel);
        let subject = if is_replay {
            launch
        } else {
            format!("starts {launch}, which")
        };
        let place = if first == second {
            "when it runs again".into()
        } else {
            format!("on \"{second}\"")
        };
        let mut diagnosis = match &self.outcome {
            Outcome::Stopped(how) => Diagnosis::new(format!("{subject} {how} {place}")),
            Outcome::Differences(all) => {
                let one = String::from_iter(all.first().map(|it| self.told(it)));
                let others = all
                    .iter()
                    .take(MOST_MEMORIES)
                    .skip(1)
                    .map(|it| format!("also, {}; {}", self.told(it), extent(it)));
                Diagnosis::new(format!("{subject} gives other results {place}: {one}"))
                    .notes(all.first().map(extent))
                    .notes(others)
            }
        };
        diagnosis.kernel_name = Some(self.kernel.clone());
        let free =
            "the launch leaves the group size to the driver, so results that depend on it differ";
        let diagnosis = diagnosis
            .note(format!("it first ran on \"{first}\""))
            .note_if(
                self.has_free_groups
                    && first != second
                    && self.causes.as_ref().is_none_or(Vec::is_empty),
                free,
            );
        match self.causes.as_deref() {
            None => diagnosis.cause(Cause::Unknown).help("if no edit explains it, add --check-values --deep, or --watch for a work-item that writes there"),
            Some([]) => diagnosis
                .cause(Cause::Unknown)
                .note(if self.was_checked { "the checks of memory, races and values find no fault in this launch" } else { "the checks inside kernels could not run on this launch" })
                .note_if(self.has_atomics, "the program has atomic functions, whose order may differ from run to run")
                .help(match self.outcome {
                    Outcome::Stopped(_) => "--capture the launch: its main.c shows the failure without your program, as that driver's vendor will want",
                    Outcome::Differences(_) if self.has_atomics => "if the results may depend on that order, or on rounding, nothing is wrong; --skip-kernel leaves this kernel out",
                    Outcome::Differences(_) => "rounding can grow, or tip a comparison: --tolerance allows more; to look closer, --capture the launch and replay it on each device with --watch",
                }),
            Some(causes) => diagnosis.notes(causes.iter().map(|it| format!("the likely cause is {it}"))).help("mend that fault, which follows, and compare again"),
        }
    }

    fn class(&self) -> FaultClass {
        match (self.causes.as_deref(), &self.outcome) {
            (None, _) => FaultClass::Wrong,
            (Some([]), Outcome::Differences(_)) if self.has_atomics => FaultClass::Harmless,
            _ => FaultClass::Likely,
        }
    }

    fn key(&self) -> u64 {
        rustc_hash::FxBuildHasher.hash_one(&self.kernel)
    }
}
