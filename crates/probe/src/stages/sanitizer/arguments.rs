//! Sets arguments on the sanitizer's own kernels.

use crate::runtime::driver::ContextDriver;
use clwhy_api::{Address, Functions, Handle};
use clwhy_launch::{Launch, Passed};
use clwhy_model::rules::kernels::unchecked_kernel::Reason;

pub fn set(
    driver: &ContextDriver,
    kernel: Handle,
    index: usize,
    passed: &Passed,
) -> Result<(), Reason> {
    // SAFETY: the kernel is the sanitizer's own, and each value has the size that is stated.
    let outcome = unsafe {
        let value = |size, start| driver.clSetKernelArg(kernel, index as u32, size, start);
        match passed {
            Passed::Unknown => return Err(Reason::FaultyLaunch),
            Passed::Number { bits, size } => {
                value((*size).into(), Address::of(&bits.to_le_bytes()))
            }
            Passed::Bytes(bytes) => value(bytes.len() as u64, Address::of(&bytes[..])),
            Passed::Size(size) => value(*size, Address::NULL),
            Passed::Object(handle) => value(8, Address::of(handle)),
            Passed::Pointer(call, pointer) => {
                (driver.invoke(*call, &[kernel.0, index as u64, pointer.0])).map(drop)
            }
        }
    };
    outcome.map_err(|it| Reason::Refused(it.status))
}

pub fn set_exec_info(
    driver: &ContextDriver,
    kernel: Handle,
    launch: &Launch,
) -> Result<(), Reason> {
    launch.exec_info.iter().try_for_each(|(name, value)| {
        let (size, value) = (value.len() as u64, Address::of(&value[..]));
        // SAFETY: as in `set`.
        let outcome = unsafe { driver.clSetKernelExecInfo(kernel, *name, size, value) };
        outcome.map_err(|it| Reason::Refused(it.status))
    })
}
