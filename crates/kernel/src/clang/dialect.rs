//! Makes clang read a language as a driver does, where clang is older than the language.

use clwhy_launch::language::{Language, OPTION, in_macros};
use clwhy_launch::program::CompileTarget;

/// To try on a source that names no language, and that clang refuses as OpenCL C 1.2.
pub const LIKELY_OTHER_DEFAULT: Language = Language::c(3, 0);
const C_3_1: Language = Language::c(3, 1);
/// All that OpenCL C 3.1 adds to 3.0, apart from lengths in `printf`.
const PROMOTED: [&str; 6] = [
    "cl_khr_extended_bit_ops",
    "cl_khr_integer_dot_product",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_rotate",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
];
/// Clang declares the functions of that extension only under these.
const DOT_PRODUCTS: [&str; 2] = [
    "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed",
];
/// Clang's header defines these only for SPIR, and only up to OpenCL C 3.0.
const FEATURES_OF_HEADER: [&str; 4] = [
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_read_write_images",
];

/// For every run of clang.
pub fn arguments(language: Language) -> Vec<String> {
    let known = match language {
        C_3_1 => Language::c(3, 0),
        _ => language,
    };
    let mut arguments = vec![format!("{OPTION}{}", known.name())];
    if has_features(language) {
        // Clang 14 leaves this one out.
        arguments.push("-D__opencl_c_work_group_collective_functions".to_owned());
    }
    arguments
}

/// Whether parts of it are optional, such as generic pointers.
pub fn has_features(language: Language) -> bool {
    language.version.major >= 3
}

/// For source that is not yet preprocessed.
pub fn macros(target: &CompileTarget, language: Language) -> Vec<String> {
    let promoted = PROMOTED.into_iter().filter(|_| language == C_3_1);
    let has_dot_products = has(target, language, "cl_khr_integer_dot_product");
    let defined = promoted.chain(DOT_PRODUCTS.into_iter().filter(|_| has_dot_products));
    let mut arguments: Vec<_> = defined.map(|name| format!("-D{name}=1")).collect();
    let number = in_macros(C_3_1.version);
    if language == C_3_1 {
        arguments.push("-U__OPENCL_C_VERSION__".to_owned());
        arguments.push(format!("-D__OPENCL_C_VERSION__={number}"));
    }
    if language == C_3_1 || target.version >= Some(C_3_1.version) {
        arguments.push(format!("-DCL_VERSION_3_1={number}"));
    }
    arguments
}

/// The same, if it is also compiled.
pub fn features(language: Language) -> impl Iterator<Item = String> {
    let names = FEATURES_OF_HEADER.into_iter();
    (names.filter(move |_| has_features(language))).map(|name| format!("-D{name}=1"))
}

fn has(target: &CompileTarget, language: Language, promoted: &str) -> bool {
    language == C_3_1 || (target.extensions.split_whitespace()).any(|it| it == promoted)
}

/// Goes before a source that is compiled, and declares the functions that clang 14 lacks.
pub fn prelude(target: &CompileTarget, language: Language) -> String {
    if !has(target, language, "cl_khr_subgroup_rotate") || language.version.major < 2 {
        return String::new();
    }
    let declare = |ty: &str| {
        format!(
            "__attribute__((overloadable)) {ty} sub_group_rotate({ty}, int);\n\
             __attribute__((overloadable)) {ty} sub_group_clustered_rotate({ty}, int, uint);\n"
        )
    };
    let numbers = "char uchar short ushort int uint long ulong float".split(' ');
    let numbers: String = numbers.map(declare).collect();
    let (double, half) = (declare("double"), declare("half"));
    format!(
        "#if __clang_major__ < 15\n{numbers}#ifdef cl_khr_fp64\n{double}#endif\n#ifdef cl_khr_fp16\n\
         #pragma OPENCL EXTENSION cl_khr_fp16 : enable\n{half}\
         #pragma OPENCL EXTENSION cl_khr_fp16 : disable\n#endif\n#endif\n#line 1\n"
    )
}

/// Without it, a function of OpenCL C that is only `inline` has no body.
pub fn inline_bodies(language: Language) -> Option<&'static str> {
    (!language.is_cpp).then_some("-fgnu89-inline")
}
