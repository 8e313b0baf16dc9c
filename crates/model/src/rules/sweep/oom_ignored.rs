use super::Failing;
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
    pub failing: Failing,
    pub sign: Sign,
}

/// What shows that the failure was ignored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Sign {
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

impl Rule for OomIgnored {
    fn describe(&self) -> Diagnosis {
        let likely = if self.class() == FaultClass::Wrong {
            ""
        } else {
            "likely "
        };
        let diagnosis = Diagnosis::new(format!(
            "{}, and the program {likely}ignored it and exited with status 0",
            self.failing
        ));
        let diagnosis = match &self.sign {
            Sign::ResultUsed => diagnosis.note("later calls used what the failed call left"),
            Sign::OtherOutput { usual, now, told } => diagnosis
                .note(match now {
                    Some(now) => format!("it printed {now:?} in place of {usual:?}"),
                    None => format!("it did not print {usual:?}"),
                })
                .notes(
                    told.then(|| "it printed an error too, but made the same calls as ever".into()),
                ),
            Sign::SameCalls { .. } => {
                diagnosis.note("it made the same calls as ever, with no retry and no message")
            }
        };
        diagnosis.help("check this call's status: retry, or stop with a status that is not 0")
    }

    fn class(&self) -> FaultClass {
        match self.sign {
            Sign::ResultUsed | Sign::OtherOutput { told: false, .. } => FaultClass::Wrong,
            Sign::OtherOutput { .. } | Sign::SameCalls { does_work: true } => FaultClass::Likely,
            Sign::SameCalls { .. } => FaultClass::Harmless,
        }
    }
}
