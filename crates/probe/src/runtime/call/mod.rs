//! A call in progress, and its stack.

mod host;

use crate::arch::Caller;
use crate::os;
use crate::runtime::driver::DriverRoute;
use crate::runtime::marks::{self, TracedCall};
use crate::runtime::python::Python;
use crate::runtime::{Thread, routes};
use clwhy_api::status::*;
use clwhy_api::{Address, CallId, Effect, Handle, Kind, Status, Words, param::Meaning};
use clwhy_channel::shared::Entry;
use clwhy_model::binding::Traits;
use clwhy_model::host::{CallOrigin, ProgramMemory};
use clwhy_model::{FindingId, StackId, injection};
use clwhy_sys::circumstances::Circumstances;
use clwhy_sys::limits::{self, Limit};
use std::cell::Cell;

pub struct CallInProgress<'a> {
    pub thread: &'static Thread,
    pub route: usize,
    pub id: CallId,
    pub entry: Entry<'a>,
    pub refuser: Cell<Refuser>,
    pub caller: &'a Caller,
    pub traced: Cell<TracedCall>,
    /// Once it is captured, and whether it has a script's frames.
    stack: Cell<Option<(StackId, bool)>>,
}

/// Who has refused a call.
#[derive(Clone, Copy, PartialEq)]
pub enum Refuser {
    Nobody,
    Rehearsal,
    Injection,
    Driver,
}

impl<'a> CallInProgress<'a> {
    #[inline(always)]
    pub fn new(
        thread: &'static Thread,
        route: usize,
        id: CallId,
        caller: &'a Caller,
        entry: Entry<'a>,
    ) -> Self {
        Self {
            thread,
            route,
            id,
            entry,
            refuser: Cell::new(Refuser::Nobody),
            caller,
            traced: Cell::new(TracedCall::UPCOMING),
            stack: Cell::new(None),
        }
    }

    /// For calls of the probe's own.
    #[inline]
    pub fn driver(&self) -> DriverRoute {
        DriverRoute {
            index: self.route,
            thread: Some(self.thread),
        }
    }

    pub fn words(&self) -> Words {
        self.caller.words(self.id)
    }

    /// As much of it as can be read. None if the call has none.
    pub fn wait_list(&self, words: &Words) -> Option<impl Iterator<Item = Handle>> {
        let list = self.id.spec().position(Meaning::WaitList)?;
        let (start, count) = (Address(words[list]), words[list - 1] as u32);
        let memory: &dyn ProgramMemory = self;
        Some(memory.words(start, count.into()).map(Handle))
    }

    /// The context of an object that the program still holds.
    pub fn live_context(&self, kind: Kind, object: u64) -> Option<Handle> {
        let (model, cache) = (&self.thread.process.model, &self.thread.cache);
        injection::live_context(model, cache, kind, Handle(object))
    }

    /// For a call that is too cheap to be worth a stack, the log's return address must do.
    #[inline(always)]
    pub fn note_stack_for_a_crash(&self) {
        self.thread.process.give_up_if_memory_is_short();
        if !matches!(
            self.id.spec().effect,
            Effect::Retains | Effect::Releases | Effect::Answers
        ) {
            self.stack();
        }
    }

    #[inline(never)]
    fn capture_first(&self) -> StackId {
        // Where the collector happens to free an event is not worth the time.
        if Python::may_exist() && self.id != CallId::clReleaseEvent {
            return self.capture(Python::enter(|| false));
        }
        self.keep_stack(self.native_stack(), false)
    }

    #[inline(always)]
    pub fn native_stack(&self) -> StackId {
        self.thread.stacks.capture(self.thread.process, self.caller)
    }

    #[inline(always)]
    fn keep_stack(&self, stack: StackId, has_script: bool) -> StackId {
        self.stack.set(Some((stack, has_script)));
        self.entry.note_stack(stack);
        stack
    }

    #[inline(never)]
    fn capture(&self, python: Option<Python>) -> StackId {
        let (process, native) = (self.thread.process, self.native_stack());
        match python {
            Some(python) => self.keep_stack(process.stack_with_script(native, &python), true),
            None => self.keep_stack(native, false),
        }
    }

    /// For a library that has let go of the interpreter's lock, and may hold one of its own.
    #[cold]
    fn add_traceback(&self, native: StackId) -> StackId {
        let process = self.thread.process;
        let Some(script) = Python::traceback() else {
            return native;
        };
        self.keep_stack(process.stack_with_traceback(native, script), true)
    }

    /// These hold no lock of their own while they have let go of the interpreter's.
    pub fn comes_straight_from_python(&self) -> bool {
        let stack = self.thread.process.shared.stack(self.native_stack());
        let mut libraries = stack.native.into_iter().filter_map(os::library_of);
        let first = libraries.find(|it| !os::is_loader(it)).unwrap_or_default();
        let foreign_calls = ["libffi", "/ffi-", "/_ctypes.", "/_cffi_backend."];
        Traits::of_module(&first).is_some_and(|it| !it.holds_locks)
            || clwhy_model::paths::has_any(&first, &foreign_calls)
    }

    /// Looks at bytes of the program's that lie in one page, if that can be read.
    pub fn with_page<R>(
        &self,
        from: Address,
        length: usize,
        look: impl FnOnce(&[u8]) -> R,
    ) -> Option<R> {
        // SAFETY: they lie in the page that has just been read.
        let bytes = || unsafe { std::slice::from_raw_parts(from.0 as *const u8, length) };
        (self.thread.read(from, &mut [0])).then(|| look(bytes()))
    }

    /// For a finding that is new.
    fn mark(&self, finding: FindingId) -> FindingId {
        marks::mark(self.thread.process, finding, self.traced.get());
        finding
    }

    /// Says whose limit a refused call has met, while another device is rehearsed.
    fn remark_on_refusal(&self, id: FindingId, status: Option<Status>) {
        const REAL: &str = "this refusal is the real driver's, and no part of the rehearsal";
        const NARROWED: &str = "so the real compiler offers only what both devices have";
        let is_build_failure = matches!(
            status,
            Some(CL_BUILD_PROGRAM_FAILURE | CL_COMPILE_PROGRAM_FAILURE)
        );
        let link = &self.thread.process.link;
        let Some(device) = &link.settings.rehearsal.device else {
            return;
        };
        let is_limit = |it: Status| {
            it.is_resource_error()
                || matches!(
                    it,
                    CL_INVALID_BUFFER_SIZE
                        | CL_INVALID_IMAGE_SIZE
                        | CL_INVALID_WORK_ITEM_SIZE
                        | CL_INVALID_WORK_GROUP_SIZE
                )
        };
        match self.refuser.get() {
            Refuser::Rehearsal => link.remark(id, || device.remark()),
            Refuser::Driver if status.is_some_and(is_limit) => link.remark(id, || REAL.into()),
            Refuser::Driver if is_build_failure && device.has_dump() => {
                link.remark(id, || format!("{}, {NARROWED}", device.remark()));
            }
            _ => {}
        }
    }

    pub fn circumstances(&self) -> Circumstances {
        let loader = os::library_of(routes::target(self.route, CallId::clGetPlatformIDs) as u64);
        // Without the executable, which comes first, the programs of a test suite share one diagnosis.
        let libraries = os::modules().into_iter().skip(1);
        Circumstances {
            loader: loader.filter(|path| os::is_loader(path)).map(Into::into),
            environment: std::env::vars_os().collect(),
            address_space_limit: limits::get(Limit::AddressSpace),
            libraries: libraries.map(|it| it.path.into()).collect(),
        }
    }
}
