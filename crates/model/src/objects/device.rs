//! What is known of a device. It is asked once, when a check first needs it.

use super::{Context, Queue, Ref};
use crate::Host;
use clwhy_api::queries::*;
use clwhy_api::signature::Target;
use clwhy_api::{Handle, Version};
use std::sync::OnceLock;

#[derive(Default)]
pub struct Device {
    /// As it is, and as the device that it stands in for in a rehearsal.
    facts: [OnceLock<Box<DeviceFacts>>; 2],
    pub shortfall_told: std::sync::atomic::AtomicBool,
    pub account: OnceLock<&'static crate::holdings::Account>,
}

pub struct DeviceFacts {
    pub handle: Handle,
    pub name: String,
    pub target: Target,
    /// `CL_DEVICE_MEM_BASE_ADDR_ALIGN`, which counts bits.
    pub base_align_bits: u64,
}

impl DeviceFacts {
    fn ask(host: &dyn Host, handle: Handle) -> Self {
        let device = host.ask(handle);
        let text = |name| device.text(name).unwrap_or_default();
        let number = |name| device.number(name).unwrap_or_default();
        Self {
            handle,
            name: text(CL_DEVICE_NAME),
            target: Target {
                version: Version::parse(&text(CL_DEVICE_VERSION)),
                extensions: text(CL_DEVICE_EXTENSIONS),
                address_bits: number(CL_DEVICE_ADDRESS_BITS) as u32,
                images: device.real().number(CL_DEVICE_IMAGE_SUPPORT) > Some(0),
            },
            base_align_bits: number(CL_DEVICE_MEM_BASE_ADDR_ALIGN),
        }
    }
}

impl<'a> Ref<'a, Device> {
    pub fn facts(self, host: &dyn Host) -> &'a DeviceFacts {
        let known = &self.detail.facts[usize::from(host.rehearsed().is_some())];
        match known.get() {
            Some(facts) => facts,
            None => {
                let facts = Box::new(DeviceFacts::ask(host, self.handle()));
                known.get_or_init(|| facts)
            }
        }
    }
}

impl<'a> Ref<'a, Context> {
    pub fn devices(self, host: &'a dyn Host) -> impl Iterator<Item = &'a DeviceFacts> {
        let devices = self.detail.devices.iter();
        devices.filter_map(move |device| Some(device.typed::<Device>()?.facts(host)))
    }
}

impl<'a> Ref<'a, Queue> {
    pub fn device(self, host: &dyn Host) -> Option<&'a DeviceFacts> {
        Some(self.detail.device.as_ref()?.typed::<Device>()?.facts(host))
    }
}
