//! The machine code between a C caller and [`crate::hooks`].
//!
//! Every OpenCL parameter is an integer or a pointer, so one routine serves all calls: it lays the
//! argument registers out as a row of words. A stub for each route and call tells it which it is.

use crate::hooks::{hook, hook_brief, hook_launch, hook_new_buffer, hook_release};
use crate::runtime::Thread;
use crate::runtime::routes::MOST_ROUTES;
use clwhy_api::{CallId, MAX_PARAMS, Words};
use std::arch::{asm, global_asm, naked_asm};
use std::cell::Cell;
use std::sync::atomic::{AtomicPtr, Ordering};

const REGISTER_PARAMS: usize = 6;
const STUB_SIZE: usize = 16;

/// What `enter` pushes, and what the caller left above it.
#[repr(C)]
pub struct Caller {
    registers: [u64; REGISTER_PARAMS],
    /// The route in the second byte, and the call in the first.
    selector: u64,
    pub return_address: u64,
}

impl Caller {
    /// Where on the stack the return address lies.
    #[inline(always)]
    pub fn return_slot(&self) -> u64 {
        &raw const self.return_address as u64
    }

    #[inline(always)]
    pub fn route(&self) -> usize {
        (self.selector >> 8) as usize
    }

    #[inline(always)]
    pub fn first_words<const N: usize>(&self) -> &[u64; N] {
        self.registers
            .first_chunk()
            .expect("so many words come in registers")
    }

    pub fn call(&self) -> CallId {
        CallId::ALL[usize::from(self.selector as u8)]
    }

    #[inline(always)]
    pub fn words(&self, call: CallId) -> Words {
        match call.spec().params.len() {
            ..=REGISTER_PARAMS => self.counted_words(REGISTER_PARAMS),
            9 => self.counted_words(9),
            count => self.counted_words(count),
        }
    }

    /// The call must have at least `count` parameters, or all that come in registers.
    #[inline(always)]
    pub fn counted_words(&self, count: usize) -> Words {
        let above = std::ptr::with_exposed_provenance::<u64>(self.return_slot() as usize + 8);
        let mut words = [0; MAX_PARAMS];
        for (index, word) in words.iter_mut().enumerate().take(count) {
            let place = (self.registers.get(index)).map_or_else(
                || above.wrapping_add(index - REGISTER_PARAMS),
                std::ptr::from_ref,
            );
            // SAFETY: the caller put the remaining arguments right above its return address. A
            // wider read of words that were just pushed one by one would stall.
            *word = unsafe { place.read_volatile() };
        }
        words
    }
}

// The calling thread's state. `thread_local!` in a shared library costs a call that clobbers the
// argument registers; a descriptor keeps them, and works in a library that is opened late.
global_asm!(
    ".pushsection .tbss, \"awT\", @nobits",
    ".globl clwhy_thread",
    ".hidden clwhy_thread",
    ".type clwhy_thread, @object",
    ".balign 8",
    "clwhy_thread: .zero {size}",
    ".popsection",
    size = const size_of::<Locals>(),
);

#[repr(C)]
pub(super) struct Locals {
    thread: Cell<Option<&'static Thread>>,
    pub room: Cell<super::stack::Room>,
}

/// Leaves in `rax` how far the calling thread's `clwhy_thread` lies from its `fs`.
macro_rules! find_thread {
    () => {
        "lea clwhy_thread@tlsdesc(%rip), %rax\ncall *clwhy_thread@tlscall(%rax)"
    };
}

/// Runs `work` on the calling thread's own place for its state.
pub fn with_thread<R>(work: impl FnOnce(&Cell<Option<&'static Thread>>) -> R) -> R {
    with_locals(|it| work(&it.thread))
}

pub(super) fn with_locals<R>(work: impl FnOnce(&Locals) -> R) -> R {
    let place: *const Locals;
    // SAFETY: this is the ABI's way to a thread's variable, which starts as zeros and so as None.
    unsafe {
        asm!(find_thread!(), "add %fs:0, %rax", out("rax") place, clobber_abi("C"), options(att_syntax));
        work(&*place)
    }
}

/// Expects the selector in `r11`.
#[unsafe(naked)]
unsafe extern "C" fn enter() {
    naked_asm!(
        ".cfi_startproc",
        "push %r11",
        ".cfi_adjust_cfa_offset 8",
        find_thread!(),
        "mov %rsp, %r10", // `Room::holds`, whose answer stays in the flags
        "sub %fs:8(%rax), %r10",
        "cmp %fs:16(%rax), %r10",
        "mov %fs:(%rax), %rax",
        ".irp register, r9, r8, rcx, rdx, rsi, rdi",
        r"push %\register",
        ".cfi_adjust_cfa_offset 8",
        ".endr",
        "mov %rsp, %rdi",
        "movzbl %r11b, %esi",
        "mov %rax, %rdx",
        "lea {hooks}(%rip), %rax",
        "lea (%rax, %rsi, 8), %rax",
        "lea {cramped}(%rip), %rcx",
        "cmovae %rcx, %rax",
        "call *(%rax)",
        ".globl clwhy_return_from_hook",
        ".hidden clwhy_return_from_hook",
        "clwhy_return_from_hook:",
        "add $56, %rsp",
        ".cfi_adjust_cfa_offset -56",
        "ret",
        ".cfi_endproc",
        hooks = sym HOOKS,
        cramped = sym CRAMPED,
        options(att_syntax),
    )
}

/// The return address that marks a hooked call on the stack.
pub(super) fn return_from_hook() -> u64 {
    unsafe extern "C" {
        fn clwhy_return_from_hook();
    }
    clwhy_return_from_hook as *const () as u64
}

/// The hook for any call whose stack may be short of room.
static CRAMPED: Hook = {
    extern "C-unwind" fn cramped(caller: &Caller, call: CallId, thread: Attached) -> u64 {
        // SAFETY: the table holds only hooks.
        let hook = unsafe {
            std::mem::transmute::<*mut (), Hook>(HOOKS[call as usize].load(Ordering::Relaxed))
        };
        super::with_room(|| hook(caller, call, thread))
    }
    cramped
};

/// Like `enter`, for a known route. A brief call that has passed one hook goes straight on.
#[unsafe(naked)]
unsafe extern "C" fn enter_route() {
    naked_asm!(
        ".cfi_startproc",
        "push %r11",
        ".cfi_adjust_cfa_offset 8",
        find_thread!(),
        "pop %r11",
        ".cfi_adjust_cfa_offset -8",
        "mov %fs:(%rax), %rax",
        "test %rax, %rax",
        "jz {enter}",
        "movzbl %r11b, %r10d",
        "not %r10", // `Active::brief`
        "cmp {active}(%rax), %r10",
        "jne {enter}",
        "lea {targets}(%rip), %rax",
        "jmp *(%rax, %r11, 8)",
        ".cfi_endproc",
        enter = sym enter,
        active = const std::mem::offset_of!(Thread, active),
        targets = sym crate::runtime::routes::TARGETS,
        options(att_syntax),
    )
}

/// An exception that a program's callback throws passes through, as it would without clwhy.
type Hook = extern "C-unwind" fn(&Caller, CallId, Attached) -> u64;
type Attached = Option<&'static Thread>;

extern "C-unwind" fn other(caller: &Caller, call: CallId, thread: Attached) -> u64 {
    hook(caller, call, thread)
}

static HOOKS: [AtomicPtr<()>; CallId::ALL.len()] = {
    extern "C-unwind" fn set_argument(caller: &Caller, _: CallId, thread: Attached) -> u64 {
        hook_brief::<4>(caller, CallId::clSetKernelArg, thread)
    }
    extern "C-unwind" fn query(caller: &Caller, call: CallId, thread: Attached) -> u64 {
        hook_brief::<5>(caller, call, thread)
    }
    extern "C-unwind" fn new_buffer(caller: &Caller, _: CallId, thread: Attached) -> u64 {
        hook_new_buffer(caller, thread)
    }
    extern "C-unwind" fn release(caller: &Caller, call: CallId, thread: Attached) -> u64 {
        hook_release(caller, call, thread)
    }
    extern "C-unwind" fn launch(caller: &Caller, _: CallId, thread: Attached) -> u64 {
        hook_launch(caller, thread)
    }
    const fn slot(hook: Hook) -> AtomicPtr<()> {
        AtomicPtr::new(hook as *mut ())
    }
    let mut hooks = [const { slot(other) }; CallId::ALL.len()];
    hooks[CallId::clSetKernelArg as usize] = slot(set_argument);
    hooks[CallId::clCreateBuffer as usize] = slot(new_buffer);
    hooks[CallId::clEnqueueNDRangeKernel as usize] = slot(launch);
    hooks[CallId::clReleaseMemObject as usize] = slot(release);
    hooks[CallId::clReleaseEvent as usize] = slot(release);
    hooks[CallId::clReleaseKernel as usize] = slot(release);
    let mut index = 0;
    while index < hooks.len() {
        if CallId::ALL[index].queried().is_some() {
            hooks[index] = slot(query);
        }
        index += 1;
    }
    hooks
};

/// From now on this call is never routine. The short way then has nothing to ask about it.
pub fn bar_the_short_way(call: CallId) {
    HOOKS[call as usize].store(other as Hook as *mut (), Ordering::Relaxed);
}

/// Stops an attached debugger in the frame of the function that this is inlined into.
#[inline(always)]
pub fn stop_in_debugger() {
    // SAFETY: a debugger is attached, and takes the signal.
    unsafe { asm!("int3", options(nomem, nostack)) };
}

/// The stubs of all routes and calls, each `STUB_SIZE` bytes long.
#[unsafe(naked)]
unsafe extern "C" fn stubs() {
    naked_asm!(
        ".set clwhy_stub, 0",
        ".rept {routes} * {calls}",
        ".byte 0x41, 0xbb", // mov r11d
        ".long ((clwhy_stub / {calls}) << 8) + (clwhy_stub % {calls})",
        ".byte 0xe9", // jmp, in its long form
        ".long {enter} - . - 4",
        ".fill {size} - 11, 1, 0xcc",
        ".set clwhy_stub, clwhy_stub + 1",
        ".endr",
        routes = const MOST_ROUTES,
        calls = const CallId::ALL.len(),
        size = const STUB_SIZE,
        enter = sym enter_route,
    )
}

/// The address of a function that makes this call along this route.
pub fn stub(route: usize, call: CallId) -> usize {
    stubs as *const () as usize + (route * CallId::ALL.len() + call as usize) * STUB_SIZE
}

/// Exports each call that a loader exports, on route 0.
macro_rules! export_calls {
    ($($origin:literal $name:ident $(@$slot:literal)? ($($params:tt)*) -> $effect:ident $(($kind:ident))?;)*) => {
        $(export_calls!(@one $name $($slot)?);)*
    };
    (@one $name:ident) => {};
    (@one $name:ident $slot:literal) => {
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name() {
            naked_asm!("mov r11d, {}", "jmp {}", const CallId::$name as u32, sym enter)
        }
    };
}

clwhy_api::with_calls!(export_calls);

/// Calls `target` with these arguments, and returns its result register.
///
/// # Safety
/// `target` must be a function that takes these arguments, or only the first of them.
#[inline(always)]
pub unsafe fn forward(target: usize, words: &[u64]) -> u64 {
    type W = u64;
    type Short = unsafe extern "C-unwind" fn(W, W, W, W, W, W) -> W;
    type Medium = unsafe extern "C-unwind" fn(W, W, W, W, W, W, W, W, W) -> W;
    type Long = unsafe extern "C-unwind" fn(W, W, W, W, W, W, W, W, W, W, W, W, W, W, W, W) -> W;
    let w = |index: usize| words.get(index).copied().unwrap_or(0);
    macro_rules! call {
        ($type:ty: $($index:literal)*) => { std::mem::transmute::<usize, $type>(target)($(w($index)),*) };
    }
    // SAFETY: in this calling convention a function ignores arguments beyond its own, and the
    // caller removes them.
    unsafe {
        match words.len() {
            ..=REGISTER_PARAMS => call!(Short: 0 1 2 3 4 5),
            9 => call!(Medium: 0 1 2 3 4 5 6 7 8),
            _ => call!(Long: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15),
        }
    }
}

/// Stands in for `dlsym`. The real one looks at its return address, so every name that is not
/// OpenCL's must reach it by a jump, with the stack as the caller left it.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn dlsym() {
    naked_asm!(
        ".cfi_startproc",
        "mov rdx, [rsp]",
        "push rdi",
        "push rsi",
        "push rsi", // Aligns the stack.
        ".cfi_adjust_cfa_offset 24",
        "call {intercept}",
        "pop rsi",
        "pop rsi",
        "pop rdi",
        ".cfi_adjust_cfa_offset -24",
        "test rdx, rdx",
        "jz 2f",
        "jmp rdx",
        "2:",
        "ret",
        ".cfi_endproc",
        intercept = sym super::libraries::intercept_dlsym,
    )
}
