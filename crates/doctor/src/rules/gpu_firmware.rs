use super::prelude::*;
use clwhy_sys::machine::{BARRED, DENIED, Gpu, Machine};

page! {
    /// A Mali GPU does not start, and its firmware is not installed.
    ///
    /// The G310, G510, G610, G710 and later ones run `mali_csffw.bin`. Without it, panthor does not
    /// bind to the GPU, and Arm's module refuses to open `/dev/mali0`. Each needs its own copy. A
    /// kernel may have the firmware built in, so this is only the likely cause.
    "gpu-firmware", [CL_DEVICE_NOT_FOUND], []
}

pub struct GpuFirmware<'a>(&'a Gpu);

pub fn check<'a>(machine: &Machine, gpu: &'a Gpu) -> Option<GpuFirmware<'a>> {
    // A container does not see the host's firmware.
    let chip = gpu.on_chip.as_ref().filter(|_| !machine.in_container)?;
    let refusal = machine
        .node("/dev/mali0".as_ref())
        .and_then(|it| it.refusal);
    let is_down = gpu.module.is_none() || refusal.is_some_and(|it| it != DENIED && it != BARRED);
    (is_down && chip.runs_firmware && !chip.has_firmware).then_some(GpuFirmware(gpu))
}

impl Rule for GpuFirmware<'_> {
    fn describe(&self) -> Diagnosis {
        let (place, source) = match self.0.module {
            Some(_) => ("/lib/firmware", "the copy that comes with libmali"),
            None => ("/lib/firmware/arm/mali", "a recent linux-firmware"),
        };
        Diagnosis::new(format!(
            "the {} likely lacks its firmware: there is no mali_csffw.bin in {place}",
            self.0
        ))
        .help(format!(
            "install {source} and reboot; `sudo dmesg | grep -i mali` tells more"
        ))
    }
}
