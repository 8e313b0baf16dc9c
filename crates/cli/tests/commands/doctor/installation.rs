//! `clwhy doctor` on loaders, variables, vendor files and libraries.

use super::*;

#[test]
fn pocl_beside_mesas_empty_platforms_is_healthy() {
    let visit =
        doctor("real pocl; real rusticl; [ ! -e /etc/OpenCL/vendors/mesa.icd ] || real mesa");
    visit.is_healthy();
    visit.text.has("builds and runs a kernel");
}

#[test]
fn pocl_and_rusticl_work_side_by_side() {
    let visit = doctor("real pocl; real rusticl; export RUSTICL_ENABLE=llvmpipe");
    visit.is_healthy();
    visit.text.has("OpenCL works, on 2 devices");
}

#[test]
fn every_way_to_name_one_driver_is_followed() {
    for variables in [
        "OCL_ICD_VENDORS=$PWD/vendors/mock.icd",
        "OCL_ICD_VENDORS=$PWD/libmock.so",
        "OCL_ICD_VENDORS=libmock.so LD_LIBRARY_PATH=$PWD",
        "OCL_ICD_VENDORS=mock.icd OPENCL_VENDOR_PATH=$PWD/vendors",
        "OCL_ICD_VENDORS= OPENCL_VENDOR_PATH=$PWD/vendors",
    ] {
        let visit = doctor(&format!("mock mock; export {variables}"));
        visit.is_healthy();
        visit.text.has("Mock GPU: builds and runs");
    }
}

#[test]
fn a_variable_that_leads_nowhere_is_named_with_what_it_hides() {
    doctor("").finds(
        "error[no-vendor-files]",
        &["/scratch/vendors", "OCL_ICD_VENDORS", "pocl.icd"],
    );
    doctor("export OCL_ICD_VENDORS=$PWD/gone").finds(
        "error[library-missing]",
        &["/scratch/gone", "unset OCL_ICD_VENDORS"],
    );
    doctor("export OCL_ICD_VENDORS=$PWD/gone.icd")
        .finds("error[vendor-file-broken]", &["gone.icd does not exist"]);
    doctor("export OCL_ICD_VENDORS=$PWD/vendors:/etc")
        .finds("error[library-missing]", &["not as a list"]);
    doctor("unset OCL_ICD_VENDORS; export OPENCL_VENDOR_PATH=$PWD/gone").finds(
        "error[no-vendor-files]",
        &["OPENCL_VENDOR_PATH", "does not exist"],
    );
    doctor("mock mock; export OCL_ICD_VENDORS=$PWD").finds(
        "error[no-vendor-files]",
        &["export OCL_ICD_VENDORS=/scratch/vendors"],
    );
}

#[test]
fn a_variable_that_has_no_effect_is_a_warning() {
    for (variable, fact) in [
        ("OPENCL_VENDOR_PATH=/opt", "overrules"),
        ("OCL_ICD_DEFAULT_PLATFORM=1", "from 0 to 0"),
        ("OCL_ICD_FILENAME=libx.so", "OCL_ICD_FILENAMES was meant"),
    ] {
        doctor(&format!("mock mock; export {variable}"))
            .finds("warning[variable-ignored]", &[fact]);
    }
}

#[test]
fn stray_text_in_a_vendor_file_is_named_and_shown() {
    for (format, fact) in [
        (r"%s\r\n", r#""/scratch/libmock.so\r""#),
        (r"%s \n", "trailing whitespace"),
        (r"\t%s\n", "leading whitespace"),
        (r"\xef\xbb\xbf%s\n", "byte order mark"),
        (r#""%s"\n"#, "quotes"),
        (r"# ours\n%s\n", "a comment"),
        (r"\n%s\n", "a blank first line"),
    ] {
        doctor(&format!(
            "mock mock; printf '{format}' $PWD/libmock.so > vendors/mock.icd"
        ))
        .finds(
            "error[vendor-file-broken]",
            &["mock.icd", fact, "echo /scratch/libmock.so | tee"],
        );
    }
}

#[test]
fn what_ocl_icd_forgives_in_a_vendor_file_is_no_fault() {
    for format in ["%s", r"%s\n\n", r"%s\n# ours\n"] {
        doctor(&format!(
            "mock mock; printf '{format}' $PWD/libmock.so > vendors/mock.icd"
        ))
        .is_healthy();
    }
}

#[test]
fn a_vendor_file_that_gives_no_name_is_an_error() {
    for (setup, fact) in [
        (": > vendors/a.icd", "is empty"),
        (
            "ln -s /gone/b.icd vendors/a.icd",
            "/gone/b.icd does not exist",
        ),
        ("mkdir vendors/a.icd", "is a folder"),
        (
            "library a < /dev/null; mv liba.so vendors/a.icd",
            "is itself a library",
        ),
    ] {
        doctor(setup).finds("error[vendor-file-broken]", &["a.icd", fact]);
    }
}

#[test]
fn a_misnamed_vendor_file_is_found_and_a_disabled_one_is_left_in_peace() {
    doctor("mock mock; mv vendors/mock.icd vendors/mock.ICD").finds(
        "error[vendor-file-name]",
        &["mock.ICD /scratch/vendors/mock.icd"],
    );
    doctor("mock mock; mock old; mv vendors/old.icd vendors/old.icd.disabled; echo hello > vendors/README").is_healthy();
}

#[test]
fn a_driver_that_is_registered_twice_is_a_warning() {
    doctor("mock mock; cp vendors/mock.icd vendors/old.icd")
        .finds("warning[driver-duplicate]", &["mock.icd", "old.icd"]);
    doctor("mock mock; cp libmock.so libold.so; register old")
        .finds("warning[driver-duplicate]", &["two copies"]);
}

#[test]
fn a_stale_vendor_file_is_only_a_warning_beside_a_working_driver() {
    doctor("register gone").finds("error[library-missing]", &["gone.icd", "libgone.so"]);
    doctor("register gone; mock mock").finds("warning[library-missing]", &["gone.icd"]);
}

#[test]
fn a_library_that_lies_elsewhere_is_pointed_out() {
    doctor("mock mock; mv libmock.so libmock.so.2")
        .finds("error[library-missing]", &["/scratch/libmock.so.2 exists"]);
    doctor("mock mock; echo libmock.so > vendors/mock.icd")
        .finds("error[library-missing]", &["/scratch/libmock.so exists"]);
    doctor("ln -s libmock.so.1.0 libmock.so; register mock")
        .finds("error[library-missing]", &["dangling", "libmock.so.1.0"]);
}

#[test]
fn a_file_that_is_no_library_for_this_machine_is_described() {
    for (spoil, fact) in [
        (
            "echo 'INPUT(libmock.so.1)' > libmock.so",
            "text that begins \"INPUT(libmock.so.1)\"",
        ),
        (": > libmock.so", "0 bytes"),
        ("truncate -s 5000 libmock.so", "truncated"),
        (
            r"printf '\x28\0' | dd of=libmock.so bs=1 seek=18 conv=notrunc status=none",
            "built for 64-bit ARM",
        ),
        (
            r"printf '\1' | dd of=libmock.so bs=1 seek=4 conv=notrunc status=none",
            "built for 32-bit",
        ),
    ] {
        doctor(&format!("mock mock; {spoil}"))
            .finds("error[library-unusable]", &["libmock.so", fact]);
    }
}

#[test]
fn every_missing_dependency_is_named_with_the_library_that_needs_it() {
    let setup = "library far -Wl,-soname,libfar.so.3 < /dev/null
        library lost -Wl,-soname,liblost.so.7 < /dev/null
        library near -Wl,--no-as-needed $PWD/libfar.so < /dev/null
        mock mock -Wl,--no-as-needed $PWD/libnear.so liblost.so 2> /dev/null
        rm libfar.so liblost.so";
    doctor(setup).finds(
        "error[library-dependency]",
        &["needs liblost.so.7", "libnear.so needs libfar.so.3"],
    );
}

#[test]
fn an_old_dependency_is_named_with_the_version_that_it_lacks() {
    let setup = "helper() { echo \"$1 { global: help; };\" > map
            echo 'int help(void) { return 0; }' | library help -Wl,-soname,libhelp.so,--version-script=map; }
        helper HELP_2; mock mock -DAT=load -DFAULT='int help(void); help()' libhelp.so; helper HELP_1
        export LD_LIBRARY_PATH=$PWD";
    doctor(setup).finds(
        "error[library-dependency]",
        &["HELP_2", "/scratch/libhelp.so", "out of LD_LIBRARY_PATH"],
    );
    doctor("mock mock -DAT=load -DFAULT='extern int absent; status = absent'")
        .finds("error[library-dependency]", &["undefined symbol absent"]);
}

#[test]
fn a_library_that_the_loader_would_skip_is_not_a_driver() {
    doctor("library plain < /dev/null; register plain")
        .finds("error[not-a-driver]", &["clIcdGetPlatformIDsKHR"]);
    doctor("echo libOpenCL.so.1 > vendors/a.icd")
        .finds("error[not-a-driver]", &["the loader itself"]);
    doctor("mock mock -DEXTENSIONS='TEXT(none)'").finds("error[not-a-driver]", &["cl_khr_icd"]);
    doctor("mock mock -DEXTENSIONS='TEXT(none)'; export OCL_ICD_ASSUME_ICD_EXTENSION=1")
        .is_healthy();
}

/// The system's loader may be of any age, so each of these drivers must work or be explained.
#[test]
fn a_driver_of_cl_khr_icd_2_is_tried_through_a_table_that_the_doctor_builds() {
    doctor("mock mock -DICD2=FILLED").is_healthy();
    let visit = doctor("mock mock -DICD2=EMPTY");
    visit.text.has("Mock GPU: builds and runs a kernel");
    visit.text.lacks("not-a-driver");
    visit.text.lacks("loader-broken");
}

#[test]
fn drivers_are_still_tried_where_the_loader_is_unusable() {
    for (setup, fact) in [
        ("echo text > libOpenCL.so.1", "not an ELF"),
        ("library OpenCL < /dev/null; mv libOpenCL.so{,.1}", "stub"),
    ] {
        let visit = doctor(&format!("mock mock; {setup}; export LD_LIBRARY_PATH=$PWD"));
        visit.finds(
            "error[loader-broken]",
            &[
                "/scratch/libOpenCL.so.1",
                fact,
                "take /scratch out of LD_LIBRARY_PATH",
            ],
        );
        visit.text.has("Mock GPU: builds and runs a kernel");
    }
}

#[test]
fn a_loader_that_finds_nothing_is_blamed_where_the_driver_works() {
    let setup = "mock mock; echo 'int clGetPlatformIDs(void) { return -1001; }' | library OpenCL
        mv libOpenCL.so{,.1}; export LD_LIBRARY_PATH=$PWD";
    doctor(setup).finds(
        "error[loader-broken]",
        &[
            "/scratch/libOpenCL.so.1",
            "reads no vendor files",
            "it hides",
        ],
    );
}

#[test]
fn a_layer_is_blamed_only_for_its_own_faults() {
    let with = |layers: &str| {
        doctor(&format!(
            "mock mock; library good < $fixtures/layer.c; library bad -DREFUSE < $fixtures/layer.c
            export OPENCL_LAYERS={layers}"
        ))
    };
    with("$PWD/libgood.so").is_healthy();
    with("$PWD/libgone.so").finds(
        "warning[layer-broken]",
        &["libgone.so, which does not exist"],
    );
    with("$PWD/libmock.so").finds("warning[layer-broken]", &["is not a layer"]);
    with("$PWD/libgood.so:$PWD/libbad.so").finds(
        "error[layer-broken]",
        &["the layer /scratch/libbad.so from", "CL_INVALID_OPERATION"],
    );
}

#[test]
fn names_stay_text_in_the_terminal_and_quoted_in_commands() {
    let visit = doctor(r#"printf 'lib\033[31m.so\n' > "vendors/it's \$(bad).icd""#);
    visit.finds("error[library-missing]", &["`mv "]);
    let command = visit.text.split('`').find(|it| it.starts_with("mv "));
    let path = "/scratch/vendors/it's $(bad).icd";
    let words = shlex::split(command.unwrap()).unwrap();
    assert_eq!(words, ["mv", path, &format!("{path}.disabled")]);
    command.unwrap().has("'$(bad).icd'");
    visit.text.lacks("\x1b");
}

#[test]
fn the_support_report_has_the_facts_and_no_users_name() {
    let visit = doctor(
        "real pocl; register gone; export USER=mkowalski LD_LIBRARY_PATH=/data/mkowalski/lib TOKEN=hush; options=--markdown",
    );
    visit.text.has_all(&[
        "warning[library-missing]",
        "~/vendors/gone.icd",
        "LD_LIBRARY_PATH=/data/<user>/lib",
        "Kernel ",
        "Driver version",
        "Largest buffer",
    ]);
    for private in ["mkowalski", "hush", "/scratch"] {
        visit.text.lacks(private);
    }
}
