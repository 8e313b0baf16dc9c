use rustix::termios::tcgetwinsize;
use std::io;

/// None unless both standard output and standard error go to a terminal.
pub fn columns() -> Option<usize> {
    let size = tcgetwinsize(io::stdout()).and(tcgetwinsize(io::stderr()));
    Some(size.ok()?.ws_col.into()).filter(|columns| *columns > 0)
}
