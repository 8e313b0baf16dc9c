//! The finding is at the user's line, whichever binding lies between it and the call.

use crate::harness::{Bench, Run};

/// The file's name and the line of the one finding.
fn place(run: &Run, rule: &str) -> String {
    let frame = &run.only(rule).stack[0];
    let file = frame.file.as_deref().unwrap_or_default();
    let name = file.rsplit('/').next().unwrap();
    format!("{name}:{}", frame.line.unwrap_or_default())
}

fn run_cpp(source: &str, optimization: &str) -> Run {
    let bench = Bench::new();
    let source = bench.write("app.cpp", source);
    bench.run(bench.compile(&source, "app", &[optimization, "-lOpenCL"]))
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
    let pytest = ["--", "/usr/bin/python3", "-m", "pytest", "-q"];
    let run = bench.finish(bench.clwhy().args(pytest));
    assert!(
        run.stdout.contains("1 passed"),
        "{}{}",
        run.stdout,
        run.stderr
    );
    assert_eq!(place(&run, "buffer-range"), "test_app.py:6");
    let created = &run.only("buffer-range").related[0].stack[0];
    assert_eq!(created.line, Some(4));
}

#[test]
fn without_debug_information_there_is_a_module_a_symbol_and_advice() {
    let bench = Bench::new();
    bench.statements("clCreateBuffer(context, 0, 0, NULL, NULL);");
    let flags = ["-g0", "-include", "main.h", "-lOpenCL"];
    let run = bench.run(bench.compile(&bench.path("main.c"), "plain", &flags));
    let frame = &run.only("zero-size").stack[0];
    assert_eq!(frame.function.as_deref(), Some("main"));
    assert!(frame.module.as_ref().unwrap().ends_with("/plain") && frame.offset.is_some());
    assert!(run.stderr.contains("-g"), "{}", run.stderr);
}
