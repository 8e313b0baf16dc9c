//! Puts the crash handler in the place of the default action, and of that only.
//!
//! The program is told of the actions that it would have without clwhy. Its own handlers come
//! first, and one that recovers leaves no trace.

use super::crash::{self, crashed, notice_abort};
use super::signals::{Action, SIGACTION, default_action, real_sigaction};
use super::symbols::RealFunction;
use crate::os::CrashObserver;
use crate::os::keeping_errno;
use clwhy_api::call_function;
use libc::{SA_RESETHAND, SA_SIGINFO, SIG_DFL, SIG_IGN, c_int, c_void, sighandler_t, siginfo_t};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicUsize, Ordering::SeqCst};

const SIGNALS: [c_int; 5] = [
    libc::SIGSEGV,
    libc::SIGBUS,
    libc::SIGILL,
    libc::SIGFPE,
    libc::SIGABRT,
];

static SIGNAL: RealFunction = RealFunction::new(c"signal");
static SYSV_SIGNAL: RealFunction = RealFunction::new(c"__sysv_signal");
static STANDS_IN: AtomicBool = AtomicBool::new(false);

/// A handler with `SA_RESETHAND`, as LLVM's is. The system's own reset would leave the default
/// action to the next thread, and a kernel's threads crash all at once.
struct OneShot {
    /// `SIG_DFL` once it has run.
    handler: AtomicUsize,
    flags: AtomicI32,
}

static ONE_SHOTS: [OneShot; SIGNALS.len()] = [const {
    OneShot {
        handler: AtomicUsize::new(SIG_DFL),
        flags: AtomicI32::new(0),
    }
}; SIGNALS.len()];

/// None for a signal that the probe leaves alone.
fn one_shot(signal: c_int) -> Option<&'static OneShot> {
    let index = SIGNALS.iter().position(|it| *it == signal)?;
    STANDS_IN.load(SeqCst).then(|| &ONE_SHOTS[index])
}

unsafe extern "C-unwind" fn run_once(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    let handler = one_shot(signal).map_or(SIG_DFL, |it| it.handler.swap(SIG_DFL, SeqCst));
    // SAFETY: these are the arguments of a handler, and the program has given this one.
    unsafe {
        if handler == SIG_DFL {
            return crashed(signal, info, context);
        }
        real_sigaction(signal, &in_place_of_default(), null_mut());
        call_function(handler, &[signal as u64, info as u64, context as u64]);
    }
}

fn in_place_of_default() -> Action {
    Action {
        sa_sigaction: crashed as *const () as sighandler_t,
        sa_flags: SA_SIGINFO | libc::SA_ONSTACK | libc::SA_NODEFER,
        ..default_action()
    }
}

impl OneShot {
    /// What the system gets for an action of the program's.
    fn install(&self, action: Action) -> Action {
        match action.sa_sigaction {
            SIG_DFL => in_place_of_default(),
            handler if handler != SIG_IGN && action.sa_flags & SA_RESETHAND != 0 => {
                self.flags.store(action.sa_flags, SeqCst);
                self.handler.store(handler, SeqCst);
                Action {
                    sa_sigaction: run_once as *const () as sighandler_t,
                    sa_flags: action.sa_flags & !SA_RESETHAND | SA_SIGINFO,
                    ..action
                }
            }
            _ => action,
        }
    }

    /// What the program is told of an action of the system's, as things stand now.
    fn reported(&self) -> impl Fn(Action) -> Action + use<> {
        let (sa_sigaction, sa_flags) = (self.handler.load(SeqCst), self.flags.load(SeqCst));
        move |action| match action.sa_sigaction as *const () {
            it if it == crashed as *const () => default_action(),
            it if it == run_once as *const () => Action {
                sa_sigaction,
                sa_flags,
                ..action
            },
            _ => action,
        }
    }
}

/// Ahead of time, since a handler may call them.
pub fn look_up_functions() {
    for function in [&SIGACTION, &SIGNAL, &SYSV_SIGNAL] {
        function.address();
    }
}

/// There is one observer: that of the first call.
pub fn on_crash(observer: CrashObserver) {
    crash::set_observer(observer);
    STANDS_IN.store(true, SeqCst);
    for signal in SIGNALS {
        let mut action = default_action();
        // SAFETY: both actions are valid, and the library is never unloaded.
        unsafe {
            if real_sigaction(signal, null(), &raw mut action) == 0
                && action.sa_sigaction == SIG_DFL
            {
                real_sigaction(signal, &in_place_of_default(), null_mut());
            }
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sigaction(signal: c_int, new: *const Action, old: *mut Action) -> c_int {
    // SAFETY: these are the caller's arguments, each of which is NULL or an action.
    unsafe {
        let Some(one_shot) = one_shot(signal) else {
            return real_sigaction(signal, new, old);
        };
        let (reported, wanted) = (one_shot.reported(), new.as_ref().copied());
        let installed = wanted.map(|it| one_shot.install(it));
        let new = installed.as_ref().map_or(null(), std::ptr::from_ref);
        let result = real_sigaction(signal, new, old);
        if let Some(old) = old.as_mut().filter(|_| result == 0) {
            *old = reported(*old);
        }
        if signal == libc::SIGABRT && wanted.is_some_and(|it| it.sa_sigaction == SIG_DFL) {
            keeping_errno(notice_abort);
        }
        result
    }
}

fn set_handler(real: &RealFunction, signal: c_int, handler: sighandler_t) -> sighandler_t {
    let mut old = default_action();
    // SAFETY: the actions are valid, `real` is a form of `signal`, and these are its caller's arguments.
    unsafe {
        let set =
            || call_function(real.address(), &[signal as u64, handler as u64]) as sighandler_t;
        match (one_shot(signal), handler) {
            (None, _) => return set(),
            (Some(_), SIG_DFL) => _ = sigaction(signal, &default_action(), &raw mut old),
            (Some(one_shot), _) => {
                old = one_shot.reported()(Action {
                    sa_sigaction: set(),
                    ..old
                })
            }
        }
    }
    old.sa_sigaction
}

#[unsafe(no_mangle)]
extern "C" fn signal(signal: c_int, handler: sighandler_t) -> sighandler_t {
    set_handler(&SIGNAL, signal, handler)
}

/// What `signal` is in strict C.
#[unsafe(no_mangle)]
extern "C" fn __sysv_signal(signal: c_int, handler: sighandler_t) -> sighandler_t {
    set_handler(&SYSV_SIGNAL, signal, handler)
}
