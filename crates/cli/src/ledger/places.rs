//! Gives a draft its source lines, and so the form of a finding.

use crate::symbols::{CodeAddress, Located, Symbolizer};
use clwhy_channel::{Draft, PlacedStack};
use clwhy_model::Diagnosis;
use clwhy_report::{Cause, Excerpt, Finding, Frame, KernelPlace, Mark, Related, Severity};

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
        Finding {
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
            }),
            excerpts: excerpts.collect(),
            build_log,
            ..Finding::default()
        }
    }
}
