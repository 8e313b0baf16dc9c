//! The sums of one device.

use super::gauge::Level;
use crate::objects::{Device, Object, Queue, Ref};
use crate::{Check, lock};
use clwhy_api::Handle;
use clwhy_api::constants::CL_DEVICE_TYPE_CPU;
use clwhy_api::queries::*;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub struct Account {
    /// Counts the devices of the process that have held memory, from 0.
    pub index: usize,
    pub device: Handle,
    pub name: String,
    /// `CL_DEVICE_GLOBAL_MEM_SIZE`.
    pub size: u64,
    pub shares_host_memory: bool,
    pub is_nvidia: bool,
    pub created: &'static Level,
    pub committed: &'static Level,
}

impl Account {
    /// Its place in an allocation's set of devices. Those past the 64th share the last.
    pub(super) fn bit(&self) -> u64 {
        1 << self.index.min(63)
    }
}

/// Devices last as long as the process, and so do their accounts.
#[derive(Default)]
pub struct Accounts(Mutex<Vec<&'static Account>>, AtomicUsize);

impl Accounts {
    #[cold]
    fn open(&self, check: &Check, device: Ref<Device>) -> &'static Account {
        const NVIDIA: u64 = 0x10de;
        let handle = device.handle();
        let find = |all: &[&'static Account]| all.iter().copied().find(|it| it.device == handle);
        if let Some(account) = find(&lock(&self.0)) {
            return account;
        }
        let of_device = check.host.ask(handle);
        let number = |name| of_device.number(name).unwrap_or_default();
        let index = self.1.fetch_add(1, Relaxed);
        let gauge = check.host.gauge(Some(index));
        let account = Box::leak(Box::new(Account {
            index,
            device: handle,
            name: of_device
                .text(CL_DEVICE_NAME)
                .unwrap_or_else(|| "unnamed".into()),
            size: number(CL_DEVICE_GLOBAL_MEM_SIZE),
            shares_host_memory: number(CL_DEVICE_HOST_UNIFIED_MEMORY) != 0
                || number(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU != 0,
            is_nvidia: number(CL_DEVICE_VENDOR_ID) == NVIDIA,
            created: &gauge.created,
            committed: &gauge.committed,
        }));
        gauge.label(&account.name, account.size);
        // Another thread may have opened it meanwhile.
        let mut all = lock(&self.0);
        find(&all).unwrap_or_else(|| {
            all.push(account);
            account
        })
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
        let of_event = || self.operands.waits.first()?.owner_as::<Queue>();
        let device = match self.queue().or_else(of_event) {
            Some(queue) => queue.detail.device.as_ref()?.typed(),
            None => (self.operands.objects.iter().find_map(Object::typed))
                .or_else(|| self.context()?.detail.devices.first()?.typed()),
        };
        Some(self.account_of(device?))
    }
}
