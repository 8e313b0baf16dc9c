//! Whether a file is a library for a system, and what it needs.

use super::file::{Defect, HEADER, Linkage, open, start_of};
use super::{elf, pe};
use crate::system::System;
use std::path::Path;

pub fn inspect(system: System, path: &Path) -> Result<Linkage, Defect> {
    let ((file, size), start) = (open(path)?, start_of(path, HEADER)?);
    let (architecture, linkage) = match system {
        System::Linux => (elf::architecture(&start), elf::linkage(path, &file, size)),
        System::Windows => (pe::architecture(&file), pe::linkage(path, &file, size)),
    };
    match architecture {
        None => Err(Defect::NotLibrary { size, start }),
        Some(built_for) if built_for != own_architecture(system) => Err(Defect::Foreign(built_for)),
        Some(_) => linkage.ok_or(Defect::Truncated { size }),
    }
}

pub fn own_architecture(system: System) -> String {
    match system {
        System::Linux => elf::own_architecture(),
        System::Windows => pe::OWN_ARCHITECTURE.into(),
    }
}

/// The names of a DLL's functions, or None if they cannot be read.
pub fn exports(dll: &Path) -> Option<Vec<String>> {
    pe::exports(&open(dll).ok()?.0)
}
