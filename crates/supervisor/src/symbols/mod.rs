//! Turns a raw stack into frames, and finds the user's own line among them.

mod binary;
mod debug_file;
mod dwarf;
mod module;
mod name;
mod owner;
mod pdb;
mod source_path;
mod table;
#[cfg(test)]
mod tests;

pub use owner::{binding, is_script_of};

use binary::Format;
use clwhy_channel::PlacedStack;
use clwhy_model::paths;
use clwhy_report::Frame;
use module::{ModuleFile, Precision};
use owner::{ModuleKind, Owner};
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};

const SYSTEM_ROOT: &str = "/usr/lib/debug";
/// A test suite may start any number of programs, and each loaded one holds memory.
const MOST_MODULES: usize = 256;

/// A module's path, and a return address minus the module's load bias.
type CodeAddress = (String, u64);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Located {
    /// The wrappers between the OpenCL call and `stack`, innermost first.
    pub through: Vec<Frame>,
    /// The user's line, then its callers up to `main` or the start of the thread.
    pub stack: Vec<Frame>,
    /// How to get a line, if the first of `stack` has none.
    pub advice: Option<String>,
    /// False if `stack` begins in a library, for want of a frame of the user's.
    pub is_users: bool,
}

/// Addresses in a module, and the variable that has them, if any does.
pub type Extent = (std::ops::Range<u64>, Option<String>);

#[derive(Default)]
pub struct Symbolizer {
    modules: FxHashMap<PathBuf, ModuleFile>,
    /// In place of the system's.
    debug_root: Option<PathBuf>,
}

impl Symbolizer {
    pub fn locate(&mut self, stack: &PlacedStack) -> Located {
        let script = stack.script.iter().map(|frame| Frame {
            function: Some(frame.function.clone()),
            file: Some(frame.file.clone()),
            line: Some(frame.line),
            ..Frame::default()
        });
        self.merge(&stack.native, script.collect())
    }

    /// Both stacks are innermost first. `script` is empty unless the call came from Python.
    fn merge(&mut self, native: &[CodeAddress], script: Vec<Frame>) -> Located {
        if self.modules.len() > MOST_MODULES {
            self.modules.clear();
        }
        // The debug information of a system library can take seconds to load, so it is read only
        // when no other frame will do.
        let mut frames = self.frames(native, &script, Precision::Symbols);
        if script.is_empty() && frames.iter().all(|(owner, _)| *owner >= Owner::Library) {
            frames = self.frames(native, &script, Precision::Lines);
        }
        let owners = frames.iter().map(|(owner, _)| *owner).enumerate();
        let Some((start, best)) = owners.min_by_key(|(_, owner)| *owner) else {
            return Located::default();
        };
        let callers = frames.split_off(start).into_iter();
        let callers = callers.filter(|(owner, _)| *owner <= best.max(Owner::UserWithoutSource));
        let stack: Vec<_> = callers.map(|(_, frame)| frame).collect();
        Located {
            through: frames.into_iter().map(|(_, frame)| frame).collect(),
            advice: self.advice(&stack[0]).filter(|_| best != Owner::Binding),
            is_users: best <= Owner::UserWithoutSource,
            stack,
        }
    }

    /// One stack, innermost first, with the script's frames in the place of its interpreter's.
    fn frames(
        &mut self,
        native: &[CodeAddress],
        script: &[Frame],
        system_precision: Precision,
    ) -> Vec<(Owner, Frame)> {
        let mut script = script.iter().map(|f| (Owner::of_script(f), f.clone()));
        let mut frames = Vec::new();
        let outermost = native.iter().rposition(|it| !owner::starts_threads(&it.0));
        'stack: for (index, (path, offset)) in native.iter().enumerate() {
            let kind = ModuleKind::of(path);
            let precision = match kind {
                ModuleKind::Interpreter => {
                    frames.extend(&mut script);
                    continue;
                }
                ModuleKind::Runtime if index > 0 => continue,
                ModuleKind::Runtime | ModuleKind::Binding => Precision::Symbols,
                ModuleKind::System => system_precision,
                ModuleKind::Package | ModuleKind::Own => Precision::Lines,
            };
            let module = self.module(path.as_ref());
            // The return address may be the first of the next line, or of the next function.
            let call = offset.saturating_sub(1);
            if index > 0 && Some(index) == outermost && module.is_in_start_up(call) {
                // On Windows, what it calls is the C runtime's too, and lies in the same module.
                let is_pe = (module.binary.as_ref()).is_some_and(|it| it.format == Format::Pe);
                if is_pe && frames.len() > 1 {
                    frames.pop_if(|(_, it): &mut (_, Frame)| it.function.is_none());
                }
                break;
            }
            for frame in module.frames(call, precision) {
                let is_last = owner::is_outermost(&frame);
                frames.push((Owner::of_native(&frame, kind), frame));
                if is_last {
                    break 'stack;
                }
            }
        }
        frames.extend(script);
        frames
    }

    pub fn variable(&mut self, module: &Path, offset: u64) -> Option<Extent> {
        self.module(module).variable(offset)
    }

    fn module(&mut self, path: &Path) -> &mut ModuleFile {
        if self.modules.get(path).is_some_and(ModuleFile::has_changed) {
            self.modules.remove(path);
        }
        let entry = self.modules.entry(path.to_owned());
        let root = self.debug_root.as_deref();
        entry.or_insert_with(|| ModuleFile::open(path, root.unwrap_or(SYSTEM_ROOT.as_ref())))
    }

    fn advice(&self, frame: &Frame) -> Option<String> {
        if frame.line.is_some() {
            return None;
        }
        let path = frame.module.as_ref()?;
        let name = paths::file_name(path);
        let module = self.modules.get(Path::new(path))?;
        let Some(binary) = &module.binary else {
            return Some(format!(
                "{name} is gone or cannot be read as a program, so the line is unknown"
            ));
        };
        let is_packaged = owner::is_from_distribution(path);
        let is_for_windows = binary.format != Format::Elf;
        Some(if frame.file.is_some() {
            let other = if is_for_windows { ", or /Od /Zi" } else { "" };
            format!(
                "the optimizer left this call without a line: rebuild {name} with -O0 -g{other}"
            )
        } else if is_packaged && is_for_windows {
            format!("{name} is part of Windows or of a driver, so the line is unknown")
        } else if is_packaged {
            format!(
                "to see the line, install the distribution's debug package (-dbgsym or -debuginfo) for {name}"
            )
        } else if let Some(pdb) = module.missing_pdb() {
            format!("to see the line, put {pdb} of the same build beside {name}")
        } else if binary.is_rust {
            format!(
                "to see the line, rebuild {name} with `debug = true` and no `strip` in its Cargo profile"
            )
        } else if is_for_windows {
            format!(
                "to see the line, rebuild {name} with /Zi and link it with /DEBUG, or with -g and do not strip it"
            )
        } else {
            format!("to see the line, rebuild {name} with -g and do not strip it")
        })
    }
}
