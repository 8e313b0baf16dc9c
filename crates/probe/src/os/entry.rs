//! The machine code between a C caller and [`crate::hook`].
//!
//! Every OpenCL parameter is an integer or a pointer, so one routine serves all calls: it lays the
//! argument registers out as a row of words. A stub for each route and call tells it which it is.

use crate::hook::hook;
use crate::routes::MOST_ROUTES;
use clwhy_api::{CallId, MAX_PARAMS, Words};
use std::arch::naked_asm;

const REGISTER_PARAMS: usize = 6;
const STUB_SIZE: usize = 16;

/// The frame that `enter` pushes, and what the caller left above it.
#[repr(C)]
pub struct Caller {
    _frame_pointer: u64,
    pub return_address: u64,
}

impl Caller {
    /// Where on the stack the return address lies.
    #[inline(always)]
    pub fn return_slot(&self) -> u64 {
        &raw const self.return_address as u64
    }
}

/// Expects the route in the second byte of `r11` and the call in the first.
#[unsafe(naked)]
unsafe extern "C" fn enter() {
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "sub rsp, {words}",
        "mov [rsp], rdi",
        "mov [rsp + 8], rsi",
        "mov [rsp + 16], rdx",
        "mov [rsp + 24], rcx",
        "mov [rsp + 32], r8",
        "mov [rsp + 40], r9",
        "xorps xmm0, xmm0",
        "movaps [rsp + 48], xmm0",
        "movaps [rsp + 64], xmm0",
        "movaps [rsp + 80], xmm0",
        "movaps [rsp + 96], xmm0",
        "movaps [rsp + 112], xmm0",
        "mov rdi, rsp",
        "mov esi, r11d",
        "mov rdx, rbp",
        "call {entered}",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
        words = const size_of::<Words>(),
        entered = sym entered,
    )
}

/// An exception that a program's callback throws passes through, as it would without clwhy.
extern "C-unwind" fn entered(words: &mut Words, selector: u32, caller: *const Caller) -> u64 {
    let route = (selector >> 8) as usize;
    match CallId::ALL[selector as u8 as usize] {
        CallId::clSetKernelArg => set_argument(route, words, caller),
        call => any_call(route, call, words, caller),
    }
}

/// The commonest call has its own copy of the hook, with all that the call table says folded in.
#[inline(never)]
fn set_argument(route: usize, words: &mut Words, caller: *const Caller) -> u64 {
    // SAFETY: `enter` passes its own frame, which outlives this function.
    hook(route, CallId::clSetKernelArg, words, unsafe { &*caller })
}

#[inline(never)]
fn any_call(route: usize, call: CallId, words: &mut Words, caller: *const Caller) -> u64 {
    for (index, word) in words[..call.spec().params.len()]
        .iter_mut()
        .skip(REGISTER_PARAMS)
        .enumerate()
    {
        // SAFETY: the caller put the remaining arguments right above its return address.
        *word = unsafe { caller.add(1).cast::<u64>().add(index).read() };
    }
    // SAFETY: `enter` passes its own frame, which outlives this function.
    hook(route, call, words, unsafe { &*caller })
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
        enter = sym enter,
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

/// Calls `target` with the arguments of `call`, and returns its result register.
///
/// # Safety
/// `target` must be a function that takes these arguments.
#[inline(always)]
pub unsafe fn forward(target: usize, call: CallId, words: &Words) -> u64 {
    type W = u64;
    type Short = unsafe extern "C-unwind" fn(W, W, W, W, W, W) -> W;
    type Long = unsafe extern "C-unwind" fn(W, W, W, W, W, W, W, W, W, W, W, W, W, W, W, W) -> W;
    let w: &[W; MAX_PARAMS] = words;
    // SAFETY: in this calling convention a function ignores arguments beyond its own, and the
    // caller removes them.
    unsafe {
        if call.spec().params.len() <= REGISTER_PARAMS {
            return std::mem::transmute::<usize, Short>(target)(w[0], w[1], w[2], w[3], w[4], w[5]);
        }
        std::mem::transmute::<usize, Long>(target)(
            w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12], w[13],
            w[14], w[15],
        )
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
