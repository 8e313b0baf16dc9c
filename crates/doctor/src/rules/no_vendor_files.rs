use super::prelude::*;
use crate::loader::{LoaderKind, USUAL_FOLDER};
use crate::vendors::{self, Registration};
use std::io::ErrorKind;

page! {
    /// The loader finds no vendor file or registry entry, so it has no driver to load.
    ///
    /// A driver registers itself with a file `NAME.icd` in `/etc/OpenCL/vendors` that holds its
    /// library's name. `OCL_ICD_VENDORS`, and for ocl-icd `OPENCL_VENDOR_PATH`, replace that folder
    /// and do not add to it. A conda environment's loader reads that environment's own folder.
    ///
    /// On Windows, a graphics driver registers itself with its display adapter, and any other driver in
    /// `HKLM\SOFTWARE\Khronos\OpenCL\Vendors`.
    "no-vendor-files", [CL_PLATFORM_NOT_FOUND_KHR], []
}

pub struct NoVendorFiles<'a>(&'a Examination);

pub fn check(examination: &Examination) -> Option<NoVendorFiles<'_>> {
    let passed_over = &examination.vendors.passed_over;
    let is_misnamed = passed_over.iter().any(Registration::names_library);
    (examination.registered().count() == 0 && !is_misnamed).then_some(NoVendorFiles(examination))
}

impl Rule for NoVendorFiles<'_> {
    fn describe(&self) -> Diagnosis {
        let Self(examination) = self;
        let (vendors, gpus) = (&examination.vendors, &examination.machine.gpus);
        let message = format!("no OpenCL driver is registered: {}", emptiness(vendors));
        let diagnosis = Diagnosis::new(message).notes(overridden(vendors));
        let as_prefix = vendors.path.join("etc/OpenCL/vendors");
        let entries = vendors.passed_over.iter().filter_map(Registration::file);
        let mut subfolders = entries.chain([&*as_prefix]);
        let below = subfolders.find(|it| !vendors::folder(it, LoaderKind::OclIcd).0.is_empty());
        match (vendors.chosen_by, below) {
            _ if vendors.unlistable == Some(ErrorKind::PermissionDenied) => {
                diagnosis.help(advice::make_readable(&vendors.path, "a+rx"))
            }
            (_, Some(below)) => {
                let (path, value) = (below.display(), quoted(below.join("")));
                let note = format!(
                    "there are vendor files in {path}, but a loader does not look into subfolders"
                );
                let help = format!("name that folder (`export OCL_ICD_VENDORS={value}`)");
                diagnosis.note(note).help(help)
            }
            (Some(variable), _) if !vendors.overridden.is_empty() => diagnosis.help(format!(
                "`unset {variable}`, or point it at a folder with vendor files"
            )),
            _ if !vendors.foreign.is_empty() => {
                let files = vendor_files(&vendors.foreign);
                let note = format!("this loader does not read {USUAL_FOLDER}, which has {files}");
                let help = advice::use_usual_folder(examination);
                diagnosis.note(note).help(help)
            }
            _ if gpus.is_empty() => diagnosis
                .note("no NVIDIA, AMD, Intel, Mali or Adreno GPU is visible")
                .help(advice::run_on_cpu(examination)),
            _ => {
                let helps = gpus.iter().map(|it| advice::driver_for(examination, it));
                let help = helps.dedup().join("; ");
                diagnosis.notes(gpus.iter().map(machine_has)).help(help)
            }
        }
    }
}
