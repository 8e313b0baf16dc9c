use crate::host::{Lift, Queryable};
use crate::rules::prelude::*;
use clwhy_api::queries::{CL_DEVICE_MAX_MEM_ALLOC_SIZE, CL_DEVICE_NAME};

page! {
    /// `--lift-limit` does not work for a device of the program, or for one of its binaries.
    ///
    /// A limit is lifted only after a trial on that device has written a larger buffer and read it back
    /// unchanged. Otherwise the program is told the driver's own limit.
    "limit-not-lifted", [CL_INVALID_BINARY], ["clCreateContext*", "clCreateProgramWithBinary"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum LimitNotLifted {
    /// Without an obstacle, it has had no trial.
    Device {
        name: String,
        limit: u64,
        obstacle: Option<String>,
    },
    /// With the option that it may lack.
    Binary(String),
}

pub fn check(device: Queryable) -> Result<(), LimitNotLifted> {
    let obstacle = device.lift().map(|it| it.obstacle.clone());
    fault_if(obstacle != Some(None), || LimitNotLifted::Device {
        name: device.text(CL_DEVICE_NAME).unwrap_or_default(),
        limit: device
            .number(CL_DEVICE_MAX_MEM_ALLOC_SIZE)
            .unwrap_or_default(),
        obstacle: obstacle.flatten(),
    })
}

/// `lift` is one that changes the context's builds.
pub fn check_binary(lift: Option<&Lift>) -> Result<(), LimitNotLifted> {
    lift.map_or(Ok(()), |it| {
        Err(LimitNotLifted::Binary(it.extras.build_options.clone()))
    })
}

impl Rule for LimitNotLifted {
    const CLASS: FaultClass = FaultClass::Likely;

    fn describe(&self) -> Diagnosis {
        let diagnosis = match self {
            Self::Device { name, limit, obstacle } => {
                let said = Diagnosis::new(format!("uses \"{name}\", whose limit on one buffer stays at {}", bytes(*limit)));
                match obstacle {
                    Some(obstacle) => said.note(obstacle).help("`clwhy devices --probe` measures what the device really takes; docs/large-arrays.md tells how to split the data"),
                    None => said.note("clwhy did not find this device when it tried the drivers").help("if a script chooses the driver, as with OCL_ICD_VENDORS, make that choice before clwhy starts"),
                }
            }
            Self::Binary(option) => Diagnosis::new("is refused by --lift-limit, since a binary may compute wrongly in a large buffer")
                .note(format!("this driver needs kernels to be built with {option}"))
                .help("a program that has the source usually builds that instead; one that has only binaries cannot use --lift-limit"),
        };
        diagnosis.cause(Cause::Environment)
    }
}
