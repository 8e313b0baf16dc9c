use super::{Failing, quote};
use crate::rules::general::follows::does_work;
use crate::rules::prelude::*;

page! {
    /// The program carries on after a call has run out of memory, and exits with status 0.
    /// `clwhy oom` finds this.
    ///
    /// It is an error if later calls use the failed result, or if the program prints other results
    /// and no word of a failure. If it only makes the same calls as ever, it is a warning, or a note
    /// for a call that does no work, such as a query.
    "oom-ignored", [], [],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OomIgnored {
    failing: Failing,
    pub sign: IgnoredSign,
}

/// What shows that the failure was ignored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum IgnoredSign {
    ResultUsed,
    /// A line of standard output that is missing, and one that is new.
    OtherOutput {
        usual: String,
        now: Option<String>,
        told: bool,
    },
    SameCalls {
        does_work: bool,
    },
}

/// How a run that exited with status 0 after a failure, and did not retry, compares with the usual.
#[derive(Default)]
pub struct Aftermath<'a> {
    /// Later calls used what the failed one left.
    pub used_result: bool,
    /// It printed something about a failure.
    pub told: bool,
    pub has_same_figures: bool,
    pub has_same_calls: bool,
    /// A line of its usual results that it did not print.
    pub missing_line: Option<&'a str>,
    /// A new line that tells of no failure.
    pub new_line: Option<&'a str>,
}

pub fn check(failing: Failing, run: &Aftermath) -> Result<(), OomIgnored> {
    let told = run.told;
    let sign = match (run.missing_line, run.new_line) {
        // A program may check the statuses of several calls together, and then fall back.
        _ if run.used_result && told && run.has_same_figures => return Ok(()),
        _ if run.used_result => IgnoredSign::ResultUsed,
        // A program that changes course has noticed.
        _ if !run.has_same_calls => return Ok(()),
        // It printed an error in place of a result, or did without the call.
        (Some(_), None) | (None, _) if told => return Ok(()),
        (Some(usual), now) => IgnoredSign::OtherOutput {
            usual: quote(usual),
            now: now.map(quote),
            told,
        },
        (None, _) => IgnoredSign::SameCalls {
            does_work: does_work(failing.call),
        },
    };
    Err(OomIgnored { failing, sign })
}

impl Rule for OomIgnored {
    fn describe(&self) -> Diagnosis {
        let is_sure = self.class() == FaultClass::Wrong;
        let (fails, likely) = (self.failing, if is_sure { "" } else { "likely " });
        let message =
            format!("{fails}, and the program {likely}ignored it and exited with status 0");
        let diagnosis = Diagnosis::new(message);
        let diagnosis = match &self.sign {
            IgnoredSign::ResultUsed => diagnosis.note("later calls used what the failed call left"),
            IgnoredSign::OtherOutput { usual, now, told } => {
                let error = "it printed an error too, but made the same calls as ever";
                let output = match now {
                    Some(now) => format!("it printed {now:?} in place of {usual:?}"),
                    None => format!("it did not print {usual:?}"),
                };
                diagnosis.note(output).note_if(*told, error)
            }
            IgnoredSign::SameCalls { .. } => {
                diagnosis.note("it made the same calls as ever, with no retry and no message")
            }
        };
        diagnosis.help("check this call's status: retry, or stop with a status that is not 0")
    }

    fn class(&self) -> FaultClass {
        match self.sign {
            IgnoredSign::SameCalls { does_work: false } => FaultClass::Harmless,
            IgnoredSign::SameCalls { .. } | IgnoredSign::OtherOutput { told: true, .. } => {
                FaultClass::Likely
            }
            _ => FaultClass::Wrong,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_that_tells_of_the_failure_and_gets_its_results_has_not_ignored_it() {
        let (call, persistent) = (CallId::clCreateBuffer, false);
        let is_fine = |told, has_same_figures| {
            let run = Aftermath {
                used_result: true,
                told,
                has_same_figures,
                ..Aftermath::default()
            };
            check(Failing { call, persistent }, &run).is_ok()
        };
        assert!(is_fine(true, true) && !is_fine(true, false) && !is_fine(false, true));
    }
}
