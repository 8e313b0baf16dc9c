use super::spell;
use crate::rules::prelude::*;
use clwhy_api::constants::*;

page! {
    /// A query about sub-groups is given an input of the wrong size.
    ///
    /// The input is a local size of one to three `size_t`, or one `size_t` that counts sub-groups.
    "sub-group-input", [CL_INVALID_VALUE], ["clGetKernelSubGroupInfo"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SubGroupInput {
    name: u32,
    size: u64,
}

fn takes_local_size(name: u32) -> bool {
    matches!(
        name,
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE | CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE
    )
}

pub fn is_needed_by(name: u32) -> bool {
    takes_local_size(name) || name == CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT
}

pub fn check(name: u32, size: u64) -> Result<(), SubGroupInput> {
    match size {
        8 => Ok(()),
        16 | 24 if takes_local_size(name) => Ok(()),
        _ => Err(SubGroupInput { name, size }),
    }
}

impl Rule for SubGroupInput {
    fn describe(&self) -> Diagnosis {
        let takes = match takes_local_size(self.name) {
            true => "a local size of 8, 16 or 24 bytes",
            false => "one size_t of 8 bytes",
        };
        let (size, name) = (bytes(self.size), spell(self.name));
        let message = format!("is given {size} of input for {name}, which takes {takes}");
        Diagnosis::new(message)
            .help("input_value_size counts bytes, not dimensions, and the values are of size_t")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_local_size_may_have_several_dimensions() {
        assert!(check(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, 24).is_ok());
        assert!(check(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, 3).is_err());
        let fault = check(CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, 24).unwrap_err();
        let message = fault.describe().message;
        assert!(message.ends_with("COUNT, which takes one size_t of 8 bytes"));
    }
}
