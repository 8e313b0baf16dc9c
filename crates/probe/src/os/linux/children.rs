//! Keeps clwhy's variables in the environment of each program that this one starts, as under `env -i`.
//!
//! The forms of `exec` may be called after `vfork`, and so neither allocate nor look anything up.

use super::modules::library_of;
use super::symbols::RealFunction;
use crate::arch;
use crate::os::pages::{map_zeros, unmap};
use clwhy_api::call_function;
use clwhy_channel::{CHANNEL_VARIABLE, SANITIZER_OPTION};
use libc::{c_char, c_int};
use std::ffi::{CStr, CString, OsStr};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::sync::OnceLock;

type List = *const *const c_char;

unsafe extern "C" {
    static environ: List;
}

/// The run that this process was started in.
struct InheritedRun {
    socket: CString,
    probe: CString,
}

static RUN: OnceLock<InheritedRun> = OnceLock::new();
static EXECVE: RealFunction = RealFunction::new(c"execve");
static EXECVPE: RealFunction = RealFunction::new(c"execvpe");
static FEXECVE: RealFunction = RealFunction::new(c"fexecve");
static SPAWN: RealFunction = RealFunction::new(c"posix_spawn");
static SPAWNP: RealFunction = RealFunction::new(c"posix_spawnp");

/// As the probe is loaded, before the program can clear its environment.
pub(super) fn remember_run() {
    for function in [&EXECVE, &EXECVPE, &FEXECVE] {
        function.address();
    }
    for function in [&SPAWN, &SPAWNP] {
        function.look_up_version(c"GLIBC_2.15");
    }
    let socket = std::env::var_os(CHANNEL_VARIABLE).and_then(|it| CString::new(it.into_vec()).ok());
    if let Some(socket) = socket
        && let Some(Ok(probe)) = library_of(remember_run as *const () as u64).map(CString::new)
    {
        RUN.get_or_init(|| InheritedRun { socket, probe });
    }
}

pub fn inherited_socket() -> Option<&'static OsStr> {
    Some(OsStr::from_bytes(RUN.get()?.socket.to_bytes()))
}

/// # Safety
/// `list` must be NULL or a list of C strings that ends in NULL, and outlive the result.
unsafe fn entries<'a>(list: List) -> impl Iterator<Item = &'a CStr> + Clone {
    // SAFETY: the caller vouches for it, and the walk stops at the NULL.
    (0..).map_while(move |index| unsafe {
        let entry = *(!list.is_null()).then(|| list.add(index))?;
        (!entry.is_null()).then(|| CStr::from_ptr(entry))
    })
}

fn value_of<'a>(entry: &'a CStr, name: &str) -> Option<&'a [u8]> {
    let rest = entry.to_bytes().strip_prefix(name.as_bytes())?;
    rest.strip_prefix(b"=")
}

/// A variable's name, and the pieces of its value.
type Repair<'a> = (&'static str, [&'a [u8]; 3]);

/// None if nothing is missing, or the environment is another run's.
fn repairs<'a>(entries: impl Iterator<Item = &'a CStr> + Clone) -> Option<[Option<Repair<'a>>; 4]> {
    let run = RUN.get()?;
    let value = |name| entries.clone().find_map(|it| value_of(it, name));
    let (socket, probe) = (run.socket.to_bytes(), run.probe.to_bytes());
    let channel = value(CHANNEL_VARIABLE);

    let ensure = |name, ours: &'a [u8], is_first: bool| -> Option<Repair<'a>> {
        let theirs = value(name).unwrap_or_default();
        let colon: &[u8] = if theirs.is_empty() { b"" } else { b":" };
        let is_there = theirs.split(|it| b": ".contains(it)).any(|it| it == ours);
        let [first, last] = match is_first {
            true => [ours, theirs],
            false => [theirs, ours],
        };
        (!is_there).then_some((name, [first, colon, last]))
    };
    let preload = ensure("LD_PRELOAD", probe, true);
    let is_needed = channel.is_none_or(|it| it == socket && preload.is_some());
    // Both are gone once the run is over, or within a sandbox.
    let is_there = |path: &CStr| rustix::fs::access(path, rustix::fs::Access::READ_OK).is_ok();
    if !(is_needed && is_there(&run.socket) && is_there(&run.probe)) {
        return None;
    }
    Some([
        preload,
        ensure("OPENCL_LAYERS", probe, false).filter(|_| channel.is_none()),
        ensure("ASAN_OPTIONS", SANITIZER_OPTION.as_bytes(), true),
        channel
            .is_none()
            .then_some((CHANNEL_VARIABLE, [socket, b"", b""])),
    ])
}

/// Calls `real` with these arguments, of which the last is an environment.
///
/// # Safety
/// The arguments must be fit for `real`.
unsafe fn start<const N: usize>(real: &RealFunction, mut words: [u64; N]) -> c_int {
    // SAFETY: the caller vouches for them.
    let call = |words: &[u64]| unsafe { call_function(real.address(), words) as c_int };
    // SAFETY: likewise.
    let old = unsafe { entries(words[N - 1] as List) };
    let Some(repairs) = repairs(old.clone()) else {
        return call(&words);
    };
    let repairs = repairs.iter().flatten();
    let text = |&(name, [a, b, c]): &Repair<'_>| name.len() + a.len() + b.len() + c.len() + 2;
    let pointers = old.clone().count() + repairs.clone().count() + 1;
    let length = pointers + repairs.clone().map(text).sum::<usize>().div_ceil(8);
    with_zeros(length, &mut |room| {
        let Some((list, text)) = room.map(|it| it.split_at_mut(pointers)) else {
            return call(&words);
        };
        // SAFETY: words are bytes too.
        let mut text = unsafe { text.align_to_mut::<u8>().1 };
        let is_replaced = |entry| repairs.clone().any(|it| value_of(entry, it.0).is_some());
        let kept = old.clone().filter(|it| !is_replaced(it));
        let added = repairs.clone().map(|(name, [a, b, c])| {
            let start = text.as_ptr() as u64;
            for piece in [name.as_bytes(), b"=", a, b, c, b"\0"] {
                let _ = std::io::Write::write(&mut text, piece);
            }
            start
        });
        let entries = kept.map(|it| it.as_ptr() as u64).chain(added);
        for (slot, entry) in list.iter_mut().zip(entries) {
            *slot = entry;
        }
        words[N - 1] = list.as_ptr() as u64;
        call(&words)
    })
}

/// On the stack if they fit, since what is mapped after `vfork` stays behind in the parent.
#[inline(never)]
fn with_zeros(length: usize, work: &mut dyn FnMut(Option<&mut [u64]>) -> c_int) -> c_int {
    if let Some(room) = [0; 384].get_mut(..length) {
        return work(Some(room));
    }
    let mapped = map_zeros(8 * length);
    // SAFETY: the mapping is new and that long, and is not used once `work` has returned.
    unsafe {
        let result = work(mapped.map(|it| std::slice::from_raw_parts_mut(it.cast(), length)));
        mapped.inspect(|it| unmap(*it, 8 * length));
        result
    }
}

fn own_environment() -> u64 {
    // SAFETY: the C library reads it in the same way.
    unsafe { environ as u64 }
}

macro_rules! starters {
    ($($name:ident($($word:ident),*) = $real:ident($($argument:expr),*);)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($word: u64),*) -> c_int {
            // SAFETY: these are the caller's arguments.
            unsafe { start(&$real, [$($argument),*]) }
        }
    )*};
}

starters! {
    execve(path, arguments, list) = EXECVE(path, arguments, list);
    execv(path, arguments) = EXECVE(path, arguments, own_environment());
    execvpe(name, arguments, list) = EXECVPE(name, arguments, list);
    execvp(name, arguments) = EXECVPE(name, arguments, own_environment());
    fexecve(file, arguments, list) = FEXECVE(file, arguments, list);
    posix_spawn(pid, path, actions, flags, arguments, list) = SPAWN(pid, path, actions, flags, arguments, list);
    posix_spawnp(pid, name, actions, flags, arguments, list) = SPAWNP(pid, name, actions, flags, arguments, list);
}

unsafe extern "C" fn listed(path: u64, arguments: u64) -> c_int {
    // SAFETY: these are the arguments of `execl`.
    unsafe { start(&EXECVE, [path, arguments, own_environment()]) }
}

unsafe extern "C" fn listed_on_path(name: u64, arguments: u64) -> c_int {
    // SAFETY: these are the arguments of `execlp`.
    unsafe { start(&EXECVPE, [name, arguments, own_environment()]) }
}

unsafe extern "C" fn listed_with_environment(path: u64, arguments: List) -> c_int {
    // SAFETY: these are the arguments of `execle`, whose environment follows their NULL.
    unsafe {
        let list = *arguments.add(entries(arguments).count() + 1);
        start(&EXECVE, [path, arguments as u64, list as u64])
    }
}

arch::export_variadic!(execl, listed);
arch::export_variadic!(execlp, listed_on_path);
arch::export_variadic!(execle, listed_with_environment);

/// These take no environment, so the shell is told to set what is missing.
///
/// # Safety
/// The arguments must be fit for `real`.
unsafe fn through_shell(real: &RealFunction, command: *const c_char, mode: u64) -> u64 {
    // SAFETY: that is an environment.
    let repairs = repairs(unsafe { entries(own_environment() as List) });
    let edited = repairs.filter(|_| !command.is_null()).map(|repairs| {
        let mut text = Vec::new();
        for (name, pieces) in repairs.into_iter().flatten() {
            let value = pieces.concat();
            let quoted = Vec::from_iter(value.split(|it| *it == b'\'')).join(&br"'\''"[..]);
            text.extend([b"export ", name.as_bytes(), b"='", &quoted, b"'; "].concat());
        }
        // SAFETY: the command is a C string.
        text.extend(unsafe { CStr::from_ptr(command) }.to_bytes_with_nul());
        text
    });
    let command = edited.as_ref().map_or(command, |it| it.as_ptr().cast()) as u64;
    // SAFETY: the caller vouches for the rest.
    unsafe { call_function(real.address(), &[command, mode]) }
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn system(command: *const c_char) -> u64 {
    static REAL: RealFunction = RealFunction::new(c"system");
    // SAFETY: this is the caller's argument.
    unsafe { through_shell(&REAL, command, 0) }
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn popen(command: *const c_char, mode: u64) -> u64 {
    static REAL: RealFunction = RealFunction::new(c"popen");
    // SAFETY: these are the caller's arguments.
    unsafe { through_shell(&REAL, command, mode) }
}
