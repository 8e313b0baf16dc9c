//! The paths of modules and source files, as text. A path's own form tells which system's it is,
//! since a program for Windows may have been compiled elsewhere.

use std::borrow::Cow;

pub fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

pub fn is_of_windows(path: &str) -> bool {
    has_drive(path) || !path.starts_with('/') && path.contains('\\')
}

/// One spelling for all that Windows takes as the same: in lower case, with `/`.
pub fn folded(path: &str) -> String {
    let path = path.strip_prefix(r"\\?\").unwrap_or(path);
    path.replace('\\', "/").to_lowercase()
}

/// [`folded`] if it is a path of Windows.
pub fn comparable(path: &str) -> Cow<'_, str> {
    match is_of_windows(path) {
        true => folded(path).into(),
        false => path.into(),
    }
}

/// Whether it contains one of `parts`, which are written with `/`.
pub fn has_any(path: &str, parts: &[&str]) -> bool {
    if !is_of_windows(path) {
        return parts.iter().any(|part| path.contains(part));
    }
    let path = folded(path);
    parts.iter().any(|it| path.contains(&it.to_lowercase()))
}

pub fn file_name(path: &str) -> &str {
    let backslash = is_of_windows(path);
    let mut names = path.rsplit(|it| it == '/' || backslash && it == '\\');
    names.next().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_and_backslashes_are_overlooked_only_in_a_path_of_windows() {
        for path in [r"C:\É x\Lib\A.dll", "c:/lib/A.dll", r"\\?\C:\LIB/A.dll"] {
            assert!(has_any(path, &["/liB/a."]), "{path}");
            assert_eq!(file_name(path), "A.dll");
        }
        assert!(!has_any("/usr/Lib/A.so", &["/lib/"]));
        assert_eq!(file_name(r"/lib/a\b.so"), r"a\b.so");
    }
}
