//! How a process ends, and signals: a program must get its own as if clwhy were not there.

mod linux;

pub use linux::{
    BROKEN_PIPE, FILE_TOO_LARGE, ILLEGAL_INSTRUCTION, KILL, SEGMENTATION_FAULT, Signals, is_crash,
    pass_on_interrupt, set_on_interrupt,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Code(u8),
    Signal(i32),
}

impl Exit {
    /// As a shell would give it.
    pub fn status(self) -> u8 {
        match self {
            Self::Code(code) => code,
            Self::Signal(signal) => 128 + signal as u8,
        }
    }

    /// The signal that ended the program or, going by a shell's convention, one that it ran.
    pub fn signal(self) -> Option<i32> {
        Some(i32::from(self.status()) - 128).filter(|it| (1..32).contains(it))
    }
}

/// `SIGSEGV`, or `signal 40` for one without a name.
pub fn name(signal: i32) -> String {
    signal_hook::low_level::signal_name(signal)
        .map_or_else(|| format!("signal {signal}"), str::to_owned)
}
