//! Private, local and constant memory at a launch, traced to the kernel's variables.

use crate::harness::{Bench, PROGRAMS, Run};
use clwhy_report::{Cause, Finding, Severity};

/// It holds 4096 work-items, so 65536 private bytes for each fill it.
pub const GPU: &str = r#"{"version": 1, "devices": [{
    "CL_DEVICE_NAME": "Wren", "CL_DEVICE_TYPE": ["CL_DEVICE_TYPE_GPU"], "CL_DEVICE_VENDOR_ID": 4318,
    "CL_DEVICE_MAX_COMPUTE_UNITS": 2, "CL_DEVICE_GLOBAL_MEM_SIZE": 268435456,
    "CL_DEVICE_MAX_MEM_ALLOC_SIZE": 268435456, "CL_DEVICE_LOCAL_MEM_SIZE": 49152,
    "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE": 65536, "CL_DEVICE_MAX_CONSTANT_ARGS": 9,
    "CL_DEVICE_MAX_WORK_GROUP_SIZE": 1024, "CL_DEVICE_EXTENSIONS": ["cl_khr_icd"]}]}"#;

/// Uses an array so that no optimizer can do without it.
pub const USE: &str = "#define USE(a) for (int i = 0; i < v[1]; i++) a[i] = v[i]; barrier(CLK_LOCAL_MEM_FENCE); v[0] = a[v[2]];";

struct Launch<'a> {
    /// From line 2 on. It defines `k`, whose first parameter is `global int *v`.
    source: &'a str,
    /// Statements before the launch, on one line.
    before: &'a str,
    group: u32,
    on_gpu: bool,
    clang: bool,
    /// On `doubling.c`.
    doubled: bool,
}

fn on_gpu(source: &str) -> Launch<'_> {
    Launch {
        source,
        before: "",
        group: 1,
        on_gpu: true,
        clang: true,
        doubled: false,
    }
}

fn on_cpu(source: &str) -> Launch<'_> {
    Launch {
        on_gpu: false,
        ..on_gpu(source)
    }
}

impl Launch<'_> {
    /// The program prints the launch's status.
    fn run(&self) -> Run {
        let (bench, source) = (Bench::new(), format!("{USE}\n{}", self.source));
        let program = bench.statements(&format!(
            r#"cl_kernel kernel = build_kernel({source:?}, "k");
            cl_mem v = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4096, host, NULL), more = NULL;
            clSetKernelArg(kernel, 0, sizeof v, &v); size_t group = {}; {}
            printf("%d", clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &group, &group, 0, NULL, NULL));
            clFinish(queue); clReleaseKernel(kernel); clReleaseMemObject(v); if (more) clReleaseMemObject(more);"#,
            self.group, self.before
        ));
        let mut clwhy = bench.clwhy();
        if self.on_gpu {
            clwhy.arg("--as-device").arg(bench.write("gpu.json", GPU));
        }
        if !self.clang {
            clwhy.env("CLWHY_CLANG", bench.path("absent"));
        }
        if self.doubled {
            let layer = format!("{PROGRAMS}/doubling.c");
            let layer = bench.compile(layer.as_ref(), "doubling.so", &["-shared", "-fPIC"]);
            clwhy.env("OPENCL_LAYERS", layer);
        }
        let script = "ulimit -c 0; ulimit -s 8192; exec \"$0\"";
        bench.finish(clwhy.args(["--", "sh", "-c", script]).arg(program))
    }
}

#[track_caller]
pub fn says(finding: &Finding, line: Option<u32>, facts: &[&str]) {
    let text = format!("{} {:?} {:?}", finding.message, finding.notes, finding.help);
    for fact in facts {
        assert!(text.contains(fact), "no {fact} in {text}");
    }
    let kernel = finding.kernel.as_ref().unwrap();
    assert_eq!((kernel.name.as_deref(), kernel.line), (Some("k"), line));
}

fn with_private(count: u32) -> String {
    format!("kernel void k(global int *v) {{\n int history[{count}];\n USE(history)\n}}")
}

#[test]
fn a_private_array_is_named_with_what_the_device_reserves_for_it() {
    let run = on_gpu(&with_private(16385)).run();
    let finding = run.only("private-memory");
    let facts = [
        "`int history[16385]`",
        "65540 bytes",
        "268451840 bytes",
        "not the host",
        "global buffer",
    ];
    says(finding, Some(3), &facts);
    assert_eq!((&run.stdout[..], finding.cause), ("-6", Cause::Exhausted));
    assert_eq!(finding.stack[0].line, Some(5));
}

#[test]
fn a_large_reservation_that_fits_is_only_a_note() {
    let run = on_gpu(&with_private(16000)).run();
    run.assert_clean();
    let mut notes = run.report.findings.iter();
    let note = notes.find(|it| it.rule == "private-memory").unwrap();
    says(
        note,
        Some(3),
        &["262144000 bytes", "rises by 257949696 bytes"],
    );
}

#[test]
fn an_array_above_what_one_work_item_can_have_is_a_bug() {
    let run = on_gpu(&with_private(131073)).run();
    let finding = run.only("private-memory");
    says(finding, Some(3), &["524292 bytes", "524288 bytes"]);
    assert_eq!((&run.stdout[..], finding.cause), ("-5", Cause::Bug));
}

#[test]
fn a_struct_in_a_helper_is_traced_to_its_member() {
    let source = "typedef struct { int top; int cells[20000]; } Stack;
        void walk(global int *v) { Stack stack; USE(stack.cells) }
        kernel void k(global int *v) { walk(v); }";
    let facts = [
        "`Stack stack` in `walk`",
        "80004 bytes",
        "`int cells[20000]`",
        "80000 bytes",
    ];
    says(on_gpu(source).run().only("private-memory"), Some(3), &facts);
}

#[test]
fn arrays_that_the_launched_kernel_does_not_keep_are_no_fault() {
    let source = "kernel void other(global int *v) { int huge[100000]; USE(huge) }
        kernel void k(global int *v) { int unused[100000];
            if (v[3]) { int a[10000]; USE(a) } else { int b[10000]; USE(b) } }";
    on_gpu(source).run().assert_clean();
}

#[test]
fn a_reservation_shares_the_device_with_the_buffers() {
    let before = "more = clCreateBuffer(context, 0, 32 << 20, NULL, NULL); clEnqueueWriteBuffer(queue, more, CL_TRUE, 0, 4, host, 0, NULL, NULL);";
    let run = Launch {
        before,
        ..on_gpu(&with_private(16000))
    }
    .run();
    says(
        run.only("private-memory"),
        Some(3),
        &["buffers take 33558528 bytes"],
    );
}

const STAGE: &str = "kernel void k(global int *v, local int *scratch) {\n local int tile[8192];\n USE(tile) USE(scratch)\n}";

#[test]
fn local_arrays_and_arguments_are_named_and_may_fill_the_device_exactly() {
    let with = |before| Launch {
        before,
        ..on_gpu(STAGE)
    };
    with("clSetKernelArg(kernel, 1, 16384, NULL);")
        .run()
        .assert_clean();
    let over = with("clSetKernelArg(kernel, 1, 16388, NULL);");
    let facts = [
        "`int tile[8192]`",
        "32768",
        "(`scratch`) is given 16388",
        "49156",
        "at most 16384",
    ];
    says(over.run().only("local-memory"), Some(3), &facts);
    let run = Launch {
        clang: false,
        ..over
    }
    .run();
    says(
        run.only("local-memory"),
        None,
        &["32768", "16388", "install clang"],
    );
}

#[test]
fn local_arrays_that_fit_are_no_fault_where_the_driver_overstates_them() {
    let run = |on: fn(&str) -> Launch, count: u32| {
        let source =
            format!("kernel void k(global int *v) {{ local int tile[{count}]; USE(tile) }}");
        Launch {
            doubled: true,
            ..on(&source)
        }
        .run()
    };
    for (on, most) in [(on_cpu as fn(&str) -> Launch, 16384), (on_gpu, 12288)] {
        let fitting = run(on, most);
        fitting.assert_clean();
        assert_eq!(fitting.stdout, "0");
        says(run(on, most + 1).only("local-memory"), Some(2), &["tile"]);
    }
}

#[test]
fn without_the_source_the_drivers_figure_accuses_only_a_launch_that_fails() {
    let run = |count: u32| {
        let source =
            format!("kernel void k(global int *v) {{ local int tile[{count}]; USE(tile) }}");
        Launch {
            doubled: true,
            clang: false,
            ..on_cpu(&source)
        }
        .run()
    };
    run(16384).assert_clean();
    assert_eq!(run(1 << 26).only("local-memory").severity, Severity::Error);
}

#[test]
fn constant_tables_count_for_the_kernel_that_reads_them() {
    let source = |count| {
        format!(
            "constant int table[{count}] = {{1, 2}}, spare[20000] = {{3}};\nkernel void k(global int *v) {{ v[0] = table[v[1]]; }}"
        )
    };
    on_gpu(&source(16384)).run().assert_clean();
    let facts = ["`int table[16385]`", "65540", "65536"];
    says(
        on_gpu(&source(16385)).run().only("constant-memory"),
        Some(2),
        &facts,
    );
}

#[test]
fn a_constant_buffer_above_the_limit_is_a_warning_where_the_driver_takes_it() {
    let source = |space| {
        format!(
            "kernel void k(global int *v, {space} int *table) {{ constant int one = 1; v[0] = table[one]; }}"
        )
    };
    let run = |space, extra| {
        let before = format!(
            "cl_ulong most; clGetDeviceInfo(device, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, 8, &most, NULL); \
            more = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, most + {extra}, calloc(1, most + 4), NULL); \
            clSetKernelArg(kernel, 1, sizeof more, &more);"
        );
        Launch {
            before: &before,
            ..on_cpu(&source(space))
        }
        .run()
    };
    run("constant", 0).assert_clean();
    run("global const", 4).assert_clean();
    let run = run("__constant", 4);
    let finding = run.only("constant-memory");
    says(finding, None, &["argument 1", "table"]);
    assert_eq!(
        (finding.severity, finding.related.len()),
        (Severity::Warning, 1)
    );
}

#[test]
fn a_crash_is_traced_to_the_array_that_overflows_the_drivers_stack() {
    // PoCL keeps one copy of an array that is the same for all work-items.
    let same = with_private(100000);
    Launch {
        group: 64,
        ..on_cpu(&same)
    }
    .run()
    .assert_clean();
    let source = same.replace("USE(history)", "history[get_local_id(0)] = 1; USE(history)");
    Launch {
        group: 8,
        ..on_cpu(&source)
    }
    .run()
    .assert_clean();
    let run = Launch {
        group: 512,
        ..on_cpu(&source)
    }
    .run();
    let finding = run.only("kernel-stack");
    says(
        finding,
        Some(3),
        &[
            "`int history[100000]`",
            "8388608 bytes",
            "at most 20 work-items",
        ],
    );
    assert_eq!((run.status, finding.stack[0].line), (139, Some(5)));
}

#[test]
fn another_crash_is_not_put_down_to_a_small_array() {
    let source = "kernel void k(global int *v) { int small[100]; USE(small) v[1L << 44] = 1; }";
    Launch {
        group: 64,
        ..on_cpu(source)
    }
    .run()
    .only("crash");
}
