//! What a device must offer for a call: a version, an extension or an optional feature.

use crate::rules::general::unsupported_feature::{self, Feature, UnsupportedFeature};
use crate::state::objects::DeviceFacts;
use crate::sync::once;
use crate::{Check, Fault};
use clwhy_api::queries::*;
use clwhy_api::{CallId, Handle};

/// Goes on if the rule holds for any of the call's devices.
pub fn ensure_of_any<F: Into<Fault>>(
    check: &Check,
    verdict: impl Fn(&DeviceFacts) -> Result<(), F>,
) -> Option<()> {
    check.ensure(
        check
            .devices()
            .map(verdict)
            .reduce(Result::or)
            .unwrap_or(Ok(())),
    )
}

pub fn needs(check: &Check, feature: Feature) -> Option<()> {
    ensure_of_any(check, |device| {
        unsupported_feature::check_feature(feature, device)
    })
}

#[inline]
pub fn certain(check: &Check) {
    let lacking = |device: &DeviceFacts| {
        let lacks = |call: &CallId| unsupported_feature::check_certain(*call, device).is_err();
        let all = || CallId::ALL.iter().map(lacks).collect();
        once(&device.lacks, all)[check.called as usize]
    };
    if check.devices().any(lacking) && !check.found_fault() {
        ensure_of_any(check, |device| {
            unsupported_feature::check_certain(check.called, device)
        });
    }
}

/// Goes on if the devices have all that the refused call needs.
pub fn after_refusal(check: &Check) -> Option<()> {
    ensure_of_any(check, |device| asked(check, device))
}

fn asked(check: &Check, device: &DeviceFacts) -> Result<(), UnsupportedFeature> {
    let ask = check.ask(device.handle);
    let lacks = |feature: Feature| {
        let (query, mask) = (feature.query(), feature.mask());
        let answer = match feature {
            Feature::Il => return ask.text(query).is_none_or(|text| text.is_empty()),
            Feature::HostTimer => ask
                .number(CL_DEVICE_PLATFORM)
                .and_then(|it| check.ask(Handle(it)).number(query)),
            // Devices had it before there was a query for it.
            Feature::ReplaceableQueue => ask.number(query).or(Some(mask)),
            _ => ask.number(query),
        };
        answer.is_none_or(|answer| answer & mask == 0)
    };
    unsupported_feature::check(check.id, device, lacks)
}
