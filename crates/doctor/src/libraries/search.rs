//! Where the dynamic linker, or Windows, looks for a library.

use super::file::{Defect, Linkage, has_slash, real};
use super::inspection::inspect;
use crate::environment::Environment;
use crate::family::DriverFamily;
use crate::system::System;
use clwhy_sys::machine::Registry;
use clwhy_sys::paths::entries;
use itertools::chain;
use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Clone, Debug, Default)]
pub struct SearchPath {
    system: System,
    from_variable: Vec<PathBuf>,
    cached: Vec<PathBuf>,
    standard: Vec<PathBuf>,
}

impl SearchPath {
    pub fn read(environment: &Environment, registry: Option<&Registry>) -> Self {
        let system = environment.system;
        let multiarch = format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH);
        let of_linux = [&multiarch, "/usr/lib64", "/usr/lib", "/lib64", "/lib"];
        let (cached, standard) = match registry.map(|it| it.system_folder.ancestors()) {
            Some(folders) => (Vec::new(), folders.take(2).map(PathBuf::from).collect()),
            None => (cached_libraries(), of_linux.map(PathBuf::from).into()),
        };
        Self {
            system,
            from_variable: environment.list(system.search_variable()),
            cached,
            standard,
        }
    }

    pub fn inspect(&self, file: &Path) -> Result<Linkage, Defect> {
        inspect(self.system, file)
    }

    /// Whether the file lies in one of the system's own library folders.
    pub fn is_systems(&self, file: &Path) -> bool {
        let folder = file.parent().map(real);
        self.standard.iter().any(|it| Some(real(it)) == folder)
    }

    /// Every distinct file of this name, in the order in which the linker would come to them.
    pub fn all(&self, name: impl AsRef<OsStr>) -> Vec<PathBuf> {
        let name = name.as_ref();
        let within = |folder: &PathBuf| folder.join(name);
        let (first, last) = match self.system {
            System::Linux => (&self.from_variable, &self.standard),
            System::Windows => (&self.standard, &self.from_variable),
        };
        let mut all = Vec::from_iter(first.iter().map(within));
        let cached = self.cached.iter().filter(|it| it.file_name() == Some(name));
        all.extend(cached.cloned().chain(last.iter().map(within)));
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
                self.inspect(path),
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
            .filter(|path| stem(path) == stem(name) && self.inspect(path).is_ok())
            .collect();
        alike.sort_by_key(|path| (real(path), std::cmp::Reverse(path.as_os_str().len())));
        alike.dedup_by_key(|path| real(path));
        alike
    }

    /// A library of this family under whatever name, and if possible one that can be loaded.
    pub fn any_of(&self, family: DriverFamily) -> Option<PathBuf> {
        let tops = chain(&self.from_variable, &self.standard);
        let within = |top: &PathBuf| {
            let own = family.facts().folders.iter().map(|it| top.join(it));
            Vec::from_iter(chain([top.clone()], own))
        };
        let files = tops.flat_map(within).flat_map(|it| entries(&it));
        let files = chain(self.cached.iter().cloned(), files);
        let own = files.filter(|it| DriverFamily::of(it) == Some(family) && it.is_file());
        own.min_by_key(|it| self.inspect(it).is_err())
    }

    /// Every library that `file` needs, directly or through others, each once.
    pub fn needs(&self, file: &Path) -> Vec<Dependency> {
        let mut all = Vec::new();
        self.add_needs(file, &mut all);
        all
    }

    fn add_needs(&self, file: &Path, all: &mut Vec<Dependency>) {
        let linkage = self.inspect(file).unwrap_or_default();
        for name in linkage.needed.iter().cloned() {
            if all.iter().any(|it| it.name == name) {
                continue;
            }
            let found = self.locate_for(&linkage, &name);
            // Windows's own DLLs have needs that it meets in ways of its own.
            let is_followed = |it: &PathBuf| self.system == System::Linux || !self.is_systems(it);
            let followed = found.clone().filter(is_followed);
            let by = file.into();
            all.push(Dependency { name, by, found });
            followed.inspect(|path| self.add_needs(path, all));
        }
    }

    /// The file that a library with this linkage gets for `name`.
    pub fn locate_for(&self, linkage: &Linkage, name: &Path) -> Option<PathBuf> {
        let mut own = linkage.run_path.iter().map(|folder| folder.join(name));
        own.find(|it| it.exists()).or_else(|| self.locate(name))
    }
}

pub struct Dependency {
    pub name: PathBuf,
    /// The first file that needs it.
    pub by: PathBuf,
    pub found: Option<PathBuf>,
}

fn cached_libraries() -> Vec<PathBuf> {
    let list = |program| Command::new(program).arg("-p").output();
    let listing = list("/sbin/ldconfig").or_else(|_| list("ldconfig"));
    let listing = listing.map(|output| output.stdout).unwrap_or_default();
    let listing = String::from_utf8_lossy(&listing);
    let paths = listing.lines().filter_map(|line| line.split_once(" => "));
    paths.map(|(_, path)| path.into()).collect()
}
