//! Runs the searches for one device and puts their results into words. The field names are stored.

use super::advice::LimitAdvice;
use super::listing::LocalDevice;
use super::search::{Goal, MemorySearch, SearchEnd, SearchEvent};
use super::tester::Obstacle;
use crate::driver::{self, Conditions};
use crate::profile::{Device, Rows, bytes};
use clwhy_api::queries::*;
use clwhy_model::host::LiftExtras;
use clwhy_report::plain;
use serde::Serialize;
use std::io;

/// A device of a profile, with its measurements under one more key.
#[derive(Serialize)]
pub struct MeasuredDevice {
    #[serde(flatten)]
    device: Device,
    probe: Measurements,
}

#[derive(Serialize)]
struct Measurements {
    largest_buffer: Measurement,
    total: Measurement,
    /// What raises the largest allocation on this driver.
    lift: String,
    /// Measured with `lift` applied, where it can be and might help.
    #[serde(skip_serializing_if = "Option::is_none")]
    lifted_buffer: Option<Measurement>,
}

#[derive(Serialize)]
pub(super) struct Measurement {
    /// Written and checked.
    pub bytes: u64,
    stated: u64,
    pub bound: BoundKind,
    pub reason: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum BoundKind {
    Driver,
    GlobalMemory,
    HostMargin,
    /// The trial could not start, crashed or hung, or the data came back wrong.
    Fault,
}

pub fn measure(found: LocalDevice, conditions: &Conditions) -> io::Result<MeasuredDevice> {
    let job = |goal, extras| job(&found, goal, extras);
    let largest_buffer = search(&job(Goal::LargestBuffer, LiftExtras::default()), conditions)?;
    let mut total = search(&job(Goal::Total, LiftExtras::default()), conditions)?;
    // Each search stops within a step of the truth, so the one buffer may have come closer to it.
    if total.bound == BoundKind::Driver {
        total.bytes = total.bytes.max(largest_buffer.bytes);
    }
    let lift = LimitAdvice::of(&found.device);
    let mut lifted_buffer = None;
    if lift.can_be_tried() && largest_buffer.bound == BoundKind::Driver {
        let lifted = lift.applied_to(conditions);
        lifted_buffer = Some(search(&job(Goal::LargestBuffer, lift.extras), &lifted)?);
    }
    let probe = Measurements {
        largest_buffer,
        total,
        lift: lift.advice,
        lifted_buffer,
    };
    let device = found.device;
    Ok(MeasuredDevice { device, probe })
}

pub(super) fn job(found: &LocalDevice, goal: Goal, extras: LiftExtras) -> MemorySearch {
    let device = &found.device;
    MemorySearch {
        locator: found.locator.clone(),
        goal,
        stated_buffer: device.number(CL_DEVICE_MAX_MEM_ALLOC_SIZE).unwrap_or(0),
        stated_total: device.number(CL_DEVICE_GLOBAL_MEM_SIZE).unwrap_or(0),
        shares_host_memory: shares_host_memory(device),
        is_cpu: device.is_cpu(),
        extras,
    }
}

/// A device that does not say is taken to share it.
fn shares_host_memory(device: &Device) -> bool {
    device.is_cpu()
        || device.is(CL_DEVICE_HOST_UNIFIED_MEMORY) != Some(false)
        || device.is(CL_DEVICE_INTEGRATED_MEMORY_NV) == Some(true)
}

pub(super) fn search(job: &MemorySearch, conditions: &Conditions) -> io::Result<Measurement> {
    let outcome = driver::run(job, conditions)?;
    let (mut reached, mut ending) = (0, None);
    for event in outcome.events {
        match event {
            SearchEvent::Reached(size) => reached = size,
            SearchEvent::Ended(bound) => ending = Some(explain(bound)),
        }
    }
    let (bound, reason) = ending.unwrap_or_else(|| {
        let stop = outcome.stop.map_or("stopped".into(), |it| it.to_string());
        let reason = format!("the driver {stop} while {}", outcome.step);
        (BoundKind::Fault, reason)
    });
    Ok(Measurement {
        bytes: reached,
        stated: match job.goal {
            Goal::LargestBuffer | Goal::NearlyAll => job.stated_buffer,
            Goal::Total => job.stated_total,
        },
        bound,
        reason,
    })
}

fn explain(end: SearchEnd) -> (BoundKind, String) {
    use BoundKind::*;
    const MARGIN: &str = "clwhy's margin, not the device, stopped it";
    let bound = match end {
        SearchEnd::StatedTotal => GlobalMemory,
        SearchEnd::Margin(_) | SearchEnd::Obstacle(_, Obstacle::HostLow(_)) => HostMargin,
        SearchEnd::Obstacle(_, Obstacle::Refused(_)) => Driver,
        SearchEnd::Obstacle(_, Obstacle::Corrupt) | SearchEnd::NotStarted(_) => Fault,
    };
    let reason = match end {
        SearchEnd::StatedTotal => "that is all of the global memory, and no more was tried".into(),
        SearchEnd::Margin(room) => {
            let (left, where_left) = (bytes(room.left), room.bound.remainder());
            format!("{MARGIN}: half of the {left} {where_left}")
        }
        SearchEnd::Obstacle(size, Obstacle::HostLow(room)) => {
            let (left, where_left) = (bytes(room.left), room.bound.remainder());
            format!("{MARGIN}: at {size} bytes only {left} were {where_left}")
        }
        SearchEnd::Obstacle(size, Obstacle::Refused(it)) => format!("at {size} bytes, {it}"),
        SearchEnd::Obstacle(size, Obstacle::Corrupt) => {
            format!("at {size} bytes no call failed, but the data came back wrong")
        }
        SearchEnd::NotStarted(why) => format!("the trial could not start: {why}"),
    };
    (bound, reason)
}

impl MeasuredDevice {
    /// The part that follows the device's table.
    pub fn render(&self) -> String {
        let probe = &self.probe;
        let mut rows = Rows::default();
        rows.add_lines("Largest buffer", probe.largest_buffer.lines());
        rows.add_lines("Total", probe.total.lines());
        rows.add("To lift the limit", probe.lift.clone());
        if let Some(lifted) = &probe.lifted_buffer {
            rows.add_lines("Largest with that", lifted.lines());
        }
        format!("Measured by writing and checking\n{rows}")
    }
}

impl Measurement {
    fn lines(&self) -> Vec<String> {
        let (figure, stated) = (bytes(self.bytes), bytes(self.stated));
        let ratio = self.bytes as f64 / self.stated.max(1) as f64;
        let percent = (100.0 * ratio).floor();
        let figures = match self.bytes {
            0 => format!("nothing, of the stated {stated}"),
            same if same == self.stated => format!("{figure}, as stated"),
            more if more > self.stated => format!("{figure}, {ratio:.2} times the stated {stated}"),
            _ => format!("{figure}, {percent}% of the stated {stated}"),
        };
        vec![figures, plain(&self.reason).into_owned()]
    }
}
