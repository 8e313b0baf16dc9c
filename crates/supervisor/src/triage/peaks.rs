//! Gathers the peaks of several processes.

use clwhy_model::Peak;
use clwhy_report::{DeviceMemory, Memory};

/// Keeps for each device the most that any one process has held.
pub fn add_peaks(memory: &mut Memory, peaks: Vec<Peak>) {
    // One process may use several devices of one name.
    let mut taken = Vec::new();
    for peak in peaks {
        let Some(name) = peak.device else {
            memory.host_peak = memory.host_peak.max(peak.created);
            continue;
        };
        let devices = &mut memory.devices;
        let fits = |index: &usize| devices[*index].name == name && !taken.contains(index);
        let index = (0..devices.len()).find(fits).unwrap_or_else(|| {
            let size = peak.size;
            devices.push(DeviceMemory {
                name,
                size,
                peak: 0,
                peak_created: 0,
            });
            devices.len() - 1
        });
        taken.push(index);
        let device = &mut devices[index];
        device.peak = device.peak.max(peak.committed);
        device.peak_created = device.peak_created.max(peak.created);
    }
}
