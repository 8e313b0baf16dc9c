//! Has the doctor explain why a program found no platform, no device or no context.

use super::attach;
use clwhy_model::rules::setup::{context_failed, device_not_found, platform_not_found};
use clwhy_model::rules::sweep::injected_failure;
use clwhy_report::{Finding, Severity};
use clwhy_sys::circumstances::Circumstances;

const DIAGNOSES_SHOWN: usize = 3;

#[derive(Default)]
pub struct Consultation {
    /// Those of the latest process that could not start OpenCL.
    circumstances: Circumstances,
    /// It takes as long as a kernel build, so it is made once, and only when it is wanted.
    diagnosis: Option<Vec<Finding>>,
}

pub fn is_missing_device(finding: &Finding) -> bool {
    finding.rule == device_not_found::PAGE.name
}

/// It accounts for a program that does not start. A sweep would take the doctor's time for a hang.
pub fn is_injected(finding: &Finding) -> bool {
    finding.rule == injected_failure::PAGE.name
}

/// These rules' own help is to run the doctor, which has just found nothing.
fn help_without_diagnosis(finding: &Finding) -> Option<String> {
    let hint = match &finding.rule {
        rule if rule == platform_not_found::PAGE.name && cfg!(windows) => {
            "OCL_ICD_ENABLE_TRACE=1 has the loader show what it tries"
        }
        rule if rule == platform_not_found::PAGE.name => {
            "LD_DEBUG=files shows why a library does not load"
        }
        rule if rule == context_failed::PAGE.name => {
            "look at the memory and the contexts that it already holds"
        }
        _ => return finding.help.clone(),
    };
    Some(format!(
        "OpenCL starts in a process of its own, so the cause likely lies in this one: {hint}"
    ))
}

impl Consultation {
    pub fn learn(&mut self, circumstances: Circumstances) {
        if circumstances != self.circumstances {
            (self.circumstances, self.diagnosis) = (circumstances, None);
        }
    }

    /// Adds the diagnosis to a finding that it may bear on.
    pub fn advise(&mut self, finding: &mut Finding) {
        const LEAD: &str = "the doctor finds";
        let rules = [
            platform_not_found::PAGE.name,
            device_not_found::PAGE.name,
            context_failed::PAGE.name,
        ];
        if !rules.contains(&finding.rule.as_str())
            || finding.notes.iter().any(|note| note.starts_with(LEAD))
        {
            return;
        }
        let diagnosis = self.diagnosis.get_or_insert_with(|| {
            clwhy_doctor::diagnose(&Circumstances {
                environment: attach::detached(&self.circumstances.environment),
                ..self.circumstances.clone()
            })
        });
        let is_grave = |it: &&Finding| it.severity > Severity::Note;
        let Some(first) = diagnosis.first() else {
            let note = format!("{LEAD} nothing wrong with the installation");
            finding.notes.push(note);
            finding.help = help_without_diagnosis(finding);
            return;
        };
        if is_grave(&first) {
            finding.cause = first.cause;
            finding.help = first.help.clone().or(finding.help.take());
        }
        let is_shown = |it: &&Finding| is_grave(it) || !is_grave(&first);
        for it in diagnosis.iter().filter(is_shown).take(DIAGNOSES_SHOWN) {
            let call = String::from_iter(it.call.iter().map(|call| format!("{call} ")));
            let heading = format!("{LEAD} [{}]: {call}{}", it.rule, it.message);
            let own_help = it.help.iter().filter(|_| it.help != finding.help);
            let lines = std::iter::once(heading).chain(it.notes.iter().chain(own_help).cloned());
            finding.notes.push(lines.collect::<Vec<_>>().join("\n"));
        }
    }
}
