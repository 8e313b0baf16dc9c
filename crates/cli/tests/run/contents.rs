//! Reads of memory that nothing has written, and correct programs that look like them.

use crate::harness::*;
use clwhy_report::Finding;

const SETUP: &str = "cl_kernel copy = build_kernel(COPY, \"k\"); cl_mem a, b, c;";

/// Each case is one line of one program, and starts with three new buffers of 1024 bytes.
fn run_cases<'a>(cases: impl IntoIterator<Item = &'a str>) -> Run {
    let case = |text: &str| {
        let text = text.replace('\n', " ");
        format!(
            "{{ a = BUFFER(1024), b = BUFFER(1024), c = BUFFER(1024); {text} clFinish(queue); }}\n"
        )
    };
    let cases: String = cases.into_iter().map(case).collect();
    Bench::of(&format!("{SETUP}\n{cases}")).main("").run()
}

fn case_of(finding: &Finding) -> usize {
    finding.line_in_main().expect("a line of main") as usize - 3
}

/// Each case must have one warning, of this rule and with these words.
#[track_caller]
fn assert_each_trips(rule: &str, cases: &[(&str, &str)]) {
    let run = run_cases(cases.iter().map(|it| it.0));
    for (number, (case, words)) in cases.iter().enumerate() {
        let mut found = run.alarms();
        found.retain(|it| case_of(it) == number);
        let says = |it: &Finding| it.rule == rule && it.json().contains(words);
        assert!(
            matches!(found[..], [it] if says(it)),
            "{case}\nlacks: {words}\n{}",
            run.stderr
        );
    }
}

#[test]
fn a_transfer_of_unwritten_bytes_is_reported() {
    assert_each_trips("unwritten-read", &[
        ("put(a, 0, 1024); get(b, 0, 1024);", "none of the buffer's 1024 bytes"),
        ("put(a, 0, 512); get(a, 512, 512);", "only bytes 0..512 have been written"),
        ("put(a, 0, 512); put(a, 0, 512); get(a, 0, 1024);", "only a part has been written"),
        ("for (int i = 0; i < 100; i++) put(a, 8 * i, 4); get(a, 4, 4);", "0..4, 8..12"),
        ("put(a, 0, 256); get(a, 0, 1024);", "multiply it by 4"),
        ("put(a, 0, 1024); clEnqueueCopyBuffer(queue, b, c, 0, 0, 64, 0, NULL, NULL); get(c, 0, 64);", "reads bytes 0..64"),
        ("map_and_unmap(a, CL_MAP_READ, 128);", "maps bytes 0..128"),
        ("put(part_of(a, 0, 512), 0, 512); get(part_of(a, 512, 512), 0, 16);", "of a sub-buffer"),
        ("put(b, 0, 1024); apply(copy, b, part_of(a, 0, 512), 128); get(a, 512, 8);", "bytes 512..520"),
        ("put(a, 0, 1024); apply(copy, a, b, 256); apply(build_kernel(KERNEL(\"in[i] = 1;\"), \"k\"), b, c, 0); get(c, 0, 8);", "which does not use it"),
        ("clEnqueueWriteBufferRect(queue, a, 1, SIZES(0, 0, 0), SIZES(0, 0, 0), SIZES(32, 8, 1), 64, 0, 0, 0, host, 0, NULL, NULL);
          clEnqueueReadBufferRect(queue, a, 1, SIZES(32, 0, 0), SIZES(0, 0, 0), SIZES(32, 8, 1), 64, 0, 0, 0, host, 0, NULL, NULL);", "a rectangle within bytes 32..512"),
        ("a = flat_image(16, 16, NULL); clEnqueueWriteImage(queue, a, 1, SIZES(0, 0, 0), SIZES(8, 16, 1), 0, 0, host, 0, NULL, NULL);
          clEnqueueReadImage(queue, a, 1, SIZES(8, 0, 0), SIZES(8, 16, 1), 0, 0, host, 0, NULL, NULL);", "at {8, 0, 0} of a 2D image"),
        ("char *p = clSVMAlloc(context, 0, 1024, 0); clEnqueueSVMMemcpy(queue, 1, p, host, 64, 0, NULL, NULL);
          clEnqueueSVMMemcpy(queue, 1, host, p + 64, 64, 0, NULL, NULL); clSVMFree(context, p);", "bytes 64..128 of an SVM block"),
    ]);
}

#[test]
fn a_kernel_that_must_read_unwritten_bytes_is_reported() {
    assert_each_trips("unwritten-input", &[
        ("apply(copy, a, b, 256); get(b, 0, 1024);", "`global float *in`"),
        ("put(a, 0, 1024); apply(build_kernel(KERNEL(\"out[i] += in[i];\"), \"k\"), a, b, 0);", "out[i] += in[i];"),
        ("put(a, 0, 256); apply(copy, a, b, 256);", "multiply it by 4"),
        ("put(a, 0, 512); apply(copy, a, b, 256);", "work-item 128 reads bytes 512..516"),
        ("apply(build_kernel(TILED, \"k\"), a, b, 16);", "tile[i % 64] = in[i]"),
        ("put(a, 512, 512); apply(copy, a, b, 256);", "work-item 0 reads bytes 0..4"),
        ("put(a, 0, 400); for (int n = 100; n <= 200; n += 100) apply(copy, a, b, n);", "only bytes 0..400"),
        ("put(part_of(a, 0, 512), 0, 512); apply(copy, part_of(a, 512, 512), b, 128);", "sub-buffer's 512 bytes"),
        ("apply(copy, a, b, 0); apply(copy, a, c, 256);", "which only reads it"),
        ("apply(build_kernel(\"kernel void k(read_only image2d_t in, global float4 *out, int n) { *out = read_imagef(in, (int2)0); }\", \"k\"), flat_image(16, 16, NULL), b, 0);", "no pixel of the 2D image"),
        ("char *p = clSVMAlloc(context, 0, 2048, 0); clEnqueueSVMMemcpy(queue, 1, p, host, 1024, 0, NULL, NULL);
          clSetKernelArgSVMPointer(copy, 0, p + 1024); ARG(copy, 1, b); ARG(copy, 2, 256); enqueue(copy, 256, 64);", "reads bytes 1024..1028"),
        ("queue = queue_with(CL_QUEUE_PROFILING_ENABLE); apply(copy, a, b, 256); get(b, 0, 4);", "nothing has written"),
    ]);
}

#[test]
fn a_launch_must_keep_to_a_buffers_flags() {
    assert_each_trips(
        "buffer-access",
        &[
            (
                "put(a, 0, 1024); apply(copy, a, new_buffer(CL_MEM_READ_ONLY, 1024, NULL), 256);",
                "writes a CL_MEM_READ_ONLY buffer",
            ),
            (
                "a = new_buffer(CL_MEM_WRITE_ONLY, 1024, NULL); put(a, 0, 1024); apply(copy, part_of(a, 0, 512), b, 128);",
                "reads a CL_MEM_WRITE_ONLY sub-buffer",
            ),
        ],
    );
    run_cases([
        "a = new_buffer(CL_MEM_READ_ONLY, 1024, NULL); put(a, 0, 1024); apply(copy, a, new_buffer(CL_MEM_WRITE_ONLY, 1024, NULL), 256);",
        "apply(copy, new_buffer(CL_MEM_WRITE_ONLY, 1024, NULL), new_buffer(CL_MEM_READ_ONLY, 1024, NULL), 0);",
    ])
    .assert_clean();
}

#[test]
fn memory_that_is_written_in_any_way_or_never_looked_at_is_no_fault() {
    let run = run_cases([
        "put(a, 0, 1024); apply(copy, a, b, 256); apply(copy, b, c, 256); get(c, 0, 1024);",
        "put(a, 0, 400); apply(copy, a, b, 100); get(b, 0, 1024);",
        "apply(copy, a, b, 0);",
        "put(a, 0, 1000); apply(copy, a, b, 256); get(a, 0, 1024);",
        "put(a, 0, 512); clEnqueueCopyBuffer(queue, a, b, 0, 0, 1024, 0, NULL, NULL); get(b, 0, 512);",
        "for (int i = 0; i < 128; i++) put(a, i * 8, 4); for (int i = 0; i < 128; i++) get(a, i * 8, 4);",
        "put(a, 0, 64); apply(build_kernel(TILED, \"k\"), a, b, 16);",
        "map_and_unmap(a, CL_MAP_READ | CL_MAP_WRITE, 1024); apply(copy, a, b, 256);",
        "a = new_buffer(CL_MEM_ALLOC_HOST_PTR, 1024, NULL); map_and_unmap(a, CL_MAP_READ, 1024); get(a, 0, 1024);",
        "static _Alignas(128) char own[1024]; apply(copy, clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 1024, own, NULL), b, 256);",
        "put(a, 512, 512); apply(copy, part_of(a, 512, 512), part_of(b, 512, 512), 128); get(b, 512, 512);",
        "apply(build_kernel(KERNEL(\"out[i] = 1; barrier(CLK_GLOBAL_MEM_FENCE); out[i] += in[i];\"), \"k\"), a, a, 0);",
        "apply(build_kernel(KERNEL(\"\\n#ifndef __NV_CL_C_VERSION\\n in[i] = 0;\\n#endif\\n out[i] = in[i];\"), \"k\"), a, b, 0); get(a, 0, 4);",
        "cl_image_desc over = {.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = 64, .buffer = a};
         cl_mem image = clCreateImage(context, 0, &(cl_image_format){CL_RGBA, CL_FLOAT}, &over, NULL, NULL);
         clEnqueueWriteImage(queue, image, 1, SIZES(0, 0, 0), SIZES(64, 1, 1), 0, 0, host, 0, NULL, NULL); get(a, 0, 1024);",
        "cl_event go = clCreateUserEvent(context, NULL); clEnqueueBarrierWithWaitList(queue, 1, &go, NULL); apply(copy, a, b, 256);
         clEnqueueWriteBuffer(new_queue(), a, 1, 0, 1024, host, 0, NULL, NULL); clSetUserEventStatus(go, CL_COMPLETE);",
        "char *p = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 64, 0); memset(p, 1, 64); clEnqueueSVMMemcpy(queue, 1, host, p, 64, 0, NULL, NULL);",
        "void *p = clSVMAlloc(context, 0, 1024, 0); put(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 1024, p, NULL), 0, 1024);
         clEnqueueSVMMemcpy(queue, 1, host, p, 64, 0, NULL, NULL);",
        "void *p = clSVMAlloc(context, 0, 1024, 0); memcpy(host, &p, sizeof p); put(a, 0, 1024);
         cl_kernel k = build_kernel(KERNEL(\"(*(global float *global *)in)[i] = 1;\"), \"k\");
         clSetKernelExecInfo(k, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof p, &p); apply(k, a, b, 0); clEnqueueSVMMemcpy(queue, 1, host, p, 64, 0, NULL, NULL);",
    ]);
    run.assert_clean();
    let noted = |rule| Vec::from_iter(run.all(rule).into_iter().map(case_of));
    assert_eq!(noted("unwritten-input"), vec![3, 6]);
    assert_eq!(noted("unwritten-read"), vec![4]);
}

#[test]
fn a_benchmark_may_move_and_compute_on_anything() {
    let run = run_cases([
        "a = BUFFER(1 << 20), b = BUFFER(1 << 20); for (int i = 0; i < 3; i++) clEnqueueCopyBuffer(queue, a, b, 0, 0, 1 << 20, 0, NULL, NULL);",
        "get(a, 0, 1);",
        "queue = queue_with(CL_QUEUE_PROFILING_ENABLE); get(a, 0, 1024);",
        "for (int i = 0; i < 3; i++) apply(copy, a, b, 256);",
    ]);
    run.assert_clean();
}

#[test]
fn what_a_refused_command_left_unwritten_is_not_reported_too() {
    run_cases(["clEnqueueWriteBuffer(queue, a, 1, 0, 4096, host, 0, NULL, NULL); apply(copy, a, b, 256); get(a, 0, 4);"])
        .only("buffer-range");
}

#[test]
fn a_fault_in_a_loop_with_changing_numbers_is_one_finding() {
    let run = run_cases([
        "for (int n = 1; n <= 500; n++) { a = BUFFER(1024); put(b, 0, 1024); apply(copy, a, b, n); clReleaseMemObject(a); }",
    ]);
    assert_eq!(run.only("unwritten-input").count, 500);
}

#[test]
fn the_source_is_read_where_no_folder_is_writable() {
    let bench = Bench::of("apply(build_kernel(COPY, \"k\"), BUFFER(1024), BUFFER(1024), 256);");
    let mut clwhy = bench.clwhy();
    clwhy.arg(bench.path("main"));
    clwhy
        .current_dir("/proc")
        .env("XDG_CACHE_HOME", "/proc")
        .env("POCL_CACHE_DIR", bench.path("pocl"));
    bench.finish(&mut clwhy).only("unwritten-input");
}

#[test]
fn a_macro_from_the_environment_leads_to_no_false_alarm() {
    let source = r##""#ifndef T\n#define T long\n#endif\nkernel void k(global float *in, global float *out, T n) {\n#ifndef SKIP\n*out = *in;\n#endif\n}""##;
    let bench = Bench::of(&format!(
        "apply(build_kernel({source}, \"k\"), BUFFER(4), BUFFER(4), 0);"
    ));
    let flags = [("POCL_EXTRA_BUILD_FLAGS", "-DT=int -DSKIP")];
    bench.main("").envs(flags).run().assert_clean();
}

#[test]
fn a_saved_binary_keeps_its_source_for_the_next_run() {
    let bench = Bench::of(
        r#"int is_saved = !access("saved", F_OK); cl_program program = cached(COPY, "");
        if (is_saved) apply(clCreateKernel(program, "k", NULL), BUFFER(1024), BUFFER(1024), 256);"#,
    );
    let run = |cache| {
        let cache = bench.path(cache);
        bench.main("").env("XDG_CACHE_HOME", cache).run()
    };
    run("kept").assert_clean();
    let second = run("kept");
    second
        .only("unwritten-input")
        .message
        .has("`global float *in`");
    run("other").assert_clean();
}

#[test]
fn a_read_that_can_only_set_a_flag_that_is_set_already_is_no_input() {
    let flagged = |test: &str, n: u32| {
        format!(
            r#"apply(build_kernel(KERNEL("bool again = n; for (int j = i; j < 256; j += 64) {{ {test} }} if (again) out[i] = 1;"), "k"), a, b, {n});"#
        )
    };
    let tests = [
        "if (in[j] > 1) again = true;",
        "if (in[j] > 1 || in[j] < -1) again = true;",
        "again |= in[j] > 1;",
    ];
    let forced = tests.map(|it| flagged(it, 1));
    run_cases(forced.iter().map(String::as_str)).assert_clean();
    let open = [
        flagged(tests[0], 0),
        flagged("if (in[j] > 1) again = false;", 1),
    ];
    assert_each_trips(
        "unwritten-input",
        &open.each_ref().map(|it| (&**it, "uses the value")),
    );
}
