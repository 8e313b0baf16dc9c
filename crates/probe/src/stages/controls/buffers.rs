//! Copies the memory of a launch into files.
//!
//! Buffers and images pass through a buffer of the probe's own, since the program's may deny the
//! host any access.

use super::{settings, tell};
use crate::runtime::CallInProgress;
use crate::runtime::driver::ContextDriver;
use clwhy_api::CallId::{self, *};
use clwhy_api::param::Meaning;
use clwhy_api::{Address, Handle, Words};
use clwhy_channel::controls::{Array, ControlMessage, ControlReply, Moment};
use clwhy_launch::signature::Parameter;
use clwhy_launch::{MemoryView, Passed};
use clwhy_model::Check;
use clwhy_model::controls;
use clwhy_model::host::ProgramMemory;
use clwhy_model::in_kernel::{self, Launching};
use std::fs::File;
use std::io::{self, Write};

/// So much is on the host at a time.
const PIECE: u64 = 16 << 20;

pub struct LaunchDump<'a> {
    call: &'a CallInProgress<'a>,
    driver: ContextDriver,
    queue: u64,
    launching: Launching,
    launch: u64,
    parameters: Vec<Parameter>,
}

impl<'a> LaunchDump<'a> {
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
        let launching = in_kernel::launching(check, words)?;
        let question = ControlMessage::Launch {
            kernel: launching.launch.kernel.to_string(),
            can_wait,
        };
        let ControlReply::Launch(launch) = tell(call, question)? else {
            return None;
        };
        let dump = Self {
            call,
            driver: ContextDriver::new(call.route, in_kernel::context_handle(check)?.0),
            queue: queue.0,
            launching,
            launch: launch?,
            parameters: controls::parameters(check),
        };
        let list = call.id.spec().position(Meaning::WaitList)?;
        let host: &dyn ProgramMemory = call;
        let waits = host.words(Address(words[list]), (words[list - 1] as u32).into());
        dump.write(Moment::Before, &waits.collect::<Vec<_>>());
        Some(dump)
    }

    /// Writes each argument as it is once these events have ended.
    pub fn write(&self, moment: Moment, waits: &[u64]) {
        let launch = &self.launching.launch;
        for (index, argument) in launch.arguments.iter().enumerate() {
            let Some(memory) = argument.memory.as_deref().filter(|it| it.bytes() > 0) else {
                continue;
            };
            let question = ControlMessage::Array(Array {
                kernel: launch.kernel.to_string(),
                builds: self.launching.builds().into(),
                launch: self.launch,
                moment,
                index,
                parameter: self.parameters.get(index).cloned(),
                memory: *memory,
            });
            let Some(ControlReply::File { path, header }) = tell(self.call, question) else {
                continue;
            };
            let written = File::create(&path).and_then(|mut file| {
                file.write_all(&header)?;
                self.copy(&argument.passed, memory, waits, &mut file)
            });
            if let Err(error) = written {
                tell(self.call, ControlMessage::Failed(path, error.to_string()));
            }
        }
    }

    fn copy(
        &self,
        passed: &Passed,
        memory: &MemoryView,
        waits: &[u64],
        file: &mut File,
    ) -> io::Result<()> {
        let size = memory.bytes();
        let mut room = vec![0u8; size.min(PIECE) as usize];
        let mut in_pieces = |read: &dyn Fn(u64, u64, u64) -> io::Result<()>| {
            (0..size).step_by(PIECE as usize).try_for_each(|offset| {
                let piece = &mut room[..(size - offset).min(PIECE) as usize];
                read(offset, piece.len() as u64, piece.as_mut_ptr() as u64)?;
                file.write_all(piece)
            })
        };
        match (passed, memory.image) {
            (Passed::Pointer(_, start), _) => in_pieces(&|offset, size, host| {
                self.run(
                    clEnqueueSVMMemcpy,
                    &[0, host, start.0 + offset, size],
                    waits,
                )
            }),
            (Passed::Object(buffer), None) => self.with_buffer(size.min(PIECE), |own| {
                in_pieces(&|offset, size, host| {
                    self.run(
                        clEnqueueCopyBuffer,
                        &[buffer.0, own, offset, 0, size],
                        waits,
                    )?;
                    self.run(clEnqueueReadBuffer, &[own, 0, 0, size, host], &[])
                })
            }),
            (Passed::Object(handle), Some(image)) => self.with_buffer(size, |own| {
                let origin = [0u64; 3];
                let (origin, region) = (origin.as_ptr() as u64, image.extent.as_ptr() as u64);
                let arguments = [handle.0, own, origin, region, 0];
                self.run(clEnqueueCopyImageToBuffer, &arguments, waits)?;
                in_pieces(&|offset, size, host| {
                    self.run(clEnqueueReadBuffer, &[own, 0, offset, size, host], &[])
                })
            }),
            _ => Ok(()),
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
