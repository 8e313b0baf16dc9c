//! `--as-device`, `--memory-limit` and `--eager-alloc`. Each program goes up to a limit, and then past it.

mod eager;
mod features;
mod language;
mod launches;
mod memory;
mod options;
mod queries;

use crate::harness::*;
use clwhy_report::Finding;
use serde_json::{Value, json};

/// A GPU whose limits all lie within PoCL's.
fn small_gpu() -> Value {
    json!({
        "CL_DEVICE_NAME": "Finch 2",
        "CL_DEVICE_TYPE": ["CL_DEVICE_TYPE_GPU"],
        "CL_DEVICE_VENDOR": "NVIDIA Corporation",
        "CL_DEVICE_VENDOR_ID": 0x10DE,
        "CL_DEVICE_EXTENSIONS": ["cl_khr_fp64", "cl_khr_int64_base_atomics", "cl_khr_3d_image_writes"],
        "CL_DEVICE_MAX_COMPUTE_UNITS": 1,
        "CL_DEVICE_GLOBAL_MEM_SIZE": 64 << 20,
        "CL_DEVICE_MAX_MEM_ALLOC_SIZE": 16 << 20,
        "CL_DEVICE_LOCAL_MEM_SIZE": 16384,
        "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE": 8192,
        "CL_DEVICE_MAX_CONSTANT_ARGS": 2,
        "CL_DEVICE_MAX_WORK_GROUP_SIZE": 128,
        "CL_DEVICE_MAX_WORK_ITEM_SIZES": [256, 128, 8],
        "CL_DEVICE_MEM_BASE_ADDR_ALIGN": 8192,
        "CL_DEVICE_IMAGE_SUPPORT": true,
        "CL_DEVICE_IMAGE2D_MAX_WIDTH": 4096,
        "CL_DEVICE_IMAGE2D_MAX_HEIGHT": 2048,
        "CL_DEVICE_IMAGE3D_MAX_DEPTH": 32,
        "CL_DEVICE_MAX_WRITE_IMAGE_ARGS": 2,
        "CL_DEVICE_MAX_PARAMETER_SIZE": 256,
    })
}

/// An OpenCL 1.2 GPU with neither double nor half, and few extensions.
fn plain_gpu() -> Value {
    json!({
        "CL_DEVICE_NAME": "Swift 1",
        "CL_DEVICE_VERSION": "OpenCL 1.2 swift",
        "CL_DEVICE_OPENCL_C_VERSION": "OpenCL C 1.2",
        "CL_PLATFORM_VERSION": "OpenCL 1.2",
        "CL_DEVICE_EXTENSIONS": ["cl_khr_byte_addressable_store", "cl_khr_global_int32_base_atomics", "cl_swift_wings"],
        "CL_DEVICE_QUEUE_PROPERTIES": ["CL_QUEUE_PROFILING_ENABLE"],
        "CL_DEVICE_MAX_WORK_GROUP_SIZE": 256,
    })
}

/// The device with these properties changed. Null takes one out.
fn changed(mut device: Value, changes: Value) -> Value {
    let properties = device.as_object_mut().unwrap();
    properties.extend(changes.as_object().unwrap().clone());
    properties.retain(|_, value| !value.is_null());
    device
}

fn write_profile(bench: &Bench, devices: &[Value]) {
    let profile = json!({ "version": 1, "devices": devices });
    bench.write("device.json", profile.to_string());
}

/// Runs statements with these options. `device.json` holds the devices.
fn run_with(devices: &[Value], options: &str, statements: &str) -> Run {
    let bench = Bench::of(statements);
    write_profile(&bench, devices);
    bench.main(options).run()
}

const AS_DEVICE: &str = "--as-device device.json";

fn rehearse(statements: &str) -> Run {
    run_with(&[small_gpu()], AS_DEVICE, statements)
}

impl Run {
    /// The program printed this, and its errors are refusals in the rehearsal's name, of these rules.
    #[track_caller]
    fn refused(&self, printed: &str, rules: &[&str]) -> Vec<&Finding> {
        assert_eq!(self.stdout.trim_end(), printed, "{}", self.stderr);
        let errors = self.failures();
        let found: Vec<_> = errors.iter().map(|it| it.rule.as_str()).collect();
        assert_eq!(found, rules, "{}", self.stderr);
        for error in &errors {
            error.says(&["this is a rehearsal of"]);
            assert!(error.simulated, "{}", self.stderr);
        }
        errors
    }
}
