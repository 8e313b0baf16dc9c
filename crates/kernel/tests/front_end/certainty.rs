//! A signature is certain only if no vendor's compiler could have seen another.

use crate::common::{only_kernel, sizes, translation};

const KERNEL: &str = "kernel void k(T t) {}";

/// `|` ends a line.
fn is_certain(source: &str, options: &str) -> bool {
    let source = source.replace('|', "\n").replace("KERNEL", KERNEL);
    let mut built = translation(&source, options);
    built.headers = vec![
        (
            "vendor.h".into(),
            "#ifdef __AMD__\n#define WIDE\n#endif".into(),
        ),
        (
            "member.h".into(),
            "#ifdef __AMD__\nint extra;\n#endif".into(),
        ),
        (
            "guarded.h".into(),
            "#ifndef _TYPES_\n#define _TYPES_\ntypedef int T;\n#endif".into(),
        ),
    ];
    let kernel = only_kernel(&built);
    assert!(sizes(&kernel)[0].is_some(), "{source}");
    kernel.certain
}

#[test]
fn whatever_a_vendors_macro_could_change_is_uncertain() {
    for source in [
        "#ifdef __NV_CL_C_VERSION|typedef long T;|#else|typedef int T;|#endif|KERNEL",
        "#ifndef cl_amd_fp64|typedef int T;|KERNEL|#endif",
        "#if __OPENCL_C_VERSION__ >= 200|#define T long|#else|#define T int|#endif|KERNEL",
        "#if __OPENCL_VERSION__ > 120|#define T long|#endif|KERNEL",
        "#define T int|#ifdef cl_khr_fp16|#undef T|#define T half|#endif|KERNEL",
        "#define NV defined(__NV__)|#if NV|#define T long|#else|#define T int|#endif|KERNEL",
        "#include \"vendor.h\"|#ifdef WIDE|#define T long|#else|#define T int|#endif|KERNEL",
        "kernel void k(int a|#ifdef POCL_DEVICE_ADDRESS_BITS|, int b|#endif|) {}",
        "typedef struct { int a;|#if __GPU__|int b;|#endif|} S; typedef S T;|KERNEL",
        "typedef struct { int a;|#include \"member.h\"|} T;|KERNEL",
        "typedef struct S T;|#ifndef __GPU__|struct S { int a; };|#endif|KERNEL",
        "#ifndef __GPU__|enum { N = 4 };|#endif|typedef struct { int a[N]; } T;|KERNEL",
        "#ifdef __GPU__|#pragma pack(1)|#endif|typedef struct { char c; int i; } T;|KERNEL",
        "#ifdef __GPU__|#include \"unseen.h\"|#endif|typedef int T;|KERNEL",
        "#ifndef __GPU__|#define real4 float4|#endif|#define V(t, n) t##n|kernel void k(V(real, 4) t) {}",
        "#ifndef __GPU__|#define R int|#endif|#define K(a, b) kernel void k(b t) {}|K(1,|R)",
        "#ifndef __WAVE|#define __WAVE 32|#endif|typedef struct { int a[__WAVE]; } T;|KERNEL",
        "#ifdef __G\\|PU__|#define T long|#else|#define T int|#endif|KERNEL",
        "#if __has_builtin(x)|#define T long|#else|#define T int|#endif|KERNEL",
        "#include \"missing.h\"|typedef int T;|KERNEL",
        "#error unknown vendor|typedef int T;|KERNEL",
    ] {
        assert!(!is_certain(source, ""), "{source}");
    }
}

#[test]
fn conditionals_that_cannot_change_a_signature_leave_it_certain() {
    for source in [
        "#ifdef USE_LONG|typedef long T;|#else|typedef int T;|#endif|KERNEL",
        "kernel void k(int t) {|#ifdef __NV_CL_C_VERSION|t++;|#endif|}",
        "#ifdef __AMD__|#define FAST 1|#endif|typedef int T;|kernel void k(T t)|{|FAST; }",
        "#ifndef __AMD__|typedef int other;|#endif|typedef int T;|KERNEL",
        "#if defined(cl_khr_fp64)|#define T double|#elif defined(cl_amd_fp64)|#define T float|#endif|KERNEL",
        "#ifdef MINE|#if __GPU__|#define T long|#endif|#else|#define T int|#endif|KERNEL",
        "#ifdef __OPENCL_VERSION__|typedef int T;|#else|#include <stdint.h>|#endif|KERNEL",
        "#ifndef _HOST_EMULATION_H|typedef int T;|#endif|KERNEL",
        "#ifndef __CUDACC__|typedef int T;|#endif|KERNEL",
        "#include \"guarded.h\"|#include \"guarded.h\"|#include \"vendor.h\"|KERNEL",
        "#define _WIDE 1|#if _WIDE|typedef long T;|#endif|KERNEL",
    ] {
        assert!(is_certain(source, ""), "{source}");
    }
}

#[test]
fn options_that_drivers_read_in_different_ways_make_it_uncertain() {
    assert!(is_certain(
        "KERNEL",
        "-DT=int -DNAME=\"x\" -cl-nv-verbose -Werror -O3"
    ));
    assert!(is_certain("#if _WIDE|KERNEL|#endif", "-DT=int -D_WIDE"));
    assert!(!is_certain("KERNEL", "-DT=\"unsigned int\""));
    assert!(!is_certain("KERNEL", "-DT=int -fshort-enums"));
    assert!(!is_certain(
        "#if !WIDE|KERNEL|#endif",
        "-DT=int -DWIDE=__GPU__"
    ));
}
