//! Whatever a program passes, clang writes nothing and ends.

use crate::common::{front_end, only_kernel, sizes, translation};
use clwhy_kernel::{Error, FrontEnd};
use rustix::fs::{CWD, Mode, mkfifoat};
use std::time::Duration;

const KERNEL: &str = "typedef int T; kernel void k(T t) {}";

#[test]
fn neither_options_nor_header_names_write_files() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().to_str().unwrap();
    let mut built = translation(
        KERNEL,
        "-o out -MD -MF deps -save-temps -Wp,-MD,more -fplugin=no.so -D",
    );
    built.folder = path.into();
    assert_eq!(sizes(&only_kernel(&built)), [Some(4)]);

    built.options.clear();
    let climbing = format!("{}{path}/b.h", "../".repeat(30));
    let names = [format!("{path}/a.h"), climbing, String::new(), "..".into()];
    built.headers = names.map(|name| (name, b"text".to_vec())).into();
    assert!(!only_kernel(&built).certain);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_clang_that_waits_for_ever_is_stopped() {
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("pipe.h");
    mkfifoat(CWD, &pipe, Mode::RWXU).unwrap();
    let hasty = front_end().with_time_limit(Duration::from_millis(200));
    let result = clwhy_kernel::survey(&hasty, &translation(&format!("#include {pipe:?}"), ""));
    assert!(matches!(result, Err(Error::TimedOut(_))), "{result:?}");
}

#[test]
fn what_cannot_be_done_is_an_error_that_names_the_cause() {
    let message = |front_end: FrontEnd, source: &str, options| {
        let result = clwhy_kernel::survey(&front_end, &translation(source, options));
        result.unwrap_err().to_string()
    };
    assert!(message(FrontEnd::at("/no/clang"), KERNEL, "").starts_with("cannot run \"/no/clang\""));
    assert!(message(FrontEnd::at("false"), KERNEL, "").starts_with("clang failed"));
    assert!(message(front_end(), KERNEL, "-cl-std=CL9.0").contains("CL9.0"));
    assert_eq!(
        message(front_end(), &" ".repeat(65 << 20), ""),
        "the source is larger than 67108864 bytes"
    );
}

#[test]
fn a_folder_that_is_gone_does_not_matter() {
    let mut built = translation(KERNEL, "-I include");
    built.folder = "/no/such/folder".into();
    assert!(only_kernel(&built).certain);
}
