//! What rules write their findings with.

use crate::examination::{Driver, Examination};
use crate::run::Run;
use crate::vendors::Source;
use clwhy_api::Status;
use clwhy_model::Page;
use clwhy_report::{Cause, Finding, Severity, plain};
use std::ffi::OsStr;

/// Declares a rule's page from its doc comment.
macro_rules! page {
    ($(#[doc = $line:literal])* $page:ident = $name:literal $(, $status:ident)*) => {
        $(#[doc = $line])*
        pub static $page: clwhy_model::Page = clwhy_model::Page {
            name: $name,
            lines: &[$($line),*],
            statuses: &[$(clwhy_api::status::$status),*],
            calls: &[],
            example: None,
        };
    };
}
pub(super) use page;

/// How much a finding matters, which can depend on what else the machine has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weight {
    /// Programs run into it whatever else works.
    Fatal,
    /// It costs a GPU that is there: an error if no other GPU works, else a warning.
    LostGpu,
    /// It costs a driver: an error if no device works, else a warning.
    Loss,
    /// Normal beside a working device, and an error only where nothing else explains having none.
    Idle,
    Warning,
    Note,
}

pub struct Draft {
    finding: Finding,
    weight: Weight,
}

/// A cause that lies behind a driver's symptom.
pub struct Reason {
    pub page: &'static Page,
    /// Continues the symptom's sentence after a colon.
    pub because: String,
    pub help: String,
    pub weight: Weight,
}

impl Reason {
    pub fn new(page: &'static Page, because: String, help: String) -> Self {
        let weight = Weight::Loss;
        Self {
            page,
            because,
            help,
            weight,
        }
    }
}

impl Draft {
    pub fn new(page: &Page, weight: Weight, message: String) -> Self {
        let finding = Finding {
            rule: page.name.into(),
            cause: Cause::Environment,
            count: 1,
            message,
            ..Finding::default()
        };
        Self { finding, weight }
    }

    pub fn note(self, note: impl Into<String>) -> Self {
        self.notes([note.into()])
    }

    pub fn notes(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.finding.notes.extend(notes);
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.finding.help = Some(help.into());
        self
    }

    pub fn status(mut self, status: Option<Status>) -> Self {
        self.finding.status = status;
        self
    }

    pub fn build_log(mut self, log: Option<&String>) -> Self {
        self.finding.build_log = log.cloned();
        self
    }

    /// Makes this symptom a finding about its cause.
    pub fn because(mut self, reason: Reason) -> Self {
        self.finding.rule = reason.page.name.into();
        self.finding.message += &format!(": {}", reason.because);
        if self.weight != Weight::Fatal {
            self.weight = reason.weight;
        }
        self.help(reason.help)
    }

    pub fn explains_total_failure(&self) -> bool {
        matches!(self.weight, Weight::Fatal | Weight::LostGpu | Weight::Loss)
    }

    pub fn is_of(&self, page: &Page) -> bool {
        self.finding.rule == page.name
    }

    pub fn finish(self, examination: &Examination, failure_is_explained: bool) -> Finding {
        let a_device_works = examination.working_devices() > 0;
        let mut finding = self.finding;
        finding.severity = match self.weight {
            Weight::LostGpu if examination.has_working_gpu() => Severity::Warning,
            Weight::Fatal | Weight::LostGpu => Severity::Error,
            Weight::Note => Severity::Note,
            Weight::Idle if a_device_works => Severity::Note,
            Weight::Warning => Severity::Warning,
            Weight::Loss if a_device_works => Severity::Warning,
            Weight::Idle if failure_is_explained => Severity::Warning,
            Weight::Loss | Weight::Idle => Severity::Error,
        };
        let texts = [&mut finding.message].into_iter().chain(&mut finding.notes);
        for text in texts.chain(&mut finding.help) {
            *text = plain(text).into_owned();
        }
        finding
    }
}

/// A word as a shell takes it.
pub fn quoted(word: impl AsRef<OsStr>) -> String {
    let word = word.as_ref().to_string_lossy();
    shlex::try_quote(&word).unwrap_or_default().into_owned()
}

/// `libpocl.so.2 (pocl.icd)`
pub fn title(driver: &Driver) -> String {
    let name = |path: &std::path::Path| {
        path.file_name()
            .unwrap_or(path.as_os_str())
            .display()
            .to_string()
    };
    let library = name(driver.registration.meant());
    match &driver.registration.source {
        Source::File(file) => format!("{library} ({})", name(file)),
        Source::Variable(variable) => format!("{library} ({variable})"),
        Source::Loader | Source::Nothing => library,
    }
}

/// Where a library is, and what names it.
pub fn origin(driver: &Driver) -> Option<String> {
    let file = driver.file.as_ref()?.display();
    Some(match &driver.registration.source {
        Source::File(vendor_file) => format!("{} leads to {file}", vendor_file.display()),
        Source::Variable(variable) => format!("{variable} leads to {file}"),
        Source::Loader | Source::Nothing => format!("the library is {file}"),
    })
}

/// How to stop loading it, to follow "or" in a help text.
pub fn disable(driver: &Driver) -> String {
    match &driver.registration.source {
        Source::File(file) => {
            let file = quoted(file);
            format!(
                "stop loading it (`{}mv {file} {file}.disabled`)",
                sudo(&file)
            )
        }
        Source::Variable(variable) => format!("take it out of {variable}"),
        Source::Loader | Source::Nothing => "remove it".into(),
    }
}

/// What goes before a command that changes this path.
pub fn sudo(path: impl AsRef<std::path::Path>) -> &'static str {
    let is_systems = ["/etc", "/usr", "/opt"]
        .iter()
        .any(|top| path.as_ref().starts_with(top));
    if is_systems { "sudo " } else { "" }
}

/// Why the dynamic linker did not open a trial's library.
pub fn linker_says(run: &Run) -> Option<String> {
    let refusal = run.seen.refusal.as_ref()?;
    Some(format!("the dynamic linker says: {refusal}"))
}

/// The last lines that a trial printed.
pub fn printed(run: &Run) -> Vec<String> {
    const LINES: usize = 4;
    const WIDTH: usize = 300;
    let lines = run
        .printed
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty());
    let mut lines: Vec<_> = lines.rev().take(LINES).collect();
    lines.reverse();
    lines.dedup();
    let note = |line: &&str| {
        format!(
            "it printed: {}",
            line.chars().take(WIDTH).collect::<String>()
        )
    };
    lines.iter().map(note).collect()
}

/// The step that a trial was cut short in, to follow a verb.
pub fn during(run: &Run) -> String {
    match run.step.as_str() {
        crate::trial::LOADING => "while loading (dlopen)".into(),
        "starting" => "before any OpenCL call".into(),
        step => format!("in {step}"),
    }
}
