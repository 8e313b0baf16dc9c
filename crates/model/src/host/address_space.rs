//! What the program's addresses belong to: a heap block, a variable or a stack frame.

use crate::StackId;
use clwhy_api::Address;
use serde::{Deserialize, Serialize};

/// A block from `malloc` or its like, with the size that was asked for.
#[derive(Clone, Copy, Debug)]
pub struct HeapBlock {
    pub start: Address,
    pub size: u64,
}

/// A global or static variable.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    pub name: Option<std::sync::Arc<str>>,
    pub addresses: std::ops::Range<u64>,
}

/// One activation of a function, known by its return address and the place on the stack of that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    /// It may lie above or below the function's variables.
    pub slot: Address,
    /// As the slot holds it, which may be with a signature.
    pub return_address: u64,
    /// Its variables all lie below this address.
    pub end: Address,
}

impl Frame {
    /// No variable of the frame that holds this address goes further.
    pub fn limit_above(self, address: Address) -> Address {
        match address.0 < self.slot.0 {
            true => self.slot,
            false => self.end,
        }
    }
}

/// Notes the instructions of one thread that read or write one word.
pub trait Watchpoint: Send {
    /// The address after the first of them since this was last asked.
    fn take_hit(&mut self) -> Option<u64>;
}

/// Finds the owner of an address, and watches what becomes of it.
pub trait AddressSpace {
    /// Whether the host hears of the program's `malloc`, `free` and `munmap`.
    fn sees_heap(&self) -> bool;

    /// The heap block that this address lies in, if the host knows of one.
    fn heap_block(&self, address: Address) -> Option<HeapBlock>;

    /// The variable that this address lies in, if a symbol table has it. This may wait.
    fn variable(&self, address: Address) -> Option<Variable>;

    /// Where the block was allocated. None if a closer look casts doubt on the block.
    fn allocation(&self, block: HeapBlock) -> Option<StackId>;

    /// The frame, among those that lead to this call, that this address lies in.
    fn frame_holding(&self, address: Address) -> Option<Frame>;

    /// Asks for [`crate::release_host_memory`] when the heap block here is freed. Returns
    /// whether that covers all `size` bytes.
    fn watch(&self, address: Address, size: u64) -> bool;

    /// Watches this thread's use of an aligned word of up to 8 bytes, if the system has the means.
    /// Unless it `is_inner`, far from other data, the C library's accesses do not count.
    fn watchpoint(&self, word: Address, size: u64, is_inner: bool) -> Option<Box<dyn Watchpoint>>;
}
