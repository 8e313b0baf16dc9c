//! Sets arguments on the sanitizer's own kernels.

use crate::runtime::driver::{ContextDriver, address};
use clwhy_api::CallId::*;
use clwhy_launch::{Launch, Passed};
use clwhy_model::rules::kernels::unchecked_kernel::Reason;

pub fn set(
    driver: &ContextDriver,
    kernel: u64,
    index: usize,
    passed: &Passed,
) -> Result<(), Reason> {
    let index = index as u64;
    let value = |size, start| driver.run(clSetKernelArg, &[kernel, index, size, start]);
    let outcome = match passed {
        Passed::Unknown => return Err(Reason::FaultyLaunch),
        Passed::Number { bits, size } => value((*size).into(), address(&bits.to_le_bytes())),
        Passed::Bytes(bytes) => value(bytes.len() as u64, address(&bytes[..])),
        Passed::Size(size) => value(*size, 0),
        Passed::Object(handle) => value(8, address(&handle.0)),
        Passed::Pointer(call, pointer) => driver.run(*call, &[kernel, index, pointer.0]),
    };
    outcome.map_err(Reason::Refused)
}

pub fn set_exec_info(driver: &ContextDriver, kernel: u64, launch: &Launch) -> Result<(), Reason> {
    launch.exec_info.iter().try_for_each(|(name, value)| {
        let arguments = [
            kernel,
            (*name).into(),
            value.len() as u64,
            address(&value[..]),
        ];
        driver
            .run(clSetKernelExecInfo, &arguments)
            .map_err(Reason::Refused)
    })
}
