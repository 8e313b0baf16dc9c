//! Finds the account of the device that a call concerns.

use crate::Check;
use crate::state::holdings::Account;
use crate::state::objects::{Device, Object, Queue, Ref};

/// Sub-devices share their parent's memory.
pub fn account_of(check: &Check, mut device: Ref<Device>) -> &'static Account {
    while let Some(parent) = device.object.owner_as() {
        device = parent;
    }
    match device.account.get() {
        Some(account) => account,
        None => {
            let account = check
                .model
                .accounts
                .open(check.host, check.host, device.handle());
            device.account.get_or_init(|| account)
        }
    }
}

/// That of the call's queue, or of the device that it names, or of its context's first device.
pub fn account(check: &Check) -> Option<&'static Account> {
    let of_event = || check.operands.waits.first()?.owner_as::<Queue>();
    let device = match check.queue().or_else(of_event) {
        Some(queue) => queue.detail.device.as_ref()?.typed(),
        None => (check.operands.objects.iter().find_map(Object::typed))
            .or_else(|| check.context()?.detail.devices.first()?.typed()),
    };
    Some(account_of(check, device?))
}
