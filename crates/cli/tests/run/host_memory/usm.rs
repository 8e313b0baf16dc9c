//! Intel's unified shared memory, on both drivers that have it.

use super::{Told, build, wrong_run};
use crate::harness::*;
use clwhy_report::{Finding, Severity};

const DRIVERS: [Driver; 2] = [Driver::Intel, Driver::Pocl7];
const DEFINITIONS: &str = r#"
#include <sys/mman.h>
#define USM(name) ((name##_fn)clGetExtensionFunctionAddressForPlatform(platform, #name))
#define FREE(block) USM(clMemFreeINTEL)(context, block)
#define FREE_WAITING(block) USM(clMemBlockingFreeINTEL)(context, block)
#define ON_DEVICE(context, size) USM(clDeviceMemAllocINTEL)(context, device, NULL, size, 0, NULL)
#define SHARED(context, size) USM(clSharedMemAllocINTEL)(context, device, NULL, size, 0, NULL)
#define ON_HOST(context, size) USM(clHostMemAllocINTEL)(context, NULL, size, 0, NULL)
#define COPY_FROM(block, size) USM(clEnqueueMemcpyINTEL)(queue, CL_TRUE, host, block, size, NO_EVENTS)
#define FILL_UP(block, size, ...) USM(clEnqueueMemFillINTEL)(queue, block, "", 1, size, __VA_ARGS__)
#define POINT(kernel, block) USM(clSetKernelArgMemPointerINTEL)(kernel, 0, block)
#define OTHER_CONTEXT clCreateContext(NULL, 1, &device, NULL, NULL, NULL)
typedef struct { long count; void *data; } View;
#define VIEW(kernel, block) clSetKernelArg(kernel, 0, sizeof(View), &(View){1, block})
static cl_kernel of_view(void) {
    return build_kernel("typedef struct { long count; ulong data; } View; kernel void first(View view) {}", "first");
}"#;

fn bench(driver: Driver, statements: &str) -> Bench {
    build(
        &format!("#include <CL/cl_ext.h>\n{DEFINITIONS}"),
        statements,
    )
    .on(driver)
}

/// The first alarm on each driver, once the near miss has been found clean.
#[track_caller]
fn findings(rule: &str, statements: &str) -> [Finding; 2] {
    DRIVERS.map(|it| {
        wrong_run(&mut bench(it, statements).main(""))
            .first(rule)
            .clone()
    })
}

#[track_caller]
fn trips(rule: &str, statements: &str, facts: &[&str]) {
    for finding in findings(rule, statements) {
        facts
            .iter()
            .fold(Told::of(&finding), |told, it| told.says(it));
    }
}

#[test]
fn a_command_stays_inside_its_block_which_is_named_by_its_kind() {
    for (allocate, command, kind) in [
        ("ON_DEVICE", "COPY_FROM(block + 8, 56 + WRONG)", "device"),
        (
            "SHARED",
            "FILL_UP(block, 64 + WRONG, HELD); finish_unless_wrong()",
            "shared",
        ),
        ("ON_HOST", "FREE(block + WRONG)", "host"),
    ] {
        let program = format!(
            "char *block = {allocate}(context, 64); FILL_UP(block, 64, NO_EVENTS); clFinish(queue);\n{command};"
        );
        trips(
            "svm-range",
            &program,
            &[
                &format!("a {kind} USM block of 64 bytes"),
                "2: allocated here",
            ],
        );
    }
}

#[test]
fn a_freed_block_is_given_to_no_command_and_no_second_free() {
    for command in [
        "COPY_FROM(block, 64)",
        "FILL_UP(block, 64, HELD)",
        "USM(clEnqueueMigrateMemINTEL)(queue, block, 64, CL_MIGRATE_MEM_OBJECT_HOST, HELD)",
        "FREE_WAITING(block)",
        "POINT(kernel, block); clEnqueueTask(queue, kernel, HELD)",
    ] {
        let program = format!(
            "cl_kernel kernel = reader(); hold(); char *block = SHARED(context, MIB);
            if (WRONG) FREE_WAITING(block);
            {command}; finish_unless_wrong();"
        );
        trips(
            "svm-freed",
            &program,
            &["4: cl", "a shared USM block", "3: freed here"],
        );
    }
}

#[test]
fn a_block_that_is_freed_between_its_argument_and_the_launch_is_found() {
    for (kernel, set, place, severity) in [
        ("reader()", "POINT", "as argument 0", Severity::Error),
        ("of_view()", "VIEW", "inside argument 0", Severity::Warning),
    ] {
        // The last value takes the fast path.
        let program = format!(
            "cl_kernel kernel = {kernel}; hold(); void *old = SHARED(context, MIB), *block = SHARED(context, MIB);
            {set}(kernel, old); {set}(kernel, block); FREE(WRONG ? block : old);
            clEnqueueTask(queue, kernel, HELD); finish_unless_wrong();"
        );
        for finding in findings("svm-freed", &program) {
            Told::of(&finding)
                .says("4: clEnqueueTask launches")
                .says(place);
            assert_eq!(finding.severity, severity);
        }
    }
}

#[test]
fn a_block_outlasts_the_kernels_that_have_it() {
    for (kernel, set) in [("reader()", "POINT"), ("of_view()", "VIEW")] {
        let program = format!(
            "cl_kernel kernel = {kernel}; void *block = SHARED(context, 64); {set}(kernel, block);
            clEnqueueTask(queue, kernel, HELD); finish_unless_wrong(); FREE(block);"
        );
        for finding in findings("svm-freed", &program) {
            finding.says(&[
                "a launch of kernel `first` may still use",
                "clMemBlockingFreeINTEL",
            ]);
        }
    }
}

/// Intel's runtime refuses to launch a kernel that has such a list.
#[test]
fn a_listed_block_counts_as_an_argument() {
    for (commands, fact) in [
        (
            "if (WRONG) FREE(block); clEnqueueTask(queue, kernel, HELD); finish_unless_wrong();",
            "in its list of pointers",
        ),
        (
            "clEnqueueTask(queue, kernel, HELD); finish_unless_wrong(); FREE(block);",
            "may still use",
        ),
    ] {
        let program = format!(
            "cl_kernel kernel = reader_of(zeros(4)); void *block = SHARED(context, 64);
            clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL, sizeof block, &block); {commands}"
        );
        wrong_run(&mut bench(Driver::Pocl7, &program).main(""))
            .first("svm-freed")
            .says(&[fact]);
    }
}

/// Intel's runtime may crash on it, with or without clwhy.
#[test]
fn a_blocking_free_needs_no_wait() {
    let program = "cl_kernel kernel = reader(); void *block = SHARED(context, 64);
        POINT(kernel, block); clEnqueueTask(queue, kernel, NO_EVENTS); FREE_WAITING(block);";
    bench(Driver::Pocl7, program).main("").run().assert_clean();
}

#[test]
fn memory_that_takes_a_freed_address_is_no_fault() {
    let program = "cl_kernel kernel = reader(), viewer = of_view();
        for (size_t size = 64; size < 64 * MIB; size *= 4) {
            char *block = SHARED(context, size);
            POINT(kernel, block); clEnqueueTask(queue, kernel, NO_EVENTS); clFinish(queue); FREE(block);
            VIEW(viewer, block + 1); clEnqueueTask(queue, viewer, NO_EVENTS); clFinish(queue);

            char *next = aligned_alloc(128, size); COPY_FROM(next, 64); free(next);
            FREE(SHARED(context, size));
            next = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); COPY_FROM(next, 64); munmap(next, size);
            FREE(SHARED(context, size));
            cl_mem buffer = zeros(size); next = map(queue, buffer, CL_MAP_READ, 0, size); COPY_FROM(next, 64);
            clEnqueueUnmapMemObject(queue, buffer, next, NO_EVENTS); clFinish(queue); clReleaseMemObject(buffer);
        }";
    for driver in DRIVERS {
        bench(driver, program).main("").run().assert_clean();
    }
}

#[test]
fn a_block_serves_only_its_own_context() {
    for command in [
        "COPY_FROM(block, 64)",
        "FREE(block)",
        "cl_kernel kernel = reader(); POINT(kernel, block); clEnqueueTask(queue, kernel, HELD)",
        "cl_kernel kernel = of_view(); VIEW(kernel, block); clEnqueueTask(queue, kernel, HELD)",
    ] {
        let program = format!(
            "cl_context other = OTHER_CONTEXT; void *block = SHARED(WRONG ? other : context, 64);
            COPY_FROM(ON_HOST(other, 64), 64); hold(); {command}; finish_unless_wrong();"
        );
        trips(
            "svm-context",
            &program,
            &["a shared USM block of 64 bytes that another context allocated"],
        );
    }
}

#[test]
fn blocks_that_a_loop_drops_are_a_leak() {
    let program = "TIMES(200) { void *block = ON_DEVICE(context, 64); FILL_UP(block, 64, NO_EVENTS); clFinish(queue); if (MENDED) FREE(block); }";
    for finding in findings("leak", program) {
        finding.says(&["200 device USM blocks", "clMemFreeINTEL"]);
    }
}
