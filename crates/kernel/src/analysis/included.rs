//! The files that a program includes.

use crate::clang::FrontEnd;
use crate::clang::includes::includes;
use crate::clang::preprocess::preprocess;
use crate::syntax::declarations::FileScope;
use crate::syntax::markers::MAIN_FILE;
use crate::syntax::options::Options;
use clwhy_launch::program::Translation;
use std::path::PathBuf;

/// All that clang reads, and those under conditions that another compiler may find true. They come with
/// the reason why some may be missing, if there is one.
pub fn included_files(
    front_end: Option<&FrontEnd>,
    unit: &Translation,
) -> (Vec<PathBuf>, Option<String>) {
    if !unit.may_read_files() {
        return (Vec::new(), None);
    }
    let scanned = includes(std::slice::from_ref(unit)).map(|it| it.files);
    let read = front_end.map(|it| preprocess(it, unit, &Options::of(unit)?, &[]));
    let (mut files, mut doubt) = (scanned.clone().unwrap_or_default(), None);
    match read {
        Some(Ok(read)) => {
            let listed = FileScope::parse(&read.text).files.split_off(MAIN_FILE + 1);
            let own = listed.into_iter().filter(|it| {
                !it.built_in && std::path::Path::new(&read.name_of(&it.path)).is_absolute()
            });
            files.extend(own.map(|it| read.folder.join(it.path)));
            doubt = read
                .diagnostics
                .lines()
                .find(|it| it.contains("file not found"))
                .map(String::from);
        }
        _ if scanned.is_some() => {}
        Some(Err(error)) => doubt = Some(error.to_string()),
        None => doubt = Some("it takes clang to follow a macro in an #include".into()),
    }
    (files, doubt)
}
