//! Frames in words.

use crate::{Frame, plain};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub struct Places {
    folder: PathBuf,
}

impl Places {
    pub fn below(folder: PathBuf) -> Self {
        Self { folder }
    }

    pub fn path(&self, path: &str) -> String {
        let path = Path::new(path);
        let is_root = self.folder.parent().is_none();
        let relative = path.strip_prefix(&self.folder).ok().filter(|_| !is_root);
        plain(&relative.unwrap_or(path).to_string_lossy()).into_owned()
    }

    /// `split.c:14`, or without a line `main (split+0x11a8)`.
    pub fn short(&self, frame: &Frame) -> String {
        if let Some((file, line)) = file_and_line(frame) {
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
        match (&frame.function, file_and_line(frame)) {
            (Some(function), Some(_)) => format!("{} at {}", plain(function), self.short(frame)),
            _ => self.short(frame),
        }
    }
}

pub fn file_and_line(frame: &Frame) -> Option<(&str, u32)> {
    frame.file.as_deref().zip(frame.line.filter(|&n| n > 0))
}

pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}
