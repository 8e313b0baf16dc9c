//! Saves a kernel with all that it takes to run it again, on any machine.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::Result;

use super::host::{self, Mode, Run};
use super::tally::Incident;

pub fn save(root: &Path, incident: &Incident, source: &str, mode: Mode, run: &Run) -> Result<()> {
    let folder = root.join(format!("{}-{}", incident.kernel, incident.mode));
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("kernel.cl"), source)?;
    fs::write(folder.join("host.c"), host::SOURCE)?;
    fs::write(folder.join("log.txt"), format!("{incident}\n\n{}", run.log))?;
    if let Some(module) = &run.module {
        fs::write(folder.join("kernel.cl.spv"), module)?;
    }

    let mut script = String::from(
        "#!/bin/sh\n# Takes the path of clwhy, unless that is on PATH.\n\
         here=$(dirname \"$0\")\ncc \"$here/host.c\" -o \"$here/host\" -lOpenCL || exit\n",
    );
    if incident.kernel.starts_with("correct") {
        script += "\"$here/host\" 2 \"$here/kernel.cl\"\n";
    }
    if mode != Mode::Bare {
        let arguments = mode.arguments().join(" ");
        script +=
            &format!("\"${{1:-clwhy}}\" {arguments} -- \"$here/host\" 1 \"$here/kernel.cl\"\n");
    }
    let rerun = folder.join("rerun");
    fs::write(&rerun, script)?;
    Ok(fs::set_permissions(rerun, Permissions::from_mode(0o755))?)
}
