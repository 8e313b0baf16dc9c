//! The path of a source file, in the form of the system that it was compiled on.

use clwhy_model::paths;
use std::path::Path;

/// Without the `.` and `..` of an out-of-tree build.
pub fn tidy(file: &str) -> String {
    if paths::is_of_windows(file) {
        return joined(&file.replace('/', "\\"), "\\", true);
    }
    // On Linux only the file system knows where `..` leads. Windows goes by the text.
    let path = Path::new(file);
    let climbs = path.is_absolute() && file.split('/').any(|name| name == "..");
    match climbs.then(|| path.canonicalize().ok()).flatten() {
        Some(resolved) => resolved.to_string_lossy().into_owned(),
        None => joined(file, "/", path.has_root() && !path.is_absolute()),
    }
}

fn joined(file: &str, separator: &str, climbs: bool) -> String {
    // A server's name begins with two backslashes.
    let root = ["\\\\", separator]
        .into_iter()
        .find(|it| file.starts_with(it));
    let mut names = Vec::new();
    for (index, name) in file.split(separator).enumerate() {
        let is_folder = |it: &&str| ![".", ".."].contains(it) && !it.ends_with(':');
        match name {
            "" => {}
            "." if index > 0 => {}
            ".." if climbs && names.last().is_some_and(is_folder) => drop(names.pop()),
            name => names.push(name),
        }
    }
    root.unwrap_or_default().to_owned() + &names.join(separator)
}
