//! Which macros are a compiler's to define, and which of those all compilers agree on.

use clwhy_api::Version;
use clwhy_launch::language::{Language, VERSION_MACRO};
use clwhy_launch::program::CompileTarget;
use std::collections::HashSet;

/// How the names of compilers' macros begin, in upper case.
const VENDOR_PREFIXES: &[&str] = &[
    "_", "CL_", "CLES_", "CLK_", "FP_FAST_", "POCL_", "LLVM_", "CLANG_",
];
/// Macros of other languages, which share headers with OpenCL C. Clang defines those of C++ when a
/// driver does.
const OF_OTHER_LANGUAGES: &[&str] = &[
    "__cplusplus",
    "__OPENCL_CPP_VERSION__",
    "__CUDACC__",
    "__CUDACC_RTC__",
    "__HIPCC__",
    "__METAL_VERSION__",
    "__METAL_MACOS__",
    "__METAL_IOS__",
];
/// Compilers differ only in the value of this one.
pub const ALWAYS_DEFINED: &str = "__OPENCL_VERSION__";
const VERSION_NUMBERS: [(&str, Version); 6] = [
    ("CL_VERSION_1_0", Version::new(1, 0)),
    ("CL_VERSION_1_1", Version::new(1, 1)),
    ("CL_VERSION_1_2", Version::new(1, 2)),
    ("CL_VERSION_2_0", Version::new(2, 0)),
    ("CL_VERSION_3_0", Version::new(3, 0)),
    ("CL_VERSION_3_1", Version::new(3, 1)),
];

/// Whether it is named like the guard of a header that is not a compiler's.
pub fn is_users_guard(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let stem = name.trim_matches('_');
    let compilers = ["OPENCL", "CL", "POCL"];
    stem.ends_with("_H") && !compilers.iter().any(|start| stem.starts_with(start))
}

/// Whether a compiler may define a macro of this name.
pub fn is_reserved(name: &str) -> bool {
    let upper = name.to_ascii_uppercase();
    !is_users_guard(name) && VENDOR_PREFIXES.iter().any(|it| upper.starts_with(it))
}

/// The reserved names that any compiler for this device defines, or leaves undefined, as clang does.
pub fn settled(target: &CompileTarget) -> HashSet<&str> {
    // A compiler may define an extension that the device lacks, or omit one that adds nothing to
    // the language, but it cannot omit these.
    let needed =
        |name: &&str| matches!(*name, "cl_khr_fp64" | "cl_khr_fp16") || name.ends_with("_atomics");
    let extensions = target.extensions.split_whitespace();
    let mut settled: HashSet<_> = extensions.filter(needed).collect();
    settled.extend(OF_OTHER_LANGUAGES);
    settled.extend(target.images.then_some("__IMAGE_SUPPORT__"));
    if let Some(withheld) = &target.withheld {
        settled.extend(withheld.hidden());
        settled.extend(withheld.version.map(|_| ALWAYS_DEFINED));
        settled.extend(
            withheld
                .has_language_1_2_by_default()
                .then_some("__OPENCL_C_VERSION__"),
        );
    }
    settled
}

/// The same for a compiler that is known to compile this language.
pub fn settled_by(language: Language) -> impl Iterator<Item = &'static str> {
    // Before 1.2, only some compilers define it.
    let is_defined = language.version >= Version::new(1, 2);
    let numbers = VERSION_NUMBERS.into_iter();
    let known = numbers.filter(move |it| it.1 <= language.version);
    known
        .map(|it| it.0)
        .chain(is_defined.then_some(VERSION_MACRO))
}
