//! Vectors and arrays, whose memory comes and goes out of the user's sight.

use super::*;

#[test]
fn a_vector_is_followed_as_it_is_sized_grown_and_destroyed() {
    let bench = Bench::new();
    let source = r#"#define CL_HPP_TARGET_OPENCL_VERSION 300
        #include <CL/opencl.hpp>
        #include <unistd.h>
        int main() {
            bool wrong = getenv("WRONG");
            auto queue = cl::CommandQueue::getDefault();
            cl::UserEvent gate(cl::Context::getDefault());
            std::vector<cl::Event> held{gate};
            if (!wrong) gate.setStatus(CL_COMPLETE);
            std::vector<float> growing(100), small(wrong ? 99 : 100), moved;
            cl::Buffer buffer(CL_MEM_COPY_HOST_PTR, 400, small.data());
            queue.enqueueWriteBuffer(buffer, !wrong, 0, 400, growing.data(), &held);
            growing.push_back(1);
            {
                std::vector<float> brief(100);
                queue.enqueueWriteBuffer(buffer, CL_FALSE, 0, 400, brief.data());
                if (!wrong) moved = std::move(brief);
            }
            if (wrong) _exit(0);
            queue.finish();
        }"#;
    let program = bench.build("app.cpp", source, "-lOpenCL");
    let run = wrong_run(bench.clwhy().arg(program));
    let [sized, grown, destroyed] = run.alarms()[..] else {
        panic!("{}", run.stderr);
    };
    Told::of(sized).says("11: clCreateBuffer takes 400 bytes from a heap block of 396 bytes");
    Told::of(grown)
        .says("12: clEnqueueWriteBuffer")
        .says("13: freed here");
    Told::of(destroyed)
        .says("16: clEnqueueWriteBuffer")
        .says("18: freed here");
}

#[test]
fn a_numpy_array_must_stay_as_it_is_while_its_copy_is_pending() {
    let bench = Bench::new();
    let script = "import os, numpy, pyopencl as cl
queue = cl.CommandQueue(cl.create_some_context(False))
values = numpy.zeros(10000, 'f4')
buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, values.nbytes)
for size in 10, 1000, 10000:
    cl.enqueue_copy(queue, buffer, numpy.ones(size, 'f4'), is_blocking=False)
    lent = cl.Buffer(queue.context, cl.mem_flags.USE_HOST_PTR, hostbuf=numpy.ones(size, 'f4'))
    cl.enqueue_copy(queue, buffer, lent).wait()
copy = cl.enqueue_copy(queue, buffer, values, is_blocking=False)
if 'WRONG' not in os.environ: copy.wait()
values[5000] = 1
copy.wait()
last = cl.enqueue_copy(queue, values, buffer, is_blocking=False)
";
    let script = bench.write("app.py", script);
    let run = wrong_run(bench.clwhy().arg("/usr/bin/python3").arg(script));
    Told::of(run.only("host-memory-changed"))
        .says("9: clEnqueueWriteBuffer")
        .says("12: the memory was changed");
}
