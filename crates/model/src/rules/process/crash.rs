use crate::rules::prelude::*;

page! {
    /// The program crashed.
    ///
    /// The finding shows the call in progress and the last calls of each thread. Where a rule had
    /// already found a fault in that call, they are added to its finding instead.
    "crash", [], [],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Crash {
    /// Unknown for a process that clwhy did not start itself.
    pub signal: Option<String>,
    pub in_call: bool,
    /// A launch that nothing had waited for.
    pub running: Option<Site>,
}

impl Crash {
    /// How the process ended: `the program died of SIGSEGV`.
    pub fn ending(&self) -> String {
        self.signal
            .as_ref()
            .map_or("its process ended abruptly".into(), |signal| {
                format!("the program died of {signal}")
            })
    }
}

impl Rule for Crash {
    fn describe(&self) -> Diagnosis {
        let diagnosis = Diagnosis::new(match self.in_call {
            true => format!("never returned: {}", self.ending()),
            false => format!("{}, outside any OpenCL call", self.ending()),
        })
        .cause(Cause::Unknown);
        match self.running {
            Some(launch) => diagnosis
                .at(launch, "this launch had not been waited for")
                .help("on a CPU device, a kernel that indexes outside its memory crashes the whole program: look at that kernel first"),
            None if self.in_call => diagnosis.help("check that each host pointer of this call leads to as much memory as the call uses"),
            None => diagnosis.help("a debugger shows where; a transfer that is larger than its host array can corrupt memory long before"),
        }
    }

    fn stance(&self) -> Stance {
        Stance::Wrong
    }
}
