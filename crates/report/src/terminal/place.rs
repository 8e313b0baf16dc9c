//! Frames in words.

use crate::{Frame, plain};
use std::path::{Path, PathBuf};

/// Paths below this folder are shown relative to it.
#[derive(Clone, Debug)]
pub struct FrameNames(pub PathBuf);

impl FrameNames {
    pub fn path(&self, path: &str) -> String {
        let path = Path::new(path);
        let is_root = self.0.parent().is_none();
        let relative = path.strip_prefix(&self.0).ok().filter(|_| !is_root);
        plain(&relative.unwrap_or(path).to_string_lossy()).into_owned()
    }

    /// `split.c:14`, or without a line `main (split+0x11a8)`.
    pub fn short(&self, frame: &Frame) -> String {
        if let Some((file, line)) = frame.file_and_line() {
            return format!("{}:{line}", self.path(file));
        }
        let module = frame.module.as_ref().or(frame.file.as_ref());
        let address = module.map(|module| match frame.offset {
            Some(offset) => format!("{}+{offset:#x}", self.path(module)),
            None => self.path(module),
        });
        match (frame.function.as_deref().map(plain), address) {
            (Some(function), Some(address)) => format!("{function} ({address})"),
            (Some(function), None) => function.into_owned(),
            (None, Some(address)) => address,
            (None, None) => "an unknown place".to_owned(),
        }
    }

    /// `main at split.c:14`, or without a line `main (split+0x11a8)`.
    pub fn long(&self, frame: &Frame) -> String {
        match (&frame.function, frame.file_and_line()) {
            (Some(function), Some(_)) => format!("{} at {}", plain(function), self.short(frame)),
            _ => self.short(frame),
        }
    }
}
