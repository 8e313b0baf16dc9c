use super::left_at_exit::spell;
use crate::rules::handles::released_object::release_call;
use crate::rules::prelude::*;
use crate::{LiveObjects, ProcessEnd};
use clwhy_api::{Effect, Kind};

page! {
    /// One line keeps creating objects that the program drops and never releases.
    ///
    /// Each takes memory in the driver until the process ends, so a long run fails with an
    /// out-of-memory code at some unrelated call. Objects that the program comes back to, as in a pool
    /// or a cache, are no leak, and neither is what an interpreter leaves at its exit.
    "leak", [], ["clCreate*", "clEnqueue*", "clSVMAlloc", "cl*MemAllocINTEL"],
    setup: "cl_event done;",
    wrong: "for (int frame = 0; frame < 500; frame++)\n    clEnqueueMarkerWithWaitList(queue, 0, NULL, &done);",
    right: "for (int frame = 0; frame < 500; frame++) {\n    clEnqueueMarkerWithWaitList(queue, 0, NULL, &done);\n    clReleaseEvent(done);\n}",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Leak {
    objects: LiveObjects,
    end: ProcessEnd,
}

const MIB: u64 = 1 << 20;

/// Whether it is a leak in a process that ends so. The less that is known, the more it takes.
pub fn grows(it: &LiveObjects, end: ProcessEnd) -> bool {
    let repeats = it.count - it.distinct.saturating_sub(1).min(it.count);
    let dropped = it.used.min(repeats);
    let is_heavy = matches!(
        it.born.call.spec().effect,
        Effect::Creates(Kind::Context | Kind::Queue | Kind::Program)
    );
    let is_large = |least| it.bytes >= least;
    match end {
        // An event cannot serve a second command, so these are no pool.
        _ if it.is_kept => it.outlive_context && it.are_events() && repeats >= 100,
        _ if it.outlive_context => {
            (it.spans_run && repeats >= 16)
                || repeats >= 100
                || (repeats >= 4 && is_large(64 * MIB))
        }
        ProcessEnd::Orderly if is_heavy || !it.may_be_held => {
            it.spans_run
                && (dropped >= 64
                    || (repeats >= 16 && is_heavy)
                    || (dropped >= 16 && is_large(256 * MIB)))
        }
        _ => it.spans_run && (dropped >= 10_000 || (dropped >= 32 && is_large(1024 * MIB))),
    }
}

/// Of the objects that one line has created, by each path that leads there.
pub fn check<'a>(
    paths: impl IntoIterator<Item = &'a LiveObjects>,
    end: ProcessEnd,
) -> Result<(), Leak> {
    let mut leaks = paths.into_iter().filter(|it| grows(it, end));
    let Some(mut objects) = leaks.next().cloned() else {
        return Ok(());
    };
    leaks.for_each(|it| objects.merge(it));
    Err(Leak { objects, end })
}

fn remedy(call: CallId) -> String {
    let release = match call.spec().effect {
        Effect::Creates(kind) if let Some(release) = release_call(kind) => release.name(),
        _ if call.name().starts_with("clEnqueue") => {
            return "call clReleaseEvent on each after its last use, or pass NULL for `event`"
                .into();
        }
        _ if call == CallId::clCreateKernelsInProgram => "clReleaseKernel",
        _ if call.name().starts_with("clCreateSubDevices") => "clReleaseDevice",
        _ if call == CallId::clSVMAlloc => "clSVMFree",
        _ => "clMemFreeINTEL",
    };
    format!("call {release} on each after its last use, or create one before the loop and reuse it")
}

impl Rule for Leak {
    const CLASS: FaultClass = FaultClass::Likely;

    fn describe(&self) -> Diagnosis {
        let it = &self.objects;
        let is_partial = self.end == ProcessEnd::CutShort;
        let (at_least, count) = (if is_partial { "at least " } else { "" }, it.retained);
        let retained = format!("{count} of them were retained: each retain needs a release too");
        let outlive = "the program released their context, which stays alive as long as they do";
        let diagnosis = Diagnosis::new(format!("leaks {at_least}{}", spell(it)))
            .label("created here again and again, and never released")
            .note_if(!it.is_kept, "the program does not come back to the older ones, so their number grows for as long as it runs")
            .note_if(count > 0, &retained)
            .note_if(it.outlive_context, outlive)
            .help(remedy(it.born.call));
        match it.born.call.spec().effect {
            Effect::Pointer => diagnosis.in_sycl("call sycl::free on each after its last use, or allocate one before the loop and reuse it"),
            _ => diagnosis.in_sycl("the SYCL runtime holds these for objects of yours, such as queues, buffers and events: let those go out of scope, and wait for the queue now and then"),
        }
    }
}
