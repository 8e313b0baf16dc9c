//! Finds by a trial on each device what a program may be told in place of the stated limit.

use super::advice::LimitAdvice;
use super::listing::LocalDevice;
use super::measure::{BoundKind, job, search};
use super::search::Goal;
use crate::driver::Conditions;
use clwhy_api::queries::*;
use clwhy_model::host::{Lift, LiftExtras};
use std::io;

#[derive(Default)]
pub struct Lifted {
    pub devices: Vec<Lift>,
    /// For the program's environment.
    pub variables: Vec<(&'static str, String)>,
}

/// One device at a time, since they may share the host's memory.
pub fn lift(all: &[LocalDevice], conditions: &Conditions) -> io::Result<Lifted> {
    let mut lifted = Lifted::default();
    for found in all {
        let advice = LimitAdvice::of(&found.device);
        let lift = trial(found, &advice, conditions)?;
        // A program may use any of several devices that it cannot be seen to tell apart.
        match lifted
            .devices
            .iter_mut()
            .find(|it| it.device == lift.device)
        {
            Some(twin) if twin.limit <= lift.limit => continue,
            Some(twin) => *twin = lift.clone(),
            None => lifted.devices.push(lift.clone()),
        }
        if lift.limit > lift.stated {
            lifted.variables.extend(advice.variables);
        }
    }
    Ok(lifted)
}

fn trial(found: &LocalDevice, advice: &LimitAdvice, conditions: &Conditions) -> io::Result<Lift> {
    let mut job = job(found, Goal::NearlyAll, advice.extras.clone());
    if found.device.number(CL_DEVICE_ADDRESS_BITS) == Some(32) {
        job.stated_total = job.stated_total.min(1 << 32);
    }
    let (stated, whole) = (job.stated_buffer, job.stated_total);
    let text = |query| found.device.text(query).unwrap_or_default().trim().into();
    let staying = |obstacle| Lift {
        device: [CL_DEVICE_NAME, CL_DRIVER_VERSION].map(text),
        stated,
        limit: stated,
        extras: LiftExtras::default(),
        obstacle,
    };
    if stated >= whole / 10 * 9 {
        return Ok(staying(None));
    }
    if advice.is_hopeless {
        return Ok(staying(Some(advice.advice.clone())));
    }
    let found = search(&job, &advice.applied_to(conditions))?;
    // The rest is for the program's kernels and its small buffers.
    let limit = found.bytes.saturating_sub(whole / 32) >> 20 << 20;
    Ok(match found.bound {
        BoundKind::Driver | BoundKind::Fault if found.bytes == 0 => {
            staying(Some(format!("in a trial, {}", found.reason)))
        }
        _ if limit <= stated => staying(Some(
            "too little of its memory is free for a larger one".into(),
        )),
        _ => Lift {
            limit,
            extras: advice.extras.clone(),
            ..staying(None)
        },
    })
}
