use super::suspect_kernel::SuspectKernel;
use crate::rules::prelude::*;

page! {
    /// The program crashed, or was made to exit from within a call.
    ///
    /// The finding shows the signal, the address, the line that crashed, the call in progress and
    /// the last calls of each thread. Where a rule had
    /// already found a fault in that call, they are added to its finding instead.
    "crash", [], [],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Crash {
    pub signal: Option<String>,
    /// The one whose use was refused.
    pub address: Option<u64>,
    /// The code that crashed is the program's own.
    pub is_in_own_code: bool,
    /// Something called `exit` from within the call.
    pub exited: bool,
    pub in_call: bool,
    /// The call that passed the program binary which the driver was loading.
    pub binary: Option<Site>,
    /// A launch that nothing had waited for.
    pub running: Option<Site>,
    /// The call in progress is a launch that clwhy was waiting for, as for each command before it.
    pub in_awaited_launch: bool,
    pub suspect: Option<SuspectKernel>,
}

impl Crash {
    pub fn access(&self) -> Option<String> {
        self.address.map(|address| match address {
            ..4096 => format!("it accessed address {address:#x}, likely through a NULL pointer"),
            _ => format!("it accessed address {address:#x}"),
        })
    }

    /// How the process ended: `the program died of SIGSEGV`.
    pub fn ending(&self) -> String {
        match &self.signal {
            _ if self.exited => "the driver or a callback made the program exit".into(),
            Some(signal) => format!("the program died of {signal}"),
            None => "its process ended abruptly".into(),
        }
    }
}

impl Rule for Crash {
    const CLASS: FaultClass = FaultClass::Wrong;

    fn describe(&self) -> Diagnosis {
        let diagnosis = Diagnosis::new(match self.in_call {
            true => format!("never returned: {}", self.ending()),
            false => format!("{}, outside any OpenCL call", self.ending()),
        })
        .cause(Cause::Unknown)
        .notes(self.access());
        if let Some(binary) = self.binary {
            return diagnosis
                .at(binary, "the driver was loading the program binary that was passed here")
                .note("drivers trust a binary that begins like one of their own, and crash if the rest is wrong")
                .help("a cached binary is likely truncated, corrupt or stale: delete the cache and build from source; its length is what CL_PROGRAM_BINARY_SIZES told, not what strlen finds");
        }
        match self.running {
            _ if let Some(suspect) = &self.suspect => suspect.blame(diagnosis),
            _ if self.exited => diagnosis.help("see the last message that was printed: some drivers exit on a feature that they lack, and some programs exit from their context's error callback"),
            _ if self.is_in_own_code => diagnosis,
            _ if self.in_awaited_launch => diagnosis
                .cause(Cause::Bug)
                .label("clwhy was waiting for this launch")
                .suggest_kernel_checks("likely its kernel indexes outside its memory, which on a CPU device crashes the whole program: --check-kernels shows the line"),
            Some(launch) => diagnosis
                .at(launch, "this launch had not been waited for")
                .suggest_kernel_checks("on a CPU device, a kernel that indexes outside its memory crashes the whole program: --check-kernels finds such an access"),
            None if self.in_call => diagnosis.suggest_kernel_checks("check that any host pointer of this call leads to as much memory as the call uses; an earlier transfer, or a kernel on a CPU device, may also have written outside its memory, and --check-kernels finds the latter"),
            None if self.signal.as_deref() == Some("SIGABRT") => diagnosis.suggest_kernel_checks("see the last message that was printed, likely of an assertion or an uncaught exception; if it is about the heap, a transfer may be larger than its host array, or a kernel on a CPU device may overrun, which --check-kernels shows"),
            None => diagnosis.suggest_kernel_checks("a transfer that is larger than its host array can corrupt memory long before, and so can a kernel on a CPU device, which --check-kernels shows"),
        }
    }
}
