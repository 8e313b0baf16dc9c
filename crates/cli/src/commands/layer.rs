//! `clwhy layer`: writes the probe out, for programs that clwhy cannot start.

use anyhow::Context;
use clwhy_channel::RECORD_VARIABLE;
use clwhy_report::plain;
use clwhy_supervisor::output;
use clwhy_supervisor::run::ProbeLibrary;
use clwhy_sys::paths::quoted;
use std::path::PathBuf;
use std::process::ExitCode;

const OTHERWISE: &str = match cfg!(windows) {
    true => "which the loader ignores under administrator's rights",
    false => "in LD_PRELOAD for CUDA's loader",
};

#[derive(clap::Args)]
pub struct Args {
    /// Where to write the library, such as /opt/libclwhy.so
    file: PathBuf,
}

pub fn main(args: Args, probe: &ProbeLibrary) -> anyhow::Result<ExitCode> {
    let path = std::path::absolute(&args.file)?;
    clwhy_sys::paths::write_library(&path, probe.library)
        .with_context(|| format!("cannot write {}", quoted(&path)))?;
    output::to_stderr(&format!(
        "clwhy: wrote {} ({} bytes)\n\
         Start the program with this file's path in OPENCL_LAYERS ({OTHERWISE}),\n\
         and {RECORD_VARIABLE} naming a file to append to. Then read that file with `clwhy report`.\n",
        plain(&path.to_string_lossy()),
        probe.library.len(),
    ));
    Ok(ExitCode::SUCCESS)
}
