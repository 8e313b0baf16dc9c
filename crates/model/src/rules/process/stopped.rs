use super::suspect_kernel::SuspectKernel;
use crate::rules::prelude::*;

page! {
    /// The program was interrupted or killed.
    ///
    /// This is a note that is always shown: it tells what a program that seemed to hang was doing.
    "stopped", [], [],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stopped {
    /// Unknown for a process that clwhy did not start itself.
    pub signal: Option<String>,
    pub in_call: bool,
    /// A launch that nothing had waited for.
    pub running: Option<Site>,
    pub suspect: Option<SuspectKernel>,
}

impl Stopped {
    /// How the process ended: `the program was stopped by SIGINT`.
    pub fn ending(&self) -> String {
        match &self.signal {
            Some(signal) => format!("the program was stopped by {signal}"),
            None => "its process ended abruptly".into(),
        }
    }
}

impl Rule for Stopped {
    const CLASS: FaultClass = FaultClass::Harmless;

    fn describe(&self) -> Diagnosis {
        let diagnosis = Diagnosis::new(match self.in_call {
            true => format!("was in progress when {}", self.ending()),
            false => format!("{}, outside any OpenCL call", self.ending()),
        })
        .cause(Cause::Unknown);
        if let Some(suspect) = &self.suspect {
            return suspect.blame(diagnosis);
        }
        let running = (self.running).map(|it| (it, "this launch had not been seen to end"));
        let diagnosis = diagnosis.at_each(running);
        match (&self.signal, running) {
            (None, _) if cfg!(windows) => diagnosis.help("it was ended from outside, or called `TerminateProcess`"),
            (None, _) => diagnosis.help("it was killed, called `_exit`, or ended in a signal handler of its own; clwhy learns which only of the program that it starts, so have a script start this one with `exec`"),
(_, Some(_)) => diagnosis.suggest_kernel_checks("if it hung: a kernel may wait for ever at a barrier that only part of a work-group reaches, which --check-kernels finds"),
            _ => diagnosis,
        }
    }
}
