//! Records the calls at which findings are first found.

use super::stream::RecordStream;
use super::{RECORDER, writer_of};
use crate::os;
use crate::runtime::Thread;
use crate::runtime::marks::TracedCall;
use clwhy_channel::trace::record;
use clwhy_model::lock;

pub fn put(mark: u64, call: TracedCall) {
    let Some(recorder) = RECORDER.get() else {
        return;
    };
    let put = |stream: &mut RecordStream| stream.put(record::FOUND, stream.now(), &[mark, call.0]);
    let thread = Thread::attached();
    if call == TracedCall::UPCOMING {
        thread.map(|it| (writer_of(it).unwrap_or_else(|| recorder.attach(it))).with_stream(put));
    } else if (thread
        .and_then(writer_of)
        .and_then(|it| it.with_stream(put)))
    .is_none()
    {
        // A launch's report may be judged on a thread of the driver's.
        let mut stream = lock(&recorder.threadless);
        if stream.is_none() {
            *stream = os::keeping_errno(|| RecordStream::open(&recorder.settings, recorder.key));
        }
        stream.as_mut().map(put);
    }
}
