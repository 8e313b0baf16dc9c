//! One executable or library, read no further than its frames need.

use super::debug_file;
use super::elf::Elf;
use super::name;
use addr2line::Loader;
use clwhy_report::Frame;
use rustc_hash::FxHashMap;
use std::cell::OnceCell;
use std::path::{Component, Path, PathBuf};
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
    pub elf: Option<Elf>,
    debug: OnceCell<Option<DebugInfo>>,
    known: FxHashMap<(u64, Precision), Vec<Frame>>,
}

struct DebugInfo {
    dwarf: Loader,
    /// A separate debug file has the symbols that were stripped from the module.
    separate: Option<Elf>,
}

impl ModuleFile {
    pub fn open(path: &Path, debug_root: &Path) -> Self {
        Self {
            path: path.to_owned(),
            debug_root: debug_root.to_owned(),
            stamp: stamp(path),
            elf: Elf::read(path),
            debug: OnceCell::new(),
            known: FxHashMap::default(),
        }
    }

    /// A script may build and run one path again and again. What was read of a file that is now
    /// deleted still holds.
    pub fn has_changed(&self) -> bool {
        stamp(&self.path).is_some_and(|now| Some(now) != self.stamp)
    }

    /// Whether `address` is in the few instructions of `_start`, which may have lost its name.
    pub fn is_in_start_up(&self, address: u64) -> bool {
        let distance = |elf: &Elf| address.checked_sub(elf.entry);
        matches!(self.elf.as_ref().and_then(distance), Some(..64))
    }

    pub fn variable(&self, address: u64) -> Option<super::Extent> {
        let (span, symbol) = self.elf.as_ref()?.variable_at(address);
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
            Precision::Lines => self.debug.get_or_init(|| self.load_debug()).as_ref(),
        };
        let mut frames = debug.map_or_else(Vec::new, |debug| dwarf_frames(&debug.dwarf, address));
        let mut outer = frames.pop().unwrap_or_default();
        let tables = debug.and_then(|debug| debug.separate.as_ref());
        let mut tables = tables.into_iter().chain(&self.elf);
        // DWARF often gives a lambda or a static function no more than its last name.
        if let Some(symbol) = tables.find_map(|elf| elf.symbol_at(address))
            && (outer.function.as_deref())
                .is_none_or(|known| name::is_mangled(&symbol) && !name::is_mangled(known))
        {
            outer.function = Some(symbol.into_owned());
        }
        frames.push(outer);
        for frame in &mut frames {
            frame.function = frame.function.as_deref().map(name::readable);
            frame.module = Some(self.path.to_string_lossy().into_owned());
            frame.offset = Some(address);
        }
        frames
    }

    fn load_debug(&self) -> Option<DebugInfo> {
        let elf = self.elf.as_ref()?;
        let separate = match elf.has_dwarf {
            true => None,
            false => Some(debug_file::separate(elf, &self.debug_root)?),
        };
        let holder = separate.as_ref().unwrap_or(elf);
        let shared = debug_file::shared(holder, &self.debug_root);
        let dwarf = Loader::new_with_sup(&holder.path, shared).ok()?;
        Some(DebugInfo { dwarf, separate })
    }
}

fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

/// The functions' names are still mangled.
fn dwarf_frames(dwarf: &Loader, address: u64) -> Vec<Frame> {
    let mut frames = Vec::new();
    if let Ok(mut found) = dwarf.find_frames(address) {
        while let Ok(Some(frame)) = found.next() {
            let function = frame.function.as_ref().and_then(|f| f.raw_name().ok());
            frames.push(Frame {
                function: function.map(|name| name.into_owned()),
                ..frame.location.map(place).unwrap_or_default()
            });
        }
    }
    if frames.is_empty() {
        // The line table may be whole where the description of the functions is not.
        frames.extend(dwarf.find_location(address).ok().flatten().map(place));
    }
    frames
}

fn place(location: addr2line::Location) -> Frame {
    Frame {
        file: location.file.map(tidy),
        line: location.line.filter(|&line| line > 0),
        column: location.column.filter(|&column| column > 0),
        ..Frame::default()
    }
}

/// Without the `.` and `..` of an out-of-tree build. Only the file system knows where `..` leads.
fn tidy(file: &str) -> String {
    let path = Path::new(file);
    let climbs = path.is_absolute() && path.components().any(|c| c == Component::ParentDir);
    let resolved = climbs.then(|| path.canonicalize().ok()).flatten();
    let path = resolved.unwrap_or_else(|| path.components().collect());
    path.to_string_lossy().into_owned()
}
