//! The finding is at the user's line, whichever binding lies between it and the call.

use crate::harness::*;

/// The file's name and the line of the one finding.
fn place(run: &Run, rule: &str) -> String {
    let frame = &run.only(rule).stack[0];
    let file = frame.file.as_deref().unwrap_or_default();
    let name = file.rsplit('/').next().unwrap();
    format!("{name}:{}", frame.line.unwrap_or_default())
}

fn run_cpp(source: &str, optimization: &str) -> Run {
    let bench = Bench::new();
    bench.run(bench.build("app.cpp", source, &format!("{optimization} -lOpenCL")))
}

#[test]
fn opencl_hpp_is_looked_through_where_it_is_inlined() {
    let source = "#define CL_HPP_TARGET_OPENCL_VERSION 300
        #include <CL/opencl.hpp>
        int main() {
            std::vector<float> values(100);
            cl::Buffer buffer(CL_MEM_COPY_HOST_PTR, values.size(), values.data());
            cl::CommandQueue::getDefault().enqueueReadBuffer(buffer, CL_TRUE, 0, 400, values.data());
        }";
    assert_eq!(place(&run_cpp(source, "-O2"), "buffer-range"), "app.cpp:6");
}

#[test]
fn the_objects_that_opencl_hpp_leaves_null_fold_under_the_missing_device() {
    let source = |search: &str| {
        format!(
            "#define CL_HPP_TARGET_OPENCL_VERSION 300
            #include <CL/opencl.hpp>
            int main() {{
                cl::Context context(CL_DEVICE_TYPE_ACCELERATOR);
                {search}
                cl::CommandQueue queue(context);
                queue.finish();
            }}"
        )
    };
    let run = run_cpp(&source(""), "-O0");
    assert_eq!(place(&run, "device-not-found"), "app.cpp:4");
    assert_eq!(run.only("device-not-found").followers.len(), 2);

    let run = run_cpp(&source("cl::Context fallback(CL_DEVICE_TYPE_CPU);"), "-O0");
    assert_eq!(run.alarms()[0].rule, "null-handle");
}

#[test]
fn boost_compute_is_looked_through() {
    let source = "#define CL_TARGET_OPENCL_VERSION 300
        #include <boost/compute/core.hpp>
        int main() try {
            auto context = boost::compute::system::default_context();
            auto flags = CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
            boost::compute::buffer buffer(context, 400, flags);
        } catch (...) {}";
    assert_eq!(place(&run_cpp(source, "-O0"), "memory-flags"), "app.cpp:6");
}

#[test]
fn pyopencl_gives_the_line_of_the_test_under_pytest() {
    let bench = Bench::new();
    let script = "import numpy, pyopencl as cl, pytest
def test_copy():
    queue = cl.CommandQueue(cl.create_some_context(False))
    buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 100)
    with pytest.raises(cl.LogicError):
        cl.enqueue_copy(queue, buffer, numpy.zeros(100, 'f4'))
";
    bench.write("test_app.py", script);
    let run = bench
        .clwhy()
        .words("-- /usr/bin/python3 -m pytest -q")
        .run();
    run.stdout.has("1 passed");
    assert_eq!(place(&run, "buffer-range"), "test_app.py:6");
    let created = &run.only("buffer-range").related[0].stack[0];
    assert_eq!(created.line, Some(4));
}

#[test]
fn without_debug_information_there_is_a_module_a_symbol_and_advice() {
    let bench = Bench::of("clCreateBuffer(context, 0, 0, NULL, NULL);");
    let run = bench.run(bench.recompile("-g0"));
    let frame = &run.only("zero-size").stack[0];
    assert_eq!(frame.function.as_deref(), Some("main"));
    assert!(frame.module.as_ref().unwrap().ends_with("/main") && frame.offset.is_some());
    run.stderr.has("-g");
}

#[test]
fn a_stripped_programs_fault_is_put_down_to_its_author() {
    let bench = Bench::of("clCreateBuffer(context, 0, 0, NULL, NULL); exit(1);");
    let run = bench.run(bench.recompile("-s"));
    run.stderr.has("send them");
}

const HPP_START: &str = "#define CL_HPP_TARGET_OPENCL_VERSION 300
    #include <CL/opencl.hpp>
    int main() { cl::Context context(CL_DEVICE_TYPE_CPU); cl::CommandQueue queue(context);";

#[test]
fn opencl_hpps_default_context_is_named_and_its_null_events_fold() {
    let source = format!(
        "{HPP_START}
        cl::Buffer stray(CL_MEM_READ_WRITE, 4);
        std::vector<cl::Event> done(1);
        queue.enqueueFillBuffer(stray, 0, 0, 4, nullptr, &done[0]);
        queue.enqueueMarkerWithWaitList(&done); }}"
    );
    let run = run_cpp(&source, "-O0");
    let finding = run.only("context-mismatch");
    finding.help().has("default one");
    assert_eq!(finding.followers.len(), 1);
}

/// The statements start in line 8.
fn run_python(options: &str, statements: &str) -> Run {
    let start = "import numpy as np, pyopencl as cl, pyopencl.array as cla
queue = cl.CommandQueue(cl.create_some_context(False))
program = cl.Program(queue.context, \"\"\"kernel void scale(global float *x, float by) {
    x[get_global_id(0)] *= by;
}\"\"\").build()
scale, two = program.scale, np.float32(2)
floats = cla.to_device(queue, np.arange(600, dtype=np.float32))
";
    let bench = Bench::new();
    bench.write("app.py", format!("{start}{statements}\nqueue.finish()"));
    let mut clwhy = bench.clwhy();
    clwhy.env("PYOPENCL_NO_CACHE", "1").words(options);
    clwhy.words("-- /usr/bin/python3 app.py").run()
}

#[test]
fn help_for_pyopencl_is_in_python_and_comes_before_the_traceback() {
    let run = run_python("", "scale(queue, (600,), (64,), floats.data, two)");
    run.only("uneven-groups").help().has("None");
    let (finding, _) = run.stderr.split_once("Traceback").unwrap();
    finding.has("= help");
}

#[test]
fn numpys_default_types_are_found_in_arrays_and_scalars() {
    let run = run_python(
        "",
        "doubles = cla.to_device(queue, np.linspace(0, 1, 600))
scale(queue, (600,), None, doubles.data, np.int32(3))",
    );
    let helps = String::from_iter(run.alarms().into_iter().map(Explained::help));
    helps.has_all(&["astype(np.float32)", "np.float32(3)"]);
}

#[test]
fn wide_data_that_is_read_whole_and_half_of_narrow_data_are_no_fault() {
    let statements = "doubles = cla.to_device(queue, np.linspace(0, 1, 300))
scale(queue, (600,), None, doubles.data, two)
scale(queue, (300,), None, doubles.data, np.float32(0))
scale(queue, (300,), None, floats.data, two)";
    run_python("", statements).assert_clean();
}

#[test]
fn a_kernels_line_is_found_in_the_script() {
    let run = run_python(
        "--check-kernels",
        "scale(queue, (640,), (64,), floats.data, two)",
    );
    let kernel = run.only("out-of-bounds").kernel.as_ref().unwrap();
    assert_eq!(kernel.likely_at.as_ref().unwrap().line, Some(4));
    run.stderr.has("::: app.py:4:5");
    for words in ["line 2", "kernel source", "accepted", "in kernel"] {
        run.stderr.lacks(words);
    }
}

#[test]
fn what_pyopencl_does_itself_is_not_held_against_the_script() {
    let statements = "assert not hasattr(program, 'optional')
assert cla.cumsum(cla.arange(queue, 1000, dtype=np.int32)).get()[-1] == 499500";
    let run = run_python("--check-kernels --deep", statements);
    run.assert_clean();
    assert!(run.all("query-unavailable").is_empty());
}

#[test]
fn an_attribute_that_is_no_kernel_is_an_error_only_if_the_script_fails() {
    let statements = "part = cl.Program(queue.context, 'kernel void k() {}').compile()
cl.link_program(queue.context, [part]).k
getattr(program, 'optional', None)";
    let run = run_python("", statements);
    run.assert_clean();
    format!("{:?}", run.report).lacks("`_source`");

    let run = run_python("", &format!("{statements}\nprogram.scael"));
    assert_eq!(place(&run, "kernel-name"), "app.py:11");
    run.stderr.has("did you mean `scale`");
}

#[test]
fn the_scripts_line_is_found_above_a_library_that_lets_go_of_the_interpreter() {
    let bench = Bench::new();
    let source = "#include \"prelude.h\"
        void work(void) { open_device(); clCreateBuffer(context, 0, 0, NULL, NULL); }";
    bench.library(bench.write("work.c", source), "-g0 -lOpenCL");
    let company = "threading.Thread(target=threading.Event().wait, daemon=True).start()";
    for threads in ["", company] {
        let script =
            format!("import ctypes, threading\n{threads}\nctypes.CDLL('./libwork.so').work()");
        bench.write("größe.py", &script);
        let run = bench.clwhy().words("/usr/bin/python3 größe.py").run();
        assert_eq!(place(&run, "zero-size"), "größe.py:3", "{threads}");
    }
}
