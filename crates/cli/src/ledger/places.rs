//! Gives a draft its source lines, and so the form of a finding.

use super::kernel_line;
use crate::symbols::{self, CodeAddress, Located, Symbolizer};
use clwhy_channel::{Draft, PlacedStack};
use clwhy_model::Diagnosis;
use clwhy_report::{Cause, Excerpt, Finding, Frame, KernelPlace, Mark, Related, Severity};

const FOR_THE_AUTHOR: &str = "the fault is in the program, not in the machine: if it is someone else's, send them what --json FILE saves";

#[derive(Default)]
pub struct Places(Symbolizer);

impl Places {
    pub fn locate(&mut self, stack: &PlacedStack) -> Located {
        let native = stack.native.iter().map(|(module, offset)| CodeAddress {
            module: module.into(),
            offset: *offset,
        });
        let script = stack.script.iter().map(|frame| Frame {
            function: Some(frame.function.clone()),
            file: Some(frame.file.clone()),
            line: Some(frame.line),
            ..Frame::default()
        });
        self.0.locate(&native.collect::<Vec<_>>(), script.collect())
    }

    pub fn finding(&mut self, draft: &Draft, severity: Severity) -> Finding {
        let Diagnosis {
            cause,
            message,
            label,
            notes,
            help,
            helps_in,
            related,
            asides,
            kernel_name,
            kernel_line,
            kernel_file,
            excerpts,
            build_log,
            suggests_kernel_checks: _,
        } = draft.diagnosis.clone();
        let Located {
            through,
            stack,
            advice,
            ..
        } = self.locate(&draft.stack);
        let binding = symbols::binding(&through);
        let in_binding = helps_in.into_iter().find(|it| Some(it.0) == binding);
        let help = in_binding.map(|it| it.1).or(help);
        let mut elsewhere = Vec::new();
        for (aside, stack) in asides
            .into_iter()
            .zip(draft.related_stacks.iter().skip(related.len()))
        {
            let located = self.locate(stack);
            elsewhere.extend(located.is_users.then_some(Related {
                message: aside.message,
                call: None,
                stack: located.stack,
            }));
        }
        let related = related
            .into_iter()
            .zip(&draft.related_stacks)
            .map(|(place, stack)| Related {
                message: place.message,
                call: Some(place.site.call.name().into()),
                stack: self.locate(stack).stack,
            });
        let excerpts = excerpts.into_iter().map(|excerpt| Excerpt {
            origin: excerpt.origin,
            line: excerpt.line,
            text: excerpt.text,
            mark: Mark {
                start: excerpt.marked.start,
                end: excerpt.marked.end,
                message: excerpt.remark,
            },
        });
        let mut finding = Finding {
            rule: draft.rule.clone(),
            severity,
            cause: match cause {
                clwhy_model::Cause::Bug => Cause::Bug,
                clwhy_model::Cause::Exhausted => Cause::Exhausted,
                clwhy_model::Cause::Environment => Cause::Environment,
                clwhy_model::Cause::Unknown => Cause::Unknown,
            },
            call: draft.call.map(|call| call.name().into()),
            count: 1,
            message,
            notes: label.iter().cloned().chain(notes).chain(advice).collect(),
            label,
            help,
            stack,
            through,
            related: elsewhere.into_iter().chain(related).collect(),
            kernel: (kernel_name.is_some() || kernel_line.is_some()).then_some(KernelPlace {
                name: kernel_name,
                line: kernel_line,
                file: kernel_file,
                likely_at: None,
            }),
            excerpts: excerpts.collect(),
            build_log,
            ..Finding::default()
        };
        let likely_at = kernel_line::find(&finding);
        if let Some(kernel) = &mut finding.kernel {
            kernel.likely_at = likely_at;
        }
        refer_to_author(&mut finding);
        finding
    }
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
