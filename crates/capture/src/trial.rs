//! Times a capture as it is and with a change, and tells whether the change keeps its results.

use crate::description::{Capture, Given};
use crate::difference::{self, Leeway};
use crate::stage::{Stage, build, read_files};
use crate::tolerance::Traits;
use anyhow::Context as _;
use clwhy_api::queries::*;
use clwhy_device::driver::{Context, Info, Kernel, Queue};
use clwhy_launch::NdRange;
use clwhy_launch::experiment::Transposition;
use clwhy_launch::program::StandaloneSource;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const MOST_ROUNDS: usize = 7;
/// No further round begins after this.
const ENOUGH: Duration = Duration::from_millis(500);

/// How a launch is to differ from its capture.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Variant {
    pub range: Option<NdRange>,
    /// In place of the whole program.
    pub source: Option<StandaloneSource>,
    /// Build options to leave out.
    pub without: Vec<String>,
    pub transposed: Vec<Transposition>,
}

/// What the driver says of a built kernel.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct KernelLimits {
    pub preferred_multiple: u64,
    pub largest_group: u64,
    pub private_bytes: u64,
    /// With that of its arguments.
    pub local_bytes: u64,
}

/// The shortest times, in nanoseconds, of launches that took turns.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Comparison {
    pub original: u64,
    pub changed: u64,
    /// Up to rounding.
    pub agrees: bool,
    /// How many words of 4 bytes the original changes. Agreement on few says little.
    pub changed_words: u64,
    pub limits: KernelLimits,
}

/// A capture that is ready to be launched.
pub struct Trial {
    pub folder: PathBuf,
    capture: Capture,
    files: Vec<Vec<u8>>,
    inputs: Vec<Vec<u8>>,
    outputs: Vec<Vec<u8>>,
    changed_words: u64,
    kernel: Kernel,
    pub limits: KernelLimits,
}

fn limits(kernel: &Kernel) -> KernelLimits {
    let number = |name| kernel.number(name).unwrap_or_default();
    KernelLimits {
        preferred_multiple: number(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE).max(1),
        largest_group: number(CL_KERNEL_WORK_GROUP_SIZE).max(1),
        private_bytes: number(CL_KERNEL_PRIVATE_MEM_SIZE),
        local_bytes: number(CL_KERNEL_LOCAL_MEM_SIZE),
    }
}

/// Gives its time.
fn launch(
    stage: &Stage,
    queue: &Queue,
    kernel: &Kernel,
    range: &NdRange,
    inputs: &[Vec<u8>],
) -> anyhow::Result<u64> {
    (inputs.iter().enumerate()).try_for_each(|(index, it)| stage.write(index, it))?;
    let _made = stage.set_arguments(kernel)?;
    Ok(queue.time(kernel, range)?)
}

impl Trial {
    /// Runs it once. The queue is one that times, and the folder's path is whole.
    pub fn open(context: &Context, queue: &Queue, folder: &Path) -> anyhow::Result<Self> {
        // The options' paths start from there.
        std::env::set_current_dir(folder)?;
        let capture = Capture::read(folder)?;
        let files = read_files(&capture.program, folder)?;
        let kernel = build(context, &capture.program, &files)?.kernel(&capture.kernel)?;
        let inputs: Vec<_> = capture
            .memory
            .iter()
            .map(|it| it.before.read(folder))
            .try_collect()?;
        let stage = Stage::new(context, queue, &capture)?;
        launch(&stage, queue, &kernel, &capture.range(), &inputs)?;
        let outputs: Vec<_> = (0..inputs.len()).map(|it| stage.read(it)).try_collect()?;
        drop(stage);
        let words = inputs
            .iter()
            .zip(&outputs)
            .flat_map(|(a, b)| a.chunks(4).zip(b.chunks(4)));
        Ok(Self {
            changed_words: words.filter(|(a, b)| a != b).count() as u64,
            folder: folder.into(),
            limits: limits(&kernel),
            capture,
            files,
            inputs,
            outputs,
            kernel,
        })
    }

    /// None if it has the same program.
    fn changed_kernel(
        &self,
        context: &Context,
        variant: &Variant,
    ) -> anyhow::Result<Option<Kernel>> {
        let program = if let Some(source) = &variant.source {
            let program = context.program(&source.text)?;
            program
                .build(&source.options)
                .with_context(|| program.build_log())?;
            program
        } else if variant.without.is_empty() {
            return Ok(None);
        } else {
            let mut described = self.capture.program.clone();
            let is_kept = |word: &&str| !variant.without.iter().any(|it| it == word.trim());
            for unit in &mut described.units {
                unit.options = unit.options.split(' ').filter(is_kept).join(" ");
            }
            build(context, &described, &self.files)?
        };
        Ok(Some(program.kernel(&self.capture.kernel)?))
    }

    fn transpose(&self, transposition: Transposition, all: &mut [Vec<u8>]) {
        let argument = self.capture.arguments.get(transposition.argument as usize);
        if let Some(&Given::Memory { memory, offset, .. }) = argument.map(|it| &it.given) {
            transposition.apply(&mut all[memory][offset as usize..]);
        }
    }

    fn agrees(&self, outputs: &[Vec<u8>]) -> bool {
        let memory = &self.capture.memory;
        let scales = memory
            .iter()
            .zip(&self.inputs)
            .map(|(it, bytes)| difference::float_scale(it, bytes));
        let leeway = Leeway {
            tolerance: None,
            traits: Traits::of(&self.capture, &self.folder),
            input_scale: scales.fold(0.0, f64::max),
        };
        itertools::izip!(memory, &self.outputs, outputs).all(|(it, expected, found)| {
            difference::compare(it, [expected, found], leeway).is_none()
        })
    }

    pub fn compare(
        &self,
        context: &Context,
        queue: &Queue,
        variant: &Variant,
    ) -> anyhow::Result<Comparison> {
        let rebuilt = self.changed_kernel(context, variant)?;
        let (kernel, own_range) = (
            rebuilt.as_ref().unwrap_or(&self.kernel),
            self.capture.range(),
        );
        let range = variant.range.unwrap_or(own_range);
        let mut inputs = std::borrow::Cow::from(&self.inputs);
        (variant.transposed.iter()).for_each(|it| self.transpose(*it, inputs.to_mut()));
        let stage = Stage::new(context, queue, &self.capture)?;
        // Some drivers compile at the first launch.
        let mut changed = launch(&stage, queue, kernel, &range, &inputs)?;
        let mut outputs: Vec<_> = (0..inputs.len()).map(|it| stage.read(it)).try_collect()?;
        (variant.transposed.iter().rev())
            .for_each(|it| self.transpose(it.reversed(), &mut outputs));
        let (start, mut original) = (Instant::now(), u64::MAX);
        for round in 0..MOST_ROUNDS {
            if round > 0 && start.elapsed() > ENOUGH {
                break;
            }
            original = launch(&stage, queue, &self.kernel, &own_range, &self.inputs)?.min(original);
            changed = launch(&stage, queue, kernel, &range, &inputs)?.min(changed);
        }
        Ok(Comparison {
            original,
            changed,
            agrees: self.agrees(&outputs),
            changed_words: self.changed_words,
            limits: limits(kernel),
        })
    }
}
