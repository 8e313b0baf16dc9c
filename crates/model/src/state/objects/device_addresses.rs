//! The buffers of a context whose addresses on the device the program has asked for.

use super::Object;
use crate::lock;
use clwhy_api::Address;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};

#[derive(Default)]
pub struct DeviceAddresses(Mutex<BTreeMap<Address, Addressed>>);

#[derive(Clone)]
struct Addressed {
    buffer: Weak<Object>,
    serial: u64,
    size: u64,
}

impl Addressed {
    fn held(&self) -> Option<Arc<Object>> {
        self.buffer.upgrade().filter(|it| it.is_held())
    }
}

impl DeviceAddresses {
    /// Whatever began within the buffer has ended.
    pub fn insert(&self, start: Address, size: u64, buffer: &Arc<Object>) {
        let mut all = lock(&self.0);
        all.extract_if(start..start.offset(size), |_, _| true)
            .for_each(drop);
        let (buffer, serial) = (Arc::downgrade(buffer), buffer.serial);
        all.insert(
            start,
            Addressed {
                buffer,
                serial,
                size,
            },
        );
    }

    fn find(&self, address: Address) -> Option<(Addressed, u64)> {
        let all = lock(&self.0);
        let (start, nearest) = all.range(..=address).next_back()?;
        let offset = address.0 - start.0;
        (offset < nearest.size).then(|| (nearest.clone(), offset))
    }

    /// The buffer, and how far into it the address lies.
    pub fn containing(&self, address: Address) -> Option<(Arc<Object>, u64)> {
        let (found, offset) = self.find(address)?;
        Some((found.held()?, offset))
    }

    /// The serial number of the buffer that the address led into, if that has ended.
    pub fn ended(&self, address: Address) -> Option<u64> {
        let (found, _) = self.find(address)?;
        found.held().is_none().then_some(found.serial)
    }
}
