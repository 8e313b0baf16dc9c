//! `clwhy manual`: writes the man pages and shell completions, which follow from the arguments.

use anyhow::Context;
use clap_complete::Shell;
use clwhy_sys::paths::quoted;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

/// Where each shell looks, below a `share` folder.
const COMPLETIONS: [(Shell, &str); 3] = [
    (Shell::Bash, "bash-completion/completions/clwhy"),
    (Shell::Fish, "fish/vendor_completions.d/clwhy.fish"),
    (Shell::Zsh, "zsh/vendor-completions/_clwhy"),
];

#[derive(clap::Args)]
pub struct Args {
    /// A `share` folder, such as ~/.local/share
    #[arg(value_hint = clap::ValueHint::DirPath)]
    folder: PathBuf,
}

pub fn main(args: Args, command: clap::Command) -> anyhow::Result<ExitCode> {
    write(&args.folder, command)
        .with_context(|| format!("cannot write to {}", quoted(&args.folder)))?;
    Ok(ExitCode::SUCCESS)
}

fn write(share: &Path, mut command: clap::Command) -> io::Result<()> {
    let pages = share.join("man/man1");
    fs::create_dir_all(&pages)?;
    clap_mangen::generate_to(command.clone(), pages)?;
    for (shell, place) in COMPLETIONS {
        let (path, mut script) = (share.join(place), Vec::new());
        clap_complete::generate(shell, &mut command, "clwhy", &mut script);
        fs::create_dir_all(path.parent().unwrap_or(share))?;
        fs::write(path, script)?;
    }
    Ok(())
}
