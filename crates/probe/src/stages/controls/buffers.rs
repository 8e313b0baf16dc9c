//! Copies the memory of a launch into files.
//!
//! Buffers and images pass through a buffer of the probe's own, since the program's may deny the
//! host any access.

use super::{settings, tell};
use crate::runtime::CallInProgress;
use crate::runtime::driver::Driver;
use clwhy_api::CallId::{self, *};
use clwhy_api::param::Meaning;
use clwhy_api::{Address, Handle, Words};
use clwhy_channel::controls::{Array, ControlMessage, ControlReply, Moment};
use clwhy_model::Check;
use clwhy_model::controls;
use clwhy_model::controls::ArgumentMemory;
use clwhy_model::controls::LaunchedKernel;
use clwhy_model::controls::Storage;
use clwhy_model::host::ProgramMemory;
use std::fs::File;
use std::io::{self, Write};

/// So much is on the host at a time.
const PIECE: u64 = 16 << 20;

pub struct Dump<'a> {
    call: &'a CallInProgress<'a>,
    driver: Driver,
    queue: u64,
    kernel: LaunchedKernel,
    launch: u64,
    arguments: Vec<ArgumentMemory>,
}

impl<'a> Dump<'a> {
    /// If this is a launch that the user has chosen, writes its memory as it is before.
    pub fn begin(
        call: &'a CallInProgress<'a>,
        check: &Check,
        words: &Words,
        queue: Handle,
        can_wait: bool,
    ) -> Option<Self> {
        if !settings(call).dumps_buffers {
            return None;
        }
        let kernel = controls::launched_kernel(check)?;
        let question = ControlMessage::Launch {
            kernel: kernel.name.clone(),
            can_wait,
        };
        let ControlReply::Launch(launch) = tell(call, question)? else {
            return None;
        };
        let dump = Self {
            call,
            driver: Driver::new(call.route, kernel.context.0),
            queue: queue.0,
            kernel,
            launch: launch?,
            arguments: controls::argument_memory(check)?,
        };
        let list = call.id.spec().position(Meaning::WaitList)?;
        let host: &dyn ProgramMemory = call;
        let waits = host.words(Address(words[list]), (words[list - 1] as u32).into());
        dump.write(Moment::Before, &waits.collect::<Vec<_>>());
        Some(dump)
    }

    /// Writes each argument as it is once these events have ended.
    pub fn write(&self, moment: Moment, waits: &[u64]) {
        for argument in &self.arguments {
            let question = ControlMessage::Array(Array {
                kernel: self.kernel.name.clone(),
                builds: self.kernel.builds.clone(),
                launch: self.launch,
                moment,
                argument: argument.clone(),
            });
            let Some(ControlReply::File { path, header }) = tell(self.call, question) else {
                continue;
            };
            let written = File::create(&path).and_then(|mut file| {
                file.write_all(&header)?;
                self.copy(argument, waits, &mut file)
            });
            if let Err(error) = written {
                tell(self.call, ControlMessage::Failed(path, error.to_string()));
            }
        }
    }

    fn copy(&self, argument: &ArgumentMemory, waits: &[u64], file: &mut File) -> io::Result<()> {
        let size = argument.size;
        let mut room = vec![0u8; size.min(PIECE) as usize];
        let mut in_pieces = |read: &dyn Fn(u64, u64, u64) -> io::Result<()>| {
            (0..size).step_by(PIECE as usize).try_for_each(|offset| {
                let piece = &mut room[..(size - offset).min(PIECE) as usize];
                read(offset, piece.len() as u64, piece.as_mut_ptr() as u64)?;
                file.write_all(piece)
            })
        };
        match argument.storage {
            Storage::Svm(start) => in_pieces(&|offset, size, host| {
                self.run(
                    clEnqueueSVMMemcpy,
                    &[0, host, start.0 + offset, size],
                    waits,
                )
            }),
            Storage::Buffer(buffer) => self.with_buffer(size.min(PIECE), |own| {
                in_pieces(&|offset, size, host| {
                    self.run(
                        clEnqueueCopyBuffer,
                        &[buffer.0, own, offset, 0, size],
                        waits,
                    )?;
                    self.run(clEnqueueReadBuffer, &[own, 0, 0, size, host], &[])
                })
            }),
            Storage::Image(handle, image) => self.with_buffer(size, |own| {
                let origin = [0u64; 3];
                let (origin, region) = (origin.as_ptr() as u64, image.extent.as_ptr() as u64);
                let arguments = [handle.0, own, origin, region, 0];
                self.run(clEnqueueCopyImageToBuffer, &arguments, waits)?;
                in_pieces(&|offset, size, host| {
                    self.run(clEnqueueReadBuffer, &[own, 0, offset, size, host], &[])
                })
            }),
        }
    }

    fn with_buffer(&self, size: u64, work: impl FnOnce(u64) -> io::Result<()>) -> io::Result<()> {
        let no_room = || io::Error::other(format!("the device has no room for {size} more bytes"));
        let own = self.driver.buffer(0, size, 0).ok_or_else(no_room)?;
        work(own.handle)
    }

    /// Enqueues a command and waits for it. `middle` lies between its queue and its wait list.
    fn run(&self, id: CallId, middle: &[u64], waits: &[u64]) -> io::Result<()> {
        let leading = [&[self.queue], middle].concat();
        let ended = (self.driver.enqueue(id, &leading, waits)).and_then(|event| event.wait());
        ended.map_err(|status| io::Error::other(format!("{} failed with {status}", id.name())))
    }
}
