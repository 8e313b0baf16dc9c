//! What a device offers a kernel, and what it sets aside for private memory.
//!
//! No query tells the latter. The figures come from the vendors' programming guides, from the
//! source of their open runtimes, and from measurements on NVIDIA's H100 and H200.

use crate::host::largest_required_group;
use clwhy_api::constants::{CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU};
use clwhy_api::queries::*;
use serde::{Deserialize, Serialize};

/// Where a driver keeps private memory that does not fit in registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum PrivateStorage {
    /// In device memory, for as many work-items as the device can hold.
    Nvidia,
    /// The same, but it holds fewer work-items where memory is short.
    Amd,
    /// In device memory, for each lane of each hardware thread.
    Intel,
    /// On the stack of the thread that runs a work-group, as PoCL does on a CPU.
    Stack,
    #[default]
    Unknown,
}

/// A limit that the device does not state is `u64::MAX`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Capacity {
    pub name: String,
    pub global: u64,
    pub local: u64,
    pub constant: u64,
    pub constant_arguments: u64,
    pub largest_group: u64,
    /// For a kernel with `reqd_work_group_size`.
    pub largest_required_group: u64,
    /// For one work-group, where the device tells.
    pub registers: Option<u64>,
    pub private_storage: PrivateStorage,
    pub compute_units: u64,
    /// The work-items that a compute unit holds at once, or 0 if that is unknown.
    pub resident: u64,
    /// The most private memory for one work-item.
    pub private: u64,
}

/// The device memory that a kernel's private memory likely takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reservation {
    pub work_items: u64,
    pub total: u64,
    /// The part of it that an idle context does not hold already.
    pub added: u64,
}

/// NVIDIA's default stack for a work-item, which every context reserves.
const NVIDIA_IDLE: u64 = 1024;

/// Resident work-items and private bytes, by compute capability.
fn nvidia(capability: Option<(u64, u64)>) -> (u64, u64) {
    let resident = match capability {
        Some((1, 0 | 1)) => return (768, 16 << 10),
        Some((1, _)) => return (1024, 16 << 10),
        Some((7, 5)) => 1024,
        Some((2 | 11 | 12, _) | (8, 6..)) => 1536,
        _ => 2048,
    };
    (resident, 512 << 10)
}

/// Some tools' dumps lack the compute capability. The name tells those that hold fewer work-items.
fn capability_by_name(name: &str) -> Option<(u64, u64)> {
    let turing = [
        "GeForce RTX 20",
        "GTX 16",
        "Quadro RTX",
        "TITAN RTX",
        "Tesla T4",
    ];
    match turing.iter().any(|it| name.contains(it)) {
        true => Some((7, 5)),
        false => name.contains("RTX").then_some((8, 6)),
    }
}

/// A compute unit has scratch slots for 32 waves, and a register's field bounds the size of each.
fn amd(generation: Option<u64>, wave: Option<u64>) -> (u64, u64) {
    let (usual_wave, slot) = match generation {
        Some(12..) => (32, 256 * ((1 << 18) - 1)),
        Some(11) => (32, 256 * ((1 << 15) - 1)),
        Some(10) => (32, 1024 * ((1 << 13) - 1)),
        Some(_) => (64, 1024 * ((1 << 13) - 1)),
        None => return (32 * 64, u64::MAX),
    };
    let wave = wave.filter(|it| matches!(it, 32 | 64));
    let wave = wave.unwrap_or(usual_wave);
    (32 * wave, slot / wave)
}

/// `gfx906` and `gfx90a:xnack-` are of generation 9, and `gfx1030` of 10.
fn amd_generation(name: &str) -> Option<u64> {
    let chip = name.split_once("gfx")?.1;
    let chip = chip.split(|c: char| !c.is_ascii_alphanumeric()).next()?;
    chip.get(..chip.len().checked_sub(2)?)?.parse().ok()
}

impl Capacity {
    /// From a device's answers to queries.
    pub fn new(number: impl Fn(u32) -> Option<u64>, text: impl Fn(u32) -> Option<String>) -> Self {
        let limit = |query| number(query).filter(|it| *it > 0).unwrap_or(u64::MAX);
        let says = |query, word| text(query).is_some_and(|it| it.to_lowercase().contains(word));
        let is = |kind| number(CL_DEVICE_TYPE).map(|it| it & kind != 0);
        let is_from = |id, word| {
            is(CL_DEVICE_TYPE_GPU) != Some(false)
                && (number(CL_DEVICE_VENDOR_ID) == Some(id) || says(CL_DEVICE_VENDOR, word))
        };
        let name = text(CL_DEVICE_NAME).unwrap_or_default();
        let mut registers = None;
        let (private_storage, (resident, private)) = if is_from(0x10DE, "nvidia") {
            let major = number(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV);
            let minor = number(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV).unwrap_or(0);
            registers = number(CL_DEVICE_REGISTERS_PER_BLOCK_NV);
            let stated = major.map(|major| (major, minor));
            let capability = stated.or_else(|| capability_by_name(&name));
            (PrivateStorage::Nvidia, nvidia(capability))
        } else if is_from(0x1002, "advanced micro devices") {
            let generation = amd_generation(&name).or_else(|| number(CL_DEVICE_GFXIP_MAJOR_AMD));
            let wave = number(CL_DEVICE_WAVEFRONT_WIDTH_AMD);
            (PrivateStorage::Amd, amd(generation, wave))
        } else if is_from(0x8086, "intel") && is(CL_DEVICE_TYPE_GPU).is_some() {
            // A compute unit is an execution unit. The narrowest code has 8 lanes to a thread.
            (PrivateStorage::Intel, (7 * 8, u64::MAX))
        } else if is(CL_DEVICE_TYPE_CPU) == Some(true) && says(CL_DEVICE_VERSION, "pocl") {
            (PrivateStorage::Stack, (0, u64::MAX))
        } else {
            (PrivateStorage::Unknown, (0, u64::MAX))
        };
        Self {
            name,
            global: limit(CL_DEVICE_GLOBAL_MEM_SIZE),
            local: limit(CL_DEVICE_LOCAL_MEM_SIZE),
            constant: limit(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE),
            constant_arguments: limit(CL_DEVICE_MAX_CONSTANT_ARGS),
            largest_group: limit(CL_DEVICE_MAX_WORK_GROUP_SIZE),
            largest_required_group: largest_required_group(&number).unwrap_or(u64::MAX),
            registers,
            private_storage,
            compute_units: number(CL_DEVICE_MAX_COMPUTE_UNITS).unwrap_or(0),
            resident,
            private,
        }
    }

    /// Whether `CL_KERNEL_PRIVATE_MEM_SIZE` is the bytes of one work-item. PoCL gives a constant,
    /// and Intel the bytes of a whole thread.
    pub fn reports_private_memory(&self) -> bool {
        matches!(
            self.private_storage,
            PrivateStorage::Nvidia | PrivateStorage::Amd
        )
    }

    /// For a kernel with so many private bytes a work-item. None where the driver reserves nothing,
    /// or its way is unknown.
    pub fn reserve(&self, private: u64) -> Option<Reservation> {
        let work_items = self.compute_units.saturating_mul(self.resident);
        let idle = match self.private_storage {
            PrivateStorage::Nvidia => NVIDIA_IDLE,
            _ => 0,
        };
        (work_items > 0).then(|| Reservation {
            work_items,
            total: private.saturating_mul(work_items),
            added: private.saturating_sub(idle).saturating_mul(work_items),
        })
    }

    /// The most private bytes a work-item that likely run beside `held` bytes of buffers.
    pub fn room_for_private(&self, held: u64) -> u64 {
        let is_fixed = self.private_storage != PrivateStorage::Amd;
        match self.reserve(0).filter(|_| is_fixed) {
            Some(it) => (self.global.saturating_sub(held) / it.work_items).min(self.private),
            None => self.private,
        }
    }
}

/// A driver's figure for local memory may exceed the kernel's by a few bytes of its own.
pub const ROUNDING: u64 = 16;

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn gpu(vendor: u64, name: &str, facts: &[(u32, u64)]) -> Capacity {
        let identity = [
            (CL_DEVICE_TYPE, CL_DEVICE_TYPE_GPU),
            (CL_DEVICE_VENDOR_ID, vendor),
        ];
        let number = |query| facts.iter().chain(&identity).find(|it| it.0 == query);
        Capacity::new(
            |query| number(query).map(|it| it.1),
            |query| (query == CL_DEVICE_NAME).then(|| name.into()),
        )
    }

    fn nvidia(major: u64, minor: u64, units: u64, memory: u64) -> Capacity {
        let facts = [
            (CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, major),
            (CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, minor),
            (CL_DEVICE_MAX_COMPUTE_UNITS, units),
            (CL_DEVICE_GLOBAL_MEM_SIZE, memory),
        ];
        gpu(0x10DE, "", &facts)
    }

    #[test]
    fn the_estimate_agrees_with_what_an_h100_does() {
        let h100 = nvidia(9, 0, 132, 85017493504);
        for (floats, measured_mebibytes) in [(1400, 1709 - 527), (20000, 20889 - 527)] {
            let added = h100.reserve(floats * 4).unwrap().added >> 20;
            assert!(added.abs_diff(measured_mebibytes) <= 4, "{added}");
        }
        assert!((80000..400000).contains(&h100.room_for_private(0)));
        let h200 = nvidia(9, 0, 132, 150109880320);
        assert_eq!(h200.room_for_private(0), 524288);
    }

    #[test]
    fn generations_differ_in_what_they_hold() {
        let resident = |(major, minor)| nvidia(major, minor, 1, 1).resident;
        let generations = [(5, 2), (7, 5), (8, 0), (8, 9), (12, 0)];
        assert_eq!(generations.map(resident), [2048, 1024, 2048, 1536, 1536]);
        let names = [
            "GeForce GTX TITAN X",
            "GeForce RTX 2080",
            "GeForce RTX 3050",
        ];
        assert_eq!(
            names.map(|it| gpu(0x10DE, it, &[]).resident),
            [2048, 1024, 1536]
        );
        let most = |name| gpu(0x1002, name, &[]).private;
        let chips = ["gfx90a:xnack-", "gfx1030", "gfx1100", "Tahiti"];
        assert_eq!(chips.map(most), [131056, 262112, 262136, u64::MAX]);
    }

    #[test]
    fn a_cpu_of_a_gpus_vendor_reserves_nothing() {
        let facts = [
            (CL_DEVICE_TYPE, CL_DEVICE_TYPE_CPU),
            (CL_DEVICE_MAX_COMPUTE_UNITS, 8),
        ];
        assert_eq!(gpu(0x8086, "", &facts).reserve(1 << 20), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_room_is_the_most_that_fits(
            major in 1..13u64, units in 1..300u64, memory in 1..1u64 << 40, held in 0..1u64 << 40,
        ) {
            let device = nvidia(major, 0, units, memory);
            let (room, free) = (device.room_for_private(held), memory.saturating_sub(held));
            prop_assert!(device.reserve(room).unwrap().total <= free);
            prop_assert!(room == device.private || device.reserve(room + 1).unwrap().total > free);
        }

        #[test]
        fn more_private_memory_never_reserves_less(units in 1..=u64::MAX, a: u64, b: u64) {
            let device = nvidia(9, 0, units, 1);
            let [less, more] = [a.min(b), a.max(b)].map(|it| device.reserve(it).unwrap());
            prop_assert!(less.total <= more.total && less.added <= more.added);
            prop_assert!(more.added <= more.total);
        }
    }
}
