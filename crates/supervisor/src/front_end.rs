//! The kernel front end, with its cache.

use clwhy_kernel::FrontEnd;
use clwhy_sys::paths::cache_subfolder;

/// With its answers kept in the cache. None if there is no clang.
pub fn cached() -> Option<FrontEnd> {
    FrontEnd::find().map(|it| it.with_cache(cache_subfolder("kernels")))
}
