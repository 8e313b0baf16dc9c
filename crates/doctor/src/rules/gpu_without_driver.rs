use super::prelude::*;
use super::problem::{Problem, first};
use super::{device_node, display_adapter, gpu_firmware, gpu_kernel_module};
use crate::generation::{self, Support};
use crate::vendors::Registration;
use clwhy_sys::machine::Gpu;

page! {
    /// The machine has a GPU for which no OpenCL driver is registered.
    ///
    /// A graphics driver does not always bring OpenCL along: most distributions package it apart.
    "gpu-without-driver", [CL_DEVICE_NOT_FOUND], []
}

pub struct GpuWithoutDriver<'a>(&'a Examination, &'a Gpu);

/// A GPU that has its maker's driver is spoken of in that driver's finding.
pub fn check(examination: &Examination) -> impl Iterator<Item = GpuWithoutDriver<'_>> {
    let by_maker = examination.machine.gpus.chunk_by(|a, b| a.maker == b.maker);
    let faults = by_maker.map(|gpus| GpuWithoutDriver(examination, &gpus[0]));
    faults.filter(|it @ GpuWithoutDriver(_, gpu)| {
        let mut makers = examination.drivers.iter().map(Driver::maker);
        let is_accounted_for = makers.any(|maker| maker == Some(gpu.maker))
            || it.is_among(&examination.vendors.unreached)
            || display_adapter::check(examination, gpu).is_some()
            || examination.registered().count() == 0;
        !is_accounted_for && !examination.serves(gpu.maker)
    })
}

impl GpuWithoutDriver<'_> {
    fn is_among(&self, registrations: &[Registration]) -> bool {
        let mut families = registrations.iter().map(Registration::family);
        families.any(|it| it == Some(self.1.maker.into()))
    }
}

impl Rule for GpuWithoutDriver<'_> {
    fn describe(&self) -> Diagnosis {
        let Self(examination, gpu) = self;
        let (machine, vendors) = (&examination.machine, &examination.vendors);
        let diagnosis = Diagnosis::new(format!("no registered OpenCL driver serves the {gpu}"));
        if self.is_among(&vendors.overridden) {
            return diagnosis.notes(overridden(vendors));
        }
        if self.is_among(&vendors.foreign) {
            return diagnosis
                .note("its driver is registered in the system's vendors folder, which this loader does not read")
                .help(advice::use_usual_folder(examination));
        }
        if examination.system() == System::Windows {
            return diagnosis.help(advice::driver_for(examination, gpu));
        }
        let node = || device_node::check(machine, gpu, None);
        let also = first!(
            gpu_firmware::check(machine, gpu),
            gpu_kernel_module::check(machine, gpu),
            node()
        )
        .map(|it| it.words);
        let also = also.and_then(|it| Some(format!("besides, {}; {}", it.message, it.help?)));
        let help = advice::driver_for(examination, gpu);
        diagnosis.notes(also).help(help)
    }

    fn class(&self) -> FaultClass {
        let has_gpu = self.0.working_devices().any(|it| it.is_gpu());
        let vendors = &self.0.vendors;
        let is_hopeless = generation::support(self.1) == Support::Unserved;
        let is_spare = has_gpu && !self.is_among(&vendors.foreign);
        match self.is_among(&vendors.overridden) || is_spare || is_hopeless {
            true => FaultClass::Harmless,
            false => FaultClass::Likely,
        }
    }
}
