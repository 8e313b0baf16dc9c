//! Puts the probe into each program that this one starts.

use super::modules::library_of;
use crate::os::{ProcessObserver, keeping_errno};
use clwhy_api::call_function;
use clwhy_channel::CHANNEL_VARIABLE;
use clwhy_sys::injection::{inject, own_address};
use clwhy_sys::win32::processes::file_of;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::OnceLock;
use windows_sys::Win32::System::Threading::*;

/// The run that this process was started in.
struct InheritedRun {
    address: PathBuf,
    probe: PathBuf,
}

static RUN: OnceLock<InheritedRun> = OnceLock::new();

/// As the probe is loaded, before the program can clear its environment.
pub(super) fn remember_run() {
    let address = std::env::var_os(CHANNEL_VARIABLE).map(Into::into);
    let probe = library_of(remember_run as *const () as u64).map(Into::into);
    if let Some((address, probe)) = address.or_else(own_address).zip(probe) {
        RUN.get_or_init(|| InheritedRun { address, probe });
    }
}

pub fn inherited_socket() -> Option<&'static OsStr> {
    Some(RUN.get()?.address.as_os_str())
}

/// Calls `real`, a form of `CreateProcess`, with these arguments.
///
/// # Safety
/// They must be fit for it.
unsafe fn start<O: ProcessObserver>(real: *const (), words: &mut [u64]) -> i32 {
    let (flags, result) = (words.len() - 5, words.len() - 1);
    // The folder is gone once the run is over.
    let is_on = |run: &&InheritedRun| run.address.parent().is_some_and(|it| it.exists());
    let run = keeping_errno(|| RUN.get().filter(is_on));
    let stays_suspended = words[flags] as u32 & CREATE_SUSPENDED != 0;
    words[flags] |= run.map_or(0, |_| CREATE_SUSPENDED.into());
    // SAFETY: the caller vouches for them.
    let started = unsafe { call_function(real as usize, words) } as i32;
    let Some(run) = run.filter(|_| started != 0) else {
        return started;
    };
    // SAFETY: the system has just filled in the record, of a process that is new and suspended.
    keeping_errno(|| unsafe {
        let child = *(words[result] as *const PROCESS_INFORMATION);
        let _ = std::panic::catch_unwind(|| {
            if inject(child.hProcess, child.hThread, &run.probe, &run.address).is_err() {
                O::could_not_enter(&run.address, &file_of(child.hProcess));
            }
        });
        if !stays_suspended {
            ResumeThread(child.hThread);
        }
    });
    started
}

pub(super) fn stand_in<O: ProcessObserver>(name: &str) -> Option<usize> {
    macro_rules! starter {
        ($real:ident($($word:ident)*)) => {{
            unsafe extern "system" fn starter<O: ProcessObserver>($($word: u64),*) -> i32 {
                // SAFETY: these are the caller's arguments.
                unsafe { start::<O>($real as *const (), &mut [$($word),*]) }
            }
            Some(starter::<O> as *const () as usize)
        }};
    }
    match name {
        "CreateProcessA" => starter!(CreateProcessA(a b c d e f g h i j)),
        "CreateProcessW" => starter!(CreateProcessW(a b c d e f g h i j)),
        "CreateProcessAsUserA" => starter!(CreateProcessAsUserA(a b c d e f g h i j k)),
        "CreateProcessAsUserW" => starter!(CreateProcessAsUserW(a b c d e f g h i j k)),
        _ => None,
    }
}
