//! What the machine has left for a process, as Linux and the GPUs' drivers tell it.

mod card;
pub mod cgroup;
pub mod host;
mod nvidia_smi;

use clwhy_model::{CardQuestion, Surroundings};
use std::path::Path;

/// For a process that waits for the answer, and so is as it was at its failure.
pub fn surroundings(pid: i32, card: Option<CardQuestion>) -> Surroundings {
    let root = Path::new("/");
    let card = card.and_then(|card| match card.is_nvidia {
        true => nvidia_smi::ask(&card, pid),
        false => card::from_kernel(root, &card, pid),
    });
    let rooms = host::rooms(root, &pid.to_string());
    Surroundings { rooms, card }
}

/// Empty if it cannot be read.
fn text(path: &Path) -> String {
    String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into()
}

fn number(path: &Path) -> Option<u64> {
    text(path).trim().parse().ok()
}

/// The number after `name` at the start of a line.
fn field(text: &str, name: &str) -> Option<u64> {
    text.lines().find_map(|line| {
        let rest = line.strip_prefix(name)?.strip_prefix(char::is_whitespace)?;
        rest.split_whitespace().next()?.parse().ok()
    })
}

#[cfg(test)]
fn root_with(files: &[(&str, &str)]) -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    for (name, contents) in files {
        let path = root.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    }
    root
}
