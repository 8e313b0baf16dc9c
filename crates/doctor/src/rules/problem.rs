//! A fault in words, before it is known how much it matters on this machine.

use crate::Examination;
use clwhy_api::Status;
use clwhy_model::rule::{Cause, Diagnosis, FaultClass, Page, Rule};
use clwhy_report::{Finding, Severity, plain};

pub struct Problem {
    pub page: &'static Page,
    pub class: FaultClass,
    pub words: Diagnosis,
    /// What the driver answered.
    pub status: Option<Status>,
}

impl Problem {
    pub fn new(page: &'static Page, fault: &impl Rule) -> Self {
        Self {
            page,
            class: fault.class(),
            words: fault.describe(),
            status: None,
        }
    }

    /// Makes this symptom a problem of the rule that is its cause.
    pub fn put_down_to(&mut self, cause: &Self) {
        self.page = cause.page;
        self.words.message += &format!(": {}", cause.words.message);
        self.words.help.clone_from(&cause.words.help);
        if self.class != FaultClass::Wrong {
            self.class = cause.class;
        }
    }

    /// Whether it is enough to leave a machine without a working device.
    pub fn explains_failure(&self) -> bool {
        matches!(self.class, FaultClass::Wrong | FaultClass::Forbidden)
    }

    /// Whether some device works takes the place of a driver's answer to a call.
    pub fn finding(mut self, a_device_works: bool, failure_is_explained: bool) -> Finding {
        let severity = match self.class {
            // It costs a driver.
            FaultClass::Forbidden if a_device_works => Severity::Warning,
            // It is normal, unless nothing else explains having no device.
            FaultClass::Suspect if a_device_works => Severity::Note,
            FaultClass::Suspect if failure_is_explained => Severity::Warning,
            FaultClass::Likely => Severity::Warning,
            FaultClass::Harmless => Severity::Note,
            _ => Severity::Error,
        };
        let texts = self.words.notes.iter_mut().chain(&mut self.words.help);
        for text in texts.chain([&mut self.words.message]) {
            *text = plain(text).into_owned();
        }
        let words = self.words.cause(Cause::Environment);
        Finding {
            status: self.status,
            ..Finding::new(self.page.name, severity, words)
        }
    }
}

/// Of a fault that costs a GPU which is there.
pub fn lost_gpu(examination: &Examination) -> FaultClass {
    match examination.working_devices().any(|it| it.is_gpu()) {
        true => FaultClass::Likely,
        false => FaultClass::Wrong,
    }
}

#[derive(Default)]
pub struct Problems(pub Vec<Problem>);

impl Problems {
    pub fn add(&mut self, faults: impl IntoIterator<Item: Into<Problem>>) {
        self.0.extend(faults.into_iter().map(Into::into));
    }
}

/// The first fault that any of these checks finds.
macro_rules! first {
    ($($check:expr),+ $(,)?) => { None$(.or_else(|| $check.map(Problem::from)))+ };
}
pub(super) use first;
