//! Drivers that work alone and fail through the loader.

use super::draft::{
    Draft, Weight, disable, during, linker_says, origin, page, printed, quoted, title,
};
use super::{device, layer, limits, loader};
use crate::Examination;
use crate::examination::Driver;
use crate::libraries;
use crate::together::{Culprit, Interference, Shortfall};

page! {
    /// Drivers that each load alone fail in one process.
    ///
    /// The loader opens them all, whichever a program uses. Two that carry different versions of LLVM,
    /// or of another library, then bind to each other's symbols or register the same options twice.
    /// Give each program only the driver that it needs.
    DRIVERS_CLASH = "drivers-clash"
}

const OLDER_COPY: &str = "a process has one copy of that library, and an older one was loaded first; LD_PRELOAD can put the newer one first";

pub fn check(examination: &Examination) -> Vec<Draft> {
    let pick = |indexes: &[usize]| -> Vec<_> {
        indexes
            .iter()
            .map(|&index| &examination.drivers[index])
            .collect()
    };
    let draft = |interference: &Interference| {
        let effect = effect(interference);
        let draft = match &interference.culprit {
            Culprit::Drivers(indexes) => {
                let drivers = pick(indexes);
                let message = format!(
                    "the drivers {} each load alone, but together {effect}",
                    titles(&drivers, " and ")
                );
                clash(examination, &drivers, message)
            }
            Culprit::OneDriver { driver, others } => {
                let (one, mut drivers) = (&examination.drivers[*driver], pick(others));
                let message = format!(
                    "the driver {} loads alone, but together with {} {effect}",
                    title(one),
                    titles(&drivers, " or ")
                );
                drivers.push(one);
                clash(examination, &drivers, message)
            }
            Culprit::Layers(indexes) => layer::interferes(examination, indexes, &effect),
            Culprit::Loader => {
                let found = examination.loader.as_ref().map(|found| found.describe());
                let message = format!(
                    "the drivers work when opened directly, but through the loader {} {effect}",
                    found.unwrap_or_default()
                );
                Draft::new(&loader::LOADER_BROKEN, Weight::Fatal, message)
                    .help(loader::replace(examination))
            }
        };
        let seen = &interference.run.seen;
        let outdated = seen.refusal.iter().filter(|it| it.contains("version `"));
        draft
            .notes(linker_says(&interference.run))
            .notes(outdated.map(|_| OLDER_COPY.into()))
            .notes(seen.failure.iter().map(ToString::to_string))
            .notes(printed(&interference.run))
            .notes(
                limits::address_space(examination)
                    .map(|limit| format!("{limit}, which may be the cause")),
            )
    };
    examination.interference.iter().map(draft).collect()
}

fn effect(interference: &Interference) -> String {
    let run = &interference.run;
    match (&interference.shortfall, run.stop) {
        (Shortfall::Failed(name, test), _) => format!(
            "{name} fails: {}",
            device::outcome(test).unwrap_or_default()
        ),
        (Shortfall::Lost(platform), _) => format!(
            "the devices of the platform {} are not listed",
            platform.name
        ),
        (Shortfall::Stopped, Some(stop)) => format!("the trial {stop} {}", during(run)),
        (Shortfall::Stopped, None) => "the trial does not finish".into(),
    }
}

fn titles(drivers: &[&Driver], conjunction: &str) -> String {
    let titles: Vec<_> = drivers.iter().map(|driver| title(driver)).collect();
    titles.join(conjunction)
}

/// The help offers to disable the last driver.
fn clash(examination: &Examination, drivers: &[&Driver], message: String) -> Draft {
    let llvm = |driver: &&Driver| {
        let needed = libraries::inspect(driver.file.as_ref()?).ok()?.needed;
        let llvm = needed
            .iter()
            .find(|name| name.to_string_lossy().starts_with("libLLVM"))?;
        Some((title(driver), llvm.clone()))
    };
    let copies: Vec<_> = drivers.iter().filter_map(llvm).collect();
    let differ = copies.iter().any(|(_, llvm)| *llvm != copies[0].1);
    let copies = copies.iter().filter(|_| differ);
    let is_ocl_icd = examination.make_of_loader() == crate::loader::Make::OclIcd;
    let one = match drivers[0].registration.file().filter(|_| is_ocl_icd) {
        Some(file) => format!("`OCL_ICD_VENDORS={}`", quoted(file)),
        None => "OCL_ICD_VENDORS set to a folder with only its vendor file, and a slash at the end"
            .into(),
    };
    Draft::new(&DRIVERS_CLASH, Weight::Fatal, message)
        .note("the loader opens every registered driver, whichever a program uses")
        .notes(drivers.iter().filter_map(|driver| origin(driver)))
        .notes(copies.map(|(driver, llvm)| format!("{driver} uses {}", llvm.display())))
        .help(format!(
            "give each program one driver ({one}), or choose one to do without and {}",
            disable(drivers[drivers.len() - 1])
        ))
}
