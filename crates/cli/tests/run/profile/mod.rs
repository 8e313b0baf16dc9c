//! `clwhy profile`. In each program the habit in question takes most of the run, on any machine.

mod host;
mod launches;
mod outputs;

use crate::harness::*;
use std::process::Command;

/// `REPEAT` goes on for 30 rounds and some seconds at least, unless the program only warms the cache.
const DEFINITIONS: &str = r#"
static double seconds(void) { struct timespec it; clock_gettime(CLOCK_MONOTONIC, &it); return it.tv_sec + it.tv_nsec / 1e9; }
static long rounds;
#define REPEAT for (double end = seconds() + 3; getenv("ONCE") ? rounds < 1 : rounds < 30 || seconds() < end; rounds++)
#define SEND(buffer, size, from) must(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, size, from, NO_EVENTS), "the write")
#define FETCH(buffer, size, to) must(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, to, NO_EVENTS), "the read")
static cl_mem varied(size_t count) {
    float *values = malloc(4 * count);
    for (size_t i = 0; i < count; i++) values[i] = i % 997 / 997.0f;
    return new_buffer(CL_MEM_COPY_HOST_PTR, 4 * count, values);
}
static cl_kernel between(cl_program program, cl_mem in, cl_mem out, int n) {
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    ARG(kernel, 0, in), ARG(kernel, 1, out), ARG(kernel, 2, n);
    return kernel;
}
"#;

/// A program with a slow habit if WRONG is set, and with a near miss otherwise.
struct Program(Bench);

impl Program {
    fn of(statements: &str) -> Self {
        Self(Bench::with(DEFINITIONS, statements))
    }

    /// The driver has its kernels in its cache by the time that this runs.
    fn command(&self, is_slow: bool, options: &str) -> Command {
        let variables = is_slow.then_some(("WRONG", "1"));
        self.0
            .command("./main")
            .envs(variables)
            .env("ONCE", "1")
            .succeed();
        let mut command = self.0.tool("profile --json report.json");
        command.envs(variables).words(options).words("-- ./main");
        command
    }

    /// On a device that this layer imitates.
    fn on(&self, layer: &str, is_slow: bool) -> Run {
        let library = self.0.library(self.0.write("device.c", layer), "");
        let mut command = self.command(is_slow, "");
        command
            .env("OPENCL_LAYERS", library)
            .env("POCL_MAX_PTHREAD_COUNT", "8")
            .run()
    }

    fn slow(&self) -> Run {
        self.command(true, "").run()
    }

    #[track_caller]
    fn assert_near_miss_lacks(&self, rule: &str) -> Run {
        let run = self.command(false, "").run();
        assert!(run.all(rule).is_empty(), "{}", run.stderr);
        run
    }
}
