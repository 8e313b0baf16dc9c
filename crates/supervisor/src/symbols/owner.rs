//! Tells the user's code from wrappers, libraries and runtimes, by its paths and names.

use clwhy_model::Binding;
use clwhy_model::binding::{BINDINGS, Traits};
use clwhy_report::Frame;
use std::path::Path;

/// Whose code a frame is, the most useful to show first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    User,
    /// Without debug information. Behind a frame that has some, it is taken for a library.
    UserWithoutSource,
    /// Somebody else's package, which decided to make the call.
    Library,
    /// Only passes an OpenCL call on.
    Binding,
    /// A language's standard library.
    Standard,
}

/// What a module's path says about it, before it is opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModuleKind {
    Own,
    /// An extension that was installed for Python: by the user from their own source, or not.
    Package,
    System,
    Binding,
    Runtime,
    Interpreter,
}

const RUNTIME_LIBRARIES: &[&str] = &[
    "libc",
    "libpthread",
    "libdl",
    "libstdc++",
    "libc++",
    "libgcc_s",
    "libgomp",
    "libomp",
    "libffi",
    "libasan",
    "libtsan",
];
const STANDARD_NAMES: &[&str] = &[
    "std::",
    "core::",
    "alloc::",
    "__gnu_cxx::",
    "__rust_",
    "__asan",
    "__interceptor_",
];
const STANDARD_FOLDERS: &[&str] = &[
    "/include/c++/",
    "/rustc/",
    "/rustlib/src/",
    "/rust/deps/",
    "/usr/src/rustc-",
];
const LIBRARY_NAMES: &[&str] = &["boost::", "pybind11::", "nanobind::", "oneapi::"];
const LIBRARY_FOLDERS: &[&str] = &[
    "/usr/include/",
    "/usr/local/include/",
    "/usr/lib/",
    "/include/boost/",
    "/registry/src/",
    "/cargo/registry/",
    "/git/checkouts/",
];
const PYTHON_FOLDERS: &[&str] = &["/lib/python3.", "/lib64/python3."];
const PACKAGE_FOLDERS: &[&str] = &["/site-packages/", "/dist-packages/"];

impl ModuleKind {
    pub fn of(module: &Path) -> Self {
        let path = module.to_string_lossy();
        let name = module.file_name().unwrap_or_default().to_string_lossy();
        let library = name.split_once(".so").map(|(library, _)| library);
        let stem = library.and_then(|library| library.split(['-', '.']).next());
        if is_python(&name) || stem.is_some_and(|stem| stem.starts_with("libpython")) {
            Self::Interpreter
        } else if stem.is_some_and(|stem| stem == "ld" || RUNTIME_LIBRARIES.contains(&stem))
            || path.contains("/lib-dynload/")
        {
            Self::Runtime
        } else if Traits::of_module(&path).is_some() {
            Self::Binding
        } else if is_in(&path, PACKAGE_FOLDERS) {
            Self::Package
        } else if library.is_some() && is_from_distribution(module) {
            Self::System
        } else {
            Self::Own
        }
    }
}

impl Owner {
    pub fn of_native(frame: &Frame, kind: ModuleKind) -> Self {
        let function = frame.function.as_deref().unwrap_or_default();
        let is_named = |prefixes: &[&str]| prefixes.iter().any(|it| function.starts_with(it));
        let file = frame.file.as_deref().unwrap_or_default();
        let is_crate = file.ends_with(".rs");
        let is_library = is_in(file, LIBRARY_FOLDERS)
            || is_in(file, PACKAGE_FOLDERS)
            || is_crate && file.contains("/vendor/");
        // A user's crate may be called `ocl`, and may implement its own trait for `Vec`.
        let is_own_crate = is_crate && !is_library;
        if kind == ModuleKind::Runtime || is_in(file, STANDARD_FOLDERS) {
            Self::Standard
        } else if kind == ModuleKind::Binding
            || BINDINGS.iter().any(|it| is_in(file, it.sources))
            || Traits::of_function(function).is_some() && !is_own_crate
        {
            Self::Binding
        } else if is_named(STANDARD_NAMES) && !is_own_crate {
            Self::Standard
        } else if is_library
            || is_named(LIBRARY_NAMES) && !is_own_crate
            || kind == ModuleKind::System
            // The source of a package is at hand only to those who work on it.
            || kind == ModuleKind::Package && !Path::new(file).is_file()
        {
            Self::Library
        } else if file.is_empty() {
            Self::UserWithoutSource
        } else {
            Self::User
        }
    }

    pub fn of_script(frame: &Frame) -> Self {
        let file = frame.file.as_deref().unwrap_or_default();
        let folder = Path::new(file).parent().unwrap_or(Path::new(""));
        let is_installed = is_in(file, PACKAGE_FOLDERS);
        if BINDINGS.iter().any(|it| is_script_of(it, file)) {
            Self::Binding
        } else if is_installed || is_launcher(folder) {
            Self::Library
        } else if file.starts_with("<frozen ") || is_in(file, PYTHON_FOLDERS) {
            Self::Standard
        } else {
            Self::User
        }
    }
}

pub fn is_script_of(binding: &Traits, file: &str) -> bool {
    let folder = Path::new(file).parent().unwrap_or(Path::new(""));
    let is_checkout = |(name, member)| folder.ends_with(name) && folder.join(member).exists();
    is_in(file, binding.scripts) || binding.checkout.is_some_and(is_checkout)
}

/// The binding that a call has passed through, by the wrappers' frames.
pub fn binding(through: &[Frame]) -> Option<Binding> {
    through.iter().find_map(|frame| {
        let by_module = frame.module.as_deref().and_then(Traits::of_module);
        let by_function = || Traits::of_function(frame.function.as_ref()?);
        by_module.or_else(by_function)?.terms
    })
}

/// Whether a frame is `main`, or the part of Rust's runtime that starts `main` or a thread.
pub fn is_outermost(frame: &Frame) -> bool {
    frame.function.as_deref().is_some_and(|function| {
        function == "main"
            || function.starts_with("std::rt::lang_start")
            || function.ends_with("__rust_begin_short_backtrace")
    })
}

pub fn is_from_distribution(module: &Path) -> bool {
    let folders = [
        "/usr/bin",
        "/usr/sbin",
        "/usr/lib",
        "/usr/lib64",
        "/usr/libexec",
        "/bin",
        "/lib",
        "/lib64",
    ];
    folders.iter().any(|folder| module.starts_with(folder))
}

fn is_in(path: &str, folders: &[&str]) -> bool {
    folders.iter().any(|folder| path.contains(folder))
}

/// `python`, `python3`, `python3.13t`.
fn is_python(name: &str) -> bool {
    let version = name.strip_prefix("python");
    version.is_some_and(|version| version.is_empty() || version.starts_with('3'))
}

/// Installers put a script of a few lines beside the interpreter to start each application.
fn is_launcher(folder: &Path) -> bool {
    folder.ends_with("bin") && folder.join("python3").exists()
}
