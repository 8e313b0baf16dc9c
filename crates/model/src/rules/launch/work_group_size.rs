use super::wording::KernelSubject;
use crate::rules::prelude::*;

page! {
    /// A work-group is larger than the device or the kernel allows, or is empty.
    ///
    /// Three limits hold at once: one for each dimension, one for the product, and the kernel's own,
    /// which is lower when it needs many registers. Where the kernel's is above the device's, as on
    /// ROCm, it takes that one's place.
    "work-group-size", [CL_INVALID_WORK_GROUP_SIZE, CL_INVALID_WORK_ITEM_SIZE, CL_OUT_OF_RESOURCES], ["clEnqueueNDRangeKernel", "clEnqueueTask"],
    setup: "cl_kernel kernel = build_kernel(\"kernel void nothing() {}\", \"nothing\");\nsize_t global[2] = {256, 256};",
    wrong: "size_t local[2] = {256, 256};\nclEnqueueNDRangeKernel(queue, kernel, 2, NULL, global, local, 0, NULL, NULL);",
    right: "size_t local[2] = {4, 4};\nclEnqueueNDRangeKernel(queue, kernel, 2, NULL, global, local, 0, NULL, NULL);",
}

/// NVIDIA gives a work-item its registers in eights.
const REGISTER_STEP: u64 = 8;

pub struct WorkGroupLimits<'a> {
    pub per_dimension: &'a [u64],
    pub device: u64,
    /// None if it has not been asked for.
    pub kernel: Option<u64>,
    /// For one work-group, where the device tells.
    pub registers: Option<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum WorkGroupSize {
    /// In this dimension.
    Zero(usize),
    Side {
        dimension: usize,
        size: u64,
        limit: u64,
        device_limit: u64,
    },
    Product(TooManyItems),
    /// The kernel's `reqd_work_group_size`.
    Required {
        subject: Box<KernelSubject>,
        required: [u64; 3],
        limit: u64,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TooManyItems {
    local: Vec<u64>,
    kernel: String,
    device_limit: u64,
    kernel_limit: u64,
    registers: Option<u64>,
}

pub fn check_not_empty(local: &[u64]) -> Result<(), WorkGroupSize> {
    let empty = local.iter().position(|size| *size == 0);
    fault_if_some(empty, WorkGroupSize::Zero)
}

fn items(local: &[u64]) -> u64 {
    local.iter().copied().fold(1, u64::saturating_mul)
}

pub fn check(kernel: &str, local: &[u64], limits: &WorkGroupLimits) -> Result<(), WorkGroupSize> {
    for (dimension, (&size, &limit)) in local.iter().zip(limits.per_dimension).enumerate() {
        fault_if(size > limit, || WorkGroupSize::Side {
            dimension,
            size,
            limit,
            device_limit: limits.device,
        })?;
    }
    let kernel_limit = limits.kernel.unwrap_or(limits.device);
    if items(local) <= kernel_limit {
        return Ok(());
    }
    Err(WorkGroupSize::Product(TooManyItems {
        local: local.into(),
        kernel: kernel.into(),
        device_limit: limits.device,
        kernel_limit,
        registers: limits.registers,
    }))
}

const SMALLER: &str = "or pass NULL for local_work_size to let the driver choose";

impl TooManyItems {
    fn describe(&self) -> Diagnosis {
        let (device, own, count) = (self.device_limit, self.kernel_limit, items(&self.local));
        let sizes = match self.local.len() {
            0 | 1 => count.to_string(),
            _ => format!("{} = {count}", shape(&self.local)),
        };
        let kernel = &self.kernel;
        let diagnosis = Diagnosis::new(format!("asks for work-groups of {sizes} work-items for `{kernel}`"))
            .help(format!("keep the product of local_work_size at or below {own}, {SMALLER}"))
            .in_python(format!("keep the product of the local size at or below {own}, or pass None to let the driver choose"));
        let of_device = format!("CL_DEVICE_MAX_WORK_GROUP_SIZE is {device}");
        let of_kernel = format!("CL_KERNEL_WORK_GROUP_SIZE, this kernel's own limit, is {own}");
        if own > device {
            return diagnosis.label(of_kernel);
        }
        if count > device {
            return diagnosis.label(of_device).note_if(own < device, &of_kernel);
        }
        diagnosis
            .cause(Cause::Exhausted)
            .label(of_kernel)
            .note(format!("{of_device}, but a kernel that needs many registers or much private memory gets less"))
            .notes(self.registers.map(|all| format!(
                "a group has {all} registers, {each} for each of {count} work-items; the build option -cl-nv-maxrregcount={each} keeps to that, at some cost in speed",
                each = all / count / REGISTER_STEP * REGISTER_STEP
            )))
    }
}

/// Of a kernel's `reqd_work_group_size`.
pub fn check_required(
    subject: &KernelSubject,
    required: [u64; 3],
    limit: u64,
) -> Result<(), WorkGroupSize> {
    fault_if(items(&required) > limit, || WorkGroupSize::Required {
        subject: subject.clone().into(),
        required,
        limit,
    })
}

impl Rule for WorkGroupSize {
    fn describe(&self) -> Diagnosis {
        match self {
            Self::Zero(dimension) => {
                Diagnosis::new(format!("is given 0 for local_work_size[{dimension}]")).help(
                    format!("each of the work_dim sizes is at least 1; set it, {SMALLER}"),
                )
            }
            Self::Side {
                dimension,
                size,
                limit,
                device_limit,
            } => {
                let (low, high) = (*size as u32, size >> 32);
                let as_ints = format!(
                    "as two ints this is {low} and {high}: the array must be of size_t, not of int"
                );
                Diagnosis::new(format!("is given {size} for local_work_size[{dimension}], above the device's {limit}"))
                    .label(format!("CL_DEVICE_MAX_WORK_ITEM_SIZES[{dimension}] is {limit}"))
                    .note(format!("CL_DEVICE_MAX_WORK_GROUP_SIZE, for all dimensions together, is {device_limit}"))
                    .note_if(high != 0, &as_ints)
                    .help(format!("use a smaller group, {SMALLER}; check that the global and the local size are not swapped"))
            }
            Self::Product(it) => it.describe(),
            Self::Required {
                subject,
                required,
                limit,
            } => subject
                .which(&format!(
                    "requires work-groups of {} = {} work-items",
                    shape(required),
                    items(required)
                ))
                .label(format!("the device allows it {limit}"))
                .help("choose a smaller reqd_work_group_size for this device"),
        }
    }
}
