//! Which work-item leaves a trail in a launch, and the message with that trail.

use crate::runtime::Process;
use clwhy_channel::Message;
use clwhy_channel::kernels::Watch;
use clwhy_launch::Launch;
use clwhy_model::in_kernel::{Trail, TrailLine};
use clwhy_model::rules::kernels::incident::LaunchFacts;

/// None if the launch has no such work-item.
pub fn position(watch: &Watch, launch: &Launch) -> Option<u64> {
    let range = &launch.range;
    range.position(std::array::from_fn(|axis| {
        *watch.item.get(axis).unwrap_or(&range.offset[axis])
    }))
}

pub fn tell(process: &Process, watch: &Watch, launch: &Launch, number: u64, steps: Vec<TrailLine>) {
    let (kernel, work_item) = (launch.kernel.to_string(), watch.item.clone());
    process.link.send(|| {
        Message::Trail(Trail {
            kernel,
            launch: number,
            work_item,
            steps,
        })
    });
}

/// The line in place of the steps of a work-item that the launch does not have.
pub fn absence(launch: &Launch) -> TrailLine {
    let sizes = LaunchFacts {
        range: launch.range,
        ..LaunchFacts::default()
    };
    TrailLine::remark(format!(
        "there is no such work-item: the launch has {sizes}"
    ))
}
