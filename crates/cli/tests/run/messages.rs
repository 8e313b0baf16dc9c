//! What findings say, read as a user would.

use crate::harness::*;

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
    let followers = Vec::from_iter(finding.followers.iter().map(|it| (&*it.call, it.count)));
    assert_eq!(
        followers,
        [
            ("clCreateKernel", 1),
            ("clSetKernelArg", 3),
            ("clReleaseKernel", 1)
        ]
    );
    let excerpt = &finding.excerpts[0];
    assert_eq!(excerpt.line, 2);
    assert_eq!(
        &excerpt.text[excerpt.mark.start..excerpt.mark.end],
        "FACTOR"
    );
    finding.help().has("-D FACTOR=");
}

#[test]
fn an_argument_is_named_with_and_without_clang() {
    let bench = Bench::of(
        r#"cl_kernel kernel = build_kernel("kernel void clear(global float *x, int row_count) {}", "clear");
size_t rows = 4;
clSetKernelArg(kernel, 1, sizeof rows, &rows);"#,
    );
    let with = bench.main("").run();
    let without = bench.main("").env("CLWHY_CLANG", "/nonexistent").run();
    for run in [with, without] {
        run.only("argument-size").message.has("`int row_count`");
    }
}

#[test]
fn a_kernel_that_is_named_like_a_built_in_function_is_told_so() {
    let run = run(r#"const char *source = "kernel void step() {}";
cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
clBuildProgram(program, 0, NULL, "", NULL, NULL);
clCreateKernel(program, "step", NULL);"#);
    run.only("kernel-name").help().has("built-in function");
}

#[test]
fn a_program_that_finds_no_platform_gets_the_doctors_diagnosis() {
    let bench = Bench::new();
    let source = "int clGetPlatformIDs(unsigned, void *, unsigned *);
        int main(void) { unsigned count; return clGetPlatformIDs(0, 0, &count) != 0; }";
    let program = bench.build("list.c", source, "-lOpenCL");

    bench.write("vendors/gone.icd", "libgone-driver.so\n");
    // The variable is the program's alone: the doctor must use its environment, not clwhy's.
    let variable = format!("OCL_ICD_VENDORS={}", bench.path("vendors").display());
    let run = bench.clwhy().args(["env", &variable]).arg(program).run();
    run.only("platform-not-found")
        .notes()
        .has("libgone-driver.so");
}

#[test]
fn a_library_of_the_programs_that_keeps_the_driver_out_is_named_with_a_cure() {
    let bench = Bench::new();
    let library = |folder: &str, source: &str| {
        let source = bench.write(&format!("{folder}/part.c"), source);
        let output = format!("{folder}/libpart.so");
        bench.compile(source, &output, "-shared -Wl,-soname,libpart.so")
    };
    let older = library("older", "int first;");
    let newer = library("newer", "int first, second;");
    let source = "extern int second; int *needed = &second;";
    let flags = "newer/libpart.so -Wl,--no-as-needed,-l:libpocl.so.2,-rpath,$ORIGIN/newer";
    let driver = bench.library(bench.write("driver.c", source), flags);
    let vendor_file = bench.write("driver.icd", driver.to_str().unwrap());
    let source = "int clGetPlatformIDs(unsigned, void *, unsigned *); extern int first;
        int main(void) { unsigned count; return clGetPlatformIDs(first, 0, &count) != 0; }";
    let flags = "older/libpart.so -Wl,-rpath,$ORIGIN/older -lOpenCL";
    let program = bench.build("list.c", source, flags);
    let run_with = |preload: &std::path::Path| {
        let mut clwhy = bench.clwhy();
        clwhy.env("OCL_ICD_VENDORS", &vendor_file);
        clwhy.env("LD_PRELOAD", preload).arg(&program).run()
    };

    let run = run_with("".as_ref());
    let finding = run.only("platform-not-found");
    finding
        .notes()
        .has_all(&["[library-clash]", older.to_str().unwrap(), "symbol: second"]);
    finding.help().has(newer.to_str().unwrap());
    run_with(&newer).assert_clean();
}

#[test]
fn a_program_that_fails_for_want_of_a_device_gets_the_doctors_diagnosis() {
    let bench = Bench::new();
    let source = "#include \"prelude.h\"\nint main(void) { clGetPlatformIDs(1, &platform, NULL);
        return clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != 0; }";
    let mut clwhy = bench.clwhy();
    clwhy.arg(bench.build("list.c", source, "-lOpenCL"));
    let run = clwhy.envs(RUSTICL).env_remove("RUSTICL_ENABLE").run();
    run.only("device-not-found");
    run.stderr.has("RUSTICL_ENABLE");
}

#[test]
fn a_context_that_cannot_be_created_gets_the_doctors_diagnosis() {
    let bench = Bench::new();
    let flags = "-w -DAT=clCreateContext -DFAULT=status=CL_OUT_OF_RESOURCES";
    let driver = bench.library(fixture("doctor/driver.c"), flags);
    let vendor_file = bench.write("faulty.icd", driver.to_str().unwrap());
    let source = "#include \"prelude.h\"\nint main(void) { clGetPlatformIDs(1, &platform, NULL);
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
        return !clCreateContext(NULL, 1, &device, NULL, NULL, NULL); }";
    let mut clwhy = bench.clwhy();
    clwhy.arg(bench.build("open.c", source, "-lOpenCL"));
    let run = clwhy.env("OCL_ICD_VENDORS", vendor_file).run();
    run.only("context-failed").notes().has("the doctor finds [");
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
    swapped.only("uneven-groups").notes().has("swapped");
    let ints = launch(2, "(int[4]){640, 480}", "NULL");
    ints.only("global-size")
        .message
        .has("int values 640 and 480");
}

#[test]
fn a_truncated_binary_is_blamed_whether_the_driver_refuses_it_or_crashes() {
    let run = run(
        r#"size_t size; unsigned char *binary = binary_of(build("kernel void nothing() {}"), &size);
from_binary(binary, strlen((char *)binary));"#,
    );
    run.alarms()[0].help().has("truncated");
}

#[test]
fn a_folder_whose_quotes_the_driver_keeps_is_told_from_one_that_lacks_the_file() {
    let bench = Bench::of(
        r##"const char *source = "#include \"common.h\"\nkernel void k(void) {}";
clBuildProgram(clCreateProgramWithSource(context, 1, &source, NULL, NULL), 0, NULL, "-I\"inc\"", NULL, NULL);"##,
    );
    std::fs::create_dir(bench.path("inc")).unwrap();
    let help = || bench.run("./main").only("build-options").help().to_owned();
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
    let bench = Bench::of(
        r#"fread(host, 1, 1000, fopen("kernels/scale.cl", "r"));
const char *parts[] = {"// A preamble\n", host};
clBuildProgram(clCreateProgramWithSource(context, 2, parts, NULL, NULL), 0, NULL, "", NULL, NULL);"#,
    );
    bench.write(
        "kernels/scale.cl",
        "kernel void scale(global float *x) {\n    x[0] *= FACTOR;\n}\n",
    );
    let run = bench.run("./main");
    run.stderr
        .has("::: kernels/scale.cl:2:13")
        .lacks("kernel source");
}
