//! How NVIDIA's GPUs are shared.

use clwhy_device::driver::{Job, Reporter};
use serde::{Deserialize, Serialize};

/// Asks `nvidia-smi` how each GPU is shared. It is a job because a sick GPU hangs that tool too.
#[derive(Serialize, Deserialize)]
pub struct ComputeModes;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ComputeMode {
    pub index: String,
    pub mode: String,
    pub used_mib: u64,
    pub free_mib: u64,
}

impl Job for ComputeModes {
    const NAME: &'static str = "doctor-compute-modes";
    type Event = ComputeMode;

    fn run(self, reporter: &Reporter<ComputeMode>) {
        let output = std::process::Command::new("nvidia-smi")
            .arg("--query-gpu=index,compute_mode,memory.used,memory.total")
            .arg("--format=csv,noheader,nounits")
            .output();
        let output = output.map(|output| output.stdout).unwrap_or_default();
        for line in String::from_utf8_lossy(&output).lines() {
            if let [index, mode, used, total] = line.split(", ").collect::<Vec<_>>()[..] {
                let [used_mib, total] = [used, total].map(|it| it.parse().unwrap_or(0u64));
                reporter.send(ComputeMode {
                    index: index.into(),
                    mode: mode.into(),
                    used_mib,
                    free_mib: total.saturating_sub(used_mib),
                });
            }
        }
    }
}
