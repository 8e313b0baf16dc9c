//! Has libraries build their kernels from source, so that clwhy sees it and they keep no edit.

use clwhy_model::binding::BINDINGS;

/// Each library's own switch for its cache of binaries. Those of bindings are in their table.
const SWITCHES: [(&str, &str); 3] = [
    // tinygrad. Its narrower `CCACHE` is also what makefiles put before a compiler.
    ("CACHELEVEL", "0"),
    ("OPENCV_OPENCL_CACHE_ENABLE", "0"),
    ("CLESPERANTO_NO_CACHE", "1"),
];

/// The variables to set. One that the user has set stays as it is.
pub fn switched_off() -> impl Iterator<Item = (&'static str, &'static str)> {
    let of_bindings = BINDINGS.iter().filter_map(|it| it.cache_switch);
    (of_bindings.chain(SWITCHES)).filter(|(name, _)| std::env::var_os(name).is_none())
}
