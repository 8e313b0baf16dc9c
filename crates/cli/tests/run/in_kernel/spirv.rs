//! Kernels that reach the driver as SPIR-V.

use super::*;
use clwhy_generator::{Options, check_with, compile_to_spirv};

fn as_commented(driver: Driver, file: &str, build: &str, options: &str) {
    let bench = Bench::new().on(driver);
    let (program, file) = (
        compile(&bench, "kernel_lines.c"),
        program_file("kernels").join(file),
    );
    let module = bench.path("kernels.spv");
    compile_to_spirv(
        &file,
        &format!("{build} -DWRONG=(wrong==__LINE__)"),
        &module,
    )
    .unwrap();
    let language = build.split(' ').find(|it| it.starts_with("-cl-std"));
    let variables = [
        ("MODULE", module.to_str().unwrap()),
        ("OPTIONS", language.unwrap_or("")),
    ];
    let run = clwhy(&bench)
        .envs(variables)
        .words(options)
        .arg(&program)
        .arg(&file)
        .arg("wrong")
        .run();
    assert_as_commented(&run, &file, |it| it.kernel.as_ref()?.line);
    assert_eq!(reach(&run).unchecked_launches, 0, "{}", run.stderr);
    assert!(!run.stderr.contains("sv_"), "{}", run.stderr);
    assert_eq!(
        run.stdout,
        bench.command(&program).envs(variables).arg(&file).succeed()
    );
}

/// The statements find the source's module in `k.spv`.
fn bench_with(source: &str, build: &str, statements: &str) -> Bench {
    let bench = Bench::of(statements).on(Driver::Intel);
    compile_to_spirv(&bench.write("k.cl", source), build, &bench.path("k.spv")).unwrap();
    bench
}

fn wrong(bench: &Bench, options: &str) -> Run {
    clwhy(bench)
        .env("WRONG", "1")
        .words(options)
        .words("-- ./main")
        .run()
}

const FILL: &str = "kernel void k(global int *out) {\n    out[get_global_id(0)] = 1;\n}";
const LAUNCH: &str = r#"cl_kernel kernel = clCreateKernel(built(from_module("k.spv"), ""), "k", NULL);
    ARG(kernel, 0, ints(64));
    launch(kernel, 64 + WRONG, 1);"#;

#[test]
fn faults_are_found_at_the_users_lines_and_under_the_users_names() {
    as_commented(Driver::Intel, "lifted.cl", "-cl-std=CL2.0 -O0 -g", "");
}

#[test]
fn pocl_runs_lifted_kernels_too() {
    as_commented(
        Driver::Pocl7,
        "lifted.cl",
        "-cl-std=CL3.0 -D__opencl_c_work_group_collective_functions -O0 -g",
        "",
    );
}

#[test]
fn images_are_held_to_their_extents() {
    as_commented(Driver::Intel, "images.cl", "-O0 -g", "");
}

#[test]
fn without_debug_information_the_argument_is_named_and_the_help_asks_for_it() {
    let run = wrong(&bench_with(FILL, "-O2", LAUNCH), "");
    let finding = run.only("out-of-bounds");
    assert!(
        finding
            .message
            .contains("runs `k`, which writes past the end of `argument 0`")
    );
    assert!(finding.json().contains("compile it with `-g`"));
    assert_eq!(finding.kernel.as_ref().unwrap().line, None);
}

#[test]
fn a_pointer_in_a_struct_has_the_bounds_of_its_block_and_is_not_written_twice() {
    let source = "typedef struct { int count; ulong items, hidden; } Captures;
        kernel void k(Captures it) {
            global int *items = (global int *)it.items, *other = (global int *)it.hidden;
            items[it.count - 1] += 1;
            other[it.count - 1] += 2;
        }";
    let statements = r#"cl_kernel kernel = clCreateKernel(built(from_module("k.spv"), ""), "k", NULL);
        struct { int count; int *blocks[2]; } captures = {16 + WRONG};
        TIMES(2) captures.blocks[i] = memset(clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 64, 0), 0, 64);
        clSetKernelArg(kernel, 0, sizeof captures, &captures);
        clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, 16, captures.blocks);
        TIMES(6) launch(kernel, 1, 1);
        clFinish(queue);
        TIMES(2) SAY(captures.blocks[i][15]);"#;
    let bench = bench_with(source, "-cl-std=CL2.0 -O0 -g", statements);
    let run = check(&bench, "--deep");
    run.assert_clean();
    assert_eq!(
        (run.stdout.trim(), reach(&run).checked_launches),
        ("6 12", 6)
    );
    let run = wrong(&bench, "");
    assert!(
        run.stderr.contains("past the end of `items`: index 16"),
        "{}",
        run.stderr
    );
    assert!(
        run.stderr.contains("of the 64 of `other`"),
        "{}",
        run.stderr
    );
}

#[test]
fn a_specialization_constant_has_the_value_that_the_build_had() {
    let source = "int __attribute__((overloadable)) __spirv_SpecConstant(int id, int usual);
        kernel void k(global int *out) { out[__spirv_SpecConstant(7, 1000)] = 1; }";
    let statements = r#"cl_program program = from_module("k.spv");
        clSetProgramSpecializationConstant(program, 7, 4, &(int){63 + WRONG});
        cl_kernel kernel = clCreateKernel(built(program, ""), "k", NULL);
        clSetProgramSpecializationConstant(program, 7, 4, &(int){2000});
        ARG(kernel, 0, ints(64));
        launch(kernel, 1, 1);"#;
    let bench = bench_with(source, "-O2", statements);
    check(&bench, "").assert_clean();
    assert!(
        wrong(&bench, "")
            .only("out-of-bounds")
            .message
            .contains("index 64")
    );
}

#[test]
fn a_function_from_a_linked_module_is_checked() {
    let source = "void put(global int *, int); kernel void k(global int *out) { put(out, get_global_id(0)); }";
    let statements = r#"cl_program parts[] = {from_module("k.spv"), from_module("put.spv")};
        TIMES(2) must(clCompileProgram(parts[i], 1, &device, "", 0, NULL, NULL, NULL, NULL), "clCompileProgram");
        cl_kernel kernel = clCreateKernel(clLinkProgram(context, 1, &device, "", 2, parts, NULL, NULL, NULL), "k", NULL);
        ARG(kernel, 0, ints(64));
        launch(kernel, 65, 1);"#;
    let bench = bench_with(source, "-O0 -g", statements);
    let library = bench.write(
        "put.cl",
        "void put(global int *row, int at) { row[at] = 1; }",
    );
    compile_to_spirv(&library, "-O0 -g", &bench.path("put.spv")).unwrap();
    let run = check(&bench, "");
    let kernel = run.only("out-of-bounds").kernel.as_ref().unwrap();
    assert!(kernel.file.as_ref().unwrap().ends_with("put.cl"));
}

#[test]
fn a_kernel_that_cannot_be_lifted_runs_as_it_is_and_the_others_are_checked() {
    let source = format!(
        "{FILL} global int total; kernel void count(global int *out) {{ *out = ++total; }}"
    );
    let statements = r#"cl_program program = built(from_module("k.spv"), "");
        cl_mem out = ints(1);
        TIMES(3) {
            cl_kernel kernel = clCreateKernel(program, i ? "count" : "k", NULL);
            ARG(kernel, 0, out);
            launch(kernel, 1, 1);
        }
        SAY(element(out, 0));"#;
    let run = check(&bench_with(&source, "-cl-std=CL2.0 -O2", statements), "");
    run.only("incomplete-check");
    assert!(
        run.stderr.contains("it uses a variable in global memory"),
        "{}",
        run.stderr
    );
    assert_eq!((run.stdout.trim(), reach(&run).checked), ("2", 1));
}

#[test]
fn an_overflow_is_reported_unless_the_optimizer_has_only_speculated_on_it() {
    let source = "kernel void k(global int *out, int most, int limit) {
            out[0] = most < limit ? most + 7 : 0;
            out[1] = (uint)most * 3;
            out[2] = limit + 1;
        }";
    let statements = r#"cl_kernel kernel = clCreateKernel(built(from_module("k.spv"), ""), "k", NULL);
        ARG(kernel, 0, ints(3));
        ARG(kernel, 1, (int)CL_INT_MAX);
        ARG(kernel, 2, (int)(CL_INT_MAX - MENDED));
        launch(kernel, 1, 1);"#;
    let bench = bench_with(source, "-O2 -gline-tables-only", statements);
    check(&bench, "--check-values").assert_clean();
    let run = wrong(&bench, "--check-values");
    assert!(
        run.only("signed-overflow").message.contains("`limit + 1`"),
        "{}",
        run.stderr
    );
}

#[test]
fn a_captured_launch_shows_its_fault_again_in_a_replay() {
    let bench = bench_with(FILL, "-O0 -g", LAUNCH);
    wrong(&bench, "--capture saved").only("out-of-bounds");
    let folder = bench
        .path("saved")
        .read_dir()
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    let replay = bench
        .tool("replay --check-kernels")
        .arg(folder.path())
        .output()
        .unwrap();
    let told = String::from_utf8_lossy(&replay.stderr);
    assert!(told.contains("out[get_global_id(0)] = 1;"), "{told}");
}

#[test]
fn generated_kernels_give_their_own_results_and_their_planted_faults_are_found() {
    let options = Options {
        spirv: Some("-O0".into()),
        vendors: Some(Driver::Intel.vendors()),
        ..Options::default()
    };
    let tally = check_with(CLWHY.as_ref(), 0..4, &options, |_| {}).unwrap();
    assert!(tally.passed(), "{tally}");
}

#[test]
fn the_end_of_a_range_moves_to_the_copy_with_its_start() {
    let source = "kernel void k(global int *first, global int *last) { while (first != last) *first++ += 1; }";
    let statements = r#"cl_kernel kernel = clCreateKernel(built(from_module("k.spv"), ""), "k", NULL);
        int *block = memset(clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 64, 0), 0, 64);
        TIMES(2) clSetKernelArgSVMPointer(kernel, i, block + 16 * i);
        launch(kernel, 1, 1);
        clFinish(queue);
        SAY(block[15]);"#;
    let run = check(&bench_with(source, "-O0", statements), "");
    assert!(run.all("out-of-bounds").is_empty(), "{}", run.stderr);
    assert_eq!((run.stdout.trim(), reach(&run).checked), ("1", 1));
}
