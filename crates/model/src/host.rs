//! All that the model needs from the process it lives in.

use crate::holdings::{CardQuestion, Gauge, Surroundings, Tally};
use crate::{Build, Doubt, Fault, FaultClass, RehearsedDevice, Wait};
use clwhy_api::{Address, CallId, Handle, Status};
use clwhy_launch::footprint::{Footprint, Unread};
use clwhy_launch::signature::{Signature, Translation};
use serde::{Deserialize, Serialize};

/// A call stack that the host has interned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct StackId(pub u32);

/// A call at its place in the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Site {
    pub call: CallId,
    pub stack: StackId,
}

/// One fault at one site, however often it recurs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FindingId(pub u64);

/// A block from `malloc` or its like, with the size that was asked for.
#[derive(Clone, Copy, Debug)]
pub struct HeapBlock {
    pub start: Address,
    pub size: u64,
}

/// A global or static variable.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    pub name: Option<String>,
    pub addresses: std::ops::Range<u64>,
}

/// One activation of a function, known by its return address and the place on the stack of that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    pub slot: Address,
    pub return_address: u64,
}

/// A thread of the program, from 1. One that has ended may pass its number on.
pub type ThreadId = u32;

/// Notes the instructions of one thread that read or write one word.
pub trait Watchpoint: Send {
    /// The address after the first of them since this was last asked.
    fn take_hit(&mut self) -> Option<u64>;
}

/// The surroundings of the call in progress.
pub trait Host {
    /// Copies memory that the driver will read too, or returns false where there is none.
    /// To be quick, it may trust that memory which was there before still is.
    fn read(&self, from: Address, into: &mut [u8]) -> bool;

    /// [`Self::read`], for one word.
    fn word(&self, at: Address) -> Option<u64>;

    /// A steady clock that is cheap to read, and may lag by some milliseconds.
    fn now(&self) -> std::time::Duration;

    /// Whether there is memory here now. Ask this before reading what the driver would not.
    fn is_mapped(&self, address: Address) -> bool;

    /// The heap block that this address lies in, if the host knows of one.
    fn heap_block(&self, address: Address) -> Option<HeapBlock>;

    /// The variable that this address lies in, if a symbol table has it. This may wait.
    fn variable(&self, address: Address) -> Option<Variable>;

    /// Where the block was allocated. None if a closer look casts doubt on the block.
    fn allocation(&self, block: HeapBlock) -> Option<StackId>;

    /// Asks for [`crate::Model::release_host_memory`] when the heap block here is freed. Returns
    /// whether that covers all `size` bytes.
    fn watch(&self, address: Address, size: u64) -> bool;

    /// Watches this thread's use of an aligned word of up to 8 bytes, if the system has the means.
    /// Unless it `is_inner`, far from other data, the C library's accesses do not count.
    fn watchpoint(&self, word: Address, size: u64, is_inner: bool) -> Option<Box<dyn Watchpoint>>;

    fn note_lapse(&self, lapse: Lapse);

    /// The place of a watchpoint's hit.
    fn stack_at(&self, instruction: u64) -> StackId;

    /// The frame, among those that lead to this call, that this address lies in.
    fn frame_holding(&self, address: Address) -> Option<Frame>;

    /// Whether this call comes from a driver, or from a callback that one runs.
    fn is_called_by_driver(&self) -> bool;

    /// Copies a stack of the process that lies so many forks back.
    fn inherit_stack(&self, forks: usize, stack: StackId) -> StackId;

    /// The stack of the call, at little cost.
    fn stack(&self) -> StackId;

    /// The stack of the call with a script's frames too, if the interpreter's lock is safe to take.
    fn stack_with_script(&self) -> StackId;

    /// The stack of the call with a script's frames too, whatever that costs.
    fn full_stack(&self) -> StackId;

    fn thread(&self) -> ThreadId;

    /// The call that a thread is in just now, if `wanted` says yes to it and its first argument.
    fn call_in_progress(
        &self,
        thread: ThreadId,
        wanted: &dyn Fn(CallId, Handle) -> bool,
    ) -> Option<Site>;

    /// What this thread waits for from now on, for the clwhy process to tell if it takes long.
    fn note_wait(&self, wait: Option<&Wait>);

    /// The user event with this number has been given a status.
    fn note_user_event_set(&self, number: u64);

    /// Asks the driver: `call` with `subject` as its first arguments, then the query `name`.
    fn query(&self, call: CallId, subject: &[u64], name: u32) -> Option<Vec<u8>>;

    /// The device that the real one stands in for. None again once the driver has refused the call.
    fn rehearsed(&self) -> Option<&RehearsedDevice>;

    /// Whether memory is committed by the call that creates it.
    fn allocates_eagerly(&self) -> bool;

    /// Asks the driver how many bytes that answer has.
    fn answer_size(&self, call: CallId, subject: &[u64], name: u32) -> Option<u64>;

    /// The platform's devices of every type.
    fn devices(&self, platform: Handle) -> Vec<Handle>;

    /// The channel orders and types that `clGetSupportedImageFormats` lists.
    fn image_formats(&self, context: Handle, flags: u64, mem_type: u32) -> Option<Vec<[u32; 2]>>;

    /// Builds a private copy of a kernel with argument info, and lends it to `inspect`.
    fn with_argument_info(
        &self,
        context: Handle,
        device: Handle,
        translation: &Translation,
        kernel: &str,
        inspect: &mut dyn FnMut(Handle),
    );

    /// A build begins, whose signatures may soon be wanted.
    fn foresee(&self, build: &Build);

    /// The program has fetched this build's binary, which has this digest.
    fn note_binary(&self, build: &Build, digest: u64);

    /// What the binary with this digest was built from, in this run or an earlier one. This waits.
    fn source_of_binary(&self, digest: u64) -> Option<Translation>;

    /// The kernel's signature, as the front end reads it from source. This waits.
    fn signature(&self, build: &Build, kernel: &str) -> Option<Signature>;

    /// Where the sums of the device with this index are kept, or those of the host.
    fn gauge(&self, device: Option<usize>) -> &'static Gauge;

    /// The leaks so far, in case the process never exits.
    fn note_growth(&self, leaks: Vec<Tally>);

    /// The bytes that `ulimit` leaves, at the cost of a few system calls. None without a limit.
    fn room_under_ulimit(&self) -> Option<u64>;

    /// The limits on this process, and who uses the card. This waits.
    fn surroundings(&self, card: Option<CardQuestion>) -> Surroundings;

    /// The memory of the build's kernels, as the front end reads it from source. This waits.
    fn footprints(&self, build: &Build) -> Result<Vec<Footprint>, Unread>;

    /// The process's `RLIMIT_STACK`, if it has one.
    fn stack_limit(&self) -> Option<u64>;

    /// The decimal mark of the program's C locale.
    fn decimal_mark(&self) -> char;

    /// Reports a fault, or counts it if it was reported at this site before.
    fn raise(&self, site: Site, fault: Fault, class: FaultClass) -> FindingId;

    /// Hands over an argument to be judged against the kernel's source. This does not wait.
    fn doubt(&self, site: Site, build: &Build, doubt: Doubt) -> FindingId;

    /// Hands over a fault of an accepted call, to be settled against the kernels' source.
    /// This does not wait.
    fn suspect(&self, site: Site, fault: Fault) -> FindingId;

    /// Counts another occurrence of a suspicion.
    fn recount(&self, finding: FindingId);

    /// Adds the driver's answer to a fault or a doubt. Some calls return without a status.
    fn answer(&self, finding: FindingId, status: Option<Status>, refused: bool);
}

/// A kind of check that a process has had to do without. The run's summary names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lapse {
    Source,
    UnreadSource,
    Heap,
    EarlyUse,
    LargeSources,
    AtExit,
}

impl Lapse {
    pub const ALL: [Self; 6] = [
        Self::Source,
        Self::UnreadSource,
        Self::Heap,
        Self::EarlyUse,
        Self::LargeSources,
        Self::AtExit,
    ];

    /// What went unchecked, and why.
    pub fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Source => ("source checks", "clang was not found or cannot be run"),
            Self::UnreadSource => (
                "source checks of some kernels",
                "clang could not read their source",
            ),
            Self::Heap => ("heap checks", "malloc does not pass through clwhy"),
            Self::EarlyUse => (
                "checks of results that are used too early",
                "the system lends no watchpoints",
            ),
            Self::LargeSources => (
                "full checks of large transfers' sources",
                "sampled after 64 MiB",
            ),
            Self::AtExit => (
                "checks at exit, such as of leaks",
                "a process did not call exit",
            ),
        }
    }
}
