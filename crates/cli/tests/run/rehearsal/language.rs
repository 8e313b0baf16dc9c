//! Kernels that use, or guard against, what the rehearsed device's compiler lacks.

use super::*;

/// Builds `k.cl`, with `$OPTIONS`. If that works, prints what its kernel `k` writes.
const BUILD_AND_RUN: &str = r#"fread(host, 1, sizeof host - 1, fopen("k.cl", "r"));
    cl_program program = from_source(host);
    if (clBuildProgram(program, 1, &device, getenv("OPTIONS"), NULL, NULL)) return puts("fails"), 0;
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    cl_mem out = zeros(64);
    ARG(kernel, 0, out);
    launch(kernel, 1, 1);
    int result;
    clEnqueueReadBuffer(queue, out, CL_TRUE, 0, 4, &result, NO_EVENTS);
    SAY(result);"#;

struct Compiler(Bench);

impl Compiler {
    fn of(device: Value) -> Self {
        let bench = Bench::of(BUILD_AND_RUN);
        write_profile(&bench, &[device]);
        Self(bench)
    }

    /// `body` begins in line 2.
    fn run(&self, options: &str, body: &str) -> Run {
        self.run_under(AS_DEVICE, options, body)
    }

    fn run_under(&self, clwhy: &str, options: &str, body: &str) -> Run {
        let source = format!("kernel void k(global int *out) {{\n{body}\n}}\n");
        self.0.write("k.cl", source);
        self.0.main(clwhy).env("OPTIONS", options).run()
    }
}

impl Run {
    #[track_caller]
    fn needs(&self, line: u32, facts: &[&str]) {
        let finding = self.refused("fails", &["missing-feature"])[0];
        finding.says(facts);
        assert_eq!(finding.kernel.as_ref().and_then(|it| it.line), Some(line));
    }
}

#[test]
fn a_kernel_that_needs_a_feature_is_told_which_and_where() {
    let swift = Compiler::of(plain_gpu());
    for (body, fact) in [
        ("double x = *out; *out = x / 3;", "cl_khr_fp64"),
        ("*out = convert_double2((int2)(*out)).x;", "cl_khr_fp64"),
        ("half x = *out; *out = x * x;", "cl_khr_fp16"),
        (
            "atom_add((global long *)out, 1L);",
            "cl_khr_int64_base_atomics",
        ),
        ("*out = sub_group_reduce_add(1);", "sub-groups"),
        (
            "*out = work_group_reduce_add(1);",
            "OpenCL C 2.0 (it has 1.2)",
        ),
    ] {
        swift
            .run("", &format!("*out = 0;\n{body}"))
            .needs(3, &["Swift 1", fact]);
    }
}

#[test]
fn a_kernel_that_guards_itself_takes_its_fallback() {
    let swift = Compiler::of(plain_gpu());
    for test in [
        "#ifdef cl_khr_fp64",
        "#if defined(cl_khr_fp64) || defined(cl_amd_fp64) || defined(__opencl_c_fp64)",
        "#ifdef cl_khr_int64_base_atomics",
        "#if __OPENCL_VERSION__ >= 200",
        "#if __OPENCL_C_VERSION__ >= 200",
    ] {
        let body = format!("{test}\n*out = (double)1;\n#else\n*out = __LINE__;\n#endif");
        swift.run("-Werror", &body).refused("5", &[]);
    }
}

#[test]
fn what_is_valid_without_double_and_half_is_not_reported() {
    let swift = Compiler::of(plain_gpu());
    for (body, printed) in [
        (
            "*out = sizeof 0.5 * fmax((float)*out, 2.0); /* double */",
            "8",
        ),
        (
            "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n*out = 1;",
            "1",
        ),
        ("*out = 2 + vload_half(0, (global half *)out);", "2"),
        ("#define double float\ndouble x = 3; *out = x;", "3"),
        // The device's own compiler may well define this.
        ("#ifndef __APPLE__\ndouble x;\n#endif\n*out = 4;", "4"),
    ] {
        swift.run("", body).refused(printed, &[]);
    }
}

#[test]
fn double_is_refused_only_where_the_dump_shows_that_it_is_lacking() {
    let body = "double x = 7; *out = x;";
    for extensions in [json!(["cl_khr_fp64"]), json!(["cl_amd_fp64"]), json!(null)] {
        let device = changed(plain_gpu(), json!({ "CL_DEVICE_EXTENSIONS": extensions }));
        Compiler::of(device).run("", body).refused("7", &[]);
    }
}

#[test]
fn a_newer_language_than_the_devices_is_refused() {
    let swift = Compiler::of(plain_gpu());
    let run = swift.run("-cl-std=CL3.0", "*out = 1;");
    run.refused("fails", &["missing-feature"])[0].says(&["OpenCL C 3.0 (it has 1.2)"]);
    let run = swift.run("-cl-std=CLC++", "*out = 1;");
    run.refused("fails", &["missing-feature"])[0].says(&["C++ for OpenCL", "(it has 1.2)"]);
    swift
        .run("-cl-std=CL1.1", "*out = __OPENCL_C_VERSION__;")
        .refused("110", &[]);
}

#[test]
fn an_optional_feature_of_opencl_3_counts_as_the_dump_lists_it() {
    let with = |features: Value| {
        let changes =
            json!({ "CL_DEVICE_VERSION": "OpenCL 3.0", "CL_DEVICE_OPENCL_C_FEATURES": features });
        let body = "atomic_store((global atomic_int *)out, 6);";
        Compiler::of(changed(plain_gpu(), changes)).run("-cl-std=CL3.0", body)
    };
    let scope = "__opencl_c_atomic_scope_device 3.0.0";
    with(json!([scope])).needs(2, &["__opencl_c_atomic_order_seq_cst"]);
    with(json!([scope, "__opencl_c_atomic_order_seq_cst 3.0.0"])).refused("6", &[]);
    with(json!(null)).refused("6", &[]);
}

#[test]
fn a_need_in_an_included_file_is_shown_there() {
    let swift = Compiler::of(plain_gpu());
    swift.0.write("part.h", "*out = 1;\n\ndouble x;\n");
    swift
        .run("-I .", "#include \"part.h\"")
        .needs(3, &["part.h", "double x;"]);
}

#[test]
fn an_ordinary_error_keeps_its_line_and_is_not_put_down_to_a_feature() {
    let run = Compiler::of(plain_gpu()).run("", "#ifndef cl_khr_fp64\n*out = gain;\n#endif");
    let finding = run.only("build-failed");
    finding.says(&["gain", "this is a rehearsal of"]);
    assert_eq!(finding.kernel.as_ref().and_then(|it| it.line), Some(3));
    assert!(!finding.simulated);
}

#[test]
fn the_checks_inside_kernels_see_the_same_fallback() {
    let body = "#if defined(cl_khr_fp64) || __OPENCL_VERSION__ > 120\n*out = 1;\n#else\nout[*out] = sizeof 0.5;\n#endif";
    let options = format!("{AS_DEVICE} --check-kernels");
    let run = Compiler::of(plain_gpu()).run_under(&options, "", body);
    run.assert_clean();
    assert_eq!(run.stdout, "4 ");
}

#[test]
fn a_kernel_that_builds_only_with_float_literals_is_checked() {
    let body = "float2 v = *out; out[*out + 64] = (v * 0.5).x + fmax(v.y, 2.0);";
    let swift = Compiler::of(plain_gpu());
    for (clwhy, options) in [(AS_DEVICE, ""), ("", "-cl-single-precision-constant")] {
        let run = swift.run_under(&format!("{clwhy} --check-kernels"), options, body);
        run.only("out-of-bounds").says(&["index 64"]);
    }
}

#[test]
fn a_kernel_file_is_held_to_the_features_of_a_described_device() {
    let swift = Compiler::of(plain_gpu());
    for (body, options, lack) in [
        ("half x = *out; *out = x * x;", "", Some("cl_khr_fp16")),
        (
            "atom_add((global long *)out, 1L);",
            "",
            Some("cl_khr_int64_base_atomics"),
        ),
        ("*out = 1;", "--options=-cl-std=CL3.0", Some("OpenCL C 3.0")),
        (
            "*out = 1;",
            "--options=-cl-std=CLC++",
            Some("C++ for OpenCL"),
        ),
        (
            "*out = fmax((float)*out, 2.0) + vload_half(0, (global half *)out);",
            "",
            None,
        ),
        (
            "#ifdef cl_khr_fp16\nhalf x = *out; *out = x * x;\n#endif",
            "",
            None,
        ),
    ] {
        let source = format!("kernel void k(global int *out) {{\n{body}\n}}\n");
        swift.0.write("k.cl", source);
        let command = format!("exec \"$0\" kernel --json report.json {AS_DEVICE} k.cl {options}");
        let run = swift.0.shell(&command).run();
        assert_eq!(
            run.status,
            i32::from(lack.is_some()),
            "{body}: {}",
            run.stdout
        );
        if let Some(lack) = lack {
            run.only("missing-feature").says(&[lack]);
        }
    }
}

#[test]
fn a_refused_build_fails_like_any_other_and_the_program_keeps_its_source() {
    let bench = Bench::with(
        "static void done(cl_program program, void *data) { SAY(1); }",
        r#"const char *source = "\xEF\xBB\xBFkernel void k(global REAL *x, REAL y) { *x = y; }";
        cl_program program = from_source(source);
        SAY(clBuildProgram(program, 1, &device, "-DREAL=double", done, NULL));
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS, sizeof status, &status, NULL);
        SAY(status);
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof host, host, NULL);
        SAY(strstr(host, ":1: error: use of type 'double'") != NULL);
        clGetProgramInfo(program, CL_PROGRAM_SOURCE, sizeof host, host, NULL);
        SAY(strcmp(host, source));
        cl_kernel kernel = clCreateKernel(built(program, "-DREAL=float"), "k", NULL);
        SAY(clSetKernelArg(kernel, 1, sizeof(float), &(float){1}));"#,
    );
    write_profile(&bench, &[plain_gpu()]);
    let run = bench.main(AS_DEVICE).run();
    run.refused("1 -11 -2 1 0 0", &["missing-feature"]);
    assert_eq!(run.status, 0);
}
