//! Reads the machine's facts from the registry and the system's calls. No `root` applies here.

mod adapters;
mod keys;

pub use keys::registry;

use super::{GpuMemory, Machine, MemoryRooms, Room};
use std::path::Path;
use windows_registry::LOCAL_MACHINE;
use windows_sys::Win32::Foundation::{ERROR_ACCESS_DENIED, ERROR_ACCESS_DISABLED_BY_POLICY};
use windows_sys::Win32::System::SystemInformation::{
    ComputerNameDnsFullyQualified, GetComputerNameExW, GlobalMemoryStatusEx, MEMORYSTATUSEX,
};
use windows_sys::Win32::System::WindowsProgramming::GetUserNameW;

/// The error of a file that this user may not open, and of one that a policy bars.
pub const DENIED: i32 = ERROR_ACCESS_DENIED as i32;
pub const BARRED: i32 = ERROR_ACCESS_DISABLED_BY_POLICY as i32;

pub fn read(_root: &Path) -> Machine {
    const FIRST_BUILD_OF_11: u32 = 22000;
    let release = LOCAL_MACHINE.open(r"SOFTWARE\Microsoft\Windows NT\CurrentVersion");
    let text = |name| release.as_ref().ok()?.get_string(name).ok();
    let number = |name| release.as_ref().ok()?.get_u32(name).ok();
    let build = text("CurrentBuildNumber").and_then(|it| it.parse().ok());
    let mut system = text("ProductName").unwrap_or("Windows".into());
    // Windows 11 still has its predecessor's name there.
    if build >= Some(FIRST_BUILD_OF_11) {
        system = system.replace("Windows 10", "Windows 11");
    }
    system.extend(text("DisplayVersion").map(|it| format!(" {it}")));
    let [major, minor] = ["CurrentMajorVersionNumber", "CurrentMinorVersionNumber"].map(number);
    let version = [major, minor, build, number("UBR")].into_iter().flatten();
    let processor = LOCAL_MACHINE.open(r"HARDWARE\DESCRIPTION\System\CentralProcessor\0");
    let processor = processor.and_then(|it| it.get_string("ProcessorNameString"));
    let control = LOCAL_MACHINE.open(r"SYSTEM\CurrentControlSet\Control");
    let registry = registry();
    let adapters = registry.iter().flat_map(|it| &it.adapters);
    Machine {
        system,
        system_ids: vec!["windows".into()],
        kernel: Vec::from_iter(version.map(|it| it.to_string())).join("."),
        processor: processor.unwrap_or_default().trim().into(),
        memory: memory_status().map(|it| it.ullTotalPhys),
        in_container: control.is_ok_and(|it| it.get_u32("ContainerType").is_ok()),
        gpus: adapters.filter_map(|it| it.gpu.clone()).collect(),
        registry,
        ..Machine::default()
    }
}

fn memory_status() -> Option<MEMORYSTATUSEX> {
    let mut status = MEMORYSTATUSEX {
        dwLength: size_of::<MEMORYSTATUSEX>() as u32,
        ..MEMORYSTATUSEX::default()
    };
    // SAFETY: the structure states its own size.
    (unsafe { GlobalMemoryStatusEx(&mut status) } != 0).then_some(status)
}

/// Those of the whole machine, which hold for every process. Windows never overcommits.
pub fn memory_rooms(_root: &Path, _pid: Option<i32>) -> MemoryRooms {
    let status = memory_status();
    let room = |limit, left| Room { limit, left };
    MemoryRooms {
        address_space: None,
        data: None,
        commit: status.map(|it| room(it.ullTotalPageFile, it.ullAvailPageFile)),
        machine: status.map(|it| room(it.ullTotalPhys, it.ullAvailPhys)),
        cgroup: None,
    }
}

/// Not known: Windows pages a GPU's memory, so other processes' use of it sets no fixed bound.
pub fn gpu_memory(_root: &Path, _address: &str) -> Option<GpuMemory> {
    None
}

/// Windows ends no process for want of memory. The allocation fails instead.
pub fn oom_kills() -> Option<i64> {
    None
}

/// There is no such kill to volunteer for.
pub fn volunteer_for_oom_kill() {}

pub fn user_name() -> Option<String> {
    // SAFETY: the buffer has room for as many characters as the call is told.
    filled_text(|buffer, mut room| unsafe { GetUserNameW(buffer, &mut room) } != 0)
}

pub fn host_name() -> String {
    let name = filled_text(|buffer, mut room| {
        // SAFETY: the buffer has room for as many characters as the call is told.
        unsafe { GetComputerNameExW(ComputerNameDnsFullyQualified, buffer, &mut room) != 0 }
    });
    name.unwrap_or_default()
}

/// Why libraries cannot be built in this folder and loaded from it, to follow its name.
pub fn why_unfit_for_libraries(folder: &Path) -> String {
    let Some(existing) = folder.ancestors().find(|path| path.exists()) else {
        return "cannot be created".into();
    };
    match tempfile::tempfile_in(existing) {
        _ if !existing.is_dir() => {
            format!("is not writable ({} is not a folder)", existing.display())
        }
        Err(error) => format!("is not writable ({error})"),
        Ok(_) => "cannot be used".into(),
    }
}

/// What a call writes into a buffer of so many characters, if it says that it has.
fn filled_text(fill: impl FnOnce(*mut u16, u32) -> bool) -> Option<String> {
    let mut buffer = [0; 1024];
    fill(buffer.as_mut_ptr(), buffer.len() as u32).then(|| first_string(&buffer))
}

fn first_string(characters: &[u16]) -> String {
    String::from_utf16_lossy(characters.split(|it| *it == 0).next().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn this_machine_has_its_names_its_memory_and_a_system_folder() {
        let machine = read(Path::new("/"));
        assert!(machine.system.contains("Windows") && !machine.processor.is_empty());
        assert!(user_name().is_some_and(|it| !it.is_empty()) && !host_name().is_empty());
        let room = memory_rooms(Path::new("/"), None).machine.unwrap();
        assert!(Some(room.limit) == machine.memory && room.left <= room.limit);
        let system_folder = machine.registry.unwrap().system_folder;
        assert!(system_folder.join("kernel32.dll").is_file());
    }
}
