//! The sums of one device, or of the host.

use crate::objects::{Device, Object, Queue, Ref};
use crate::{Check, lock};
use clwhy_api::Handle;
use clwhy_api::queries::CL_DEVICE_GLOBAL_MEM_SIZE;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

#[derive(Default)]
pub struct Account {
    /// Counts the devices of the process that have held memory, from 0.
    pub index: usize,
    pub device: Handle,
    pub name: String,
    /// `CL_DEVICE_GLOBAL_MEM_SIZE`.
    pub size: u64,
    pub created: Level,
    pub committed: Level,
}

/// Bytes, now and at their highest.
#[derive(Default)]
pub struct Level {
    now: AtomicU64,
    peak: AtomicU64,
}

/// No machine backs an allocation above this, though NVIDIA creates one. It would swamp the sums.
const LARGEST_COUNTED: u64 = 1 << 50;

impl Level {
    pub fn now(&self) -> u64 {
        self.now.load(Relaxed)
    }

    pub fn peak(&self) -> u64 {
        self.peak.load(Relaxed)
    }

    pub(super) fn add(&self, size: u64) {
        if size <= LARGEST_COUNTED {
            let now = self.now.fetch_add(size, Relaxed).wrapping_add(size);
            self.peak.fetch_max(now, Relaxed);
        }
    }

    pub(super) fn subtract(&self, size: u64) {
        if size <= LARGEST_COUNTED {
            self.now.fetch_sub(size, Relaxed);
        }
    }
}

impl Account {
    /// Its place in an allocation's set of devices. Those past the 64th share the last.
    pub(super) fn bit(&self) -> u64 {
        1 << self.index.min(63)
    }
}

/// Devices last as long as the process, and so do their accounts.
#[derive(Default)]
pub struct Accounts {
    devices: Mutex<Vec<&'static Account>>,
    host: OnceLock<&'static Account>,
}

impl Accounts {
    /// That of `CL_MEM_USE_HOST_PTR` and `CL_MEM_ALLOC_HOST_PTR`.
    pub fn host(&self) -> &'static Account {
        self.host.get_or_init(|| Box::leak(Box::default()))
    }

    #[cold]
    fn open(&self, check: &Check, device: Ref<Device>) -> &'static Account {
        let handle = device.handle();
        let name = device.facts(check.host).name.clone();
        let size = check.host.ask(handle).number(CL_DEVICE_GLOBAL_MEM_SIZE);
        let mut devices = lock(&self.devices);
        if let Some(account) = devices.iter().find(|it| it.device == handle) {
            return account;
        }
        let account = Box::leak(Box::new(Account {
            index: devices.len(),
            device: handle,
            name,
            size: size.unwrap_or_default(),
            ..Account::default()
        }));
        devices.push(account);
        account
    }
}

impl Check<'_> {
    /// Sub-devices share their parent's memory.
    pub(crate) fn account_of(&self, mut device: Ref<Device>) -> &'static Account {
        while let Some(parent) = device.object.owner_as() {
            device = parent;
        }
        match device.account.get() {
            Some(account) => account,
            None => {
                let account = self.model.accounts.open(self, device);
                device.account.get_or_init(|| account)
            }
        }
    }

    /// That of the call's queue, or of the device that it names, or of its context's first device.
    pub(crate) fn account(&self) -> Option<&'static Account> {
        let device = match self.subject().and_then(Object::typed::<Queue>) {
            Some(queue) => queue.detail.device.as_ref()?.typed(),
            None => (self.operands.objects.iter().find_map(Object::typed))
                .or_else(|| self.context()?.detail.devices.first()?.typed()),
        };
        Some(self.account_of(device?))
    }
}
