//! The answer to a question, as data. Its JSON form is this structure.

use super::knowledge::{self, CodeMeaning, LibraryCode};
use super::question::{Question, Subject};
use clwhy_api::{CallId, Status};
use clwhy_model::Page;
use clwhy_supervisor::policy::pages_by_name;
use serde::Serialize;

const VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Explanation {
    version: u32,
    #[serde(flatten)]
    pub(super) about: About,
    /// The rules that bear on the subject.
    pub(super) rules: Vec<RuleSummary>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum About {
    Rules,
    Rule(RuleText),
    Status(Explained),
    Call {
        call: CallFacts,
        statuses: Vec<Answered>,
    },
}

#[derive(Serialize)]
pub struct RuleSummary {
    pub name: &'static str,
    pub summary: String,
}

#[derive(Serialize)]
pub struct RuleText {
    pub name: &'static str,
    pub text: String,
    pub statuses: Vec<NamedCode>,
    pub calls: &'static [&'static str],
    pub example: Option<ExampleText>,
}

#[derive(Serialize)]
pub struct ExampleText {
    pub setup: String,
    pub wrong: String,
    pub right: String,
}

#[derive(Serialize)]
pub struct NamedCode {
    pub status: Status,
    pub name: Option<&'static str>,
}

#[derive(Serialize)]
pub struct CallFacts {
    pub name: &'static str,
    pub origin: String,
    /// Whether a code with no conditions is one that the specification does not give the call.
    pub complete: bool,
}

#[derive(Serialize)]
pub struct Explained {
    #[serde(flatten)]
    pub code: NamedCode,
    /// None for a code that only a library has.
    #[serde(flatten)]
    pub meaning: Option<CodeMeaning>,
    pub libraries: Vec<LibraryCode>,
    pub call: Option<CallFacts>,
    pub conditions: Vec<&'static str>,
}

#[derive(Serialize)]
pub struct Answered {
    #[serde(flatten)]
    pub code: NamedCode,
    pub conditions: Vec<&'static str>,
}

impl Explanation {
    pub fn to(Question { subject, call }: Question) -> Self {
        let answered = |(status, conditions): (Status, _)| Answered {
            code: status.into(),
            conditions,
        };
        let about = match (subject, call) {
            (None, None) => About::Rules,
            (None, Some(call)) => About::Call {
                call: call.into(),
                statuses: knowledge::codes_of(call).map(answered).collect(),
            },
            (Some(Subject::Rule(page)), _) => About::Rule(page.into()),
            (Some(Subject::Code(status)), _) => About::Status(Explained {
                code: status.into(),
                meaning: knowledge::meaning(status),
                libraries: knowledge::library_codes()
                    .filter(|code| code.status == status)
                    .collect(),
                call: call.map(CallFacts::from),
                conditions: call.map_or_else(Vec::new, |call| knowledge::conditions(status, call)),
            }),
        };
        let bears = |page: &&Page| match subject {
            Some(Subject::Rule(_)) => false,
            Some(Subject::Code(status)) if !page.statuses.contains(&status) => false,
            _ => call.is_none_or(|call| page.applies_to(call.name())),
        };
        let pages = pages_by_name().into_iter().filter(bears);
        let rules = pages.map(|page| RuleSummary {
            name: page.name,
            summary: page.summary(),
        });
        Self {
            version: VERSION,
            about,
            rules: rules.collect(),
        }
    }
}

impl From<Status> for NamedCode {
    fn from(status: Status) -> Self {
        Self {
            status,
            name: status.name(),
        }
    }
}

impl From<CallId> for CallFacts {
    fn from(call: CallId) -> Self {
        Self {
            name: call.name(),
            origin: call.spec().origin.to_string(),
            complete: knowledge::is_complete(call),
        }
    }
}

impl From<&Page> for RuleText {
    fn from(page: &Page) -> Self {
        Self {
            name: page.name,
            text: page.text(),
            statuses: page.statuses.iter().map(|&status| status.into()).collect(),
            calls: page.calls,
            example: page.example.as_ref().map(|example| ExampleText {
                setup: unindented(example.setup),
                wrong: unindented(example.wrong),
                right: unindented(example.right),
            }),
        }
    }
}

/// Takes off the indentation that a string's later lines have from the Rust source around them.
fn unindented(code: &str) -> String {
    let (first, rest) = code.split_once('\n').unwrap_or((code, ""));
    let code = format!("{first}\n{}", textwrap::dedent(rest));
    code.trim().to_owned()
}
