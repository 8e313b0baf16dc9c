use crate::build::options::OptionText;
use crate::host::Build;
use crate::rules::prelude::*;
use clwhy_api::queries::CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT;

page! {
    /// The global size is not a multiple of the local size.
    ///
    /// The global size counts work-items, not groups. Only OpenCL C 2.0, and some 3.0 devices, allow a
    /// smaller last group.
    "uneven-groups", [CL_INVALID_WORK_GROUP_SIZE], ["clEnqueueNDRangeKernel"],
    setup: "cl_kernel kernel = build_kernel(\"kernel void nothing() {}\", \"nothing\");\nsize_t local = 16;",
    wrong: "size_t global = 1000;\nclEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL);",
    right: "size_t global = (1000 + local - 1) / local * local;\nclEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnevenGroups {
    /// Dimension, global size and local size, for each that does not divide.
    uneven: Vec<(usize, u64, u64)>,
}

/// OpenCL 2 always has them, and OpenCL 1 has them through a vendor's extension.
#[inline]
pub fn are_offered_by(device: &DeviceFacts) -> bool {
    match device.target.version.map(|version| version.major) {
        Some(1) => device.target.extensions.contains("non_uniform_work_group"),
        Some(3..) => device.number(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT) != Some(0),
        _ => true,
    }
}

pub fn are_ruled_out_by(Build { translation, .. }: &Build) -> bool {
    let both = [&translation.options[..], &translation.outside_options];
    let options = OptionText::parse(&both.join(&b' '));
    let versions = options.values("-cl-std=");
    let is_newer = versions.iter().any(|it| !it.text.starts_with("CL1"));
    options.text.contains("-cl-uniform-work-group-size")
        || (!is_newer && !options.text.contains("non-uniform"))
}

#[inline]
pub fn check(global: &[u64], local: &[u64]) -> Result<(), UnevenGroups> {
    let uneven = || {
        let sizes = global.iter().zip(local).enumerate();
        let sizes = sizes.map(|(dimension, (global, local))| (dimension, *global, *local));
        sizes.filter(|(_, global, local)| *local != 0 && global % local != 0)
    };
    fault_if(uneven().next().is_some(), || UnevenGroups {
        uneven: uneven().collect(),
    })
}

impl Rule for UnevenGroups {
    fn describe(&self) -> Diagnosis {
        let Some(&(dimension, global, local)) = self.uneven.first() else {
            return Diagnosis::default();
        };
        let round = |global: u64, local: u64| global.div_ceil(local).saturating_mul(local);
        let others = self.uneven[1..].iter().map(|&(dimension, global, local)| {
            format!("so is dimension {dimension}: {global} with local size {local}, which rounds up to {}", round(global, local))
        });
        let items = global.saturating_mul(local);
        let in_groups = format!(
            "the global size counts work-items, not groups: {global} groups would be {items}"
        );
        let divides = |&(_, global, local): &(usize, u64, u64)| local.is_multiple_of(global);
        let rounding = format!(
            "round up to {} and guard the kernel with `if (get_global_id({dimension}) < {global})`",
            round(global, local)
        );
        let help = match global < local {
            true => {
                format!("if {global} counts groups, multiply it by {local}; otherwise {rounding}")
            }
            false => rounding,
        };
        Diagnosis::new(format!("is given global size {global} in dimension {dimension}, which is not a multiple of local size {local}"))
            .label(format!("{} left over", counted(global % local, "work-item")))
            .notes(others)
            .note_if(global < local, &in_groups)
            .note_if(self.uneven.iter().all(divides), "the local size is the larger: check that global_work_size and local_work_size are not swapped")
            .help(format!("{help}, or pass NULL for local_work_size"))
            .in_sycl("round the nd_range's global size up to a multiple of its local size and guard the kernel, or launch over a plain sycl::range")
            .in_python(format!("{help}, or pass None as the local size"))
    }
}
