//! Call stacks as addresses, before any symbol is looked up.

use serde::{Deserialize, Serialize};
use std::ops::Range;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stack {
    /// Return addresses, innermost first.
    pub native: Vec<u64>,
    pub script: Vec<ScriptFrame>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ScriptFrame {
    pub function: String,
    pub file: String,
    pub line: u32,
}

/// An executable or a library, as one process has loaded it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Module {
    pub path: String,
    pub addresses: Range<u64>,
    /// What loading added to the addresses in the file.
    pub bias: u64,
}

/// A stack that no longer depends on where a process loaded its modules.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PlacedStack {
    /// A module's path, and a return address within it.
    pub native: Vec<(String, u64)>,
    pub script: Vec<ScriptFrame>,
}

impl Module {
    pub fn at(modules: &[Self], address: u64) -> Option<&Self> {
        modules.iter().find(|it| it.addresses.contains(&address))
    }

    pub fn file_name(&self) -> &str {
        clwhy_model::paths::file_name(&self.path)
    }
}

impl Stack {
    /// Code outside every module, as a just-in-time compiler makes, is left out.
    pub fn place(self, modules: &[Module]) -> PlacedStack {
        let place = |address: &u64| {
            let module = Module::at(modules, *address)?;
            Some((module.path.clone(), address.wrapping_sub(module.bias)))
        };
        PlacedStack {
            native: self.native.iter().filter_map(place).collect(),
            script: self.script,
        }
    }
}
