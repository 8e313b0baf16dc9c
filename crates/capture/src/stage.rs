//! A capture's program, memory and arguments on a device.

use crate::description::{Argument, Capture, Form, Given, MemoryKind, Program as Described};
use anyhow::Context as _;
use clwhy_device::driver::{Block, Buffer, Context, Kernel, Program, Queue};
use clwhy_launch::Sampler;
use itertools::Itertools;
use std::path::Path;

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

/// The contents of its units, and then those of the files that they include.
pub fn read_files(program: &Described, folder: &Path) -> std::io::Result<Vec<Vec<u8>>> {
    let names = program
        .units
        .iter()
        .map(|it| &it.file)
        .chain(&program.included);
    names.map(|it| std::fs::read(folder.join(it))).collect()
}

pub fn build(
    context: &Context,
    described: &Described,
    files: &[Vec<u8>],
) -> anyhow::Result<Program> {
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

pub struct Stage<'a> {
    context: &'a Context,
    queue: &'a Queue,
    capture: &'a Capture,
    /// One for each of its memories.
    held: Vec<Held>,
    /// For each block that pointers lead to: its old address, its size and its new address.
    moves: Vec<[u64; 3]>,
}

impl<'a> Stage<'a> {
    pub fn new(
        context: &'a Context,
        queue: &'a Queue,
        capture: &'a Capture,
    ) -> anyhow::Result<Self> {
        let mut stage = Self {
            context,
            queue,
            capture,
            held: Vec::new(),
            moves: Vec::new(),
        };
        for (index, memory) in capture.memory.iter().enumerate() {
            let held = (stage.create(index))
                .with_context(|| format!("cannot create `{}`", memory.name))?;
            if let (MemoryKind::Shared { address }, Held::Block(block)) = (&memory.kind, &held)
                && capture.has_pointers
            {
                stage.moves.push([*address, memory.size, block.address()]);
            }
            stage.held.push(held);
        }
        Ok(stage)
    }

    /// Gives the objects that have to live until the kernel's launches have ended.
    pub fn set_arguments(&self, kernel: &Kernel) -> anyhow::Result<Vec<Option<Buffer>>> {
        let set = |(index, it): (u32, &Argument)| {
            (self.set(kernel, index, &it.given))
                .with_context(|| format!("cannot set `{}`", it.name))
        };
        let made = (0..).zip(&self.capture.arguments).map(set).try_collect()?;
        let blocks = self.held.iter().filter_map(|it| match it {
            Held::Block(block) if self.capture.has_pointers => Some(block),
            _ => None,
        });
        kernel.let_reach(&Vec::from_iter(blocks))?;
        Ok(made)
    }

    fn create(&self, index: usize) -> anyhow::Result<Held> {
        let capture = self.capture;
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

    /// The memory of this index, with pointers as the capture has them.
    pub fn write(&self, index: usize, bytes: &[u8]) -> anyhow::Result<()> {
        let (memory, held) = (&self.capture.memory[index], &self.held[index]);
        let mut moved = (!self.moves.is_empty()).then(|| bytes.to_vec());
        moved
            .iter_mut()
            .for_each(|it| held.move_pointers(it, &self.moves));
        let bytes = moved.as_deref().unwrap_or(bytes);
        Ok(match (held, memory.image()) {
            (Held::Block(block), _) => self.queue.write_block(block, bytes),
            (Held::Object(object), Some(image)) => self.queue.write_image(object, &image, bytes),
            (Held::Object(object), None) => self.queue.write(object, 0, bytes),
        }?)
    }

    /// The reverse of [`Self::write`], with padding cleared.
    pub fn read(&self, index: usize) -> anyhow::Result<Vec<u8>> {
        let (memory, held) = (&self.capture.memory[index], &self.held[index]);
        let mut bytes = vec![0; memory.size as usize];
        match (held, memory.image()) {
            (Held::Block(block), _) => self.queue.read_block(block, &mut bytes),
            (Held::Object(object), Some(image)) => {
                self.queue.read_image(object, &image, &mut bytes)
            }
            (Held::Object(object), None) => self.queue.read(object, 0, &mut bytes),
        }?;
        let back = self.moves.iter().map(|&[old, size, new]| [new, size, old]);
        held.move_pointers(&mut bytes, &Vec::from_iter(back));
        memory.clear_padding(&mut bytes);
        Ok(bytes)
    }

    /// Gives the object that has to live until the launch has ended, if it makes one.
    fn set(&self, kernel: &Kernel, index: u32, given: &Given) -> anyhow::Result<Option<Buffer>> {
        let (capture, held, moves) = (self.capture, &self.held, &self.moves);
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
}
