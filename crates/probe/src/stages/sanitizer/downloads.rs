//! Finds the elements that the host reads although no kernel has written them.

use super::Stage;
use super::readback::{ReadRequest, Readback, Verdict};
use crate::runtime::driver::Commands;
use crate::runtime::report_accepted_of;
use clwhy_model::in_kernel;
use clwhy_model::rules::kernels::unwritten_output;

/// Reads the marks of the bytes that the call is about to hand to the host.
pub fn inspect(stage: Stage) {
    let (context, process, queue) = (stage.context, stage.process, stage.queue());
    // The program may yet write the memory before it lets a gated command start.
    if stage.sanitizer.settings.checks.deep
        && !context.readbacks.has_gates()
        && let Some(download) = in_kernel::download(stage.check)
        && let Some(marks) = context.shadows.marks_of(download.memory.storage)
        && let Some(writer) = marks.writer()
    {
        let (waits, call) = (download.waits.clone(), stage.call.traced.get());
        let (in_order, bytes) = (download.in_order, download.in_storage());
        let judge = move |marks: &[u8]| match unwritten_output::check(&download, &writer, marks) {
            Ok(()) => Verdict::Clean,
            Err(fault) => {
                report_accepted_of(process, call, vec![(download.site, (*fault).into())]);
                Verdict::Faulty
            }
        };
        let subject = ReadRequest {
            bytes,
            ..ReadRequest::new(marks.buffer.clone(), 0, judge)
        };
        let commands = Commands::new(stage.driver(), queue, &waits);
        if let Some(readback) = Readback::begin(commands, None, subject) {
            context.readbacks.add(queue, in_order, readback);
        }
    }
}
