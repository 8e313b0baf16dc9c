//! Where the dynamic linker looks for a library, and what a library's file holds.

use super::environment::Environment;
use object::read::elf::{Dyn, ElfFile64, ProgramHeader};
use object::{Endianness, ReadCache, elf};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Clone, Debug, Default)]
pub struct SearchPath {
    from_variable: Vec<PathBuf>,
    cached: Vec<PathBuf>,
    standard: Vec<PathBuf>,
}

impl SearchPath {
    pub fn read(environment: &Environment) -> Self {
        let multiarch = format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH);
        let standard = [&multiarch, "/usr/lib64", "/usr/lib", "/lib64", "/lib"];
        Self {
            from_variable: environment.list("LD_LIBRARY_PATH"),
            cached: cached_libraries(),
            standard: standard.map(PathBuf::from).into(),
        }
    }

    /// Every distinct file of this name, in the order in which the linker would come to them.
    pub fn all(&self, name: impl AsRef<OsStr>) -> Vec<PathBuf> {
        let name = name.as_ref();
        let within = |folder: &PathBuf| folder.join(name);
        let cached = self
            .cached
            .iter()
            .filter(|path| path.file_name() == Some(name));
        let mut seen = Vec::new();
        (self.from_variable.iter().map(within))
            .chain(cached.cloned())
            .chain(self.standard.iter().map(within))
            .filter(|path| path.is_symlink() || path.exists())
            .filter(|path| {
                let real = real(path);
                let new = !seen.contains(&real);
                seen.push(real);
                new
            })
            .collect()
    }

    /// The file that opening `name` comes to, or else one that the linker passes over.
    pub fn locate(&self, name: &Path) -> Option<PathBuf> {
        if has_slash(name) {
            return (name.is_symlink() || name.exists()).then(|| name.to_owned());
        }
        let all = self.all(name);
        let stops_search = |path: &&PathBuf| {
            !matches!(
                inspect(path),
                Err(Defect::Foreign(_) | Defect::DanglingLink(_) | Defect::Unreadable(_))
            )
        };
        let fit = all.iter().find(stops_search);
        fit.or(all.first()).cloned()
    }

    /// Libraries whose names differ from `name` only in version or letter case.
    pub fn other_versions(&self, name: &Path) -> Vec<PathBuf> {
        let stem = |path: &Path| {
            let name = path.file_name()?.to_string_lossy().to_lowercase();
            Some(name.split(".so").next()?.to_owned())
        };
        let beside = name.parent().filter(|_| has_slash(name));
        let folders = beside
            .into_iter()
            .chain(self.from_variable.iter().map(PathBuf::as_path));
        let candidates = folders.flat_map(entries).chain(self.cached.iter().cloned());
        let mut alike: Vec<_> = candidates
            .filter(|path| stem(path) == stem(name) && inspect(path).is_ok())
            .collect();
        alike.sort_by_key(|path| (real(path), std::cmp::Reverse(path.as_os_str().len())));
        alike.dedup_by_key(|path| real(path));
        alike
    }
}

fn cached_libraries() -> Vec<PathBuf> {
    let listing = ["/sbin/ldconfig", "ldconfig"]
        .iter()
        .find_map(|program| Command::new(program).arg("-p").output().ok());
    let listing = listing.map(|output| output.stdout).unwrap_or_default();
    let listing = String::from_utf8_lossy(&listing);
    let paths = listing.lines().filter_map(|line| line.split_once(" => "));
    paths.map(|(_, path)| path.into()).collect()
}

/// Whether the linker takes the name as a path, and does not search.
pub fn has_slash(name: &Path) -> bool {
    name.as_os_str().as_bytes().contains(&b'/')
}

/// The path with its links resolved, as far as it exists.
pub fn real(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

/// A folder's entries in order of name; none if it cannot be read.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Why a file cannot serve.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Defect {
    Absent,
    DanglingLink(PathBuf),
    Unreadable(String),
    Folder,
    /// A device, a pipe or a socket.
    Special,
    NotElf {
        size: u64,
        start: Vec<u8>,
    },
    /// Built for this architecture, which is not ours.
    Foreign(String),
    Truncated {
        size: u64,
    },
}

/// Opens a regular file. A pipe would block, so nothing else is opened.
pub fn open(path: &Path) -> Result<(File, u64), Defect> {
    let refused = |error: std::io::Error| match (error.kind(), fs::read_link(path)) {
        (ErrorKind::PermissionDenied, _) => Defect::Unreadable(error.to_string()),
        (_, Ok(target)) => Defect::DanglingLink(target),
        (ErrorKind::NotFound | ErrorKind::NotADirectory, _) => Defect::Absent,
        _ => Defect::Unreadable(error.to_string()),
    };
    match fs::metadata(path).map_err(refused)? {
        facts if facts.is_dir() => Err(Defect::Folder),
        facts if !facts.is_file() => Err(Defect::Special),
        facts => Ok((File::open(path).map_err(refused)?, facts.len())),
    }
}

/// What a library asks of the dynamic linker.
#[derive(Clone, Debug, Default)]
pub struct Linkage {
    pub needed: Vec<PathBuf>,
    /// Folders of its own to search.
    pub run_path: Vec<PathBuf>,
}

pub fn inspect(path: &Path) -> Result<Linkage, Defect> {
    let (file, size) = open(path)?;
    let start = start_of(&file);
    let Some(built_for) = architecture(&start) else {
        return Err(Defect::NotElf { size, start });
    };
    if built_for != own_architecture() {
        return Err(Defect::Foreign(built_for));
    }
    linkage(path, file, size).ok_or(Defect::Truncated { size })
}

fn start_of(file: &File) -> Vec<u8> {
    let mut start = Vec::new();
    let _ = file.take(48).read_to_end(&mut start);
    start
}

pub fn own_architecture() -> String {
    let own = File::open("/proc/self/exe").ok();
    own.and_then(|file| architecture(&start_of(&file)))
        .unwrap_or_else(|| std::env::consts::ARCH.to_owned())
}

fn architecture(header: &[u8]) -> Option<String> {
    let [0x7f, b'E', b'L', b'F', class, order, ..] = *header else {
        return None;
    };
    let machine = header.get(18..20)?.try_into().ok()?;
    let machine = match order {
        2 => u16::from_be_bytes(machine),
        _ => u16::from_le_bytes(machine),
    };
    let bits = if class == 1 { 32 } else { 64 };
    let name = match machine {
        3 => "i386",
        8 => "MIPS",
        20 | 21 => "PowerPC",
        22 => "s390",
        40 => "ARM",
        62 => "x86-64",
        183 => "ARM (aarch64)",
        243 => "RISC-V",
        258 => "LoongArch",
        other => return Some(format!("{bits}-bit ELF machine {other}")),
    };
    Some(format!("{bits}-bit {name}"))
}

/// None for a file that ends before its contents do.
fn linkage(path: &Path, file: File, size: u64) -> Option<Linkage> {
    let data = ReadCache::new(file);
    let library = ElfFile64::<Endianness, _>::parse(&data).ok()?;
    let order = library.endian();
    let mut ranges = library
        .elf_program_headers()
        .iter()
        .map(|part| part.file_range(order));
    if ranges.any(|(start, length)| start.saturating_add(length) > size) {
        return None;
    }
    let mut linkage = Linkage::default();
    let sections = library.elf_section_table();
    let Ok(Some((entries, strings))) = sections.dynamic(order, &data) else {
        return Some(linkage);
    };
    let strings = sections.strings(order, &data, strings).ok()?;
    let origin = path.parent().unwrap_or(path).to_string_lossy();
    for entry in entries {
        let text = || String::from_utf8_lossy(entry.string(order, strings).unwrap_or_default());
        match entry.tag(order) {
            elf::DT_NEEDED => linkage.needed.push(text().as_ref().into()),
            elf::DT_RPATH | elf::DT_RUNPATH => {
                let list = text()
                    .replace("${ORIGIN}", &origin)
                    .replace("$ORIGIN", &origin);
                linkage.run_path.extend(std::env::split_paths(&list));
            }
            _ => {}
        }
    }
    Some(linkage)
}
