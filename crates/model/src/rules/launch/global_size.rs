use crate::rules::prelude::*;
use clwhy_api::Version;

page! {
    /// A launch has no work-items, or more than the device can count.
    ///
    /// An empty launch is an error before OpenCL 2.1, and on some later drivers too.
    "global-size", [CL_INVALID_GLOBAL_WORK_SIZE, CL_INVALID_GLOBAL_OFFSET], ["clEnqueueNDRangeKernel", "clGetKernelSuggestedLocalWorkSize*"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum GlobalSize {
    Missing,
    Offset,
    /// In this dimension.
    Zero(usize),
    /// The first size, which reads as two small ones.
    Ints(u64),
    TooLarge {
        dimension: usize,
        size: u64,
        offset: u64,
        address_bits: u32,
    },
}

pub fn check_not_empty(global: &[u64]) -> Result<(), GlobalSize> {
    fault_if(global.is_empty(), || GlobalSize::Missing)?;
    fault_if_some(global.iter().position(|size| *size == 0), GlobalSize::Zero)
}

/// Two sizes of type `int` make one of over four billion, and the next is whatever follows them.
#[inline]
pub fn check_not_ints(global: &[u64]) -> Result<(), GlobalSize> {
    let is_side = |half: u64| (1..=1 << 16).contains(&half);
    match *global {
        [first, _, ..] if is_side(first >> 32) && is_side(first % (1 << 32)) => {
            Err(GlobalSize::Ints(first))
        }
        _ => Ok(()),
    }
}

pub fn check_offset(offsets: &[u64], version: Option<Version>) -> Result<(), GlobalSize> {
    let is_too_new = !offsets.is_empty() && version == Some(Version::new(1, 0));
    fault_if(is_too_new, || GlobalSize::Offset)
}

pub fn check_addressable(
    global: &[u64],
    offsets: &[u64],
    address_bits: u32,
) -> Result<(), GlobalSize> {
    // An offset below zero wraps around, which some programs rely on.
    if offsets.iter().any(|it| (*it as i64) < 0) {
        return Ok(());
    }
    for (dimension, &size) in global.iter().enumerate() {
        let offset = offsets.get(dimension).copied().unwrap_or_default();
        let excess = (u128::from(size) + u128::from(offset)) >> address_bits.clamp(32, 64);
        fault_if(excess != 0, || GlobalSize::TooLarge {
            dimension,
            size,
            offset,
            address_bits,
        })?;
    }
    Ok(())
}

impl Rule for GlobalSize {
    fn describe(&self) -> Diagnosis {
        match *self {
            Self::Missing => Diagnosis::new("is given NULL for global_work_size")
                .help("the arguments after work_dim are the offset, the global size and the local size: check their order"),
            Self::Offset => Diagnosis::new("is given a global_work_offset, which a device of OpenCL 1.0 does not take")
                .help("pass NULL, and give the kernel the offset as an argument"),
            Self::Zero(dimension) => Diagnosis::new(format!("is given 0 for global_work_size[{dimension}], so there are no work-items"))
                .help("skip the launch when there is no work; an integer division may have rounded down, or work_dim is larger than the array"),
            Self::Ints(size) => Diagnosis::new(format!("is given {size} for global_work_size[0], which is likely the two int values {} and {}", size as u32, size >> 32))
                .help("the arrays of sizes must be of size_t, not of int"),
            Self::TooLarge { dimension, size, offset, address_bits } => {
                Diagnosis::new(format!("is given global_work_size[{dimension}] {size} at offset {offset}, more than the device's size_t holds"))
                    .label(format!("CL_DEVICE_ADDRESS_BITS is {address_bits}"))
                    .help("the arrays must be of size_t, not of int; split a larger range over several launches")
            }
        }
    }

    fn class(&self) -> FaultClass {
        match self {
            Self::Ints(_) => FaultClass::Likely,
            _ => FaultClass::Forbidden,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_must_fit_the_devices_size_t_unless_its_offset_is_negative() {
        assert!(check_addressable(&[1 << 31], &[1 << 31], 64).is_ok());
        assert!(check_addressable(&[1 << 31], &[1 << 31], 32).is_err());
        assert!(check_addressable(&[8], &[-4i64 as u64], 64).is_ok());
    }
}
