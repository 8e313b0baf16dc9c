//! The manual's examples, as they stand in its pages.

use crate::harness::*;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Other lines install or build, which `scripts/try-packages` and the libraries' tests try.
const RUN: [&str; 6] = [
    "clwhy",
    "cmake",
    "diff",
    "pytest",
    "python",
    "OPENCL_LAYERS=",
];

/// A correct program that stands for each one that the pages name.
const APP: &str = r#"cl_kernel scale = build_kernel("kernel void scale(global float *out) { out[get_global_id(0)] *= 2; }", "scale");
cl_mem out = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 256, host, &status);
must(status, "clCreateBuffer");
must(clSetKernelArg(scale, 0, sizeof out, &out), "clSetKernelArg");
for (int i = 0; i < 4; i++) must(clEnqueueNDRangeKernel(queue, scale, 1, NULL, &(size_t){64}, NULL, 0, NULL, NULL), "launch");
cl_kernel drain = build_kernel("kernel void drain(global float *out) { if (get_global_id(0) < 64) out[get_global_id(0)] -= 1; }", "drain");
must(clSetKernelArg(drain, 0, sizeof out, &out), "clSetKernelArg");
for (int i = 0; i < 3; i++) must(clEnqueueNDRangeKernel(queue, drain, 1, NULL, &(size_t){2048}, NULL, 0, NULL, NULL), "launch");
must(clFinish(queue), "clFinish"); exit(0);"#;
const SCRIPT: &str =
    "import pyopencl\ndef test_it():\n    assert pyopencl.get_platforms()\ntest_it()\n";
const PROJECT: &str = "cmake_minimum_required(VERSION 3.20)
project(app C)
enable_testing()
add_executable(app split.c)
target_link_libraries(app OpenCL)
";

fn read(name: impl AsRef<Path>) -> String {
    fs::read_to_string(in_repository(name)).unwrap()
}

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(in_repository("docs")).unwrap();
    let docs = docs.map(|it| it.unwrap().path());
    let docs = docs.filter(|it| it.extension() == Some("md".as_ref()));
    docs.chain([in_repository("README.md")]).collect()
}

fn blocks<'a>(page: &'a str, language: &str) -> impl Iterator<Item = &'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(move |it| it.strip_prefix(language)?.strip_prefix('\n'))
}

/// A folder with all that the examples take for granted.
fn furnished() -> Bench {
    let bench = Bench::new();
    let app = bench.program("", APP);
    for name in ["app", "blur", "render", "some-service", "split"] {
        symlink(&app, bench.path(name)).unwrap();
    }
    symlink(CLWHY, bench.path("clwhy")).unwrap();
    symlink("/usr/bin/python3", bench.path("python")).unwrap();
    for name in ["customer.txt", "customer-clinfo.txt"] {
        bench.write(name, read("crates/cli/tests/fixtures/devices/clinfo.txt"));
    }
    bench.write("train.py", SCRIPT);
    bench.write("test_it.py", SCRIPT);
    bench.write(
        "smooth.cl",
        "kernel void smooth(global float *x) { x[0] = 1; }",
    );
    bench.write("CTestTestfile.cmake", "add_test(app ./app)");
    let source =
        format!("#include \"{HEADERS}/prelude.h\"\nint main(void) {{ open_device(); {APP} }}");
    bench.write("split.c", &source);
    bench.write(
        "CMakeLists.txt",
        format!("{PROJECT}add_test(NAME app COMMAND app)"),
    );
    bench
}

fn shell(bench: &Bench, line: &str) -> std::process::Command {
    let mut shell = bench.command("sh");
    let folder = bench.path("").display().to_string();
    let line = line.replace("/tmp/", &folder).replace("/opt/", &folder);
    shell
        .args(["-c", &line])
        .env("PATH", format!("{folder}:/usr/bin:/bin"))
        .env("PYTHONPATH", in_repository("python"))
        .env("PYTHONDONTWRITEBYTECODE", "1")
        .env("PYTEST_PLUGINS", "pytest_clwhy");
    shell
}

#[test]
fn each_command_in_the_pages_works() {
    let mut count = 0;
    for page in pages().into_iter().map(read) {
        let lines = blocks(&page, "sh").flat_map(str::lines);
        let lines = Vec::from_iter(lines.filter(|line| RUN.iter().any(|it| line.starts_with(it))));
        if !lines.is_empty() {
            let bench = furnished();
            for line in &lines {
                shell(&bench, line).succeed();
            }
            count += lines.len();
        }
    }
    assert!(count > 30, "only {count} commands were found");
}

#[test]
fn the_recipe_for_ctest_fails_the_test_that_has_a_fault() {
    let (bench, page) = (furnished(), read("docs/ci.md"));
    let recipe = blocks(&page, "cmake").next().unwrap();
    bench.write("split.c", read("examples/split.c"));
    bench.write("CMakeLists.txt", format!("{PROJECT}{recipe}"));
    shell(&bench, "cmake -B build && cmake --build build").succeed();
    let ctest = shell(&bench, "ctest --test-dir build --output-on-failure").outcome();
    assert_ne!(ctest.status, 0);
    ctest.stdout.has("error[buffer-range]");
}

#[test]
fn the_first_finding_is_shown_as_it_is_printed() {
    let bench = Bench::new();

    let source = bench.write("examples/split.c", read("examples/split.c"));
    let program = bench.compile(&source, "split", "-lOpenCL");
    let plain = bench.run(&program).stderr;
    read("docs/run.md").has(&plain);

    let mut coloured = bench.clwhy();
    coloured
        .arg(program)
        .env_remove("NO_COLOR")
        .env("CLICOLOR_FORCE", "1");
    let picture = anstyle_svg::Term::new().render_svg(&coloured.run().stderr);
    if env::var_os("CLWHY_REWRITE_DOCS").is_some() {
        fs::write(in_repository("docs/finding.svg"), &picture).unwrap();
    }
    let is_current = read("docs/finding.svg") == picture;
    assert!(
        is_current,
        "the picture is stale; run `CLWHY_REWRITE_DOCS=1 scripts/test`"
    );
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let kept = heading
            .chars()
            .filter(|it| it.is_alphanumeric() || " -_".contains(*it));
        String::from_iter(kept)
            .trim()
            .to_lowercase()
            .replace(' ', "-")
    };
    let (mut count, mut broken) = (0, Vec::new());
    for path in pages() {
        let page = read(&path);
        let prose = page.split('`').step_by(2).collect::<String>();
        let targets = prose
            .split("](")
            .skip(1)
            .filter_map(|it| it.split(')').next());
        for target in targets.filter(|it| !it.contains("://")) {
            let (file, heading) = target.split_once('#').unwrap_or((target, ""));
            let file = if file.is_empty() {
                path.clone()
            } else {
                path.with_file_name(file)
            };
            count += 1;
            let is_it = |line: &str| line.starts_with('#') && anchor(line) == heading;
            if !file.exists() || !heading.is_empty() && !read(file).lines().any(is_it) {
                broken.push(format!("{}: {target}", path.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
    assert!(count > 30, "only {count} links were found");
}
