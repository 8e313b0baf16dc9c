//! The executables and libraries of Windows. Their symbols and exports have no sizes, so the
//! bounds of functions come from the table for unwinding, which has each function that makes a call.

use super::{Binary, Data, Format, PdbLink};
use object::pe::{IMAGE_DIRECTORY_ENTRY_EXCEPTION, IMAGE_FILE_MACHINE_AMD64};
use object::read::pe::PeFile64;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SymbolKind};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::path::PathBuf;

type File<'a> = PeFile64<'a, Data<'a>>;

/// An entry of the table for unwinding: a start, an end and the address of a description.
const ENTRY_BYTES: usize = 12;
const LONGEST_CHAIN: usize = 32;
/// How much of a module's constants is searched for a sign of Rust.
const SEARCHED_BYTES: u64 = 1 << 20;

pub fn read(data: Data) -> Option<Binary> {
    let file = File::parse(data).ok()?;
    let (pieces, names) = (pieces(&file), names(&file));
    let entry = file.entry().wrapping_sub(file.relative_address_base());
    let start_up = pieces.iter().find(|(_, function)| *function == entry);
    let named = |(span, function): &(Range<u64>, u64)| Some((span.clone(), *names.get(function)?));
    // MinGW's build ID is such a record without a path.
    let pdb = (file.pdb_info().ok().flatten()).filter(|it| !it.path().is_empty());
    Some(Binary {
        format: Format::Pe,
        start_up: start_up.map(|(span, _)| span.clone()).unwrap_or_default(),
        has_dwarf: file.has_debug_symbols(),
        is_rust: is_rust(&file).unwrap_or(false),
        debug_link: debug_link(&file),
        pdb_link: pdb.map(|it| PdbLink {
            path: String::from_utf8_lossy(it.path()).into_owned(),
            guid: it.guid(),
            age: it.age(),
        }),
        functions: pieces.iter().filter_map(named).collect(),
        ..Binary::default()
    })
}

/// The name of what starts at each address.
fn names<'a>(file: &File<'a>) -> FxHashMap<u64, &'a [u8]> {
    let mut names = FxHashMap::default();
    if let Ok(Some(exports)) = file.export_table() {
        names.extend(exports.name_iter().filter_map(|(name, index)| {
            let address = exports.address_by_index(index).ok()?;
            Some((u64::from(address), exports.name_from_pointer(name).ok()?))
        }));
    }
    let functions = file.symbols().filter(|it| it.kind() == SymbolKind::Text);
    names.extend(functions.filter_map(|it| {
        let address = it.address().checked_sub(file.relative_address_base())?;
        Some((address, it.name_bytes().ok()?))
    }));
    names
}

/// Each piece of code, with the start of the function that it is part of.
fn pieces(file: &File) -> Vec<(Range<u64>, u64)> {
    let machine = file.nt_headers().file_header.machine.get(LittleEndian);
    let table = (file.data_directory(IMAGE_DIRECTORY_ENTRY_EXCEPTION))
        .filter(|_| machine == IMAGE_FILE_MACHINE_AMD64)
        .and_then(|it| it.data(file.data(), &file.section_table()).ok());
    let piece = |entry: &[u8]| {
        let chain = std::iter::successors(Some(entry), |it| continued(file, it));
        let function = word(chain.take(LONGEST_CHAIN).last()?, 0)?;
        let span = word(entry, 0)?.into()..word(entry, 4)?.into();
        Some((span, function.into()))
    };
    let entries = table.unwrap_or_default().chunks_exact(ENTRY_BYTES);
    entries.filter_map(piece).collect()
}

/// The entry that this one continues. MSVC gives a function several if it saves registers late.
fn continued<'a>(file: &File<'a>, entry: &[u8]) -> Option<&'a [u8]> {
    const IS_CHAINED: u8 = 4 << 3;
    let (sections, address) = (file.section_table(), word(entry, 8)?);
    // The whole section, which is read once. Each other range would be read and kept anew.
    let (section, start) = sections.pe_data_containing(file.data(), address)?;
    let description = section.get((address - start) as usize..)?;
    let ([flags, _, codes, _], rest) = description.split_first_chunk()?;
    let after_codes = rest.get(usize::from(*codes).next_multiple_of(2) * 2..)?;
    (after_codes.get(..ENTRY_BYTES)).filter(|_| flags & IS_CHAINED != 0)
}

fn word(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}

fn debug_link(file: &File) -> Option<(PathBuf, u32)> {
    let link = file.section_by_name(".gnu_debuglink")?.data().ok()?;
    let name = link.split(|&byte| byte == 0).next()?;
    let crc = word(link, (name.len() + 1).next_multiple_of(4))?;
    Some((clwhy_sys::paths::from_bytes(name), crc))
}

/// No section names the compiler, but Rust's panics name its library's files and a variable.
fn is_rust(file: &File) -> Option<bool> {
    let (start, size) = file.section_by_name(".rdata")?.file_range()?;
    let constants = object::ReadRef::read_bytes_at(file.data(), start, size.min(SEARCHED_BYTES));
    let constants = String::from_utf8_lossy(constants.ok()?);
    Some(constants.contains("/rustc/") || constants.contains("RUST_BACKTRACE"))
}
