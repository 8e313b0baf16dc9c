//! One executable or library, read no further than its frames need.

use super::binary::Binary;
use super::dwarf::Dwarf;
use super::pdb::Pdb;
use super::table::Table;
use super::{debug_file, name, source_path};
use clwhy_model::paths;
use clwhy_report::Frame;
use rustc_hash::FxHashMap;
use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    /// Only the module's own symbol table, which is quick.
    Symbols,
    Lines,
}

pub struct ModuleFile {
    path: PathBuf,
    debug_root: PathBuf,
    stamp: Option<(SystemTime, u64)>,
    pub binary: Option<Binary>,
    debug: OnceCell<DebugInfo>,
    /// From the debug information, where the symbols have no sizes.
    variables: OnceCell<Table>,
    known: FxHashMap<(u64, Precision), Vec<Frame>>,
}

/// A module may have both kinds: clang writes a PDB, and MinGW's libraries bring DWARF.
#[derive(Default)]
struct DebugInfo {
    pdb: Option<Pdb>,
    dwarf: Option<Dwarf>,
    /// A separate debug file has the symbols that were stripped from the module.
    separate: Option<Binary>,
}

impl ModuleFile {
    pub fn open(path: &Path, debug_root: &Path) -> Self {
        Self {
            path: path.to_owned(),
            debug_root: debug_root.to_owned(),
            stamp: stamp(path),
            binary: Binary::read(path),
            variables: OnceCell::new(),
            debug: OnceCell::new(),
            known: FxHashMap::default(),
        }
    }

    /// A script may build and run one path again and again. What was read of a file that is now
    /// deleted still holds.
    pub fn has_changed(&self) -> bool {
        stamp(&self.path).is_some_and(|now| Some(now) != self.stamp)
    }

    /// Whether `address` is in the code at the entry point, which may have lost its name.
    pub fn is_in_start_up(&self, address: u64) -> bool {
        (self.binary.as_ref()).is_some_and(|it| it.start_up.contains(&address))
    }

    /// The name of the PDB that the module was linked with, if that was not found.
    pub fn missing_pdb(&self) -> Option<&str> {
        let link = self.binary.as_ref()?.pdb_link.as_ref()?;
        (self.debug().pdb.is_none()).then(|| paths::file_name(&link.path))
    }

    pub fn variable(&self, address: u64) -> Option<super::Extent> {
        let described = || self.variables.get_or_init(|| self.debug().variables());
        let table = self.binary.as_ref()?.variables.as_ref();
        let (span, symbol) = table.unwrap_or_else(described).at(address);
        // A function's static variable gets a number, as in `weights.0`, and a copy a version.
        let bare = |it: &str| name::readable(it.split(['.', '@']).next().unwrap_or(it));
        Some((span, symbol.as_deref().map(bare)))
    }

    /// At least one frame: the functions inlined at `address`, then the one that holds them.
    pub fn frames(&mut self, address: u64, precision: Precision) -> Vec<Frame> {
        if let Some(frames) = self.known.get(&(address, precision)) {
            return frames.clone();
        }
        let frames = self.look_up(address, precision);
        self.known.insert((address, precision), frames.clone());
        frames
    }

    fn look_up(&self, address: u64, precision: Precision) -> Vec<Frame> {
        let debug = match precision {
            Precision::Symbols => None,
            Precision::Lines => Some(self.debug()),
        };
        let mut frames = debug.map_or_else(Vec::new, |debug| debug.frames(address));
        let mut outer = frames.pop().unwrap_or_default();
        let tables = debug.and_then(|debug| debug.separate.as_ref());
        let mut tables = tables.into_iter().chain(&self.binary);
        // DWARF often gives a lambda or a static function no more than its last name.
        if let Some(symbol) = tables.find_map(|it| it.functions.at(address).1)
            && (outer.function.as_deref())
                .is_none_or(|known| name::is_mangled(&symbol) && !name::is_mangled(known))
        {
            outer.function = Some(symbol.into_owned());
        }
        frames.push(outer);
        for frame in &mut frames {
            frame.function = frame.function.as_deref().map(name::readable);
            frame.file = frame.file.as_deref().map(source_path::tidy);
            frame.module = Some(self.path.to_string_lossy().into_owned());
            frame.offset = Some(address);
        }
        frames
    }

    fn debug(&self) -> &DebugInfo {
        let load = |binary| DebugInfo::load(binary, &self.debug_root);
        (self.debug).get_or_init(|| self.binary.as_ref().map(load).unwrap_or_default())
    }
}

impl DebugInfo {
    fn load(module: &Binary, root: &Path) -> Self {
        let separate = match module.has_dwarf {
            true => None,
            false => debug_file::separate(module, root),
        };
        let holder = Some(separate.as_ref().unwrap_or(module)).filter(|it| it.has_dwarf);
        Self {
            pdb: Pdb::of(module),
            dwarf: holder.and_then(|it| Dwarf::load(it, debug_file::shared(it, root))),
            separate,
        }
    }

    fn frames(&self, address: u64) -> Vec<Frame> {
        match self.dwarf.as_ref().map(|it| it.frames(address)) {
            Some(frames) if !frames.is_empty() => frames,
            _ => (self.pdb.as_ref()).map_or_else(Vec::new, |it| it.frames(address)),
        }
    }

    fn variables(&self) -> Table {
        let from_pdb = self.pdb.iter().flat_map(Pdb::variables);
        let from_dwarf = self.dwarf.iter().flat_map(Dwarf::variables);
        Table::from_iter(from_pdb.chain(from_dwarf)).merged()
    }
}

fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}
