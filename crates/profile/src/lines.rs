//! The lines of the program, each with one call and at most one kernel.

use clwhy_api::CallId::{self, *};
use clwhy_api::constants::CL_MEM_COPY_HOST_PTR;
use clwhy_api::{Effect, Kind};
use clwhy_report::{ActivityKind, Frame};
use clwhy_trace::{Call, CallLine, Object};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LineId(pub usize);

#[derive(PartialEq, Eq, Hash)]
pub struct Line {
    pub call: CallId,
    pub place: Rc<CallLine>,
    /// The first caller in another file, since helpers call one another. Otherwise the next.
    pub origin: Option<Frame>,
    pub kernel: Option<String>,
    pub kind: ActivityKind,
}

#[derive(Default)]
pub struct Lines {
    all: IndexSet<Line, FxBuildHasher>,
    /// By the address of a place, which is kept so that no other gets that address.
    known: FxHashMap<(usize, CallId, u64), (LineId, Rc<CallLine>)>,
}

/// An object's process, kind and number, which no other object of the run has.
pub type ObjectId = (u32, &'static str, u64);

pub fn id_of(call: &Call, object: &Object) -> ObjectId {
    (call.thread.process.number, object.noun, object.number)
}

/// The first argument: the queue of a command, or the context of a new object.
pub fn first_object(call: &Call) -> Option<&Rc<Object>> {
    Some(&call.used(*call.words().first()?)?.object)
}

pub fn launched_kernel(call: &Call) -> Option<&Rc<Object>> {
    let is_launch = matches!(call.id, clEnqueueNDRangeKernel | clEnqueueTask);
    Some(
        &call
            .used(*call.words().get(1).filter(|_| is_launch)?)?
            .object,
    )
}

pub fn copies_host_memory(call: &Call) -> bool {
    call.id.spec().effect == Effect::Creates(Kind::Mem)
        && (call.word("flags")).is_some_and(|it| it & CL_MEM_COPY_HOST_PTR != 0)
}

fn kind_of(call: &Call) -> ActivityKind {
    match call.id.core() {
        clEnqueueNDRangeKernel
        | clEnqueueTask
        | clEnqueueNativeKernel
        | clEnqueueCommandBufferKHR => ActivityKind::Kernels,
        clBuildProgram | clCompileProgram => ActivityKind::Builds,
        clFinish | clWaitForEvents => ActivityKind::Waiting,
        _ if call.id.spec().effect == Effect::Creates(Kind::Program) => ActivityKind::Builds,
        _ if call.is_command() || copies_host_memory(call) => ActivityKind::Transfers,
        _ => ActivityKind::OtherCalls,
    }
}

/// A call and where it is made.
pub type Place = (CallId, Rc<CallLine>);

fn origin(frames: &[Frame]) -> Option<&Frame> {
    let (first, callers) = frames.split_first()?;
    // A frame without a line says nothing beside one that has it.
    let mut callers = callers
        .iter()
        .filter(|it| it.file.is_some() || first.file.is_none());
    let home = |it: &Frame| (it.file.clone(), it.module.clone());
    (callers.clone().find(|it| home(it) != home(first))).or_else(|| callers.next())
}

impl Lines {
    pub fn place(&self, line: LineId) -> Place {
        (self[line].call, self[line].place.clone())
    }

    pub fn of(&mut self, call: &Call) -> LineId {
        let kernel = launched_kernel(call).and_then(|it| it.kernel_name());
        let key = (
            Rc::as_ptr(&call.place).addr(),
            call.id,
            FxBuildHasher.hash_one(kernel),
        );
        let add = || {
            let (index, _) = self.all.insert_full(Line {
                call: call.id,
                place: call.place.clone(),
                origin: origin(&call.place.frames).cloned(),
                kernel: kernel.map(Into::into),
                kind: kind_of(call),
            });
            (LineId(index), call.place.clone())
        };
        self.known.entry(key).or_insert_with(add).0
    }
}

impl std::ops::Index<LineId> for Lines {
    type Output = Line;

    fn index(&self, id: LineId) -> &Line {
        &self.all[id.0]
    }
}
