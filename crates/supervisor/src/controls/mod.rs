//! Dumps and edits of programs and buffers, and the files that they read and write.

mod buffers;
mod folder;
mod programs;
mod substitutes;

pub use buffers::BufferDumps;
pub use folder::Folder;
pub use programs::Programs;
pub use substitutes::Substitutes;

use crate::output::say;
use clwhy_channel::controls::{ControlMessage, ControlReply, Controls};
use clwhy_launch::program::Translation;
use clwhy_report::plain;

/// Answers the probes' [`ControlMessage`]s.
#[derive(Default)]
pub struct Controller {
    pub controls: Controls,
    pub programs: Programs,
    pub buffers: Option<BufferDumps>,
    pub has_skipped_a_wait: bool,
}

impl Controller {
    /// `source` gives that of a build of the process which asks.
    pub fn answer(
        &mut self,
        message: ControlMessage,
        source: impl Fn(u64) -> Option<Translation>,
    ) -> Option<ControlReply> {
        match message {
            ControlMessage::Program(material) => return Some(self.programs.create(material)),
            ControlMessage::Building(build) => self.programs.begin(&build),
            ControlMessage::Built {
                build,
                device,
                log,
                binary,
            } => self.programs.conclude(&build, &device, &log, &binary),
            ControlMessage::BinaryFetched(name) => self.programs.note_fetch(&name),
            ControlMessage::BinarySkipped => self.programs.skipped_binaries += 1,
            ControlMessage::Launch { kernel, can_wait } => {
                let number = self.buffers.as_mut()?.count(kernel, can_wait);
                return Some(ControlReply::Launch(number));
            }
            ControlMessage::Array(array) => {
                return Some(self.buffers.as_mut()?.file(array, source));
            }
            ControlMessage::Failed(path, reason) => self.buffers.as_mut()?.discard(&path, &reason),
            ControlMessage::NotWaited => self.has_skipped_a_wait = true,
        }
        None
    }

    /// Says what was done, and what was asked for in vain.
    pub fn summarize(&self) {
        const NOT_WAITED: &str = "some commands were not waited for, since they were held back by a user event or another API, or came from a callback";
        let buffers = self.buffers.iter().flat_map(BufferDumps::summary);
        let lines = self.programs.summary().into_iter().chain(buffers);
        for line in lines.chain(self.has_skipped_a_wait.then(|| NOT_WAITED.into())) {
            say(&plain(&line));
        }
    }

    /// Whether a file that was asked for could not be written.
    pub fn has_failed(&self) -> bool {
        let buffers = self.buffers.as_ref().map(|it| &it.folder);
        let mut folders = self.programs.dumps.iter().chain(buffers);
        folders.any(Folder::has_failed)
    }
}
