//! Failures that a program may have meant to risk.
//!
//! Programs find out what a device can do by trying: they create an image or build a kernel, and
//! fall back if that fails. Such a failure is an error only once it turns out to matter.

use super::{Slot, Triage, finding::refer_to_author};
use clwhy_api::{CallId, Effect};
use clwhy_channel::Draft;
use clwhy_model::rules::general::bad_pointer;
use clwhy_model::rules::handles::{released_object, unknown_handle, wrong_handle_kind};
use clwhy_model::rules::host_memory::host_overflow;
use clwhy_model::rules::process::used_after_fork;
use clwhy_model::rules::sweep::injected_failure;
use clwhy_report::Severity;

pub(super) const UNUSED: &str = "the program may be trying this out, so it is an error only if a later call uses its result or the program fails";

/// Whether the fault is that of a creation, a build or a query, which a driver refuses safely.
pub(super) fn is_attempt(draft: &Draft) -> bool {
    use CallId::*;
    // A stray handle or pointer is no question to the driver: the next one may crash on it.
    let never = [
        &bad_pointer::PAGE,
        &released_object::PAGE,
        &unknown_handle::PAGE,
        &wrong_handle_kind::PAGE,
        &host_overflow::PAGE,
        &used_after_fork::PAGE,
        &injected_failure::PAGE,
    ];
    let tries = |call: CallId| {
        matches!(call.spec().effect, Effect::Creates(_) | Effect::Answers)
            || matches!(
                call,
                clBuildProgram
                    | clCompileProgram
                    | clGetPlatformIDs
                    | clGetDeviceIDs
                    | clGetDeviceIDsFromVA_APIMediaAdapterINTEL
                    | clGetSupportedImageFormats
                    | clCreateSubDevices
                    | clCreateSubDevicesEXT
                    | clCreateKernelsInProgram
                    | clSVMAlloc
                    | clHostMemAllocINTEL
                    | clDeviceMemAllocINTEL
                    | clSharedMemAllocINTEL
            )
    };
    draft.call.is_some_and(tries) && never.iter().all(|page| page.name != draft.rule)
}

impl Triage {
    /// Whether the finding is less than an error only because nothing has come of it yet.
    pub fn is_tentative(&self, index: usize) -> bool {
        self.tentative.contains(&index)
    }

    /// A program or a test has failed after these findings, which are in the order that they arose.
    pub fn blame(&mut self, indices: impl IntoIterator<Item = usize>) {
        let tentative = indices.into_iter().filter(|it| self.is_tentative(*it));
        // A question that is answered no raises an exception, so only the last can have ended it.
        let (mut questions, attempts): (Vec<_>, Vec<_>) =
            tentative.partition(|it| self.findings[*it].severity == Severity::Note);
        for finding in attempts.into_iter().chain(questions.pop()) {
            self.make_an_error(finding);
            self.news.push(Slot::of(finding));
        }
    }

    pub(super) fn make_an_error(&mut self, index: usize) {
        self.tentative.remove(&index);
        let finding = &mut self.findings[index];
        finding.severity = Severity::Error;
        finding.notes.retain(|note| note != UNUSED);
        refer_to_author(finding);
    }
}
