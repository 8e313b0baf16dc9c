//! Whether an instrumented kernel fits a launch's groups, and how to build it so that it does.

use crate::runtime::driver::ContextDriver;
use clwhy_api::queries::*;
use clwhy_api::{Functions, Handle};
use clwhy_launch::NdRange;
use clwhy_launch::program::StandaloneSource;
use clwhy_model::rules::kernels::unchecked_kernel::Reason;

/// A group of this size has enough registers for any kernel on NVIDIA's cards.
const SMALL_GROUP: u64 = 256;
const REGISTERS_OPTION: &str = "-cl-nv-maxrregcount";

/// Those of a work-group, on NVIDIA's cards.
pub fn registers(driver: &ContextDriver, device: Handle) -> Option<u64> {
    let extensions = driver.device_text(device, CL_DEVICE_EXTENSIONS);
    let ask = || driver.device_number(device, CL_DEVICE_REGISTERS_PER_BLOCK_NV);
    extensions.contains("cl_nv_compiler_options").then(ask)?
}

/// For each work-item of a large group. NVIDIA's driver does not tell beforehand that a kernel has too
/// many, and its refusal would reach the program's error callback.
pub fn most_registers(range: &NdRange, of_group: impl FnOnce() -> Option<u64>) -> Option<u64> {
    let group = range.group_size().filter(|it| *it > SMALL_GROUP)?;
    Some(of_group()? / group.checked_next_power_of_two()?)
}

/// A limit that the program has set itself stays.
pub fn with_registers(
    mut units: Vec<StandaloneSource>,
    most: Option<u64>,
) -> Vec<StandaloneSource> {
    for unit in &mut units {
        if let Some(most) = most.filter(|_| !unit.options.contains(REGISTERS_OPTION)) {
            unit.options += &format!(" {REGISTERS_OPTION}={most}");
        }
    }
    units
}

/// `kernels` are the original and the instrumented kernel. Some drivers do not refuse what is too
/// large, but abort. NVIDIA's runs larger groups than it states, so a stated size counts only where
/// the original's is larger.
pub fn check(
    driver: &ContextDriver,
    device: Handle,
    kernels: [Handle; 2],
    range: &NdRange,
) -> Result<(), Reason> {
    let ask = |name: u32| {
        // SAFETY: both kernels are live, and built for this device.
        let ask = |kernel| unsafe { driver.clGetKernelWorkGroupInfo(kernel, device, name) };
        kernels.map(|kernel| ask(kernel).number::<u64>().unwrap_or_default())
    };
    let group = range.group_size().unwrap_or(1);
    let [original, limit] = ask(CL_KERNEL_WORK_GROUP_SIZE);
    if limit < original.min(group) {
        return Err(Reason::GroupSize { group, limit });
    }
    let [original, needed] = ask(CL_KERNEL_LOCAL_MEM_SIZE);
    match driver.device_number(device, CL_DEVICE_LOCAL_MEM_SIZE) {
        Some(limit) if needed > limit.max(original) => Err(Reason::LocalMemory { needed, limit }),
        _ => Ok(()),
    }
}
