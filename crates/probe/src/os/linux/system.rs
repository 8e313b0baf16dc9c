//! Small things that the system does for the probe.

use crate::os::pages::page_size;
use crate::os::{SMALLEST_PAGE, keeping_errno};
use libc::c_void;
use std::sync::OnceLock;

/// Whether the page that holds `address` can be read, found without touching it.
pub fn is_readable(address: u64) -> bool {
    let page = address - address % SMALLEST_PAGE;
    // The kernel copies the new signal mask before it looks at the meaningless operation, so the
    // error tells. Unlike `process_vm_readv`, no sandbox forbids this call.
    // SAFETY: the call always fails, and so changes nothing.
    let fails = || unsafe { libc::syscall(libc::SYS_rt_sigprocmask, -1, page, 0usize, 8usize) };
    page != 0
        && keeping_errno(|| {
            fails() == -1 && std::io::Error::last_os_error().raw_os_error() != Some(libc::EFAULT)
        })
}

/// The time of the system's latest tick, which takes no system call to read.
pub fn coarse_time() -> std::time::Duration {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: it only writes to `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC_COARSE, &raw mut time) };
    std::time::Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

pub fn on_fork_in_child(handler: extern "C" fn()) {
    // SAFETY: the library is never unloaded, so the handler stays valid.
    unsafe { libc::pthread_atfork(None, None, Some(handler)) };
}

/// Calls `handler` with the status when the process exits, before the handlers that came earlier.
pub fn on_exit(handler: fn(i32)) {
    #[allow(improper_ctypes)]
    unsafe extern "C" {
        fn on_exit(call: extern "C" fn(i32, fn(i32)), handler: fn(i32)) -> i32;
    }
    #[allow(improper_ctypes_definitions)]
    extern "C" fn call(status: i32, handler: fn(i32)) {
        handler(status);
    }
    // SAFETY: as in `on_fork_in_child`.
    unsafe { on_exit(call, handler) };
}

/// On the main thread, calls `handler` when that exits the process: before the handlers of `atexit`,
/// and so while the drivers still work. There is one handler: that of the first call.
pub fn before_exit(handler: fn()) {
    struct Handler(fn());
    impl Drop for Handler {
        fn drop(&mut self) {
            if rustix::thread::gettid() == rustix::process::getpid() {
                let _ = std::panic::catch_unwind(self.0);
            }
        }
    }
    thread_local!(static HANDLER: std::cell::OnceCell<Handler> = const { std::cell::OnceCell::new() });
    let _ = HANDLER.try_with(|it| _ = it.get_or_init(|| Handler(handler)));
}

/// Calls `handler` when this thread ends. Unlike a destructor of `thread_local!` it does not run at
/// `exit`, after which static destructors still make OpenCL calls. A thread has one handler.
pub fn on_thread_end(handler: fn()) {
    unsafe extern "C" fn call(handler: *mut c_void) {
        // SAFETY: it is the value that was set below.
        unsafe { std::mem::transmute::<*mut c_void, fn()>(handler)() };
    }
    static KEY: OnceLock<Option<libc::pthread_key_t>> = OnceLock::new();
    let key = KEY.get_or_init(|| {
        let mut key = 0;
        // SAFETY: as in `on_fork_in_child`.
        (unsafe { libc::pthread_key_create(&raw mut key, Some(call)) } == 0).then_some(key)
    });
    if let Some(key) = key {
        // SAFETY: the key was created above.
        unsafe { libc::pthread_setspecific(*key, handler as *const c_void) };
    }
}

/// The text that `write` sends to the descriptor that it is given.
pub fn output_of(write: impl FnOnce(libc::c_int)) -> Option<String> {
    use std::io::Seek;
    use std::os::fd::AsRawFd;
    let memory = rustix::fs::memfd_create(c"clwhy", rustix::fs::MemfdFlags::CLOEXEC).ok()?;
    let mut file = std::fs::File::from(memory);
    write(file.as_raw_fd());
    file.rewind().ok()?;
    std::io::read_to_string(file).ok()
}

pub fn is_debugged() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let tracer = status.lines().find_map(|it| it.strip_prefix("TracerPid:"));
    tracer.is_some_and(|pid| pid.trim() != "0")
}

pub fn thread_name() -> String {
    let name = rustix::thread::name().unwrap_or_default();
    name.to_string_lossy().into()
}

pub fn decimal_mark() -> char {
    // SAFETY: the result is a C string, so it has a first byte.
    unsafe { *libc::nl_langinfo(libc::RADIXCHAR).cast::<u8>() as char }
}

pub fn room_under_ulimit() -> Option<u64> {
    use rustix::process::{Resource, getrlimit};
    let left = |(resource, column)| {
        let limit = getrlimit(resource).current?;
        let pages = std::fs::read_to_string("/proc/self/statm").ok()?;
        let pages: u64 = pages.split_whitespace().nth(column)?.parse().ok()?;
        Some(limit.saturating_sub(pages * page_size()))
    };
    let columns = [(Resource::As, 0), (Resource::Data, 5)];
    columns.into_iter().filter_map(left).min()
}
