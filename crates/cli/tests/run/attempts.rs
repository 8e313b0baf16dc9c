//! Failures that a program risks on purpose, and what is and is not put down to a failure.

use crate::harness::*;
use clwhy_report::Severity::{self, Error, Warning};

const EMPTY: &str = "cl_mem none = clCreateBuffer(context, 0, 0, NULL, NULL);";
const BAD_BUILD: &str = r#"const char *source = "kernel void k(void) { feature(); }"; cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL); clBuildProgram(program, 0, NULL, "", NULL, NULL);"#;

fn alarms(run: &Run) -> Vec<(&str, Severity)> {
    let alarms = run.alarms().into_iter();
    alarms.map(|it| (&*it.rule, it.severity)).collect()
}

fn write(buffer: &str) -> String {
    format!("clEnqueueWriteBuffer(queue, {buffer}, CL_TRUE, 0, 4, host, 0, NULL, NULL);")
}

#[test]
fn a_failed_creation_build_or_query_whose_result_goes_unused_is_a_warning() {
    let run = run(&format!(
        "{EMPTY} clReleaseMemObject(none);
        {BAD_BUILD} clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof host, host, NULL); clReleaseProgram(program);
        clGetDeviceInfo(device, CL_DEVICE_NAME, 1, host, NULL);"
    ));
    let expected = ["zero-size", "build-failed", "query-size"].map(|it| (it, Warning));
    assert_eq!((alarms(&run), run.status), (expected.into(), 0));
    run.stderr.lacks("error[").lacks("driver accepts");
}

#[test]
fn it_is_an_error_once_its_result_is_used_or_the_program_fails() {
    for (statements, rule, status) in [
        (format!("{EMPTY} {}", write("none")), "zero-size", 1),
        (
            format!("{BAD_BUILD} clCreateKernel(program, \"k\", NULL);"),
            "build-failed",
            1,
        ),
        (format!("{EMPTY} exit(3);"), "zero-size", 3),
    ] {
        let run = run(&statements);
        assert_eq!((alarms(&run), run.status), (vec![(rule, Error)], status));
        run.stderr.has("error[");
        run.only(rule).notes().lacks("trying");
    }
}

#[test]
fn a_refused_command_and_a_query_with_a_stray_handle_are_no_attempts() {
    let run = run("cl_mem buffer = clCreateBuffer(context, 0, 2, NULL, NULL);
        clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 4, host, 0, NULL, NULL);
        clGetKernelInfo((cl_kernel)buffer, CL_KERNEL_NUM_ARGS, 0, NULL, NULL);");
    assert_eq!(
        alarms(&run),
        [("buffer-range", Error), ("wrong-handle-kind", Error)]
    );
}

#[test]
fn a_warning_that_was_shown_is_said_to_have_become_an_error() {
    let bench = Bench::of(&format!("{EMPTY} getchar(); exit(3);"));
    let run = bench
        .main("")
        .run_while(|job| job.wait_for("warning[zero-size]"));
    run.stderr
        .has("then: the warning above has turned out to be error[zero-size] at main.c:2\n");
    assert_eq!(run.status, 3);
}

#[test]
fn a_null_is_a_finding_of_its_own_once_the_program_has_got_past_a_failure() {
    let start =
        format!("{EMPTY}\ncl_mem other = clCreateBuffer(context, 0, 4, NULL, NULL), unset = NULL;");
    let (other, unset) = (write("other"), write("unset"));
    let past = run(&format!("{start} {other}\n{unset}\n{unset}"));
    assert_eq!(
        alarms(&past),
        [("zero-size", Warning), ("null-handle", Error)]
    );
    let null = past.alarms()[1];
    assert_eq!(null.related[0].stack[0].line, Some(2));
    assert_eq!(null.followers.len(), 1);

    let unaware = run(&format!("{start} {0}\n{other}\n{0}", write("none")));
    assert_eq!(unaware.only("zero-size").followers.len(), 2);
}

#[test]
fn what_an_exception_leaves_unfinished_folds_under_the_failure_that_threw_it() {
    let bench = Bench::new();
    let source = r#"#define CL_HPP_TARGET_OPENCL_VERSION 300
        #define CL_HPP_ENABLE_EXCEPTIONS
        #include <CL/opencl.hpp>
        int main(int count, char **) {
            cl::Context context(CL_DEVICE_TYPE_ALL); cl::CommandQueue queue(context);
            cl::UserEvent gate(context); std::vector<cl::Event> gates{gate};
            cl::Buffer buffer(context, CL_MEM_READ_WRITE, 4096);
            try {
                cl::Buffer mapped(context, CL_MEM_READ_WRITE, 64);
                queue.enqueueFillBuffer(mapped, 0, 0, 64);
                queue.enqueueMapBuffer(mapped, CL_TRUE, CL_MAP_WRITE, 0, 64);
                std::vector<char> values(4096);
                queue.enqueueWriteBuffer(buffer, CL_FALSE, 0, 4096, values.data(), &gates);
                if (count == 1) cl::Buffer empty(context, CL_MEM_READ_WRITE, 0);
            } catch (cl::Error &) {}
            gate.setStatus(CL_COMPLETE); queue.finish();
        }"#;
    let program = bench.build("app.cpp", source, "-lOpenCL");
    let thrown = bench.run(&program);
    assert_eq!(alarms(&thrown), vec![("zero-size", Warning)]);
    assert_eq!(thrown.status, 0);
    let followers = thrown.alarms()[0].followers.iter();
    assert_eq!(
        Vec::from_iter(followers.flat_map(|it| it.message.as_deref())),
        ["host-memory-freed", "never-unmapped"]
            .map(|it| format!("was left unfinished by the cleanup ({it})"))
    );
    let plain = bench.clwhy().words("./app no-throw").run();
    assert_eq!(
        alarms(&plain),
        [("host-memory-freed", Error), ("never-unmapped", Warning)]
    );
}
