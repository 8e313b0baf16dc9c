//! Finds debug information that was split from its module, in the places where gdb looks.

use super::binary::Binary;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

/// The module's debug file. One left over from another build would give wrong lines.
pub fn separate(module: &Binary, root: &Path) -> Option<Binary> {
    let mut candidates = Vec::from_iter(module.build_id.as_ref().and_then(|id| by_id(id, root)));
    if let Some((name, _)) = &module.debug_link {
        let folder = module.path.parent()?;
        let mirror = folder.strip_prefix("/").map(|it| root.join(it));
        let places = [folder.to_owned(), folder.join(".debug")].into_iter();
        candidates.extend(places.chain(mirror).map(|place| place.join(name)));
    }
    let mut files = candidates.iter().filter_map(|path| Binary::read(path));
    files.find(|file| file.has_dwarf && is_same_build(module, file))
}

/// The file that dwz made of what `holder` shares with other debug files.
pub fn shared(holder: &Binary, root: &Path) -> Option<PathBuf> {
    let (name, id) = holder.alt_link.as_ref()?;
    let candidates = [Some(holder.path.parent()?.join(name)), by_id(id, root)];
    let mut files = candidates.iter().flatten().filter_map(|p| Binary::read(p));
    let file = files.find(|file| file.build_id.as_ref() == Some(id))?;
    Some(file.path)
}

fn by_id(id: &[u8], root: &Path) -> Option<PathBuf> {
    let (first, rest) = id.split_first()?;
    let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
    Some(root.join(format!(".build-id/{first:02x}/{rest}.debug")))
}

fn is_same_build(module: &Binary, file: &Binary) -> bool {
    match (&module.build_id, &module.debug_link) {
        (Some(id), _) => file.build_id.as_ref() == Some(id),
        (None, Some((_, crc))) => checksum(&file.path) == Some(*crc),
        (None, None) => false,
    }
}

fn checksum(path: &Path) -> Option<u32> {
    let mut file = BufReader::new(File::open(path).ok()?);
    let mut crc = crc32fast::Hasher::new();
    loop {
        let chunk = file.fill_buf().ok()?;
        if chunk.is_empty() {
            return Some(crc.finalize());
        }
        crc.update(chunk);
        let length = chunk.len();
        file.consume(length);
    }
}
