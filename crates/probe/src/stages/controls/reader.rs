//! Reads the memory of a launch's arguments.
//!
//! Buffers and images pass through a buffer of the probe's own, since the program's may deny the
//! host any access.

use crate::runtime::CallInProgress;
use crate::runtime::driver::{Commands, ContextDriver, Owned};
use clwhy_api::CallId::{self, *};
use clwhy_api::{Address, CallError, Handle};
use clwhy_launch::{MemoryView, Passed};
use clwhy_model::{Check, in_kernel};
use std::io::{self, Write};

/// So much is on the host at a time.
const PIECE: u64 = 16 << 20;

pub struct MemoryReader {
    pub driver: ContextDriver,
    queue: Handle,
}

impl MemoryReader {
    pub fn new(call: &CallInProgress, check: &Check, queue: Handle) -> Option<Self> {
        let driver = ContextDriver::new(call.route, in_kernel::context_handle(check)?);
        Some(Self { driver, queue })
    }

    /// Writes the memory as it is once these events have ended.
    pub fn copy(
        &self,
        passed: &Passed,
        memory: &MemoryView,
        waits: &[Handle],
        file: &mut dyn Write,
    ) -> io::Result<()> {
        let size = memory.bytes();
        let mut room = vec![0u8; size.min(PIECE) as usize];
        let mut in_pieces = |read: &dyn Fn(u64, u64, Address) -> io::Result<()>| {
            (0..size).step_by(PIECE as usize).try_for_each(|offset| {
                let piece = &mut room[..(size - offset).min(PIECE) as usize];
                read(offset, piece.len() as u64, Address::of_mut(piece))?;
                file.write_all(piece)
            })
        };
        let after = |waits| Commands::new(&self.driver, self.queue, waits);
        let read = |own: &Owned, offset, size, host| {
            let read = after(&[]).read(own.handle, offset, size, host);
            wait_for(clEnqueueReadBuffer, read)
        };
        match (passed, memory.image) {
            (Passed::Pointer(setter, start), _) => in_pieces(&|offset, size, host| {
                let copy = after(waits).copy_pointed(*setter, start.offset(offset), host, size);
                wait_for(clEnqueueSVMMemcpy, copy)
            }),
            (Passed::Object(buffer), None) => {
                let own = self.buffer(size.min(PIECE))?;
                in_pieces(&|offset, size, host| {
                    let copy = after(waits).copy((*buffer, offset), (own.handle, 0), size);
                    wait_for(clEnqueueCopyBuffer, copy)?;
                    read(&own, 0, size, host)
                })
            }
            (Passed::Object(handle), Some(image)) => {
                let own = self.buffer(size)?;
                let copy = after(waits).flatten(*handle, image.extent, own.handle);
                wait_for(clEnqueueCopyImageToBuffer, copy)?;
                in_pieces(&|offset, size, host| read(&own, offset, size, host))
            }
            _ => Ok(()),
        }
    }

    fn buffer(&self, size: u64) -> io::Result<Owned> {
        let no_room = || io::Error::other(format!("the device has no room for {size} more bytes"));
        self.driver.buffer(0, size, 0).ok_or_else(no_room)
    }
}

fn wait_for(command: CallId, event: Result<Owned, CallError>) -> io::Result<()> {
    let ended = event.and_then(|event| event.wait());
    ended.map_err(|it| io::Error::other(format!("{command} failed with {}", it.status)))
}
