use super::prelude::*;
use crate::trial::{ComputeMode, SeenDevice, Test, TrialRun};
use clwhy_device::profile::bytes;
use clwhy_sys::machine::Maker;

page! {
    /// An NVIDIA GPU refuses a context because of how it is shared.
    ///
    /// In the compute mode `Exclusive_Process` one process at a time may use it, and in `Prohibited`
    /// none may. In any mode, a context needs some hundreds of MiB of free device memory.
    "device-busy", [CL_DEVICE_NOT_AVAILABLE, CL_INVALID_DEVICE], []
}

const ROOM_FOR_A_CONTEXT_MIB: u64 = 1024;

pub struct DeviceBusy<'a>(&'a ComputeMode, System);

pub fn check<'a>(
    system: System,
    gpus: &'a [ComputeMode],
    run: &TrialRun,
) -> Option<DeviceBusy<'a>> {
    let no_context = |it: &SeenDevice| matches!(&it.test, Test::Failed { failure, .. } if failure.call == "clCreateContext");
    let nvidia = Maker::Nvidia.id();
    let mut nvidias = run.devices().filter(|it| it.vendor_id == nvidia);
    let is_busy = |gpu: &&ComputeMode| {
        let is_full = gpu.free_mib < gpu.used_mib.min(ROOM_FOR_A_CONTEXT_MIB);
        gpu.mode == "Prohibited" || gpu.mode.starts_with("Exclusive") || is_full
    };
    let busy = gpus.iter().find(is_busy)?;
    nvidias.any(no_context).then_some(DeviceBusy(busy, system))
}

impl Rule for DeviceBusy<'_> {
    fn describe(&self) -> Diagnosis {
        let (index, mode, free) = (&self.0.index, &self.0.mode, bytes(self.0.free_mib << 20));
        let in_mode = format!("GPU {index} is in the compute mode {mode}");
        let privileged = match self.1 {
            System::Linux => "`sudo ",
            System::Windows => "as administrator, `",
        };
        let share = format!("allow sharing ({privileged}nvidia-smi -i {index} -c DEFAULT`)");
        if mode == "Prohibited" {
            Diagnosis::new(in_mode).help(share)
        } else if mode.starts_with("Exclusive") {
            let help = format!("wait for that process (`nvidia-smi` lists it), or {share}");
            Diagnosis::new(in_mode + ", and another process likely holds it").help(help)
        } else {
            Diagnosis::new(format!("GPU {index} is likely full, with {free} free"))
                .help("end a process that holds its memory (`nvidia-smi` lists them)")
        }
    }
}
