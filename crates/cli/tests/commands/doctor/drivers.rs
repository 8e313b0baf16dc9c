//! `clwhy doctor` on drivers that load and then misbehave.

use super::*;

const WORK: [&str; 11] = [
    "clCreateContext",
    "clCreateCommandQueue",
    "clCreateBuffer",
    "clEnqueueWriteBuffer",
    "clCreateProgramWithSource",
    "clBuildProgram",
    "clCreateKernel",
    "clSetKernelArg",
    "clEnqueueNDRangeKernel",
    "clFinish",
    "clEnqueueReadBuffer",
];

#[test]
fn a_refusal_at_any_step_is_named_with_its_call_and_status() {
    for call in WORK {
        doctor(&format!("mock mock -DAT={call} -DFAULT=status=-5")).finds(
            "error[device-fails]",
            &[
                "Mock GPU",
                &format!("{call} answered CL_OUT_OF_RESOURCES (-5)"),
            ],
        );
    }
}

#[test]
fn a_crash_at_any_step_is_named_and_the_other_driver_is_still_tested() {
    let listing = [
        "load",
        "clIcdGetPlatformIDsKHR",
        "clGetPlatformInfo",
        "clGetDeviceIDs",
        "clGetDeviceInfo",
    ];
    for step in
        listing
            .into_iter()
            .chain(["clCreateContext", "clBuildProgram", "clFinish", "release"])
    {
        let visit = doctor(&format!(
            "mock good; mock mock -DAT={step} -DFAULT='raise(SIGSEGV)'"
        ));
        visit.finds(
            "error[driver-crash]",
            &["libmock.so (mock.icd) crashed with SIGSEGV", step],
        );
        visit.text.has("Good GPU: builds and runs a kernel");
    }
}

#[test]
fn a_driver_that_ends_the_process_is_quoted() {
    doctor(r#"mock mock -DAT=load -DFAULT='fputs("no licence\n", stderr); exit(0)'"#).finds(
        "error[driver-crash]",
        &["exit status 0", "it printed: no licence"],
    );
    doctor("mock mock -DAT=unload -DFAULT='abort()'")
        .finds("warning[driver-crash]", &["SIGABRT at exit"]);
}

#[test]
fn a_hang_is_named_and_leaves_no_process_behind() {
    let pids = tempfile::NamedTempFile::new().unwrap();
    let fault = r#"fork(); FILE *f = fopen(getenv("PIDS"), "a"); fprintf(f, "%d\n", getpid()); fclose(f); for (;;) pause()"#;
    let setup = format!(
        "export PIDS={:?}; mock mock -DAT=clFinish -DFAULT='{fault}'; options='--time-limit 3'",
        pids.path()
    );
    doctor(&setup).finds(
        "error[driver-hang]",
        &["hung (no answer in 3 s) in clFinish on Mock GPU"],
    );
    let pids = std::fs::read_to_string(pids).unwrap();
    assert!(pids.lines().count() >= 2);
    for pid in pids.lines() {
        // One that has ended, reaped or not, has no command line.
        assert_eq!(
            std::fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default(),
            b""
        );
    }
}

#[test]
fn what_a_driver_prints_or_reads_disturbs_nothing() {
    let fault = r#"getchar(); for (int i = 0; i < 50000; i++) puts("\"Done\"\n{\"Step\":"), fputs("noise", stderr)"#;
    let visit = doctor(&format!("mock mock -DAT=clCreateContext -DFAULT='{fault}'"));
    visit.is_healthy();
    visit.text.lacks("noise");
}

#[test]
fn a_wrong_kernel_is_told_from_a_wrong_transfer() {
    doctor("mock mock -DAT=clEnqueueNDRangeKernel -DFAULT=skip=1").finds(
        "error[device-wrong-result]",
        &[
            "a kernel",
            "256 of 256",
            "is 1000, expected 3000",
            "never run",
        ],
    );
    doctor("mock mock -DAT=clEnqueueReadBuffer -DFAULT='memory[7]=0'").finds(
        "error[device-wrong-result]",
        &["does not read back", "1 of 256", "element 7 is 0"],
    );
}

#[test]
fn a_failed_build_shows_its_log_and_a_device_without_compiler_is_not_built_on() {
    doctor("mock mock -DAT=clBuildProgram -DFAULT=status=-11")
        .finds("error[device-fails]", &["cannot open libmock.bc"]);
    doctor("mock mock -DCOMPILER=CL_FALSE -DAT=clBuildProgram -DFAULT='abort()'")
        .finds("warning[device-no-compiler]", &["Mock GPU"]);
}

#[test]
fn a_driver_with_nothing_to_offer_is_an_error_only_if_it_is_the_only_one() {
    doctor("mock mock -DAT=clIcdGetPlatformIDsKHR -DFAULT=status=-6")
        .finds("error[no-platform]", &["CL_OUT_OF_HOST_MEMORY"]);
    let empty = "mock mock -DAT=clGetDeviceIDs -DFAULT=status=-1";
    doctor(empty).finds("error[no-device]", &["the platform Mock"]);
    doctor(&format!("{empty}; mock good")).finds("warning[no-device]", &["the platform Mock"]);
}

#[test]
fn the_pair_that_clashes_is_picked_out_whichever_step_shows_it() {
    let has_left = r#"dlopen("./libleft.so", RTLD_LAZY | RTLD_NOLOAD)"#;
    for (step, fault, fact) in [
        ("clGetDeviceIDs", "abort()", "SIGABRT"),
        ("clBuildProgram", "status = -11", "CL_BUILD_PROGRAM_FAILURE"),
        (
            "clIcdGetPlatformIDsKHR",
            "status = -1001",
            "the platform Right are not listed",
        ),
    ] {
        let visit = doctor(&format!(
            "mock good; mock left; mock right -DAT={step} -DFAULT='if ({has_left}) {fault}'"
        ));
        visit.finds("error[drivers-clash]", &["left.icd", "right.icd", fact]);
        visit.alarms()[0].message.lacks("good");
    }
}

#[test]
fn a_driver_that_clashes_with_each_of_the_others_is_one_finding() {
    let has = |name| format!(r#"dlopen("./lib{name}.so", RTLD_LAZY | RTLD_NOLOAD)"#);
    let (one, two) = (has("one"), has("two"));
    doctor(&format!(
        "mock one; mock two; mock odd -DAT=clGetDeviceIDs -DFAULT='if ({one} || {two}) abort()'"
    ))
    .finds(
        "error[drivers-clash]",
        &[
            "the driver libodd.so",
            "libone.so (one.icd) or libtwo.so",
            "odd.icd.disabled",
        ],
    );
}

#[test]
fn a_function_that_a_driver_lacks_is_not_reported_as_its_answer() {
    doctor("mock mock -DAT=load -DFAULT=table.clFinish=NULL")
        .finds("error[device-fails]", &["clFinish is not implemented"]);
}

#[test]
fn pocl_without_a_linker_is_found_although_the_kernel_was_built_before() {
    doctor("real pocl; \"$0\" doctor > /dev/null; export PATH=/nowhere").finds(
        "error[variable-breaks-driver]",
        &["linker", "PATH=/nowhere"],
    );
}

#[test]
fn rusticl_without_a_device_names_its_variable() {
    doctor("real rusticl").finds("error[rusticl-not-enabled]", &["RUSTICL_ENABLE is not set"]);
    doctor("real rusticl; export RUSTICL_ENABLE=1")
        .finds("error[rusticl-not-enabled]", &["RUSTICL_ENABLE=1"]);
}

#[test]
fn the_one_variable_that_breaks_pocl_is_found_by_trial() {
    doctor("real pocl; export POCL_DEVICES=none POCL_DEBUG=0")
        .finds("error[variable-breaks-driver]", &["POCL_DEVICES=none"]);
}

#[test]
fn a_cache_folder_that_pocl_cannot_write_is_found_by_trial() {
    doctor("real pocl; touch file; export XDG_CACHE_HOME=$PWD/file").finds(
        "error[cache-folder]",
        &["XDG_CACHE_HOME=/scratch/file", "is not a directory"],
    );
    doctor("real pocl; export POCL_CACHE_DIR=/proc").finds(
        "error[cache-folder]",
        &["POCL_CACHE_DIR=/proc", "not writable"],
    );
}

#[test]
fn an_address_space_limit_is_proved_if_soft_and_inferred_if_hard() {
    let limit = "102400000 bytes (97.7 MiB) by `ulimit -v 100000`";
    doctor("real pocl; ulimit -S -v 100000")
        .finds("error[address-space-limit]", &[limit, "with more it works"]);
    doctor("real pocl; ulimit -v 100000").finds("error[address-space-limit]", &[limit, "likely"]);
    doctor("mock mock; ulimit -v 8000000").is_healthy();
    doctor("mock mock -DAT=clFinish -DFAULT=status=-36; ulimit -v 8000000")
        .finds("error[device-fails]", &[]);
}

#[test]
fn the_account_and_a_finding_read_well() {
    let visit =
        doctor("mock good; mock mock -DAT=clCreateContext -DFAULT=status=-5; register gone");
    let from_vendors = &visit.text[visit.text.find("vendors  ").unwrap()..];
    insta::assert_snapshot!(from_vendors);
}
