//! The buffers of a context whose addresses on the device the program has asked for.

use super::{Memory, Object};
use crate::lock;
use clwhy_api::Address;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};

#[derive(Default)]
pub struct DeviceAddresses(Mutex<BTreeMap<Address, Weak<Object>>>);

impl DeviceAddresses {
    /// Whatever began within the buffer has ended.
    pub fn insert(&self, start: Address, size: u64, buffer: &Arc<Object>) {
        let mut all = lock(&self.0);
        all.extract_if(start..start.offset(size), |_, _| true)
            .for_each(drop);
        all.insert(start, Arc::downgrade(buffer));
    }

    /// The buffer, and how far into it the address lies.
    pub fn containing(&self, address: Address) -> Option<(Arc<Object>, u64)> {
        let nearest = lock(&self.0)
            .range(..=address)
            .next_back()
            .map(|it| (*it.0, it.1.clone()))?;
        let (buffer, offset) = (nearest.1.upgrade()?, address.0 - nearest.0.0);
        let size = buffer.typed::<Memory>()?.buffer_size()?;
        (buffer.is_held() && offset < size).then_some((buffer, offset))
    }
}
