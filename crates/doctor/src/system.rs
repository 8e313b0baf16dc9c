//! The operating system under examination. It is data, so that any system can test the rules for both.

use clwhy_sys::machine::Machine;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum System {
    #[default]
    Linux,
    Windows,
}

impl System {
    pub fn of(machine: &Machine) -> Self {
        machine
            .registry
            .as_ref()
            .map_or(Self::Linux, |_| Self::Windows)
    }

    /// The variable with further folders in which libraries are found.
    pub fn search_variable(self) -> &'static str {
        match self {
            Self::Linux => "LD_LIBRARY_PATH",
            Self::Windows => "PATH",
        }
    }

    /// How to set a variable, to stand in a help text. Windows's two shells share no command for it.
    pub fn set(self, name: &str, value: &str) -> String {
        match self {
            Self::Linux => format!("`export {name}={value}`"),
            Self::Windows => format!("set the variable {name} to {value}"),
        }
    }

    pub fn unset(self, name: &str) -> String {
        match self {
            Self::Linux => format!("`unset {name}`"),
            Self::Windows => format!("remove the variable {name}"),
        }
    }

    /// Where a GPU's kernel driver complains.
    pub fn log(self) -> &'static str {
        match self {
            Self::Linux => "`dmesg`",
            Self::Windows => "Event Viewer's System log",
        }
    }
}
