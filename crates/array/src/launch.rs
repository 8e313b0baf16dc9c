//! Running a kernel over arrays that are on the device.

#![allow(unsafe_code)]

mod operand;
mod plan;

use crate::arg::{Access, Arg, Kind, Place};
use crate::cl::{Batch, Buffer, Kernel};
use crate::error::{Mistake, Result, Shortage};
use crate::memory::{Committed, Reclaim};
use crate::raw::RawArray;
use crate::signature::{self, Signature};
use crate::window::Window;
use operand::{Operand, View, views};
use plan::{Limits, Plan};

/// Runs a kernel that was written for single buffers over whole [`Array`](crate::Array)s.
///
/// The kernel gets one work-item for each element of a window, in one dimension. With a
/// [`halo`](Self::halo), its own handling of the first and last element takes effect only at the true
/// ends of the array:
///
/// ```
/// # use clwhy_array::{Arg, Launch, Options};
/// # use opencl3::{kernel::Kernel, program::Program};
/// # let (context, queue) = include!("../tests/open.expr");
/// let source = "kernel void sum3(global const int *in, global int *out, int n) {
///     int i = get_global_id(0);
///     out[i] = (i > 0 ? in[i - 1] : 0) + in[i] + (i + 1 < n ? in[i + 1] : 0);
/// }";
/// let sum3 = Kernel::create(&Program::create_and_build_from_source(&context, source, "")?, "sum3")?;
/// let mut ones = Options::new().max_piece_len(2).create::<i32>(&queue, 5)?;
/// let mut sums = Options::new().create::<i32>(&queue, 5)?;
/// ones.fill(.., 1)?;
///
/// let args = [Arg::input(&ones), Arg::output(&mut sums), Arg::len::<i32>()];
/// // SAFETY: the kernel stays below `n`.
/// unsafe { Launch::new(&sum3).halo(1).run(&args) }?;
/// assert_eq!(sums.to_vec(..)?, [2, 3, 3, 3, 2]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use]
pub struct Launch<'a> {
    kernel: Kernel<'a>,
    halo: usize,
    local: Option<usize>,
    reclaim: Reclaim<'a>,
}

impl<'a> Launch<'a> {
    /// A launch with no halo, and the local size that the kernel requires or else the driver picks.
    pub fn new(kernel: &'a opencl3::kernel::Kernel) -> Self {
        Self {
            kernel: Kernel::new(kernel),
            halo: 0,
            local: None,
            reclaim: Reclaim::default(),
        }
    }

    /// Lets a work-item read inputs up to this many elements to either side of its own.
    ///
    /// Work-items near a seam run more than once, and only one run's results are kept. In the others,
    /// outputs and updates may hold any values.
    pub fn halo(mut self, elements: usize) -> Self {
        self.halo = elements;
        self
    }

    /// Runs groups of this many work-items. The last group of a window may reach past its end, so the
    /// kernel needs [`Arg::len`] unless every window is a multiple.
    pub fn local_size(mut self, items: usize) -> Self {
        self.local = Some(items);
        self
    }

    /// Like [`Options::reclaim`](crate::Options::reclaim), for scratch space and the kernel's own needs.
    pub fn reclaim(mut self, free: impl FnMut(&Shortage) -> bool + 'a) -> Self {
        self.reclaim = Reclaim::new(free);
        self
    }

    /// Runs the kernel over all elements, on the queue of the first windowed array, and waits.
    ///
    /// # Safety
    /// The arguments must match the kernel's parameters. The kernel must stay inside each window and
    /// array, and must not write an input.
    pub unsafe fn run(&mut self, args: &[Arg]) -> Result<()> {
        let arrays = arrays(args)?;
        signature::common_len(args)?;
        signature::check_writes(args, self.halo)?;
        let (kernel, queue) = (&self.kernel, &arrays[0].0.queue);
        let sign = || Signature::new(kernel, queue, args, self.local);
        let signature = self.reclaim.retry(sign)?;
        let limits = Limits {
            alignment: queue.device.alignment,
            max_allocation: queue.device.max_allocation,
            driver_picks_groups: signature.local.is_none(),
        };
        let layouts: Vec<_> = arrays.iter().map(|(array, _)| array.layout).collect();
        let plan = Plan::new(&layouts, self.halo, &limits)?;
        for window in plan.in_place.iter().chain(&plan.gathered) {
            signature.check(args, &window.seen)?;
        }

        // All memory is taken before any element changes.
        let sizes: Vec<_> = layouts.iter().map(|layout| layout.size).collect();
        let scratch = match plan.scratch_len() {
            0 => Vec::new(),
            len => self.reclaim.retry(|| Committed::set(queue, len, &sizes))?,
        };
        let views = self.reclaim.retry(|| views(&arrays, &plan.in_place))?;

        let mut batch = Batch::new(queue);
        let mut launch = |batch: &mut Batch, window: &Window, buffers: &[&Buffer]| {
            // Only a launch that was refused may be tried again.
            batch.make_room()?;
            self.reclaim.retry(|| {
                signature.bind(kernel, args, &window.seen, buffers.iter().copied())?;
                // SAFETY: the caller vouches for the kernel, and each buffer holds the window.
                unsafe { batch.launch(kernel, window.seen.len(), signature.local, None) }
            })
        };
        let operands = arrays.iter().zip(&scratch);
        let operands = operands.map(|(&(array, access), scratch)| Operand {
            array,
            access,
            scratch,
        });
        let operands: Vec<_> = operands.collect();

        for (window, views) in plan.in_place.iter().zip(views.chunks(arrays.len())) {
            let buffers: Vec<_> = views.iter().map(View::buffer).collect();
            (operands.iter()).try_for_each(|it| it.save_edges(&mut batch, window))?;
            launch(&mut batch, window, &buffers)?;
            (operands.iter()).try_for_each(|it| it.restore_edges(&mut batch, window))?;
        }
        let buffers: Vec<_> = operands.iter().map(|it| it.scratch).collect();
        for window in &plan.gathered {
            (operands.iter()).try_for_each(|it| it.gather(&mut batch, window))?;
            launch(&mut batch, window, &buffers)?;
            (operands.iter()).try_for_each(|it| it.scatter(&mut batch, window))?;
        }
        batch.wait()
    }

    /// Only sets the arguments, for a launch of your own of any shape on [whole](Arg::whole) arrays.
    ///
    /// # Safety
    /// The arguments must match the kernel's parameters, and the arrays must outlive your launch.
    pub unsafe fn bind(&self, args: &[Arg]) -> Result<()> {
        let mut queue = None;
        for (arg, kind) in args.iter().enumerate() {
            match kind.0 {
                Kind::Windowed(..) | Kind::Len(_) | Kind::Start(_) => {
                    let problem = "depends on a window, and only a run has windows";
                    return Err(Mistake::Argument { arg, problem }.into());
                }
                Kind::Whole(array, _) => queue = queue.or(Some(&array.queue)),
                _ => {}
            }
        }
        let queue = queue.ok_or(Mistake::Zero("the number of whole arrays"))?;
        let signature = Signature::new(&self.kernel, queue, args, self.local)?;
        signature.bind(&self.kernel, args, &(0..0), std::iter::empty())
    }
}

/// The windowed arguments.
fn arrays<'a>(args: &[Arg<'a>]) -> Result<Vec<(&'a RawArray, Access)>, Mistake> {
    let problem = "is host memory, which only a stream takes";
    let arrays = signature::windowed(args).map(|(arg, place, access)| match place {
        Place::Device(array) => Ok((array, access)),
        Place::Host(..) => Err(Mistake::Argument { arg, problem }),
    });
    arrays.collect()
}
