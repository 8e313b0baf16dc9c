//! A debug register that notes which instructions of this thread touch a word.
//!
//! It raises no signal: Linux writes each hit to a ring in shared memory. That mapping keeps the
//! watchpoint alive, so no descriptor stays open for the program to close.

use super::modules::extent_of;
use crate::os::pages::page_size;
use rustix::mm::{MapFlags, ProtFlags, mmap};
use std::ops::Range;
use std::os::fd::{FromRawFd, OwnedFd};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicU64, Ordering::Acquire};

/// The first 72 bytes of `perf_event_attr`, which is the shortest form that has a breakpoint.
#[repr(C)]
#[derive(Default)]
struct Attributes {
    kind: u32,
    size: u32,
    config: u64,
    sample_period: u64,
    sample_type: u64,
    read_format: u64,
    flags: u64,
    wakeup_events: u32,
    breakpoint_type: u32,
    address: u64,
    length: u64,
}

const PERF_TYPE_BREAKPOINT: u32 = 5;
const PERF_SAMPLE_IP: u64 = 1;
const EXCLUDE_KERNEL_AND_HYPERVISOR: u64 = 0b11 << 5;
const HW_BREAKPOINT_RW: u32 = 3;
const PERF_FLAG_FD_CLOEXEC: u64 = 8;
const PERF_RECORD_SAMPLE: u32 = 9;
/// Where the first page tells how many bytes have been written to the ring, which is the second.
const DATA_HEAD: u64 = 1024;
/// A header and an instruction's address.
const SAMPLE_BYTES: u64 = 16;

fn mapped_bytes() -> usize {
    2 * page_size() as usize
}

pub struct HardwareWatchpoint {
    pages: u64,
    seen: u64,
    /// A forked child does not inherit the pages.
    process: u32,
    /// The C library, the dynamic linker and the probe, whose string functions read beyond their strings.
    overreaders: [Option<Range<u64>>; 3],
}

impl HardwareWatchpoint {
    /// `size` is 1, 2, 4 or 8, and divides `address`. None if all registers are taken, or the
    /// system does not lend them, in which case `refused` is called.
    pub fn new(address: u64, size: u64, is_inner: bool, refused: impl Fn()) -> Option<Self> {
        // There Linux steps over each access, which makes an atomic one fail and retry for ever.
        if cfg!(target_arch = "aarch64") {
            refused();
            return None;
        }
        let attributes = Attributes {
            kind: PERF_TYPE_BREAKPOINT,
            size: size_of::<Attributes>() as u32,
            sample_period: 1,
            sample_type: PERF_SAMPLE_IP,
            flags: EXCLUDE_KERNEL_AND_HYPERVISOR,
            breakpoint_type: HW_BREAKPOINT_RW,
            address,
            length: size,
            ..Attributes::default()
        };
        let (this_thread, any_cpu, no_group) = (0i64, -1i64, -1i64);
        // SAFETY: the attributes outlive the call, and the descriptor and the mapping are new.
        let (pages, modules) = unsafe {
            // A seccomp filter may kill the process for a call that it does not expect.
            if libc::prctl(libc::PR_GET_SECCOMP) != 0 {
                refused();
                return None;
            }
            let event = libc::syscall(
                libc::SYS_perf_event_open,
                &raw const attributes,
                this_thread,
                any_cpu,
                no_group,
                PERF_FLAG_FD_CLOEXEC,
            );
            if event < 0 {
                if *libc::__errno_location() != libc::ENOSPC {
                    refused();
                }
                return None;
            }
            let (event, length) = (OwnedFd::from_raw_fd(event as i32), mapped_bytes());
            let (access, flags) = (ProtFlags::READ, MapFlags::SHARED);
            let pages = mmap(null_mut(), length, access, flags, event, 0);
            let modules = [
                libc::gnu_get_libc_version() as u64,
                libc::getauxval(libc::AT_BASE),
                extent_of as *const () as u64,
            ];
            (pages.ok()?, modules)
        };
        Some(Self {
            pages: pages as u64,
            seen: 0,
            process: std::process::id(),
            overreaders: modules.map(|it| extent_of(it).filter(|_| !is_inner)),
        })
    }

    fn word(&self, offset: u64) -> u64 {
        // SAFETY: every offset is aligned and within the pages, which Linux alone writes.
        unsafe { &*((self.pages + offset) as *const AtomicU64) }.load(Acquire)
    }
}

impl clwhy_model::Watchpoint for HardwareWatchpoint {
    fn take_hit(&mut self) -> Option<u64> {
        let (head, page) = (self.word(DATA_HEAD), page_size());
        let oldest = std::mem::replace(&mut self.seen, head).max(head.saturating_sub(page));
        let in_ring = |position: u64| self.word(page + position % page);
        let is_sample =
            |header: u64| header as u32 == PERF_RECORD_SAMPLE && header >> 48 == SAMPLE_BYTES;
        (oldest..head)
            .step_by(SAMPLE_BYTES as usize)
            .filter(|position| is_sample(in_ring(*position)))
            .map(|position| in_ring(position + 8))
            .find(|hit| !self.overreaders.iter().flatten().any(|it| it.contains(hit)))
    }
}

impl Drop for HardwareWatchpoint {
    fn drop(&mut self) {
        if self.process == std::process::id() {
            // SAFETY: the pages are this value's own. The probe's `munmap` would take the model's locks.
            unsafe { libc::syscall(libc::SYS_munmap, self.pages, mapped_bytes()) };
        }
    }
}
