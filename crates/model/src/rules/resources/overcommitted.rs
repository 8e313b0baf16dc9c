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
    /// The device's memory, and how much of it is in use.
    whole: u64,
    committed: u64,
    /// The bytes of all the program's objects, with this one.
    created: u64,
    /// It does not fit beside those in use, and the driver cannot page.
    is_doomed: bool,
}

/// `new` already counts as created.
#[inline]
pub fn check(new: &Allocation, account: &Account) -> Result<(), Overcommitted> {
    let (size, whole) = (new.size, account.size);
    let (created, committed) = (account.created.now().max(size), account.committed.now());
    let cannot_page = account.is_nvidia && !account.shares_host_memory;
    let is_doomed = cannot_page && committed.saturating_add(size) > whole;
    let is_excess = (is_doomed || created > whole) && whole != 0 && !new.is_committed_on(account);
    fault_if(is_excess, || Overcommitted {
        size,
        device: account.name.clone(),
        whole,
        committed,
        created,
        is_doomed,
    })
}

impl Rule for Overcommitted {
    fn describe(&self) -> Diagnosis {
        let (size, device) = (bytes(self.size), &self.device);
        let deferred = "drivers allocate memory at its first use, so a failure would come at a later write or launch";
        let [whole, committed, created] = [self.whole, self.committed, self.created].map(bytes);
        let (message, label) = match self.is_doomed {
            true => (
                format!("succeeds, but the device has no room for these {size}"),
                format!("{committed} of {whole} are already in use"),
            ),
            false => (
                format!(
                    "brings the program's memory objects to {created}, more than the device has"
                ),
                format!("CL_DEVICE_GLOBAL_MEM_SIZE is {whole}"),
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
        // One object too many may be about to replace an old one.
        match self.is_doomed && self.created - self.size > self.whole {
            true => FaultClass::Likely,
            false => FaultClass::Harmless,
        }
    }

    fn key(&self) -> u64 {
        (self.class() == FaultClass::Likely).into()
    }
}
