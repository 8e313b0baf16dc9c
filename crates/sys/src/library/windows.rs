use crate::win32::processes::own_modules;
use libloading::os::windows::{self, LOAD_WITH_ALTERED_SEARCH_PATH};
use std::error::Error;
use std::ffi::OsStr;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

/// What a program that is linked with OpenCL asks the system for.
pub const LOADER_NAME: &str = "OpenCL.dll";

/// It stays open for the life of the process: drivers do not survive unloading.
#[derive(Clone, Copy)]
pub struct Library(isize);

impl Library {
    /// Functions are always bound at once. The error is the system's own message.
    ///
    /// # Safety
    /// The library's constructors run, and may do anything to this process.
    pub unsafe fn open(name: &OsStr, _eagerly: bool) -> Result<Self, String> {
        // As Khronos's loader has it, a driver's own folder is searched for what it needs.
        let flags = match Path::new(name).is_absolute() {
            true => LOAD_WITH_ALTERED_SEARCH_PATH,
            false => 0,
        };
        // SAFETY: the caller's promise.
        match unsafe { windows::Library::load_with_flags(name, flags) } {
            Ok(library) => Ok(Self(library.into_raw())),
            Err(error) => Err(error.source().unwrap_or(&error).to_string()),
        }
    }

    /// The address of what it exports under this name.
    pub fn symbol(self, name: &str) -> Option<usize> {
        // SAFETY: the handle is open and is left so, and any symbol is an address.
        let symbol =
            unsafe { ManuallyDrop::new(windows::Library::from_raw(self.0)).get::<usize>(name) };
        Some(*symbol.ok()?).filter(|address| *address != 0)
    }

    /// The file that the system chose, then those of the libraries that it loaded after that.
    pub fn files(self) -> impl Iterator<Item = PathBuf> {
        let modules = own_modules().into_iter();
        (modules.skip_while(move |it| it.0.start != self.0 as u64)).map(|it| it.1)
    }
}
