use super::*;

const BUILD: &str = "gcc -g -O2 app.c $LINK -o app";
const SPLIT: &str = "objcopy --only-keep-debug app app.debug; strip app";
const LINK_TO_IT: &str = "objcopy --add-gnu-debuglink=app.debug app";

fn project() -> Project {
    Project::new(&[("app.c", HELPERS)])
}

#[test]
fn every_form_of_debug_information_gives_the_same_frames() {
    let project = project();
    for compiler in [
        "gcc -g",
        "gcc -O2 -gdwarf-4",
        "gcc -O2 -gdwarf-5",
        "gcc -O2 -g -gz",
        "gcc -O2 -g -no-pie -fno-pie",
        "gcc -O2 -g -flto",
        "gcc -O2 -gdwarf-4 -gsplit-dwarf",
        "gcc -O2 -gdwarf-5 -gsplit-dwarf",
        "$CLANG -O2 -g",
        "$CLANG -O2 -gline-tables-only",
    ] {
        let located = project.locate(&format!("{compiler} app.c $LINK -o app"));
        assert_eq!(brief(&located.stack), HELPERS_STACK, "{compiler}");
        assert_eq!((located.through, located.advice), (vec![], None));
    }
}

#[test]
fn a_frame_has_its_column_its_whole_path_and_the_address_of_the_call() {
    let project = project();
    let addresses =
        project.addresses("mkdir build; cd build; gcc -g ../app.c -L.. -ltracer -o ../app; cd ..");
    let frame = &locate(&addresses, Vec::new()).stack[0];
    assert_eq!(frame.file.as_deref(), project.root.join("app.c").to_str());
    assert_eq!(frame.column, Some(18));
    assert_eq!(frame.offset, Some(addresses[0].1 - 1));
}

#[test]
fn a_separate_debug_file_is_found_wherever_gdb_would_find_it() {
    let id = "-Wl,--build-id=0xabcdef12";
    let none = "-Wl,--build-id=none";
    for (flag, folder, name) in [
        (id, ".", "app.debug"),
        (none, ".", "app.debug"),
        (id, ".debug", "app.debug"),
        (none, "debug-root/$PWD", "app.debug"),
        (id, "debug-root/.build-id/ab", "cdef12.debug"),
    ] {
        let located = project().locate(&format!(
            "{BUILD} {flag}; {SPLIT}; {LINK_TO_IT}; mkdir -p \"{folder}\"
             objcopy --compress-debug-sections app.debug packed
             [ {flag} = {none} ] && cp app.debug packed; rm app.debug; mv packed \"{folder}/{name}\""
        ));
        assert_eq!(brief(&located.stack), HELPERS_STACK, "{flag} {folder}");
    }
}

#[test]
fn a_debug_file_of_another_build_is_not_believed() {
    for flag in ["-Wl,--build-id", "-Wl,--build-id=none"] {
        let located = project().locate(&format!(
            "{BUILD} {flag}; {SPLIT}; {LINK_TO_IT}
             gcc -g -O0 app.c $LINK {flag} -o app.debug"
        ));
        assert_eq!(brief(&located.stack), ["? app", "? app"], "{flag}");
    }
}

#[test]
fn names_that_dwz_moved_to_a_shared_file_are_found() {
    let project = project();
    let located = project.locate(&format!("{BUILD}; cp app copy; dwz -m common app copy"));
    assert!(project.shell("readelf -S app").contains("gnu_debugalt"));
    assert_eq!(brief(&located.stack), HELPERS_STACK);
}

#[test]
fn a_dwarf_package_stands_in_for_its_objects() {
    let located = project().locate(
        "gcc -O2 -gdwarf-4 -gsplit-dwarf -c app.c; gcc app.o $LINK -o app; dwp -e app; rm app.dwo",
    );
    assert_eq!(brief(&located.stack), HELPERS_STACK);
}

#[test]
fn lines_outlive_a_lost_dwarf_object() {
    let located = project().locate("gcc -O2 -g -gsplit-dwarf app.c $LINK -o app; rm *.dwo");
    assert_eq!(brief(&located.stack), ["outer app.c:3", "main app.c:10"]);
}

#[test]
fn without_debug_information_there_are_symbols_and_advice() {
    let located = project().locate("gcc -O2 app.c $LINK -o app");
    assert_eq!(brief(&located.stack), ["outer app", "main app"]);
    assert!(located.advice.unwrap().contains("rebuild app with -g"));
}

#[test]
fn a_stripped_function_does_not_take_the_name_of_its_neighbour() {
    let source = format!("int exported(void) {{ return 1; }}\n{HELPERS}");
    let located = Project::new(&[("app.c", &source)]).locate("gcc -rdynamic -s app.c $LINK -o app");
    assert_eq!(brief(&located.stack), ["? app", "main app"]);
}

#[test]
fn a_program_of_the_distribution_is_sent_to_its_debug_package() {
    let address = ("/bin/sh".into(), 2);
    let located = locate(&[address], Vec::new());
    assert!(located.advice.unwrap().contains("debug package"));
}

#[test]
fn a_program_that_was_rebuilt_is_read_again() {
    let project = project();
    let mut symbolizer = Symbolizer::default();
    let mut first_frame = |script| {
        let located = symbolizer.merge(&project.addresses(script), Vec::new());
        brief(&located.stack).remove(0)
    };
    assert_eq!(first_frame(BUILD), "inner app.c:3");
    assert_eq!(
        first_frame("(echo; cat app.c) > moved.c; gcc -g -O2 moved.c $LINK -o app"),
        "inner moved.c:4"
    );
}

#[test]
fn a_module_that_is_gone_or_is_no_program_still_gives_its_address() {
    let project = project();
    project.shell("mkfifo pipe");
    for name in ["deleted", "app.c", "pipe"] {
        let address = (project.root.join(name).display().to_string(), 0x1235);
        let located = locate(&[address], Vec::new());
        assert_eq!(located.stack[0].offset, Some(0x1234));
        assert!(located.advice.unwrap().contains("cannot be read"));
    }
}

#[test]
fn a_damaged_module_still_gives_a_frame() {
    let project = project();
    let addresses = project.addresses(BUILD);
    // The headers are at the start; the debug information and the tables are at the end.
    survives_damage(&addresses, |length| length - 6000..length);
}
