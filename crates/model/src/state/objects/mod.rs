//! The objects that the program holds.
//!
//! Drivers hand a freed address to the next object, so a handle alone does not name an object: each
//! has a serial number too. A released object stays in the table until its handle is reused, which
//! is how a later use is recognised. The program's own references are counted apart from the hold
//! that an object has on its owner, as a kernel has on its program.

mod access;
mod command_buffer;
mod device;
mod device_addresses;
mod holding;
mod kernel;
mod memory;
mod program;
mod recently_released;
mod sharers;
mod svm;
mod table;
mod window;

pub use access::{AccessKind, Accesses, MemoryAccess, Target};
pub use command_buffer::{CommandBuffer, Revision};
pub use device::{Device, DeviceFacts};
pub use holding::{Holding, allocations};
pub use kernel::{ArgumentCall, Kernel};
pub use memory::{Layout, Mapping, Memory};
pub use program::{
    Binary, DeviceCode, IlBuild, Program, ProgramOrigin, SourceStrings, SourcelessPrograms,
};
pub use sharers::{SharedAccess, Sharers};
pub use svm::{SvmBlock, SvmOwners};
pub use table::{Absent, Classified, Lookups, Table};
#[cfg(test)]
pub use window::ContentsRef;
pub use window::ContentsWindow;

use super::contents::ContextContents;
use super::holdings::Activity;
use super::kernel_facts::Shape;
use super::order::{RunningLaunch, Timeline, UserEvent, VectorClock};
use super::polls::Polls;
use super::races::ContextRaces;
use crate::ids::Named;
use crate::{FindingId, Site, StackId, lock};
use clwhy_api::{Handle, Kind};
use recently_released::RecentlyReleased;
use std::ops::Deref;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU32, AtomicU64};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use svm::SvmBlocks;

pub struct Object {
    pub handle: Handle,
    pub serial: u64,
    pub born: Site,
    /// What this object keeps alive: its parent buffer, its program, its queue or its context.
    pub owner: Option<Arc<Object>>,
    pub detail: Detail,
    pub activity: Activity,
    /// These three follow from the rest, and spare a fast path the search.
    kind: Kind,
    pub context_handle: Handle,
    pub shape: Option<Shape>,
    references: AtomicI64,
    /// One while the program has a reference, and one for each live object that this one owns.
    holds: AtomicI64,
    last_release: AtomicU32,
    /// The latest serial number when it was released.
    released_after: AtomicU64,
    /// The driver has handed it out again, through a query or a callback, without a reference.
    lent: AtomicBool,
    retained: AtomicBool,
    was_argument: AtomicBool,
}

pub enum Detail {
    Platform,
    Device(Device),
    Context(Box<Context>),
    Queue(Box<Queue>),
    Memory(Box<Memory>),
    Sampler,
    Program(Box<Program>),
    Kernel(Kernel),
    Event(Event),
    CommandBuffer(Box<CommandBuffer>),
}

#[derive(Default)]
pub struct Context {
    pub devices: Vec<Arc<Object>>,
    pub contents: ContextContents,
    pub shares_with_gl: bool,
    pub svm: SvmBlocks,
    pub device_addresses: device_addresses::DeviceAddresses,
    pub races: ContextRaces,
    pub recently_released: RecentlyReleased,
    queues: Mutex<Vec<Weak<Object>>>,
    /// A kernel fault, after which GPU drivers refuse everything in the context.
    pub broken_by: OnceLock<FindingId>,
}

impl Context {
    pub fn new(devices: Vec<Arc<Object>>, shares_with_gl: bool) -> Self {
        Self {
            devices,
            shares_with_gl,
            ..Self::default()
        }
    }

    pub fn add_queue(&self, queue: &Arc<Object>) {
        let mut queues = lock(&self.queues);
        if queues.len() == queues.capacity() {
            queues.retain(|it| it.strong_count() > 0);
        }
        queues.push(Arc::downgrade(queue));
    }

    /// The launches on any of its queues that the program has not seen end.
    pub fn running_launches(&self) -> Vec<RunningLaunch> {
        let mut running = Vec::new();
        self.each_timeline(|it| running.extend(it.everything().running_launches(usize::MAX)));
        running
    }

    pub fn each_timeline(&self, mut visit: impl FnMut(&Timeline)) {
        let queues = lock(&self.queues).clone();
        for object in queues.iter().filter_map(Weak::upgrade) {
            object.typed::<Queue>().inspect(|it| visit(&it.timeline));
        }
    }
}

pub struct Queue {
    pub device: Option<Arc<Object>>,
    /// None once `clSetCommandQueueProperty` may have changed them.
    pub flags: Mutex<Option<u64>>,
    /// Only kernels can enqueue to such a queue.
    pub on_device: bool,
    /// Each command has ended when the call that enqueues it returns.
    pub runs_in_caller: bool,
    pub timeline: Timeline,
}

#[derive(Default)]
pub struct Event {
    /// All that has ended once this event has.
    pub clock: VectorClock,
    /// Only a user event has one.
    pub user_event: Option<Arc<UserEvent>>,
    pub polls: Polls,
}

impl Event {
    pub fn new(clock: VectorClock, user_event: Option<Arc<UserEvent>>) -> Self {
        Self {
            clock,
            user_event,
            polls: Polls::default(),
        }
    }
}

impl Detail {
    /// Only the objects that a kernel can take have one.
    #[inline]
    fn shape(&self) -> Option<Shape> {
        match self {
            Detail::Memory(memory) => Some(Shape::memory(memory.mem_type(), memory.flags)),
            Detail::Sampler => Some(Shape::SAMPLER),
            Detail::Queue(_) => Some(Shape::QUEUE),
            _ => None,
        }
    }

    fn kind(&self) -> Kind {
        match self {
            Detail::Platform => Kind::Platform,
            Detail::Device(_) => Kind::Device,
            Detail::Context(_) => Kind::Context,
            Detail::Queue(_) => Kind::Queue,
            Detail::Memory(_) => Kind::Mem,
            Detail::Sampler => Kind::Sampler,
            Detail::Program(_) => Kind::Program,
            Detail::Kernel(_) => Kind::Kernel,
            Detail::Event(_) => Kind::Event,
            Detail::CommandBuffer(_) => Kind::CommandBuffer,
        }
    }
}

impl Object {
    #[inline]
    pub fn kind(&self) -> Kind {
        self.kind
    }

    #[cold]
    pub fn named(&self) -> Named {
        let (what, size) = match &self.detail {
            Detail::Memory(memory) => (memory.noun().into(), memory.buffer_size()),
            Detail::Kernel(kernel) => (format!("kernel `{}`", kernel.facts.name), None),
            Detail::Event(event) if event.user_event.is_some() => ("user event".into(), None),
            _ => (self.kind().noun().into(), None),
        };
        let born = self.born;
        Named { what, born, size }
    }

    #[inline]
    pub fn typed<T: Typed>(self: &Arc<Self>) -> Option<Ref<'_, T>> {
        T::within(&self.detail).map(|detail| Ref {
            object: self,
            detail,
        })
    }

    pub fn owner_as<T: Typed>(&self) -> Option<Ref<'_, T>> {
        self.owner.as_ref()?.typed()
    }

    /// The context that it belongs to, or that it is.
    #[inline]
    pub fn context(self: &Arc<Self>) -> Option<Ref<'_, Context>> {
        let mut object = self;
        loop {
            match object.typed() {
                Some(context) => return Some(context),
                None => object = object.owner.as_ref()?,
            }
        }
    }

    /// Whether the program has a reference to it.
    #[inline]
    pub fn is_live(&self) -> bool {
        self.references.load(Relaxed) > 0
    }

    pub fn references(&self) -> i64 {
        self.references.load(Relaxed)
    }

    pub fn was_retained(&self) -> bool {
        self.retained.load(Relaxed)
    }

    /// Whether anything that the model knows of keeps it alive in the driver.
    pub fn is_held(&self) -> bool {
        self.holds.load(Relaxed) > 0
    }

    /// How many live objects keep it alive.
    pub fn dependents(&self) -> i64 {
        self.holds.load(Relaxed) - i64::from(self.is_live())
    }

    #[inline]
    pub fn note_use_as_argument(&self) {
        // Threads that share it would otherwise pass its cache line to and fro.
        if !self.was_argument() {
            std::hint::cold_path();
            self.was_argument.store(true, Relaxed);
        }
    }

    #[inline]
    pub fn was_argument(&self) -> bool {
        self.was_argument.load(Relaxed)
    }

    pub fn lend(&self) {
        self.lent.store(true, Relaxed);
    }

    /// Whether the program may use it without a reference of its own. An event is lent to its
    /// callback, which may run at any time.
    pub fn is_borrowable(&self) -> bool {
        self.lent.load(Relaxed) && (self.is_held() || self.kind() == Kind::Event)
    }

    pub fn last_release(&self) -> StackId {
        StackId(self.last_release.load(Relaxed))
    }

    /// Platforms and whole devices live for ever, and ignore retains and releases.
    pub fn is_counted(&self) -> bool {
        match &self.detail {
            Detail::Platform => false,
            Detail::Device(_) => self.owner.is_some(),
            _ => true,
        }
    }

    pub fn retain(&self) {
        self.retained.store(true, Relaxed);
        if self.is_counted() && self.references.fetch_add(1, Relaxed) == 0 {
            self.hold();
        }
    }

    /// Takes one of the program's references, if it has any.
    pub fn release(&self, latest_serial: u64, stack: impl FnOnce() -> StackId) -> bool {
        let one_less = |count| (count > 0 && self.is_counted()).then(|| count - 1);
        let had = self.references.fetch_update(AcqRel, Relaxed, one_less);
        if had == Ok(1) {
            self.last_release.store(stack().0, Relaxed);
            self.released_after.store(latest_serial, Relaxed);
            self.let_go();
        }
        had.is_ok()
    }

    fn hold(&self) {
        if self.holds.fetch_add(1, Relaxed) == 0
            && let Some(owner) = &self.owner
        {
            owner.hold();
        }
    }

    fn let_go(&self) {
        // The last to let go must see all that the others did.
        if self.holds.fetch_sub(1, AcqRel) != 1 {
            return;
        }
        match &self.detail {
            Detail::Program(program) => program.forget_text(),
            Detail::Memory(memory) => memory.allocation.iter().for_each(|it| it.close()),
            Detail::CommandBuffer(buffer) => *lock(&buffer.contents) = Default::default(),
            _ => {}
        }
        if let Some(owner) = &self.owner {
            owner.let_go();
        }
    }
}

/// An object whose kind is known.
pub struct Ref<'a, T> {
    pub object: &'a Arc<Object>,
    pub detail: &'a T,
}

impl<T> Clone for Ref<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Ref<'_, T> {}

impl<T> Deref for Ref<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.detail
    }
}

impl<T> Ref<'_, T> {
    pub fn named(self) -> Named {
        self.object.named()
    }

    pub fn handle(self) -> Handle {
        self.object.handle
    }

    pub fn is(self, other: Self) -> bool {
        Arc::ptr_eq(self.object, other.object)
    }
}

pub trait Typed {
    fn within(detail: &Detail) -> Option<&Self>;
}

macro_rules! typed {
    ($($type:ident),*) => {$(
        impl Typed for $type {
            #[inline]
            fn within(detail: &Detail) -> Option<&Self> {
                match detail {
                    Detail::$type(detail) => Some(detail),
                    _ => None,
                }
            }
        }
    )*};
}

typed! { Device, Context, Queue, Memory, Program, Kernel, Event, CommandBuffer }
