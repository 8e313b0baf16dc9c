//! OpenCL 3.1, and the ways to set an argument that only newer drivers have.

use crate::harness::*;

const DEFINITIONS: &str = r#"
#define FETCH(type, name, ...) type (*name)(__VA_ARGS__) = clGetExtensionFunctionAddressForPlatform(platform, #name)
#define ADD "kernel void add(global int *a, int n) { int i = get_global_id(0); a[i + (a[i] < 0)] += n; }"
static cl_mem addressable(size_t size) {
    return clCreateBufferWithProperties(context, (cl_mem_properties[]){0x5000, CL_TRUE, 0}, CL_MEM_COPY_HOST_PTR, size, host, NULL);
}
static cl_ulong address_of(cl_mem buffer) {
    cl_ulong address;
    must(clGetMemObjectInfo(buffer, 0x5001, sizeof address, &address, NULL), "the address");
    return address;
}"#;

const MODES: [&str; 4] = [
    "",
    "--check-kernels",
    "--check-kernels --deep",
    "--check-values",
];

fn assert_clean_and_checked(bench: &Bench, expected: &str) {
    for options in MODES {
        let run = bench.main(options).run();
        run.assert_clean();
        assert_eq!(run.stdout, expected, "{options}");
        if !options.is_empty() {
            run.stderr.has("checked 1 of 1 kernel");
        }
    }
}

fn with_addresses(statements: &str) -> Bench {
    let fetch = "FETCH(cl_int, clSetKernelArgDevicePointerEXT, cl_kernel, cl_uint, cl_ulong);";
    Bench::with(DEFINITIONS, &format!("{fetch} {statements}")).on(Driver::Pocl7)
}

#[test]
fn a_device_address_takes_the_place_of_the_buffer_that_was_set_before() {
    let bench = with_addresses(
        r#"cl_mem old = ints(32), kept = ints(32), new = addressable(128);
        cl_kernel k = prepare(build(ADD), "add", kept, 1);
        TIMES(12) enqueue(k, 16, 16);
        ARG(k, 0, old); clReleaseMemObject(old);
        must(clSetKernelArgDevicePointerEXT(k, 0, address_of(new) + 64), "the address");
        TIMES(20) enqueue(k, 16, 16);
        SAY(element(kept, 0)); SAY(element(new, 15)); SAY(element(new, 16));"#,
    );
    assert_clean_and_checked(&bench, "12 0 20 ");
}

#[test]
fn a_kernel_is_held_to_the_buffer_behind_a_device_address() {
    let bench = with_addresses(
        r#"cl_mem buffer = addressable(128); cl_kernel k = prepare(build(ADD), "add", buffer, 1);
        clSetKernelArgDevicePointerEXT(k, 0, address_of(buffer) + (WRONG ? 68 : 64)); launch(k, 16, 16); SAY(element(buffer, 31));"#,
    );
    assert_clean_and_checked(&bench, "1 ");
    let run = bench.main("--check-kernels").env("WRONG", "1").run();
    run.first("out-of-bounds")
        .says(&["index 32, but it has 32 elements"]);
    let run = bench.main("--capture saved").run();
    run.stderr.has("device address");
}

#[test]
fn a_device_address_ends_with_its_buffer() {
    let bench = with_addresses(
        r#"cl_mem buffer = addressable(128); cl_kernel k = prepare(build(ADD), "add", ints(16), 1);
        clSetKernelArgDevicePointerEXT(k, 0, address_of(buffer) + 64);
        if (WRONG) clReleaseMemObject(buffer);
        launch(k, 16, 16);"#,
    );
    bench.main("").run().assert_clean();
    let run = bench.main("").env("WRONG", "1").run();
    run.first("argument-released")
        .says(&["a buffer that was already released", "argument 0"]);
}

#[test]
fn an_ordinary_buffer_has_no_device_address() {
    let bench = with_addresses(
        "cl_ulong address; clGetMemObjectInfo(ints(16), 0x5001, sizeof address, &address, NULL);",
    );
    let run = bench.main("").run();
    run.first("query-unavailable")
        .says(&["CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT"]);
}

#[test]
fn handles_and_pointers_are_sent_to_their_own_setters() {
    let usm = r#"FETCH(void *, clDeviceMemAllocINTEL, cl_context, cl_device_id, void *, size_t, cl_uint, cl_int *);
        FETCH(cl_int, clSetKernelArgMemPointerINTEL, cl_kernel, cl_uint, void *);
        void *block = clDeviceMemAllocINTEL(context, device, NULL, 128, 0, NULL);"#;
    let (handle, kind) = ("svm-pointer", "argument-kind");
    for (statement, rule, fact) in [
        (
            "clSetKernelArgMemPointerINTEL(k, 0, buffer)",
            handle,
            "handle of a buffer",
        ),
        (
            "clSetKernelArgSVMPointer(k, 0, buffer)",
            handle,
            "handle of a buffer",
        ),
        (
            "clSetKernelArgDevicePointerEXT(k, 0, (cl_ulong)buffer)",
            handle,
            "handle of a buffer",
        ),
        (
            "ARG(k, 0, block)",
            kind,
            "USM pointer with clSetKernelArgMemPointerINTEL",
        ),
        (
            "ARG(k, 0, address_of(buffer))",
            kind,
            "address with clSetKernelArgDevicePointerEXT",
        ),
    ] {
        let bench = with_addresses(&format!(
            r#"{usm} cl_mem buffer = addressable(128); cl_kernel k = prepare(build(ADD), "add", buffer, 1); {statement};"#
        ));
        bench.main("").run().first(rule).says(&[fact]);
    }
}

#[test]
fn a_language_that_is_too_new_gets_the_newest_that_there_is() {
    let bench = with_addresses(
        r#"clBuildProgram(from_source(ADD), 1, &device, "-cl-std=CL3.1", NULL, NULL);"#,
    );
    let run = bench.main("").run();
    run.only("build-options").says(&["pass -cl-std=CL3.0"]);
}

#[test]
fn a_kernel_is_checked_within_each_kind_of_unified_memory() {
    let statements = r#"FETCH(void *, clDeviceMemAllocINTEL, cl_context, cl_device_id, void *, size_t, cl_uint, cl_int *);
        FETCH(void *, clHostMemAllocINTEL, cl_context, void *, size_t, cl_uint, cl_int *);
        FETCH(cl_int, clSetKernelArgMemPointerINTEL, cl_kernel, cl_uint, void *);
        FETCH(cl_int, clEnqueueMemcpyINTEL, cl_command_queue, cl_bool, void *, void *, size_t, cl_uint, void *, void *);
        cl_kernel k = prepare(build(ADD), "add", ints(16), 1);
        int *blocks[] = {clDeviceMemAllocINTEL(context, device, NULL, 128, 0, NULL), clHostMemAllocINTEL(context, NULL, 128, 0, NULL)}, last;
        for (int b = 0; b < 2; b++) {
            clEnqueueMemcpyINTEL(queue, CL_TRUE, blocks[b], host, 128, NO_EVENTS);
            clSetKernelArgMemPointerINTEL(k, 0, blocks[b] + 16 + WRONG);
            TIMES(WRONG ? 1 : 12) enqueue(k, 16, 16);
            clEnqueueMemcpyINTEL(queue, CL_TRUE, &last, blocks[b] + 31, 4, NO_EVENTS); SAY(last);
        }"#;
    for driver in [Driver::Intel, Driver::Pocl7] {
        let bench = Bench::with(DEFINITIONS, statements).on(driver);
        assert_clean_and_checked(&bench, "12 12 ");
        let run = bench.main("--check-kernels").env("WRONG", "1").run();
        run.first("out-of-bounds")
            .says(&["index 32, but it has 32 elements"]);
        bench
            .main("--capture saved --launches 2")
            .run()
            .assert_clean();
        bench.tool("replay saved/add-2").succeed();
    }
}

/// A loader's lookup, with functions that go straight to the driver.
const VENDOR: &str = r#"#include "prelude.h"
#define TABLE(object) (*(cl_icd_dispatch **)object)
static cl_int set(cl_kernel k, cl_uint index, cl_mem buffer) { return TABLE(k)->clSetKernelArg(k, index, sizeof buffer, &buffer); }
static cl_int devices(cl_platform_id p, cl_uint source, void *display, cl_uint set, cl_uint room, cl_device_id *list, cl_uint *count) {
    return TABLE(p)->clGetDeviceIDs(p, CL_DEVICE_TYPE_ALL, room, list, count);
}
void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name) { return strstr(name, "Arg") ? (void *)set : (void *)devices; }"#;

fn with_vendor(bench: &Bench, options: &str) -> Run {
    let vendor = bench.library(bench.write("vendor.c", VENDOR), "");
    bench.main(options).env("LD_PRELOAD", vendor).run()
}

#[test]
fn an_unknown_way_to_set_an_argument_leaves_the_kernel_unchecked_and_its_results_right() {
    let bench = Bench::with(
        DEFINITIONS,
        r#"FETCH(cl_int, clSetKernelArgBufferACME, cl_kernel, cl_uint, cl_mem);
        cl_mem old = ints(16), new = ints(16); cl_kernel k = prepare(build(ADD), "add", old, 1);
        TIMES(12) enqueue(k, 16, 16);
        clSetKernelArgBufferACME(k, 0, new); TIMES(3) enqueue(k, 16, 16);
        SAY(element(old, 0)); clReleaseMemObject(old); enqueue(k, 16, 16); SAY(element(new, 0));"#,
    );
    for options in MODES {
        let run = with_vendor(&bench, options);
        assert_eq!(
            (run.status, &run.stdout[..]),
            (0, "12 4 "),
            "{}",
            run.stderr
        );
        assert!(run.all("argument-released").is_empty());
        if !options.is_empty() {
            run.first("unchecked-kernel")
                .says(&["clSetKernelArgBufferACME"]);
        }
    }
}

#[test]
fn a_device_may_come_from_a_media_adapter() {
    let bench = Bench::new();
    let source = r#"#include "prelude.h"
        int main(void) { clGetPlatformIDs(1, &platform, NULL);
        cl_int (*find)() = clGetExtensionFunctionAddressForPlatform(platform, "clGetDeviceIDsFromVA_APIMediaAdapterINTEL");
        find(platform, 0, NULL, 0, 1, &device, NULL); return clReleaseContext(clCreateContext(NULL, 1, &device, NULL, NULL, NULL)); }"#;
    bench.build("main.c", source, "-lOpenCL");
    with_vendor(&bench, "").assert_clean();
}

fn on_3_1(statements: &str) -> Bench {
    Bench::with(DEFINITIONS, statements).on(Driver::Intel)
}

#[test]
fn the_call_of_3_1_has_the_checks_of_a_launch() {
    // Debian's loader lacks it. This one has only what it takes for clwhy to see a loader.
    // Intel's runtime lacks it too, and has only the extension's form.
    const LOADER: &str = r#"#include "prelude.h"
        #define OF_EXTENSION (*(cl_icd_dispatch **)queue)->clGetExtensionFunctionAddress("clGetKernelSuggestedLocalWorkSizeKHR")
        cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *list, cl_uint *count) { return NEXT(clGetPlatformIDs)(room, list, count); }
        cl_int clGetKernelSuggestedLocalWorkSize(cl_int (***queue)(), void *kernel, cl_uint count, void *offset, void *global, void *local) {
            cl_int (*function)() = getenv("DISPATCHED") ? (*queue)[149] : OF_EXTENSION;
            return function(queue, kernel, count, offset, global, local); }"#;
    let bench = on_3_1(
        r#"cl_int (*clGetKernelSuggestedLocalWorkSize)() = dlsym(RTLD_DEFAULT, "clGetKernelSuggestedLocalWorkSize");
        size_t group = 0; cl_kernel k = prepare(build(ADD), "add", ints(64), 1);
        SAY(clGetKernelSuggestedLocalWorkSize(queue, k, WRONG ? 4 : 1, NULL, (size_t[4]){64, 1, 1, 1}, &group)); SAY(group && 64 % group == 0);"#,
    );
    let loader = [(
        "LD_PRELOAD",
        bench.library(bench.write("loader.c", LOADER), ""),
    )];
    let run = bench.main("").envs(loader.clone()).run();
    run.assert_clean();
    assert_eq!(run.stdout, "0 1 ");
    let run = bench
        .main("")
        .envs(loader.clone())
        .env("DISPATCHED", "1")
        .run();
    run.first("unsupported-feature")
        .says(&["this function", "KHR"]);
    let run = bench.main("").envs(loader).env("WRONG", "1").run();
    assert_eq!(
        run.only("work-dimensions").call.as_deref(),
        Some("clGetKernelSuggestedLocalWorkSize")
    );
}

#[test]
fn the_queries_of_3_1_are_known_by_name_and_size() {
    let bench = on_3_1(
        "cl_ulong small; clGetDeviceInfo(device, 0x106A, sizeof small, &small, NULL);
        must(clGetDeviceInfo(device, 0x1073, sizeof small, &small, NULL), \"the capabilities\");",
    );
    let run = bench.main("--log calls").run();
    run.only("query-size")
        .says(&["CL_DEVICE_UUID", "16", "cl_uchar[CL_UUID_SIZE]"]);
    bench
        .read("calls")
        .has("CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT");
    let profile = bench.tool("devices --json -").succeed();
    profile.has("CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES");
    assert!(!profile.contains("UID") && profile.contains("CL_DEVICE_MAX_WORK_ITEM_SIZES"));
}

#[test]
fn local_memory_may_be_empty_from_3_1_on() {
    let bench = on_3_1(
        r#"cl_mem out = ints(16); cl_kernel k = build_kernel("kernel void k(global int *a, int n, local int *spare) { int i = get_global_id(0); a[i + a[i]] = n ? spare[i] : 7; }", "k");
        ARG(k, 0, out); ARG(k, 1, 0); if (clSetKernelArg(k, 2, 0, NULL)) return 0;
        launch(k, 16, 16); SAY(element(out, 3));"#,
    );
    assert_clean_and_checked(&bench, "7 ");
    bench.on(Driver::Usual).main("").run().only("argument-size");
}
