//! One read of what a launch has left for the sanitizer.

use super::copies::Copies;
use super::host_block::HostBlock;
use crate::runtime::Process;
use crate::runtime::driver::{Commands, ContextDriver, Owned};
use clwhy_api::constants::CL_COMPLETE;
use clwhy_api::{Address, Functions, Handle};
use clwhy_model::lock;
use std::ffi::c_void;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::Instant;

/// Enough for some 200 launches of a small program.
pub const SHARED_REPORT_BYTES: u64 = 8 << 20;

/// What was read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Clean,
    /// It has no fault, and yet is not blank.
    Harmless,
    Faulty,
    /// With a fault at which the original might crash, hang or corrupt memory.
    Dangerous,
}

/// Reports the faults in these bytes. Only that of a shared report may call the driver.
pub type Judge = Box<dyn Fn(&[u8]) -> Verdict + Send + Sync>;
/// Buffers that are as good as new, and that no launch uses.
pub type Spares = Arc<Mutex<Vec<Owned>>>;

/// What is to be read, and what then becomes of it.
pub struct ReadRequest {
    pub buffer: Arc<Owned>,
    pub bytes: Range<u64>,
    pub judge: Judge,
    pub spares: Option<Spares>,
    /// The number of the instrumented kernel that writes it.
    pub instrumented: Option<u16>,
    /// How many launches it has the reports of.
    pub launches: u64,
    /// Of a shared report: the latest event that the program got before the read, or NULL.
    pub shared_until: Option<Handle>,
}

impl ReadRequest {
    pub fn new(
        buffer: impl Into<Arc<Owned>>,
        size: u64,
        judge: impl Fn(&[u8]) -> Verdict + Send + Sync + 'static,
    ) -> Self {
        Self {
            buffer: buffer.into(),
            bytes: 0..size,
            judge: Box::new(judge),
            spares: None,
            instrumented: None,
            launches: 0,
            shared_until: None,
        }
    }
}

pub struct Readback {
    launch: Option<Arc<Owned>>,
    /// The instrumented kernel that is put down as the cause if a wait for this crashes or hangs.
    pub instrumented: Option<u16>,
    launches: u64,
    shared_until: Option<Handle>,
    read: Owned,
    buffer: Arc<Owned>,
    spares: Option<Spares>,
    copies: Option<Copies>,
    destination: Arc<Destination>,
}

struct Destination {
    /// The driver writes here until the read has ended.
    bytes: HostBlock,
    size: usize,
    judge: Judge,
    verdict: OnceLock<Verdict>,
}

impl Destination {
    /// # Safety
    /// The read must have ended.
    unsafe fn judge_once(&self) -> Verdict {
        // SAFETY: the block has this size, and the driver is done with it.
        let bytes = unsafe { std::slice::from_raw_parts(self.bytes.start as *const u8, self.size) };
        *self.verdict.get_or_init(|| (self.judge)(bytes))
    }
}

impl Readback {
    pub fn begin(commands: Commands, launch: Option<Arc<Owned>>, it: ReadRequest) -> Option<Self> {
        let size = it.bytes.end - it.bytes.start;
        // After a failed launch, NVIDIA calls a read complete that has written nothing.
        let bytes = HostBlock::zeroed(size)?;
        let read = commands.read(it.buffer.handle, it.bytes.start, size, Address(bytes.start));
        Some(Self {
            launch,
            instrumented: it.instrumented,
            launches: it.launches,
            shared_until: it.shared_until,
            read: read.ok()?,
            buffer: it.buffer,
            spares: it.spares,
            copies: None,
            destination: Arc::new(Destination {
                bytes,
                size: size as usize,
                judge: it.judge,
                verdict: OnceLock::new(),
            }),
        })
    }

    /// They are in use until the read has ended.
    pub fn hold(&mut self, copies: Copies) {
        self.copies = Some(copies);
    }

    pub fn event(&self) -> Handle {
        self.read.handle
    }

    /// Whether it has a reference to this event.
    pub fn holds(&self, event: Handle) -> bool {
        self.launch.as_ref().is_some_and(|it| it.handle == event)
    }

    pub fn follows_any(&self, events: &[Handle]) -> bool {
        (events.iter()).any(|it| self.holds(*it) || self.shared_until == Some(*it))
    }

    /// Whether the program may have seen the end of what it follows.
    pub fn is_due(&self) -> bool {
        let followed = self.launch.as_deref().unwrap_or(&self.read);
        followed.ending().is_some()
    }

    pub fn size(&self) -> usize {
        let pairs = self.copies.iter().flat_map(|it| &it.pairs);
        let own = self
            .shared_until
            .map_or(self.destination.size, |_| SHARED_REPORT_BYTES as usize);
        own + pairs.map(|it| it.bytes as usize).sum::<usize>()
    }

    pub fn has_ended(&self) -> bool {
        self.read.ending().is_some()
    }

    /// None if the launch or the read has failed, or has not ended.
    pub fn conclude(self) -> Option<Verdict> {
        let Some(has_succeeded) = self.read.ending() else {
            // Its memory is left to the driver.
            std::mem::forget((self.destination, self.copies));
            return None;
        };
        let has_launch_failed = self.launch.as_deref().and_then(Owned::ending) == Some(false);
        let has_succeeded = has_succeeded && !has_launch_failed;
        has_launch_failed.then(|| self.note_cancelled());
        // SAFETY: the read has ended.
        let verdict = has_succeeded.then(|| unsafe { self.destination.judge_once() });
        if let Some(spares) = self.spares.filter(|_| verdict == Some(Verdict::Clean)) {
            lock(&spares).extend(Arc::into_inner(self.buffer));
        }
        verdict
    }

    /// For a launch that does not run, and so needs no check.
    pub fn note_cancelled(&self) {
        Process::started().inspect(|it| it.shared.launches.note_cancelled(self.launches));
    }

    /// Has the driver's own thread judge it as soon as it is there.
    pub fn watch(&self, driver: &ContextDriver) {
        extern "C" fn ended(_: u64, status: i32, destination: *const c_void) {
            // SAFETY: the driver calls this once, with the reference that was given up below.
            let destination = unsafe { Weak::from_raw(destination.cast::<Destination>()) };
            if let Some(destination) = destination.upgrade().filter(|_| status == 0) {
                // SAFETY: the read has ended.
                let _ = catch_unwind(AssertUnwindSafe(|| unsafe { destination.judge_once() }));
            }
        }
        let destination = Address(Arc::downgrade(&self.destination).into_raw() as u64);
        let (event, callback) = (self.read.handle, Address(ended as *const () as u64));
        // SAFETY: the event is this value's own, and the callback has the type that the call takes.
        _ = unsafe { driver.clSetEventCallback(event, CL_COMPLETE as i32, callback, destination) };
    }

    /// A shared report may need a second read, which a callback must not wait for.
    pub fn wants_watching(&self) -> bool {
        self.shared_until.is_none() && Arc::weak_count(&self.destination) == 0
    }

    pub fn wait(&self) {
        let wait = || self.read.wait();
        let _failure_shows_in_the_event = match self.instrumented.zip(Process::started()) {
            Some((number, process)) => {
                let underway = &process.shared.instrumented;
                underway.while_waiting(number, false, wait)
            }
            None => wait(),
        };
    }

    pub fn wait_and_conclude(self) {
        self.wait();
        self.conclude();
    }

    pub fn poll_until(&self, deadline: Instant) {
        self.read.ending_by(deadline);
    }
}
