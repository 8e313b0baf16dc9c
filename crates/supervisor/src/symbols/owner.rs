//! Tells the user's code from wrappers, libraries and runtimes, by its paths and names.

use clwhy_model::Binding;
use clwhy_model::binding::{BINDINGS, Traits};
use clwhy_model::paths::{self, has_any};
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
const RUNTIME_DLLS: &[&str] = &[
    "ntdll",
    "kernel32",
    "kernelbase",
    "ucrtbase",
    "ucrtbased",
    "msvcrt",
    "libwinpthread",
    "libgcc_s_seh",
    "ffi",
    "clang_rt",
    "opencl",
];
/// A version follows each, as in `vcruntime140_1.dll`.
const VERSIONED_DLLS: &[&str] = &["msvcr", "msvcp", "vcruntime", "vcomp", "concrt", "libomp"];
/// The C runtime of Windows is linked into each module, and starts it.
const START_UP_NAMES: &[&str] = &[
    "__scrt_",
    "_initterm",
    "_execute_onexit_table",
    "__do_global_ctors",
    "__do_global_dtors",
    "dllmain_crt_",
    "dllmain_dispatch",
    "invoke_main",
    "pthread_create_wrapper",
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
    "/vc/tools/msvc/",
    "/vc/include/",
    "/vctools/crt/",
    "/minkernel/crts/",
    "/windows kits/",
    "/mingw-w64-crt/",
    "/mingw-w64-libraries/",
    "/crt/crtexe.c",
    "/crt/crtdll.c",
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
    "-w64-mingw32/include/",
    "/mingw-w64/include/",
    "/mingw64/include/",
    "/ucrt64/include/",
    "/clang64/include/",
    "installed/x64-windows",
];
const PYTHON_FOLDERS: &[&str] = &["/lib/python3.", "/lib64/python3."];
const PACKAGE_FOLDERS: &[&str] = &["/site-packages/", "/dist-packages/"];

impl ModuleKind {
    pub fn of(module: &str) -> Self {
        let path = paths::comparable(module);
        let name = paths::file_name(&path);
        let dll = name.strip_suffix(".dll");
        let library = dll.or(name.split_once(".so").map(|(library, _)| library));
        let stem = library.and_then(|library| library.split(['-', '.']).next());
        if is_python(name) || stem.is_some_and(|stem| stem.starts_with("libpython")) {
            Self::Interpreter
        } else if stem.is_some_and(|stem| stem == "ld" || RUNTIME_LIBRARIES.contains(&stem))
            || dll.and(stem).is_some_and(is_runtime_dll)
            || path.contains("/lib-dynload/")
            || path.contains("/dlls/") && name.starts_with('_') && name.ends_with(".pyd")
        {
            Self::Runtime
        } else if Traits::of_module(module).is_some() {
            Self::Binding
        } else if has_any(module, PACKAGE_FOLDERS) {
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
        let is_library = has_any(file, LIBRARY_FOLDERS)
            || has_any(file, PACKAGE_FOLDERS)
            || is_crate && file.contains("/vendor/");
        // A user's crate may be called `ocl`, and may implement its own trait for `Vec`.
        let is_own_crate = is_crate && !is_library;
        let is_start_up = (is_named(START_UP_NAMES) || function.ends_with("CRTStartup"))
            && frame.module.as_deref().is_some_and(is_named_for_windows);
        if kind == ModuleKind::Runtime || is_start_up || has_any(file, STANDARD_FOLDERS) {
            Self::Standard
        } else if kind == ModuleKind::Binding
            || BINDINGS.iter().any(|it| has_any(file, it.sources))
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
        let is_installed = has_any(file, PACKAGE_FOLDERS);
        if BINDINGS.iter().any(|it| is_script_of(it, file)) {
            Self::Binding
        } else if is_installed || is_launcher(folder) {
            Self::Library
        } else if file.starts_with("<frozen ")
            || has_any(file, PYTHON_FOLDERS)
            || folder.ancestors().any(is_python_s_lib)
        {
            Self::Standard
        } else {
            Self::User
        }
    }
}

pub fn is_script_of(binding: &Traits, file: &str) -> bool {
    let folder = Path::new(file).parent().unwrap_or(Path::new(""));
    let is_checkout = |(name, member)| folder.ends_with(name) && folder.join(member).exists();
    has_any(file, binding.scripts) || binding.checkout.is_some_and(is_checkout)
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
        ["main", "wmain", "WinMain", "wWinMain"].contains(&function)
            || function.starts_with("std::rt::lang_start")
            || function.ends_with("__rust_begin_short_backtrace")
    })
}

/// Whether it is a part of Windows in which each of its threads begins.
pub fn starts_threads(module: &str) -> bool {
    let is_named = |name: &str| paths::file_name(module).eq_ignore_ascii_case(name);
    is_named("ntdll.dll") || is_named("kernel32.dll")
}

pub fn is_from_distribution(module: &str) -> bool {
    if paths::is_of_windows(module) {
        let path = paths::folded(module);
        let folder = path.get(1..).unwrap_or_default();
        // A service's temporary files lie there.
        return folder.starts_with(":/windows/") && !folder.contains("/temp/");
    }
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
    folders
        .iter()
        .any(|folder| Path::new(module).starts_with(folder))
}

fn is_runtime_dll(stem: &str) -> bool {
    let is_version = |rest: &str| rest.starts_with(|it: char| it.is_ascii_digit());
    let mut rests = VERSIONED_DLLS.iter().filter_map(|it| stem.strip_prefix(it));
    RUNTIME_DLLS.contains(&stem) || rests.any(is_version)
}

fn is_named_for_windows(module: &str) -> bool {
    let module = paths::folded(module);
    [".exe", ".dll", ".pyd"]
        .iter()
        .any(|it| module.ends_with(it))
}

/// `python`, `python3.13t`, `pythonw.exe`, `python312.dll`.
fn is_python(name: &str) -> bool {
    let name = name
        .strip_suffix("w.exe")
        .or(name.strip_suffix(".exe"))
        .unwrap_or(name);
    let version = name.strip_prefix("python");
    version.is_some_and(|version| version.is_empty() || version.starts_with('3'))
}

/// On Windows, its name has no version to tell it from a user's folder.
fn is_python_s_lib(folder: &Path) -> bool {
    let name = folder.file_name();
    name.is_some_and(|it| it.eq_ignore_ascii_case("lib")) && folder.join("os.py").exists()
}

/// Installers put a script of a few lines beside the interpreter to start each application. On
/// Windows it may lie inside an executable.
fn is_launcher(folder: &Path) -> bool {
    let holds = |file| folder.join(file).exists();
    folder.ends_with("bin") && holds("python3")
        || folder.ends_with("Scripts") && (holds("python.exe") || holds("../python.exe"))
        || folder.extension().is_some_and(|it| it == "exe")
}
