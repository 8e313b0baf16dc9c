//! A host without a process or a driver.

use crate::host::*;
use crate::{
    DeferredCheck, Fault, FaultClass, FindingId, LiveObjects, Reporter, Site, SkippedCheck,
    StackId, ThreadId, Wait,
};
use clwhy_api::{Address, CallId, Handle, Status};
use clwhy_launch::footprint::{Footprint, Unread};
use clwhy_launch::program::{Digest, NoSource, Recipe};
use clwhy_launch::signature::Signature;
use std::cell::{Cell, RefCell};
use std::time::Duration;

const MEMORY_START: u64 = 1 << 20;

#[derive(Default)]
pub struct FakeHost {
    memory: RefCell<Vec<u8>>,
    /// Every object gives the same answer to a query.
    pub answers: Vec<(u32, Vec<u8>)>,
    /// Each fault, and whether its call was refused, once that is known.
    pub raised: RefCell<Vec<(Fault, Option<bool>)>>,
    pub deferred: Cell<usize>,
}

impl FakeHost {
    /// Puts these words into the program's memory, and returns their address.
    pub fn store(&self, words: &[u64]) -> u64 {
        let mut memory = self.memory.borrow_mut();
        let start = MEMORY_START + memory.len() as u64;
        memory.extend(words.iter().flat_map(|it| it.to_ne_bytes()));
        // Text is read in pieces, and so needs more memory behind it.
        memory.extend([0; 256]);
        start
    }
}

/// Methods that know nothing, or do nothing.
macro_rules! blank {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        $(fn $name(&self, $(_: $parameter),*) $(-> $result)? { Default::default() })*
    };
}

impl ProgramMemory for FakeHost {
    fn read(&self, from: Address, into: &mut [u8]) -> bool {
        let memory = self.memory.borrow();
        let rest = memory.get(from.0.wrapping_sub(MEMORY_START) as usize..);
        let bytes = rest.and_then(|it| it.get(..into.len()));
        bytes.map(|it| into.copy_from_slice(it)).is_some()
    }

    fn word(&self, at: Address) -> Option<u64> {
        let mut bytes = [0; 8];
        self.read(at, &mut bytes).then(|| u64::from_ne_bytes(bytes))
    }

    fn hash(&self, from: Address, length: usize) -> Option<u64> {
        let bytes = (self as &dyn ProgramMemory).all_bytes(from, length as u64)?;
        Some(std::hash::BuildHasher::hash_one(
            &rustc_hash::FxBuildHasher,
            bytes,
        ))
    }

    fn is_mapped(&self, address: Address) -> bool {
        self.read(address, &mut [0])
    }
}

impl AddressSpace for FakeHost {
    blank! {
        sees_heap() -> bool;
        heap_block(Address) -> Option<HeapBlock>;
        variable(Address) -> Option<Variable>;
        allocation(HeapBlock) -> Option<StackId>;
        frame_holding(Address) -> Option<Frame>;
        watch(Address, u64) -> bool;
        watchpoint(Address, u64, bool) -> Option<Box<dyn Watchpoint>>;
    }
}

impl CallOrigin for FakeHost {
    fn thread(&self) -> ThreadId {
        1
    }

    blank! {
        stack() -> StackId;
        stack_with_script() -> StackId;
        full_stack() -> StackId;
        stack_at(u64) -> StackId;
        inherit_stack(usize, StackId) -> StackId;
        is_called_by_driver() -> bool;
        call_in_progress(ThreadId, &dyn Fn(CallId, Handle) -> bool) -> Option<Site>;
    }
}

impl Driver for FakeHost {
    fn query(&self, _: CallId, _: &[u64], name: u32) -> Option<Vec<u8>> {
        let (_, answer) = self.answers.iter().find(|it| it.0 == name)?;
        Some(answer.clone())
    }

    blank! {
        answer_size(CallId, &[u64], u32) -> Option<u64>;
        devices(Handle) -> Vec<Handle>;
        image_formats(Handle, u64, u32) -> Option<Vec<[u32; 2]>>;
        rehearsed() -> Option<&RehearsedDevice>;
        allocates_eagerly() -> bool;
        lifts() -> Option<&[Lift]>;
    }
}

impl Sources for FakeHost {
    fn recall_binary(&self, _: Digest) -> Result<Recipe, NoSource> {
        Err(NoSource::Binary)
    }

    fn footprints(&self, _: &Build) -> Result<Vec<Footprint>, Unread> {
        Err(Unread::NoFrontEnd)
    }

    blank! {
        foresee(&Build);
        need(&Build) -> Option<clwhy_launch::withheld::Need>;
        remember_binary(Digest, Recipe);
        signature(&Build, &str) -> Option<Signature>;
        with_argument_info(&Build, &str, &mut dyn FnMut(Handle));
    }
}

impl Machine for FakeHost {
    fn gauge(&self, _: Option<usize>) -> &'static Gauge {
        Box::leak(Box::default())
    }

    blank! {
        now() -> Duration;
        room_under_ulimit() -> Option<u64>;
        surroundings(Option<CardQuestion>) -> Surroundings;
        stack_limit() -> Option<u64>;
        decimal_mark() -> char;
    }
}

impl Reporter for FakeHost {
    fn raise(&self, _: Site, fault: Fault, _: FaultClass) -> FindingId {
        let mut raised = self.raised.borrow_mut();
        raised.push((fault, None));
        FindingId(raised.len() as u64 - 1)
    }

    /// There is no source to confirm it.
    fn defer(&self, _: Site, _: DeferredCheck) -> FindingId {
        self.deferred.update(|it| it + 1);
        FindingId(u64::MAX)
    }

    fn answer(&self, finding: FindingId, _: Option<Status>, refused: bool) {
        if let Some((_, answer)) = self.raised.borrow_mut().get_mut(finding.0 as usize) {
            *answer = Some(refused);
        }
    }

    blank! {
        recount(FindingId);
        note_skipped(SkippedCheck);
        note_growth(Vec<LiveObjects>);
        note_wait(Option<&Wait>);
        note_user_event_set(u64);
    }
}
