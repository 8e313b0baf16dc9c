use super::WAITS;
use crate::StackId;
use crate::rules::prelude::*;

page! {
    /// The program uses the result of a non-blocking read or map before any wait, or exits with no wait.
    ///
    /// Whatever it took from the destination may have been there before the read. `clFlush` does not
    /// wait, and neither does releasing the queue, the event or the buffer.
    "read-not-awaited", [], ["clEnqueueRead*", "clEnqueueMapBuffer", "clEnqueueSVM*"],
    setup: "cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 400, host, NULL);\nclEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 400, host, 0, NULL, NULL);",
    wrong: "clFlush(queue);\nreturn host[0];",
    right: "clFinish(queue);\nreturn host[0];",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ReadNotAwaited {
    Never {
        size: u64,
    },
    Used {
        size: u64,
        maps: bool,
        used: StackId,
    },
}

impl Rule for ReadNotAwaited {
    fn describe(&self) -> Diagnosis {
        match *self {
            Self::Never { size } => Diagnosis::new(format!(
                "starts a non-blocking read of {} that is never waited for",
                bytes(size)
            ))
            .label("the program exits with no wait, so it likely used bytes that had not arrived"),
            Self::Used { size, maps, used } => Diagnosis::new(format!(
                "starts a non-blocking {} of {} whose memory is used before anything waits for it",
                if maps { "map" } else { "read" },
                bytes(size)
            ))
            .label("returns before the bytes have arrived")
            .aside(used, "the program reads or writes that memory here"),
        }
        .help(format!(
            "make the call blocking (CL_TRUE), or use the result only after {WAITS}"
        ))
.in_python("pass is_blocking=True, or call .wait() on the event that it returns before you use the array")
    }

    fn class(&self) -> FaultClass {
        FaultClass::Likely
    }
}
