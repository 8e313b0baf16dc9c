//! A fault in words, with its places still as stack ids.

use crate::ids::Named;
use crate::{Site, StackId};
use clwhy_launch::lint::Spot;
use serde::{Deserialize, Serialize};
use std::ops::Range;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    /// Change the program.
    #[default]
    Bug,
    /// The program is right and something ran out.
    Exhausted,
    /// The installation or the driver.
    Environment,
    Unknown,
}

/// A wrapper whose users never write the C that a rule's help is put in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Binding {
    PyOpenCl,
    OpenClHpp,
    Sycl,
}

/// Recordings store this form, so a new field needs a default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Diagnosis {
    pub cause: Cause,
    /// Continues the sentence that the call's name begins.
    pub message: String,
    /// The few words that go under the call.
    pub label: Option<String>,
    pub notes: Vec<String>,
    pub help: Option<String>,
    /// Each takes the place of `help` for a call through its binding.
    pub helps_in: Vec<(Binding, String)>,
    /// The help suggests `--check-kernels`, which is no help in a run that has it.
    pub suggests_kernel_checks: bool,
    pub related: Vec<RelatedCall>,
    pub asides: Vec<RelatedCode>,
    pub kernel_name: Option<String>,
    pub kernel_line: Option<u32>,
    /// The included file that has that line.
    pub kernel_file: Option<String>,
    /// The kernel's SPIR-V has no line for the fault. [`Self::completed`] says so in the help.
    #[serde(skip)]
    pub lacks_kernel_line: bool,
    pub excerpts: Vec<Excerpt>,
    pub build_log: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RelatedCall {
    pub site: Site,
    pub message: String,
}

/// A related place that is no OpenCL call, such as a `free`. It is shown if it is in the user's code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RelatedCode {
    pub stack: StackId,
    pub message: String,
}

/// A line of kernel source or of build options, with a remark on some of its bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Excerpt {
    pub origin: String,
    pub line: u32,
    pub text: String,
    pub marked: Range<usize>,
    pub remark: String,
}

impl Excerpt {
    pub fn of(spot: &Spot, remark: &str) -> Self {
        Self {
            origin: spot.file.clone().unwrap_or("kernel source".into()),
            line: spot.line,
            text: spot.text.clone(),
            marked: spot.marked.clone(),
            remark: remark.into(),
        }
    }
}

impl Diagnosis {
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            ..Self::default()
        }
    }

    /// Once its rule has said all.
    pub fn completed(mut self) -> Self {
        if std::mem::take(&mut self.lacks_kernel_line) {
            let first = self.help.map_or("to".into(), |it| it + ". To");
            self.help = Some(first + " see the kernel's line and names, compile it with `-g`");
        }
        self
    }

    pub fn cause(self, cause: Cause) -> Self {
        Self { cause, ..self }
    }

    pub fn label(self, label: impl Into<String>) -> Self {
        let label = Some(label.into());
        Self { label, ..self }
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn notes(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.notes.extend(notes);
        self
    }

    pub fn note_if(self, applies: bool, note: &str) -> Self {
        self.notes(applies.then(|| note.into()))
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        let help = Some(help.into());
        Self { help, ..self }
    }

    pub fn in_python(mut self, help: impl Into<String>) -> Self {
        self.helps_in.push((Binding::PyOpenCl, help.into()));
        self
    }

    pub fn in_hpp(mut self, help: impl Into<String>) -> Self {
        self.helps_in.push((Binding::OpenClHpp, help.into()));
        self
    }

    pub fn in_sycl(mut self, help: impl Into<String>) -> Self {
        self.helps_in.push((Binding::Sycl, help.into()));
        self
    }

    pub fn excerpts(mut self, excerpts: impl IntoIterator<Item = Excerpt>) -> Self {
        self.excerpts.extend(excerpts);
        self
    }

    pub fn suggest_kernel_checks(mut self, help: &str) -> Self {
        self.suggests_kernel_checks = true;
        self.help(help)
    }

    /// Suits the help to a run with checks inside kernels.
    pub fn know_of_kernel_checks(&mut self) {
        if std::mem::take(&mut self.suggests_kernel_checks) {
            self.help = Some("the checks inside kernels skip each bad access that they see: look at what the summary lists as unchecked, at host arrays that are too small for a transfer, and for a kernel that runs very long or has large private arrays; --skip-kernel rules out the checks themselves".into());
        }
    }

    pub fn at(mut self, site: Site, message: impl Into<String>) -> Self {
        let message = message.into();
        self.related.push(RelatedCall { site, message });
        self
    }

    pub fn at_each(self, calls: impl IntoIterator<Item = (Site, impl Into<String>)>) -> Self {
        let add = |diagnosis: Self, (site, message)| diagnosis.at(site, message);
        calls.into_iter().fold(self, add)
    }

    pub fn aside(mut self, stack: StackId, message: impl Into<String>) -> Self {
        let message = message.into();
        self.asides.push(RelatedCode { stack, message });
        self
    }

    /// Points to where the object that the message is about was created.
    pub fn created(self, object: &Named) -> Self {
        match object.size {
            Some(size) => self.at(object.born, format!("created here, with {size} bytes")),
            None => self.at(object.born, format!("{} created here", object.what)),
        }
    }
}
