//! What findings say, read as a user would.

use crate::harness::{Bench, run};

#[test]
fn failures_that_follow_from_a_failed_build_fold_under_it() {
    let run = run(
        r#"const char *source = "kernel void scale(global float *x) {\n    x[0] *= FACTOR;\n}";
cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
clBuildProgram(program, 0, NULL, "", NULL, NULL);
cl_kernel kernel = clCreateKernel(program, "scale", NULL);
for (int i = 0; i < 3; i++) clSetKernelArg(kernel, 0, 8, NULL);
clReleaseKernel(kernel);"#,
    );
    let finding = run.only("build-failed");
    let followers: Vec<_> = finding
        .followers
        .iter()
        .map(|it| (&*it.call, it.count))
        .collect();
    assert_eq!(
        followers,
        [
            ("clCreateKernel", 1),
            ("clSetKernelArg", 3),
            ("clReleaseKernel", 1)
        ]
    );
    let excerpt = &finding.excerpts[0];
    assert_eq!(
        (
            excerpt.line,
            &excerpt.text[excerpt.mark.start..excerpt.mark.end]
        ),
        (2, "FACTOR")
    );
    assert!(finding.help.as_ref().unwrap().contains("-D FACTOR="));
}

#[test]
fn an_argument_is_named_with_and_without_clang() {
    let bench = Bench::new();
    bench.statements(r#"cl_kernel kernel = build_kernel("kernel void clear(global float *x, int row_count) {}", "clear");
size_t rows = 4;
clSetKernelArg(kernel, 1, sizeof rows, &rows);"#);
    let mut clwhy = bench.clwhy();
    let with = bench.finish(clwhy.args(["--", "./main"]));
    let without = bench.finish(clwhy.env("CLWHY_CLANG", "/nonexistent"));
    for run in [with, without] {
        let message = &run.only("argument-size").message;
        assert!(message.contains("`int row_count`"), "{message}");
    }
}

#[test]
fn a_kernel_that_is_named_like_a_built_in_function_is_told_so() {
    let run = run(r#"const char *source = "kernel void step() {}";
cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
clBuildProgram(program, 0, NULL, "", NULL, NULL);
clCreateKernel(program, "step", NULL);"#);
    let help = run.only("kernel-name").help.as_ref().unwrap();
    assert!(help.contains("built-in function"), "{help}");
}

#[test]
fn a_program_that_finds_no_platform_gets_the_doctors_diagnosis() {
    let bench = Bench::new();
    let source = "int clGetPlatformIDs(unsigned, void *, unsigned *);
        int main(void) { unsigned count; return clGetPlatformIDs(0, 0, &count) != 0; }";
    let program = bench.compile(&bench.write("list.c", source), "list", &["-lOpenCL"]);
    std::fs::create_dir(bench.path("vendors")).unwrap();
    bench.write("vendors/gone.icd", "libgone-driver.so\n");
    // The variable is the program's alone: the doctor must use its environment, not clwhy's.
    let variable = format!("OCL_ICD_VENDORS={}", bench.path("vendors").display());
    let run = bench.finish(bench.clwhy().args(["--", "env", &variable]).arg(program));
    let notes = run.only("platform-not-found").notes.concat();
    assert!(notes.contains("libgone-driver.so"), "{}", run.stderr);
}

#[test]
fn a_library_of_the_programs_that_keeps_the_driver_out_is_named_with_a_cure() {
    let bench = Bench::new();
    let library = |folder: &str, source: &str| {
        std::fs::create_dir(bench.path(folder)).unwrap();
        let flags = ["-shared", "-Wl,-soname,libpart.so"];
        let output = format!("{folder}/libpart.so");
        bench.compile(&bench.write("part.c", source), &output, &flags)
    };
    let older = library("older", "int first;");
    let newer = library("newer", "int first, second;");
    let source = "extern int second; int *needed = &second;";
    let flags = [
        "-shared",
        "newer/libpart.so",
        "-Wl,--no-as-needed,-l:libpocl.so.2,-rpath,$ORIGIN/newer",
    ];
    let driver = bench.compile(&bench.write("driver.c", source), "libdriver.so", &flags);
    let vendor_file = bench.write("driver.icd", driver.to_str().unwrap());
    let source = "int clGetPlatformIDs(unsigned, void *, unsigned *); extern int first;
        int main(void) { unsigned count; return clGetPlatformIDs(first, 0, &count) != 0; }";
    let flags = ["older/libpart.so", "-Wl,-rpath,$ORIGIN/older", "-lOpenCL"];
    let program = bench.compile(&bench.write("list.c", source), "list", &flags);
    let run_with = |preload: &std::path::Path| {
        let mut clwhy = bench.clwhy();
        clwhy.env("OCL_ICD_VENDORS", &vendor_file);
        bench.finish(clwhy.env("LD_PRELOAD", preload).arg("--").arg(&program))
    };

    let run = run_with("".as_ref());
    let finding = run.only("platform-not-found");
    let (notes, help) = (finding.notes.concat(), finding.help.as_ref().unwrap());
    for fact in ["[library-clash]", older.to_str().unwrap(), "symbol: second"] {
        assert!(notes.contains(fact), "{}", run.stderr);
    }
    assert!(help.contains(newer.to_str().unwrap()), "{help}");
    run_with(&newer).assert_clean();
}

#[test]
fn a_program_that_fails_for_want_of_a_device_gets_the_doctors_diagnosis() {
    let bench = Bench::new();
    bench.write(
        "list.c",
        "#include \"prelude.h\"\nint main(void) { clGetPlatformIDs(1, &platform, NULL);
        return clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != 0; }",
    );
    let program = bench.compile(&bench.path("list.c"), "list", &["-lOpenCL"]);
    let mut clwhy = bench.clwhy();
    clwhy
        .env("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/rusticl.icd")
        .env_remove("RUSTICL_ENABLE");
    let run = bench.finish(clwhy.arg("--").arg(program));
    run.only("device-not-found");
    assert!(run.stderr.contains("RUSTICL_ENABLE"), "{}", run.stderr);
}

#[test]
fn a_context_that_cannot_be_created_gets_the_doctors_diagnosis() {
    let bench = Bench::new();
    let fixtures = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/doctor");
    let flags = [
        "-shared",
        "-fPIC",
        "-w",
        "-DAT=clCreateContext",
        "-DFAULT=status = CL_OUT_OF_RESOURCES",
    ];
    let driver = bench.compile(&fixtures.join("driver.c"), "libfaulty.so", &flags);
    let vendor_file = bench.write("faulty.icd", driver.to_str().unwrap());
    bench.write(
        "open.c",
        "#include \"prelude.h\"\nint main(void) { clGetPlatformIDs(1, &platform, NULL);
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
        return !clCreateContext(NULL, 1, &device, NULL, NULL, NULL); }",
    );
    let program = bench.compile(&bench.path("open.c"), "open", &["-lOpenCL"]);
    let mut clwhy = bench.clwhy();
    let run = bench.finish(
        clwhy
            .env("OCL_ICD_VENDORS", vendor_file)
            .arg("--")
            .arg(program),
    );
    let notes = run.only("context-failed").notes.concat();
    assert!(notes.contains("the doctor finds ["), "{}", run.stderr);
}

#[test]
fn sizes_that_are_swapped_or_of_int_are_called_so() {
    let launch = |dimensions, global, local| {
        run(&format!(
            "cl_kernel kernel = build_kernel(\"kernel void nothing() {{}}\", \"nothing\");
            clEnqueueNDRangeKernel(queue, kernel, {dimensions}, NULL, (size_t *){global}, (size_t *){local}, 0, NULL, NULL);"
        ))
    };
    let swapped = launch(1, "(size_t[]){16}", "(size_t[]){256}");
    assert!(
        swapped
            .only("uneven-groups")
            .notes
            .concat()
            .contains("swapped")
    );
    let ints = launch(2, "(int[4]){640, 480}", "NULL");
    assert!(
        ints.only("global-size")
            .message
            .contains("int values 640 and 480")
    );
}

#[test]
fn a_truncated_binary_is_blamed_whether_the_driver_refuses_it_or_crashes() {
    let run = run(r#"cl_program program; size_t size; unsigned char *binary;
clGetKernelInfo(build_kernel("kernel void nothing() {}", "nothing"), CL_KERNEL_PROGRAM, sizeof program, &program, NULL);
clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
binary = malloc(size);
clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL);
size = strlen((char *)binary);
clCreateProgramWithBinary(context, 1, &device, &size, (const unsigned char **)&binary, NULL, NULL);"#);
    let help = run.alarms()[0].help.clone().unwrap();
    assert!(help.contains("truncated"), "{}", run.stderr);
}

#[test]
fn a_folder_whose_quotes_the_driver_keeps_is_told_from_one_that_lacks_the_file() {
    let bench = Bench::new();
    std::fs::create_dir(bench.path("inc")).unwrap();
    bench.statements(r##"const char *source = "#include \"common.h\"\nkernel void k(void) {}";
clBuildProgram(clCreateProgramWithSource(context, 1, &source, NULL, NULL), 0, NULL, "-I\"inc\"", NULL, NULL);"##);
    let help = || {
        bench
            .run("./main")
            .only("build-options")
            .help
            .clone()
            .unwrap()
    };
    assert!(help().starts_with("name its folder"), "{}", help());
    bench.write("inc/common.h", "");
    assert!(
        help().starts_with("pass -Iinc without quotes"),
        "{}",
        help()
    );
}

#[test]
fn a_kernels_line_is_given_once_in_its_file_in_a_folder_below_the_program() {
    let bench = Bench::new();
    std::fs::create_dir(bench.path("kernels")).unwrap();
    bench.write(
        "kernels/scale.cl",
        "kernel void scale(global float *x) {\n    x[0] *= FACTOR;\n}\n",
    );
    bench.statements(r#"fread(host, 1, 1000, fopen("kernels/scale.cl", "r"));
const char *parts[] = {"// A preamble\n", host};
clBuildProgram(clCreateProgramWithSource(context, 2, parts, NULL, NULL), 0, NULL, "", NULL, NULL);"#);
    let shown = bench.run("./main").stderr;
    assert!(shown.contains("::: kernels/scale.cl:2:13"), "{shown}");
    assert!(!shown.contains("kernel source"), "{shown}");
}
