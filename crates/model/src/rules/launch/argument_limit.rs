use crate::host::Sources;
use crate::rules::prelude::*;
use crate::state::objects::Kernel;
use crate::state::setting::Setting;
use crate::state::signature;
use clwhy_api::queries::*;
use clwhy_launch::signature::{AccessQualifier, Takes};

page! {
    /// A kernel takes more images, more samplers or more bytes of arguments than the device allows.
    ///
    /// A struct that is passed by value counts in full. Some compilers refuse such a kernel already
    /// when it is built.
    "argument-limit", [CL_OUT_OF_RESOURCES], ["clEnqueueNDRangeKernel", "clEnqueueTask"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ArgumentLimit {
    kernel: String,
    query: u32,
    taken: u64,
    limit: u64,
}

const QUERIES: [u32; 5] = [
    CL_DEVICE_MAX_READ_IMAGE_ARGS,
    CL_DEVICE_MAX_WRITE_IMAGE_ARGS,
    CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS,
    CL_DEVICE_MAX_SAMPLERS,
    CL_DEVICE_MAX_PARAMETER_SIZE,
];

/// What a parameter adds to the sum that a query bounds. A pointer counts as the least it can be.
fn weight(query: u32, takes: &Takes) -> u64 {
    let counted_by = match takes {
        Takes::Value { size, .. } if query == CL_DEVICE_MAX_PARAMETER_SIZE => {
            return size.unwrap_or(0);
        }
        _ if query == CL_DEVICE_MAX_PARAMETER_SIZE => return 4,
        Takes::Image { access, .. } => match access {
            AccessQualifier::Read => CL_DEVICE_MAX_READ_IMAGE_ARGS,
            AccessQualifier::Write => CL_DEVICE_MAX_WRITE_IMAGE_ARGS,
            AccessQualifier::ReadWrite => CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS,
        },
        Takes::Sampler => CL_DEVICE_MAX_SAMPLERS,
        _ => return 0,
    };
    u64::from(query == counted_by)
}

/// No less than the weight, and known without the signature, which takes a compiler.
fn most_weight(query: u32, setting: Setting) -> u64 {
    match (query, setting) {
        (CL_DEVICE_MAX_PARAMETER_SIZE, Setting::Value) => u64::MAX,
        (CL_DEVICE_MAX_PARAMETER_SIZE, _) => 8,
        (_, setting) => u64::from(matches!(setting, Setting::Object { .. })),
    }
}

pub fn check(
    host: &dyn Sources,
    kernel: Ref<Kernel>,
    ask: impl Fn(u32) -> Option<u64>,
) -> Result<(), ArgumentLimit> {
    for query in QUERIES {
        let sum = |weigh: &dyn Fn(u32, Setting) -> u64| {
            let weights = kernel.settings().map(|(index, it)| weigh(index, it));
            weights.fold(0, u64::saturating_add)
        };
        let may_exceed = |limit: &u64| sum(&|_, setting| most_weight(query, setting)) > *limit;
        let Some(limit) = ask(query).filter(may_exceed) else {
            continue;
        };
        let taken = sum(&|index, _| {
            let argument = signature::argument(host, kernel, index);
            argument.takes().map_or(0, |takes| weight(query, takes))
        });
        fault_if(taken > limit, || ArgumentLimit {
            kernel: kernel.facts.name.to_string(),
            query,
            taken,
            limit,
        })?;
    }
    Ok(())
}

impl Rule for ArgumentLimit {
    fn describe(&self) -> Diagnosis {
        let (kernel, taken, limit) = (&self.kernel, self.taken, self.limit);
        const LAYERS: &str =
            "put images of one size and format into an image array, or split the kernel";
        let (what, help) = match self.query {
            CL_DEVICE_MAX_READ_IMAGE_ARGS => (counted(taken, "read-only image"), LAYERS),
            CL_DEVICE_MAX_WRITE_IMAGE_ARGS => (counted(taken, "write-only image"), LAYERS),
            CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => (counted(taken, "read-write image"), LAYERS),
            CL_DEVICE_MAX_SAMPLERS => (counted(taken, "sampler"), "let images share a sampler"),
            _ => (
                format!("at least {} of arguments", bytes(taken)),
                "put a large struct in a buffer, and pass a `constant` or `global` pointer",
            ),
        };
        let query = query_name(self.query, "the limit");
        let message =
            format!("launches `{kernel}`, which takes {what}, above the device's {limit}");
        Diagnosis::new(message)
            .cause(Cause::Exhausted)
            .label(format!("{query} is {limit}"))
            .help(help)
    }
}
