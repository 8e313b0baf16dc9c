//! The executables and libraries of Linux.

use super::{Binary, Data};
use crate::symbols::table::Table;
use object::elf::{STT_FUNC, STT_OBJECT};
use object::read::elf::{ElfFile64, Sym};
use object::{Endianness, Object, ObjectSection};
use std::sync::Arc;

/// `_start` is a few instructions, and may have lost its symbol.
const START_UP_BYTES: u64 = 64;

pub fn read(data: Data) -> Option<Binary> {
    let file = ElfFile64::<Endianness, _>::parse(data).ok()?;
    let as_path = clwhy_sys::paths::from_bytes;
    let comment = file.section_by_name(".comment");
    let compilers = comment.and_then(|section| section.data().ok());
    let symbols = match file.elf_symbol_table() {
        full if full.is_empty() => file.elf_dynamic_symbol_table(),
        full => full,
    };
    let names = file.section_by_index(symbols.string_section());
    let names = Arc::<[u8]>::from(names.and_then(|it| it.data()).unwrap_or_default());
    let endian = file.endian();
    let table = |kind| {
        let spans = (symbols.iter())
            .filter(|symbol| symbol.st_type() == kind && !symbol.is_undefined(endian))
            .map(|symbol| {
                let start = symbol.st_value(endian);
                let end = start.saturating_add(symbol.st_size(endian));
                (start..end, symbol.st_name(endian) as usize)
            });
        Table::new(spans, names.clone())
    };
    Some(Binary {
        start_up: file.entry()..file.entry().saturating_add(START_UP_BYTES),
        has_dwarf: file.has_debug_symbols(),
        is_rust: String::from_utf8_lossy(compilers.unwrap_or_default()).contains("rustc "),
        build_id: file.build_id().ok().flatten().map(Vec::from),
        debug_link: (file.gnu_debuglink().ok().flatten()).map(|(name, crc)| (as_path(name), crc)),
        alt_link: (file.gnu_debugaltlink().ok().flatten())
            .map(|(name, id)| (as_path(name), id.to_vec())),
        functions: table(STT_FUNC),
        variables: Some(table(STT_OBJECT).merged()),
        ..Binary::default()
    })
}
