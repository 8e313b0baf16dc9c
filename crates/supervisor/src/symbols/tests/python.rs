use super::*;

const PACKAGES: &str = "/venv/lib/python3.11/site-packages";

fn script(files: &[&str]) -> Vec<Frame> {
    let frame = |file: &&str| Frame {
        function: Some("f".to_owned()),
        file: Some(file.replace('@', PACKAGES)),
        line: Some(7),
        ..Frame::default()
    };
    files.iter().map(frame).collect()
}

fn modules(paths: &[&str]) -> Vec<CodeAddress> {
    let address = |path: &&str| (path.replace('@', PACKAGES), 0x1000);
    paths.iter().map(address).collect()
}

fn through_pyopencl(files: &[&str]) -> Located {
    let native = modules(&[
        "@/pyopencl/_cl.abi3.so",
        "/usr/bin/python3.11",
        "/lib/libc.so.6",
    ]);
    locate(&native, script(files))
}

#[test]
fn the_user_s_script_is_found_between_pyopencl_and_a_test_runner() {
    let located = through_pyopencl(&[
        "<generated: 'invoker'>",
        "@/pyopencl/__init__.py",
        "@/pytools/__init__.py",
        "/usr/lib/python3.11/functools.py",
        "/project/blur.py",
        "/project/test_blur.py",
        "@/_pytest/python.py",
        "<frozen runpy>",
    ]);
    assert_eq!(brief(&located.stack), ["f blur.py:7", "f test_blur.py:7"]);
    assert_eq!(located.through.len(), 5);
    assert_eq!(located.advice, None);
}

#[test]
fn code_typed_at_the_interpreter_is_the_user_s() {
    for file in ["<string>", "<stdin>"] {
        let located = through_pyopencl(&["@/pyopencl/array.py", file]);
        assert_eq!(located.stack, script(&[file]));
    }
}

#[test]
fn an_installed_application_is_shown_rather_than_its_launcher() {
    let project = Project::new(&[("bin/python3", "")]);
    let launcher = project.root.join("bin/render");
    let files = [
        "@/pyopencl/array.py",
        "@/render/main.py",
        launcher.to_str().unwrap(),
    ];
    assert_eq!(brief(&through_pyopencl(&files).stack)[0], "f main.py:7");
}

#[test]
fn an_extension_with_debug_information_stays_ahead_of_the_script() {
    let fast = "int trace(void);\nint blur(void) { return trace(); }";
    let app = "int blur(void);\nint main(void) { return blur(); }";
    let project = Project::new(&[("fast.c", fast), ("app.c", app)]);
    let stack_with = |flag, then| {
        let mut native = project.addresses(&format!(
            "mkdir -p site-packages; gcc {flag} -shared -fPIC fast.c $LINK -o site-packages/fast.so
             gcc app.c \"$PWD/site-packages/fast.so\" $LINK -o app; {then}"
        ));
        native.splice(1.., modules(&["/opt/python/lib/libpython3.12.so.1.0"]));
        brief(&locate(&native, script(&["/project/run.py"])).stack)
    };
    assert_eq!(stack_with("-g", ""), ["blur fast.c:2", "f run.py:7"]);
    assert_eq!(stack_with("-g0", ""), ["f run.py:7"]);
    // Somebody else's wheel, built with debug information.
    assert_eq!(stack_with("-g", "rm fast.c"), ["f run.py:7"]);
}

#[test]
fn an_empty_stack_locates_nothing() {
    assert_eq!(locate(&[], Vec::new()), Located::default());
}
