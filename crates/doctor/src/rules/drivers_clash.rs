use super::prelude::*;
use crate::examination::{Culprit, Interference};
use crate::loader::LoaderKind;

page! {
    /// Drivers that each load alone fail in one process.
    ///
    /// The loader opens them all, whichever a program uses. Two that carry different versions of LLVM,
    /// or of another library, then bind to each other's symbols or register the same options twice.
    /// Give each program only the driver that it needs.
    "drivers-clash", [], []
}

/// The help offers to disable the last of the drivers.
pub struct DriversClash<'a>(Vec<&'a Driver>, &'a Interference, &'a Examination);

pub fn check<'a>(examination: &'a Examination, it: &'a Interference) -> Option<DriversClash<'a>> {
    let (Culprit::Drivers(indexes) | Culprit::LastDriver(indexes)) = &it.culprit else {
        return None;
    };
    let drivers = examination.pick(indexes);
    Some(DriversClash(drivers, it, examination))
}

impl Rule for DriversClash<'_> {
    fn describe(&self) -> Diagnosis {
        let Self(drivers, interference, examination) = self;
        let (effect, last) = (effect(interference), drivers.len() - 1);
        let titles = Vec::from_iter(drivers.iter().map(|it| title(it)));
        let (all, others) = (titles.join(" and "), titles[..last].join(" or "));
        let one = &titles[last];
        let message = match interference.culprit {
            Culprit::Drivers(_) => {
                format!("the drivers {all} each load alone, but together {effect}")
            }
            _ => format!("the driver {one} loads alone, but together with {others} {effect}"),
        };
        let llvm = |driver: &&Driver| {
            let needed = examination
                .search_path
                .inspect(driver.file.as_ref()?)
                .ok()?
                .needed;
            let mut names = needed.iter().map(|it| it.display().to_string());
            Some((title(driver), names.find(|it| it.starts_with("libLLVM"))?))
        };
        let copies = Vec::from_iter(drivers.iter().filter_map(llvm));
        let differ = copies.iter().any(|it| it.1 != copies[0].1);
        let setting = match (drivers[0].registration.file(), examination.loader_kind()) {
            (Some(file), LoaderKind::OclIcd) => format!("`OCL_ICD_VENDORS={}`", quoted(file)),
            _ => {
                "OCL_ICD_VENDORS set to a folder with only its vendor file, and a slash at the end"
                    .into()
            }
        };
        let disable = advice::disable(drivers[last]);
        Diagnosis::new(message)
            .note("the loader opens every registered driver, whichever a program uses")
            .notes(drivers.iter().filter_map(|it| origin(it)))
            .notes(copies.iter().filter(|_| differ).map(|(driver, llvm)| format!("{driver} uses {llvm}")))
            .help(match examination.system() {
                System::Linux => format!("give each program one driver ({setting}), or choose one to do without and {disable}"),
                System::Windows => format!("update them, or choose one to do without and {disable}"),
            })
    }

    fn class(&self) -> FaultClass {
        FaultClass::Wrong
    }
}
