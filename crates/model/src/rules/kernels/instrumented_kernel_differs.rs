use crate::rules::prelude::*;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

page! {
    /// A kernel gave other bits with clwhy's checks in it than without them.
    ///
    /// The program has the results of its own kernel. From then on the instrumented kernel runs only
    /// on copies, beside the program's own, which takes longer. Most often the compiler has fused a
    /// multiplication and an addition in only one of the two, or the order of atomic operations shows
    /// in the results.
    ///
    /// Needs `--check-kernels`.
    "instrumented-kernel-differs", [], ["clEnqueueNDRangeKernel", "clEnqueueTask"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InstrumentedKernelDiffers {
    kernel: String,
    /// The earlier launches in which only the instrumented kernel ran.
    launches_alone: u64,
}

impl InstrumentedKernelDiffers {
    pub fn new(kernel: &str, launches_alone: u64) -> Self {
        Self {
            kernel: kernel.into(),
            launches_alone,
        }
    }
}

/// What a difference means for the launches before it.
pub fn caveat(launches_alone: u64) -> String {
    format!(
        "the instrumented kernel agreed with the program's own at first, ran {} in its place, and later gave other bits",
        counted(launches_alone, "launch")
    )
}

pub const REMEDY: &str = "name it with --skip-kernel to have its own results in every launch";

impl Rule for InstrumentedKernelDiffers {
    fn describe(&self) -> Diagnosis {
        let message = format!(
            "runs `{}`, whose results differ with clwhy's checks in it",
            self.kernel
        );
        let diagnosis = Diagnosis {
            kernel_name: Some(self.kernel.clone()),
            ..Diagnosis::new(message)
                .cause(Cause::Unknown)
                .note("the program has its own kernel's results of this launch and of later ones, which are checked on copies")
        };
        match self.launches_alone {
            0 => diagnosis,
            launches => diagnosis.note(caveat(launches)).help(REMEDY),
        }
    }

    fn class(&self) -> FaultClass {
        FaultClass::Harmless
    }

    fn key(&self) -> u64 {
        FxBuildHasher.hash_one(&self.kernel)
    }
}
