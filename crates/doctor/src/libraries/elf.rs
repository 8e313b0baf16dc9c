//! Linux's libraries, in the ELF format.

use super::file::{HEADER, Linkage, start_of};
use object::read::elf::{Dyn, ElfFile64, FileHeader, ProgramHeader};
use object::{Endianness, ReadCache, elf};
use std::fs::File;
use std::mem::offset_of;
use std::path::Path;

pub fn own_architecture() -> String {
    let own = std::env::current_exe().ok();
    let read = own.and_then(|path| architecture(&start_of(&path, HEADER).ok()?));
    read.unwrap_or_else(|| std::env::consts::ARCH.to_owned())
}

/// Both classes of ELF header begin alike, and a file that is cut short still tells its machine.
pub fn architecture(start: &[u8]) -> Option<String> {
    type Header = elf::FileHeader32<Endianness>;
    if start.len() < offset_of!(Header, e_version) || !start.starts_with(&elf::ELFMAG) {
        return None;
    }
    let padded = [start, &[0; size_of::<Header>()]].concat();
    let (header, _) = object::from_bytes::<Header>(&padded).ok()?;
    let order = header.endian().unwrap_or(Endianness::Little);
    let bits = if header.is_class_32() { 32 } else { 64 };
    let name = match header.e_machine(order) {
        elf::EM_386 => "i386",
        elf::EM_MIPS => "MIPS",
        elf::EM_PPC | elf::EM_PPC64 => "PowerPC",
        elf::EM_S390 => "s390",
        elf::EM_ARM => "ARM",
        elf::EM_X86_64 => "x86-64",
        elf::EM_AARCH64 => "ARM (aarch64)",
        elf::EM_RISCV => "RISC-V",
        elf::EM_LOONGARCH => "LoongArch",
        other => &format!("ELF machine {}", other.0),
    };
    Some(format!("{bits}-bit {name}"))
}

/// None for a file that ends before its contents do.
pub fn linkage(path: &Path, file: &File, size: u64) -> Option<Linkage> {
    let data = ReadCache::new(file);
    let library = ElfFile64::<Endianness, _>::parse(&data).ok()?;
    let order = library.endian();
    let parts = library.elf_program_headers();
    let mut ranges = parts.iter().map(|part| part.file_range(order));
    if ranges.any(|(start, length)| start.saturating_add(length) > size) {
        return None;
    }
    let mut linkage = Linkage::default();
    let sections = library.elf_section_table();
    let Ok(Some((entries, strings))) = sections.dynamic(order, &data) else {
        return Some(linkage);
    };
    let strings = sections.strings(order, &data, strings).ok()?;
    let origin = path.parent().unwrap_or(path).to_string_lossy();
    for entry in entries {
        let text = || String::from_utf8_lossy(entry.string(order, strings).unwrap_or_default());
        match entry.tag(order) {
            elf::DT_NEEDED => linkage.needed.push(text().as_ref().into()),
            elf::DT_RPATH | elf::DT_RUNPATH => {
                let list = text().replace("${ORIGIN}", &origin);
                let list = list.replace("$ORIGIN", &origin);
                linkage.run_path.extend(std::env::split_paths(&list));
            }
            _ => {}
        }
    }
    Some(linkage)
}
