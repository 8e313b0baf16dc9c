//! What the model asks of the process, answered for a call in progress.

use super::{CallInProgress, Refuser};
use crate::os;
use crate::runtime::python::Python;
use crate::runtime::reporting::folded;
use crate::runtime::{Process, driver, heap};
use clwhy_api::constants::CL_DEVICE_TYPE_ALL;
use clwhy_api::{Address, CallId, Functions, Handle, Status};
use clwhy_channel::{Answer, Compiler, Message};
use clwhy_launch::footprint::{Footprint, Unread};
use clwhy_launch::program::{Digest, NoSource, Recipe};
use clwhy_launch::signature::Signature;
use clwhy_launch::withheld::Need;
use clwhy_model::host::{AddressSpace, CallOrigin, Driver, Lift, Machine, ProgramMemory, Sources};
use clwhy_model::{
    Build, CardQuestion, DeferredCheck, Fault, FaultClass, FindingId, Frame, Gauge, HeapBlock,
    LiveObjects, RehearsedDevice, Reporter, Site, SkippedCheck, StackId, Surroundings, ThreadId,
    Variable, Wait, Watchpoint,
};

impl ProgramMemory for CallInProgress<'_> {
    fn read(&self, from: Address, into: &mut [u8]) -> bool {
        self.thread.read(from, into)
    }

    fn word(&self, at: Address) -> Option<u64> {
        self.thread.word(at.0)
    }

    fn hash(&self, from: Address, length: usize) -> Option<u64> {
        self.with_page(from, length, twox_hash::XxHash3_64::oneshot)
    }

    fn is_mapped(&self, address: Address) -> bool {
        os::is_readable(address.0)
    }
}

impl AddressSpace for CallInProgress<'_> {
    fn sees_heap(&self) -> bool {
        heap::is_visible()
    }

    fn heap_block(&self, address: Address) -> Option<HeapBlock> {
        heap::block(address)
    }

    fn variable(&self, address: Address) -> Option<Variable> {
        self.thread.process.link.variable_at(address.0)
    }

    fn allocation(&self, block: HeapBlock) -> Option<StackId> {
        Some(match heap::allocation_site(block)? {
            0 => StackId::default(),
            site => self.stack_at(site),
        })
    }

    fn frame_holding(&self, address: Address) -> Option<Frame> {
        let frame = self.thread.stacks.frame_holding(self.caller, address.0)?;
        Some(Frame {
            slot: Address(frame.slot),
            return_address: frame.saved(),
            end: Address(frame.end()),
        })
    }

    fn watch(&self, address: Address, size: u64) -> bool {
        heap::watch(address, size)
    }

    fn watchpoint(&self, word: Address, size: u64, is_inner: bool) -> Option<Box<dyn Watchpoint>> {
        let refused = || self.note_skipped(SkippedCheck::EarlyUse);
        Some(Box::new(os::keeping_errno(|| {
            os::HardwareWatchpoint::new(word.0, size, is_inner, refused)
        })?))
    }
}

impl CallOrigin for CallInProgress<'_> {
    #[inline]
    fn stack(&self) -> StackId {
        match self.stack.get() {
            Some((stack, _)) => stack,
            None => self.capture_first(),
        }
    }

    fn stack_with_script(&self) -> StackId {
        let may_wait = || Python::is_alone() || self.comes_straight_from_python();
        match self.stack.get() {
            Some((stack, true)) => stack,
            _ => self.capture(Python::enter(may_wait)),
        }
    }

    fn full_stack(&self) -> StackId {
        let stack = self.stack_with_script();
        match self.stack.get() {
            Some((_, false)) if Python::may_exist() => self.add_traceback(stack),
            _ => stack,
        }
    }

    fn stack_at(&self, instruction: u64) -> StackId {
        self.thread.process.intern_stack(vec![instruction])
    }

    fn inherit_stack(&self, forks: usize, stack: StackId) -> StackId {
        self.thread.process.inherit_stack(forks, stack)
    }

    fn is_called_by_driver(&self) -> bool {
        heap::passes_a_driver(&self.thread.process.shared.stack(self.stack()).native)
    }

    #[inline(always)]
    fn thread(&self) -> ThreadId {
        self.thread.id
    }

    fn call_in_progress(
        &self,
        thread: ThreadId,
        wanted: &dyn Fn(CallId, Handle) -> bool,
    ) -> Option<Site> {
        let process = self.thread.process;
        let it = process.shared.thread(thread)?.in_progress()?;
        let bare = || process.intern_stack(vec![it.return_address]);
        wanted(it.call, Handle(it.words[0])).then(|| Site {
            call: it.call,
            stack: it.stack.unwrap_or_else(bare),
        })
    }
}

impl Driver for CallInProgress<'_> {
    fn query(&self, call: CallId, subject: &[u64], name: u32) -> Option<Vec<u8>> {
        let leading = [subject, &[name.into()]].concat();
        // SAFETY: the model asks only about live objects, or those that the driver has just had.
        unsafe { self.driver().question(call, &leading).bytes().ok() }
    }

    fn answer_size(&self, call: CallId, subject: &[u64], name: u32) -> Option<u64> {
        let leading = [subject, &[name.into()]].concat();
        // SAFETY: as in `query`.
        unsafe { self.driver().question(call, &leading).size().ok() }
    }

    fn devices(&self, platform: Handle) -> Vec<Handle> {
        let driver = self.driver();
        // SAFETY: as in `query`.
        let devices = unsafe { driver.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL) };
        devices.handles().unwrap_or_default()
    }

    fn image_formats(&self, context: Handle, flags: u64, mem_type: u32) -> Option<Vec<[u32; 2]>> {
        let (driver, leading) = (self.driver(), [context.0, flags, mem_type.into()]);
        // SAFETY: as in `query`.
        let formats = unsafe { driver.question(CallId::clGetSupportedImageFormats, &leading) };
        let fields = |format: u64| [format as u32, (format >> 32) as u32];
        Some(formats.words().ok()?.into_iter().map(fields).collect())
    }

    fn rehearsed(&self) -> Option<&RehearsedDevice> {
        let device = self.thread.process.link.settings.rehearsal.device.as_ref();
        device.filter(|_| self.refuser.get() != Refuser::Driver)
    }

    fn allocates_eagerly(&self) -> bool {
        self.thread.process.link.settings.rehearsal.eager
    }

    fn lifts(&self) -> Option<&[Lift]> {
        self.thread.process.link.settings.lifts.as_deref()
    }
}

impl Sources for CallInProgress<'_> {
    fn foresee(&self, build: &Build) {
        let compiler = || {
            let [device, versions @ ..] = build.cpu_compiler(self)?;
            let circumstances = self.circumstances();
            Some(Box::new(Compiler {
                device,
                versions,
                circumstances,
            }))
        };
        let compiler = build.translation.may_test_default_language().then(compiler);
        self.thread.process.link.send(|| Message::Build {
            id: build.id,
            translation: build.translation.clone(),
            compiler: compiler.flatten(),
        });
    }

    fn remember_binary(&self, binary: Digest, recipe: Recipe) {
        self.thread.process.link.remember_binary(binary, recipe);
    }

    fn recall_binary(&self, binary: Digest) -> Result<Recipe, NoSource> {
        self.thread.process.link.recall_binary(binary)
    }

    fn signature(&self, build: &Build, kernel: &str) -> Option<Signature> {
        self.thread.process.link.signature(build, kernel)
    }

    fn footprints(&self, build: &Build) -> Result<Vec<Footprint>, Unread> {
        self.thread.process.link.footprints(build)
    }

    fn need(&self, build: &Build) -> Option<Need> {
        self.thread.process.link.need(build)
    }

    fn with_argument_info(&self, build: &Build, kernel: &str, inspect: &mut dyn FnMut(Handle)) {
        let (translation, device) = (&build.translation, build.device);
        let options = [&translation.options[..], b" -cl-kernel-arg-info -w"].concat();
        let driver = driver::ContextDriver::new(self.route, build.context);
        if translation.headers.is_empty()
            && let Some(program) = driver.program(&translation.target.prepared(&translation.source))
            && (program.build(CallId::clBuildProgram, device, &options)).is_ok()
            && let Some(kernel) = program.kernel(kernel)
        {
            inspect(kernel.handle);
        }
    }
}

impl Machine for CallInProgress<'_> {
    fn now(&self) -> std::time::Duration {
        os::coarse_time()
    }

    fn gauge(&self, device: Option<usize>) -> &'static Gauge {
        self.thread.process.shared.gauge(device)
    }

    fn room_under_ulimit(&self) -> Option<u64> {
        os::room_under_ulimit()
    }

    fn surroundings(&self, card: Option<CardQuestion>) -> Surroundings {
        self.thread.process.link.surroundings(card)
    }

    fn stack_limit(&self) -> Option<u64> {
        clwhy_sys::limits::get(clwhy_sys::limits::Limit::Stack)
    }

    fn decimal_mark(&self) -> char {
        os::decimal_mark()
    }
}

impl Reporter for CallInProgress<'_> {
    fn raise(&self, site: Site, fault: Fault, class: FaultClass) -> FindingId {
        let Process { link, shared, .. } = self.thread.process;
        let (fault, class) = folded(fault, class);
        let (finding, is_new) = link.count(shared, site, &fault, class);
        self.entry.note_finding(finding);
        if is_new {
            self.mark(finding);
            let for_doctor = matches!(
                fault,
                Fault::PlatformNotFound(_) | Fault::DeviceNotFound(_) | Fault::ContextFailed(_)
            );
            let circumstances = for_doctor.then(|| self.circumstances());
            link.report(shared, finding, site, fault, class, circumstances);
        }
        finding
    }

    fn defer(&self, site: Site, check: DeferredCheck) -> FindingId {
        let Process { link, shared, .. } = self.thread.process;
        let DeferredCheck::Fault(fault) = check else {
            return self.mark(link.defer(shared, site, check));
        };
        match folded(fault, FaultClass::Suspect) {
            (follower @ Fault::Follows(_), class) => {
                let finding = self.raise(site, follower, class);
                link.answer(Answer::accepted(finding));
                finding
            }
            (fault, _) => self.mark(link.defer(shared, site, DeferredCheck::Fault(fault))),
        }
    }

    fn recount(&self, finding: FindingId) {
        self.thread.process.shared.note_occurrence(finding);
    }

    fn answer(&self, id: FindingId, status: Option<Status>, refused: bool) {
        if refused {
            self.remark_on_refusal(id, status);
        }
        self.thread.process.link.answer(Answer {
            id,
            status,
            refused,
            simulated: matches!(self.refuser.get(), Refuser::Rehearsal | Refuser::Injection),
        });
    }

    fn note_skipped(&self, skipped: SkippedCheck) {
        self.thread.process.shared.note_skipped(skipped);
    }

    fn note_growth(&self, leaks: Vec<LiveObjects>) {
        let (tallies, at_exit) = (leaks, false);
        (self.thread.process.link).send(|| Message::Census { tallies, at_exit });
    }

    fn note_wait(&self, wait: Option<&Wait>) {
        match wait {
            Some(wait) => self.thread.log.wait.begin(wait),
            None => self.thread.log.wait.end(),
        }
    }

    fn note_user_event_set(&self, number: u64) {
        self.thread.process.shared.user_events.note_set(number);
    }
}
