//! What clwhy says to the user.

use anstream::adapter::strip_str;
use anstream::{AutoStream, ColorChoice};
use clwhy_report::terminal::Renderer;
use clwhy_sys::paths::quoted;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A renderer that fits source lines to the terminal. If either stream goes elsewhere, the lines
/// may be read at any width, and stay whole.
pub fn renderer() -> Renderer {
    Renderer::new(clwhy_sys::terminal::columns().unwrap_or(usize::MAX))
}

static MUTED: AtomicBool = AtomicBool::new(false);

/// Leaves standard error to the program from now on.
pub fn mute() {
    MUTED.store(true, Relaxed);
}

/// Writes styled text in one piece, without its styles where they are unwanted. A reader that has
/// gone away is no reason to stop.
pub fn to_stderr(styled: &str) {
    if MUTED.load(Relaxed) {
        return;
    }
    let choice = AutoStream::choice(&io::stderr());
    let _ = match choice {
        ColorChoice::Never => io::stderr().write_all(strip_str(styled).to_string().as_bytes()),
        // It readies a Windows console for the styles.
        _ => AutoStream::new(io::stderr(), choice).write_all(styled.as_bytes()),
    };
}

/// One line, under clwhy's name.
pub fn say(line: &str) {
    to_stderr(&format!("clwhy: {line}\n"));
}

pub fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", quoted(path))
}
