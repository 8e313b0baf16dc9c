//! The log of a program that is still running.

use super::cannot_write;
use anyhow::Context;
use clwhy_trace::Playback;
use clwhy_trace::file::{Chunk, TraceError};
use clwhy_trace::log::{Filter, Log};
use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

/// What a log is made from, on the thread that writes it.
pub struct LogSettings {
    pub output: LogFile,
    pub filter: Filter,
    pub is_stable: bool,
}

pub struct LiveLog {
    playback: Playback,
    log: Log<LogFile>,
    /// The first, which ends the log.
    error: Option<TraceError>,
}

/// A file may end with the beginning of a line whose call is still running.
pub struct LogFile {
    path: PathBuf,
    /// None for standard error.
    file: Option<File>,
    unfinished: Vec<u8>,
}

impl LogFile {
    pub fn new(path: &Path, file: Option<File>) -> Self {
        Self {
            path: path.into(),
            file,
            unfinished: Vec::new(),
        }
    }

    /// So a hang shows in the file, even if clwhy is then killed.
    fn begin_line(&mut self, beginning: String) -> io::Result<()> {
        if let Some(file) = self.file.as_mut().filter(|_| self.unfinished.is_empty())
            && file.metadata()?.is_file()
        {
            file.write_all(beginning.as_bytes())?;
            self.unfinished = beginning.into();
        }
        Ok(())
    }
}

impl Write for LogFile {
    fn write(&mut self, lines: &[u8]) -> io::Result<usize> {
        let Some(file) = &mut self.file else {
            return io::stderr().write(lines);
        };
        let unfinished = std::mem::take(&mut self.unfinished);
        let rest = lines.strip_prefix(&unfinished[..]);
        if rest.is_none() {
            let start = file.seek(io::SeekFrom::Current(-(unfinished.len() as i64)))?;
            file.set_len(start)?;
        }
        file.write_all(rest.unwrap_or(lines)).map(|()| lines.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl LiveLog {
    pub fn new(lines: LogSettings) -> Self {
        Self {
            playback: Playback::default(),
            log: Log::new(lines.output, lines.filter, lines.is_stable),
            error: None,
        }
    }

    fn attempt(&mut self, step: impl FnOnce(&mut Self) -> Result<(), TraceError>) {
        if self.error.is_none() {
            self.error = step(self).err();
        }
    }

    pub fn feed(&mut self, chunk: Chunk) {
        self.attempt(|it| it.playback.feed(chunk, &mut it.log));
    }

    /// A round is complete.
    pub fn catch_up(&mut self) {
        self.attempt(|it| it.playback.settle(&mut it.log));
        self.attempt(|it| Ok(it.log.flush()?));
    }

    /// The program has made no call for a while.
    pub fn show_open_call(&mut self) {
        let call = self.playback.oldest_open_call();
        if let Some(beginning) = call.and_then(|call| self.log.beginning(call)) {
            self.attempt(|it| Ok(it.log.output.begin_line(beginning)?));
        }
    }

    pub fn close(mut self) -> anyhow::Result<()> {
        self.attempt(|it| it.playback.finish(&mut it.log).map(drop));
        self.attempt(|it| Ok(it.log.flush()?));
        match self.error {
            Some(TraceError::Io(error)) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            Some(error) => Err(error).context(cannot_write(&self.log.output.path)),
            None => Ok(()),
        }
    }
}
