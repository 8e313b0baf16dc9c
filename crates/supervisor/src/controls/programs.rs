//! Names programs after their contents, dumps them with their builds, and hands out substitutes.

use super::folder::Folder;
use super::substitutes::{Substitutes, digest};
use clwhy_capture::name_part;
use clwhy_channel::controls::{ControlReply, Material, ProgramBuild};
use clwhy_launch::program::ProgramCode;
use clwhy_model::counted;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub struct Programs {
    pub dumps: Option<Folder>,
    substitutes: Option<Substitutes>,
    adds_options: bool,
    /// By name: the options of each distinct build.
    builds: FxHashMap<String, Vec<Vec<u8>>>,
    altered: FxHashSet<String>,
    from_binaries: FxHashSet<String>,
    has_fetched_an_altered_one: bool,
    pub skipped_binaries: usize,
}

/// The name of the first kernel, where no macro hides it.
fn first_kernel(source: &[u8]) -> Option<&str> {
    let words = source.split(|it| !(it.is_ascii_alphanumeric() || *it == b'_'));
    let words = words.filter(|it| !it.is_empty());
    let mut rest = words.skip_while(|it| !matches!(*it, b"kernel" | b"__kernel"));
    rest.find(|it| *it == b"void")?;
    let name = str::from_utf8(rest.next()?).ok();
    name.filter(|it| !it.starts_with("__"))
}

impl Programs {
    pub fn new(
        dumps: Option<Folder>,
        substitutes: Option<Substitutes>,
        adds_options: bool,
    ) -> Self {
        Self {
            dumps,
            substitutes,
            adds_options,
            ..Self::default()
        }
    }

    fn dump(&mut self, name: &str, bytes: &[u8]) {
        self.dumps.iter_mut().for_each(|it| it.write(name, bytes));
    }

    pub fn create(&mut self, material: Material) -> ControlReply {
        let mut substitute = None;
        let name = match material {
            Material::Code(ProgramCode::Source(mut source)) => {
                // A length that was found with `sizeof` takes in the closing zero.
                while source.pop_if(|it| *it == 0).is_some() {}
                let (digest, kernel) = (digest(&source), first_kernel(&source));
                let name = format!("{}-{digest}", name_part(kernel.unwrap_or("program")));
                let file = format!("{name}.cl");
                // One that is there already is the same, or the user's edit.
                if let Some(folder) = self.dumps.as_mut().filter(|it| !it.file(&file).exists()) {
                    folder.write(&file, &source);
                }
                substitute = self.substitutes.as_mut().and_then(|it| it.take(&digest));
                if substitute.is_some() || self.adds_options {
                    self.altered.insert(name.clone());
                }
                name
            }
            Material::Code(ProgramCode::Binaries(binaries)) => {
                let name = format!("binary-{}", digest(&binaries.concat()));
                for (number, binary) in (1..).zip(&binaries) {
                    self.dump(&format!("{name}.input-{number}.bin"), binary);
                }
                self.from_binaries.insert(name.clone());
                name
            }
            Material::Code(ProgramCode::Il(module)) => {
                let name = format!("il-{}", digest(&module));
                self.dump(&format!("{name}.spv"), &module);
                name
            }
            Material::Linked(inputs) => {
                let listing: String = inputs.iter().flat_map(|it| [it, "\n"]).collect();
                let name = format!("linked-{}", digest(listing.as_bytes()));
                self.dump(&format!("{name}.inputs"), listing.as_bytes());
                if inputs.iter().any(|it| self.altered.contains(it)) {
                    self.altered.insert(name.clone());
                }
                name
            }
        };
        self.builds.entry(name.clone()).or_default();
        ControlReply::Program { name, substitute }
    }

    /// What the names of a build's files begin with.
    fn stem(&mut self, build: &ProgramBuild) -> Option<String> {
        let builds = self.builds.get_mut(&build.program)?;
        let known = builds.iter().position(|it| *it == build.options);
        let index = known.unwrap_or_else(|| {
            builds.push(build.options.clone());
            builds.len() - 1
        });
        Some(format!("{}.build-{}", build.program, index + 1))
    }

    pub fn begin(&mut self, build: &ProgramBuild) {
        if let Some(stem) = self.stem(build) {
            let line = [&build.options[..], b"\n"].concat();
            self.dump(&format!("{stem}.options"), &line);
        }
    }

    pub fn conclude(&mut self, build: &ProgramBuild, device: &str, log: &[u8], binary: &[u8]) {
        let (Some(stem), Some(folder)) = (self.stem(build), &mut self.dumps) else {
            return;
        };
        let file = |ending| format!("{stem}.{}.{ending}", name_part(device));
        folder.write(&file("log"), log);
        match binary {
            // An earlier run's would pass for this one's.
            [] => _ = std::fs::remove_file(folder.file(&file("bin"))),
            _ => folder.write(&file("bin"), binary),
        }
    }

    pub fn note_fetch(&mut self, name: &str) {
        self.has_fetched_an_altered_one |= self.altered.contains(name);
    }

    pub fn summary(&self) -> Vec<String> {
        let mut lines = Vec::new();
        let builds: usize = self.builds.values().map(Vec::len).sum();
        let count = |count: usize, noun| counted(count as u64, noun);
        if let Some(folder) = &self.dumps {
            let (programs, builds) = (count(self.builds.len(), "program"), count(builds, "build"));
            lines.push(format!("dumped {programs} and {builds} to {}", folder.name));
            lines.extend(folder.complaint());
        }
        if self.skipped_binaries > 0 {
            let builds = count(self.skipped_binaries, "build");
            lines.push(format!("left out the binary of {builds} with many kernels, since PoCL would first compile each of them, which can take minutes"));
        }
        lines.extend(self.substitutes.iter().flat_map(Substitutes::summary));
        if self.adds_options {
            lines.push(format!("added the options to {}", count(builds, "build")));
        }
        if !self.from_binaries.is_empty() {
            let programs = count(self.from_binaries.len(), "program");
            lines.push(format!(
                "{programs} came as a binary, with no source to dump or to build anew: clear the program's cache, if it has one"
            ));
        }
        if self.has_fetched_an_altered_one {
            lines.push("the program fetched the binary of an altered build: clear its cache, if it has one, or later runs may load that".into());
        }
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_is_named_after_its_first_kernel() {
        let sized =
            b"void helper() {} __kernel __attribute__((reqd_work_group_size(8,1,1)))\nvoid scale()";
        assert_eq!(first_kernel(sized), Some("scale"));
        assert_eq!(first_kernel(b"void helper() {}"), None);
    }
}
