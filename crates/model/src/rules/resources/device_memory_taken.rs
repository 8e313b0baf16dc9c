use super::shortage::Shortage;
use crate::host::CardUse;
use crate::rules::prelude::*;
use clwhy_api::{Effect, Kind};

page! {
    /// The program would fit on the device, but other processes hold its memory.
    ///
    /// `CL_DEVICE_GLOBAL_MEM_SIZE` is the whole card, and not what is free. After a failure clwhy asks
    /// `nvidia-smi`, the kernel's DRM statistics or AMD's query. A container may hide the processes.
    "device-memory-taken", [CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES, CL_OUT_OF_HOST_MEMORY],
    ["clCreateContext*", "clCreateBuffer*", "clCreateImage*", "clSVMAlloc", "clEnqueue*"],
}

/// What a driver wants beside the bytes that are asked for.
const MARGIN: u64 = 32 << 20;
/// A context takes 527 MiB on an H100, and less on smaller cards.
const LARGEST_CONTEXT: u64 = 640 << 20;
const PROCESSES_SHOWN: usize = 5;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeviceMemoryTaken {
    shortage: Box<Shortage>,
    card: CardUse,
}

fn context_size(shortage: &Shortage) -> u64 {
    LARGEST_CONTEXT.min(shortage.size / 8)
}

fn opens_context(shortage: &Shortage) -> bool {
    shortage.call.spec().effect == Effect::Creates(Kind::Context)
}

fn wanted(shortage: &Shortage) -> u64 {
    match opens_context(shortage) {
        true => context_size(shortage),
        false => shortage.needed_on_device().saturating_add(MARGIN),
    }
}

pub fn lacks_room(shortage: &Shortage, card: &CardUse) -> bool {
    card.free < wanted(shortage)
}

/// What is not this process's. Where it is not listed, it is taken to have a context of some size.
fn foreign(shortage: &Shortage, card: &CardUse) -> u64 {
    let own = || match opens_context(shortage) {
        true => 0,
        false => shortage.held().saturating_add(context_size(shortage)),
    };
    card.used.saturating_sub(card.own.unwrap_or_else(own))
}

pub fn check(shortage: &Shortage) -> Result<(), DeviceMemoryTaken> {
    let Some(card) = &shortage.surroundings.card else {
        return Ok(());
    };
    let foreign = foreign(shortage, card);
    // A desktop's small share is not what a program that fills the card should hear about.
    let matters =
        foreign >= shortage.size / 20 && card.free.saturating_add(foreign) >= wanted(shortage);
    let is_taken = lacks_room(shortage, card) && matters;
    fault_if(is_taken, || DeviceMemoryTaken {
        shortage: shortage.clone().into(),
        card: card.clone(),
    })
}

impl Rule for DeviceMemoryTaken {
    const CLASS: FaultClass = FaultClass::Wrong;

    fn describe(&self) -> Diagnosis {
        let Self { shortage: it, card } = self;
        let foreign = bytes(foreign(it, card));
        let holders = match card.own {
            Some(_) => format!("other processes hold {foreign}"),
            None => format!("other processes likely hold about {foreign}"),
        };
        let processes = card.others.iter().take(PROCESSES_SHOWN);
        let processes = processes
            .map(|it| format!("process {} ({}) holds {}", it.pid, it.name, bytes(it.bytes)));
        let hidden = "this process is not in the driver's list, as happens in a container, so its own share is an estimate";
        let (asks, device) = (it.asks(), &it.device);
        let (free, size, held) = (bytes(card.free), bytes(it.size), bytes(it.held()));
        let own = format!("this program's memory objects take {held} on \"{device}\"");
        let diagnosis = Diagnosis::new(format!("{asks}, and {holders} of the device's memory"))
            .cause(Cause::Environment)
            .label(format!("{free} of {size} are free"))
            .notes(processes)
            .note(own)
            .note_if(card.own.is_none() && !opens_context(it), hidden)
            .help("end or wait for the other processes, or choose another device");
        it.with_need(diagnosis)
    }
}
