//! Dumps, edits and waits that the user has asked for. The probe hands over what it sees; the clwhy
//! process chooses and names the files.

use clwhy_launch::MemoryView;
use clwhy_launch::program::ProgramCode;
use clwhy_launch::saving::{LaunchToSave, MemoryFiles};
use clwhy_launch::signature::Parameter;
use clwhy_model::Site;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Controls {
    pub dumps_programs: bool,
    pub substitutes: bool,
    /// They follow the program's own.
    pub build_options: Vec<u8>,
    pub waits_for_each: bool,
    pub dumps_buffers: bool,
    /// Launches are saved whole, to be kept or to be compared.
    pub captures: bool,
}

impl Controls {
    pub fn concern_programs(&self) -> bool {
        self.dumps_programs || self.substitutes || !self.build_options.is_empty()
    }

    pub fn concern_commands(&self) -> bool {
        self.waits_for_each || self.dumps_buffers || self.captures
    }
}

/// What a program is made from.
#[derive(Debug, Serialize, Deserialize)]
pub enum Material {
    Code(ProgramCode),
    /// The names of the inputs.
    Linked(Vec<String>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProgramBuild {
    pub program: String,
    pub options: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Moment {
    Before,
    After,
}

/// One argument of one launch.
#[derive(Debug, Serialize, Deserialize)]
pub struct Array {
    pub kernel: String,
    pub builds: Vec<u64>,
    pub launch: u64,
    pub moment: Moment,
    pub index: usize,
    /// None where the kernel's signature is unknown.
    pub parameter: Option<Parameter>,
    pub memory: MemoryView,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum ControlMessage {
    /// Before the driver sees it. The reply is [`ControlReply::Program`].
    Program(Material),
    /// Before the driver sees it.
    Building(ProgramBuild),
    Built {
        build: ProgramBuild,
        device: String,
        log: Vec<u8>,
        binary: Vec<u8>,
    },
    /// The program has asked for the binary of the program of this name.
    BinaryFetched(String),
    /// The driver was not asked for a build's binary, which would have taken too long.
    BinarySkipped,
    /// The reply is [`ControlReply::Launch`].
    Launch { kernel: String, can_wait: bool },
    /// The reply is [`ControlReply::File`].
    Array(Array),
    /// The file of an array could not be written, for this reason.
    Failed(PathBuf, String),
    /// For the first time, a command could not be waited for.
    NotWaited,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum ControlReply {
    Program {
        name: String,
        substitute: Option<Vec<u8>>,
    },
    /// Its number among its kernel's, if its memory is to be dumped.
    Launch(Option<u64>),
    /// The array's bytes follow the header.
    File { path: PathBuf, header: Vec<u8> },
}

/// Each is answered, with [`CaptureReply`].
#[derive(Debug, Serialize, Deserialize)]
pub enum CaptureMessage {
    Begin(Site, Box<LaunchToSave>),
    /// The files of the capture with this number have been written.
    Written(u64, Moment),
    /// Its launch was refused, or has failed.
    Failed(u64),
    /// A launch of this kernel cannot be saved, for this reason. Its capture may have been begun.
    Missed {
        capture: Option<u64>,
        kernel: String,
        reason: String,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub enum CaptureReply {
    /// With the capture's number.
    Write(u64, Vec<MemoryFiles>),
    Continue,
    /// No more launches of this kernel are wanted.
    Enough,
}
