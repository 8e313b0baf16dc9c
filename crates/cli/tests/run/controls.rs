//! Dumps of programs and buffers, substituted source, added options, and waits after each command.

use crate::harness::{Bench, CLWHY, PROGRAMS, Run, succeed};
use std::fs;
use std::path::{Path, PathBuf};

const SCALE: &str = r##"
static const char *SOURCE = "#ifndef FACTOR\n#define FACTOR 2\n#endif\ntypedef float real;\n"
    "kernel void scale(global real *data) { data[get_global_id(0)] *= FACTOR; }\n";
static float numbers[4] = {1, 2, 3, 4};
static size_t four = 4;
static cl_mem buffer;
static cl_kernel prepare(const char *source, const char *name) {
    cl_kernel kernel = build_kernel(source, name);
    buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers, &status);
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    return kernel;
}
static void show(void) {
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof numbers, numbers, 0, NULL, NULL);
    printf("%g", numbers[3]);
}
#define LAUNCH(kernel) clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &four, NULL, 0, NULL, NULL)
"##;
const ONCE: &str = "cl_kernel kernel = prepare(SOURCE, \"scale\"); LAUNCH(kernel); show();";

fn run_with(bench: &Bench, options: &[&str], program: &Path) -> Run {
    bench.finish(bench.clwhy().args(options).arg("--").arg(program))
}

fn names(folder: PathBuf) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries
        .map(|it| it.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

/// The one file in `dumps` whose name ends so.
fn dumped(bench: &Bench, ending: &str) -> PathBuf {
    let all = names(bench.path("dumps"));
    match all
        .iter()
        .filter(|it| it.ends_with(ending))
        .collect::<Vec<_>>()[..]
    {
        [name] => bench.path("dumps").join(name),
        _ => panic!("not one {ending} in {all:?}"),
    }
}

fn text(path: PathBuf) -> String {
    fs::read_to_string(path).unwrap()
}

/// The type and the values of each file in `dumps`, as NumPy reads them.
fn arrays(bench: &Bench) -> String {
    const SHOW: &str = "import numpy, os\nfor name in sorted(os.listdir('dumps')):\n a = numpy.load('dumps/' + name); print(name, a.dtype, a.tolist())";
    let output = succeed(bench.command("/usr/bin/python3").args(["-c", SHOW]));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_dumped_source_is_edited_in_place_and_substituted() {
    let bench = Bench::new();
    let program = bench.program(SCALE, ONCE);
    let both = ["--dump-programs", "dumps", "--substitute-source", "dumps"];
    let run = run_with(&bench, &both, &program);
    run.assert_clean();
    assert_eq!(run.stdout, "8");
    assert!(run.stderr.contains("dumped 1 program and 1 build to dumps"));
    assert!(run.stderr.contains("nothing was substituted"));
    assert!(fs::metadata(dumped(&bench, ".bin")).unwrap().len() > 100);

    // As Notepad saves it.
    let source = dumped(&bench, ".cl");
    let edit = text(source.clone())
        .replace("*=", "+=")
        .replace('\n', "\r\n");
    let edit = format!("\u{feff}{edit}");
    fs::write(&source, &edit).unwrap();
    bench.write("dumps/other-0123456789ab.cl", "stale");
    let run = run_with(&bench, &both, &program);
    run.assert_clean();
    assert_eq!(run.stdout, "6");
    assert!(run.stderr.contains("clwhy: substituted dumps/scale-"));
    assert!(
        run.stderr
            .contains("other-0123456789ab.cl was not substituted")
    );
    assert_eq!(text(source), edit);
}

#[test]
fn findings_show_the_substitute_and_a_failed_build_leaves_its_log() {
    let bench = Bench::new();
    let program = bench.program(
        SCALE,
        "cl_program program = clCreateProgramWithSource(context, 1, &SOURCE, NULL, NULL);
        clBuildProgram(program, 0, NULL, \"-DFACTOR=3\", NULL, NULL);",
    );
    let both = ["--dump-programs", "dumps", "--substitute-source", "dumps"];
    run_with(&bench, &both, &program).assert_clean();
    fs::write(dumped(&bench, ".cl"), "kernel void scale() { misspelt(); }").unwrap();
    let run = run_with(&bench, &both, &program);
    run.only("build-failed");
    assert!(run.stderr.contains("{ misspelt(); }"));
    assert!(text(dumped(&bench, ".log")).contains("misspelt"));
    assert_eq!(text(dumped(&bench, ".options")), "-DFACTOR=3\n");
    assert!(!names(bench.path("dumps")).concat().contains(".bin"));
}

#[test]
fn added_options_reach_the_driver_and_a_fetched_binary_is_warned_of() {
    let bench = Bench::new();
    let fetch = "cl_program program; size_t size;
        clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof program, &program, NULL);
        clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
        unsigned char *binary = malloc(size);
        clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL);
        clCreateProgramWithBinary(context, 1, &device, &size, (void *)&binary, NULL, NULL);";
    let program = bench.program(SCALE, &format!("{ONCE} {fetch}"));
    let options = ["--build-options", "-DFACTOR=10", "--dump-programs", "dumps"];
    let run = run_with(&bench, &options, &program);
    run.assert_clean();
    assert_eq!(run.stdout, "40");
    assert_eq!(text(dumped(&bench, ".options")), "-DFACTOR=10\n");
    assert!(
        run.stderr
            .contains("fetched the binary of an altered build")
    );
    assert!(run.stderr.contains("1 program came as a binary"));
    assert!(fs::metadata(dumped(&bench, ".input-1.bin")).unwrap().len() > 100);
}

#[test]
fn a_link_is_dumped_with_the_names_of_its_inputs() {
    let bench = Bench::new();
    let program = bench.program(
        SCALE,
        "cl_program part = clCreateProgramWithSource(context, 1, &SOURCE, NULL, NULL);
        clCompileProgram(part, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL);
        clLinkProgram(context, 0, NULL, NULL, 1, &part, NULL, NULL, &status);",
    );
    let run = run_with(&bench, &["--dump-programs", "dumps"], &program);
    run.assert_clean();
    assert!(run.stderr.contains("dumped 2 programs and 2 builds"));
    let input = format!("{}.cl", text(dumped(&bench, ".inputs")).trim());
    assert_eq!(bench.path("dumps").join(input), dumped(&bench, ".cl"));
}

#[test]
fn pyopencl_takes_an_edit_despite_its_cache_and_forgets_it_afterwards() {
    let bench = Bench::new();
    let script = "import pyopencl as cl, pyopencl.array as a, numpy
queue = cl.CommandQueue(cl.create_some_context(False))
data = a.empty(queue, 1, numpy.int32)
cl.Program(queue.context, 'kernel void put(global int *a) { *a = 41; }').build().put(queue, (1,), None, data.data)
print(data.get()[0], end='')";
    let run = |options: &[&str]| {
        let mut clwhy = bench.clwhy();
        clwhy
            .env("XDG_CACHE_HOME", bench.path("cache"))
            .args(options);
        bench
            .finish(clwhy.args(["--", "/usr/bin/python3", "-c", script]))
            .stdout
    };
    assert_eq!([run(&[]), run(&["--dump-programs", "dumps"])], ["41", "41"]);
    let source = dumped(&bench, ".cl");
    fs::write(&source, text(source.clone()).replace("41", "42")).unwrap();
    let edited = run(&["--substitute-source", source.to_str().unwrap()]);
    assert_eq!([edited, run(&[])], ["42", "41"]);
}

#[test]
fn bad_paths_and_ambiguous_edits_are_refused_before_the_run() {
    let bench = Bench::new();
    for name in ["a-0123456789ab.cl", "b-0123456789ab.cl", "plain.cl"] {
        bench.write(name, "edit");
    }
    for (options, cause) in [
        (["--substitute-source", "."], "edits of the same source"),
        (
            ["--substitute-source", "plain.cl"],
            "which source it replaces",
        ),
        (
            ["--substitute-source", "missing"],
            "cannot read \"missing\"",
        ),
        (["--dump-buffers", "plain.cl"], "cannot write to the folder"),
    ] {
        let mut clwhy = bench.command(CLWHY);
        let output = clwhy
            .arg("run")
            .args(options)
            .args(["--", "echo"])
            .output()
            .unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(
            stderr.contains(cause) && output.stdout.is_empty(),
            "{stderr}"
        );
        assert_eq!(output.status.code(), Some(125));
    }
}

#[test]
fn the_chosen_launches_are_dumped_in_their_types_behind_typedefs() {
    let bench = Bench::new();
    let program = bench.program(
        SCALE,
        "cl_kernel other = prepare(\"kernel void other(global int *a) {}\", \"other\");
        cl_kernel kernel = prepare(SOURCE, \"scale\");
        for (int i = 0; i < 5; i++) { LAUNCH(other); LAUNCH(kernel); }
        show();",
    );
    let options = [
        "--dump-buffers=dumps",
        "--dump-kernel=sc*",
        "--dump-launches=4",
    ];
    let run = run_with(&bench, &options, &program);
    run.assert_clean();
    assert_eq!(run.stdout, "128");
    assert!(
        run.stderr
            .contains("2 arrays of 1 launch to dumps; --dump-launches left out 4")
    );
    assert_eq!(
        arrays(&bench),
        "scale.4.data.after.npy float32 [16.0, 32.0, 48.0, 64.0]
scale.4.data.before.npy float32 [8.0, 16.0, 24.0, 32.0]\n"
    );
    let run = run_with(
        &bench,
        &["--dump-buffers=dumps", "--dump-kernel=blur"],
        &program,
    );
    assert!(run.stderr.contains("kernels that ran: `other` and `scale`"));
}

#[test]
fn images_svm_structs_and_buffers_that_deny_the_host_are_dumped() {
    let bench = Bench::new();
    let program = bench.statements(
        r#"cl_kernel kernel = build_kernel("typedef short2 pair; struct two { char a, b; };"
            "kernel void k(global pair *p, read_only image2d_t i, global ulong *s, global struct two *t) {"
            "p[1].y = -7; *s += 1; }", "k");
        cl_mem_flags flags = CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_NO_ACCESS;
        cl_mem pairs = clCreateBuffer(context, flags, 8, host, NULL);
        cl_mem twos = clCreateBuffer(context, flags, 2, "AB", NULL);
        cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
        cl_mem image = clCreateImage2D(context, flags, &format, 2, 1, 0, "\1\2\3\4\5\6\7\10", NULL);
        cl_ulong *svm = clSVMAlloc(context, 0, 24, 0), five = 5;
        clEnqueueSVMMemFill(queue, svm, &five, 8, 24, 0, NULL, NULL);
        clSetKernelArg(kernel, 0, sizeof pairs, &pairs);
        clSetKernelArg(kernel, 1, sizeof image, &image);
        clSetKernelArgSVMPointer(kernel, 2, svm + 1);
        clSetKernelArg(kernel, 3, sizeof twos, &twos);
        clEnqueueTask(queue, kernel, 0, NULL, NULL);"#,
    );
    run_with(&bench, &["--dump-buffers", "dumps"], &program).assert_clean();
    let arrays = arrays(&bench);
    for line in [
        "k.1.p.after.npy int16 [[0, 0], [0, -7]]",
        "k.1.i.before.npy uint8 [[[1, 2, 3, 4], [5, 6, 7, 8]]]",
        "k.1.s.before.npy uint64 [5, 5]",
        "k.1.s.after.npy uint64 [6, 5]",
        "k.1.t.after.npy uint8 [65, 66]",
    ] {
        assert!(arrays.contains(line), "{line} is not in\n{arrays}");
    }
}

#[test]
fn a_dump_that_cannot_be_written_fails_the_run_but_not_the_program() {
    let bench = Bench::new();
    fs::create_dir(bench.path("dumps")).unwrap();
    let full = bench.path("dumps/scale.1.data.after.npy");
    std::os::unix::fs::symlink("/dev/full", full).unwrap();
    let run = run_with(
        &bench,
        &["--dump-buffers", "dumps"],
        &bench.program(SCALE, ONCE),
    );
    assert_eq!((run.status, run.stdout.as_str()), (125, "8"));
    assert!(run.stderr.contains("scale.1.data.after.npy: No space left"));
    assert_eq!(names(bench.path("dumps")), ["scale.1.data.before.npy"]);
}

#[test]
fn each_command_has_ended_when_its_call_returns_unless_a_user_event_holds_it() {
    let bench = Bench::new();
    let program = bench.program(
        SCALE,
        "cl_kernel kernel = prepare(SOURCE, \"scale\"); cl_event event; cl_int state;
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &four, NULL, 0, NULL, &event);
        clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
        printf(\"%d \", state);
        cl_event gate = clCreateUserEvent(context, NULL);
        clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL);
        LAUNCH(kernel);
        clSetUserEventStatus(gate, CL_COMPLETE);
        show();",
    );
    let run = run_with(&bench, &["--wait-each"], &program);
    run.assert_clean();
    assert_eq!(run.stdout, "0 16");
    assert!(run.stderr.contains("some commands were not waited for"));
    let run = run_with(&bench, &["--dump-buffers", "dumps"], &program);
    assert!(run.stderr.contains("could not dump 1 launch: held back"));
}

#[test]
fn a_crash_is_pinned_on_its_launch() {
    let bench = Bench::new();
    let program = bench.program(
        SCALE,
        "cl_kernel good = prepare(SOURCE, \"scale\");
        cl_kernel wild = prepare(\"kernel void wild(global int *a) { a[1L << 45] = 1; }\", \"wild\");
        LAUNCH(good);
        LAUNCH(wild);
        LAUNCH(good);",
    );
    let run = run_with(&bench, &["--wait-each"], &program);
    let crash = run.only("crash");
    assert_eq!(crash.stack[0].line, Some(5));
    assert!(crash.related.is_empty() && run.stderr.contains("waiting for this launch"));
}

#[test]
fn a_late_error_is_pinned_on_its_launch_and_the_rest_fold_under_it() {
    let bench = Bench::new();
    let layer = format!("{PROGRAMS}/card.c");
    let layer = bench.compile(layer.as_ref(), "card.so", &["-shared", "-fPIC"]);
    let program = bench.program(
        SCALE,
        "cl_kernel kernel = prepare(SOURCE, \"scale\");
        LAUNCH(kernel); setenv(\"CARD_FAULTS\", \"-5\", 1);
        printf(\"%d\", LAUNCH(kernel));
        LAUNCH(kernel);",
    );
    let mut clwhy = bench.clwhy();
    clwhy
        .env("OPENCL_LAYERS", layer)
        .args(["--wait-each", "--"]);
    let run = bench.finish(clwhy.arg(program));
    let failure = run.only("command-failed");
    assert_eq!(
        (failure.stack[0].line, failure.followers.len()),
        (Some(4), 2)
    );
    assert!(failure.message.contains("`scale` then failed") && run.stdout == "0");
}

#[test]
fn a_dump_does_not_make_pocl_compile_a_library_of_unused_kernels() {
    let bench = Bench::new();
    let kernels: String = (0..8)
        .map(|it| format!("kernel void k{it}() {{}} "))
        .collect();
    let program = bench.statements(&format!("build_kernel({kernels:?}, \"k0\");"));
    let mut clwhy = bench.clwhy();
    clwhy.env("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd");
    let run = bench.finish(clwhy.args(["--dump-programs", "dumps", "--"]).arg(program));
    run.assert_clean();
    let files = names(bench.path("dumps")).concat();
    assert!(files.contains(".log") && !files.contains(".bin"), "{files}");
    assert!(
        run.stderr.contains("left out the binary of 1 build"),
        "{}",
        run.stderr
    );
}
