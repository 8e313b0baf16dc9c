//! Turns a raw stack into frames, and finds the user's own line among them.

mod debug_file;
mod elf;
mod module;
mod name;
mod role;
#[cfg(test)]
mod tests;

pub use role::{binding, is_script_of};

use clwhy_report::Frame;
use module::{Detail, Module};
use role::{Home, Role};
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};

/// A test suite may start any number of programs, and each loaded one holds memory.
const MOST_MODULES: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CodeAddress {
    pub module: PathBuf,
    /// A return address minus the module's load bias.
    pub offset: u64,
}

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

pub struct Symbolizer {
    modules: FxHashMap<PathBuf, Module>,
    debug_root: PathBuf,
}

impl Default for Symbolizer {
    fn default() -> Self {
        Self {
            modules: FxHashMap::default(),
            debug_root: debug_file::SYSTEM_ROOT.into(),
        }
    }
}

impl Symbolizer {
    /// Both stacks are innermost first. `script` is empty unless the call came from Python.
    pub fn locate(&mut self, native: &[CodeAddress], script: Vec<Frame>) -> Located {
        if self.modules.len() > MOST_MODULES {
            self.modules.clear();
        }
        // The debug information of a system library can take seconds to load, so it is read only
        // when no other frame will do.
        let mut frames = self.frames(native, &script, Detail::Symbols);
        if script.is_empty() && frames.iter().all(|(role, _)| *role >= Role::Library) {
            frames = self.frames(native, &script, Detail::Lines);
        }
        let roles = frames.iter().map(|(role, _)| *role).enumerate();
        let Some((start, best)) = roles.min_by_key(|(_, role)| *role) else {
            return Located::default();
        };
        let callers = frames.split_off(start).into_iter();
        let callers = callers.filter(|(role, _)| *role <= best.max(Role::UserWithoutSource));
        let stack: Vec<_> = callers.map(|(_, frame)| frame).collect();
        Located {
            through: frames.into_iter().map(|(_, frame)| frame).collect(),
            advice: self.advice(&stack[0]).filter(|_| best != Role::Binding),
            is_users: best <= Role::UserWithoutSource,
            stack,
        }
    }

    /// One stack, innermost first, with the script's frames in the place of its interpreter's.
    fn frames(
        &mut self,
        native: &[CodeAddress],
        script: &[Frame],
        system_detail: Detail,
    ) -> Vec<(Role, Frame)> {
        let mut script = script.iter().map(|f| (Role::of_script(f), f.clone()));
        let mut frames = Vec::new();
        'stack: for (index, address) in native.iter().enumerate() {
            let home = Home::of(&address.module);
            let detail = match home {
                Home::Interpreter => {
                    frames.extend(&mut script);
                    continue;
                }
                Home::Runtime if index > 0 => continue,
                Home::Runtime | Home::Binding => Detail::Symbols,
                Home::System => system_detail,
                Home::Package | Home::Own => Detail::Lines,
            };
            let module = self.module(&address.module);
            // The return address may be the first of the next line, or of the next function.
            let call = address.offset.saturating_sub(1);
            if index > 0 && index + 1 == native.len() && module.is_in_start_up(call) {
                break;
            }
            for frame in module.frames(call, detail) {
                let is_last = role::is_outermost(&frame);
                frames.push((Role::of_native(&frame, home), frame));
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

    fn module(&mut self, path: &Path) -> &mut Module {
        if self.modules.get(path).is_some_and(Module::has_changed) {
            self.modules.remove(path);
        }
        let entry = self.modules.entry(path.to_owned());
        entry.or_insert_with(|| Module::open(path, &self.debug_root))
    }

    fn advice(&self, frame: &Frame) -> Option<String> {
        if frame.line.is_some() {
            return None;
        }
        let path = Path::new(frame.module.as_ref()?);
        let name = path.file_name()?.to_string_lossy();
        let module = self.modules.get(path)?;
        let is_rust = module.is_rust() && !role::is_from_distribution(path);
        Some(if !module.is_readable() {
            format!("{name} is gone or cannot be read as a program, so the line is unknown")
        } else if frame.file.is_some() {
            format!("the optimizer left this call without a line: rebuild {name} with -O0 -g")
        } else if is_rust {
            format!(
                "to see the line, rebuild {name} with `debug = true` and no `strip` in its Cargo profile"
            )
        } else if role::is_from_distribution(path) {
            format!(
                "to see the line, install the distribution's debug package (-dbgsym or -debuginfo) for {name}"
            )
        } else {
            format!("to see the line, rebuild {name} with -g and do not strip it")
        })
    }
}
