//! The sums of one device.

use crate::host::{Driver, Level, Machine};
use crate::lock;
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
    pub fn bit(&self) -> u64 {
        1 << self.index.min(63)
    }
}

/// Devices last as long as the process, and so do their accounts.
#[derive(Default)]
pub struct Accounts(Mutex<Vec<&'static Account>>, AtomicUsize);

impl Accounts {
    #[cold]
    pub fn open(
        &self,
        driver: &dyn Driver,
        machine: &dyn Machine,
        handle: Handle,
    ) -> &'static Account {
        const NVIDIA: u64 = 0x10de;
        let find = |all: &[&'static Account]| all.iter().copied().find(|it| it.device == handle);
        if let Some(account) = find(&lock(&self.0)) {
            return account;
        }
        let of_device = driver.ask(handle);
        let number = |name| of_device.number(name).unwrap_or_default();
        let index = self.1.fetch_add(1, Relaxed);
        let gauge = machine.gauge(Some(index));
        let name = of_device.text(CL_DEVICE_NAME);
        let account = Box::leak(Box::new(Account {
            index,
            device: handle,
            name: name.unwrap_or_else(|| "unnamed".into()),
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
