use super::Exit;
use rustix::process::{Pid, Signal, getppid, set_parent_process_death_signal};
use std::io;
use std::mem::MaybeUninit;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitCode, ExitStatus};
use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

const FORWARDED: [i32; 7] = [
    libc::SIGHUP,
    libc::SIGINT,
    libc::SIGQUIT,
    libc::SIGTERM,
    libc::SIGUSR1,
    libc::SIGUSR2,
    libc::SIGALRM,
];

pub const BROKEN_PIPE: i32 = libc::SIGPIPE;
pub const FILE_TOO_LARGE: i32 = libc::SIGXFSZ;
pub const ILLEGAL_INSTRUCTION: i32 = libc::SIGILL;
pub const KILL: i32 = libc::SIGKILL;
pub const SEGMENTATION_FAULT: i32 = libc::SIGSEGV;

impl From<ExitStatus> for Exit {
    fn from(status: ExitStatus) -> Self {
        let code = Self::Code(status.code().unwrap_or(0));
        status.signal().map_or(code, Self::Signal)
    }
}

impl Exit {
    /// As a shell would give it.
    pub fn status(self) -> i32 {
        match self {
            Self::Code(code) => code,
            Self::Signal(signal) => 128 + signal,
        }
    }

    /// The signal that ended the program or, going by a shell's convention, one that it ran.
    pub fn signal(self) -> Option<i32> {
        Some(self.status() - 128).filter(|it| (1..32).contains(it))
    }
}

/// `SIGSEGV`, or `signal 40` for one without a name.
pub fn name(signal: i32) -> String {
    signal_hook::low_level::signal_name(signal)
        .map_or_else(|| format!("signal {signal}"), str::to_owned)
}

/// Why the system could not load a program, if its status tells. Here the dynamic linker says so itself.
pub fn load_failure(_status: i32) -> Option<&'static str> {
    None
}

pub fn is_crash(signal: i32) -> bool {
    use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
    matches!(
        signal,
        SIGSEGV | SIGBUS | SIGILL | SIGFPE | SIGABRT | SIGTRAP | SIGSYS
    )
}

/// From now on a request to end clwhy, such as Ctrl-C, only sets the flag.
pub fn set_on_interrupt(flag: &Arc<AtomicBool>) -> io::Result<()> {
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        signal_hook::flag::register(signal, flag.clone())?;
    }
    Ok(())
}

/// Rust's start-up ignores SIGPIPE, so what clwhy inherited has to be noted before that.
static PIPE_WAS_IGNORED: AtomicBool = AtomicBool::new(false);

#[used]
#[unsafe(link_section = ".init_array")]
static NOTE_PIPE: extern "C" fn() = {
    extern "C" fn note() {
        // SAFETY: no other thread runs yet, and ignoring the signal is what comes next anyway.
        let before = unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
        PIPE_WAS_IGNORED.store(before == libc::SIG_IGN, Relaxed);
    }
    note
};

static WAS_INTERRUPTED: AtomicBool = AtomicBool::new(false);
static ENDED_BY_INTERRUPT: AtomicBool = AtomicBool::new(false);

/// What `main` returns for this status. A shell ends its loop or script on Ctrl-C only if the
/// command died of it. So if the program did, clwhy does too.
pub fn pass_on_ending(status: i32) -> ExitCode {
    if WAS_INTERRUPTED.load(Relaxed) && ENDED_BY_INTERRUPT.load(Relaxed) {
        let _ = io::Write::flush(&mut io::stdout());
        let _ = signal_hook::low_level::emulate_default_handler(libc::SIGINT);
    }
    ExitCode::from(status as u8)
}

fn sender(info: &libc::siginfo_t) -> i32 {
    // SAFETY: every signal that a process sends has this field, and it is 0 in the others.
    unsafe { info.si_pid() }.max(0)
}

#[derive(Clone, Copy)]
pub struct Signals {
    held: libc::sigset_t,
    inherited_mask: libc::sigset_t,
    inherited_child_action: libc::sighandler_t,
}

impl Signals {
    /// Keeps signals from ending clwhy before it has reported. A write past `ulimit -f` then fails.
    pub fn hold() -> Self {
        let (mut held, mut inherited) = (MaybeUninit::zeroed(), MaybeUninit::zeroed());
        // SAFETY: both sets are valid places, and are filled in before they are read.
        unsafe {
            libc::sigemptyset(held.as_mut_ptr());
            for signal in FORWARDED.into_iter().chain([libc::SIGCHLD, libc::SIGXFSZ]) {
                libc::sigaddset(held.as_mut_ptr(), signal);
            }
            libc::pthread_sigmask(libc::SIG_BLOCK, held.as_ptr(), inherited.as_mut_ptr());
            Self {
                held: held.assume_init(),
                inherited_mask: inherited.assume_init(),
                // An ignored SIGCHLD would discard the program's exit status.
                inherited_child_action: libc::signal(libc::SIGCHLD, libc::SIG_DFL),
            }
        }
    }

    /// Call this on the main thread: the program is killed when the calling thread ends. Here it
    /// is the command's environment that brings the probe and its address.
    pub fn spawn(self, mut command: Command, _probe: &Path, _address: &Path) -> io::Result<Child> {
        let restore = move || {
            let pipe_action = match PIPE_WAS_IGNORED.load(Relaxed) {
                true => libc::SIG_IGN,
                false => libc::SIG_DFL,
            };
            // SAFETY: the actions are the default one or to ignore, and the mask is a valid set.
            unsafe {
                libc::signal(libc::SIGPIPE, pipe_action);
                libc::signal(libc::SIGCHLD, self.inherited_child_action);
                libc::pthread_sigmask(libc::SIG_SETMASK, &self.inherited_mask, null_mut());
            }
            // Whoever kills clwhy outright means the program, and that signal cannot be passed on.
            Ok(set_parent_process_death_signal(Some(Signal::KILL))?)
        };
        // SAFETY: `restore` only makes system calls, which is allowed between fork and exec.
        unsafe { command.pre_exec(restore) }.spawn()
    }

    /// The next signal that is held, if one comes in time.
    fn next(self, limit: Option<Duration>) -> Option<libc::siginfo_t> {
        let limit = limit.map(|it| libc::timespec {
            tv_sec: it.as_secs() as _,
            tv_nsec: it.subsec_nanos().into(),
        });
        let limit = limit.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
        // SAFETY: a zeroed record is a valid one, even if the wait fails.
        let mut info: libc::siginfo_t = unsafe { std::mem::zeroed() };
        // SAFETY: the set and the record are valid, and so is the limit unless it is null.
        let signal = unsafe { libc::sigtimedwait(&raw const self.held, &raw mut info, limit) };
        // A parent that sends the signal itself knows of it, and expects a status.
        if signal == libc::SIGINT
            && Pid::from_raw(sender(&info)).is_none_or(|it| Some(it) != getppid())
        {
            WAS_INTERRUPTED.store(true, Relaxed);
        }
        (signal > 0).then_some(info)
    }

    /// Whether one came that is meant to end the run.
    pub fn arrive_within(self, limit: Duration) -> bool {
        let signal = self.next(Some(limit)).map_or(0, |it| it.si_signo);
        ENDED_BY_INTERRUPT.fetch_or(signal == libc::SIGINT, Relaxed);
        FORWARDED.contains(&signal)
    }

    /// Passes signals on to the program until it ends.
    pub fn wait_for(self, mut child: Child) -> io::Result<Exit> {
        loop {
            if let Some(status) = child.try_wait()? {
                if status.signal() == Some(libc::SIGINT) {
                    while self.next(Some(Duration::ZERO)).is_some() {}
                    ENDED_BY_INTERRUPT.store(true, Relaxed);
                }
                return Ok(status.into());
            }
            let Some(info) = self.next(None) else {
                continue;
            };
            let signal = info.si_signo;
            // What the terminal sends, as on Ctrl-C, has reached the program already.
            let from_terminal =
                info.si_code == libc::SI_KERNEL && matches!(signal, libc::SIGINT | libc::SIGQUIT);
            let from_program = sender(&info) as u32 == child.id();
            if let Some(signal) = Signal::from_named_raw(signal)
                .filter(|_| FORWARDED.contains(&signal) && !from_terminal && !from_program)
            {
                let _ = rustix::process::kill_process(Pid::from_child(&child), signal);
            }
        }
    }
}
