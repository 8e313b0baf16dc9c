//! The words for an instrumented kernel that was under way when a process crashed or hung.

use crate::rules::kernels::unchecked_kernel::Mishap;
use crate::rules::prelude::*;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SuspectKernel {
    pub kernel: String,
    pub mishap: Mishap,
    /// Whether the next run will know of it.
    pub is_remembered: bool,
}

impl SuspectKernel {
    pub(crate) fn blame(&self, diagnosis: Diagnosis) -> Diagnosis {
        let kernel = &self.kernel;
        let doing = match self.mishap {
            Mishap::SlowBuild(_) | Mishap::CrashedInBuild => "building",
            Mishap::Hung(_) | Mishap::Crashed | Mishap::Failed => "running",
        };
        let again = match self.is_remembered {
            true => format!("run it again, and `{kernel}` is left unchecked"),
            false => format!("run it again with `--skip-kernel {kernel}`"),
        };
        Diagnosis {
            kernel_name: Some(kernel.clone()),
            ..diagnosis
                .cause(Cause::Environment)
                .label(format!("the driver was {doing} clwhy's instrumented copy of `{kernel}`"))
                .note(self.mishap.to_string())
                .note(format!("the suspect is the instrumented copy of `{kernel}`, likely through no fault of the program"))
                .help(format!("{again}; only if the same happens then is the program's own kernel the cause"))
        }
    }
}
