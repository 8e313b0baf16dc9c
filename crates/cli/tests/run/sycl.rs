//! What a SYCL program's user is told, with a small stand-in for the runtime.

use crate::harness::*;

const REAL_NAME: &str = "_ZTSZ4mainEUlN4sycl3_V12idILi1EEEE_";
const READABLE_NAME: &str = "main::{lambda(id<1>)#1}";
const LAUNCH: &str = r#"sycl::queue q;
    int *values = sycl::malloc_device<int>(1000, q);
    if (getenv("WRONG")) sycl::free(values, q);
    q.parallel_for(NAME, values);
    if (!getenv("WRONG")) sycl::free(values, q);"#;

/// The statements begin at line 4 of `main.cpp`.
fn program(statements: &str, optimization: &str) -> Bench {
    let bench = Bench::new().on(Driver::Intel);
    let include = format!("-I {}", program_file("sycl/include").display());
    let runtime = program_file("sycl/runtime.cpp");
    bench.compile(
        runtime,
        "libsycl.so",
        &format!("{include} -shared -fPIC -lOpenCL"),
    );
    let source =
        format!("#include <cstdlib>\n#include <sycl/sycl.hpp>\nint main() {{\n{statements}\n}}");
    bench.build(
        "main.cpp",
        &source,
        &format!("{include} {optimization} -DNAME='{REAL_NAME:?}' -L. -lsycl -Wl,-rpath,$ORIGIN"),
    );
    bench
}

#[test]
fn a_finding_has_the_users_lines_and_terms_and_keeps_the_real_name() {
    for optimization in ["-O0", "-O2"] {
        let bench = program(LAUNCH, optimization);
        assert_eq!(bench.main("").run().report.findings, []);
        let run = bench.main("").wrong().run();
        let finding = run.only("svm-freed");
        let related = finding.related.iter().map(|it| &it.stack);
        let lines = [&finding.stack]
            .into_iter()
            .chain(related)
            .map(|it| it[0].line.unwrap());
        assert_eq!(Vec::from_iter(lines), [7, 6, 5]);
        finding.says(&["sycl::free", REAL_NAME]);
        run.stderr.has(&format!("of `{READABLE_NAME}`"));
        assert!(!run.stderr.contains(REAL_NAME));
    }
}

#[test]
fn only_the_users_own_memory_is_left_at_exit() {
    let run = program("sycl::queue q; sycl::malloc_device<int>(4, q);", "")
        .main("")
        .run();
    run.all("left-at-exit")[0].says(&["1 device USM block", "sycl::free"]);
}

#[test]
fn a_kernel_is_chosen_by_either_name_and_shown_by_the_readable_one() {
    let bench = program(LAUNCH, "");
    for name in [REAL_NAME, READABLE_NAME, "main::{lambda*"] {
        let options = format!("--check-kernels --kernel {name} --log=log --log-kernel {name}");
        bench
            .main(&options)
            .run()
            .stderr
            .has("checked 1 of 1 kernel");
        bench
            .read("log")
            .has(&format!("kernel=kernel#1 {READABLE_NAME:?}"));
    }
    let run = bench
        .main(&format!("--check-kernels --skip-kernel {READABLE_NAME}"))
        .run();
    run.stderr.has(&format!("`{READABLE_NAME}` ran unchecked"));
    bench.main("--trace main.trace").run().assert_clean();
    let tables = bench.tool("report main.trace").outcome();
    tables.stdout.has(READABLE_NAME);
}

#[test]
fn a_program_on_another_back_end_is_told_how_to_choose_opencl() {
    for statements in [
        "if (getenv(\"NEVER\")) sycl::queue q;",
        "sycl::detail::list_devices();",
    ] {
        let run = program(statements, "").main("").run();
        run.only("no-calls")
            .says(&["Level Zero", "ONEAPI_DEVICE_SELECTOR=opencl:*"]);
    }
    let bench = Bench::new();
    let told = |selector| {
        let run = bench
            .clwhy()
            .env("ONEAPI_DEVICE_SELECTOR", selector)
            .arg("true")
            .run();
        run.stderr.contains("ONEAPI_DEVICE_SELECTOR=opencl:*")
    };
    assert!(told("level_zero:gpu") && !told("*:gpu") && !told("level_zero:*;opencl:cpu"));
}

#[test]
fn a_context_without_a_kernel_is_remarked_on_only_beside_another_back_end() {
    let bench = program("sycl::queue q;", "");
    bench.main("").run().assert_clean();
    let other = bench.library(bench.write("ze_intel_gpu.c", "int unused;"), "");
    bench
        .main("")
        .env("LD_PRELOAD", other)
        .run()
        .only("no-calls");
}
