//! Launches of a shape that the rules have found to be in order.
//!
//! A shape is all that they look at but the objects, the values and the global size. So a loop may
//! change those as it likes, as long as its objects are live and its sizes are ordinary.

use crate::Check;
use crate::state::objects::{Accesses, Kernel, Memory, MemoryAccess, Object, Queue, Target};
use crate::state::setting::Setting;
use crate::track::host_memory;
use clwhy_api::{Handle, Kind, args};
use clwhy_launch::NdRange;
use rustc_hash::FxHasher;
use std::hash::Hasher;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// No rule objects to a global size or an offset below this, other than for its groups.
const ORDINARY: u64 = 1 << 31;

pub enum LaunchShape {
    /// The check has the launch's operands, and the accesses are listed.
    Vetted,
    /// It is to be vetted, if the rules and the driver accept the launch.
    New(u64),
    Unusual,
}

#[inline(always)]
pub fn take_launch(check: &mut Check, accesses: &mut Accesses) -> LaunchShape {
    let shape = shape(check, accesses);
    if let Some(kernel) = check.kernel()
        && shape.is_some_and(|it| kernel.facts.is_vetted_launch(it))
        && kernel.claims.note_launch(check.host.thread())
    {
        host_memory::before(check, accesses);
        return LaunchShape::Vetted;
    }
    std::hint::cold_path();
    check.call.operands = Default::default();
    accesses.clear();
    shape.map_or(LaunchShape::Unusual, LaunchShape::New)
}

#[inline(always)]
fn live(check: &Check, handle: Handle) -> Option<Arc<Object>> {
    (check.model.objects).with_live(check.cache, handle, |it| it.ok().cloned())
}

/// On the way it gathers the operands and the accesses.
#[inline(always)]
fn shape(check: &mut Check, accesses: &mut Accesses) -> Option<u64> {
    let (call, model): (args::clEnqueueNDRangeKernel, _) = (check.words.into(), check.model);
    if !model.is_calm() || model.inquiries.is_limited.load(Relaxed) {
        return None;
    }
    let queue = live(check, call.command_queue)?;
    let kernel = live(check, call.kernel)?;
    let context =
        Some(queue.context_handle).filter(|it| *it == kernel.context_handle && !it.is_null())?;
    if call.num_events_in_wait_list != 0 || !call.event_wait_list.is_null() {
        add_waits(check, call, context)?;
    }
    let device = queue
        .typed::<Queue>()
        .filter(|it| !it.on_device)?
        .device(check.host)?;
    let range = check
        .read_range(check.words)
        .filter(|it| call.work_dim != 0 && is_ordinary(it))?;
    // An array that cannot be read is no more in the range than one that is NULL.
    let has_offset = range.offset != [0; 3] || call.global_work_offset.is_null();
    if range.local.is_some() == call.local_work_size.is_null()
        || !has_offset && check.host.word(call.global_work_offset).is_none()
    {
        return None;
    }
    let mut hasher = FxHasher::default();
    hasher.write_u64(device.handle.0);
    hasher.write_u64(
        u64::from(check.host.stack().0) << 8
            | u64::from(call.work_dim) << 1
            | u64::from(call.global_work_offset.is_null()),
    );
    match range.local {
        Some(local) => local.into_iter().for_each(|it| hasher.write_u64(it)),
        None => hasher.write_u32((range.work_items() - 1).leading_zeros()),
    }
    add_arguments(
        check,
        &*kernel.typed::<Kernel>()?,
        device.capacity.constant,
        accesses,
        &mut hasher,
    )?;
    check.notes.range.set(Some(range));
    check.call.operands.objects = smallvec::smallvec![queue, kernel];
    Some(hasher.finish())
}

#[inline(always)]
fn is_ordinary(range: &NdRange) -> bool {
    let is_whole = |axis: usize| {
        let (global, local) = (range.global[axis], range.local.map_or(1, |it| it[axis]));
        (global | local | range.offset[axis]) < ORDINARY
            && global != 0
            && (global as u32).checked_rem(local as u32) == Some(0)
    };
    (0..range.dimensions).all(is_whole)
}

#[inline(never)]
fn add_waits(check: &mut Check, call: args::clEnqueueNDRangeKernel, context: Handle) -> Option<()> {
    let (count, list) = (call.num_events_in_wait_list, call.event_wait_list);
    if count == 0 || check.object(Handle(list.0)).is_some() {
        return None;
    }
    for index in 0..count {
        let event = live(check, Handle(check.memory().element(list, index.into())?));
        let event = event.filter(|it| it.kind() == Kind::Event && it.context_handle == context);
        check.call.operands.waits.push(event?);
    }
    Some(())
}

/// The shape has the sizes of local memory, and which buffers are too large for `constant` memory.
#[inline(always)]
fn add_arguments(
    check: &Check,
    kernel: &Kernel,
    most_constant: u64,
    accesses: &mut Accesses,
    hasher: &mut FxHasher,
) -> Option<()> {
    if !kernel.has_plain_arguments() {
        for (index, setting) in kernel.settings() {
            match setting {
                Setting::Null { size } => [index.into(), size]
                    .into_iter()
                    .for_each(|it| hasher.write_u64(it)),
                Setting::Unset
                | Setting::Refused(_)
                | Setting::Svm(_)
                | Setting::DeviceAddress(_) => return None,
                _ => {}
            }
        }
    }
    for (index, handle, serial) in kernel.objects() {
        let object = check
            .object(handle)
            .filter(|it| it.serial == serial && it.is_held())?;
        let Some(memory) = object.typed::<Memory>() else {
            object.activity.note(check.model.objects.latest_serial());
            continue;
        };
        if memory.buffer_size() > Some(most_constant) {
            hasher.write_u32(!index);
        }
        accesses.push(MemoryAccess::of_argument(Target::Memory(object), index));
    }
    Some(())
}
