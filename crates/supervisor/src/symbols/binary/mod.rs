//! What a module's file says outside its debug information: its symbols, and where that went.

mod elf;
mod pe;

use super::table::Table;
use object::ReadCache;
use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};

type Data<'a> = &'a ReadCache<File>;

#[derive(Default)]
pub struct Binary {
    /// With symbolic links resolved, since debug files are found from the real file's folder.
    pub path: PathBuf,
    pub format: Format,
    /// The code at the entry point.
    pub start_up: Range<u64>,
    pub has_dwarf: bool,
    pub is_rust: bool,
    pub build_id: Option<Vec<u8>>,
    /// The name and CRC-32 of a separate debug file.
    pub debug_link: Option<(PathBuf, u32)>,
    /// The path and build ID of a file in which dwz put what several debug files share.
    pub alt_link: Option<(PathBuf, Vec<u8>)>,
    pub pdb_link: Option<PdbLink>,
    pub functions: Table,
    /// None if its symbols have no sizes.
    pub variables: Option<Table>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Format {
    #[default]
    Elf,
    /// Addresses count from where the module is loaded, except in its DWARF.
    Pe,
}

/// Where the linker wrote the PDB, and what tells it from that of another build.
pub struct PdbLink {
    pub path: String,
    pub guid: [u8; 16],
    pub age: u32,
}

impl Binary {
    pub fn read(path: &Path) -> Option<Self> {
        let path = path.canonicalize().ok().filter(|path| path.is_file())?;
        let data = ReadCache::new(File::open(&path).ok()?);
        let binary = elf::read(&data).or_else(|| pe::read(&data))?;
        Some(Self { path, ..binary })
    }
}
