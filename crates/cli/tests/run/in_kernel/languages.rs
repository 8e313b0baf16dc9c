//! Kernels in OpenCL C 3.1, in C++ for OpenCL, and in the default language of a driver.

use super::lines::run_as_commented;
use super::*;

fn on(driver: Driver, file: &str, build: &str, options: &str) -> Run {
    run_as_commented(Bench::new().on(driver), file, build, options)
}

fn assert_all_checked(run: &Run) {
    assert!(!run.stderr.contains("not checked"), "{}", run.stderr);
}

#[test]
fn opencl_c_3_1_is_checked_with_its_macros_and_functions() {
    for options in ["", "--deep --check-values"] {
        assert_all_checked(&on(
            Driver::Intel,
            "version_3_1.cl",
            "-cl-std=CL3.1",
            options,
        ));
    }
}

#[test]
fn a_source_that_names_no_language_is_read_in_the_drivers() {
    on(Driver::Pocl7, "default_language.cl", "", "");
}

#[test]
fn references_and_templates_keep_their_bounds() {
    let run = on(Driver::Intel, "references.clcpp", "-cl-std=CLC++", "");
    assert_eq!(reach(&run).unchecked, 0);
    on(
        Driver::Intel,
        "references.clcpp",
        "-cl-std=CLC++2021",
        "--deep --watch 0",
    );
}

#[test]
fn methods_operators_and_lambdas_are_checked() {
    assert_all_checked(&on(Driver::Intel, "classes.clcpp", "-cl-std=CLC++2021", ""));
    on(
        Driver::Intel,
        "classes.clcpp",
        "-cl-std=CLC++1.0",
        "--deep --watch 0",
    );
}

#[test]
fn races_barriers_and_unwritten_values_are_found_in_cpp() {
    assert_all_checked(&on(
        Driver::Intel,
        "groups.clcpp",
        "-cl-std=CLC++",
        "--deep",
    ));
}

#[test]
fn wrong_numbers_are_found_in_cpp() {
    on(
        Driver::Intel,
        "values.clcpp",
        "-cl-std=CLC++",
        "--check-values",
    );
}

#[test]
fn the_c_within_cpp_is_checked_as_c_is() {
    on(Driver::Intel, "bounds.cl", "-cl-std=CLC++", "");
}

#[test]
fn cpp_that_stays_as_it_is_gives_the_same_results_and_is_counted() {
    let run = on(
        Driver::Intel,
        "unrewritten.clcpp",
        "-cl-std=CLC++",
        "--deep --check-values",
    );
    assert!(
        run.stderr.contains("C++ that clwhy does not rewrite"),
        "{}",
        run.stderr
    );
}

#[test]
fn a_barrier_that_cannot_be_rewritten_leaves_its_launch_unchecked() {
    let bench = Bench::of(
        r#"cl_kernel kernel = clCreateKernel(built(from_source(
               "struct Fence { ~Fence() { barrier(CLK_GLOBAL_MEM_FENCE); } };"
               "kernel void k(global int *p) { { Fence fence; p[p[0] & 1] = 1; } p[2] = 2; }"), "-cl-std=CLC++"), "k", NULL);
           ARG(kernel, 0, clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 64, host, NULL));
           launch(kernel, 1, 1);"#,
    );
    let run = check(&bench.on(Driver::Intel), "");
    assert_eq!(reach(&run).unchecked_launches, 1, "{}", run.stderr);
    assert!(run.stderr.contains("C++"), "{}", run.stderr);
}

/// A plain run, which sets an `int` for the one parameter of the kernel `k`.
fn passing_an_int(driver: Driver, source: &str, options: &str) -> Run {
    let bench = Bench::of(&format!(
        "cl_program program = built(from_source({source:?}), {options:?});
        ARG(clCreateKernel(program, \"k\", NULL), 0, 7);"
    ));
    bench.on(driver).main("").run()
}

#[test]
fn arguments_are_checked_in_each_language() {
    let by_version = |least: u32| {
        format!(
            "#if __OPENCL_C_VERSION__ >= {least}\nkernel void k(float x) {{}}\n#else\nkernel void k(int x) {{}}\n#endif"
        )
    };
    let cpp =
        "template <class T> struct Of { using type = T; }; kernel void k(Of<float>::type x) {}";
    for (driver, source, options) in [
        (Driver::Intel, &by_version(310)[..], "-cl-std=CL3.1"),
        (Driver::Intel, cpp, "-cl-std=CLC++"),
        (Driver::Pocl7, &by_version(200), ""),
    ] {
        passing_an_int(driver, source, options).only("argument-type");
    }
    passing_an_int(Driver::Intel, &by_version(200), "").assert_clean();
}

#[test]
fn a_kernel_file_is_read_in_its_language() {
    let body = "kernel void k(global int *p) { int row[4] = {0};\nfor (int i = 0; i <= 4; i++) *p += row[i] + MORE; }";
    for (driver, file, head, options) in [
        (
            Driver::Intel,
            "k.clcpp",
            "template <class T> T one() { return 1; }\n#define MORE one<int>()",
            "",
        ),
        (
            Driver::Intel,
            "k.cl",
            "#define MORE sub_group_rotate(bit_reverse(CL_VERSION_3_1), 1)",
            "--options=-cl-std=CL3.1",
        ),
        (
            Driver::Pocl7,
            "k.cl",
            "int get(int *p) { return *p; }\n#define MORE get(p)",
            "",
        ),
    ] {
        let bench = Bench::new().on(driver);
        bench.write(file, format!("{head}\n{body}"));
        let command = format!("exec \"$0\" kernel --json report.json {file} {options}");
        bench.shell(&command).run().only("constant-index");
    }
}
