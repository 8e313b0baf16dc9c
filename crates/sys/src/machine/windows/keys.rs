//! Gathers what Khronos's loader asks of Windows.

use super::{adapters, filled_text, first_string};
use crate::machine::{Entry, EntryData, Registry};
use libloading::os::windows::Library;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use windows_registry::{CURRENT_USER, LOCAL_MACHINE, Type, Value};
use windows_sys::Win32::Foundation::{ERROR_SUCCESS, HANDLE};
use windows_sys::Win32::Security::{
    GetSidSubAuthority, GetTokenInformation, TOKEN_MANDATORY_LABEL, TokenIntegrityLevel,
};
use windows_sys::Win32::System::SystemInformation::GetSystemDirectoryW;
use windows_sys::Win32::System::SystemServices::SECURITY_MANDATORY_MEDIUM_RID;
use windows_sys::core::{PCWSTR, PWSTR, w};

pub fn registry() -> Option<Registry> {
    // SAFETY: the buffer has room for as many characters as the call is told.
    let system = filled_text(|buffer, room| unsafe { GetSystemDirectoryW(buffer, room) } != 0);
    Some(Registry {
        vendors: entries(Registry::VENDORS),
        vendors_32_bit: entries(Registry::VENDORS_32_BIT),
        users_vendors: entries(Registry::USERS_VENDORS),
        layers: entries(Registry::LAYERS),
        adapters: adapters::all(),
        compatibility_pack: compatibility_pack(),
        system_folder: system.unwrap_or_default().into(),
        is_elevated: integrity_level() > Some(SECURITY_MANDATORY_MEDIUM_RID as u32),
    })
}

fn entries(key: &str) -> Vec<Entry> {
    let key = match key.split_once('\\').unwrap_or_default() {
        ("HKCU", path) => CURRENT_USER.open(path),
        (_, path) => LOCAL_MACHINE.open(path),
    };
    let entry = |(name, value)| Entry {
        name,
        data: data(value),
    };
    let values = key.iter().flat_map(|it| it.values()).flatten();
    values.map(entry).collect()
}

fn data(value: Value) -> EntryData {
    let type_name = match (value.ty(), <[u8; 4]>::try_from(&*value)) {
        (Type::U32, Ok(bytes)) => return EntryData::Dword(u32::from_le_bytes(bytes)),
        (Type::U64, _) => "REG_QWORD",
        (Type::String, _) => "REG_SZ",
        (Type::ExpandString, _) => "REG_EXPAND_SZ",
        (Type::MultiString, _) => "REG_MULTI_SZ",
        (Type::Bytes, _) => "REG_BINARY",
        _ => "REG_NONE",
    };
    let text = (type_name.ends_with("_SZ") && value.len() > 1).then(|| value.as_wide());
    EntryData::Other {
        type_name,
        bytes: value.len(),
        text: first_string(text.unwrap_or_default()),
    }
}

/// The calls on packages are looked up, as the loader does, since Wine has none.
fn compatibility_pack() -> Option<PathBuf> {
    type Packages = unsafe extern "system" fn(PCWSTR, *mut u32, *mut PWSTR, *mut u32, PWSTR) -> u32;
    type Folder = unsafe extern "system" fn(PCWSTR, *mut u32, PWSTR) -> u32;
    let kernel = Library::open_already_loaded("kernel32.dll").ok()?;
    // SAFETY: these are the types of the two functions.
    let (packages_of, folder_of) = unsafe {
        let packages_of = kernel.get::<Packages>("GetPackagesByPackageFamily").ok()?;
        (
            packages_of,
            kernel.get::<Folder>("GetPackagePathByFullName").ok()?,
        )
    };
    let (mut packages, mut names) = ([null_mut(); 8], [0; 1024]);
    let (mut count, mut room) = (packages.len() as u32, names.len() as u32);
    let family = w!("Microsoft.D3DMappingLayers_8wekyb3d8bbwe");
    // SAFETY: both arrays have the room that the call is told.
    let status = unsafe {
        let (packages, names) = (packages.as_mut_ptr(), names.as_mut_ptr());
        packages_of(family, &mut count, packages, &mut room, names)
    };
    if status != ERROR_SUCCESS || count == 0 {
        return None;
    }
    let folder = filled_text(|buffer, mut room| {
        // SAFETY: the package's name lies in `names`, and the buffer has that room.
        unsafe { folder_of(packages[0], &mut room, buffer) == ERROR_SUCCESS }
    })?;
    Some(Path::new(&folder).join(r"x64\OpenCLOn12.dll"))
}

fn integrity_level() -> Option<u32> {
    /// What `GetCurrentProcessToken` gives. It needs no closing.
    const OWN_TOKEN: HANDLE = -4isize as HANDLE;
    // The label, with room behind it for the identifier that it points to.
    let (mut answer, mut size) = ([TOKEN_MANDATORY_LABEL::default(); 8], 0);
    let (place, room) = (answer.as_mut_ptr().cast(), size_of_val(&answer) as u32);
    // SAFETY: the answer has that room, and an integrity level's identifier has one subauthority.
    unsafe {
        let is_known = GetTokenInformation(OWN_TOKEN, TokenIntegrityLevel, place, room, &mut size);
        (is_known != 0).then(|| *GetSidSubAuthority(answer[0].Label.Sid, 0))
    }
}
