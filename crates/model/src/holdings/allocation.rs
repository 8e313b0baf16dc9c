//! One buffer, image, pipe or SVM block.

use super::Account;
use crate::objects::Object;
use crate::{Check, Site};
use smallvec::SmallVec;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

pub struct Allocation {
    /// `buffer`, `2D image`.
    pub noun: &'static str,
    pub size: u64,
    pub born: Site,
    /// Those of its context's devices.
    devices: SmallVec<[&'static Account; 1]>,
    /// If it lies in the host's memory. A device that uses it then keeps a copy.
    host: Option<&'static Account>,
    /// The bits of the accounts that it is committed on.
    committed: AtomicU64,
    closed: AtomicBool,
}

impl Allocation {
    pub(super) fn open(check: &Check, noun: &'static str, size: u64, on_host: bool) -> Arc<Self> {
        let mut devices = SmallVec::<[&Account; 1]>::new();
        let members = check
            .context()
            .into_iter()
            .flat_map(|it| &it.detail.devices);
        for device in members.filter_map(Object::typed) {
            let account = check.account_of(device);
            if devices.iter().all(|it| it.bit() != account.bit()) {
                devices.push(account);
            }
        }
        let host = on_host.then(|| check.model.accounts.host());
        let allocation = Self {
            noun,
            size,
            born: check.site(),
            devices,
            host,
            committed: AtomicU64::new(0),
            closed: AtomicBool::new(false),
        };
        allocation.creditors().for_each(|it| it.created.add(size));
        Arc::new(allocation)
    }

    /// The accounts that it counts as created on.
    fn creditors(&self) -> impl Iterator<Item = &'static Account> {
        let devices = self.devices.iter().filter(|_| self.host.is_none());
        devices.copied().chain(self.host)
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

    /// Nothing keeps it alive any more.
    pub fn close(&self) {
        if self.closed.swap(true, Relaxed) {
            return;
        }
        let committed = self.committed.swap(0, Relaxed);
        for account in self.devices.iter().filter(|it| committed & it.bit() != 0) {
            account.committed.subtract(self.size);
        }
        self.creditors()
            .for_each(|it| it.created.subtract(self.size));
    }
}
