//! Which drivers still support a GPU, by its PCI device id. Makers hand out ids in blocks, and no new
//! GPU joins the old generations that are listed here.

use clwhy_sys::machine::{Gpu, Maker};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    Current,
    /// Gen7.5 and earlier.
    BeforeIntelDriver,
    /// Gen8, Gen9 and Gen11.
    IntelLegacy,
    /// Polaris and earlier.
    BeforeRocm,
    NvidiaUpTo {
        name: &'static str,
        branch: u32,
    },
}

pub fn support(gpu: &Gpu) -> Support {
    let Some(pci) = &gpu.pci else {
        return Support::Current;
    };
    let up_to = |name, branch| Support::NvidiaUpTo { name, branch };
    match (gpu.maker, pci.device_id) {
        (Maker::Intel, 0x0a84) => Support::IntelLegacy,
        (Maker::Intel, id) => match id >> 8 {
            0x00 | 0x01 | 0x04 | 0x0a | 0x0c | 0x0d | 0x0f => Support::BeforeIntelDriver,
            0x16 | 0x19 | 0x1a | 0x22 | 0x31 | 0x3e | 0x45 | 0x4e | 0x59 | 0x5a | 0x87 | 0x8a
            | 0x9b => Support::IntelLegacy,
            _ => Support::Current,
        },
        (
            Maker::Amd,
            0x6600..=0x666f | 0x6700..=0x685f | 0x6880..=0x699f | 0x6fdf | 0x7300..=0x730f,
        ) => Support::BeforeRocm,
        (Maker::Nvidia, 0x06c0..=0x06df | 0x0dc0..=0x0e3f | 0x1040..=0x109f | 0x1200..=0x125f) => {
            up_to("Fermi", 390)
        }
        (Maker::Nvidia, 0x0fc0..=0x103f | 0x1180..=0x11ff | 0x1280..=0x12bf) => {
            up_to("Kepler", 470)
        }
        (Maker::Nvidia, 0x1340..=0x1dff) => up_to("Maxwell, Pascal or Volta", 580),
        _ => Support::Current,
    }
}

/// The Mesa driver that goes with a GPU's kernel module.
pub fn mesa_driver(gpu: &Gpu) -> Option<&'static str> {
    Some(match gpu.module.as_deref()? {
        "i915" | "xe" => "iris",
        "amdgpu" | "radeon" => "radeonsi",
        "nouveau" => "nouveau",
        _ => return None,
    })
}
