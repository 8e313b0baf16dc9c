//! The options that dump, edit and wait.

use clwhy_channel::controls::Controls;
use clwhy_supervisor::controls::{BufferDumps, Controller, Folder, Programs, Substitutes};
use clwhy_supervisor::selection::{Kernels, Launches};
use std::ffi::OsString;
use std::path::PathBuf;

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
            captures: false,
        };
        let kernels = Kernels::new(&self.dump_kernel, &[])?;
        let dumps = self.dump_programs.map(Folder::create).transpose()?;
        let substitutes = self.substitute_source.map(Substitutes::read).transpose()?;
        let buffers = self.dump_buffers.map(Folder::create).transpose()?;
        Ok(Controller {
            programs: Programs::new(dumps, substitutes, !controls.build_options.is_empty()),
            buffers: buffers.map(|folder| BufferDumps::new(folder, kernels, self.dump_launches)),
            controls,
            has_skipped_a_wait: false,
        })
    }
}
