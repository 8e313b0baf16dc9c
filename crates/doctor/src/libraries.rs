//! Where the dynamic linker looks for a library, and what a library's file holds.

use super::environment::Environment;
use clwhy_sys::paths::entries;
use itertools::chain;
use object::read::elf::{Dyn, ElfFile64, FileHeader, ProgramHeader};
use object::{Endianness, ReadCache, elf};
use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::mem::offset_of;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Enough bytes to tell an ELF file's machine, and to quote from any other file.
const HEADER: u64 = 48;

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
        let mut all = Vec::from_iter(self.from_variable.iter().map(within));
        let cached = self.cached.iter().filter(|it| it.file_name() == Some(name));
        all.extend(cached.cloned().chain(self.standard.iter().map(within)));
        let mut seen = HashSet::new();
        all.retain(|path| (path.is_symlink() || path.exists()) && seen.insert(real(path)));
        all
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
        let folders = chain(beside, self.from_variable.iter().map(PathBuf::as_path));
        let candidates = folders.flat_map(entries).chain(self.cached.iter().cloned());
        let mut alike: Vec<_> = candidates
            .filter(|path| stem(path) == stem(name) && inspect(path).is_ok())
            .collect();
        alike.sort_by_key(|path| (real(path), std::cmp::Reverse(path.as_os_str().len())));
        alike.dedup_by_key(|path| real(path));
        alike
    }

    /// Every library that `file` needs, directly or through others, each once.
    pub fn needs(&self, file: &Path) -> Vec<Dependency> {
        let mut all = Vec::new();
        self.add_needs(file, &mut all);
        all
    }

    fn add_needs(&self, file: &Path, all: &mut Vec<Dependency>) {
        let Linkage { needed, run_path } = inspect(file).unwrap_or_default();
        for name in needed {
            if all.iter().any(|it| it.name == name) {
                continue;
            }
            let mut own = run_path.iter().map(|folder| folder.join(&name));
            let path = own.find(|it| it.exists()).or_else(|| self.locate(&name));
            let (by, is_found) = (file.into(), path.is_some());
            all.push(Dependency { name, by, is_found });
            path.inspect(|path| self.add_needs(path, all));
        }
    }
}

pub struct Dependency {
    pub name: PathBuf,
    /// The first file that needs it.
    pub by: PathBuf,
    pub is_found: bool,
}

fn cached_libraries() -> Vec<PathBuf> {
    let list = |program| Command::new(program).arg("-p").output();
    let listing = list("/sbin/ldconfig").or_else(|_| list("ldconfig"));
    let listing = listing.map(|output| output.stdout).unwrap_or_default();
    let listing = String::from_utf8_lossy(&listing);
    let paths = listing.lines().filter_map(|line| line.split_once(" => "));
    paths.map(|(_, path)| path.into()).collect()
}

/// Whether the linker takes the name as a path, and does not search.
pub fn has_slash(name: &Path) -> bool {
    name.as_os_str().as_encoded_bytes().contains(&b'/')
}

/// The path with its links resolved, as far as it exists.
pub fn real(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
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
fn open(path: &Path) -> Result<(File, u64), Defect> {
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

/// At most the first `limit` bytes of a regular file.
pub fn start_of(path: &Path, limit: u64) -> Result<Vec<u8>, Defect> {
    let mut start = Vec::new();
    let _ = open(path)?.0.take(limit).read_to_end(&mut start);
    Ok(start)
}

pub fn inspect(path: &Path) -> Result<Linkage, Defect> {
    let ((file, size), start) = (open(path)?, start_of(path, HEADER)?);
    match architecture(&start) {
        None => Err(Defect::NotElf { size, start }),
        Some(built_for) if built_for != own_architecture() => Err(Defect::Foreign(built_for)),
        Some(_) => linkage(path, file, size).ok_or(Defect::Truncated { size }),
    }
}

pub fn own_architecture() -> String {
    let own = std::env::current_exe().ok();
    let read = own.and_then(|path| architecture(&start_of(&path, HEADER).ok()?));
    read.unwrap_or_else(|| std::env::consts::ARCH.to_owned())
}

/// Both classes of ELF header begin alike, and a file that is cut short still tells its machine.
fn architecture(start: &[u8]) -> Option<String> {
    type Header = elf::FileHeader32<Endianness>;
    if start.len() < offset_of!(Header, e_version) || !start.starts_with(&elf::ELFMAG) {
        return None;
    }
    let padded = [start, &[0; size_of::<Header>()]].concat();
    let (header, _) = object::from_bytes::<Header>(&padded).ok()?;
    let order = header.endian().unwrap_or(Endianness::Little);
    let bits = if header.is_class_32() { 32 } else { 64 };
    let name = match header.e_machine(order) {
        elf::EM_386 => "i386",
        elf::EM_MIPS => "MIPS",
        elf::EM_PPC | elf::EM_PPC64 => "PowerPC",
        elf::EM_S390 => "s390",
        elf::EM_ARM => "ARM",
        elf::EM_X86_64 => "x86-64",
        elf::EM_AARCH64 => "ARM (aarch64)",
        elf::EM_RISCV => "RISC-V",
        elf::EM_LOONGARCH => "LoongArch",
        other => &format!("ELF machine {}", other.0),
    };
    Some(format!("{bits}-bit {name}"))
}

/// None for a file that ends before its contents do.
fn linkage(path: &Path, file: File, size: u64) -> Option<Linkage> {
    let data = ReadCache::new(file);
    let library = ElfFile64::<Endianness, _>::parse(&data).ok()?;
    let order = library.endian();
    let parts = library.elf_program_headers();
    let mut ranges = parts.iter().map(|part| part.file_range(order));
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
                let list = text().replace("${ORIGIN}", &origin);
                let list = list.replace("$ORIGIN", &origin);
                linkage.run_path.extend(std::env::split_paths(&list));
            }
            _ => {}
        }
    }
    Some(linkage)
}
