use super::Obstacle;
use object::read::pe::{PeFile32, PeFile64};
use object::{Architecture, Object, ReadCache, pe};
use std::path::Path;

/// No variable does it here: whoever starts a process puts the probe into it.
pub const VARIABLE: Option<&str> = None;

/// What a folder must be like to hold the probe, to follow its mention.
pub const FIT_FOLDER: &str = "that has no semicolon in its path";

/// Whether a list of layers can hold a file in this folder.
pub fn can_name(folder: &Path) -> bool {
    !folder.to_string_lossy().contains(';')
}

/// The names that a program shares with libraries. None for a script, or a file that cannot be read.
pub fn imports(program: &Path) -> Option<Result<Vec<String>, Obstacle>> {
    let bytes = ReadCache::new(std::fs::File::open(program).ok()?);
    if let Ok(file) = PeFile32::parse(&bytes) {
        // A .NET program has this form even where it runs with 64 bits.
        let is_managed = file.data_directory(pe::IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR);
        return (is_managed.is_none()).then_some(Err(Obstacle::OtherArchitecture));
    }
    let file = PeFile64::parse(&bytes).ok()?;
    if file.architecture() != Architecture::X86_64 {
        return Some(Err(Obstacle::OtherArchitecture));
    }
    let imports = file.imports().ok()?.map_while(Result::ok);
    let names = imports.filter_map(|it| it.name().into_name());
    Some(Ok(names
        .map(|it| String::from_utf8_lossy(it).into())
        .collect()))
}
