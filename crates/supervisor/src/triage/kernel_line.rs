//! Finds a line of kernel source in the user's files, where an editor can open it.

use clwhy_report::{Excerpt, Finding, Frame};
use itertools::Itertools;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// A shorter line, such as `} else {`, could be anywhere.
const SHORTEST_LINE: usize = 10;
const MOST_FILES: usize = 64;
const MOST_ENTRIES: usize = 4096;
const LARGEST_FILE: u64 = 4 << 20;

pub fn add_to(finding: &mut Finding) {
    let likely_at = find(finding);
    if let Some(kernel) = &mut finding.kernel {
        kernel.likely_at = likely_at;
    }
}

/// The one line that has its text, in the files of the finding's stacks and the `.cl` files near them.
fn find(finding: &Finding) -> Option<Frame> {
    // Without a program, as under `clwhy kernel`, the user has named the file.
    finding.stack.first()?;
    let kernel = finding.kernel.as_ref().filter(|it| it.file.is_none())?;
    let number = kernel.line?;
    let mut excerpts = finding.excerpts.iter();
    let excerpt = excerpts.find(|it| it.line == number && it.origin == Excerpt::KERNEL_SOURCE)?;
    let wanted = Some(excerpt.text.trim()).filter(|it| it.len() >= SHORTEST_LINE)?;
    let mut found = Vec::new();
    for path in candidates(finding) {
        let bytes = fs::read(&path).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let indices = text.lines().positions(|line| line.contains(wanted));
        found.extend(indices.map(|index| (path.clone(), index as u32 + 1)));
    }
    // A file that is passed whole keeps its numbers.
    if found.len() > 1 {
        found.retain(|(path, line)| *line == number && is_kernel_file(path));
    }
    let (path, line) = found.into_iter().exactly_one().ok()?;
    Some(Frame {
        file: Some(path.to_string_lossy().into()),
        line: Some(line),
        ..Frame::default()
    })
}

fn is_kernel_file(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "cl")
}

fn candidates(finding: &Finding) -> impl Iterator<Item = PathBuf> {
    let related = finding.related.iter().flat_map(|it| &it.stack);
    let frames = finding.stack.iter().chain(related);
    let sources =
        BTreeSet::from_iter(frames.filter_map(|it| fs::canonicalize(it.file.as_ref()?).ok()));
    let folders = sources.iter().filter_map(|it| Some(it.parent()?.into()));
    let folders = BTreeSet::from_iter(folders.chain(std::env::current_dir()));
    let listing = |folder: &PathBuf| {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries.take(MOST_ENTRIES).map(|it| it.path())
    };
    // Projects keep their kernels in a folder such as `kernels` or `cl`.
    let below = folders.iter().flat_map(listing).filter(|it| it.is_dir());
    let below = Vec::from_iter(below.filter(|it| !folders.contains(it)).take(MOST_FILES));
    let entries = folders.iter().chain(&below).flat_map(listing);
    let kernels = Vec::from_iter(entries.filter(|it| is_kernel_file(it)));
    let is_small = |path: &PathBuf| {
        fs::metadata(path).is_ok_and(|it| it.is_file() && it.len() <= LARGEST_FILE)
    };
    let files = sources.into_iter().chain(kernels);
    files.filter(is_small).take(MOST_FILES)
}
