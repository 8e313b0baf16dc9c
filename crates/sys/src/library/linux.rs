use libloading::os::unix::{self, RTLD_LAZY, RTLD_LOCAL, RTLD_NOW};
use std::error::Error;
use std::ffi::{CStr, OsStr, c_char, c_void};
use std::mem::ManuallyDrop;
use std::path::PathBuf;

/// What a program linked with `-lOpenCL` asks the dynamic linker for.
pub const LOADER_NAME: &str = "libOpenCL.so.1";

/// It stays open for the life of the process: drivers do not survive unloading.
#[derive(Clone, Copy)]
pub struct Library(*mut c_void);

impl Library {
    /// Functions are bound lazily unless `eagerly`. The error is the dynamic linker's own message.
    ///
    /// # Safety
    /// The library's constructors run, and may do anything to this process.
    pub unsafe fn open(name: &OsStr, eagerly: bool) -> Result<Self, String> {
        let binding = if eagerly { RTLD_NOW } else { RTLD_LAZY };
        // SAFETY: the caller's promise.
        match unsafe { unix::Library::open(Some(name), binding | RTLD_LOCAL) } {
            Ok(library) => Ok(Self(library.into_raw())),
            Err(error) => Err(error.source().unwrap_or(&error).to_string()),
        }
    }

    /// The address of what it exports under this name.
    pub fn symbol(self, name: &str) -> Option<usize> {
        // SAFETY: the handle is open and is left so, and any symbol is an address.
        let symbol =
            unsafe { ManuallyDrop::new(unix::Library::from_raw(self.0)).get::<usize>(name) };
        Some(*symbol.ok()?).filter(|address| *address != 0)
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
        let maps = std::iter::successors(first, |map| map.next);
        // SAFETY: a link map's name is a C string.
        maps.map(|map| crate::paths::from_bytes(unsafe { CStr::from_ptr(map.name) }.to_bytes()))
    }
}
