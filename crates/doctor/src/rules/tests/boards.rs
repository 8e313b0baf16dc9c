//! Boards with a Mali or an Adreno. What their drivers print is from their users' reports.

use super::*;
use crate::family::DriverFamily;
use crate::libraries::SearchPath;
use clwhy_api::status::CL_OUT_OF_HOST_MEMORY;

const BOARD: &str = r#"
    chip() {
        chip=sys/bus/platform/devices/$1
        put $chip/of_node/compatible "$2\\0"
        [ -z "$3" ] || ln -s ../../drivers/$3 $chip/driver
    }
    valhall() { chip fb000000.gpu 'rockchip,rk3588-mali\0arm,mali-valhall-csf' $1; }
    panthor() { valhall panthor; put $chip/drm/renderD130; put dev/dri/renderD130; }
    kbase() { chip fb000000.gpu arm,mali-bifrost mali; put $chip/gpuinfo "Mali-${1-G610} 4 cores r0p0"; put dev/mali0; }
    msm() {
        chip 3d00000.gpu 'qcom,adreno-635.0\0qcom,adreno' adreno; put dev/dri/renderD128
        mkdir -p sys/class/drm/renderD128/device; ln -s ../msm_dpu sys/class/drm/renderD128/device/driver
    }
    kgsl() { chip 3d00000.qcom,kgsl-3d0 qcom,kgsl-3d0 kgsl-3d; put dev/kgsl-3d0; put dev/dma_heap/system; }
"#;
const MALI: &str = "libmali.so.1";
const ADRENO: &str = "libOpenCL_adreno.so.1";
const RUSTICL: &str = "libRusticlOpenCL.so.1";

fn board(script: &str, drivers: impl IntoIterator<Item = Driver>) -> Examination {
    examine(&format!("{BOARD}{script}"), drivers)
}

fn with_gpu(library: &str, name: &str, test: Test) -> Driver {
    let mut driver = with_device(library, 0, CL_DEVICE_TYPE_GPU, test);
    driver.run.seen.platforms[0].devices[0].name = name.into();
    driver
}

fn saying(library: &str, printed: &str) -> Driver {
    let mut driver = driver(library);
    driver.run.printed = printed.into();
    driver
}

fn empty_rusticl() -> Driver {
    let mut driver = with_gpu(RUSTICL, "", Test::Untried);
    let platform = &mut driver.run.seen.platforms[0];
    (platform.identity.name, platform.devices) = ("rusticl".into(), Vec::new());
    driver
}

#[test]
fn a_board_whose_gpu_works_gets_no_finding() {
    for (script, library, name) in [
        ("kbase", MALI, "Mali-G610 r0p0"),
        ("panthor", RUSTICL, "Mali-G610 (Panfrost)"),
        ("kgsl", ADRENO, "QUALCOMM Adreno(TM) 643"),
        ("msm", ADRENO, "QUALCOMM Adreno(TM) 643"),
        ("msm", RUSTICL, "FD643"),
    ] {
        let examination = board(script, [with_gpu(library, name, Test::Passed)]);
        assert_eq!(
            (examination.machine.gpus.len(), judge(&examination)),
            (1, vec![])
        );
    }
}

#[test]
fn other_parts_of_a_chip_with_such_names_are_no_gpus() {
    let script = "chip 1.dp arm,mali-dp650; chip 2.isp arm,mali-c55; put dev/dma_heap/system
        chip 3.iommu qcom,adreno-smmu; chip 4.gmu qcom,adreno-gmu";
    let machine = board(script, []).machine;
    assert!(machine.gpus.is_empty() && machine.nodes.is_empty());
}

#[test]
fn a_boards_gpu_without_driver_comes_with_the_driver_for_its_kernel_module() {
    let heading = "warning[gpu-without-driver]";
    for (script, fact) in [
        (
            "kbase",
            "Mali-G610 GPU at fb000000.gpu\n = help: install the build of libmali",
        ),
        ("put dev/mali0", "libmali"),
        (
            "panthor",
            "help: install Rusticl (`sudo apt install mesa-opencl-icd`) and `export RUSTICL_ENABLE=panfrost`\n",
        ),
        ("msm", "RUSTICL_ENABLE=freedreno"),
        ("kgsl; put etc/os-release ID=ubuntu", "qcom-adreno-cl1"),
        ("chip 1.gpu arm,mali-t860", "modprobe panfrost"),
    ] {
        finds(&board(script, [pocl()]), heading, &[fact]);
    }
    let utgard = board("chip 1c40000.gpu arm,mali-400 lima", [pocl()]);
    finds(&utgard, "note", &["no driver serves a GPU so old"]);
}

#[test]
fn a_driver_on_the_other_drivers_kernel_module_is_named() {
    let heading = "error[gpu-kernel-module]";
    let facts = ["kernel module panthor", "kbase", "RUSTICL_ENABLE=panfrost"];
    finds(&board("panthor", [driver(MALI)]), heading, &facts);
    let facts = [
        "kernel module msm",
        "likely needs kgsl",
        "update the driver",
    ];
    finds(&board("msm", [driver(ADRENO)]), heading, &facts);
    let headings = [heading, "warning[gpu-without-driver]"];
    let facts = ["Rusticl needs panfrost or panthor", "libmali"];
    finds_all(&board("kbase", [empty_rusticl()]), &headings, &facts);

    let works = |library| with_gpu(library, "Mali-G610", Test::Passed);
    finds(&board("kbase", [works(MALI), empty_rusticl()]), "note", &[]);
    let left_over = board("panthor", [works(RUSTICL), driver(MALI)]);
    finds(
        &left_over,
        "warning[gpu-kernel-module]",
        &["remove this one"],
    );
}

#[test]
fn rusticl_is_enabled_by_the_name_of_mesas_driver() {
    for (script, name) in [("panthor", "panfrost"), ("msm", "freedreno")] {
        let headings = ["error[rusticl-not-enabled]", "warning[gpu-without-driver]"];
        let help = format!("help: `export RUSTICL_ENABLE={name}`");
        finds_all(&board(script, [empty_rusticl()]), &headings, &[&help]);
    }
}

#[test]
fn a_libmali_of_another_release_or_for_another_gpu_is_named() {
    let said = "file /dev/mali0 is not of a compatible version (user 10.6, kernel 11.7)";
    let facts = ["do not fit (user 10.6, kernel 11.7)"];
    finds(
        &board("kbase", [saying(MALI, said)]),
        "error[gpu-kernel-module]",
        &facts,
    );

    let heading = "error[driver-variant]";
    let said = "ERROR: The DDK is not compatible with any of the Mali GPUs on the system.";
    finds(
        &board("kbase", [saying(MALI, said)]),
        heading,
        &["Mali-G610"],
    );
    let for_g52 = driver("libmali-bifrost-g52-g13p0-gbm.so");
    finds(
        &board("kbase", [for_g52]),
        heading,
        &["likely not built for the Mali-G610"],
    );
    for (model, library) in [
        ("G610", "libmali-valhall-g610-g6p0-x11-gbm.so"),
        ("T860", "libmali-midgard-t86x-r18p0.so"),
        ("LODX", "libmali-bifrost-g52-g13p0-gbm.so"),
        ("G610", MALI),
    ] {
        finds(
            &board(&format!("kbase {model}"), [driver(library)]),
            "error[no-platform]",
            &[],
        );
    }
}

#[test]
fn missing_firmware_explains_a_mali_that_does_not_start() {
    const NO_SUCH_DEVICE: i32 = 19;
    let refusing = |script| {
        let mut examination = board(script, [driver(MALI)]);
        examination.machine.nodes[0].refusal = Some(NO_SUCH_DEVICE);
        examination
    };
    finds(
        &refusing("kbase"),
        "error[gpu-firmware]",
        &["no mali_csffw.bin in /lib/firmware\n"],
    );
    for script in [
        "kbase; put lib/firmware/mali_csffw.bin",
        "kbase G52",
        "kbase; put .dockerenv",
    ] {
        finds(&refusing(script), "error[device-node]", &[]);
    }
    finds(&board("valhall", [pocl()]), "warning", &["linux-firmware"]);
    let installed = "valhall; put lib/firmware/arm/mali/arch10.8/mali_csffw.bin.zst";
    finds(
        &board(installed, [pocl()]),
        "warning",
        &["modprobe panthor"],
    );
}

#[test]
fn a_boards_device_nodes_are_named() {
    let heading = "error[device-node]";
    let failure = CallFailure {
        call: "clCreateContext".into(),
        status: CL_OUT_OF_HOST_MEMORY,
        is_absent: false,
    };
    let build_log = String::new();
    let listed = with_gpu(MALI, "Mali-G610", Test::Failed { failure, build_log });
    let container = board("kbase; rm dev/mali0; put .dockerenv", [listed]);
    finds(&container, heading, &["`--device /dev/mali0`"]);
    let container = board("kgsl; rm -r dev/dma_heap; put .dockerenv", [driver(ADRENO)]);
    finds(
        &container,
        heading,
        &[
            "/dev/dma_heap/system does not exist",
            "--device /dev/kgsl-3d0",
        ],
    );
    for (script, library, node) in [
        ("kbase", MALI, "/dev/mali0"),
        ("kgsl", ADRENO, "/dev/kgsl-3d0"),
        ("msm", ADRENO, "/dev/dri/renderD128"),
        (
            "msm; put dev/dma_heap/system",
            ADRENO,
            "/dev/dma_heap/system",
        ),
    ] {
        let mut examination = board(script, [driver(library)]);
        let mut nodes = examination.machine.nodes.iter_mut();
        nodes.find(|it| it.path == *node).unwrap().refusal = Some(DENIED);
        finds(&examination, heading, &[&format!("may not open {node}")]);
    }
}

#[test]
fn a_libmali_in_the_loaders_place_is_judged_as_that_driver_and_not_as_a_stub() {
    let mut posing = driver("libOpenCL.so.1");
    (posing.registration.named_by, posing.behind) = (NamedBy::Loader, Some(DriverFamily::Mali));
    let mut examination = board("panthor", [posing]);
    examination.loader = Some(LoaderFile::from_strings(Path::new("libOpenCL.so.1"), &[]));
    finds(&examination, "error[gpu-kernel-module]", &["libmali needs"]);
}

#[test]
fn a_libmali_is_found_under_a_board_makers_name_and_a_32_bit_one_only_for_want_of_another() {
    let scratch = tempfile::tempdir().unwrap();
    let path = |name| scratch.path().join(name);
    let environment = Environment::new(
        System::Linux,
        [("LD_LIBRARY_PATH".into(), scratch.path().into())],
    );
    let search_path = SearchPath::read(&environment, None);
    let own = std::env::current_exe().unwrap();
    std::os::unix::fs::symlink(&own, path("libmali-hook.so.1")).unwrap();
    assert_eq!(search_path.any_of(DriverFamily::Mali), None);

    let armhf = b"\x7fELF\x01\x01\x01\0\0\0\0\0\0\0\0\0\x03\0\x28\0\x01\0\0\0";
    std::fs::write(path("libMali.so"), armhf).unwrap();
    let mut foreign = driver(MALI);
    (foreign.file, foreign.run.seen.opened) = (search_path.any_of(DriverFamily::Mali), None);
    finds(
        &board("kbase", [foreign]),
        "error[library-unusable]",
        &["built for 32-bit ARM,"],
    );

    let fit = path("libmali-valhall-g610-g6p0-x11-gbm.so");
    std::os::unix::fs::symlink(&own, &fit).unwrap();
    assert_eq!(search_path.any_of(DriverFamily::Mali), Some(fit));
}

#[test]
fn a_libmali_in_the_loaders_place_is_named_if_it_keeps_other_drivers_out() {
    let mut posing = with_gpu("libOpenCL.so.1", "Mali-G610", Test::Passed);
    (posing.registration.named_by, posing.behind) = (NamedBy::Loader, Some(DriverFamily::Mali));
    let mut examination = board("kbase", [posing.clone()]);
    examination.opening = posing;
    examination.loader = Some(LoaderFile::from_strings(Path::new("libOpenCL.so.1"), &[]));
    examination.vendors.bypassed = vec![driver(MALI).registration];
    assert_eq!(judge(&examination), []);
    examination.vendors.bypassed = vec![pocl().registration];
    let facts = [
        "is Arm's Mali driver and no loader",
        "gpu.icd",
        "ocl-icd-libopencl1",
    ];
    finds(&examination, "warning[vendors-not-reached]", &facts);
}
