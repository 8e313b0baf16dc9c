//! What a device must offer for a call: a version, an extension or an optional feature.

use crate::Check;
use crate::objects::{Device, DeviceFacts, Object};
use crate::rules::general::unsupported_feature::{self, Feature, UnsupportedFeature};
use clwhy_api::Handle;
use clwhy_api::queries::*;

impl Check<'_> {
    /// The device of the call's queue, or the one that it names, or else those of its context.
    pub(super) fn devices(&self) -> impl Iterator<Item = &DeviceFacts> {
        let named = || {
            let device = self
                .operands
                .objects
                .iter()
                .find_map(Object::typed::<Device>)?;
            Some(device.facts(self.host))
        };
        let one = self
            .queue()
            .and_then(|queue| queue.device(self.host))
            .or_else(named);
        let context = if one.is_none() { self.context() } else { None };
        one.into_iter()
            .chain(context.into_iter().flat_map(|it| it.devices(self.host)))
    }

    /// Goes on if the rule holds for any of the call's devices.
    pub(super) fn ensure_of_any<F: Into<crate::Fault>>(
        &self,
        verdict: impl Fn(&DeviceFacts) -> Result<(), F>,
    ) -> Option<()> {
        self.ensure(
            self.devices()
                .map(verdict)
                .reduce(Result::or)
                .unwrap_or(Ok(())),
        )
    }

    pub(super) fn needs(&self, feature: Feature) -> Option<()> {
        self.ensure_of_any(|device| unsupported_feature::check_feature(feature, device))
    }
}

#[inline]
pub fn certain(check: &Check) {
    let lacking = |device: &DeviceFacts| device.lacks(check.called);
    if check.devices().any(lacking) && !check.found_fault() {
        check.ensure_of_any(|device| unsupported_feature::check_certain(check.called, device));
    }
}

/// Goes on if the devices have all that the refused call needs.
pub fn after_refusal(check: &Check) -> Option<()> {
    check.ensure_of_any(|device| asked(check, device))
}

fn asked(check: &Check, device: &DeviceFacts) -> Result<(), UnsupportedFeature> {
    let ask = check.host.ask(device.handle);
    let lacks = |feature: Feature| {
        let (query, mask) = (feature.query(), feature.mask());
        let answer = match feature {
            Feature::Il => return ask.text(query).is_none_or(|text| text.is_empty()),
            Feature::HostTimer => ask
                .number(CL_DEVICE_PLATFORM)
                .and_then(|it| check.host.ask(Handle(it)).number(query)),
            // Devices had it before there was a query for it.
            Feature::ReplaceableQueue => ask.number(query).or(Some(mask)),
            _ => ask.number(query),
        };
        answer.is_none_or(|answer| answer & mask == 0)
    };
    unsupported_feature::check(check.id, device, lacks)
}
