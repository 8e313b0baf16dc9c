//! What kernels are found, and what their parameters take.

use crate::common::{front_end, only_kernel, sizes, translation};
use clwhy_api::constants::{CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_MEM_OBJECT_IMAGE3D};
use clwhy_launch::signature::{AccessQualifier, Takes};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::fs;

fn value(size: u64, resolved: &str) -> Takes {
    Takes::Value {
        size: Some(size),
        resolved: resolved.to_owned(),
    }
}

fn image(mem_type: u32, access: AccessQualifier) -> Takes {
    Takes::Image { mem_type, access }
}

#[test]
fn each_parameter_has_its_name_its_declared_type_and_what_it_takes() {
    let types = "typedef double real; typedef uint3 index; typedef local int *scratch;
        typedef global float cell; typedef write_only image3d_t volume; typedef sampler_t filter;
        enum mode { FAST, EXACT };";
    let expected = [
        (
            "__global const float* restrict a",
            "global const float *restrict",
            Takes::Buffer,
        ),
        ("constant int b[]", "constant int[]", Takes::Buffer),
        ("global float (*c)[4]", "global float (*)[4]", Takes::Buffer),
        ("local int *global *d", "local int *global *", Takes::Buffer),
        ("cell *e", "cell *", Takes::Buffer),
        ("float local *f", "float local *", Takes::Local),
        ("scratch g", "scratch", Takes::Local),
        (
            "__private const unsigned int h",
            "const unsigned int",
            value(4, "uint"),
        ),
        (
            "float3 i __attribute__((unused))",
            "float3",
            value(16, "float3"),
        ),
        ("long int j", "long int", value(8, "long")),
        ("real k", "real", value(8, "double")),
        ("index l", "index", value(16, "uint3")),
        ("enum mode m", "enum mode", value(4, "enum mode")),
        (
            "image2d_array_t n",
            "image2d_array_t",
            image(CL_MEM_OBJECT_IMAGE2D_ARRAY, AccessQualifier::Read),
        ),
        (
            "__read_write image3d_t o",
            "read_write image3d_t",
            image(CL_MEM_OBJECT_IMAGE3D, AccessQualifier::ReadWrite),
        ),
        (
            "volume p",
            "volume",
            image(CL_MEM_OBJECT_IMAGE3D, AccessQualifier::Write),
        ),
        ("filter q", "filter", Takes::Sampler),
        ("write_only pipe int r", "write_only pipe int", Takes::Pipe),
        ("queue_t s", "queue_t", Takes::DeviceQueue),
    ];
    let list: Vec<_> = expected.iter().map(|(text, ..)| *text).collect();
    let source = format!("{types} kernel void all({}) {{}}", list.join(", "));
    let kernel = only_kernel(&translation(&source, "-cl-std=CL2.0"));
    assert!(kernel.certain);
    assert_eq!(kernel.parameters.len(), expected.len());
    for ((found, (_, declared, takes)), name) in kernel.parameters.iter().zip(expected).zip('a'..) {
        assert_eq!(found.name, name.to_string());
        assert_eq!((&*found.declared, &found.takes), (declared, &takes));
    }
}

#[test]
fn a_parameter_need_not_have_a_name() {
    let source = "typedef short id; struct pair { int a, b; };
        kernel void k(int, const id, struct pair, global id *, id id) {}";
    let kernel = only_kernel(&translation(source, ""));
    let names: Vec<_> = kernel.parameters.iter().map(|p| &p.name).collect();
    assert_eq!(names, ["", "", "", "", "id"]);
    assert_eq!(sizes(&kernel), [Some(4), Some(2), Some(8), None, Some(2)]);
}

#[test]
fn sizes_count_padding_attributes_and_pragmas() {
    let source = "enum { FIRST, COUNT = 3 }; typedef struct late late;
        typedef struct { char c; float3 v; } padded;
        struct __attribute__((packed)) tight { char c; int i[COUNT]; };
        typedef struct { char c; } __attribute__((aligned(64))) wide;
        union either { char c[5]; int i; };
        struct late { padded p; half h; global int *pointer; };
        #pragma pack(push, 2)
        struct two { char c; long l; };
        #pragma pack(pop)
        struct eight { char c; long l; };
        kernel void k(padded a, struct tight b, wide c, union either d, late e,
                      struct two f, struct eight g) {}";
    let kernel = only_kernel(&translation(source, "-cl-std=CL2.0"));
    assert_eq!(sizes(&kernel), [32, 13, 64, 8, 48, 10, 16].map(Some));
    assert!(kernel.certain);
}

#[test]
fn kernels_are_found_however_they_are_made_and_on_the_lines_as_passed() {
    let source = "\u{feff}#line 500 \"generated.cl\"\r
        #define MAKE(T) kernel void fill_##T(global T *to, T value) { *to = value; }\r
        MAKE(int) MAKE(float)\r
        constant int table[] = { 1, 2 }; int helper(int a) { return '}'; }\r
        kernel void elsewhere(int a); kernel void later(void);\r
        __kernel __attribute__((reqd_work_group_size(8, 1, 1))) void\r
        sized() { /* kernel void commented() {} */ }\r
        void later(void) {}\r
        __kernel_exec(8, float) void hinted(int a) {}\0";
    let kernels = clwhy_kernel::survey(&front_end(), &translation(source, ""))
        .unwrap()
        .signatures;
    let found: Vec<_> = kernels
        .iter()
        .map(|k| (&*k.name, k.line, k.parameters.len(), k.certain))
        .collect();
    let expected = [
        ("fill_int", 3, 2),
        ("fill_float", 3, 2),
        ("sized", 7, 0),
        ("later", 8, 0),
        ("hinted", 9, 1),
    ];
    assert_eq!(
        found,
        expected.map(|(name, line, count)| (name, Some(line), count, true))
    );
}

#[test]
fn errors_in_bodies_and_in_unrelated_declarations_lose_nothing() {
    let source = r#"typedef __vendor_t unused; typedef short id;
        kernel void k(id a) { asm("mov.u32 %0, %%laneid;" : "=r"(b)); amd_bfe(a +* ); }"#;
    let kernel = only_kernel(&translation(source, ""));
    assert_eq!((sizes(&kernel), kernel.certain), (vec![Some(2)], true));
}

#[test]
fn a_type_that_clang_does_not_understand_has_no_size() {
    let source = "typedef __vendor_t alias; struct holder { int a; __vendor_t b; };
        struct list { int a[__WAVE]; }; typedef struct holder again; typedef short id;
        kernel void k(__vendor_t a, alias b, again c, struct list d, struct missing e, id f) {}";
    let kernel = only_kernel(&translation(source, ""));
    assert_eq!(sizes(&kernel), [None, None, None, None, None, Some(2)]);
    assert!(!kernel.certain);
}

#[test]
fn the_source_sees_the_options_and_the_devices_macros() {
    let source = "#if defined cl_khr_fp64 && defined cl_nv_pragma_unroll && __IMAGE_SUPPORT__ \\
            && !defined cl_khr_fp16 && !defined __SPIR__ && !defined GONE \\
            && __OPENCL_VERSION__ == 300 && __OPENCL_C_VERSION__ == 110
        kernel void k(T a, size_t b) {}
        #endif";
    let mut built = translation(
        source,
        r#"-DGONE -U GONE -D T="unsigned short" -cl-std=CL1.1"#,
    );
    assert_eq!(sizes(&only_kernel(&built)), [Some(2), Some(8)]);
    built.target.address_bits = 32;
    assert_eq!(sizes(&only_kernel(&built)), [Some(2), Some(4)]);
    built.target.images = false;
    assert_eq!(
        clwhy_kernel::survey(&front_end(), &built)
            .unwrap()
            .signatures,
        []
    );
}

#[test]
fn includes_are_found_from_the_programs_folder_and_embedded_headers_come_first() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("mes en-têtes")).unwrap();
    for (name, text) in [
        ("mes en-têtes/k.cl", "kernel void k(a_t a, b_t b, c_t c) {}"),
        ("a.h", "typedef char a_t;"),
        ("b.h", "typedef char b_t;"),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let source = "#include \"a.h\"\n#include \"b.h\"\n#include \"../up/c.h\"\n#include <k.cl>";
    let mut built = translation(source, "-I \"mes en-têtes\"");
    built.folder = folder.path().to_str().unwrap().into();
    built.headers = vec![
        ("b.h".into(), "typedef short b_t;".into()),
        ("b.h".into(), "typedef long b_t;".into()),
        ("../up/c.h".into(), "typedef int c_t;".into()),
    ];
    let kernel = only_kernel(&built);
    assert_eq!(sizes(&kernel), [1, 2, 4].map(Some));
    assert_eq!((kernel.line, kernel.certain), (None, true));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 8, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_built_in_type_takes_what_clang_measures_for_its_typedef(
        types in prop::collection::vec(
            "(u?(char|short|int|long)|half|float|double)(|2|3|4|8|16)|(un)?signed (char|short|int|long)",
            1..30,
        ),
    ) {
        let (mut typedefs, mut list) = (String::new(), Vec::new());
        for (index, name) in types.iter().enumerate() {
            typedefs += &format!("typedef {name} t{index};");
            list.push(format!("{name} a{index}, t{index} b{index}"));
        }
        let source = format!("{typedefs} kernel void k({}) {{}}", list.join(","));
        let mut built = translation(&source, "");
        built.target.extensions += " cl_khr_fp16";
        for pair in only_kernel(&built).parameters.chunks(2) {
            prop_assert_eq!(&pair[0].takes, &pair[1].takes);
        }
    }

    #[test]
    fn broken_source_is_never_a_panic(
        source in "(kernel void k\\(|\\) ?\\{|[(){};,=*\\[\\]\"é]|int |a |struct |__attribute__|\n#(if a|else|endif|define a|line 1)\n){0,40}",
    ) {
        prop_assert!(clwhy_kernel::survey(&front_end(), &translation(&source, "")).is_ok());
    }
}
