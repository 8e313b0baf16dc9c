//! The words that the rules about a kernel's memory share.

use crate::Excerpt;
use crate::rules::prelude::*;
use clwhy_launch::footprint::{Footprint, Unread, Variable, total};

const VARIABLES_SHOWN: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Occasion {
    Launch,
    FailedBuild,
    /// There is no call: the kernel's file is looked at.
    Ahead,
}

/// The kernel that a finding is about.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KernelSubject {
    pub occasion: Occasion,
    /// Has only the kernel's name if the source was not read.
    pub footprint: Footprint,
    pub unread: Option<Unread>,
}

impl KernelSubject {
    pub fn new(occasion: Occasion, kernel: &str, read: Result<Footprint, Unread>) -> Self {
        let unread = read.as_ref().err().copied();
        let footprint = read.unwrap_or_else(|_| Footprint {
            kernel: kernel.into(),
            ..Footprint::default()
        });
        Self {
            occasion,
            footprint,
            unread,
        }
    }

    pub(crate) fn key(&self) -> u64 {
        key_of(&self.footprint.kernel)
    }

    /// Begins a diagnosis with what the kernel does, such as `needs 9 bytes`.
    pub(crate) fn which(&self, does: &str) -> Diagnosis {
        let name = &self.footprint.kernel;
        Diagnosis {
            kernel_name: Some(name.clone()),
            kernel_line: self.footprint.line,
            ..Diagnosis::new(match self.occasion {
                Occasion::Launch => format!("launches `{name}`, which {does}"),
                Occasion::FailedBuild => format!("fails, because `{name}` {does}"),
                Occasion::Ahead => format!("`{name}` {does}"),
            })
        }
    }

    /// Accounts for `sum` bytes with the variables that make them up.
    pub(crate) fn show(&self, mut to: Diagnosis, variables: &[Variable], sum: u64) -> Diagnosis {
        let matters = |it: &&Variable| it.bytes >= sum / 100;
        let shown = Vec::from_iter(variables.iter().take(VARIABLES_SHOWN).filter(matters));
        for variable in &shown {
            to.notes.push(self.describe(variable));
            to.excerpts.extend(excerpt(variable));
        }
        let own = |it: &Variable| Some(it.place.as_ref().filter(|it| it.header.is_none())?.line);
        to.kernel_line = variables.first().and_then(own).or(to.kernel_line);
        if let rest @ [_, ..] = &variables[shown.len()..] {
            let count = counted(rest.len() as u64, "smaller variable");
            to.notes.push(format!("{} in {count}", bytes(total(rest))));
        }
        let unnamed = sum.saturating_sub(total(variables));
        let remark = match self.unread {
            _ if sum == 0 => None,
            Some(Unread::NoClang) => Some("install clang, and clwhy names the variables"),
            Some(Unread::NoSource) => Some(
                "the program was not built from source here; `clwhy kernel FILE.cl` names the variables",
            ),
            Some(Unread::NoFrontEnd) => Some("`clwhy kernel FILE.cl` names the variables"),
            Some(Unread::Unreadable) => {
                Some("clang could not compile this source, so the variables are not named")
            }
            None if !self.footprint.certain => Some(
                "a vendor's compiler may read this source differently, and see other variables",
            ),
            None => None,
        };
        let added = "are in no variable: the driver's compiler adds them";
        let adds_much = self.unread.is_none() && unnamed > sum / 10;
        to.notes(remark.map(String::from))
            .note_if(adds_much, &format!("{} {added}", bytes(unnamed)))
    }

    fn describe(&self, variable: &Variable) -> String {
        let mut text = match variable.name.is_empty() {
            true => "a temporary".to_owned(),
            false => format!("`{}`", variable.declared),
        };
        let helper = (variable.function.iter()).filter(|it| **it != self.footprint.kernel);
        text.extend(helper.map(|function| format!(" in `{function}`")));
        // Otherwise its excerpt gives the place.
        if let Some(place) = variable.place.as_ref().filter(|it| it.text.is_empty()) {
            text += &format!(" at line {}", place.line);
            text.extend(place.header.iter().map(|header| format!(" of {header}")));
        }
        text += &format!(" takes {}", bytes(variable.bytes));
        if let Some(member) = &variable.member {
            let (declared, size) = (&member.declared, bytes(member.bytes));
            text += &format!("; its largest member, `{declared}`, has {size}");
        }
        text
    }
}

/// The largest variable, for a help text.
pub fn largest(variables: &[Variable]) -> String {
    match variables.first().filter(|it| !it.name.is_empty()) {
        Some(variable) => format!("`{}`", variable.name),
        None => "the largest array".into(),
    }
}

fn excerpt(variable: &Variable) -> Option<Excerpt> {
    let place = variable.place.as_ref().filter(|it| !it.text.is_empty())?;
    let (text, name) = (&place.text, &variable.name);
    let named = mentions(text, name).find(|it| !it.is_empty());
    Some(Excerpt {
        origin: place.header.clone().unwrap_or("kernel source".into()),
        line: place.line,
        text: text.clone(),
        marked: named.unwrap_or(text.len() - text.trim_start().len()..text.len()),
        remark: bytes(variable.bytes),
    })
}
