//! The terminal that clwhy writes to.

use std::io;
use terminal_size::terminal_size_of;

/// None unless both standard output and standard error go to a terminal.
pub fn columns() -> Option<usize> {
    let (width, _) = terminal_size_of(io::stdout()).and(terminal_size_of(io::stderr()))?;
    Some(width.0.into())
}
