//! Gives a rule's words the form of a finding.

use super::{Excerpt, Finding, KernelPlace, Mark, Severity};
use clwhy_model::Diagnosis;
use itertools::chain;

impl Finding {
    /// With no call and no places in the host program: whoever has the stacks adds those.
    pub fn new(rule: &str, severity: Severity, diagnosis: Diagnosis) -> Self {
        let excerpts = diagnosis.excerpts.into_iter().map(|excerpt| Excerpt {
            origin: excerpt.origin,
            line: excerpt.line,
            text: excerpt.text,
            mark: Mark {
                start: excerpt.marked.start,
                end: excerpt.marked.end,
                message: excerpt.remark,
            },
        });
        let is_in_kernel = diagnosis.kernel_name.is_some() || diagnosis.kernel_line.is_some();
        Self {
            rule: rule.into(),
            severity,
            cause: diagnosis.cause,
            count: 1,
            message: diagnosis.message,
            notes: chain(diagnosis.label.clone(), diagnosis.notes).collect(),
            label: diagnosis.label,
            help: diagnosis.help,
            kernel: is_in_kernel.then_some(KernelPlace {
                name: diagnosis.kernel_name,
                line: diagnosis.kernel_line,
                file: diagnosis.kernel_file,
                likely_at: None,
            }),
            excerpts: excerpts.collect(),
            build_log: diagnosis.build_log,
            ..Self::default()
        }
    }
}
