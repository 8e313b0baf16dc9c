//! Copies the memory of a launch into files.

use super::reader::MemoryReader;
use super::{settings, tell};
use crate::runtime::CallInProgress;
use clwhy_api::{Handle, Words};
use clwhy_channel::controls::{Array, ControlMessage, ControlReply, Moment};
use clwhy_launch::signature::Parameter;
use clwhy_model::in_kernel::{self, Launching};
use clwhy_model::{Check, controls};
use std::fs::File;
use std::io::Write;

pub struct LaunchDump<'a> {
    call: &'a CallInProgress<'a>,
    reader: MemoryReader,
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
            reader: MemoryReader::new(call, check, queue)?,
            launching,
            launch: launch?,
            parameters: controls::parameters(check),
        };
        dump.write(Moment::Before, &Vec::from_iter(call.wait_list(words)?));
        Some(dump)
    }

    /// Writes each argument as it is once these events have ended.
    pub fn write(&self, moment: Moment, waits: &[Handle]) {
        let launch = &self.launching.launch;
        for (index, argument) in launch.arguments.iter().enumerate() {
            let Some(memory) = argument.memory.as_ref().filter(|it| it.bytes() > 0) else {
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
                self.reader.copy(&argument.passed, memory, waits, &mut file)
            });
            if let Err(error) = written {
                tell(self.call, ControlMessage::Failed(path, error.to_string()));
            }
        }
    }
}
