//! Signatures and usage in other languages than OpenCL C 1.2.

use crate::common::{front_end, only_kernel, sizes, translation};
use crate::rewriting::instrument;
use clwhy_kernel::{code, survey};
use clwhy_launch::language::Language;
use clwhy_launch::program::Translation;
use clwhy_launch::signature::Takes;

const BY_VERSION: &str = "
    #if __OPENCL_C_VERSION__ >= 310 && __OPENCL_C_VERSION__ == CL_VERSION_3_1
    kernel void k(long x) {}
    #elif __OPENCL_C_VERSION__ >= 200
    kernel void k(int x) {}
    #else
    kernel void k(short x) {}
    #endif";

/// Whether the kernel `k` reads and writes its first argument.
fn uses(translation: &Translation) -> [bool; 2] {
    let survey = survey(&front_end(), translation).unwrap();
    let mut code = code(&front_end(), translation, &survey).unwrap();
    let usage = code.usage("k", 0, None).unwrap();
    [usage.reads.is_some(), usage.writes.is_some()]
}

#[test]
fn a_test_of_the_version_is_certain_once_the_language_is_known() {
    let kernel = only_kernel(&translation(BY_VERSION, "-cl-std=CL3.1"));
    assert_eq!((sizes(&kernel), kernel.certain), (vec![Some(8)], true));

    let source = BY_VERSION.replace(" && __OPENCL_C_VERSION__ == CL_VERSION_3_1", "");
    let mut unnamed = translation(&source, "");
    assert!(!only_kernel(&unnamed).certain);
    assert!(
        survey(&front_end(), &unnamed)
            .unwrap()
            .wants_default_language
    );
    unnamed.target.default_language = Some(Language::c(3, 0));
    let kernel = only_kernel(&unnamed);
    assert_eq!((sizes(&kernel), kernel.certain), (vec![Some(4)], true));
}

#[test]
fn the_driver_is_not_asked_about_a_source_that_does_not_test_its_language() {
    let source = translation("kernel void k(int x) {}", "");
    assert!(
        !survey(&front_end(), &source)
            .unwrap()
            .wants_default_language
    );
}

#[test]
fn usage_is_found_through_newer_functions_and_generic_pointers() {
    let generic = "void set(int *p) { *p = 1; } kernel void k(global int *p) { set(p); }";
    assert_eq!(uses(&translation(generic, "")), [false, true]);
    let promoted = "kernel void k(global uint *p, global uint *q) {
        *q = sub_group_clustered_rotate(bit_reverse(*p), 1, 2) + dot_4x8packed_uu_uint(1, 2); }";
    assert_eq!(uses(&translation(promoted, "-cl-std=CL3.1")), [true, false]);
    let cpp = "namespace a { template <class T> void add(T &to) { to += 1; } }
        kernel void k(global int *p) { a::add(p[1]); }";
    assert_eq!(uses(&translation(cpp, "-cl-std=CLC++")), [true, true]);
}

#[test]
fn cpp_parameters_are_measured_with_their_templates_and_namespaces() {
    let source = "
        constexpr int lanes(int n = 1) { return 3 * n; }
        namespace shapes {
        template <class T, int N = 2> class Row {
            T cells[N];
          public:
            Row() = default;
            Row(T first) : cells{first} {}
            auto operator*() const -> T { return cells[0]; }
            void k(int) {}
        };
        struct Base { char tag; };
        struct Derived : Base { long value; static constexpr int N = 1'000; };
        using Real = double;
        enum class Side : short { left };
        kernel void k(Row<float, lanes()> row, Derived derived, Real real, shapes::Side, global Row<int> &out,
                      local Row<local int *> *rows, Row<global int *, 4> pointers) { *row; }
        }";
    let kernel = only_kernel(&translation(source, "-cl-std=CLC++2021"));
    let expected = [Some(12), Some(16), Some(8), Some(2), None, None, Some(32)];
    assert_eq!(sizes(&kernel), expected);
    assert!(kernel.certain);
    let parameters = kernel.parameters.iter();
    let described: Vec<_> = parameters
        .map(|it| (&it.declared[..], &it.name[..]))
        .collect();
    assert_eq!(described[6], ("Row<global int *, 4>", "pointers"));
    assert_eq!(described[3], ("shapes::Side", ""));
    assert_eq!(described[4], ("global Row<int> &", "out"));
    assert_eq!(kernel.parameters[4].takes, Takes::Buffer);
    assert_eq!(kernel.parameters[5].takes, Takes::Local);
}

#[test]
fn cpp_that_cannot_be_rewritten_faithfully_is_declined_with_the_reason() {
    for (source, reason) in [
        (
            "struct S { int *operator&() { return 0; } }; kernel void k() {}",
            "takes an address",
        ),
        (
            "kernel void k(global int *p) { while (int x = *p) *p = x - 1; }",
            "condition of a loop",
        ),
        (
            "struct S { static int count; }; int S::count; kernel void k() { S::count++; }",
            "global memory",
        ),
        (
            "int f() { return 1; } const int made = f(); kernel void k(global int *p) { *p = made; }",
            "global memory",
        ),
    ] {
        let error = instrument(source, "-cl-std=CLC++").unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}
