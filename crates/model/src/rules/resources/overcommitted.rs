use crate::rules::prelude::*;
use crate::state::holdings::{Account, Allocation};

page! {
    /// The driver accepts a memory object that the device has no room for.
    ///
    /// Drivers allocate at first use, so the failure is still to come. This is a warning on an NVIDIA
    /// card that has no room for the object beside those in use, nor for another that is waiting for
    /// its first use. It is a note where the program may release an old object first or never use all
    /// at once, or the driver may page or share the host's memory.
    "overcommitted", [], ["clCreateBuffer*", "clCreateImage*"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Overcommitted {
    size: u64,
    device: String,
    excess: Overcommitment,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Overcommitment {
    Doomed {
        committed: u64,
        whole: u64,
        is_alone: bool,
    },
    Sum {
        created: u64,
        whole: u64,
    },
}

/// `new` already counts as created.
#[inline]
pub fn check(new: &Allocation, account: &Account) -> Result<(), Overcommitted> {
    let (size, whole) = (new.size, account.size);
    let (created, committed) = (account.created.now().max(size), account.committed.now());
    let cannot_page = account.is_nvidia && !account.shares_host_memory;
    let excess = match () {
        _ if whole == 0 || new.is_committed_on(account) => return Ok(()),
        _ if cannot_page && committed.saturating_add(size) > whole => {
            // One object too many may be about to replace an old one.
            let is_alone = created - size <= whole;
            Overcommitment::Doomed {
                committed,
                whole,
                is_alone,
            }
        }
        _ if created > whole => Overcommitment::Sum { created, whole },
        _ => return Ok(()),
    };
    let device = account.name.clone();
    Err(Overcommitted {
        size,
        device,
        excess,
    })
}

impl Rule for Overcommitted {
    fn describe(&self) -> Diagnosis {
        let (size, device) = (bytes(self.size), &self.device);
        let deferred = "drivers allocate memory at its first use, so a failure would come at a later write or launch";
        let (message, label) = match self.excess {
            Overcommitment::Doomed {
                committed, whole, ..
            } => (
                format!("succeeds, but the device has no room for these {size}"),
                format!(
                    "{} of {} are already in use",
                    bytes(committed),
                    bytes(whole)
                ),
            ),
            Overcommitment::Sum { created, whole } => (
                format!(
                    "brings the program's memory objects to {}, more than the device has",
                    bytes(created)
                ),
                format!("CL_DEVICE_GLOBAL_MEM_SIZE is {}", bytes(whole)),
            ),
        };
        Diagnosis::new(message)
            .cause(Cause::Exhausted)
            .label(label)
            .note(deferred)
            .note(format!("the device is \"{device}\""))
            .help("release what is no longer needed first, or work on the data in parts")
    }

    fn class(&self) -> FaultClass {
        match self.excess {
            Overcommitment::Doomed {
                is_alone: false, ..
            } => FaultClass::Likely,
            _ => FaultClass::Harmless,
        }
    }

    fn key(&self) -> u64 {
        (self.class() == FaultClass::Likely).into()
    }
}
