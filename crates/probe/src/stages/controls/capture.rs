//! Hands a chosen launch to the clwhy process whole, and writes its memory before and after it.

use super::live_program::LiveProgram;
use super::reader::MemoryReader;
use super::{settings, state};
use crate::runtime::CallInProgress;
use clwhy_api::queries::*;
use clwhy_api::{Address, CallId, Handle, Words};
use clwhy_channel::controls::{CaptureMessage, CaptureReply, Moment};
use clwhy_launch::il::IlProgram;
use clwhy_launch::program::LaunchedCode;
use clwhy_launch::saving::{LaunchToSave, MemoryFiles};
use clwhy_launch::{Launch, MemoryView, Passed};
use clwhy_model::in_kernel::{self, Launching};
use clwhy_model::{Check, controls, lock};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::sync::Arc;

/// No block lies outside these.
const ADDRESSES: std::ops::Range<u64> = 1 << 16..1 << 57;

pub struct LaunchCapture<'a> {
    call: &'a CallInProgress<'a>,
    reader: MemoryReader,
    kernel: Arc<str>,
    number: u64,
    files: Vec<MemoryFiles>,
}

/// Counts the call if it is a launch. Gives its kernel and its number if it is to be captured.
pub fn choose(call: &CallInProgress, check: &Check) -> Option<(Arc<str>, u64)> {
    let is_launch = matches!(
        call.id,
        CallId::clEnqueueNDRangeKernel | CallId::clEnqueueTask
    );
    let kernel = in_kernel::kernel_name(check).filter(|_| is_launch && settings(call).captures)?;
    let number = state().choices.count(call.thread.process, &kernel).ok()?;
    (!lock(&state().enough).contains(&kernel)).then_some((kernel, number))
}

fn tell(call: &CallInProgress, kernel: &Arc<str>, message: CaptureMessage) -> CaptureReply {
    let reply = call.thread.process.link.ask_of_captures(message);
    if let CaptureReply::Enough = reply {
        lock(&state().enough).insert(kernel.clone());
    }
    reply
}

pub fn miss(call: &CallInProgress, kernel: &Arc<str>, capture: Option<u64>, reason: impl ToString) {
    tell(
        call,
        kernel,
        CaptureMessage::Missed {
            capture,
            kernel: kernel.to_string(),
            reason: reason.to_string(),
        },
    );
}

/// Its source if that is known, and otherwise what the driver has of it.
fn code(call: &CallInProgress, check: &Check, launching: &Launching) -> Option<LaunchedCode> {
    if let Some(recipe) = launching
        .code
        .as_ref()
        .and_then(|it| in_kernel::recipe(check, it).ok())
    {
        return Some(LaunchedCode::Source(recipe));
    }
    if let Some(IlProgram { modules, options }) = launching.il.as_ref().map(|it| &it.program)
        && let [module] = &modules[..]
    {
        return Some(LaunchedCode::Il {
            module: module.to_vec(),
            options: options.clone(),
        });
    }
    let program = LiveProgram(call.driver(), launching.program);
    let options = program
        .build_info(launching.device, CL_PROGRAM_BUILD_OPTIONS)
        .text_bytes()
        .unwrap_or_default();
    let devices = program.info(CL_PROGRAM_DEVICES).handles().ok()?;
    let own = devices
        .iter()
        .position(|it| *it == launching.device)
        .unwrap_or(0);
    let binary = program
        .binaries()
        .into_iter()
        .nth(own)
        .filter(|it| !it.is_empty())?;
    Some(LaunchedCode::Binary { binary, options })
}

/// Gathers the blocks that the words which are written to it point into, by their addresses.
struct PointerSearch<'a> {
    check: &'a Check<'a>,
    found: BTreeMap<u64, MemoryView>,
}

impl Write for PointerSearch<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let words = bytes.as_chunks().0.iter().map(|it| u64::from_le_bytes(*it));
        for word in words.filter(|it| ADDRESSES.contains(it)) {
            let block = in_kernel::tracked_block(self.check, Address(word));
            self.found.extend(block.map(|it| {
                (
                    it.storage,
                    MemoryView {
                        start: 0,
                        ..it.view
                    },
                )
            }));
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The blocks that pointers in the launch's values lead to, and those in any block that it can reach.
fn blocks(
    check: &Check,
    launch: &Launch,
    reader: &MemoryReader,
    waits: &[Handle],
) -> io::Result<Vec<MemoryView>> {
    let mut search = PointerSearch {
        check,
        found: BTreeMap::new(),
    };
    let mut reached = BTreeMap::new();
    for argument in &launch.arguments {
        match (&argument.passed, argument.memory) {
            (Passed::Number { bits, .. }, _) => search.write_all(&bits.to_le_bytes())?,
            (Passed::Bytes(bytes), _) => search.write_all(bytes)?,
            (Passed::Pointer(..), Some(it)) => {
                _ = reached.insert(it.storage, MemoryView { start: 0, ..it })
            }
            _ => {}
        }
    }
    let mut searched = Vec::new();
    while let Some(block) = reached
        .values()
        .chain(search.found.values())
        .find(|it| !searched.contains(&it.storage))
        .copied()
    {
        searched.push(block.storage);
        let pointer = Passed::Pointer(CallId::clSetKernelArgSVMPointer, Address(block.storage));
        reader.copy(&pointer, &block, waits, &mut search)?;
    }
    Ok(search.found.into_values().collect())
}

impl<'a> LaunchCapture<'a> {
    /// Writes all that is known before the launch.
    pub fn begin(
        call: &'a CallInProgress<'a>,
        check: &Check,
        words: &Words,
        (kernel, number): (Arc<str>, u64),
    ) -> Option<Self> {
        let describe = || {
            let launching = in_kernel::launching(check, words)
                .ok_or("its queue, its kernel or its sizes are not known")?;
            if let Some(function) = &launching.changed_by {
                return Err(format!(
                    "{function} has been called on its kernel, which clwhy does not follow"
                ));
            }
            if launching
                .launch
                .arguments
                .iter()
                .any(|it| it.passed.is_device_address())
            {
                return Err("an argument is a device address".into());
            }
            let reader = MemoryReader::new(call, check, Handle(words[0]))
                .ok_or("its context is not known")?;
            let waits = Vec::from_iter(
                call.wait_list(words)
                    .ok_or("its wait list cannot be read")?,
            );
            let text = |name| {
                reader
                    .driver
                    .device_text(launching.device, name)
                    .trim()
                    .to_owned()
            };
            let saved = LaunchToSave {
                number,
                ticks: call.traced.get().0,
                code: code(call, check, &launching)
                    .ok_or("the driver has neither a source nor a binary of it")?,
                parameters: controls::parameters(check),
                blocks: blocks(check, &launching.launch, &reader, &waits)
                    .map_err(|it| it.to_string())?,
                device: text(CL_DEVICE_NAME),
                driver: text(CL_DRIVER_VERSION),
                launch: launching.launch,
            };
            Ok::<_, String>((
                CaptureMessage::Begin(launching.site, saved.into()),
                reader,
                waits,
            ))
        };
        let (message, reader, waits) = describe()
            .map_err(|it| miss(call, &kernel, None, it))
            .ok()?;
        let CaptureReply::Write(number, files) = tell(call, &kernel, message) else {
            return None;
        };
        let capture = Self {
            call,
            reader,
            kernel,
            number,
            files,
        };
        capture.write(Moment::Before, &waits).then_some(capture)
    }

    /// Writes the memory as it is once these events have ended, and tells whether that has worked.
    pub fn write(&self, moment: Moment, waits: &[Handle]) -> bool {
        let write = |files: &MemoryFiles| {
            let mut file = File::create_new(&files.paths[usize::from(moment == Moment::After)])?;
            file.write_all(&files.header)?;
            files.pieces.iter().try_for_each(|piece| {
                file.seek(SeekFrom::Start(files.header.len() as u64 + piece.offset))?;
                self.reader
                    .copy(&piece.passed, &piece.memory, waits, &mut file)
            })
        };
        let written = self.files.iter().try_for_each(write);
        match &written {
            Ok(()) => {
                _ = tell(
                    self.call,
                    &self.kernel,
                    CaptureMessage::Written(self.number, moment),
                )
            }
            Err(error) => miss(self.call, &self.kernel, Some(self.number), error),
        }
        written.is_ok()
    }

    pub fn fail(&self) {
        tell(self.call, &self.kernel, CaptureMessage::Failed(self.number));
    }
}
