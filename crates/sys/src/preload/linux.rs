use super::Obstacle;
use object::elf::{PT_INTERP, ProgramHeader64};
use object::read::elf::ElfFile64;
use object::{Architecture, Endianness, Object, ObjectSymbol, ReadCache, ReadRef};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// It holds a list of libraries, as `PATH` does of folders.
pub const VARIABLE: Option<&str> = Some("LD_PRELOAD");

const OWN_ARCHITECTURE: Architecture = match cfg!(target_arch = "aarch64") {
    true => Architecture::Aarch64,
    false => Architecture::X86_64,
};

/// What a folder must be like to hold the probe, to follow its mention.
pub const FIT_FOLDER: &str = "that is not mounted noexec, and has no space or colon in its path";

/// Whether the list can hold a file in this folder. It has no way to quote.
pub fn can_name(folder: &Path) -> bool {
    !folder.to_string_lossy().contains([' ', ':', '$'])
}

/// The names that a program shares with libraries. None for a script, or a file that cannot be read.
pub fn imports(program: &Path) -> Option<Result<Vec<String>, Obstacle>> {
    const SET_ID: u32 = 0o6000;
    const ELF_32: &[u8] = b"\x7fELF\x01";
    let file = std::fs::File::open(program).ok()?;
    if file.metadata().ok()?.mode() & SET_ID != 0 {
        return Some(Err(Obstacle::SetId));
    }
    let bytes = ReadCache::new(file);
    if bytes.read_bytes_at(0, ELF_32.len() as u64) == Ok(ELF_32) {
        return Some(Err(Obstacle::OtherArchitecture));
    }
    let elf = ElfFile64::<Endianness, _>::parse(&bytes).ok()?;
    let is_interpreter = |it: &ProgramHeader64<_>| it.p_type.get(elf.endian()) == PT_INTERP;
    Some(if elf.architecture() != OWN_ARCHITECTURE {
        Err(Obstacle::OtherArchitecture)
    } else if !elf.elf_program_headers().iter().any(is_interpreter) {
        Err(Obstacle::Static)
    } else {
        let names = elf.dynamic_symbols().filter_map(|it| it.name().ok());
        Ok(names.map(Into::into).collect())
    })
}
