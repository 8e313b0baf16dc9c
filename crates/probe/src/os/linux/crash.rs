//! Notes where a process crashes, and then lets it die as it would have.

use super::signals::{default_action, real_sigaction};
use super::symbols::RealFunction;
use super::system::is_readable;
use super::walk::walk;
use crate::os::CrashObserver;
use clwhy_channel::crash::CrashRecord;
use libc::{SIGABRT, SIGBUS, SIGSEGV, c_int, c_void};
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// The crash may have left a lock taken that the handler needs. It is given up on after so long.
const TIME_LIMIT_SECONDS: u32 = 2;

static OBSERVER: OnceLock<CrashObserver> = OnceLock::new();
/// The thread that crashed first, and in the lower half its signal.
static FIRST: AtomicU64 = AtomicU64::new(0);
static ABORT: RealFunction = RealFunction::new(c"abort");

pub fn set_observer(observer: CrashObserver) {
    ABORT.address();
    OBSERVER.get_or_init(|| observer);
}

/// While another thread is in the handler, the process would be dead by now, and must not exit.
pub fn yield_to_crash() {
    if FIRST.load(Relaxed) != 0 {
        std::thread::sleep(Duration::from_secs((2 * TIME_LIMIT_SECONDS).into()));
    }
}

pub(super) unsafe extern "C" fn crashed(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    let thread = rustix::thread::gettid().as_raw_nonzero().get() as u64;
    // SAFETY: another handler that passes the signal on may give no record, so that is asked first.
    let known = is_readable(info as u64).then(|| unsafe { &*info });
    if let Err(first) = FIRST.compare_exchange(0, thread << 32 | signal as u64, Relaxed, Relaxed) {
        if first >> 32 != thread && known.is_none_or(|it| it.si_code != libc::SI_TIMER) {
            // SAFETY: it may be called in a signal handler.
            unsafe { libc::sleep(TIME_LIMIT_SECONDS) };
        }
        return die_on_return(first as u32 as c_int, None);
    }
    let is_access = |it: &&libc::siginfo_t| {
        matches!(signal, SIGSEGV | SIGBUS) && (1..libc::SI_KERNEL).contains(&it.si_code)
    };
    // SAFETY: the record of a refused access has this field.
    let address = known
        .filter(is_access)
        .map(|it| unsafe { it.si_addr() } as u64);
    let write = |record: &CrashRecord| {
        record.note(signal, address);
        // It also covers what the observer does next.
        std::mem::forget(Timer::start(signal));
        note_stack(record);
    };
    notify(&write);
    die_on_return(signal, known);
}

fn notify(write: &dyn Fn(&CrashRecord)) {
    let call = || OBSERVER.get().map(|observer| observer(write));
    let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(call));
}

/// From the instruction that the signal interrupted.
fn note_stack(record: &CrashRecord) {
    let (mut depth, mut is_past_handlers) = (0, false);
    walk(&mut |step| {
        // Where the program's own handler has passed the signal on, the outer one is the crash.
        if step.was_interrupted {
            (0..depth).for_each(|it| _ = record.note_frame(it, 0));
            (depth, is_past_handlers) = (0, true);
        }
        depth += usize::from(is_past_handlers);
        // A return address lies just past its instruction.
        let address = step.frame.return_address + u64::from(step.was_interrupted);
        !is_past_handlers || record.note_frame(depth - 1, address)
    });
}

/// LLVM's handler, which most drivers install, puts the default action back and returns. `abort`
/// then ends the process past any handler, so this is the last that the probe sees of it.
pub(super) fn notice_abort() {
    notify(&|record| {
        let _timer = Timer::start(SIGABRT);
        let mut is_aborting = false;
        walk(&mut |step| {
            is_aborting = step.function == ABORT.address() as u64;
            !is_aborting
        });
        if is_aborting {
            record.note(SIGABRT, None);
            note_stack(record);
        }
    });
}

/// Sends a signal at the time limit. It is made by system calls, since the C library's
/// timers allocate, and `alarm` is the program's.
struct Timer(c_int);

impl Timer {
    fn start(signal: c_int) -> Option<Self> {
        // SAFETY: zeros are valid for these records, which outlive the calls.
        unsafe {
            let (mut event, mut timer): (libc::sigevent, c_int) = (std::mem::zeroed(), 0);
            (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_SIGNAL, signal);
            let mut time: libc::itimerspec = std::mem::zeroed();
            time.it_value.tv_sec = TIME_LIMIT_SECONDS.into();
            let (create, clock) = (libc::SYS_timer_create, libc::CLOCK_MONOTONIC);
            let made = libc::syscall(create, clock, &raw const event, &raw mut timer);
            if made != 0 {
                return None;
            }
            libc::syscall(libc::SYS_timer_settime, timer, 0, &raw const time, 0usize);
            Some(Self(timer))
        }
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        // SAFETY: the timer is this value's own.
        unsafe { libc::syscall(libc::SYS_timer_delete, self.0) };
    }
}

/// The signal arrives once the handler has returned, so a core file shows the crash itself.
fn die_on_return(signal: c_int, info: Option<&libc::siginfo_t>) {
    // SAFETY: zeros are an empty set, and each call is fit for a handler.
    unsafe {
        let mut set = std::mem::zeroed();
        real_sigaction(signal, &default_action(), null_mut());
        libc::sigaddset(&raw mut set, signal);
        if let Some(info) = info {
            libc::pthread_sigmask(libc::SIG_BLOCK, &raw const set, null_mut());
            let (process, thread) = (libc::getpid(), libc::syscall(libc::SYS_gettid));
            let info = std::ptr::from_ref(info);
            if libc::syscall(libc::SYS_rt_tgsigqueueinfo, process, thread, signal, info) == 0 {
                return;
            }
        }
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &raw const set, null_mut());
        libc::raise(signal);
    }
}
