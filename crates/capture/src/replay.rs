//! Runs a capture on a device, and compares what it leaves with what the capture has.

use crate::description::{Capture, Form, Given, Memory, MemoryKind};
use crate::difference::{self, Leeway};
use crate::tolerance::Traits;
use anyhow::{Context as _, anyhow};
use clwhy_api::queries::{CL_DEVICE_NAME, CL_DRIVER_VERSION};
use clwhy_device::driver::{Block, Buffer, Context, Info, Kernel, Program, Queue, Service};
use clwhy_device::local::DeviceLocator;
use clwhy_launch::Sampler;
use clwhy_model::rules::kernels::results_differ::Difference;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

#[derive(Serialize, Deserialize)]
pub struct ReplayRequest {
    /// A whole path.
    pub folder: PathBuf,
    pub device: DeviceLocator,
    /// None for the default: any difference on the capture's own device, and more than rounding on another.
    pub tolerance: Option<f64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum ReplayOutcome {
    Ran {
        /// The device's name.
        device: String,
        differences: Vec<Difference>,
        is_identical: bool,
        has_atomics: bool,
    },
    /// Why it could not be launched.
    Refused(String),
    /// What the driver has said of a launch that did not end well.
    Failed(String),
}

/// It keeps the device open, and its programs built, from one capture to the next.
#[derive(Default)]
pub struct Replayer(Option<Session>);

struct Session {
    /// By their files and options.
    programs: HashMap<Vec<u8>, (Program, Traits)>,
    queue: Queue,
    context: Context,
    /// Its name, and the version of its driver.
    device: [String; 2],
}

/// One of the capture's memories, on the device.
enum Held {
    Object(Buffer),
    Block(Block),
}

impl Held {
    /// For its contents. Only shared memory holds pointers.
    fn move_pointers(&self, bytes: &mut [u8], blocks: &[[u64; 3]]) {
        if let Self::Block(_) = self {
            move_pointers(bytes, blocks);
        }
    }
}

impl Service for Replayer {
    const NAME: &'static str = "replay";
    type Request = ReplayRequest;
    type Reply = ReplayOutcome;

    fn answer(&mut self, request: ReplayRequest) -> ReplayOutcome {
        let mut replay = || {
            let session = match &mut self.0 {
                Some(session) => session,
                none => none.insert(Session::open(&request.device)?),
            };
            // The options' paths start from there.
            std::env::set_current_dir(&request.folder)?;
            session.replay(
                &Capture::read(&request.folder)?,
                &request.folder,
                request.tolerance,
            )
        };
        replay().unwrap_or_else(|error: anyhow::Error| ReplayOutcome::Refused(format!("{error:#}")))
    }
}

/// Makes each word that points into one of the blocks point to its new place. Each has its old address,
/// its size and its new address.
fn move_pointers(bytes: &mut [u8], blocks: &[[u64; 3]]) {
    for word in bytes
        .as_chunks_mut::<8>()
        .0
        .iter_mut()
        .filter(|_| !blocks.is_empty())
    {
        let offset_in = |old: u64| u64::from_le_bytes(*word).wrapping_sub(old);
        let block = blocks.iter().find(|[old, size, _]| offset_in(*old) < *size);
        if let Some([old, _, new]) = block.or_else(|| {
            blocks
                .iter()
                .find(|[old, size, _]| offset_in(*old) == *size)
        }) {
            *word = (new + offset_in(*old)).to_le_bytes();
        }
    }
}

fn build(context: &Context, capture: &Capture, files: &[Vec<u8>]) -> anyhow::Result<Program> {
    let described = &capture.program;
    let mut units = Vec::new();
    for (unit, bytes) in described.units.iter().zip(files) {
        let program = match described.form {
            Form::Source => context.program(&clwhy_device::kernel_file::read_source(&bytes[..])?),
            Form::Il => context.program_of_il(bytes),
            Form::Binary => context.program_of_binary(bytes),
        };
        let program = program.with_context(|| format!("the device does not take {}", unit.file))?;
        let built = match described.link_options {
            None => program.build(&unit.options),
            Some(_) => program.compile(&unit.options),
        };
        let complaint =
            || clwhy_model::rules::kernels::unchecked_kernel::complaint(&program.build_log());
        built.with_context(|| format!("{} does not build ({})", unit.file, complaint()))?;
        units.push(program);
    }
    match &described.link_options {
        None => units.pop().context("there is no program"),
        Some(options) => Ok(context.link(&units, options)?),
    }
}

impl Session {
    fn open(locator: &DeviceLocator) -> anyhow::Result<Self> {
        let device = locator.open().map_err(|it| anyhow!(it))?;
        let context = Context::new(device)?;
        let device = [
            device.text(CL_DEVICE_NAME)?,
            device.text(CL_DRIVER_VERSION)?,
        ];
        Ok(Self {
            programs: HashMap::new(),
            queue: context.queue()?,
            context,
            device,
        })
    }

    fn kernel(&mut self, capture: &Capture, folder: &Path) -> anyhow::Result<(Kernel, Traits)> {
        let program = &capture.program;
        let names = program
            .units
            .iter()
            .map(|it| &it.file)
            .chain(&program.included);
        let files: Vec<_> = names
            .map(|it| std::fs::read(folder.join(it)))
            .try_collect()?;
        let key = [serde_json::to_vec(program)?, files.concat()].concat();
        if !self.programs.contains_key(&key) {
            let built = (
                build(&self.context, capture, &files)?,
                Traits::of(capture, folder),
            );
            self.programs.insert(key.clone(), built);
        }
        let (program, traits) = &self.programs[&key];
        let kernel = program
            .kernel(&capture.kernel)
            .with_context(|| format!("the program has no kernel `{}`", capture.kernel))?;
        Ok((kernel, *traits))
    }

    fn create(&self, capture: &Capture, index: usize) -> anyhow::Result<Held> {
        let (memory, flags) = (&capture.memory[index], capture.flags_of(index));
        let is_inside = |it: &Given| matches!(it, Given::Memory { memory, offset: 1.., .. } if *memory == index);
        let needs_block =
            capture.has_pointers || capture.arguments.iter().any(|it| is_inside(&it.given));
        Ok(match (&memory.kind, memory.image()) {
            (_, Some(image)) => Held::Object(self.context.image(flags, &image)?),
            (MemoryKind::Shared { .. }, _) if needs_block => Held::Block(
                self.context
                    .block(memory.size)
                    .context("the device has no SVM of that size")?,
            ),
            _ => Held::Object(self.context.buffer(flags, memory.size)?),
        })
    }

    fn write(&self, memory: &Memory, held: &Held, bytes: &[u8]) -> anyhow::Result<()> {
        Ok(match (held, memory.image()) {
            (Held::Block(block), _) => self.queue.write_block(block, bytes),
            (Held::Object(object), Some(image)) => self.queue.write_image(object, &image, bytes),
            (Held::Object(object), None) => self.queue.write(object, 0, bytes),
        }?)
    }

    fn read(&self, memory: &Memory, held: &Held) -> anyhow::Result<Vec<u8>> {
        let mut bytes = vec![0; memory.size as usize];
        match (held, memory.image()) {
            (Held::Block(block), _) => self.queue.read_block(block, &mut bytes),
            (Held::Object(object), Some(image)) => {
                self.queue.read_image(object, &image, &mut bytes)
            }
            (Held::Object(object), None) => self.queue.read(object, 0, &mut bytes),
        }?;
        Ok(bytes)
    }

    /// Gives the object that has to live until the launch has ended, if it makes one.
    fn set(
        &self,
        (kernel, index): (&Kernel, u32),
        given: &Given,
        (capture, held): (&Capture, &[Held]),
        moves: &[[u64; 3]],
    ) -> anyhow::Result<Option<Buffer>> {
        let made = match *given {
            Given::Value { ref bytes } => {
                let mut bytes = bytes.clone();
                move_pointers(&mut bytes, moves);
                kernel.set_value(index, &bytes).map(|()| None)
            }
            Given::Local { size } => kernel.set_size(index, size).map(|()| None),
            Given::Null => kernel.set_value(index, &[0; 8]).map(|()| None),
            Given::Sampler {
                normalized,
                addressing,
                filter,
            } => self
                .context
                .sampler(Sampler {
                    normalized,
                    addressing,
                    filter,
                })
                .map(Some),
            Given::Memory {
                memory,
                offset,
                size,
                flags,
            } => match &held[memory] {
                Held::Block(block) => kernel.set_pointer(index, block, offset).map(|()| None),
                Held::Object(whole) if size == capture.memory[memory].size => {
                    kernel.set_buffer(index, whole).map(|()| None)
                }
                Held::Object(whole) => whole.part(flags, offset, size).map(Some),
            },
        }?;
        made.iter()
            .try_for_each(|it| kernel.set_buffer(index, it))?;
        Ok(made)
    }

    fn replay(
        &mut self,
        capture: &Capture,
        folder: &Path,
        tolerance: Option<f64>,
    ) -> anyhow::Result<ReplayOutcome> {
        let (kernel, traits) = self.kernel(capture, folder)?;
        let create = |index: usize| {
            self.create(capture, index)
                .with_context(|| format!("cannot create `{}`", capture.memory[index].name))
        };
        let held: Vec<_> = (0..capture.memory.len()).map(create).try_collect()?;
        let blocks = capture
            .memory
            .iter()
            .zip(&held)
            .filter_map(|(memory, held)| match (&memory.kind, held) {
                (MemoryKind::Shared { address }, Held::Block(block)) if capture.has_pointers => {
                    Some((block, [*address, memory.size, block.address()]))
                }
                _ => None,
            });
        let (blocks, moves): (Vec<_>, Vec<_>) = blocks.unzip();
        let mut input_scale = 0.0;
        for (memory, held) in capture.memory.iter().zip(&held) {
            let mut bytes = memory.before.read(folder)?;
            input_scale = difference::float_scale(memory, &bytes).max(input_scale);
            held.move_pointers(&mut bytes, &moves);
            self.write(memory, held, &bytes)?;
        }
        let set = |(index, it): (u32, &crate::description::Argument)| {
            self.set((&kernel, index), &it.given, (capture, &held), &moves)
                .with_context(|| format!("cannot set `{}`", it.name))
        };
        let _made: Vec<_> = (0..).zip(&capture.arguments).map(set).try_collect()?;
        kernel.let_reach(&blocks)?;
        self.queue.launch_range(&kernel, &capture.range())?;
        if let Err(failure) = self.queue.finish() {
            return Ok(ReplayOutcome::Failed(failure.to_string()));
        }

        let is_own_device = [&capture.device, &capture.driver] == self.device.each_ref();
        let leeway = Leeway {
            tolerance: tolerance.or(is_own_device.then_some(0.0)),
            traits,
            input_scale,
        };
        let back: Vec<_> = moves
            .iter()
            .map(|&[old, size, new]| [new, size, old])
            .collect();
        let (mut differences, mut is_identical) = (Vec::new(), true);
        for (memory, held) in capture.memory.iter().zip(&held) {
            let Some(after) = &memory.after else { continue };
            let (mut expected, mut found) = (after.read(folder)?, self.read(memory, held)?);
            held.move_pointers(&mut found, &back);
            [&mut expected, &mut found]
                .into_iter()
                .for_each(|it| memory.clear_padding(it));
            is_identical &= expected == found;
            differences.extend(difference::compare(memory, [&expected, &found], leeway));
        }
        Ok(ReplayOutcome::Ran {
            device: self.device[0].clone(),
            differences,
            is_identical,
            has_atomics: traits.has_atomics,
        })
    }
}
