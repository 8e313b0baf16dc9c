//! A finding. The field names are the JSON that users store and parse.

mod diagnosis;
mod fingerprint;

use crate::kernel_name;
use clwhy_api::Status;
use clwhy_model::Cause;
use itertools::chain;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Harmless, such as a query that the program expects may fail.
    Note,
    /// Likely wrong, or works here and not elsewhere.
    Warning,
    /// Wrong, or failed for want of resources.
    #[default]
    Error,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Finding {
    pub rule: String,
    pub severity: Severity,
    pub cause: Cause,
    /// The call to change, which may be earlier than the one that reported the failure.
    pub call: Option<String>,
    /// What the driver answered, if it answered.
    #[cfg_attr(feature = "schema", schemars(with = "Option<i32>"))]
    pub status: Option<Status>,
    /// clwhy gave `status` in the driver's place.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub simulated: bool,
    pub count: u64,
    /// Continues the sentence that `call` begins; without a call it stands alone.
    pub message: String,
    #[serde(default)]
    pub notes: Vec<String>,
    /// The one of `notes` that belongs under the call in a source excerpt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    pub help: Option<String>,
    /// Innermost first, from the user's own line: the frames of wrappers are in `through`.
    #[serde(default)]
    pub stack: Vec<Frame>,
    /// The wrappers' frames between the OpenCL call and `stack`, innermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub through: Vec<Frame>,
    #[serde(default)]
    pub related: Vec<Related>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kernel: Option<KernelPlace>,
    /// Text that is in no file of the user's, such as kernel source or build options.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub excerpts: Vec<Excerpt>,
    /// The compiler's whole log.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub build_log: Option<String>,
    /// Later failures that this one caused.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub followers: Vec<Follower>,
    /// What a program that crashed or was stopped did last, oldest first within each thread.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub last_calls: Vec<RecentCall>,
    /// Of advice on speed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub saving: Option<Saving>,
    /// In a traced run: the number by which the trace knows the call at which it was first found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mark: Option<u64>,
    /// Tells this finding again in another run, after edits and in another checkout.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
}

impl Finding {
    /// As people are to read it. The stored form keeps the names that kernels really have.
    pub fn with_readable_names(&self) -> Self {
        let mut it = self.clone();
        let texts = chain!(
            [&mut it.message],
            &mut it.notes,
            &mut it.label,
            &mut it.help,
            it.related.iter_mut().map(|it| &mut it.message),
            it.excerpts.iter_mut().map(|it| &mut it.mark.message),
        );
        texts.for_each(|text| *text = kernel_name::readable_in(text));
        for name in it.kernel.iter_mut().flat_map(|it| &mut it.name) {
            *name = kernel_name::readable(name).into_owned();
        }
        it
    }

    /// The line in the kernel, unless an excerpt shows it.
    pub(crate) fn unquoted_kernel_line(&self) -> Option<u32> {
        let line = self.kernel.as_ref()?.line?;
        (self.excerpts.iter().all(|it| it.line != line)).then_some(line)
    }

    /// Who refused the call, and with what.
    pub(crate) fn refusal(&self) -> Option<String> {
        Some(match self.status.filter(|it| !it.is_success())? {
            status if self.simulated => format!("clwhy answered {status} in the driver's place"),
            status => format!("the driver answered {status}"),
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Frame {
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column: Option<u32>,
    /// The executable or library. A script's frame has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub module: Option<String>,
    /// The call's address within `module`, as `addr2line` takes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub offset: Option<u64>,
}

impl Frame {
    pub(crate) fn file_and_line(&self) -> Option<(&str, u32)> {
        self.file.as_deref().zip(self.line.filter(|&n| n > 0))
    }

    /// Its file, or else its module.
    pub(crate) fn home(&self) -> Option<&str> {
        self.file.as_deref().or(self.module.as_deref())
    }
}

/// What following a piece of advice would save. Times are in nanoseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Saving {
    /// An estimate.
    pub time: u64,
    /// The stretch of the run that the advice is about.
    pub from: u64,
    pub to: u64,
}

/// Another place that has a part in a finding.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Related {
    pub message: String,
    /// The OpenCL call made there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<String>,
    #[serde(default)]
    pub stack: Vec<Frame>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct KernelPlace {
    pub name: Option<String>,
    /// Counts from 1 in the source as the program passed it, or in `file`.
    pub line: Option<u32>,
    /// The included file that has the line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The one line in the user's files that has the same text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub likely_at: Option<Frame>,
}

/// One line of a text, with a remark on a part of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Excerpt {
    /// What the text is: `kernel source`, `build options` or a header's name.
    pub origin: String,
    pub line: u32,
    pub text: String,
    pub mark: Mark,
}

impl Excerpt {
    pub const KERNEL_SOURCE: &str = "kernel source";
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Mark {
    /// In bytes from the start of the line.
    pub start: usize,
    pub end: usize,
    pub message: String,
}

/// A call that failed only because an earlier one had.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Follower {
    pub call: String,
    #[cfg_attr(feature = "schema", schemars(with = "Option<i32>"))]
    pub status: Option<Status>,
    /// What became of a call that did not fail itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    pub count: u64,
    #[serde(default)]
    pub stack: Vec<Frame>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RecentCall {
    pub thread: u32,
    pub call: String,
    /// `name=value`, for each argument.
    pub arguments: Vec<String>,
    /// None for a call that was still in progress.
    #[cfg_attr(feature = "schema", schemars(with = "Option<i32>"))]
    pub status: Option<Status>,
    pub place: Option<Frame>,
}
