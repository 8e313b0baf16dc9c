//! What is known of a device. It is asked once, when a check first needs it.

use super::{Context, Queue, Ref};
use crate::host::{Driver, Queryable, RehearsedDevice};
use crate::state::capacity::Capacity;
use crate::state::holdings::Account;
use crate::sync::once;
use clwhy_api::queries::*;
use clwhy_api::{Handle, Origin, Query, Version};
use clwhy_launch::program::CompileTarget;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

#[derive(Default)]
pub struct Device {
    /// As it is, and as the device that it stands in for in a rehearsal.
    facts: [OnceLock<Box<DeviceFacts>>; 2],
    was_rehearsed: AtomicBool,
    pub account: OnceLock<&'static Account>,
}

pub struct DeviceFacts {
    pub handle: Handle,
    pub name: String,
    pub target: CompileTarget,
    /// `CL_DEVICE_MEM_BASE_ADDR_ALIGN`, which counts bits.
    pub base_align_bits: u64,
    pub platform_version: Option<Version>,
    pub largest_allocation: u64,
    pub largest_group: u64,
    pub largest_group_sides: Vec<u64>,
    /// The answers to those of `KEPT` that its version has.
    numbers: Vec<(u32, u64)>,
    /// For each call, whether the device surely lacks something that it needs.
    pub lacks: OnceLock<Box<[bool]>>,
    pub capacity: Capacity,
    /// That of the device that really runs the kernels, even in a rehearsal.
    pub real: Capacity,
}

/// What checks need before a call, when asking the driver would cost too much.
const KEPT: [u32; 12] = [
    CL_DEVICE_IMAGE2D_MAX_WIDTH,
    CL_DEVICE_IMAGE2D_MAX_HEIGHT,
    CL_DEVICE_IMAGE3D_MAX_WIDTH,
    CL_DEVICE_IMAGE3D_MAX_HEIGHT,
    CL_DEVICE_IMAGE3D_MAX_DEPTH,
    CL_DEVICE_IMAGE_MAX_BUFFER_SIZE,
    CL_DEVICE_IMAGE_MAX_ARRAY_SIZE,
    CL_DEVICE_IMAGE_SUPPORT,
    CL_DEVICE_EXECUTION_CAPABILITIES,
    CL_DEVICE_SVM_CAPABILITIES,
    CL_DEVICE_MAX_PIPE_ARGS,
    CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT,
];

impl DeviceFacts {
    fn ask(host: &dyn Driver, handle: Handle) -> Self {
        let device = host.ask(handle);
        let text = |name| device.text(name).unwrap_or_default();
        let number = |name| device.number(name).unwrap_or_default();
        let version = Version::parse(&text(CL_DEVICE_VERSION));
        // Some drivers complain aloud of a query that they do not know.
        let is_known = |name: &u32| {
            let origin = Query::find(*name).map(|query| query.origin);
            matches!(origin, Some(Origin::Core(since)) if Some(since) <= version)
        };
        let numbers = KEPT.into_iter().filter(is_known);
        let platform = device.number(CL_DEVICE_PLATFORM).map(Handle);
        let platform_version = platform.and_then(|it| host.ask(it).text(CL_PLATFORM_VERSION));
        let limit = |name| device.number(name).unwrap_or(u64::MAX);
        let capacity = |of: Queryable| Capacity::new(|name| of.number(name), |name| of.text(name));
        let has_images = |it: &Queryable| it.number(CL_DEVICE_IMAGE_SUPPORT) > Some(0);
        let withheld = |it: &RehearsedDevice| {
            let real = |name| device.real().text(name).unwrap_or_default();
            it.withheld(
                &real(CL_DEVICE_EXTENSIONS),
                Version::parse(&real(CL_DEVICE_VERSION)),
            )
        };
        Self {
            handle,
            capacity: capacity(device),
            real: capacity(device.real()),
            name: text(CL_DEVICE_NAME),
            target: CompileTarget {
                version,
                extensions: text(CL_DEVICE_EXTENSIONS),
                address_bits: number(CL_DEVICE_ADDRESS_BITS) as u32,
                images: [device, device.real()].iter().all(has_images),
                withheld: host.rehearsed().and_then(withheld),
                default_language: None,
            },
            base_align_bits: number(CL_DEVICE_MEM_BASE_ADDR_ALIGN),
            platform_version: platform_version.and_then(|it| Version::parse(&it)),
            largest_allocation: limit(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
            largest_group: limit(CL_DEVICE_MAX_WORK_GROUP_SIZE),
            largest_group_sides: device.words(CL_DEVICE_MAX_WORK_ITEM_SIZES),
            numbers: numbers
                .filter_map(|name| Some((name, device.number(name)?)))
                .collect(),
            lacks: OnceLock::new(),
        }
    }

    /// The answer to one of the queries that are kept.
    pub fn number(&self, query: u32) -> Option<u64> {
        let kept = self.numbers.iter().find(|(name, _)| *name == query);
        kept.map(|(_, number)| *number)
    }

    pub fn offers(&self, extension: &str) -> bool {
        let mut offered = self.target.extensions.split_whitespace();
        offered.any(|name| name == extension)
    }
}

impl<'a> Ref<'a, Device> {
    /// True once.
    pub fn is_first_rehearsal(self) -> bool {
        !self.was_rehearsed.swap(true, Relaxed)
    }

    /// The real device's, if they have been asked for.
    #[inline]
    pub fn known_facts(self) -> Option<&'a DeviceFacts> {
        self.detail.facts[0].get().map(Box::as_ref)
    }

    #[inline(always)]
    pub fn facts(self, host: &dyn Driver) -> &'a DeviceFacts {
        let known = &self.detail.facts[usize::from(host.rehearsed().is_some())];
        once::<Box<_>>(known, || DeviceFacts::ask(host, self.handle()).into())
    }
}

impl<'a> Ref<'a, Context> {
    pub fn devices(self, host: &'a dyn Driver) -> impl Iterator<Item = &'a DeviceFacts> {
        let devices = self.detail.devices.iter();
        devices.filter_map(move |device| Some(device.typed::<Device>()?.facts(host)))
    }

    /// Whether any of its devices has the extension.
    pub fn offers(self, host: &'a dyn Driver, extension: &str) -> bool {
        self.devices(host).any(|device| device.offers(extension))
    }
}

impl<'a> Ref<'a, Queue> {
    #[inline(always)]
    pub fn device(self, host: &dyn Driver) -> Option<&'a DeviceFacts> {
        Some(self.detail.device.as_ref()?.typed::<Device>()?.facts(host))
    }
}
