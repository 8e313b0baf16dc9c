use super::wording;
use crate::rules::prelude::*;
use clwhy_launch::lint::{Lint, LintKind};

page! {
    /// Clang warns of something in a kernel's source.
    ///
    /// `clwhy kernel` shows these, since drivers keep their warnings in a log that programs seldom print. One
    /// about something that is unused, or about style, is only a note.
    "compiler-warning", [], [],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CompilerWarning(Lint);

pub fn check(lint: &Lint) -> Option<CompilerWarning> {
    matches!(lint.kind, LintKind::Warning(_)).then(|| CompilerWarning(lint.clone()))
}

impl Rule for CompilerWarning {
    fn class(&self) -> FaultClass {
        const STYLE: [&str; 6] = [
            "-Wunused-variable",
            "-Wunused-but-set",
            "-Wunused-const",
            "-Wunused-l",
            "-op-parentheses",
            "-Wself-assign",
        ];
        match &self.0.kind {
            LintKind::Warning(flag) if STYLE.iter().any(|it| flag.contains(it)) => {
                FaultClass::Harmless
            }
            _ => FaultClass::Likely,
        }
    }

    fn describe(&self) -> Diagnosis {
        let flag = if let LintKind::Warning(flag) = &self.0.kind {
            flag
        } else {
            ""
        };
        wording::describe(&self.0).note(format!("this is clang's warning {flag}"))
    }
}
