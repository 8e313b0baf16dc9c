use super::prelude::*;
use crate::examination::Component;
use crate::family::DriverFamily;
use crate::loader::LoaderFile;
use crate::vendors::Registration;

page! {
    /// This loader does not get to the vendor files that a variable points at, or to any.
    ///
    /// ocl-icd takes `OCL_ICD_VENDORS` as a folder or as one vendor file. The Khronos loader takes only
    /// a folder, and its older releases, the one in CUDA 12 and 13 included, find nothing there unless
    /// the value ends in a slash. A folder with a slash at its end suits them all.
    ///
    /// On a board, libmali or Qualcomm's driver may be installed as `libOpenCL.so.1` itself. It reads no
    /// vendor files, so no other driver can be seen.
    "vendors-not-reached", [CL_PLATFORM_NOT_FOUND_KHR], []
}

pub struct VendorsNotReached<'a>(&'a Examination, &'a LoaderFile, Why<'a>);

enum Why<'a> {
    Variable(&'a str),
    /// The loader is this driver, and these are the vendor files of others.
    IsDriver(DriverFamily, Vec<Registration>),
}

pub fn check(examination: &Examination) -> Option<VendorsNotReached<'_>> {
    let (vendors, loader) = (&examination.vendors, examination.loader.as_ref()?);
    // Where it hides a real loader, that finding says it.
    if let Some(family) = examination
        .opening
        .behind
        .filter(|_| examination.hidden_loaders.is_empty())
    {
        let mut others = vendors.bypassed.clone();
        others.retain(|it| it.names_library() && it.family() != Some(family));
        return (!others.is_empty()).then_some(VendorsNotReached(
            examination,
            loader,
            Why::IsDriver(family, others),
        ));
    }
    let registered = &vendors.registrations;
    let is_lost = |lost: &Registration| registered.iter().all(|it| it.library != lost.library);
    let fault = VendorsNotReached(examination, loader, Why::Variable(vendors.chosen_by?));
    vendors.unreached.iter().any(is_lost).then_some(fault)
}

impl Rule for VendorsNotReached<'_> {
    fn describe(&self) -> Diagnosis {
        let Self(examination, loader, why) = self;
        let variable = match why {
            Why::Variable(variable) => variable,
            Why::IsDriver(family, others) => {
                let (path, title, files) = (
                    loader.path.display(),
                    family.facts().title,
                    vendor_files(others),
                );
                let install = examination.install(Component::Loader);
                return Diagnosis::new(format!("{path} is {title} and no loader, so nothing reads {files}"))
                    .help(format!("to use those drivers too, {install} in its place, and give this driver a vendor file"));
            }
        };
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
