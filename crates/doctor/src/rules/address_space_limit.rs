use super::prelude::*;
use super::shortage::{Signs, TIGHT};
use crate::examination::Workaround;
use clwhy_sys::machine::ProcessLimits;

page! {
    /// A limit on address space (`ulimit -v`) keeps a driver from starting.
    ///
    /// GPU drivers reserve many gigabytes of addresses that they never fill, and CPU drivers map LLVM
    /// and a stack for each core. The limit counts all that, so it strikes with memory to spare, and
    /// NVIDIA's driver then simply offers no platform. Batch systems set it from a job's memory request.
    /// To cap real memory, use a cgroup.
    "address-space-limit", [CL_PLATFORM_NOT_FOUND_KHR, CL_OUT_OF_HOST_MEMORY], []
}

pub struct AddressSpaceLimit<'a>(&'a ProcessLimits, Evidence);

/// Its part in a failure.
enum Evidence {
    Proved,
    Likely { reserves_much: bool },
    None,
}

pub fn check_proved<'a>(limits: &'a ProcessLimits, it: &Driver) -> Option<AddressSpaceLimit<'a>> {
    let is_proved = it.workaround == Some(Workaround::LiftAddressSpace);
    is_proved.then_some(AddressSpaceLimit(limits, Evidence::Proved))
}

/// A hard limit cannot be lifted for a trial, so its part is inferred from the kind of failure.
pub fn check_likely<'a>(limits: &'a ProcessLimits, signs: &Signs) -> Option<AddressSpaceLimit<'a>> {
    let (limit, reserves_much) = (limits.address_space?, signs.reserves_much);
    let fits = signs.no_room || signs.broke && limit < 2 * TIGHT;
    let is_likely = fits && limits.hard_address_space == Some(limit);
    let evidence = Evidence::Likely { reserves_much };
    is_likely.then_some(AddressSpaceLimit(limits, evidence))
}

/// A limit that the small test passes and a real program may not.
pub fn check_harmless(examination: &Examination) -> Option<AddressSpaceLimit<'_>> {
    let limits = &examination.machine.limits;
    let is_passed = limits.address_space.is_some() && examination.working_devices().count() > 0;
    is_passed.then_some(AddressSpaceLimit(limits, Evidence::None))
}

impl Rule for AddressSpaceLimit<'_> {
    fn describe(&self) -> Diagnosis {
        let limit = address_space(self.0).unwrap_or_default();
        let diagnosis = match self.1 {
            Evidence::Proved => Diagnosis::new(format!("{limit}, and with more it works")),
            Evidence::Likely { reserves_much: false } => Diagnosis::new(format!("likely because {limit}")),
            Evidence::Likely { .. } => Diagnosis::new(format!("likely because {limit}, and this driver reserves far more addresses than it uses")),
            Evidence::None => Diagnosis::new(limit).note("the test fits in it, but drivers map buffers too, so larger ones may fail with memory to spare"),
        };
        diagnosis.help(match self.0.hard_address_space {
            None => "lift the limit (`ulimit -v unlimited`)",
            Some(_) => "lift the limit where it is set (a start-up script, /etc/security/limits.conf or the batch job's request), so that `ulimit -v` says unlimited",
        })
    }

    fn class(&self) -> FaultClass {
        match self.1 {
            Evidence::None => FaultClass::Harmless,
            _ => FaultClass::Forbidden,
        }
    }
}
