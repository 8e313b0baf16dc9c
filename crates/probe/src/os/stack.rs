//! Room on the stack. Coroutines and some threads have too little for the probe's work, which then
//! moves to a spare stack.

use super::entry::with_locals;
use super::libraries::Next;
use super::{PAGE_SIZE, keeping_errno, map_zeros, unmap};
use std::arch::{asm, naked_asm};
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

/// With less than this left, a stack is cramped.
const MARGIN: u64 = 192 << 10;
/// The driver and its compiler run there too. Only the pages that are used take memory.
const SPARE_BYTES: u64 = 16 << 20;

/// The stack pointers that leave enough room. Zeros stand for a thread that is yet to be measured.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub struct Room {
    floor: u64,
    span: u64,
}

impl Room {
    const NONE: Self = Self { floor: 1, span: 0 };

    fn on(start: u64, size: u64) -> Self {
        Self {
            floor: start + MARGIN,
            span: size.saturating_sub(MARGIN),
        }
    }

    fn holds(self, address: u64) -> bool {
        address.wrapping_sub(self.floor) < self.span
    }

    fn current() -> Self {
        with_locals(|it| it.room.get())
    }

    fn set(self) {
        with_locals(|it| it.room.set(self));
    }

    fn of_this_thread() -> Self {
        let (mut start, mut size) = (null_mut(), 0);
        // SAFETY: the attributes are filled in before they are read, and destroyed once.
        unsafe {
            let mut attributes = std::mem::zeroed();
            if libc::pthread_getattr_np(libc::pthread_self(), &raw mut attributes) == 0 {
                libc::pthread_attr_getstack(&raw const attributes, &raw mut start, &raw mut size);
                libc::pthread_attr_destroy(&raw mut attributes);
            }
        }
        Self::on(start as u64, size as u64)
    }
}

/// Each is lent to one call, since a callback may switch to a coroutine that makes another.
struct Spare(*mut c_void);

static IDLE: [AtomicPtr<c_void>; 64] = [const { AtomicPtr::new(null_mut()) }; 64];

impl Spare {
    fn take() -> Option<Self> {
        let mut idle = IDLE.iter().map(|it| it.swap(null_mut(), AcqRel));
        let start = idle.find(|it| !it.is_null());
        start.or_else(|| map_stack(SPARE_BYTES)).map(Self)
    }

    #[inline(always)]
    fn run(&self, mut work: &mut dyn FnMut()) {
        struct Back(Room);
        impl Drop for Back {
            fn drop(&mut self) {
                self.0.set();
            }
        }
        extern "C-unwind" fn begin(work: &mut &mut dyn FnMut()) {
            work();
        }
        let _back = Back(Room::current());
        Room::on(self.0 as u64, SPARE_BYTES).set();
        // SAFETY: the stack is mapped and aligned, and nothing else runs on it.
        unsafe { call_on(&mut work, begin, self.0 as u64 + SPARE_BYTES) };
    }
}

impl Drop for Spare {
    fn drop(&mut self) {
        let keeps = |it: &AtomicPtr<c_void>| {
            it.compare_exchange(null_mut(), self.0, AcqRel, Acquire)
                .is_ok()
        };
        if !IDLE.iter().any(keeps) {
            // SAFETY: the call that ran on it is over.
            unsafe { unmap(self.0, SPARE_BYTES as usize) };
        }
    }
}

/// Its lowest page is a guard.
pub(super) fn map_stack(size: u64) -> Option<*mut c_void> {
    let start = map_zeros(size as usize)?;
    // SAFETY: the page is part of the new mapping.
    let _ = unsafe {
        rustix::mm::mprotect(
            start,
            PAGE_SIZE as usize,
            rustix::mm::MprotectFlags::empty(),
        )
    };
    Some(start)
}

/// Exceptions and debuggers find their way back to the caller's stack.
#[unsafe(naked)]
#[allow(improper_ctypes_definitions)]
unsafe extern "C-unwind" fn call_on(
    work: &mut &mut dyn FnMut(),
    begin: extern "C-unwind" fn(&mut &mut dyn FnMut()),
    top: u64,
) {
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_adjust_cfa_offset 8",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "mov rsp, rdx",
        "call rsi",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
    )
}

#[inline(always)]
fn stack_pointer() -> u64 {
    let pointer;
    // SAFETY: it only reads a register.
    unsafe { asm!("mov {}, rsp", out(reg) pointer, options(nomem, nostack)) };
    pointer
}

/// Runs `work` where it has room, which is mostly right here.
pub fn with_room<R: Default>(mut work: impl FnMut() -> R) -> R {
    let mut result = R::default();
    let mut run = || result = work();
    match spare_if_cramped() {
        Some(spare) => spare.run(&mut run),
        None => run(),
    }
    result
}

fn spare_if_cramped() -> Option<Spare> {
    let mut room = Room::current();
    (!room.holds(stack_pointer())).then_some(())?;
    let spare = Spare::take()?;
    if room.floor == 0 {
        spare.run(&mut || room = keeping_errno(Room::of_this_thread));
        room.set();
    }
    (!room.holds(stack_pointer())).then_some(spare)
}

/// A coroutine's stack may be an array on the thread's own. The stack pointer then no longer tells
/// how much is left.
extern "C" fn note_coroutine(context: &libc::ucontext_t) -> usize {
    /// No thread's live frames are taken to be larger.
    const NEAR: u64 = 64 << 20;
    static REAL: Next = Next::new(c"makecontext");
    let (start, room) = (context.uc_stack.ss_sp as u64, Room::current());
    if room.holds(start) || room.floor == 0 && start.wrapping_sub(stack_pointer()) < NEAR {
        Room::NONE.set();
    }
    REAL.address()
}

#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn makecontext() {
    naked_asm!(
        ".cfi_startproc",
        ".irp register, rax, rdi, rsi, rdx, rcx, r8, r9",
        r"push \register",
        ".cfi_adjust_cfa_offset 8",
        ".endr",
        "call {note}",
        "mov r11, rax",
        ".irp register, r9, r8, rcx, rdx, rsi, rdi, rax",
        r"pop \register",
        ".cfi_adjust_cfa_offset -8",
        ".endr",
        "jmp r11",
        ".cfi_endproc",
        note = sym note_coroutine,
    )
}
