use crate::ArgumentUse;
use crate::rules::prelude::*;

page! {
    /// A launch has a dimension that its kernel never asks about.
    ///
    /// The work-items along it all do the same work, and most of the output stays unwritten. The usual
    /// cause is the shape of a 2D array, given as the global size of a kernel that has one index.
    ///
    /// Needs `--check-kernels`.
    "unused-dimension", [], ["clEnqueueNDRangeKernel"],
    setup: "cl_kernel kernel = build_kernel(\"kernel void fill(global int *out) { out[get_global_id(0)] = 1; }\", \"fill\");\ncl_mem out = clCreateBuffer(context, 0, 20 * 50 * sizeof(cl_int), NULL, NULL);\nclSetKernelArg(kernel, 0, sizeof out, &out);",
    wrong: "clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){20, 50}, NULL, 0, NULL, NULL);",
    right: "clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){20 * 50}, NULL, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnusedDimension(pub ArgumentUse);

/// Whether the source must be read: a buffer has room for each work-item of several dimensions.
pub fn check(size: u64, global: [u64; 3]) -> bool {
    let all = global.into_iter().try_fold(1, u64::checked_mul);
    all.is_some_and(|all| all > global[0] && size.is_multiple_of(all))
}

impl UnusedDimension {
    /// The first one, and the launch's global size.
    fn found(&self) -> Option<(usize, &[u64])> {
        let (usage, launch) = (self.0.usage.as_ref()?, self.0.launch.as_ref()?);
        let global = launch.range.global.get(..launch.range.dimensions)?;
        let asked = usage
            .dimensions
            .filter(|it| it[0] && usage.writes.is_some())?;
        let unused = (1..global.len()).find(|&axis| global[axis] > 1 && !asked[axis])?;
        Some((unused, global))
    }
}

impl Rule for UnusedDimension {
    fn describe(&self) -> Diagnosis {
        let Some((axis, global)) = self.found() else {
            return Diagnosis::default();
        };
        let (kernel, times) = (self.0.kernel(), global[axis]);
        let all = global.iter().copied().fold(1, u64::saturating_mul);
        let flat = match axis {
            1 => format!("launch {all} work-items in one dimension, or "),
            _ => String::new(),
        };
        Diagnosis {
            kernel_name: Some(kernel.into()),
            ..Diagnosis::new(format!("runs `{kernel}` with {times} work-items in dimension {axis}, which it never asks about"))
                .label(format!("global size {}", shape(global)))
                .note(format!("so the same work is done {times} times, and likely only a part of {} is written", self.0.argument))
                .help(format!("{flat}make get_global_id({axis}) a part of the index"))
        }
    }

    fn class(&self) -> FaultClass {
        FaultClass::Likely
    }

    fn uses(&mut self) -> Vec<&mut ArgumentUse> {
        vec![&mut self.0]
    }

    fn verdict(&self) -> Option<FaultClass> {
        self.found().map(|_| self.class())
    }
}
