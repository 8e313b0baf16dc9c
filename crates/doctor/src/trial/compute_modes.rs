//! How NVIDIA's GPUs are shared.

use clwhy_device::driver::Conditions;
use clwhy_device::resources::nvidia_smi::{query, rows};

#[derive(Debug)]
pub struct ComputeMode {
    pub index: String,
    pub mode: String,
    pub used_mib: u64,
    pub free_mib: u64,
}

impl ComputeMode {
    pub fn of_all(conditions: &Conditions) -> Vec<Self> {
        let columns = "--query-gpu=index,compute_mode,memory.used,memory.total";
        let gpu = |[index, mode, used, total]: [&str; 4]| {
            let [used_mib, total] = [used, total].map(|it| it.parse().unwrap_or(0u64));
            Self {
                index: index.into(),
                mode: mode.into(),
                used_mib,
                free_mib: total.saturating_sub(used_mib),
            }
        };
        rows(&query(columns, conditions)).map(gpu).collect()
    }
}
