use super::prelude::*;
use super::problem::lost_gpu;
use crate::family::FamilyFacts;
use crate::loader::USUAL_FOLDER;
use clwhy_sys::machine::Registry;

page! {
    /// A driver is installed, but no vendor file or registry entry names it.
    ///
    /// This is the usual state of a container with an NVIDIA GPU: the runtime mounts
    /// `libnvidia-opencl.so.1` and leaves `/etc/OpenCL/vendors/nvidia.icd` to the image. On Windows, it is the state of Intel's CPU
    /// driver from pip or conda, if `OCL_ICD_FILENAMES` does not name it.
    "driver-unregistered", [CL_PLATFORM_NOT_FOUND_KHR], []
}

pub struct DriverUnregistered<'a>(&'a Examination, &'a Driver, FamilyFacts);

pub fn check(examination: &Examination) -> impl Iterator<Item = DriverUnregistered<'_>> {
    let installed = examination.drivers.iter().filter(|it| !it.is_registered());
    let useful = installed.filter(|it| it.run.has_devices() || it.maker().is_some());
    useful.filter_map(|it| Some(DriverUnregistered(examination, it, it.family()?.facts())))
}

impl Rule for DriverUnregistered<'_> {
    fn describe(&self) -> Diagnosis {
        let Self(examination, driver, facts) = self;
        let (vendors, library) = (&examination.vendors, &driver.registration.library);
        let mut gpus = examination.machine.gpus.iter();
        let gpu = gpus.find(|it| Some(it.maker) == facts.maker);
        let offered = driver.run.devices().map(|it| match it.test.is_good() {
            true => format!("opened directly, it runs a kernel on {}", it.name),
            false => format!("opened directly, it lists {}", it.name),
        });
        let (folder, then) = match vendors.chosen_by.filter(|_| !vendors.path.is_dir()) {
            Some(name) => (Path::new(USUAL_FOLDER), format!(" and `unset {name}`")),
            None => (&*vendors.path, String::new()),
        };
        let write = advice::write_vendor_file(&folder.join(facts.vendor_file), library);
        let command = format!("{}mkdir -p {} && {write}", sudo(folder), quoted(folder));
        let mut help = format!("register it (`{command}`){then}");
        if !sudo(folder).is_empty() {
            help += "; without root, write that file in a folder of your own and set OCL_ICD_VENDORS to the folder, with a slash at its end";
        }
        let (title, name) = (facts.title, library.display());
        let mut namer = "vendor file";
        if examination.system() == System::Windows {
            let write = advice::write_entry(Registry::VENDORS, library);
            let set = System::Windows.set("OCL_ICD_FILENAMES", &name.to_string());
            help = format!(
                "register it ({write}), or, for programs that do not run as administrator, {set}"
            );
            namer = "registry entry";
        }
        let message = format!("{title} is installed but not registered: no {namer} names {name}");
        Diagnosis::new(message)
            .notes(vendors.registrations.is_empty().then(|| emptiness(vendors)))
            .notes(gpu.map(machine_has))
            .notes(origin(driver))
            .notes(offered.dedup())
            .help(help)
    }

    fn class(&self) -> FaultClass {
        let Self(examination, driver, facts) = self;
        let is_unchosen = examination.vendors.chosen_by.is_none();
        match facts.maker {
            Some(maker) if examination.serves(maker) => FaultClass::Harmless,
            _ if is_unchosen && driver.has_hardware(&examination.machine) => lost_gpu(examination),
            _ => FaultClass::Forbidden,
        }
    }
}
