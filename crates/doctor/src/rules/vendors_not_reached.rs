use super::prelude::*;
use crate::loader::LoaderFile;
use crate::vendors::Registration;

page! {
    /// This loader does not get to the vendor files that a variable points at.
    ///
    /// ocl-icd takes `OCL_ICD_VENDORS` as a folder or as one vendor file. The Khronos loader takes only
    /// a folder, and its older releases, the one in CUDA 12 and 13 included, find nothing there unless
    /// the value ends in a slash. A folder with a slash at its end suits them all.
    "vendors-not-reached", [CL_PLATFORM_NOT_FOUND_KHR], []
}

/// With the variable's name.
pub struct VendorsNotReached<'a>(&'a Examination, &'a LoaderFile, &'a str);

pub fn check(examination: &Examination) -> Option<VendorsNotReached<'_>> {
    let (vendors, loader) = (&examination.vendors, examination.loader.as_ref()?);
    let registered = &vendors.registrations;
    let is_lost = |lost: &Registration| registered.iter().all(|it| it.library != lost.library);
    let fault = VendorsNotReached(examination, loader, vendors.chosen_by?);
    vendors.unreached.iter().any(is_lost).then_some(fault)
}

impl Rule for VendorsNotReached<'_> {
    fn describe(&self) -> Diagnosis {
        let Self(examination, loader, variable) = self;
        let vendors = &examination.vendors;
        let (flaw, folder) = match vendors.unlistable.and(vendors.path.parent()) {
            Some(folder) => ("is a file, where it takes only a folder", folder),
            None => ("lacks the trailing slash that it needs", &*vendors.path),
        };
        let files = vendor_files(&vendors.unreached);
        let setting = examination.environment.spell(variable);
        let message = format!("the loader {loader} does not read {files}: {setting} {flaw}");
        Diagnosis::new(message).help(format!("`export {variable}={}`", quoted(folder.join(""))))
    }
}
