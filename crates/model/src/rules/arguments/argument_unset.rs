use super::key;
use crate::host::Sources;
use crate::rules::prelude::*;
use crate::state::objects::Kernel;
use crate::state::setting::Setting;
use crate::state::signature;

page! {
    /// A kernel is launched before all its arguments have been set.
    ///
    /// Arguments belong to one `cl_kernel`: another one of the same name starts with none.
    "argument-unset", [CL_INVALID_KERNEL_ARGS], ["clEnqueueNDRangeKernel", "clEnqueueTask", "clGetKernelSuggestedLocalWorkSize*"],
    setup: "cl_kernel kernel = build_kernel(\"kernel void advance(int rows, int columns) {}\", \"advance\");\ncl_int side = 8;\nsize_t items = 1;\nclSetKernelArg(kernel, 0, sizeof side, &side);",
    wrong: "clSetKernelArg(kernel, 0, sizeof side, &side);\nclEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL);",
    right: "clSetKernelArg(kernel, 1, sizeof side, &side);\nclEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ArgumentUnset {
    unset: Vec<Argument>,
    count: u32,
    kernel: Named,
}

#[inline]
pub fn check(sources: &dyn Sources, kernel: Ref<Kernel>) -> Result<(), ArgumentUnset> {
    let unset = || kernel.settings().filter(|it| it.1 == Setting::Unset);
    let describe = |(index, _)| signature::argument(sources, kernel, index);
    fault_if(unset().next().is_some(), || ArgumentUnset {
        unset: unset().map(describe).collect(),
        count: kernel.facts.argument_count(),
        kernel: kernel.named(),
    })
}

impl Rule for ArgumentUnset {
    fn describe(&self) -> Diagnosis {
        let spell = |it: &Argument| match it.declaration() {
            Some(declared) => format!("{} ({declared})", it.index),
            None => it.index.to_string(),
        };
        let (noun, verb) = match self.unset.len() {
            1 => ("argument", "was"),
            _ => ("arguments", "were"),
        };
        let set = self.count as usize - self.unset.len();
        let help = match set {
            0 => {
                "set them with clSetKernelArg on this very cl_kernel; each clCreateKernel starts with none"
            }
            _ => {
                "call clSetKernelArg for each index, a local pointer's too; check that no index is used twice"
            }
        };
        Diagnosis::new(format!(
            "launches the {}, whose {noun} {} {verb} never set",
            self.kernel.what,
            list(self.unset.iter().map(spell), "and")
        ))
        .label(format!("{set} of {} set", counted(self.count, "argument")))
        .created(&self.kernel)
        .help(help)
        .in_python("pass every argument; each `program.name` is a new kernel with none set, so keep one in a variable for set_args")
    }

    fn key(&self) -> u64 {
        self.unset.first().map_or(0, key)
    }
}
