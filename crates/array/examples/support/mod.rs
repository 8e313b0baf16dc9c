//! What every OpenCL program begins and ends with.

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU, Device};
use opencl3::platform::get_platforms;
use opencl3::program::Program;
use std::process::ExitCode;

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Runs `work` with the size that the command line gives.
pub fn main(usage: &str, work: fn(usize) -> Result) -> ExitCode {
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    let size = match &args[..] {
        [size] => parse_size::parse_size(size.as_encoded_bytes()).ok(),
        _ => None,
    };
    let Some(size) = size.and_then(|size| size.try_into().ok()) else {
        eprintln!("usage: {usage}, such as 600000000, 600MB or 2GiB");
        return ExitCode::from(2);
    };
    work(size).map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// All devices, GPUs first, each with whether it is one. There is at least one.
pub fn devices() -> Result<Vec<(Device, bool)>> {
    let mut devices = Vec::new();
    for platform in get_platforms()? {
        for device in platform
            .get_devices(CL_DEVICE_TYPE_ALL)?
            .into_iter()
            .map(Device::new)
        {
            devices.push((device, device.dev_type()? & CL_DEVICE_TYPE_GPU != 0));
        }
    }
    if devices.is_empty() {
        return Err("no OpenCL device; `clwhy doctor` says why".into());
    }
    devices.sort_by_key(|(_, is_gpu)| !is_gpu);
    Ok(devices)
}

pub fn open(device: &Device) -> Result<(Context, CommandQueue)> {
    let context = Context::from_device(device)?;
    let queue = CommandQueue::create_default(&context, 0)?;
    Ok((context, queue))
}

pub fn build(context: &Context, source: &str, options: &str) -> Result<Program> {
    let source = [clwhy_array::KERNEL_HEADER, source].concat();
    Ok(Program::create_and_build_from_source(
        context, &source, options,
    )?)
}
