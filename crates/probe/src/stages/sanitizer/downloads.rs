//! Finds the elements that the host reads although no kernel has written them.

use super::Stage;
use super::reading::{Reading, Subject, Verdict};
use clwhy_model::lock;
use clwhy_model::rules::kernels::unwritten_output;

/// Reads the marks of the bytes that the call is about to hand to the host.
pub fn inspect(stage: Stage) -> Option<()> {
    let (scope, process, queue) = (stage.scope, stage.process, stage.words[0]);
    // The program may yet write the memory before it lets a gated command start.
    (stage.sanitizer.settings.deep && !scope.readbacks.has_gates()).then_some(())?;
    let download = stage.check.download()?;
    let marks = scope.shadows.marks_of(download.memory.storage.0)?;
    let writer = lock(&marks.writer).clone()?;
    let waits: Vec<_> = download.waits.iter().map(|it| it.0).collect();
    let (in_order, bytes) = (download.in_order, download.in_storage());
    let judge = move |marks: &[u8]| match unwritten_output::check(&download, &writer, marks) {
        Ok(()) => Verdict::Clean,
        Err(fault) => {
            process.report_accepted(vec![(download.site, (*fault).into())]);
            Verdict::Faulty
        }
    };
    let subject = Subject {
        buffer: marks.buffer.clone(),
        bytes,
        judge: Box::new(judge),
        spares: None,
        instrumented: None,
    };
    let reading = Reading::begin(&scope.driver, queue, None, &waits, subject)?;
    scope.readbacks.add(queue, in_order, reading);
    Some(())
}
