use super::*;

const BINDING: &str = "extern \"C\" int trace();
namespace cl {
struct Buffer {
    template <class T> explicit Buffer(T) { trace(); }
};
}
";

fn cpp_project(header: &str, binding: &str) -> Project {
    let app = format!(
        "#include \"{header}\"
         #include <functional>
         #include <memory>
         static void upload() {{
             auto buffer = std::make_unique<cl::Buffer>(1);
         }}
         int main() {{
             std::function<void()> later = upload;
             later();
         }}"
    );
    Project::new(&[(header, binding), ("app.cpp", &app)])
}

#[test]
fn the_cpp_bindings_and_the_standard_library_are_looked_through() {
    let project = cpp_project("third_party/renamed.h", BINDING);
    for compiler in [
        "g++ -g",
        "g++ -g -O1",
        "$CLANG --driver-mode=g++ -g -O1 -fno-optimize-sibling-calls",
    ] {
        let located = project.locate(&format!("{compiler} app.cpp $LINK -o app"));
        assert_eq!(
            brief(&located.stack),
            ["upload app.cpp:5", "main app.cpp:9"],
            "{compiler}"
        );
        let through = located.through.into_iter().map(|it| it.function.unwrap());
        let wrappers = ["cl::Buffer::Buffer", "std::make_unique"];
        assert_eq!(Vec::from_iter(through), wrappers);
    }
}

#[test]
fn the_cpp_bindings_are_known_by_their_symbols_alone() {
    let located = cpp_project("opencl.hpp", BINDING).locate("g++ app.cpp $LINK -o app");
    assert_eq!(brief(&located.stack), ["upload app", "main app"]);
}

#[test]
fn a_vendored_binding_is_known_by_its_file() {
    let binding = "int trace(void);\nstatic int wrapped(void) { return trace(); }";
    for header in [
        "CL/opencl.hpp",
        "cl2.hpp",
        "cl.hpp",
        "deps/boost/compute/buffer.hpp",
    ] {
        let app = format!("#include \"{header}\"\nint main(void) {{ return wrapped(); }}");
        let project = Project::new(&[(header, binding), ("app.c", &app)]);
        let located = project.locate("gcc -g app.c $LINK -o app");
        assert_eq!(brief(&located.stack), ["main app.c:2"], "{header}");
    }
}

#[test]
fn a_library_is_a_wrapper_only_while_it_has_no_debug_information() {
    let blas = "int trace(void);\nint gemm(void) { return trace(); }";
    let app = "int gemm(void);\nint main(void) { return gemm(); }";
    let project = Project::new(&[("blas.c", blas), ("app.c", app)]);
    let with = |flag| {
        project.locate(&format!(
            "gcc {flag} -shared -fPIC blas.c $LINK -o libblas.so; gcc -g app.c -lblas $LINK -o app"
        ))
    };
    let located = with("-s");
    assert_eq!(brief(&located.through), ["gemm libblas.so"]);
    assert_eq!(brief(&located.stack), ["main app.c:2"]);
    assert_eq!(brief(&with("-g").stack), ["gemm blas.c:2", "main app.c:2"]);
}

#[test]
fn a_thread_s_stack_ends_at_its_own_function() {
    let app = "#include <thread>
        extern \"C\" int trace();
        int main() {
            std::thread([] { trace(); }).join();
        }";
    let located = Project::new(&[("app.cpp", app)]).locate("g++ -g app.cpp $LINK -pthread -o app");
    assert_eq!(
        brief(&located.stack),
        ["main::{lambda#1}::operator() app.cpp:4"]
    );
}

#[test]
fn a_global_s_destructor_is_shown_though_every_frame_is_a_wrapper() {
    let app = "extern \"C\" int trace();
        namespace cl { struct Context { ~Context() { trace(); } }; }
        cl::Context context;
        int main() {}";
    let located = Project::new(&[("app.cpp", app)]).locate("g++ -g app.cpp $LINK -o app");
    assert_eq!(brief(&located.stack), ["cl::Context::~Context app.cpp:2"]);
}

#[test]
fn crates_and_the_runtime_of_rust_are_looked_through() {
    let binding = "#[link(name = \"tracer\")]
        unsafe extern \"C\" { safe fn trace() -> i32; }
        pub struct Queue<T>(pub T);
        impl<T> Drop for Queue<T> { fn drop(&mut self) { trace(); } }";
    let app = "fn work() {
            drop(opencl3::Queue(1));
        }
        fn main() {
            (0..1).for_each(|_| work());
        }";
    let library = "cargo/registry/src/index/opencl3-1.0.0/lib.rs";
    let project = Project::new(&[(library, binding), ("app.rs", app)]);
    let with = |flags| {
        project.locate(&format!(
            "rustc {flags} --edition 2024 --crate-type rlib --crate-name opencl3 \"$PWD/{library}\"
             rustc {flags} --edition 2024 -L. --extern opencl3 app.rs"
        ))
    };
    let located = with("-g");
    assert_eq!(
        brief(&located.stack),
        [
            "app::work app.rs:2",
            "app::main::{{closure}} app.rs:5",
            "app::main app.rs:5"
        ]
    );
    assert_eq!(brief(&located.through)[0], "opencl3::Queue::drop lib.rs:4");

    let located = with("-C symbol-mangling-version=v0");
    assert_eq!(
        brief(&located.stack),
        [
            "app::work app",
            "app::main::{closure#0} app",
            "app::main app"
        ]
    );
    assert!(located.advice.unwrap().contains("`debug = true`"));
}
