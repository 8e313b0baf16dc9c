//! The probe's `malloc` beside other allocators, and in programs that know nothing of OpenCL.

use super::*;

const ALLOCATORS: [&str; 2] = ["libjemalloc.so.2", "libtcmalloc_minimal.so.4"];
const CHANGE: &str = "char *p = realloc(calloc(1, 8), 4096), *aligned;
    if (posix_memalign((void **)&aligned, 4096, 100) || (size_t)aligned % 4096 || malloc_usable_size(p) < 4096) return 9;
    memset(p, 0, 4096);
    clEnqueueWriteBuffer(queue, zeros(4096), CL_FALSE, 0, 4096, p, NO_EVENTS);
    p[0] = 1;
    clFinish(queue);
    free(p); free(aligned);";

#[track_caller]
fn preloading(allocator: &str, clwhy: &mut Command) -> Run {
    let run = clwhy.env("LD_PRELOAD", allocator).run();
    let is_missing = run.stderr.contains("cannot be preloaded");
    assert!(!is_missing, "scripts/setup --tests installs {allocator}");
    run
}
#[test]
fn a_preloaded_allocator_keeps_the_heap_and_the_other_checks_go_on() {
    let bench = Bench::of(CHANGE);
    for allocator in ALLOCATORS {
        let run = preloading(allocator, &mut bench.main("--error-exitcode 0"));
        run.only("host-memory-changed");
        assert_eq!(run.status, 0);
    }
}

#[test]
fn the_heap_is_checked_under_jemalloc_and_tcmalloc() {
    let bench = Bench::new();
    let source = r#"#include "prelude.h"
        #include <vector>
        int main(int, char **words) {
            open_device();
            cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 1024, host, NULL);
            auto read = [&](void *into) { clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 104, into, 0, NULL, NULL); };
            // Each block takes the place of a smaller one that was freed in another way.
            free(malloc(100));
            read(std::vector<char>(104).data());
            delete[] new char[100];
            read(malloc(104));
            if (words[1][0] == 'm') read(malloc(100));
            if (words[1][0] == 'n') read(std::vector<char>(100).data());
            if (words[1][0] != 'f') return 0;
            cl_event gate = clCreateUserEvent(context, NULL);
            clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 1024, std::vector<char>(1024).data(), 1, &gate, NULL);
            clSetUserEventStatus(gate, CL_COMPLETE);
            clFinish(queue);
        }"#;
    let program = bench.build("heap.cpp", source, "-lOpenCL");
    for allocator in ALLOCATORS {
        let run = |fault| preloading(allocator, bench.clwhy().arg(&program).arg(fault));
        let clean = run("-");
        clean.assert_clean();
        assert_eq!(clean.report.checks_off, []);
        run("malloc").only("host-overflow");
        run("new").only("host-overflow");
        run("free").only("host-memory-freed");
    }
}

#[test]
fn address_sanitizer_keeps_the_heap_and_its_own_stacks() {
    let bench = Bench::of(&format!("{CHANGE} return p[0];"));
    let run = bench.run(bench.recompile("-fsanitize=address"));
    run.only("host-memory-changed");
    let (_, freed) = run.stderr.split_once("freed by thread").expect(&run.stderr);
    freed.lines().nth(2).unwrap().has(" in main ");
}

#[test]
fn a_programs_own_malloc_is_left_alone() {
    let own = "void *__libc_malloc(size_t); void __libc_free(void *);
        void *malloc(size_t size) { return __libc_malloc(size); }
        void free(void *p) { __libc_free(p); }";
    // The block from `calloc` is freed unseen, and its place goes to a larger one.
    let program = "cl_mem buffer = zeros(104); free(calloc(1, 100));
        clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 104, malloc(104), NO_EVENTS);";
    passes_with(own, program);
}

#[test]
fn a_shell_and_a_compiler_work_under_it_and_so_does_the_position_dependent_program_that_they_make()
{
    let bench = Bench::of(
        "void *(*volatile allocate)(size_t) = malloc;
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 104, allocate(100), NULL);",
    );
    let script =
        format!("cc -g -fno-pie -no-pie -I '{HEADERS}' -include main.h main.c -lOpenCL && ./a.out");
    let run = bench.clwhy().args(["--", "bash", "-c", &script]).run();
    Told::of(run.only("host-overflow")).says("3: allocated here, with 100 bytes");
}
