//! Which libraries a loader will open: its variables, and its vendor files or the registry, read as it reads them.

mod registry;

pub use registry::{SkipReason, Skipped};

use super::environment::Environment;
use super::family::DriverFamily;
use super::libraries::{self, Defect, has_slash};
use super::loader::{LoaderFile, LoaderKind, USUAL_FOLDER};
use clwhy_sys::machine::Machine;
use clwhy_sys::paths::{self, entries, file_name};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// No path is longer, so no more of a vendor file can matter.
const LONGEST_FILE: u64 = 8192;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum NamedBy {
    File(PathBuf),
    Variable(&'static str),
    /// A value of this key of Windows's registry.
    Key(&'static str),
    /// The driver of the display adapter of this name.
    Adapter(String),
    /// Microsoft's package that runs OpenCL on Direct3D 12.
    CompatibilityPack,
    /// The loader lists its platforms, by a way of its own.
    #[default]
    Loader,
    /// It is installed, and nothing names it.
    Nothing,
}

#[derive(Clone, Debug, Default)]
pub struct Registration {
    pub named_by: NamedBy,
    /// What the loader passes to `dlopen`.
    pub library: PathBuf,
    pub flaw: Option<FileFlaw>,
    /// Further libraries in the vendor file, which the loader does not read.
    pub unread: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FileFlaw {
    File(Defect),
    Blank,
    /// It is a library itself, where its name belongs.
    Binary,
    /// The loader takes stray text as part of the name.
    Stray {
        what: &'static str,
        meant: String,
    },
}

#[derive(Clone, Debug, Default)]
pub struct Vendors {
    /// The folder, vendor file, library or registry key in effect.
    pub path: PathBuf,
    /// The variable that chose it.
    pub chosen_by: Option<&'static str>,
    /// Why `path` cannot be listed, where the loader takes it as a folder.
    pub unlistable: Option<std::io::ErrorKind>,
    pub registrations: Vec<Registration>,
    /// What another loader would read, and this one does not get to: vendor files at `path`, or adapters.
    pub unreached: Vec<Registration>,
    /// Entries of the folder whose names do not end in `.icd`, with what they would register.
    pub passed_over: Vec<Registration>,
    /// The loader's own folder's registrations, where a variable has replaced it.
    pub overridden: Vec<Registration>,
    /// Those of the usual folder, where the loader has another of its own.
    pub foreign: Vec<Registration>,
    /// Those of the usual folder, where a driver has taken the loader's place.
    pub bypassed: Vec<Registration>,
    pub skipped: Vec<Skipped>,
}

impl Vendors {
    pub fn read(loader: &LoaderFile, environment: &Environment, machine: &Machine) -> Self {
        let mut vendors = Self::default();
        if loader.kind == LoaderKind::Driver {
            vendors.bypassed = folder(Path::new(USUAL_FOLDER), LoaderKind::OclIcd).0;
            return vendors;
        }
        if !machine.is_elevated() {
            vendors.registrations = listed_in("OCL_ICD_FILENAMES", loader, environment);
        }
        if let Some(registry) = &machine.registry {
            registry::add_drivers(&mut vendors, registry, loader);
            return vendors;
        }
        let value = |name| {
            let value = environment.get(name).filter(|_| loader.reads(name))?;
            let is_ignored = value.is_empty() && loader.kind == LoaderKind::OclIcd;
            (!is_ignored).then(|| (name, Path::new(value)))
        };
        let vendor_path = value("OPENCL_VENDOR_PATH");
        let chosen = value("OCL_ICD_VENDORS").or(vendor_path);
        vendors.chosen_by = chosen.map(|(name, _)| name);
        vendors.path = chosen.map_or(&*loader.folder, |(_, place)| place).into();

        let may_name_one =
            loader.kind == LoaderKind::OclIcd && vendors.chosen_by == Some("OCL_ICD_VENDORS");
        if may_name_one && !vendors.path.is_dir() {
            let folder = vendor_path.map_or(&*loader.folder, |(_, folder)| folder);
            vendors.registrations.push(single(&vendors.path, folder));
        } else {
            vendors.unlistable = vendors.path.read_dir().err().map(|error| error.kind());
            let (listed, passed_over) = folder(&vendors.path, loader.kind);
            let lacks_slash = vendors.chosen_by.is_some()
                && !vendors.path.as_os_str().as_encoded_bytes().ends_with(b"/");
            if vendors.path.is_file() && is_vendor_file(&vendors.path) {
                vendors.unreached = vec![Registration::read(&vendors.path, loader.kind)];
            } else if loader.needs_slash && lacks_slash {
                vendors.unreached = listed;
            } else {
                vendors.registrations.extend(listed);
            }
            vendors.passed_over = passed_over;
        }
        if libraries::real(&vendors.path) != libraries::real(&loader.folder) {
            vendors.overridden = folder(&loader.folder, loader.kind).0;
        }
        if loader.folder != Path::new(USUAL_FOLDER) {
            vendors.foreign = folder(Path::new(USUAL_FOLDER), loader.kind).0;
        }
        vendors
    }
}

/// The layers that the loader opens: those that `*.lay` files or the registry name, then those in `OPENCL_LAYERS`.
pub fn layers(
    loader: &LoaderFile,
    environment: &Environment,
    machine: &Machine,
) -> Vec<Registration> {
    let keys = machine.registry.iter().filter(|_| loader.reads_layers_key);
    let mut layers = Vec::from_iter(keys.flat_map(registry::layers));
    if loader.reads("OPENCL_LAYER_PATH") {
        let folder = environment.filled("OPENCL_LAYER_PATH");
        let mut files = entries(folder.map_or("/etc/OpenCL/layers".as_ref(), Path::new));
        files.retain(|file| file.extension() == Some(OsStr::new("lay")));
        layers.extend(files.iter().map(|it| Registration::read(it, loader.kind)));
        layers.retain(|layer| !layer.library.as_os_str().is_empty());
    }
    if !machine.is_elevated() {
        layers.extend(listed_in("OPENCL_LAYERS", loader, environment));
    }
    layers
}

fn listed_in(name: &'static str, loader: &LoaderFile, all: &Environment) -> Vec<Registration> {
    let libraries = all.list(name).into_iter().filter(|_| loader.reads(name));
    Vec::from_iter(libraries.map(|it| Registration::new(NamedBy::Variable(name), it)))
}

/// What ocl-icd makes of an `OCL_ICD_VENDORS` that is no folder.
fn single(value: &Path, folder: &Path) -> Registration {
    if !is_vendor_file(value) {
        return Registration::new(NamedBy::Variable("OCL_ICD_VENDORS"), value.into());
    }
    let within = Some(folder.join(value)).filter(|path| !has_slash(value) && path.exists());
    Registration::read(within.as_deref().unwrap_or(value), LoaderKind::OclIcd)
}

/// The vendor files of a folder, then its other entries.
pub fn folder(path: &Path, kind: LoaderKind) -> (Vec<Registration>, Vec<Registration>) {
    let (listed, others): (Vec<_>, _) = entries(path).into_iter().partition(|f| is_vendor_file(f));
    let read = |files: Vec<PathBuf>| files.iter().map(|f| Registration::read(f, kind)).collect();
    (read(listed), read(others))
}

fn is_vendor_file(path: &Path) -> bool {
    path.extension() == Some(OsStr::new("icd"))
}

impl Registration {
    pub fn new(named_by: NamedBy, library: PathBuf) -> Self {
        Self {
            named_by,
            library,
            ..Self::default()
        }
    }

    pub fn read(path: &Path, kind: LoaderKind) -> Self {
        let mut registration = match libraries::start_of(path, LONGEST_FILE) {
            Ok(bytes) => Self::parse(&bytes, kind),
            Err(defect) => Self {
                flaw: Some(FileFlaw::File(defect)),
                ..Self::default()
            },
        };
        registration.named_by = NamedBy::File(path.into());
        registration
    }

    /// ocl-icd takes the first line. The Khronos loader takes all but a last line feed.
    fn parse(bytes: &[u8], kind: LoaderKind) -> Self {
        let before = |end| bytes.split(move |it| *it == end).next().unwrap_or_default();
        let taken = match kind {
            LoaderKind::OclIcd => before(b'\n'),
            _ => bytes.strip_suffix(b"\n").unwrap_or(bytes),
        };
        let taken = &taken[..taken.len().min(before(0).len())];
        let text = String::from_utf8_lossy(bytes);
        let padding = |c: char| c.is_whitespace() || "\u{feff}\u{fffd}\0\"'".contains(c);
        let mut names = text
            .split(['\n', '\r'])
            .map(|it| it.split(" #").next().unwrap_or(it).trim_matches(padding))
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
            .map(|line| line.replace('\0', ""));
        let library = paths::from_bytes(taken);
        let flaw = match names.next() {
            _ if bytes.starts_with(b"\x7fELF") => Some(FileFlaw::Binary),
            None => Some(FileFlaw::Blank),
            Some(meant) if meant.as_bytes() == taken || library.is_file() => None,
            Some(meant) => Some(FileFlaw::Stray {
                what: stray(bytes, taken),
                meant,
            }),
        };
        let unread = Vec::from_iter(names.filter(|it| flaw.is_none() && it.contains(".so")));
        Self {
            library,
            flaw,
            unread,
            ..Self::default()
        }
    }

    /// The library that its author had in mind.
    pub fn meant(&self) -> &Path {
        match &self.flaw {
            Some(FileFlaw::Stray { meant, .. }) => Path::new(meant),
            _ => &self.library,
        }
    }

    pub fn family(&self) -> Option<DriverFamily> {
        DriverFamily::of(self.meant())
    }

    /// Whether a file that the loader passes over would otherwise register a driver.
    pub fn names_library(&self) -> bool {
        let is_text = matches!(self.flaw, None | Some(FileFlaw::Stray { .. }));
        let name = file_name(self.meant());
        is_text && name.contains(".so") && !name.contains(' ')
    }

    /// The vendor file's path, the variable's or the key's name, or the like.
    pub fn namer(&self) -> Option<String> {
        match &self.named_by {
            NamedBy::File(path) => Some(path.display().to_string()),
            NamedBy::Variable(name) | NamedBy::Key(name) => Some(name.to_string()),
            NamedBy::Adapter(name) => Some(format!("the display adapter {name}").trim().into()),
            NamedBy::CompatibilityPack => Some("Microsoft's OpenCL Compatibility Pack".into()),
            NamedBy::Loader | NamedBy::Nothing => None,
        }
    }

    /// The same in a word or two.
    pub fn short_namer(&self) -> Option<String> {
        match &self.named_by {
            NamedBy::File(path) => Some(
                path.file_name()
                    .unwrap_or(path.as_os_str())
                    .display()
                    .to_string(),
            ),
            NamedBy::Key(_) => Some("registry".into()),
            NamedBy::Adapter(name) if !name.is_empty() => Some(name.clone()),
            NamedBy::CompatibilityPack => Some("Compatibility Pack".into()),
            _ => self.namer(),
        }
    }

    pub fn file(&self) -> Option<&Path> {
        match &self.named_by {
            NamedBy::File(path) => Some(path),
            _ => None,
        }
    }
}

fn stray(file: &[u8], taken: &[u8]) -> &'static str {
    match (file, taken) {
        ([0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [_, 0, _, 0, ..], _) => "UTF-16 text",
        ([0xef, 0xbb, 0xbf, ..], _) => "a byte order mark (BOM) at its start",
        ([b'\n' | b'\r', ..], _) => "a blank first line",
        _ if taken.contains(&b'\r') => "a carriage return (a Windows, CRLF, line ending)",
        _ if taken.contains(&b'#') => "a comment",
        _ if taken.contains(&b'\n') => "more than one line",
        (_, [b'"' | b'\'', ..]) => "quotes around the name",
        (_, [b' ' | b'\t', ..]) => "leading whitespace (a space or tab before the name)",
        (_, [.., b' ' | b'\t']) => "trailing whitespace (a space or tab after the name)",
        _ => "stray characters",
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn flaw(text: &[u8], kind: LoaderKind) -> Option<&'static str> {
        match Registration::parse(text, kind).flaw? {
            FileFlaw::Stray { what, meant } if meant == "liba.so" => Some(what),
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn a_second_line_spoils_a_vendor_file_for_the_khronos_loader_only() {
        assert_eq!(flaw(b"liba.so\n\n", LoaderKind::OclIcd), None);
        let found = flaw(b"liba.so\n\n", LoaderKind::Khronos);
        assert_eq!(found, Some("more than one line"));
    }

    #[test]
    fn the_name_is_recovered_from_a_file_that_an_editor_saved() {
        let utf16 = b"\xff\xfel\0i\0b\0a\0.\0s\0o\0\r\0\n\0";
        let flaw = |text: &[u8]| flaw(text, LoaderKind::OclIcd);
        assert_eq!(flaw(utf16), Some("UTF-16 text"));
        assert_eq!(flaw(b"# ours\nliba.so\n"), Some("a comment"));
        assert_eq!(flaw(b"\nliba.so"), Some("a blank first line"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_name_is_flawed_exactly_when_it_is_padded(
            name in "/none/[a-z]([a-z ]{0,9}[a-z])?\\.so",
            before in "(\u{feff})?[ \t]{0,2}",
            after in "[ \t]{0,2}\r?",
            end in "\n?",
        ) {
            for kind in [LoaderKind::OclIcd, LoaderKind::Khronos] {
                let read = Registration::parse(format!("{before}{name}{after}{end}").as_bytes(), kind);
                prop_assert_eq!(read.meant(), Path::new(&name));
                prop_assert_eq!(read.flaw.is_none(), before.is_empty() && after.is_empty());
            }
        }

        #[test]
        fn any_bytes_give_a_name_or_a_flaw(bytes: Vec<u8>) {
            let read = Registration::parse(&bytes, LoaderKind::OclIcd);
            prop_assert!(read.flaw.is_some() || !read.library.as_os_str().is_empty());
        }
    }
}
