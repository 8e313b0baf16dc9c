use super::WAITS;
use crate::rules::prelude::*;

page! {
    /// The program exits without having waited for a non-blocking read.
    ///
    /// Whatever it took from the destination may have been there before the read. `clFlush` does not
    /// wait, and neither does releasing the queue, the event or the buffer.
    "read-not-awaited", [], ["clEnqueueRead*", "clEnqueueSVM*"],
    setup: "cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 400, host, NULL);\nclEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 400, host, 0, NULL, NULL);",
    wrong: "clFlush(queue);\nreturn host[0];",
    right: "clFinish(queue);\nreturn host[0];",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReadNotAwaited {
    pub size: u64,
}

impl Rule for ReadNotAwaited {
    fn describe(&self) -> Diagnosis {
        Diagnosis::new(format!(
            "starts a non-blocking read of {} that is never waited for",
            bytes(self.size)
        ))
        .label("the program exits with no wait, so it likely used bytes that had not arrived")
        .help(format!(
            "make the call blocking (CL_TRUE), or use the result only after {WAITS}"
        ))
    }

    fn stance(&self) -> Stance {
        Stance::Likely
    }
}
