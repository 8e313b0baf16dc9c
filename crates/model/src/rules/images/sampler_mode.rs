use crate::rules::prelude::*;
use clwhy_api::constants::*;

page! {
    /// A sampler repeats the image, but its coordinates are not normalized.
    "sampler-mode", [CL_INVALID_VALUE], ["clCreateSampler*"],
    setup: "",
    wrong: "clCreateSampler(context, CL_FALSE, CL_ADDRESS_REPEAT, CL_FILTER_NEAREST, &status);",
    right: "clCreateSampler(context, CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_NEAREST, &status);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SamplerMode(u32);

pub fn check(normalized: bool, addressing: u32) -> Result<(), SamplerMode> {
    let repeats = matches!(addressing, CL_ADDRESS_REPEAT | CL_ADDRESS_MIRRORED_REPEAT);
    fault_if(repeats && !normalized, || SamplerMode(addressing))
}

impl Rule for SamplerMode {
    fn describe(&self) -> Diagnosis {
        Diagnosis::new(format!("asks for {} without normalized coordinates", ADDRESSING_MODES.spell(self.0.into())))
            .help("pass CL_TRUE for normalized_coords and sample from 0.0 to 1.0, or use CL_ADDRESS_CLAMP_TO_EDGE")
    }
}
