//! Opening a loader, or a driver without one, at run time.

use super::calls::{self, Functions, Raw, call};
use super::{Failure, Platform};
use clwhy_api::status::CL_PLATFORM_NOT_FOUND_KHR;
use std::ffi::{CStr, CString, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// What a program linked with `-lOpenCL` asks the dynamic linker for.
pub const LOADER_NAME: &str = "libOpenCL.so.1";

/// A shared library. It stays open for the life of the process: drivers do not survive unloading.
#[derive(Clone, Copy)]
pub struct Library(Raw);

impl Library {
    /// Binds functions lazily, as loaders do. The error is the dynamic linker's own message.
    pub fn open(name: &OsStr) -> Result<Self, String> {
        Self::open_with(name, libc::RTLD_LAZY)
    }

    /// Binds every function at once, as the Khronos loader does with a driver.
    pub fn open_eagerly(name: &OsStr) -> Result<Self, String> {
        Self::open_with(name, libc::RTLD_NOW)
    }

    fn open_with(name: &OsStr, binding: i32) -> Result<Self, String> {
        let name = CString::new(name.as_bytes()).map_err(|error| error.to_string())?;
        // SAFETY: the name is a C string. What the library's constructors do is confined to a job.
        let handle = unsafe { libc::dlopen(name.as_ptr(), binding | libc::RTLD_LOCAL) };
        if handle.is_null() {
            // SAFETY: after a failed dlopen, dlerror returns a C string.
            let message = unsafe { CStr::from_ptr(libc::dlerror()) };
            return Err(message.to_string_lossy().into_owned());
        }
        Ok(Self(handle))
    }

    pub fn exports(self, name: &str) -> bool {
        self.symbol(name).is_some()
    }

    /// Whether its `clGetExtensionFunctionAddress` knows this name.
    pub fn offers(self, name: &CStr) -> bool {
        self.extension(name).is_some()
    }

    pub(super) fn symbol(self, name: &str) -> Option<Raw> {
        let name = CString::new(name).ok()?;
        // SAFETY: the handle is open and the name is a C string.
        let symbol = unsafe { libc::dlsym(self.0, name.as_ptr()) };
        (!symbol.is_null()).then_some(symbol)
    }

    /// The file that the dynamic linker chose, then those of the libraries that it loaded after that.
    pub fn files(self) -> impl Iterator<Item = PathBuf> {
        /// The public start of `struct link_map`.
        #[repr(C)]
        struct LinkMap {
            base: usize,
            name: *const c_char,
            dynamic_section: usize,
            next: Option<&'static LinkMap>,
        }
        let mut first: Option<&LinkMap> = None;
        // SAFETY: this request stores a pointer to the library's link map, or fails and stores nothing.
        unsafe { libc::dlinfo(self.0, libc::RTLD_DI_LINKMAP, (&raw mut first).cast()) };
        // SAFETY: a link map's name is a C string.
        std::iter::successors(first, |map| map.next).map(|map| unsafe { path_from(map.name) })
    }

    /// What the library's `clGetExtensionFunctionAddress` gives for `name`.
    pub(super) fn extension(self, name: &CStr) -> Option<Raw> {
        type Lookup = unsafe extern "C" fn(*const c_char) -> Raw;
        let lookup = self.symbol("clGetExtensionFunctionAddress")?;
        // SAFETY: that is the function's signature, and the name is a C string.
        let function = unsafe { std::mem::transmute::<Raw, Lookup>(lookup)(name.as_ptr()) };
        (!function.is_null()).then_some(function)
    }
}

/// # Safety
/// `name` must be a C string.
unsafe fn path_from(name: *const c_char) -> PathBuf {
    // SAFETY: the caller's promise.
    OsStr::from_bytes(unsafe { CStr::from_ptr(name) }.to_bytes()).into()
}

/// An OpenCL loader, as a program uses it.
#[derive(Clone, Copy)]
pub struct Loader(pub Library);

impl Loader {
    /// Opens the loader at `path`, or else the one that a linked program would get.
    pub fn open(path: Option<&Path>) -> Result<Self, String> {
        Library::open(path.map_or(OsStr::new(LOADER_NAME), Path::as_os_str)).map(Self)
    }

    /// Having none is no failure.
    pub fn platforms(self) -> Result<Vec<Platform>, Failure> {
        let functions = Functions::Exported(self.0);
        // SAFETY: `handles` passes room for as many as it asks for.
        let handles = calls::handles(CL_PLATFORM_NOT_FOUND_KHR, |room, list, count| unsafe {
            call!(functions, clGetPlatformIDs(room => u32, list => *mut Raw, count => *mut u32))
        })?;
        let platform = |handle| Platform { functions, handle };
        Ok(handles.into_iter().map(platform).collect())
    }
}

/// A driver, used without a loader.
#[derive(Clone, Copy)]
pub struct Icd {
    list: Raw,
}

impl Icd {
    /// None for a library that does not offer `clIcdGetPlatformIDsKHR`.
    pub fn new(library: Library) -> Option<Self> {
        let offered = library.extension(c"clIcdGetPlatformIDsKHR");
        let list = offered.or_else(|| library.symbol("clIcdGetPlatformIDsKHR"))?;
        Some(Self { list })
    }

    /// Having none is no failure.
    pub fn platforms(self) -> Result<Vec<Platform>, Failure> {
        type List = unsafe extern "C" fn(u32, *mut Raw, *mut u32) -> i32;
        // SAFETY: that is the signature of clIcdGetPlatformIDsKHR.
        let list = unsafe { std::mem::transmute::<Raw, List>(self.list) };
        let handles = calls::handles(CL_PLATFORM_NOT_FOUND_KHR, |room, handles, count| {
            // SAFETY: `handles` passes room for as many as it asks for.
            calls::check("clIcdGetPlatformIDsKHR", unsafe {
                list(room, handles, count)
            })
        })?;
        let platform = |handle: Raw| Platform {
            // SAFETY: each object of an installable driver begins with its dispatch table.
            functions: Functions::Table(unsafe { *handle.cast() }),
            handle,
        };
        Ok(handles.into_iter().map(platform).collect())
    }
}
