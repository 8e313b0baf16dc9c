//! The options that dump, edit and wait, and the files that they read and write.

mod buffers;
mod folder;
mod npy;
mod programs;
mod substitutes;

use crate::output::to_stderr;
use crate::selection::{Kernels, Launches};
use buffers::BufferDumps;
use clwhy_channel::controls::{ControlMessage, ControlReply, Controls};
use clwhy_launch::signature::Translation;
use clwhy_report::plain;
use folder::Folder;
use programs::Programs;
use std::ffi::OsString;
use std::path::PathBuf;
use substitutes::Substitutes;

#[derive(clap::Args)]
#[command(next_help_heading = "Dumps and edits")]
pub struct ControlOptions {
    /// Write each program's source, and each build's options, log and binary, to FOLDER
    #[arg(long, value_name = "FOLDER")]
    dump_programs: Option<PathBuf>,
    /// Build edited files of --dump-programs in place of their originals: one, or a folder of them
    #[arg(long, value_name = "PATH")]
    substitute_source: Option<PathBuf>,
    /// Add TEXT to the options of each build
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    build_options: Vec<OsString>,
    /// Wait after each enqueue, so that a late error or a crash is pinned on its command
    #[arg(long)]
    wait_each: bool,
    /// Write each launch's buffers and images, before and after it, to FOLDER as .npy files
    #[arg(long, value_name = "FOLDER")]
    dump_buffers: Option<PathBuf>,
    /// With --dump-buffers: only kernels of this name, in which * stands for anything
    #[arg(long, value_name = "NAME", requires = "dump_buffers")]
    dump_kernel: Vec<String>,
    /// With --dump-buffers: which launches of each kernel, such as 3, 10-20, 100- or all
    #[arg(
        long,
        value_name = "RANGE",
        requires = "dump_buffers",
        default_value = "1-10"
    )]
    dump_launches: Launches,
}

/// Answers the probes' [`ControlMessage`]s.
#[derive(Default)]
pub struct Controller {
    pub controls: Controls,
    programs: Programs,
    buffers: Option<BufferDumps>,
    has_skipped_a_wait: bool,
}

impl ControlOptions {
    /// Reads the edits and makes the folders, so that a bad path is found before the run.
    pub fn load(self) -> anyhow::Result<Controller> {
        let options = self.build_options.join(" ".as_ref());
        let controls = Controls {
            dumps_programs: self.dump_programs.is_some(),
            substitutes: self.substitute_source.is_some(),
            build_options: options.into_encoded_bytes(),
            waits_for_each: self.wait_each,
            dumps_buffers: self.dump_buffers.is_some(),
        };
        let kernels = Kernels::new(&self.dump_kernel, &[])?;
        let dumps = self.dump_programs.map(Folder::create).transpose()?;
        let substitutes = self.substitute_source.map(Substitutes::read).transpose()?;
        let buffers = self.dump_buffers.map(Folder::create).transpose()?;
        Ok(Controller {
            programs: Programs::new(dumps, substitutes, !controls.build_options.is_empty()),
            buffers: buffers.map(|folder| BufferDumps::new(folder, kernels, self.dump_launches)),
            has_skipped_a_wait: false,
            controls,
        })
    }
}

impl Controller {
    pub fn needs_sources(&self) -> bool {
        self.controls.concern_programs()
    }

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
            to_stderr(&format!("clwhy: {}\n", plain(&line)));
        }
    }

    /// Whether a file that was asked for could not be written.
    pub fn has_failed(&self) -> bool {
        let buffers = self.buffers.as_ref().map(|it| &it.folder);
        let mut folders = self.programs.dumps.iter().chain(buffers);
        folders.any(Folder::has_failed)
    }
}
