//! Programs for Windows. They are not run: a stack is read off their call instructions.

use super::*;
use crate::symbols::owner::{ModuleKind, Owner};
use crate::symbols::source_path::tidy;
use object::read::pe::PeFile64;
use object::{Object, ObjectSection};

const MINGW: &str = "x86_64-w64-mingw32-gcc";
const CLANG: &str = "clang-15 --target=x86_64-w64-mingw32 -fuse-ld=lld-15 \
                     -L$(dirname $(x86_64-w64-mingw32-gcc -print-libgcc-file-name))";
const PDB: &str = "-g -gcodeview -Wl,--pdb=app.pdb";
/// Microsoft's mangling and linker options, without its libraries.
const MSVC: &str =
    "clang-15 --target=x86_64-pc-windows-msvc -fuse-ld=lld -nostdlib -Wl,/entry:main";
const TRACE: &str = "__declspec(dllexport) int trace(void) { return 0; }";

fn project(source: &str) -> Project {
    Project::new(&[("app.c", source), ("trace.c", TRACE)])
}

fn build(compiler: &str) -> String {
    format!("{compiler} app.c trace.c -o app.exe")
}

/// The calls that lead to `trace`, each of which is the last call of its target in the file.
fn stack(project: &Project) -> Vec<CodeAddress> {
    let path = project.root.join("app.exe");
    let bytes = fs::read(&path).unwrap();
    let file = PeFile64::parse(&*bytes).unwrap();
    let word = |it: &[u8]| u32::from_le_bytes(*it.first_chunk().unwrap());
    let [code, functions] = [".text", ".pdata"].map(|it| file.section_by_name(it).unwrap());
    let start = (code.address() - file.relative_address_base()) as u32;
    let exports = file.export_table().unwrap().unwrap();
    let mut names = exports.name_iter();
    let trace = names.find(|it| exports.name_from_pointer(it.0).unwrap() == b"trace");
    let mut target = exports.address_by_index(trace.unwrap().1).unwrap();
    let mut stack = Vec::new();
    loop {
        let calls = code.data().unwrap().windows(5).zip(start + 5..);
        let is_it = |(it, after): &(&[u8], u32)| {
            it[0] == 0xe8 && after.wrapping_add(word(&it[1..])) == target
        };
        let Some((_, after)) = calls.filter(is_it).last() else {
            break;
        };
        stack.push((path.display().to_string(), after.into()));
        let starts = functions.data().unwrap().chunks(12).map(word);
        target = starts.filter(|it| *it < after).max().unwrap();
    }
    let system = [
        r"C:\WINDOWS\System32\KERNEL32.DLL",
        r"C:\windows\SYSTEM32\ntdll.dll",
    ];
    stack.extend(system.map(|it| (it.to_owned(), 0x1000)));
    stack
}

fn located(project: &Project, script: &str) -> Located {
    project.shell(script);
    locate(&stack(project), Vec::new())
}

#[test]
fn a_pdb_and_dwarf_give_the_same_frames() {
    let project = project(HELPERS);
    for compiler in [
        format!("{MINGW} -g"),
        format!("{MINGW} -O2 -gdwarf-4 -Wl,--build-id"),
        format!("{CLANG} -O2 -g"),
        format!("{CLANG} {PDB}"),
        format!("{CLANG} -O2 {PDB} -s"),
        format!("{MSVC} -O2 -g"),
    ] {
        let located = located(&project, &build(&compiler));
        // Without a C runtime, `main` is the entry point.
        let wanted = &HELPERS_STACK[..if compiler.starts_with(MSVC) { 2 } else { 3 }];
        assert_eq!(brief(&located.stack), wanted, "{compiler}");
        let source = project.root.join("app.c");
        assert_eq!(located.stack[0].file.as_deref(), source.to_str());
        assert_eq!((located.through, located.advice), (vec![], None));
    }
}

#[test]
fn a_pdb_is_found_where_it_was_linked_and_beside_its_module() {
    for (written, then) in [
        ("$PWD/out/x.pdb", ""),
        ("$PWD/out/x.pdb", "mv out/x.pdb ."),
        (r"x.pdb -Wl,-Xlink=/pdbaltpath:D:\\é\\x.pdb", ""),
    ] {
        let build = build(&format!("{CLANG} -g -gcodeview -Wl,--pdb={written}"));
        let located = located(&project(HELPERS), &format!("mkdir out; {build}; {then}"));
        assert_eq!(brief(&located.stack), HELPERS_STACK, "{written} {then}");
    }
}

#[test]
fn a_pdb_of_another_build_or_a_damaged_one_is_not_believed() {
    let (first, second) = (format!("{CLANG} {PDB}"), format!("{CLANG} -O2 {PDB}"));
    for then in [
        format!("{second} app.c trace.c -o other.exe"),
        "truncate -s 20000 app.pdb".to_owned(),
        "rm app.pdb; mkfifo app.pdb".to_owned(),
    ] {
        let located = located(&project(HELPERS), &format!("{}; {then}", build(&first)));
        assert_eq!(brief(&located.stack), ["? app.exe", "? app.exe"]);
        let advice = "to see the line, put app.pdb of the same build beside app.exe";
        assert_eq!(located.advice.unwrap(), advice);
    }
}

#[test]
fn a_separate_debug_file_is_believed_if_its_checksum_matches() {
    let split = "T=x86_64-w64-mingw32; $T-objcopy --only-keep-debug app.exe app.debug
                 $T-strip app.exe; $T-objcopy --add-gnu-debuglink=app.debug app.exe";
    let (project, build) = (project(HELPERS), build(&format!("{MINGW} -g -O2")));
    let whole = located(&project, &format!("{build}; {split}"));
    assert_eq!(brief(&whole.stack), HELPERS_STACK);
    assert_eq!(located(&project, "echo >> app.debug").stack[0].line, None);
}

#[test]
fn the_lines_of_the_c_runtime_are_not_taken_for_the_user_s() {
    let plain = located(&project(HELPERS), &build(MINGW));
    assert_eq!(brief(&plain.stack), ["outer app.exe", "main app.exe"]);
    assert!(plain.advice.unwrap().contains("with /Zi"));

    // A constructor is called through a table, by the functions that also call `main`.
    let ordinary = project(HELPERS);
    ordinary.shell(&build(MINGW));
    let early = project("int trace(void);\nvoid early(void) { trace(); }\nint main(void) {}");
    early.shell(&build(MINGW));
    let native = [&stack(&early)[..1], &stack(&ordinary)[2..]].concat();
    assert!(native.len() > 4);
    assert_eq!(brief(&locate(&native, Vec::new()).stack), ["early app.exe"]);
}

#[test]
fn a_stripped_function_does_not_take_the_name_of_the_export_before_it() {
    let source = format!("__declspec(dllexport) int before(void) {{ return 1; }}\n{HELPERS}");
    let source = source.replace("int main", "__declspec(dllexport) int main");
    let located = located(&project(&source), &build(&format!("{MINGW} -s")));
    assert_eq!(brief(&located.stack), ["? app.exe", "main app.exe"]);
}

#[test]
fn a_stripped_program_s_stack_ends_before_the_c_runtime() {
    let located = located(&project(HELPERS), &build(&format!("{MINGW} -s")));
    assert_eq!(brief(&located.stack), ["? app.exe", "? app.exe"]);
}

#[test]
fn the_cpp_bindings_are_looked_through_by_microsoft_s_names() {
    let source = "extern \"C\" int trace();
        namespace cl { struct Buffer { template <class T> Buffer(T) { trace(); } }; }
        namespace { void upload() {
            [] { cl::Buffer buffer(1); }();
        } }
        __declspec(dllexport) void work() { upload(); }
        int main() { work(); }";
    let project = project(source);
    let with = |flags| {
        let script = format!("{MSVC} {flags} trace.c -x c++ app.c -o app.exe");
        located(&project, &script)
    };
    let located = with("-g");
    assert_eq!(brief(&located.through), ["cl::Buffer::Buffer app.c:2"]);
    let callers = [
        "upload::{lambda}::operator() app.c:4",
        "upload app.c:4",
        "work app.c:6",
    ];
    assert_eq!(brief(&located.stack), callers);
    assert_eq!(brief(&with("").stack).last().unwrap(), "work app.exe");
}

#[test]
fn a_variable_has_the_size_of_its_type_unless_that_is_in_doubt() {
    let source = "typedef struct { int count; float values[3]; } fixed;
        __declspec(dllexport) char odd[37] = {1};
        __declspec(dllexport) float grid[3][5];
        __declspec(dllexport) const fixed table = {1};
        __declspec(dllexport) void *pointer;
        __declspec(dllexport) struct { int count; float values[]; } open = {2, {1, 2, 3}};
        int main(void) { static short local[7] = {1}; pointer = local; }";
    let project = project(source);
    let sizes = |compiler: &str| {
        project.shell(&build(compiler));
        let (path, mut symbolizer) = (project.root.join("app.exe"), Symbolizer::default());
        let (mut sizes, mut at) = (Vec::new(), 0);
        while at < u64::MAX {
            let (span, name) = symbolizer.variable(&path, at).unwrap();
            let size = span.end - span.start;
            let is_ours = |it: &String| {
                source.contains(&format!("{it}[")) || source.contains(&format!("{it} ="))
            };
            let name = name.map(|it| it.replace("main::", ""));
            sizes.extend(name.filter(is_ours).map(|it| format!("{it} {size}")));
            at = span.end;
        }
        sizes.sort();
        sizes
    };
    let wanted = ["grid 60", "local 14", "odd 37", "pointer 8", "table 16"];
    for compiler in [
        format!("{MINGW} -g"),
        format!("{CLANG} -gdwarf-5"),
        format!("{CLANG} {PDB}"),
        format!("{MSVC} -g"),
    ] {
        assert_eq!(sizes(&compiler), wanted, "{compiler}");
    }
    assert_eq!(sizes(MINGW), [""; 0]);
}

#[test]
fn a_module_s_path_tells_whose_it_is_in_any_spelling() {
    use ModuleKind::*;
    for (path, kind) in [
        (r"C:\Users\é x\app.exe", Own),
        (r"C:\x\kernel.dll", Own),
        (r"C:\x\opencl_utils.dll", Own),
        (r"C:\x\fast.cp312-win_amd64.pyd", Own),
        (r"D:\projects\windows\x.dll", Own),
        (r"C:\WINDOWS\System32\KERNELBASE.dll", Runtime),
        (r"C:\x\VCRUNTIME140_1D.dll", Runtime),
        (r"C:\x\libstdc++-6.dll", Runtime),
        (r"C:\x\libgcc_s_seh-1.dll", Runtime),
        ("C:/x/libwinpthread-1.dll", Runtime),
        (r"C:\x\OpenCL.dll", Runtime),
        (
            r"C:\Py\Lib\site-packages\pyopencl.libs\OpenCL-0a1b.dll",
            Runtime,
        ),
        (r"C:\Py\DLLs\_ctypes.pyd", Runtime),
        (
            r"\\?\C:\Windows\System32\DriverStore\nvopencl64.dll",
            System,
        ),
        (r"C:\Py\Python312.DLL", Interpreter),
        (r"C:\Py\pythonw.exe", Interpreter),
        (
            r"C:\Py\Lib\site-packages\pyopencl\_cl.cp312-win_amd64.pyd",
            Binding,
        ),
        (r"C:\oneAPI\bin\sycl8.dll", Binding),
        (r"C:\Py\Lib\Site-Packages\numpy\x.pyd", Package),
    ] {
        assert_eq!(ModuleKind::of(path), kind, "{path}");
    }
}

#[test]
fn a_source_s_path_tells_whose_it_is() {
    let frame = |file: &str| Frame {
        file: Some(file.to_owned()),
        ..Frame::default()
    };
    for (file, owner) in [
        (r"C:\src\app.cpp", Owner::User),
        (
            r"C:\VS\2022\Community\VC\Tools\MSVC\14.40\include\memory",
            Owner::Standard,
        ),
        (
            r"D:\a\src\vctools\crt\vcstartup\src\startup\exe_common.inl",
            Owner::Standard,
        ),
        (
            r"C:\msys64\ucrt64\include\c++\14.2.0\bits\invoke.h",
            Owner::Standard,
        ),
        (r"C:\SDK\include\CL\opencl.hpp", Owner::Binding),
        (
            r"C:\Users\x\.cargo\registry\src\index\ocl-1.0\lib.rs",
            Owner::Library,
        ),
    ] {
        assert_eq!(
            Owner::of_native(&frame(file), ModuleKind::Own),
            owner,
            "{file}"
        );
    }
    let project = Project::new(&[
        ("Py/Lib/os.py", ""),
        ("Py/python.exe", ""),
        ("Py/Scripts/x", ""),
    ]);
    let below = |file| format!("{}/{file}", project.root.display());
    for (file, owner) in [
        (
            r"C:\Py\Lib\site-packages\pyopencl\array.py".to_owned(),
            Owner::Binding,
        ),
        (
            r"C:\Py\Lib\site-packages\_pytest\main.py".to_owned(),
            Owner::Library,
        ),
        (below("Py/Scripts/pytest.exe/__main__.py"), Owner::Library),
        (below("Py/Scripts/pytest-script.py"), Owner::Library),
        (below("Py/Lib/unittest/case.py"), Owner::Standard),
        (below("mine/Lib/blur.py"), Owner::User),
    ] {
        assert_eq!(Owner::of_script(&frame(&file)), owner, "{file}");
    }
}

#[test]
fn a_source_s_path_keeps_the_form_of_the_system_that_compiled_it() {
    for (file, tidied) in [
        (r"C:\x\build/../src/./a.c", r"C:\x\src\a.c"),
        (r"\\server\share\.\a.c", r"\\server\share\a.c"),
        (r"..\..\a.c", r"..\..\a.c"),
        ("/home/x/./a.c", "/home/x/a.c"),
        ("./x//../a.c", "./x/../a.c"),
    ] {
        assert_eq!(tidy(file), tidied);
    }
}

#[test]
fn a_damaged_module_still_gives_a_frame() {
    let project = project(HELPERS);
    project.shell(&build(&format!("{MINGW} -g -O2")));
    survives_damage(&stack(&project), |length| 0..length);
}
