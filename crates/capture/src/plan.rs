//! Lays a launch out as a capture, and completes that as the memory's files are written.

use crate::description::folder::{checksum, name_part};
use crate::description::{Argument, Capture, Contents, Given, Memory, MemoryKind};
use crate::npy::{Layout, element_type};
use crate::{ProgramFiles, host_program};
use anyhow::{bail, ensure};
use clwhy_api::constants::{CL_MEM_READ_ONLY, CL_MEM_READ_WRITE, CL_MEM_WRITE_ONLY};
use clwhy_api::{Address, CallId};
use clwhy_launch::number::NumberType;
use clwhy_launch::saving::{LaunchToSave, MemoryFiles, Piece, Pointee, Structure};
use clwhy_launch::signature::Takes;
use clwhy_launch::{KernelArgument, MemoryView, Passed};
use itertools::Itertools;
use std::path::{Path, PathBuf};

/// A launch, with what its source tells.
pub struct Subject<'a> {
    pub launch: &'a LaunchToSave,
    pub program: &'a ProgramFiles,
    /// By argument: the type that it points to, behind any typedefs.
    pub pointees: &'a [Option<Pointee>],
}

pub struct Plan {
    pub capture: Capture,
    pub folder: PathBuf,
    /// One for each of the capture's memories.
    pub files: Vec<MemoryFiles>,
}

/// What an argument or a pointer leads to.
#[derive(Clone)]
struct View {
    argument: Option<usize>,
    passed: Passed,
    memory: MemoryView,
}

impl View {
    /// Views with the same first part and overlapping bytes are one memory.
    fn extent(&self) -> ((u64, bool), u64, u64) {
        let it = &self.memory;
        match (&self.passed, it.image) {
            (Passed::Object(handle), Some(image)) => ((handle.0, true), 0, image.bytes()),
            _ => ((it.storage, false), it.offset, it.offset + it.size),
        }
    }
}

fn given(argument: &KernelArgument, takes: Option<&Takes>) -> anyhow::Result<Given> {
    let value = |bytes: &[u8]| Given::Value {
        bytes: bytes.into(),
    };
    Ok(match (&argument.passed, argument.sampler, takes) {
        (_, Some(it), _) => Given::Sampler {
            normalized: it.normalized,
            addressing: it.addressing,
            filter: it.filter,
        },
        (passed, _, Some(Takes::Buffer)) if passed.is_null() => Given::Null,
        (Passed::Pointer(_, Address::NULL), ..) => Given::Null,
        (&Passed::Size(size), ..) => Given::Local { size },
        (Passed::Number { bits, size }, ..) => value(&bits.to_le_bytes()[..usize::from(*size)]),
        (Passed::Bytes(bytes), ..) => value(bytes),
        (Passed::Object(handle), _, Some(Takes::Value { .. })) => value(&handle.0.to_le_bytes()),
        (Passed::Object(_), ..) => bail!("is a pipe, a queue, or an object that has been released"),
        (Passed::Pointer(..), ..) => bail!("points to memory that OpenCL did not allocate"),
        (Passed::Unknown, ..) => bail!("is not set"),
    })
}

impl Subject<'_> {
    /// Whether its parameters' types, as they are declared, leave open what one points to.
    pub fn needs_pointees(launch: &LaunchToSave) -> bool {
        (launch.parameters.iter())
            .any(|it| it.takes == Takes::Buffer && element_type(&it.declared).is_none())
    }

    fn argument_name(&self, index: usize) -> String {
        let name = self
            .launch
            .parameters
            .get(index)
            .map(|it| name_part(&it.name));
        name.filter(|it| !it.is_empty())
            .unwrap_or(format!("argument-{index}"))
    }

    fn element(&self, index: usize) -> Option<NumberType> {
        let declared = self
            .launch
            .parameters
            .get(index)
            .and_then(|it| element_type(&it.declared));
        declared.or_else(|| element_type(&self.pointees.get(index)?.as_ref()?.name))
    }

    /// Of a view that begins with an element, so many bytes into its memory.
    fn structure(&self, view: &View, offset: u64) -> Option<&Structure> {
        let structure = self
            .pointees
            .get(view.argument?)?
            .as_ref()?
            .structure
            .as_ref();
        structure.filter(|it| (offset + view.memory.start).is_multiple_of(it.size as u64))
    }

    /// Those that overlap are in one group.
    fn views(&self) -> Vec<Vec<View>> {
        let is_value = |index: usize| matches!(self.launch.parameters.get(index), Some(it) if matches!(it.takes, Takes::Value { .. }));
        let arguments =
            self.launch
                .launch
                .arguments
                .iter()
                .enumerate()
                .filter_map(|(index, it)| {
                    let memory = it
                        .memory
                        .filter(|it| (it.size > 0 || it.image.is_some()) && !is_value(index))?;
                    Some(View {
                        argument: Some(index),
                        passed: it.passed.clone(),
                        memory,
                    })
                });
        let pointer = |it: &MemoryView| {
            Passed::Pointer(CallId::clSetKernelArgSVMPointer, Address(it.storage))
        };
        let blocks = self.launch.blocks.iter().map(|it| View {
            argument: None,
            passed: pointer(it),
            memory: *it,
        });
        let (mut groups, mut reach) = (Vec::<Vec<View>>::new(), None);
        for view in arguments.chain(blocks).sorted_by_key(View::extent) {
            let (storage, start, end) = view.extent();
            match (groups.last_mut(), reach) {
                (Some(group), Some((same, last))) if same == storage && start < last => {
                    reach = Some((storage, end.max(last)));
                    group.push(view);
                }
                _ => {
                    reach = Some((storage, end));
                    groups.push(vec![view]);
                }
            }
        }
        groups.sort_by_key(|group| {
            group
                .iter()
                .map(|it| it.argument.unwrap_or(usize::MAX))
                .min()
        });
        groups
    }

    fn memory(
        &self,
        group: &[View],
        index: usize,
        folder: &Path,
    ) -> anyhow::Result<(Memory, MemoryFiles)> {
        let (first, argument) = (&group[0], group.iter().filter_map(|it| it.argument).min());
        let name = argument.map_or(format!("block-{index}"), |it| self.argument_name(it));
        let start = first.extent().1;
        let size = group
            .iter()
            .map(|it| it.extent().2 - start)
            .max()
            .unwrap_or(0);
        let elements = group
            .iter()
            .filter_map(|it| it.argument)
            .map(|it| self.element(it));
        let element = elements
            .into_iter()
            .all_equal_value()
            .ok()
            .flatten()
            .filter(|_| first.memory.image.is_none())
            .map(|it| it.to_string());
        let structures = group.iter().filter(|it| it.argument.is_some());
        let mut structures = structures.map(|it| self.structure(it, it.extent().1 - start));
        let layout = element.as_ref().and_then(|it| Layout::of_buffer(it, size));
        let layout = first.memory.image.as_ref().map(Layout::of_image).or(layout);
        let kind = match (&first.passed, first.memory.image) {
            (_, Some(it)) => {
                ensure!(!it.mipmapped, "`{name}` is an image with mipmaps");
                let [channel_order, channel_type] = it.format;
                MemoryKind::Image {
                    image_type: it.mem_type,
                    channel_order,
                    channel_type,
                    pixel_size: it.pixel_size,
                    extent: it.extent,
                }
            }
            (Passed::Pointer(..), _) => MemoryKind::Shared {
                address: first.memory.storage,
            },
            _ => MemoryKind::Buffer,
        };
        let piece = |it: &View| Piece {
            passed: match it.passed {
                Passed::Pointer(call, _) => Passed::Pointer(call, Address(it.memory.storage)),
                _ => it.passed.clone(),
            },
            memory: MemoryView {
                start: 0,
                ..it.memory
            },
            offset: it.extent().1 - start,
        };
        let [before, after] = ["before", "after"].map(|it| format!("{name}.{it}.npy"));
        let files = MemoryFiles {
            paths: [folder.join(&before), folder.join(after)],
            header: layout.unwrap_or(Layout::of_bytes(size)).header(),
            pieces: group
                .iter()
                .unique_by(|it| it.extent())
                .map(piece)
                .collect(),
        };
        Ok((
            Memory {
                name,
                kind,
                size,
                element,
                structure: structures.all_equal_value().ok().flatten().cloned(),
                before: Contents {
                    file: before,
                    crc32: 0,
                },
                after: None,
            },
            files,
        ))
    }
}

impl Plan {
    /// Writes the program's files into the folder.
    pub fn begin(subject: &Subject, folder: PathBuf) -> anyhow::Result<Self> {
        let (saved, groups) = (subject.launch, subject.views());
        let laid_out = groups
            .iter()
            .enumerate()
            .map(|(index, it)| subject.memory(it, index, &folder));
        let (memory, files) = laid_out.process_results(|it| it.unzip())?;
        let argument = |(index, argument): (usize, &KernelArgument)| {
            let (name, parameter) = (subject.argument_name(index), saved.parameters.get(index));
            let in_group = |(memory, group): (usize, &Vec<View>)| {
                let view = group.iter().find(|it| it.argument == Some(index))?;
                let flags = view.memory.flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
                let offset = view.extent().1 - group[0].extent().1 + view.memory.start;
                Some(Given::Memory {
                    memory,
                    offset,
                    size: view.memory.bytes(),
                    flags: if flags == 0 { CL_MEM_READ_WRITE } else { flags },
                })
            };
            let given = groups
                .iter()
                .enumerate()
                .find_map(in_group)
                .map_or_else(|| given(argument, parameter.map(|it| &it.takes)), Ok);
            let given = given.map_err(|it| anyhow::anyhow!("the argument `{name}` {it}"))?;
            anyhow::Ok(Argument {
                name,
                declared: parameter.map(|it| it.declared.clone()).unwrap_or_default(),
                given,
            })
        };
        let range = saved.launch.range;
        let used = |sizes: [u64; 3]| sizes[..range.dimensions].to_vec();
        let capture = Capture {
            version: Capture::VERSION,
            kernel: saved.launch.kernel.to_string(),
            launch: saved.number,
            device: saved.device.clone(),
            driver: saved.driver.clone(),
            global_size: used(range.global),
            global_offset: used(range.offset),
            local_size: range.local.map(used),
            program: subject.program.program.clone(),
            arguments: saved
                .launch
                .arguments
                .iter()
                .enumerate()
                .map(argument)
                .try_collect()?,
            memory,
            has_pointers: !saved.blocks.is_empty(),
        };
        subject.program.write(&folder)?;
        Ok(Self {
            capture,
            folder,
            files,
        })
    }

    /// The memory's files have been written as it is before the launch, or `is_after` it.
    pub fn save(&mut self, is_after: bool) -> anyhow::Result<()> {
        for memory in &mut self.capture.memory {
            let file = format!(
                "{}.{}.npy",
                memory.name,
                if is_after { "after" } else { "before" }
            );
            let (size, crc32) = checksum(&self.folder.join(&file))?;
            ensure!(size == memory.size, "{file} was cut short");
            match is_after {
                true => memory.after = Some(Contents { file, crc32 }),
                false => memory.before = Contents { file, crc32 },
            }
        }
        std::fs::write(
            self.folder.join("main.c"),
            host_program::write(&self.capture),
        )?;
        Ok(self.capture.save(&self.folder)?)
    }
}
