use super::WAITS;
use crate::StackId;
use crate::rules::prelude::*;
use crate::state::host_memory::{Delivery, HostMemory, Transfer};
use std::sync::atomic::Ordering::Relaxed;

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

pub fn check_at_exit(transfer: &Transfer, memory: &HostMemory) -> Result<(), ReadNotAwaited> {
    let is_unawaited = transfer.fills && !transfer.awaited && transfer.is_in_flight(memory);
    let size = transfer.region.size();
    fault_if(is_unawaited, || ReadNotAwaited::Never { size })
}

/// The program has `used` memory that a command was to deliver.
pub fn check_use(
    delivery: &Delivery,
    memory: &HostMemory,
    used: impl FnOnce() -> StackId,
) -> Result<(), ReadNotAwaited> {
    // Nobody has seen the end even now, so nobody had at the time of the use. Only a destructor
    // callback could have told of it unseen.
    let is_early = delivery.command.is_in_flight() && !memory.destructors_exist.load(Relaxed);
    fault_if(is_early, || ReadNotAwaited::Used {
        size: delivery.range.end - delivery.range.start,
        maps: delivery.maps,
        used: used(),
    })
}

impl Rule for ReadNotAwaited {
    const CLASS: FaultClass = FaultClass::Likely;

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
        .in_sycl("call .wait() on the copy's event, or on its queue, before you use the result")
        .in_python("pass is_blocking=True, or call .wait() on the event that it returns before you use the array")
    }
}
