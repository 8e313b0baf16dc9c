use super::wording::{KernelSubject, largest};
use crate::rules::prelude::*;
use crate::state::capacity::{Capacity, PrivateStorage};
use clwhy_api::status::{CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES};

page! {
    /// A kernel's private variables need more memory than the device can set aside.
    ///
    /// An array in a kernel, or in a function that it calls, exists once for each work-item. A GPU's
    /// driver reserves device memory for as many work-items as the device can hold, however few are
    /// launched. NVIDIA reports a shortage as `CL_OUT_OF_HOST_MEMORY`, though the host has plenty.
    /// A reservation that fits but is large is a note. `clwhy kernel` shows it ahead of time.
    "private-memory", [CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_BUILD_PROGRAM_FAILURE],
    ["clEnqueueNDRangeKernel", "clEnqueueTask", "clCreateKernel", "clBuildProgram"],
}

/// A reservation is worth a note from this size, or from an eighth of the device.
const NOTEWORTHY: u64 = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum PrivateExcess {
    /// More than one work-item can have.
    AboveCap,
    AboveDevice,
    /// It would fit but for the program's buffers.
    BesideBuffers,
    Large,
    /// It is large, and the driver has refused it.
    Refused,
}

impl PrivateExcess {
    /// Of so many private bytes a work-item, beside `held` bytes of buffers.
    fn of(device: &Capacity, private: u64, held: u64) -> Option<Self> {
        if private > device.private {
            return Some(Self::AboveCap);
        }
        let added = device.reserve(private)?.added;
        // Where the buffers alone all but fill the device, they are the cause.
        let tips = held <= device.global
            && added > device.global / 64
            && added.saturating_add(held) > device.global;
        Some(match device.private_storage {
            _ if private > device.room_for_private(0) => Self::AboveDevice,
            PrivateStorage::Nvidia | PrivateStorage::Intel if tips => Self::BesideBuffers,
            _ if added >= NOTEWORTHY.min(device.global / 8) => Self::Large,
            _ => return None,
        })
    }

    fn status(self, device: &Capacity) -> Option<Status> {
        match self {
            Self::Large => None,
            Self::AboveCap => Some(CL_OUT_OF_RESOURCES),
            _ if device.private_storage == PrivateStorage::Nvidia => Some(CL_OUT_OF_HOST_MEMORY),
            _ => Some(CL_OUT_OF_RESOURCES),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PrivateMemory {
    subject: Box<KernelSubject>,
    device: Capacity,
    /// For each work-item.
    private: u64,
    /// The bytes of the program's buffers on the device.
    held: u64,
    excess: PrivateExcess,
    was_accepted: bool,
}

/// What the driver has said to the launch.
#[derive(Clone, Copy, PartialEq)]
pub enum LaunchAnswer {
    NotLaunched,
    Accepted,
    /// Without a status in a rehearsal, which has yet to choose one.
    Refused(Option<Status>),
}

/// Of so many `private` bytes a work-item, beside `held` bytes of buffers.
pub fn check(
    device: &Capacity,
    private: u64,
    held: u64,
    answer: LaunchAnswer,
    subject: impl FnOnce() -> KernelSubject,
) -> Result<(), PrivateMemory> {
    // On NVIDIA, a buffer that finds no room has another status.
    let blames_kernel = device.private_storage == PrivateStorage::Nvidia
        && answer == LaunchAnswer::Refused(Some(CL_OUT_OF_HOST_MEMORY))
        && held <= device.global;
    let excess = match (PrivateExcess::of(device, private, held), answer) {
        (Some(PrivateExcess::Large), _) if blames_kernel => PrivateExcess::Refused,
        (None, _) | (Some(PrivateExcess::Large), LaunchAnswer::Refused(_)) => return Ok(()),
        // The driver can move buffers out of the way.
        (Some(PrivateExcess::BesideBuffers), LaunchAnswer::Accepted) => PrivateExcess::Large,
        (Some(excess), _) => excess,
    };
    Err(PrivateMemory {
        subject: subject().into(),
        device: device.clone(),
        private,
        held,
        excess,
        was_accepted: answer == LaunchAnswer::Accepted,
    })
}

impl PrivateMemory {
    /// What the device's driver answers to the launch, if it refuses it.
    pub fn status(&self) -> Option<Status> {
        self.excess.status(&self.device)
    }

    fn reservation(&self) -> Option<String> {
        let (device, it) = (&self.device, self.device.reserve(self.private)?);
        let reserves = match (self.excess, device.private_storage) {
            (PrivateExcess::AboveCap, _) => "would likely reserve",
            (_, PrivateStorage::Amd) => "likely reserves up to",
            (_, PrivateStorage::Intel) => "likely reserves at least",
            _ => "likely reserves",
        };
        Some(format!(
            "\"{}\" {reserves} {} for it: a copy for each of the {} work-items that it can hold ({} x {}), however few are launched",
            device.name,
            bytes(it.total),
            it.work_items,
            counted(device.compute_units, "compute unit"),
            device.resident,
        ))
    }

    fn help(&self) -> String {
        let array = largest(&self.subject.footprint.private);
        let room = self.device.room_for_private(self.held);
        let size = bytes(room);
        let shrink = match room < self.private {
            true => format!("keep private memory below about {size} a work-item"),
            false => "make it smaller".into(),
        };
        format!(
            "move {array} to a global buffer with a slice for each work-item that you launch, or {shrink}"
        )
    }
}

impl Rule for PrivateMemory {
    fn describe(&self) -> Diagnosis {
        let (device, private) = (&self.device, bytes(self.private));
        let needs = format!("needs {private} of private memory for each work-item");
        let label = match self.excess {
            PrivateExcess::AboveCap => {
                format!("this device allows a work-item {}", bytes(device.private))
            }
            PrivateExcess::Large => "that takes device memory from the buffers".into(),
            PrivateExcess::AboveDevice => "the device is out of memory, not the host".into(),
            _ => "likely the device is out of memory, not the host".into(),
        };
        let cause = match self.excess {
            PrivateExcess::AboveCap => Cause::Bug,
            _ => Cause::Exhausted,
        };
        let rise = device
            .reserve(self.private)
            .filter(|it| self.excess == PrivateExcess::Large && it.added < it.total);
        let idle = "an idle context holds a part of that, so the memory in use likely rises by";
        let rise = rise.map(|it| format!("{idle} {}", bytes(it.added)));
        let buffers = match self.held {
            0 => String::new(),
            held => format!(", and the program's buffers take {}", bytes(held)),
        };
        let whole = bytes(device.global);
        let size = format!("CL_DEVICE_GLOBAL_MEM_SIZE is {whole}{buffers}");
        let is_refused = self.excess == PrivateExcess::Refused;
        let (subject, help) = (&self.subject, self.help());
        let diagnosis = subject.which(&needs).cause(cause).label(label).help(help);
        subject
            .show(diagnosis, &subject.footprint.private, self.private)
            .notes(self.reservation())
            .notes(rise)
            .note_if(device.global < u64::MAX, &size)
            .note_if(is_refused, "other processes may hold the rest")
    }

    fn class(&self) -> FaultClass {
        match self.excess {
            PrivateExcess::Large => FaultClass::Harmless,
            _ if self.was_accepted => FaultClass::Likely,
            _ => FaultClass::Wrong,
        }
    }

    fn key(&self) -> u64 {
        self.subject.key() ^ self.excess as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn device(private_storage: PrivateStorage, global: u64) -> Capacity {
        Capacity {
            private_storage,
            global,
            compute_units: 24,
            resident: 2048,
            private: 512 << 10,
            ..Capacity::default()
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_size_that_the_help_offers_is_never_refused(
            private_storage in prop::sample::select(&[PrivateStorage::Nvidia, PrivateStorage::Amd, PrivateStorage::Intel][..]),
            global in 1..1u64 << 36, held in 0..1u64 << 36,
        ) {
            let device = device(private_storage, global);
            let excess = PrivateExcess::of(&device, device.room_for_private(held), held);
            prop_assert_eq!(excess.and_then(|it| it.status(&device)), None);
        }

        #[test]
        fn a_kernel_with_little_private_memory_is_not_blamed_for_full_buffers(private in 0..=1024u64, held: u64) {
            prop_assert_eq!(PrivateExcess::of(&device(PrivateStorage::Nvidia, 1 << 30), private, held), None);
        }
    }
}
