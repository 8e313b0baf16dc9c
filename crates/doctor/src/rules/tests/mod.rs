//! Machines that exist only as files in a scratch folder, with drivers that exist only as data.

mod boards;
mod windows;

use super::judge;
use crate::Examination;
use crate::environment::Environment;
use crate::examination::Driver;
use crate::loader::LoaderFile;
use crate::system::System;
use crate::trial::{ComputeMode, ENTRY_POINTS, SeenDevice, SeenPlatform, Test};
use crate::vendors::{NamedBy, Registration, Vendors};
use clwhy_api::constants::{CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU};
use clwhy_api::status::CL_DEVICE_NOT_AVAILABLE;
use clwhy_device::driver::{CallFailure, Dispatch, Stop};
use clwhy_sys::machine::{BARRED, DENIED, Machine};
use std::path::Path;
use std::process::Command;

const PRELUDE: &str = r#"set -e
    put() { mkdir -p "$(dirname "$1")"; printf "${2-}\n" > "$1"; }
    gpu() {
        card=sys/bus/pci/devices/0000:01:00.0
        put $card/class 0x030000; put $card/vendor 0x$1; put $card/device 0x$2; put $card/drm/renderD128
        [ -z "$3" ] || ln -s ../../drivers/$3 $card/driver
    }
    nvidia() {
        gpu 10de ${1-2330} nvidia; put dev/nvidiactl; put dev/nvidia0; put dev/nvidia-uvm
        put proc/driver/nvidia/version 'NVRM version: NVIDIA UNIX x86_64 Kernel Module  580.65.06  Sun Jul 27'
    }
    put etc/os-release 'ID=debian'"#;

fn examine(script: &str, drivers: impl IntoIterator<Item = Driver>) -> Examination {
    let root = tempfile::tempdir().unwrap();
    let mut bash = Command::new("bash");
    bash.args(["-c", &format!("{PRELUDE}\n{script}")])
        .current_dir(&root);
    assert!(bash.status().unwrap().success());
    let mut examination = Examination {
        machine: Machine::read(root.path()),
        loader: Some(LoaderFile::assumed(System::Linux)),
        drivers: drivers.into_iter().collect(),
        ..Examination::default()
    };
    examination.vendors.path = "/etc/OpenCL/vendors".into();
    let registered = examination.registered().map(|it| it.registration.clone());
    examination.vendors.registrations = registered.collect();
    examination
}

/// A driver that loads and offers no platform.
fn driver(library: &str) -> Driver {
    let named_by = NamedBy::File("/etc/OpenCL/vendors/gpu.icd".into());
    let mut driver = Driver {
        registration: Registration::new(named_by, library.into()),
        file: Some(Path::new("/opt/none").join(library)),
        ..Driver::default()
    };
    driver.run.seen.opened = Some(library.into());
    driver.run.seen.entry_points = ENTRY_POINTS.iter().map(ToString::to_string).collect();
    driver.run.seen.listed = true;
    driver
}

fn with_device(library: &str, vendor_id: u64, kind: u64, test: Test) -> Driver {
    let mut driver = driver(library);
    let name = format!("Device {vendor_id:x}");
    driver.run.seen.platforms.push(SeenPlatform {
        has_icd_extension: true,
        has_icd_suffix: true,
        devices: vec![SeenDevice {
            name,
            vendor_id,
            kind,
            test,
            memory: Some(8 << 30),
            ..SeenDevice::default()
        }],
        ..SeenPlatform::default()
    });
    driver
}

fn pocl() -> Driver {
    with_device("libpocl.so.2", 0x8086, CL_DEVICE_TYPE_CPU, Test::Passed)
}

fn nvidia(library: &str, test: Test) -> Driver {
    with_device(library, 0x10de, CL_DEVICE_TYPE_GPU, test)
}

const NVIDIA: &str = "libnvidia-opencl.so.580.65.06";

/// Asserts that there is one finding, headed like `error[rule]`, and that it says `facts`.
#[track_caller]
fn finds(examination: &Examination, heading: &str, facts: &[&str]) {
    finds_all(examination, &[heading], facts);
}

/// The same for several findings, in their order.
#[track_caller]
fn finds_all(examination: &Examination, headings: &[&str], facts: &[&str]) {
    let findings = judge(examination);
    let renderer = clwhy_report::terminal::Renderer::new(usize::MAX);
    let styled = String::from_iter(findings.iter().map(|it| renderer.finding(it)));
    let text = anstream::adapter::strip_str(&styled).to_string();
    println!("{text}");
    assert_eq!(findings.len(), headings.len());
    for (finding, heading) in findings.iter().zip(headings) {
        let own = format!("{:?}[{}]", finding.severity, finding.rule);
        assert!(
            own.to_lowercase().starts_with(heading),
            "{own} is no {heading}"
        );
    }
    for fact in facts {
        assert!(text.contains(fact), "it does not say {fact:?}");
    }
}

#[test]
fn a_missing_loader_comes_with_this_distributions_command() {
    for (release, command) in [
        (
            r#"ID=linuxmint\nID_LIKE="ubuntu debian""#,
            "apt install ocl-icd-libopencl1",
        ),
        (
            r#"ID="rocky"\nID_LIKE="rhel centos fedora""#,
            "dnf install ocl-icd",
        ),
        ("ID=manjaro\nID_LIKE=arch", "pacman -S ocl-icd"),
        (
            r#"ID="opensuse-leap"\nID_LIKE="suse opensuse""#,
            "zypper install libOpenCL1",
        ),
        ("ID=alpine", "apk add opencl-icd-loader"),
        ("ID=other", "install an OpenCL loader\n"),
    ] {
        let mut examination = examine(&format!("put etc/os-release '{release}'"), [pocl()]);
        examination.loader = None;
        finds(&examination, "error[loader-missing]", &[command]);
    }
}

#[test]
fn a_loader_that_hides_a_newer_one_is_a_warning_and_an_equal_one_a_note() {
    let loader =
        |path, newest| LoaderFile::from_strings(Path::new(path), &["/etc/OpenCL/vendors/", newest]);
    let mut examination = examine("", [pocl()]);
    let (old, new) = ("clEnqueueFillBuffer", "clCreateBufferWithProperties");
    examination.hidden_loaders = vec![loader("/usr/lib/libOpenCL.so.1", new)];
    examination.loader = Some(loader("/cuda/libOpenCL.so.1", old));
    let help = "LD_PRELOAD=/usr/lib/libOpenCL.so.1";
    let facts = ["CUDA's", "after OpenCL 1.2", help];
    finds(&examination, "warning[loader-hidden]", &facts);
    examination.loader = Some(loader("/cuda/libOpenCL.so.1", new));
    finds(&examination, "note[loader-hidden]", &[]);
    let newest = "clGetKernelSuggestedLocalWorkSize";
    examination.hidden_loaders = vec![loader("/usr/lib/libOpenCL.so.1", newest)];
    let facts = ["OpenCL 3.1)", "after OpenCL 3.0"];
    finds(&examination, "note[loader-hidden]", &facts);
}

#[test]
fn a_driver_that_leaves_its_table_to_the_loader_needs_a_loader_that_builds_one() {
    const SET_DATA: &str = "clIcdSetPlatformDispatchDataKHR";
    let with = |string, dispatch| {
        let mut driver = pocl();
        driver.run.seen.platforms[0].dispatch = dispatch;
        let mut examination = examine("", [driver]);
        let strings = ["/etc/OpenCL/vendors", string];
        examination.loader = Some(LoaderFile::from_strings(Path::new("l.so"), &strings));
        examination
    };
    let incomplete = || Dispatch::Incomplete(SET_DATA.into());
    let facts = ["cl_khr_icd 2.0", "l.so", "ocl-icd 2.3.3"];
    finds(
        &with("", Dispatch::OnlyManaged),
        "error[loader-too-old]",
        &facts,
    );
    finds(
        &with(SET_DATA, incomplete()),
        "error[not-a-driver]",
        &[SET_DATA],
    );
    assert_eq!(judge(&with(SET_DATA, Dispatch::OnlyManaged)), []);
    assert_eq!(judge(&with("", incomplete())), []);
}

#[test]
fn a_layer_needs_the_entry_point_that_this_loader_calls() {
    const OLD: &str = "clInitLayer";
    const NEW: &str = "clInitLayerWithProperties";
    const SWITCH: &str = "OCL_ICD_FORCE_LEGACY_TERMINATION";
    let with = |loaders: &[&str], switch: &str, layers: &[&str]| {
        let mut examination = examine("", [pocl()]);
        let strings = [&["/etc/OpenCL/vendors", "OPENCL_LAYERS"], loaders].concat();
        examination.loader = Some(LoaderFile::from_strings(Path::new("l.so"), &strings));
        examination.environment = Environment::new(System::Linux, [(SWITCH.into(), switch.into())]);
        let mut layer = driver("liblayer.so");
        let exported = layers.iter().chain(&["clGetLayerInfo"]);
        layer.run.seen.entry_points = exported.map(ToString::to_string).collect();
        examination.layers = vec![layer];
        examination
    };
    let (newest, heading) = ([OLD, NEW, SWITCH], "warning[layer-broken]");
    let fix = format!("`export {SWITCH}=1`");
    finds(&with(&newest, "", &[OLD]), heading, &[NEW, &fix]);
    finds(&with(&newest, "yes", &[OLD]), heading, &[&fix]);
    finds(&with(&newest, "1", &[NEW]), heading, &["unset OCL_ICD_"]);
    finds(&with(&[OLD], "", &[NEW]), heading, &["a newer loader"]);
    for sound in [
        with(&newest, "", &[NEW]),
        with(&newest, "true", &[OLD]),
        with(&[OLD], "", &[OLD]),
    ] {
        assert_eq!(judge(&sound), []);
    }
}

#[test]
fn cudas_loader_needs_a_folder_with_a_slash_and_a_newer_khronos_loader_only_a_folder() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().display();
    std::fs::write(scratch.path().join("a.icd"), "liba.so\n").unwrap();
    let examine = |own_folder, value: String| {
        let strings = [own_folder, "OCL_ICD_VENDORS"];
        let loader = LoaderFile::from_strings(Path::new("libOpenCL.so.1"), &strings);
        let environment =
            Environment::new(System::Linux, [("OCL_ICD_VENDORS".into(), value.into())]);
        Examination {
            vendors: Vendors::read(&loader, &environment, &Machine::default()),
            loader: Some(loader),
            environment,
            ..Examination::default()
        }
    };
    let (cudas, newer) = ("/etc/OpenCL/vendors/", "/etc/OpenCL/vendors");
    let heading = "error[vendors-not-reached]";
    let fix = format!("`export OCL_ICD_VENDORS={folder}/`");
    let no_slash = examine(cudas, format!("{folder}"));
    finds(&no_slash, heading, &["a.icd", "trailing slash", &fix]);
    let file = examine(newer, format!("{folder}/a.icd"));
    finds(&file, heading, &["only a folder", &fix]);
    for sound in [
        examine(cudas, format!("{folder}/")),
        examine(newer, format!("{folder}")),
    ] {
        assert_eq!(sound.vendors.registrations[0].library, Path::new("liba.so"));
    }
}

#[test]
fn a_gpu_that_its_driver_serves_gets_no_finding() {
    let examination = examine("nvidia", [nvidia(NVIDIA, Test::Passed)]);
    assert_eq!(judge(&examination), []);
}

#[test]
fn a_gpu_without_driver_comes_with_the_package_for_its_generation() {
    let beside_pocl = |script| examine(script, [pocl()]);
    let intel = "gpu 8086 46a6 i915; put dev/dri/renderD128";
    let facts = ["8086:46a6", "intel-opencl-icd", "RUSTICL_ENABLE=iris"];
    finds(&beside_pocl(intel), "warning[gpu-without-driver]", &facts);
    finds(&examine(intel, []), "error[no-vendor-files]", &facts[..2]);
    let haswell = beside_pocl("gpu 8086 0412 i915; put dev/dri/renderD128");
    finds(&haswell, "warning", &["Beignet"]);
    let cayman = beside_pocl("gpu 1002 6718 radeon; put dev/dri/renderD128");
    finds(&cayman, "warning", &["Clover"]);
    let servers_display = beside_pocl("gpu 1002 515e radeon; put dev/dri/renderD128");
    finds(&servers_display, "note", &["no driver serves a GPU so old"]);
    let ubuntu = beside_pocl("nvidia; put etc/os-release ID=ubuntu");
    finds(&ubuntu, "warning", &["libnvidia-compute-580"]);
}

#[test]
fn an_installed_driver_without_vendor_file_comes_with_the_command_that_writes_one() {
    let mut installed = nvidia("libnvidia-opencl.so.1", Test::Passed);
    installed.registration.named_by = NamedBy::Nothing;
    let command = "echo libnvidia-opencl.so.1 | sudo tee /etc/OpenCL/vendors/nvidia.icd";
    let heading = "error[driver-unregistered]";
    let beside_pocl = examine("nvidia", [pocl(), installed.clone()]);
    finds(&beside_pocl, heading, &[command, "10de:2330"]);
    let alone = examine("put dev/nvidiactl", [installed]);
    finds(&alone, heading, &[command, "no vendor file (*.icd)"]);
}

#[test]
fn a_driver_for_absent_hardware_is_a_note_beside_a_working_one() {
    let beside_pocl = examine("", [pocl(), driver(NVIDIA)]);
    finds(&beside_pocl, "note[no-platform]", &["no NVIDIA GPU"]);
    let container = examine("put .dockerenv", [driver(NVIDIA)]);
    finds(&container, "error[no-platform]", &["--gpus all"]);
}

#[test]
fn a_kernel_module_that_does_not_fit_the_driver_is_named() {
    let heading = "error[gpu-kernel-module]";
    let upgraded = examine("nvidia", [pocl(), driver("libnvidia-opencl.so.580.95.05")]);
    finds(&upgraded, heading, &["580.95.05", "580.65.06", "reboot"]);
    let nouveau = examine("gpu 10de 2330 nouveau", [driver(NVIDIA)]);
    finds(&nouveau, heading, &["nouveau, not by nvidia"]);
    let unbound = examine("gpu 1002 744c", [driver("libamdocl64.so")]);
    finds(&unbound, heading, &["modprobe amdgpu"]);
}

#[test]
fn a_generation_that_the_driver_has_dropped_is_named() {
    let nodes = "put dev/dri/renderD128; put dev/kfd";
    let with_nodes = |gpu, library| examine(&format!("gpu {gpu}; {nodes}"), [driver(library)]);
    for (gpu, library, fact) in [
        ("8086 5917 i915", "libigdrcl.so", "legacy1"),
        ("8086 0412 i915", "libigdrcl.so", "older than Broadwell"),
        (
            "1002 67df amdgpu",
            "libamdocl64.so",
            "RUSTICL_ENABLE=radeonsi",
        ),
        ("8086 9840 i915", "libigdrcl.so", "legacy1"),
        ("1002 130f amdgpu", "libamdocl64.so", "older than Vega"),
        ("10de 0f02", NVIDIA, "Fermi, which needs the branch 390"),
        ("10de 0a65", NVIDIA, "which needs the branch 340"),
        ("10de 0391", NVIDIA, "too old for any OpenCL driver"),
        ("10de 102d", NVIDIA, "Kepler, which needs the branch 470"),
    ] {
        finds(&with_nodes(gpu, library), "error[gpu-generation]", &[fact]);
    }
    let pascal = examine("nvidia 1b80", [driver(NVIDIA)]);
    finds(&pascal, "error[no-platform]", &[]);
    let tiger_lake = with_nodes("8086 9a49 i915", "libigdrcl.so");
    finds(&tiger_lake, "error[no-platform]", &[]);
}

#[test]
fn a_missing_device_node_is_named_with_the_way_to_get_it() {
    let heading = "error[device-node]";
    let no_uvm = examine("nvidia; rm dev/nvidia-uvm", [driver(NVIDIA)]);
    finds(&no_uvm, heading, &["/dev/nvidia-uvm", "nvidia-modprobe"]);
    let container = "gpu 1002 744c amdgpu; put dev/dri/renderD128; put run/.containerenv";
    let container = examine(container, [driver("libamdocl64.so")]);
    let message = "/dev/kfd does not exist in this container";
    finds(&container, heading, &[message, "--device /dev/kfd"]);
}

#[test]
fn a_refused_device_node_is_put_down_to_its_group_or_to_a_cgroup() {
    let script = r#"gpu 8086 46a6 i915; put dev/dri/renderD128; chmod 660 dev/dri/*
        put etc/group "render:x:$(stat -c %g dev/dri/*):""#;
    let mut examination = examine(script, [driver("libigdrcl.so")]);
    examination.machine.nodes[0].refusal = Some(DENIED);
    let facts = ["/dev/dri/renderD128", "mode 660", "usermod -aG render"];
    finds(&examination, "error[device-node]", &facts);
    examination.machine.nodes[0].refusal = Some(BARRED);
    finds(&examination, "error[device-node]", &["cgroup"]);
}

#[test]
fn a_refused_context_is_put_down_to_the_compute_mode_only_if_that_is_exclusive() {
    let failure = CallFailure {
        call: "clCreateContext".into(),
        status: CL_DEVICE_NOT_AVAILABLE,
        is_absent: false,
    };
    let test = Test::Failed {
        failure,
        build_log: String::new(),
    };
    let mut examination = examine("nvidia", [nvidia(NVIDIA, test)]);
    let (busy, fails) = ("error[device-busy]", "error[device-fails]");
    for (mode, used_mib, heading, fact) in [
        ("Exclusive_Process", 500, busy, "nvidia-smi -i 0 -c DEFAULT"),
        ("Default", 7900, busy, "(100.0 MiB) free"),
        ("Default", 500, fails, "CL_DEVICE_NOT_AVAILABLE"),
    ] {
        examination.compute_modes = vec![ComputeMode {
            index: "0".into(),
            mode: mode.into(),
            used_mib,
            free_mib: 8000 - used_mib,
        }];
        finds(&examination, heading, &[fact]);
    }
}

#[test]
fn a_hard_address_space_limit_explains_nvidias_missing_platform() {
    let script =
        "nvidia; mkdir proc/self; (ulimit -v 4194304; cat /proc/self/limits) > proc/self/limits";
    let limited = examine(script, [pocl(), driver(NVIDIA)]);
    finds(
        &limited,
        "error[address-space-limit]",
        &["ulimit -v 4194304"],
    );
}

#[test]
fn the_tightest_cgroup_limit_explains_a_kill_and_qualifies_a_cpus_memory() {
    let second = "put proc/self/cgroup 0::/job/step; put sys/fs/cgroup/job/step/memory.max max
        put sys/fs/cgroup/job/memory.max 104857600; put sys/fs/cgroup/memory.max 904857600";
    let first = "put proc/self/cgroup 4:memory:/job; put sys/fs/cgroup/memory/memory.limit_in_bytes 104857600";
    for script in [first, second] {
        let mut killed = driver("libpocl.so.2");
        killed.run.stop = Some(Stop::Signal(clwhy_sys::signals::KILL));
        let facts = ["SIGKILL", "104857600 bytes"];
        finds(&examine(script, [killed]), "error[process-limit]", &facts);
        let facts = ["8589934592 bytes", "104857600 bytes"];
        finds(&examine(script, [pocl()]), "note[process-limit]", &facts);
    }
}
