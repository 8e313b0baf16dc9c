//! Turns an examination into findings: one for each broken link.

mod cache;
mod clash;
mod device;
mod draft;
mod driver;
mod folder;
mod gpu;
mod layer;
mod library;
mod limits;
mod loader;
mod nodes;
mod rival;
#[cfg(test)]
mod tests;
mod variables;
mod vendor_file;

use super::Examination;
use clwhy_model::Page;
use clwhy_report::{Finding, Severity};
use draft::Draft;

/// In the order of the chain.
pub const PAGES: &[&Page] = &[
    &loader::LOADER_MISSING,
    &loader::LOADER_BROKEN,
    &loader::LOADER_HIDDEN,
    &variables::VARIABLE_IGNORED,
    &folder::NO_VENDOR_FILES,
    &folder::VENDORS_NOT_REACHED,
    &folder::DRIVER_UNREGISTERED,
    &vendor_file::VENDOR_FILE_NAME,
    &vendor_file::VENDOR_FILE_BROKEN,
    &vendor_file::DRIVER_DUPLICATE,
    &library::LIBRARY_MISSING,
    &library::LIBRARY_UNUSABLE,
    &library::LIBRARY_DEPENDENCY,
    &rival::LIBRARY_CLASH,
    &driver::NOT_A_DRIVER,
    &driver::DRIVER_CRASH,
    &driver::DRIVER_HANG,
    &driver::NO_PLATFORM,
    &driver::NO_DEVICE,
    &device::DEVICE_FAILS,
    &device::DEVICE_WRONG_RESULT,
    &device::DEVICE_NO_COMPILER,
    &device::DEVICE_BUSY,
    &clash::DRIVERS_CLASH,
    &layer::LAYER_BROKEN,
    &variables::RUSTICL_NOT_ENABLED,
    &variables::VARIABLE_BREAKS_DRIVER,
    &cache::CACHE_FOLDER,
    &limits::ADDRESS_SPACE_LIMIT,
    &limits::PROCESS_LIMIT,
    &gpu::GPU_WITHOUT_DRIVER,
    &gpu::GPU_KERNEL_MODULE,
    &gpu::GPU_GENERATION,
    &nodes::DEVICE_NODE,
];

/// The gravest first, and among equals in the order of the chain.
pub fn judge(examination: &Examination) -> Vec<Finding> {
    let mut drafts: Vec<Draft> = Vec::new();
    drafts.extend(loader::check(examination));
    drafts.extend(variables::ignored(examination));
    drafts.extend(folder::check(examination));
    drafts.extend(vendor_file::misnamed(examination));
    for driver in &examination.drivers {
        drafts.extend(vendor_file::check(examination, driver));
        drafts.extend(driver::check(examination, driver));
        drafts.extend(rival::check(driver));
    }
    drafts.extend(layer::check(examination));
    drafts.extend(clash::check(examination));
    drafts.extend(gpu::unserved(examination));
    drafts.extend(limits::harmless_so_far(examination, &drafts));

    let has_root = drafts.iter().any(Draft::explains_total_failure);
    let mut findings: Vec<_> = drafts
        .into_iter()
        .map(|draft| draft.finish(examination, has_root))
        .collect();
    findings.sort_by_key(|finding| std::cmp::Reverse::<Severity>(finding.severity));
    findings
}
