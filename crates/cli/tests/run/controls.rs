//! Dumps of programs and buffers, substituted source, added options, and waits after each command.

use crate::harness::*;
use std::fs;
use std::path::PathBuf;

const SCALE: &str = r##"
static const char *SOURCE = "#ifndef FACTOR\n#define FACTOR 2\n#endif\ntypedef float real;\n"
    "kernel void scale(global real *data) { data[get_global_id(0)] *= FACTOR; }\n";
static float numbers[4] = {1, 2, 3, 4};
static cl_mem buffer;
static cl_kernel on_numbers(const char *source, const char *name) {
    cl_kernel kernel = build_kernel(source, name);
    buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers, &status);
    ARG(kernel, 0, buffer);
    return kernel;
}
static void show(void) {
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof numbers, numbers, 0, NULL, NULL);
    printf("%g", numbers[3]);
}
"##;
const ONCE: &str = "cl_kernel kernel = on_numbers(SOURCE, \"scale\"); ENQUEUE(kernel, 4); show();";

const DUMP_AND_SUBSTITUTE: &str = "--dump-programs dumps --substitute-source dumps";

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
    match Vec::from_iter(all.iter().filter(|it| it.ends_with(ending)))[..] {
        [name] => bench.path("dumps").join(name),
        _ => panic!("not one {ending} in {all:?}"),
    }
}

/// The type and the values of each file in `dumps`, as NumPy reads them.
fn arrays(bench: &Bench) -> String {
    const SHOW: &str = "import numpy, os\nfor name in sorted(os.listdir('dumps')):\n a = numpy.load('dumps/' + name); print(name, a.dtype, a.tolist())";
    let mut python = bench.command("/usr/bin/python3");
    python.args(["-c", SHOW]).succeed()
}

#[test]
fn a_dumped_source_is_edited_in_place_and_substituted() {
    let bench = Bench::with(SCALE, ONCE);

    let run = bench.main(DUMP_AND_SUBSTITUTE).run();
    run.assert_clean();
    assert_eq!(run.stdout, "8");
    run.stderr.has("dumped 1 program and 1 build to dumps");
    run.stderr.has("nothing was substituted");
    assert!(fs::metadata(dumped(&bench, ".bin")).unwrap().len() > 100);

    // As Notepad saves it.
    let source = dumped(&bench, ".cl");
    let edit = format!("\u{feff}{}", bench.read(&source));
    let edit = edit.replace("*=", "+=").replace('\n', "\r\n");
    fs::write(&source, &edit).unwrap();
    bench.write("dumps/other-0123456789ab.cl", "stale");
    let run = bench.main(DUMP_AND_SUBSTITUTE).run();
    run.assert_clean();
    assert_eq!(run.stdout, "6");
    run.stderr.has("clwhy: substituted dumps/scale-");
    run.stderr.has("other-0123456789ab.cl was not substituted");
    assert_eq!(bench.read(source), edit);
}

#[test]
fn findings_show_the_substitute_and_a_failed_build_leaves_its_log() {
    let bench = Bench::with(
        SCALE,
        "cl_program program = clCreateProgramWithSource(context, 1, &SOURCE, NULL, NULL);
        clBuildProgram(program, 0, NULL, \"-DFACTOR=3\", NULL, NULL);",
    );

    bench.main(DUMP_AND_SUBSTITUTE).run().assert_clean();
    fs::write(dumped(&bench, ".cl"), "kernel void scale() { misspelt(); }").unwrap();
    let run = bench.main(DUMP_AND_SUBSTITUTE).run();
    run.only("build-failed");
    run.stderr.has("{ misspelt(); }");
    bench.read(dumped(&bench, ".log")).has("misspelt");
    assert_eq!(bench.read(dumped(&bench, ".options")), "-DFACTOR=3\n");
    names(bench.path("dumps")).concat().lacks(".bin");
}

#[test]
fn added_options_reach_the_driver_and_a_fetched_binary_is_warned_of() {
    let fetch = "cl_program program; size_t size;
        clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof program, &program, NULL);
        unsigned char *binary = binary_of(program, &size);
        from_binary(binary, size);";
    let bench = Bench::with(SCALE, &format!("{ONCE} {fetch}"));
    let run = bench
        .main("--build-options -DFACTOR=10 --dump-programs dumps")
        .run();
    run.assert_clean();
    assert_eq!(run.stdout, "40");
    assert_eq!(bench.read(dumped(&bench, ".options")), "-DFACTOR=10\n");
    run.stderr.has("fetched the binary of an altered build");
    run.stderr.has("1 program came as a binary");
    assert!(fs::metadata(dumped(&bench, ".input-1.bin")).unwrap().len() > 100);
}

#[test]
fn a_link_is_dumped_with_the_names_of_its_inputs() {
    let bench = Bench::with(
        SCALE,
        "cl_program part = clCreateProgramWithSource(context, 1, &SOURCE, NULL, NULL);
        clCompileProgram(part, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL);
        clLinkProgram(context, 0, NULL, NULL, 1, &part, NULL, NULL, &status);",
    );
    let run = bench.main("--dump-programs dumps").run();
    run.assert_clean();
    run.stderr.has("dumped 2 programs and 2 builds");
    let input = format!("{}.cl", bench.read(dumped(&bench, ".inputs")).trim());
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
        clwhy
            .args(["--", "/usr/bin/python3", "-c", script])
            .run()
            .stdout
    };
    assert_eq!([run(&[]), run(&["--dump-programs", "dumps"])], ["41", "41"]);
    let source = dumped(&bench, ".cl");
    fs::write(&source, bench.read(&source).replace("41", "42")).unwrap();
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
        ("--substitute-source .", "edits of the same source"),
        ("--substitute-source plain.cl", "which source it replaces"),
        ("--substitute-source missing", "cannot read \"missing\""),
        ("--dump-buffers plain.cl", "cannot write to the folder"),
    ] {
        let refusal = bench.clwhy().words(options).arg("echo").refusal();
        refusal.has(cause);
    }
}

#[test]
fn the_chosen_launches_are_dumped_in_their_types_behind_typedefs() {
    let bench = Bench::with(
        SCALE,
        "cl_kernel other = on_numbers(\"kernel void other(global int *a) {}\", \"other\");
        cl_kernel kernel = on_numbers(SOURCE, \"scale\");
        for (int i = 0; i < 5; i++) { ENQUEUE(other, 4); ENQUEUE(kernel, 4); }
        show();",
    );
    let run = bench
        .main("--dump-buffers=dumps --dump-kernel=sc* --dump-launches=4")
        .run();
    run.assert_clean();
    assert_eq!(run.stdout, "128");
    run.stderr
        .has("2 arrays of 1 launch to dumps; --dump-launches left out 4");
    assert_eq!(
        arrays(&bench),
        "scale.4.data.after.npy float32 [16.0, 32.0, 48.0, 64.0]
scale.4.data.before.npy float32 [8.0, 16.0, 24.0, 32.0]\n"
    );
    let run = bench.main("--dump-buffers=dumps --dump-kernel=blur").run();
    run.stderr.has("kernels that ran: `other` and `scale`");
}

#[test]
fn images_svm_structs_and_buffers_that_deny_the_host_are_dumped() {
    let bench = Bench::of(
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
    bench.main("--dump-buffers dumps").run().assert_clean();
    arrays(&bench).has_all(&[
        "k.1.p.after.npy int16 [[0, 0], [0, -7]]",
        "k.1.i.before.npy uint8 [[[1, 2, 3, 4], [5, 6, 7, 8]]]",
        "k.1.s.before.npy uint64 [5, 5]",
        "k.1.s.after.npy uint64 [6, 5]",
        "k.1.t.after.npy uint8 [65, 66]",
    ]);
}

#[test]
fn a_dump_that_cannot_be_written_fails_the_run_but_not_the_program() {
    let bench = Bench::with(SCALE, ONCE);
    fs::create_dir(bench.path("dumps")).unwrap();
    let full = bench.path("dumps/scale.1.data.after.npy");
    std::os::unix::fs::symlink("/dev/full", full).unwrap();
    let run = bench.main("--dump-buffers dumps").run();
    assert_eq!((run.status, run.stdout.as_str()), (125, "8"));
    run.stderr.has("scale.1.data.after.npy: No space left");
    assert_eq!(names(bench.path("dumps")), ["scale.1.data.before.npy"]);
}

#[test]
fn each_command_has_ended_when_its_call_returns_unless_a_user_event_holds_it() {
    let bench = Bench::with(
        SCALE,
        "cl_kernel kernel = on_numbers(SOURCE, \"scale\"); cl_event event;
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(4), NULL, 0, NULL, &event);
        SAY(STATE(event));
        cl_event gate = clCreateUserEvent(context, NULL);
        clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL);
        ENQUEUE(kernel, 4);
        clSetUserEventStatus(gate, CL_COMPLETE);
        show();",
    );
    let run = bench.main("--wait-each").run();
    run.assert_clean();
    assert_eq!(run.stdout, "0 16");
    run.stderr.has("some commands were not waited for");
    let run = bench.main("--dump-buffers dumps").run();
    run.stderr.has("could not dump 1 launch: held back");
}

#[test]
fn a_crash_is_pinned_on_its_launch() {
    let bench = Bench::with(SCALE,
        "cl_kernel good = on_numbers(SOURCE, \"scale\");
        cl_kernel wild = on_numbers(\"kernel void wild(global int *a) { a[1L << 45] = 1; }\", \"wild\");
        ENQUEUE(good, 4);
        ENQUEUE(wild, 4);
        ENQUEUE(good, 4);");
    let run = bench.main("--wait-each").run();
    let crash = run.only("crash");
    assert_eq!(crash.line(), 5);
    assert!(crash.related.is_empty() && run.stderr.contains("waiting for this launch"));
}

#[test]
fn a_late_error_is_pinned_on_its_launch_and_the_rest_fold_under_it() {
    let bench = Bench::with(
        SCALE,
        "cl_kernel kernel = on_numbers(SOURCE, \"scale\");
        ENQUEUE(kernel, 4); setenv(\"CARD_FAULTS\", \"-5\", 1);
        printf(\"%d\", ENQUEUE(kernel, 4));
        ENQUEUE(kernel, 4);",
    );
    let layer = bench.library(program_file("card.c"), "");
    let run = bench.main("--wait-each").env("OPENCL_LAYERS", layer).run();
    let failure = run.only("command-failed");
    assert_eq!(failure.line(), 4);
    assert_eq!(failure.followers.len(), 2);
    assert!(failure.message.contains("`scale` then failed") && run.stdout == "0");
}

#[test]
fn a_dump_does_not_make_pocl_compile_a_library_of_unused_kernels() {
    let kernels: String = (0..8)
        .map(|it| format!("kernel void k{it}() {{}} "))
        .collect();
    let bench = Bench::of(&format!("build_kernel({kernels:?}, \"k0\");"));
    let run = bench
        .main("--dump-programs dumps")
        .env("OCL_ICD_VENDORS", POCL)
        .run();
    run.assert_clean();
    let files = names(bench.path("dumps")).concat();
    files.has(".log").lacks(".bin");
    run.stderr.has("left out the binary of 1 build");
}
