use super::{Failing, quote};
use crate::rules::prelude::*;
use clwhy_api::Effect;

page! {
    /// The program crashes when a call runs out of memory. `clwhy oom` finds this.
    ///
    /// A program that aborts before its next OpenCL call has likely noticed the failure, in an
    /// assertion or an uncaught exception. That is a warning.
    "oom-crashed", [], [],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OomCrashed {
    failing: Failing,
    signal: Option<String>,
    on_purpose: bool,
    /// The last unusual line of its standard error.
    last_words: Option<String>,
}

impl OomCrashed {
    /// `went_on` is whether the program did more than clean up after the failure.
    pub fn new(
        failing: Failing,
        signal: Option<String>,
        went_on: bool,
        last_words: Option<&str>,
    ) -> Self {
        let is_abort = signal.as_deref() == Some("SIGABRT");
        Self {
            on_purpose: is_abort && !went_on && !last_words.is_some_and(tells_of_corruption),
            last_words: last_words.map(quote),
            failing,
            signal,
        }
    }
}

/// The C library aborts with these words when it finds its heap or a stack damaged.
fn tells_of_corruption(line: &str) -> bool {
    let words = [
        "free(): ",
        "alloc(): ",
        "munmap_chunk(): ",
        "double free",
        "corrupted ",
        " detected ***",
    ];
    words.iter().any(|word| line.contains(word))
}

impl Rule for OomCrashed {
    fn describe(&self) -> Diagnosis {
        let signal = self.signal.as_ref().map(|it| format!(" with {it}"));
        let (fails, signal) = (self.failing, signal.unwrap_or_default());
        let last_words = self.last_words.iter();
        let diagnosis = Diagnosis::new(format!("{fails}, and the program crashed{signal}"))
            .notes(last_words.map(|it| format!("its last message was {it:?}")));
        match self.failing.call.spec().effect {
            _ if self.on_purpose => diagnosis
                .note("it aborted at once: likely an assertion, or an exception that nothing catches")
                .help("running out of memory is no bug of the program's: report it and exit, or recover"),
            Effect::Pointer | Effect::Creates(_) => diagnosis.help("the failed call returns NULL: check for that before the result is used, in the clean-up too"),
            _ => diagnosis.help("check the status before using what the call was to fill in; if it is checked, look at the code that handles the error"),
        }
    }

    fn class(&self) -> FaultClass {
        match self.on_purpose {
            true => FaultClass::Likely,
            false => FaultClass::Wrong,
        }
    }
}
