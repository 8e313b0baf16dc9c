//! Why a run saw no OpenCL call, as far as the program's file tells.

use clwhy_model::rules::process::no_calls::NoCalls;
use clwhy_sys::signals::Exit;
use object::{Architecture, Object};
use std::ffi::OsStr;
use std::path::Path;

const LAUNCHERS: [&str; 12] = [
    "sudo",
    "su",
    "doas",
    "ssh",
    "docker",
    "podman",
    "flatpak",
    "snap",
    "srun",
    "bazel",
    "systemd-run",
    "oclgrind",
];

pub fn likely_reason(program: &OsStr, exit: Exit) -> NoCalls {
    let name = Path::new(program)
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    if LAUNCHERS.contains(&&*name) {
        return NoCalls::Launcher(name.into());
    }
    match (
        which::which(program).ok().and_then(|path| from_file(&path)),
        exit.status(),
    ) {
        (Some(NoCalls::Linked) | None, status @ 1..) => NoCalls::Failed(status.into()),
        (Some(reason), _) => reason,
        (None, _) => NoCalls::Unknown,
    }
}

fn from_file(path: &Path) -> Option<NoCalls> {
    const ELF_32: &[u8] = b"\x7fELF\x01";
    let file = std::fs::File::open(path).ok()?;
    if clwhy_sys::paths::is_set_id(path) {
        return Some(NoCalls::SetId);
    }
    let bytes = object::ReadCache::new(file);
    if object::ReadRef::read_bytes_at(&bytes, 0, ELF_32.len() as u64) == Ok(ELF_32) {
        return Some(NoCalls::OtherArchitecture);
    }
    let elf = object::read::elf::ElfFile64::<object::Endianness, _>::parse(&bytes).ok()?;
    let is_interpreter = |header: &object::elf::ProgramHeader64<_>| {
        header.p_type.get(elf.endian()) == object::elf::PT_INTERP
    };
    let is_opencl = |symbol: object::read::elf::ElfSymbol64<_, _>| {
        object::ObjectSymbol::name(&symbol)
            .is_ok_and(|name| clwhy_api::CallId::from_name(name).is_some())
    };
    if elf.architecture() != Architecture::X86_64 {
        Some(NoCalls::OtherArchitecture)
    } else if !elf.elf_program_headers().iter().any(is_interpreter) {
        Some(NoCalls::Static)
    } else {
        elf.dynamic_symbols()
            .any(is_opencl)
            .then_some(NoCalls::Linked)
    }
}
