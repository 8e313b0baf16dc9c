//! Looks symbols up, past the probe's own `dlsym`.

use libc::{RTLD_DEFAULT, RTLD_NEXT, c_char, c_void};
use std::ffi::CStr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The version that every glibc for this processor has of `dlsym`.
#[cfg(target_arch = "x86_64")]
const FIRST_VERSION: &CStr = c"GLIBC_2.2.5";
#[cfg(target_arch = "aarch64")]
const FIRST_VERSION: &CStr = c"GLIBC_2.17";

type Dlsym = unsafe extern "C" fn(*mut c_void, *const c_char) -> *mut c_void;

/// This runs before any constructor when a sanitizer starts, so it must not allocate.
pub fn real_dlsym() -> Dlsym {
    static REAL: AtomicUsize = AtomicUsize::new(0);
    if REAL.load(Relaxed) == 0 {
        // SAFETY: both names are C strings.
        let found = unsafe { libc::dlvsym(RTLD_NEXT, c"dlsym".as_ptr(), FIRST_VERSION.as_ptr()) };
        REAL.store(found as usize, Relaxed);
    }
    // SAFETY: it is the address of `dlsym`.
    unsafe { std::mem::transmute::<usize, Dlsym>(REAL.load(Relaxed)) }
}

/// 0 if there is none. Leaves no error for the program's `dlerror` to find.
pub fn symbol(library: *mut c_void, name: &CStr) -> usize {
    // SAFETY: `library` is a handle of `dlopen` or one of the two pseudo-handles.
    unsafe {
        let found = real_dlsym()(library, name.as_ptr());
        libc::dlerror();
        found as usize
    }
}

pub fn global_symbol(name: &CStr) -> usize {
    symbol(RTLD_DEFAULT, name)
}

/// Safe to call from within `malloc`, for a name that exists.
pub fn next_symbol(name: &CStr) -> usize {
    // SAFETY: `name` is a C string.
    unsafe { real_dlsym()(RTLD_NEXT, name.as_ptr()) as usize }
}

/// The function that one of the probe's exports stands in for.
pub struct RealFunction(&'static CStr, AtomicUsize);

impl RealFunction {
    pub const fn new(name: &'static CStr) -> Self {
        Self(name, AtomicUsize::new(0))
    }

    /// Only the first call looks it up.
    pub fn address(&self) -> usize {
        if self.1.load(Relaxed) == 0 {
            self.1.store(next_symbol(self.0), Relaxed);
        }
        self.1.load(Relaxed)
    }

    /// In place of the first `address`, for a function that glibc changed in this version. Before
    /// 2.36 a lookup by name finds its first form, which programs are no longer linked with.
    pub fn look_up_version(&self, version: &CStr) {
        // SAFETY: both names are C strings.
        let form = |version: &CStr| unsafe {
            let found = libc::dlvsym(RTLD_NEXT, self.0.as_ptr(), version.as_ptr());
            libc::dlerror();
            found as usize
        };
        if self.address() == form(FIRST_VERSION)
            && let newer @ 1.. = form(version)
        {
            self.1.store(newer, Relaxed);
        }
    }
}
