//! Globs over names and paths.

use anyhow::{anyhow, ensure};
use clwhy_model::paths;
use clwhy_report::kernel_name;
use globset::{GlobBuilder, GlobSet};
use std::path::Path;

const LONGEST: usize = 4096;

pub struct Pattern {
    glob: GlobSet,
    is_absolute: bool,
    /// For the paths of Windows, in which neither case nor the kind of slash counts.
    for_windows: Option<Box<Self>>,
}

impl Pattern {
    pub fn of_name(text: &str) -> anyhow::Result<Self> {
        Self::new(text, text, false)
    }

    pub fn of_kernel(text: &str) -> anyhow::Result<Self> {
        Self::new(text, &kernel_name::glob(text), false)
    }

    /// One that does not begin with `/` or a drive may begin at any folder.
    pub fn of_path(text: &str) -> anyhow::Result<Self> {
        let spelled = |spelling: &str| {
            let path = spelling.trim_start_matches("./").trim_end_matches('/');
            let is_absolute = spelling.starts_with('/') || paths::has_drive(spelling);
            let start = if is_absolute { "" } else { "**/" };
            let pattern = Self::new(text, &format!("{start}{path}"), true);
            pattern.map(|it| Self { is_absolute, ..it })
        };
        Ok(Self {
            for_windows: spelled(&paths::folded(text)).ok().map(Box::new),
            ..spelled(text)?
        })
    }

    fn new(text: &str, glob: &str, is_path: bool) -> anyhow::Result<Self> {
        ensure!(!text.is_empty(), "the pattern is empty; \"*\" matches all");
        ensure!(
            text.len() <= LONGEST,
            "the pattern is longer than {LONGEST} bytes, the limit"
        );
        let mut builder = GlobBuilder::new(glob);
        builder.literal_separator(is_path).backslash_escape(false);
        let glob = builder.build().and_then(|glob| GlobSet::new([glob]));
        Ok(Self {
            glob: glob.map_err(|error| anyhow!("{text:?} is not a pattern: {}", error.kind()))?,
            is_absolute: false,
            for_windows: None,
        })
    }

    pub fn matches_name(&self, name: &str) -> bool {
        self.glob.is_match(name)
    }

    /// By its real name, or by the one that people are shown.
    pub fn matches_kernel(&self, name: &str) -> bool {
        self.matches_name(name) || self.matches_name(&kernel_name::readable(name))
    }

    /// Whether it matches the file or a folder that holds it. The folders above `root` are left
    /// out, or `build` would match all of a checkout in `/build`.
    pub fn matches_path(&self, path: &str, root: &Path) -> bool {
        if let Some(pattern) = self.in_place_for(path) {
            let root = paths::folded(&root.to_string_lossy());
            return pattern.matches_path(&paths::folded(path), root.as_ref());
        }
        let path = Path::new(path);
        let relative = path.strip_prefix(root).ok().filter(|_| !self.is_absolute);
        let mut ancestors = relative.unwrap_or(path).ancestors();
        ancestors.any(|it| self.glob.is_match(it))
    }

    /// `libfoo` and `libfoo.so` match `libfoo.so.1.2` too.
    pub fn matches_library(&self, path: &str, root: &Path) -> bool {
        if let Some(pattern) = self.in_place_for(path) {
            let root = paths::folded(&root.to_string_lossy());
            return pattern.matches_library(&paths::folded(path), root.as_ref());
        }
        let name = path.rfind('/').unwrap_or(0);
        let dots = path[name..].match_indices('.').map(|(at, _)| name + at);
        self.matches_path(path, root) || dots.into_iter().any(|end| self.matches_name(&path[..end]))
    }

    fn in_place_for(&self, path: &str) -> Option<&Self> {
        (self.for_windows.as_deref()).filter(|_| paths::is_of_windows(path))
    }
}
