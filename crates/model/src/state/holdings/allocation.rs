//! One buffer, image, pipe or SVM block.

use super::account::Account;
use super::activity::Activity;
use crate::host::Level;
use crate::{FindingId, Site};
use smallvec::SmallVec;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

pub struct Allocation {
    /// `buffer`, `2D image`.
    pub noun: &'static str,
    pub size: u64,
    pub born: Site,
    /// Those of its context's devices.
    devices: SmallVec<[&'static Account; 1]>,
    /// If it lies in the host's memory. A device that uses it then keeps a copy.
    host: Option<&'static Level>,
    /// The bits of the accounts that it is committed on.
    committed: AtomicU64,
    closed: AtomicBool,
    launched: AtomicBool,
    /// The first call that found no room for it, and its finding.
    pub refusal: OnceLock<(Site, FindingId)>,
    /// These two are those of an SVM block, which is no object.
    pub serial: u64,
    pub activity: Activity,
}

impl Allocation {
    /// Of a buffer in a context of one device.
    #[inline(always)]
    pub fn of_buffer(size: u64, born: Site, account: &'static Account) -> Self {
        Self::new("buffer", size, born, [account].into(), None, 0)
    }

    #[inline(always)]
    pub fn new(
        noun: &'static str,
        size: u64,
        born: Site,
        devices: SmallVec<[&'static Account; 1]>,
        host: Option<&'static Level>,
        serial: u64,
    ) -> Self {
        match host {
            Some(host) => host.add(size),
            None => devices.iter().for_each(|it| it.created.add(size)),
        }
        Self {
            noun,
            size,
            born,
            devices,
            host,
            committed: AtomicU64::new(0),
            closed: AtomicBool::new(false),
            launched: AtomicBool::new(false),
            refusal: OnceLock::new(),
            serial,
            activity: Activity::default(),
        }
    }

    /// The one device that it can end up on.
    pub fn sole_device(&self) -> Option<&'static Account> {
        (self.devices.len() == 1 && self.host.is_none()).then(|| self.devices[0])
    }

    pub fn is_created_on(&self, account: &Account) -> bool {
        self.host.is_none() && self.devices.iter().any(|it| it.index == account.index)
    }

    #[inline]
    pub fn note_launch(&self) {
        if !self.was_launched() {
            self.launched.store(true, Relaxed);
        }
    }

    /// Whether a kernel has been given it.
    #[inline]
    pub fn was_launched(&self) -> bool {
        self.launched.load(Relaxed)
    }

    pub fn is_on_host(&self) -> bool {
        self.host.is_some()
    }

    #[inline]
    pub fn is_committed_on(&self, account: &Account) -> bool {
        self.committed.load(Relaxed) & account.bit() != 0
    }

    /// Returns whether it is new to the device.
    #[inline]
    pub fn commit(&self, account: &Account) -> bool {
        let is_new = !self.is_committed_on(account)
            && !self.closed.load(Relaxed)
            && self.devices.iter().any(|it| it.index == account.index)
            && self.committed.fetch_or(account.bit(), Relaxed) & account.bit() == 0;
        if is_new {
            account.committed.add(self.size);
        }
        is_new
    }

    /// Nothing keeps it alive any more. Only the thread that let go last says so.
    #[inline]
    pub fn close(&self) {
        if self.closed.load(Relaxed) {
            return;
        }
        self.closed.store(true, Relaxed);
        let committed = match self.committed.load(Relaxed) {
            0 => 0,
            _ => self.committed.swap(0, Relaxed),
        };
        for account in self.devices.iter().filter(|it| committed & it.bit() != 0) {
            account.committed.subtract(self.size);
        }
        match self.host {
            Some(host) => host.subtract(self.size),
            None => (self.devices.iter()).for_each(|it| it.created.subtract(self.size)),
        }
    }
}
