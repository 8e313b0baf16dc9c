//! Windows's libraries: DLLs in the PE format.

use super::file::Linkage;
use object::read::pe::{ImageNtHeaders, Import, PeFile64};
use object::{LittleEndian, ReadCache, pe};
use std::fs::File;
use std::path::{Path, PathBuf};

/// The only one that clwhy is built for on Windows.
pub const OWN_ARCHITECTURE: &str = "64-bit x86-64";

/// Both sizes of PE header begin alike.
pub fn architecture(file: &File) -> Option<String> {
    let data = &ReadCache::new(file);
    let offset = pe::ImageDosHeader::parse(data).ok()?.nt_headers_offset();
    let header: &pe::ImageNtHeaders32 = object::ReadRef::read_at(data, offset.into()).ok()?;
    let name = match header.file_header().machine.get(LittleEndian) {
        _ if header.signature() != pe::IMAGE_NT_SIGNATURE => return None,
        pe::IMAGE_FILE_MACHINE_AMD64 => OWN_ARCHITECTURE,
        pe::IMAGE_FILE_MACHINE_I386 => "32-bit x86",
        pe::IMAGE_FILE_MACHINE_ARM64 => "64-bit ARM",
        pe::IMAGE_FILE_MACHINE_ARMNT => "32-bit ARM",
        other => &format!("PE machine {:#x}", other.0),
    };
    Some(name.into())
}

/// None for a file that ends before its contents do.
pub fn linkage(path: &Path, file: &File, size: u64) -> Option<Linkage> {
    let data = ReadCache::new(file);
    let library = PeFile64::parse(&data).ok()?;
    if library.section_table().max_section_file_offset() > size {
        return None;
    }
    let mut linkage = Linkage {
        // A loader has Windows look beside a driver first.
        run_path: Vec::from_iter(path.parent().map(Into::into)),
        ..Linkage::default()
    };
    // Windows accepts tables that are laid out in more ways than can be read here.
    let _ = add_imports(&library, &mut linkage);
    let _ = add_delayed(&library, &mut linkage);
    Some(linkage)
}

type Library<'a> = PeFile64<'a, &'a ReadCache<&'a File>>;

fn add_imports(library: &Library, linkage: &mut Linkage) -> Option<()> {
    let table = library.import_table().ok()??;
    for descriptor in table.descriptors().ok()?.map_while(Result::ok) {
        let Some(name) = file_name(table.name(descriptor.name.get(LittleEndian)).ok()?) else {
            continue;
        };
        linkage.needed.push(name.clone());
        let Ok(mut thunks) = table.thunks(descriptor.original_first_thunk.get(LittleEndian)) else {
            continue;
        };
        while let Ok(Some(thunk)) = thunks.next::<pe::ImageNtHeaders64>() {
            if let Ok(Import::Name(_, function)) = table.import::<pe::ImageNtHeaders64>(thunk) {
                linkage.functions.push((name.clone(), text(function)));
            }
        }
    }
    Some(())
}

fn add_delayed(library: &Library, linkage: &mut Linkage) -> Option<()> {
    let table = library.delay_load_import_table().ok()??;
    for descriptor in table.descriptors().ok()?.map_while(Result::ok) {
        let name = table.name(descriptor.dll_name_rva.get(LittleEndian)).ok()?;
        linkage.delayed.extend(file_name(name));
    }
    Some(())
}

/// None for an API set, which is a name for some of Windows's own functions and no file.
fn file_name(name: &[u8]) -> Option<PathBuf> {
    let name = text(name);
    let start = name.get(..4).map(str::to_lowercase);
    (!matches!(start.as_deref(), Some("api-" | "ext-"))).then(|| name.into())
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

/// The names of its functions, or None if they cannot be read.
pub fn exports(file: &File) -> Option<Vec<String>> {
    let data = ReadCache::new(file);
    let table = PeFile64::parse(&data).ok()?.export_table().ok()??;
    let name = |(pointer, _)| table.name_from_pointer(pointer).ok().map(text);
    table.name_iter().map(name).collect()
}
