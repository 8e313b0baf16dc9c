//! The lab's end in a child process, where the driver is open. Times are in nanoseconds.

use anyhow::{Context as _, anyhow, ensure};
use clwhy_api::constants::{CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE};
use clwhy_api::queries::{CL_DEVICE_GLOBAL_MEM_SIZE, CL_DEVICE_MAX_MEM_ALLOC_SIZE, CL_DEVICE_NAME};
use clwhy_capture::trial::{Trial, Variant};
use clwhy_device::driver::{Buffer, Context, Info, Kernel, LiveDevice, Loader, Queue, Service};
use clwhy_launch::NdRange;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::path::PathBuf;
use std::time::Instant;

const SOURCE: &str = "
kernel void mirror(global const uint4 *from, global uint4 *to) { to[get_global_id(0)] = from[get_global_id(0)]; }
kernel void touch(global uchar *bytes) { bytes[get_global_id(0) * 4096] = 1; }";
const PAGE: u64 = 4096;
/// Larger sizes are worked out from this one, which no cache holds.
const LARGEST: u64 = 256 << 20;
const ROUNDS: usize = 5;

#[derive(Serialize, Deserialize)]
pub struct Request {
    /// Its name.
    pub device: String,
    pub task: Task,
}

#[derive(Serialize, Deserialize)]
pub enum Task {
    /// A capture's limits, or its comparison with a variant.
    Launch(PathBuf, Option<Box<Variant>>),
    Latency,
    Transfer {
        bytes: u64,
        is_upload: bool,
    },
    Allocation(u64),
    Bandwidth,
}

/// Of a launch that has next to nothing to do.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Latency {
    /// With a wait after each.
    pub awaited: u64,
    pub queued: u64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct TransferTimes {
    pub pageable: u64,
    pub pinned: u64,
    /// To get so much pinned memory, and to give it back.
    pub pinning: u64,
    pub within_device: u64,
}

/// Of a launch that writes to each page of a buffer.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Allocation {
    /// With the creation and the release of the buffer.
    pub new: u64,
    pub kept: u64,
}

/// It keeps a device open, and the latest capture ready.
#[derive(Default)]
pub struct Workbench {
    trial: Option<Trial>,
    open: Option<OpenDevice>,
}

struct OpenDevice {
    name: String,
    largest: u64,
    /// A queue that times its commands slows them.
    queue: Queue,
    timing_queue: Queue,
    context: Context,
}

impl Service for Workbench {
    const NAME: &'static str = "workbench";
    type Request = Request;
    type Reply = Result<Value, String>;

    fn answer(&mut self, request: Request) -> Self::Reply {
        self.perform(request).map_err(|it| format!("{it:#}"))
    }
}

impl Workbench {
    fn perform(&mut self, Request { device, task }: Request) -> anyhow::Result<Value> {
        if self.open.as_ref().is_some_and(|it| it.name != device) {
            *self = Self::default();
        }
        let it = match &mut self.open {
            Some(open) => open,
            none => none.insert(OpenDevice::named(device)?),
        };
        Ok(match task {
            Task::Launch(folder, variant) => {
                let ready = self.trial.take().filter(|it| it.folder == folder);
                let open = || Trial::open(&it.context, &it.timing_queue, &folder);
                let trial = self.trial.insert(ready.map_or_else(open, Ok)?);
                match variant {
                    Some(variant) => {
                        json!(trial.compare(&it.context, &it.timing_queue, &variant)?)
                    }
                    None => json!(trial.limits),
                }
            }
            Task::Latency => json!(it.latency()?),
            Task::Transfer { bytes, is_upload } => json!(it.transfer(bytes, is_upload)?),
            Task::Allocation(bytes) => json!(it.allocation(bytes)?),
            Task::Bandwidth => json!(it.bandwidth()?),
        })
    }
}

/// The median of several rounds, after one that is not counted.
fn time(mut work: impl FnMut() -> anyhow::Result<()>) -> anyhow::Result<u64> {
    work()?;
    let mut times = [0; ROUNDS];
    for time in &mut times {
        let start = Instant::now();
        work()?;
        *time = start.elapsed().as_nanos() as u64;
    }
    times.sort_unstable();
    Ok(times[ROUNDS / 2])
}

/// For so many bytes, what `time` was for a part of them.
fn scaled(time: u64, part: u64, bytes: u64) -> u64 {
    (time as f64 * (bytes as f64 / part as f64).max(1.0)) as u64
}

impl OpenDevice {
    fn named(name: String) -> anyhow::Result<Self> {
        let platforms = Loader::open(None).map_err(|it| anyhow!(it))?.platforms()?;
        let mut devices = platforms
            .into_iter()
            .flat_map(|it| it.devices().unwrap_or_default());
        let is_it = |it: &LiveDevice| it.text(CL_DEVICE_NAME).is_ok_and(|it| it.trim() == name);
        let device = devices
            .find(is_it)
            .context("clwhy does not find the program's device")?;
        let number = |name| device.number(name).unwrap_or(LARGEST);
        let memory = number(CL_DEVICE_GLOBAL_MEM_SIZE) / 8;
        let context = Context::new(device)?;
        Ok(Self {
            name,
            largest: LARGEST
                .min(memory)
                .min(number(CL_DEVICE_MAX_MEM_ALLOC_SIZE) / 2),
            queue: context.queue()?,
            timing_queue: context.timing_queue()?,
            context,
        })
    }

    fn kernel(&self, name: &str) -> anyhow::Result<Kernel> {
        let program = self.context.program(SOURCE)?;
        program.build("")?;
        Ok(program.kernel(name)?)
    }

    fn buffer(&self, bytes: u64) -> anyhow::Result<Buffer> {
        Ok(self.context.buffer(CL_MEM_READ_WRITE, bytes)?)
    }

    fn touch(&self, kernel: &Kernel, buffer: &Buffer, bytes: u64) -> anyhow::Result<()> {
        kernel.set_buffer(0, buffer)?;
        self.queue.launch(kernel, bytes.div_ceil(PAGE))?;
        Ok(self.queue.finish()?)
    }

    fn latency(&self) -> anyhow::Result<Latency> {
        const LAUNCHES: u64 = 200;
        let (kernel, buffer) = (self.kernel("touch")?, self.buffer(PAGE)?);
        let awaited = time(|| (0..LAUNCHES).try_for_each(|_| self.touch(&kernel, &buffer, PAGE)))?;
        let queued = time(|| {
            (0..LAUNCHES).try_for_each(|_| self.queue.launch(&kernel, 1))?;
            Ok(self.queue.finish()?)
        })?;
        Ok(Latency {
            awaited: awaited / LAUNCHES,
            queued: queued / LAUNCHES,
        })
    }

    fn transfer(&self, bytes: u64, is_upload: bool) -> anyhow::Result<TransferTimes> {
        let size = bytes.min(self.largest).max(1);
        let buffer = self.buffer(2 * size)?;
        let transfer = |host: &mut [u8]| {
            match is_upload {
                true => self.queue.write(&buffer, 0, host),
                false => self.queue.read(&buffer, 0, host),
            }?;
            // A driver may return from a write once it has a copy of the data.
            Ok(self.queue.finish()?)
        };
        let mut host = vec![1; size as usize];
        self.queue.write(&buffer, 0, &host)?;
        let pageable = time(|| transfer(&mut host))?;
        let start = Instant::now();
        let lender = self.context.buffer(CL_MEM_ALLOC_HOST_PTR, size)?;
        let mut mapping = self.queue.map(&lender, size)?;
        let pinning = start.elapsed().as_nanos() as u64;
        mapping.bytes().fill(1);
        let pinned = time(|| transfer(mapping.bytes()))?;
        let within_device = time(|| {
            self.queue.copy(&buffer, [0, size], size)?;
            Ok(self.queue.finish()?)
        })?;
        let whole = |time| scaled(time, size, bytes);
        Ok(TransferTimes {
            pageable: whole(pageable),
            pinned: whole(pinned),
            pinning: whole(pinning),
            within_device: whole(within_device),
        })
    }

    fn allocation(&self, bytes: u64) -> anyhow::Result<Allocation> {
        let (kernel, size) = (self.kernel("touch")?, bytes.min(self.largest).max(1));
        let new = time(|| self.touch(&kernel, &self.buffer(size)?, size))?;
        let buffer = self.buffer(size)?;
        let kept = time(|| self.touch(&kernel, &buffer, size))?;
        let [new, kept] = [new, kept].map(|it| scaled(it, size, bytes));
        Ok(Allocation { new, kept })
    }

    fn bandwidth(&self) -> anyhow::Result<f64> {
        const ELEMENT: u64 = 16;
        let (kernel, size) = (self.kernel("mirror")?, self.largest / PAGE * PAGE);
        let buffers = [self.buffer(size)?, self.buffer(size)?];
        let range = NdRange {
            global: [size / ELEMENT, 1, 1],
            local: None,
            ..NdRange::default()
        };
        let mut shortest = u64::MAX;
        // They take turns, since memory that was never written may be read from one page of zeros.
        for round in 0..ROUNDS {
            kernel.set_buffer(0, &buffers[round % 2])?;
            kernel.set_buffer(1, &buffers[1 - round % 2])?;
            shortest = self.timing_queue.time(&kernel, &range)?.min(shortest);
        }
        ensure!(shortest > 0, "the driver gives no times");
        Ok(2e9 * size as f64 / shortest as f64)
    }
}
