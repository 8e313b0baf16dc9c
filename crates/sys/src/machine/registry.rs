//! What Windows tells an OpenCL loader, as plain data.

use super::Gpu;
use std::path::PathBuf;

#[derive(Clone, Debug, Default)]
pub struct Registry {
    /// The values of [`Self::VENDORS`], in the order in which a loader comes to them.
    pub vendors: Vec<Entry>,
    /// Those of [`Self::VENDORS_32_BIT`].
    pub vendors_32_bit: Vec<Entry>,
    /// Those of [`Self::USERS_VENDORS`].
    pub users_vendors: Vec<Entry>,
    pub layers: Vec<Entry>,
    pub adapters: Vec<Adapter>,
    /// The driver of Microsoft's package that runs OpenCL on Direct3D 12.
    pub compatibility_pack: Option<PathBuf>,
    /// `C:\Windows\System32`
    pub system_folder: PathBuf,
    /// Whether this process is above medium integrity, as after "Run as administrator".
    pub is_elevated: bool,
}

impl Registry {
    pub const VENDORS: &str = r"HKLM\SOFTWARE\Khronos\OpenCL\Vendors";
    /// Where a 32-bit program, or installer, comes to by that name.
    pub const VENDORS_32_BIT: &str = r"HKLM\SOFTWARE\WOW6432Node\Khronos\OpenCL\Vendors";
    /// No loader reads it.
    pub const USERS_VENDORS: &str = r"HKCU\SOFTWARE\Khronos\OpenCL\Vendors";
    pub const LAYERS: &str = r"HKLM\SOFTWARE\Khronos\OpenCL\Layers";
}

/// A value of a key. Its name is the library.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub name: String,
    pub data: EntryData,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EntryData {
    Dword(u32),
    Other {
        /// `REG_SZ`
        type_name: &'static str,
        bytes: usize,
        /// Empty unless it is a string.
        text: String,
    },
}

/// A display adapter that is present.
#[derive(Clone, Debug, Default)]
pub struct Adapter {
    /// As Device Manager shows it.
    pub name: String,
    /// None if it is of no maker that is known here. Its module is the driver's service.
    pub gpu: Option<Gpu>,
    pub driver_version: String,
    /// Device Manager's code for what is wrong with it.
    pub problem: Option<u32>,
    pub needs_restart: bool,
    /// `OpenCLDriverName`, of the adapter or else of one of its software components.
    pub library: Option<PathBuf>,
    /// `OpenCLDriverNameWow`, likewise.
    pub library_32_bit: Option<PathBuf>,
}
