//! Has libraries build their kernels from source, so that clwhy sees it and they keep no edit.

/// Each library's own switch for its cache of binaries.
const SWITCHES: [(&str, &str); 4] = [
    ("PYOPENCL_NO_CACHE", "1"),
    // tinygrad. Its narrower `CCACHE` is also what makefiles put before a compiler.
    ("CACHELEVEL", "0"),
    ("OPENCV_OPENCL_CACHE_ENABLE", "0"),
    ("CLESPERANTO_NO_CACHE", "1"),
];

/// The variables to set. One that the user has set stays as it is.
pub fn switched_off() -> impl Iterator<Item = (&'static str, &'static str)> {
    (SWITCHES.into_iter()).filter(|(name, _)| std::env::var_os(name).is_none())
}
