//! Gives a draft its source lines, and so the form of a finding.

use super::kernel_line;
use crate::symbols::{self, Symbolizer};
use clwhy_channel::Draft;
use clwhy_model::Binding;
use clwhy_report::{Cause, Finding, Related, Severity};

const FOR_THE_AUTHOR: &str = "the fault is in the program, not in the machine: if it is someone else's, send them what --json FILE saves";

const REVERSED: &str = "these sizes and ids are in OpenCL's order, which is the reverse of SYCL's";

pub fn of_draft(symbolizer: &mut Symbolizer, draft: &Draft, severity: Severity) -> Finding {
    let diagnosis = &draft.diagnosis;
    let located = symbolizer.locate(&draft.stack);
    let binding = symbols::binding(&located.through);
    let mut finding = Finding {
        call: draft.call.map(|call| call.name().into()),
        stack: located.stack,
        through: located.through,
        ..Finding::new(&draft.rule, severity, diagnosis.clone())
    };
    finding.notes.extend(located.advice);
    if let Some((_, help)) = diagnosis.helps_in.iter().find(|it| Some(it.0) == binding) {
        finding.help = Some(help.clone());
    }
    let has_axes = |it: &String| it.starts_with("global size") && it.contains(" x ");
    if binding == Some(Binding::Sycl) && finding.notes.iter().any(has_axes) {
        finding.notes.push(REVERSED.into());
    }
    let aside_stacks = draft.related_stacks.iter().skip(diagnosis.related.len());
    for (aside, stack) in diagnosis.asides.iter().zip(aside_stacks) {
        let located = symbolizer.locate(stack);
        finding.related.extend(located.is_users.then_some(Related {
            message: aside.message.clone(),
            call: None,
            stack: located.stack,
        }));
    }
    for (place, stack) in diagnosis.related.iter().zip(&draft.related_stacks) {
        finding.related.push(Related {
            message: place.message.clone(),
            call: Some(place.site.call.name().into()),
            stack: symbolizer.locate(stack).stack,
        });
    }
    kernel_line::add_to(&mut finding);
    refer_to_author(&mut finding);
    finding
}

/// Its only place is in the kernel's file, which has this name.
pub fn of_replay(draft: &Draft, severity: Severity, source: &str) -> Finding {
    let mut finding = Finding::new(&draft.rule, severity, draft.diagnosis.clone());
    finding.call = draft.call.map(|call| call.name().into());
    let own = finding
        .excerpts
        .iter_mut()
        .filter(|it| it.origin == clwhy_report::Excerpt::KERNEL_SOURCE);
    own.for_each(|it| it.origin = source.into());
    finding
}

/// The user of a program without source cannot mend its errors.
pub(super) fn refer_to_author(finding: &mut Finding) {
    if finding.stack.first().is_some_and(|it| it.file.is_none())
        && (finding.severity, finding.cause) == (Severity::Error, Cause::Bug)
        && finding.notes.iter().all(|it| it != FOR_THE_AUTHOR)
    {
        finding.notes.push(FOR_THE_AUTHOR.into());
    }
}
