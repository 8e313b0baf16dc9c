//! The doctor's rules. Each is one file: its page, its fault, its check and its words.
//!
//! They are made of the model's parts. A fault borrows from the examination, since it is put into
//! words in the same process. The message of a rule that is the cause of another's symptom continues
//! that symptom's sentence, after a colon.

mod address_space_limit;
mod cache_folder;
mod device_busy;
mod device_fails;
mod device_no_compiler;
mod device_node;
mod device_wrong_result;
mod display_adapter;
mod driver_crash;
mod driver_duplicate;
mod driver_hang;
mod driver_unregistered;
mod driver_variant;
mod drivers_clash;
mod gpu_firmware;
mod gpu_generation;
mod gpu_kernel_module;
mod gpu_without_driver;
mod layer_broken;
mod library_clash;
mod library_dependency;
mod library_missing;
mod library_unusable;
mod loader_broken;
mod loader_hidden;
mod loader_missing;
mod loader_too_old;
mod no_device;
mod no_platform;
mod no_vendor_files;
mod not_a_driver;
mod process_limit;
mod registry_entry;
mod rusticl_not_enabled;
mod variable_breaks_driver;
mod variable_ignored;
mod vendor_file_broken;
mod vendor_file_name;
mod vendors_not_reached;

mod advice;
mod chain;
mod problem;
mod shortage;
mod stopped;
#[cfg(test)]
mod tests;
mod unloadable;
mod words;

pub use chain::judge;

use clwhy_model::Page;
use problem::Problem;

/// What nearly every rule's file uses.
mod prelude {
    pub(super) use super::{advice, words::*};
    pub use crate::examination::{Driver, Examination};
    pub use crate::system::System;
    pub use clwhy_model::page;
    pub use clwhy_model::rule::{Diagnosis, FaultClass, Rule};
    pub use itertools::Itertools;
    pub use std::path::Path;
}

macro_rules! rules {
    ($($module:ident::$rule:ident,)*) => {
        pub static PAGES: &[&Page] = &[$(&$module::PAGE),*];

        $(impl From<$module::$rule<'_>> for Problem {
            fn from(fault: $module::$rule) -> Self {
                Self::new(&$module::PAGE, &fault)
            }
        })*
    };
}

rules! {
    address_space_limit::AddressSpaceLimit,
    cache_folder::CacheFolder,
    device_busy::DeviceBusy,
    device_fails::DeviceFails,
    device_no_compiler::DeviceNoCompiler,
    device_node::DeviceNode,
    device_wrong_result::DeviceWrongResult,
    display_adapter::DisplayAdapter,
    driver_crash::DriverCrash,
    driver_duplicate::DriverDuplicate,
    driver_hang::DriverHang,
    driver_unregistered::DriverUnregistered,
    driver_variant::DriverVariant,
    drivers_clash::DriversClash,
    gpu_firmware::GpuFirmware,
    gpu_generation::GpuGeneration,
    gpu_kernel_module::GpuKernelModule,
    gpu_without_driver::GpuWithoutDriver,
    layer_broken::LayerBroken,
    library_clash::LibraryClash,
    library_dependency::LibraryDependency,
    library_missing::LibraryMissing,
    library_unusable::LibraryUnusable,
    loader_broken::LoaderBroken,
    loader_hidden::LoaderHidden,
    loader_too_old::LoaderTooOld,
    loader_missing::LoaderMissing,
    no_device::NoDevice,
    no_platform::NoPlatform,
    no_vendor_files::NoVendorFiles,
    not_a_driver::NotADriver,
    process_limit::ProcessLimit,
    registry_entry::RegistryEntry,
    rusticl_not_enabled::RusticlNotEnabled,
    variable_breaks_driver::VariableBreaksDriver,
    variable_ignored::VariableIgnored,
    vendor_file_broken::VendorFileBroken,
    vendor_file_name::VendorFileName,
    vendors_not_reached::VendorsNotReached,
}
