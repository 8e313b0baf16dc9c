//! Running a kernel over host memory, through one device or several.

#![allow(unsafe_code)]

mod gate;
mod lane;
mod tuning;
mod worker;

use crate::arg::{Access, Arg, Kind, Place};
use crate::cl::Kernel;
use crate::error::{Error, Mistake, Result, Shortage};
use crate::memory::{self, Reclaim};
use crate::raw::RawSlice;
use crate::signature;
use crate::split::split;
use crate::window::GRAIN;
use gate::Gate;
use opencl3::command_queue::CommandQueue;
use std::sync::{Mutex, OnceLock};
use std::thread;
use worker::{Launcher, Worker};

/// Runs a kernel over slices of any length, a window at a time, overlapping transfer and compute.
///
/// The kernel is one that [`Launch`](crate::Launch) can run. Each device takes a share by its weight,
/// and needs room for a few windows only. Devices may be of different platforms.
///
/// ```
/// # use clwhy_array::{Arg, Stream};
/// # use opencl3::{kernel::Kernel, program::Program};
/// # let open = || include!("../tests/open.expr"); let ((gpu_context, gpu), (cpu_context, cpu)) = (open(), open());
/// let source = "kernel void number(global ulong *out, ulong start) {
///     out[get_global_id(0)] = start + get_global_id(0);
/// }";
/// let on_gpu = Kernel::create(&Program::create_and_build_from_source(&gpu_context, source, "")?, "number")?;
/// let on_cpu = Kernel::create(&Program::create_and_build_from_source(&cpu_context, source, "")?, "number")?;
///
/// let mut numbers = vec![0u64; 1_000_000];
/// let mut stream = Stream::new().device(&gpu, &on_gpu, 3.0).device(&cpu, &on_cpu, 1.0);
/// // SAFETY: each work-item touches its own element.
/// unsafe { stream.run(&[Arg::output(&mut numbers), Arg::start::<u64>()]) }?;
/// assert!(numbers.into_iter().eq(0..1_000_000));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct Stream<'a> {
    devices: Vec<(&'a CommandQueue, &'a opencl3::kernel::Kernel, f64)>,
    settings: Settings,
    reclaim: Reclaim<'a>,
}

#[derive(Clone, Copy, Default)]
struct Settings {
    halo: usize,
    local: Option<usize>,
    window_len: Option<usize>,
    lanes: Option<usize>,
    is_staged: Option<bool>,
}

/// What all lanes share.
struct Job<'a> {
    args: &'a [Arg<'a>],
    slices: Vec<(RawSlice, Access)>,
    len: usize,
    settings: Settings,
    /// Kernels that may write the same buffer must not run at once.
    takes_turns: bool,
    gate: Gate,
    /// The first error, which stops all lanes.
    failure: OnceLock<Error>,
}

// SAFETY: only the slices' addresses are not `Sync`, and each lane writes its own part of those.
unsafe impl Sync for Job<'_> {}

impl<'a> Stream<'a> {
    /// A stream that has no device yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the device of `queue`, with the kernel as built for it, and its weight among the devices.
    pub fn device(
        mut self,
        queue: &'a CommandQueue,
        kernel: &'a opencl3::kernel::Kernel,
        weight: f64,
    ) -> Self {
        self.devices.push((queue, kernel, weight));
        self
    }

    /// See [`Launch::halo`](crate::Launch::halo). It also reaches across the shares of the devices.
    pub fn halo(mut self, elements: usize) -> Self {
        self.settings.halo = elements;
        self
    }

    /// See [`Launch::local_size`](crate::Launch::local_size).
    pub fn local_size(mut self, items: usize) -> Self {
        self.settings.local = Some(items);
        self
    }

    /// Transfers about this many elements at a time. A wide halo makes it more, and a full device fewer.
    pub fn window_len(mut self, elements: usize) -> Self {
        self.settings.window_len = Some(elements);
        self
    }

    /// Feeds each device with up to this many threads, at most 64, each with a queue.
    pub fn lanes(mut self, lanes: usize) -> Self {
        self.settings.lanes = Some(lanes.min(64));
        self
    }

    /// Whether to copy through pinned memory, which is the default for 256 MiB or more on a device with
    /// its own memory. Turn it off if your slices are pinned already.
    pub fn staged(mut self, is_staged: bool) -> Self {
        self.settings.is_staged = Some(is_staged);
        self
    }

    /// Like [`Options::reclaim`](crate::Options::reclaim), for when not even one small window fits.
    pub fn reclaim(mut self, free: impl FnMut(&Shortage) -> bool + 'a) -> Self {
        self.reclaim = Reclaim::new(free);
        self
    }

    /// Runs the kernel over all elements, and waits. Its buffers and threads last for this call only.
    ///
    /// # Safety
    /// As for [`Launch::run`](crate::Launch::run). A [`RawSlice`] must be valid for its access.
    pub unsafe fn run(&mut self, args: &[Arg]) -> Result<()> {
        let job = Job::new(args, self.settings)?;
        if self.devices.is_empty() {
            return Err(Mistake::Zero("the number of devices").into());
        }
        let weights: Vec<_> = self.devices.iter().map(|(_, _, weight)| *weight).collect();
        // Short arrays are still shared out, and long ones at a size that suits groups.
        let default_grain = if job.len / 64 > GRAIN { GRAIN } else { 1 };
        let grain = self.settings.local.unwrap_or(default_grain);
        let shares = split(job.len, &weights, grain.max(1))?;

        // Devices that were given one kernel share the lock of its first mention.
        let kernels = || self.devices.iter().map(|(_, kernel, _)| *kernel);
        let launchers: Vec<_> = kernels()
            .map(|kernel| Mutex::new(Launcher::new(Kernel::new(kernel))))
            .collect();
        let mut workers = Vec::new();
        let shares = self.devices.iter().zip(shares);
        for ((queue, kernel, _), share) in shares.filter(|(_, share)| !share.is_empty()) {
            let first = kernels().take_while(|it| it.get() != kernel.get()).count();
            let prepare = || Worker::new(&job, queue, &launchers[first], share.clone());
            workers.push(self.reclaim.retry(prepare)?);
        }

        let lanes = workers
            .iter()
            .flat_map(|worker| worker.lanes.iter().map(move |lane| (worker, lane)));
        let job = &job;
        // SAFETY: the caller vouches for the kernel and the slices, and each lane runs once.
        run_together(lanes.map(|(worker, lane)| move || unsafe { worker.work(job, lane) }));
        job.failure.get().cloned().map_or(Ok(()), Err)
    }
}

/// Runs each task once, and waits. This thread takes the first, and any that get no thread of their own.
fn run_together(tasks: impl Iterator<Item = impl FnOnce() + Copy + Send>) {
    // Starting a thread aborts if it cannot allocate.
    if !memory::has_slack() {
        return tasks.for_each(|task| task());
    }
    thread::scope(|scope| {
        let start =
            |task| memory::has_slack() && thread::Builder::new().spawn_scoped(scope, task).is_ok();
        let mut own = Vec::new();
        for task in tasks {
            if own.is_empty() || !start(task) {
                own.push(task);
            }
        }
        own.into_iter().for_each(|task| task());
    });
}

impl<'a> Job<'a> {
    fn new(args: &'a [Arg<'a>], mut settings: Settings) -> Result<Self, Mistake> {
        let problem = "is on a device, where a stream takes only whole arrays";
        let slices = signature::windowed(args).map(|(arg, place, access)| match place {
            Place::Host(RawSlice { size: 0, .. }) => Err(Mistake::ElementSize { size: 0 }),
            Place::Host(slice) => Ok((slice, access)),
            Place::Device(_) => Err(Mistake::Argument { arg, problem }),
        });
        let slices = slices.collect::<Result<_, _>>()?;
        let len = signature::common_len(args)?;
        signature::check_writes(args, settings.halo)?;
        match (settings.window_len, settings.lanes) {
            (Some(0), _) => return Err(Mistake::Zero("the window's length")),
            (_, Some(0)) => return Err(Mistake::Zero("the number of lanes")),
            _ => {}
        }
        settings.halo = settings.halo.min(len);
        let takes_turns = args.iter().any(|arg| match arg.0 {
            Kind::Whole(_, access) => access != Access::Read,
            kind => matches!(kind, Kind::Preset),
        });
        Ok(Self {
            args,
            slices,
            len,
            settings,
            takes_turns,
            gate: Gate::default(),
            failure: OnceLock::new(),
        })
    }
}
