//! Which drivers still support a GPU, by its PCI device id. Makers hand out ids in blocks, and no new
//! GPU joins the old generations that are listed here.

use clwhy_sys::machine::{Gpu, Maker};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    Current,
    /// No OpenCL driver that can still be had serves it, and for most there never was one.
    Unserved,
    /// Ivy Bridge, Bay Trail and Haswell.
    BeforeIntelDriver,
    /// Gen8, Gen9 and Gen11.
    IntelLegacy,
    /// Evergreen and Northern Islands.
    TeraScale,
    /// From the first GCN to Polaris.
    BeforeRocm,
    NvidiaUpTo {
        name: &'static str,
        branch: u32,
    },
}

pub fn support(gpu: &Gpu) -> Support {
    let of_maker = match gpu.maker {
        Maker::Intel => intel,
        Maker::Amd => amd,
        Maker::Nvidia => nvidia,
        Maker::Arm if gpu.on_chip.as_ref().is_some_and(|it| it.is_utgard) => {
            return Support::Unserved;
        }
        Maker::Arm | Maker::Qualcomm => return Support::Current,
    };
    (gpu.pci.as_ref()).map_or(Support::Current, |pci| of_maker(pci.device_id))
}

fn intel(id: u16) -> Support {
    match id.to_be_bytes() {
        // Broxton, among Haswell's ids.
        [0x0a, 0x84] => Support::IntelLegacy,
        [0x01, 0x50..=0xff] | [0x04 | 0x0a | 0x0c | 0x0d | 0x0f, _] => Support::BeforeIntelDriver,
        // Gen8, Gen9 and Gen11, in that order.
        [0x16 | 0x22, _]
        | [0x19 | 0x1a | 0x31 | 0x3e | 0x59 | 0x5a | 0x87 | 0x9b, _]
        | [0x45 | 0x4e | 0x8a | 0x98, _] => Support::IntelLegacy,
        // Up to Sandy Bridge.
        [
            0x00 | 0x01 | 0x11 | 0x12 | 0x25..=0x2e | 0x35 | 0x71 | 0x78 | 0xa0,
            _,
        ] => Support::Unserved,
        // Atoms with PowerVR graphics. Ponte Vecchio lies just below Cedarview.
        [0x08 | 0x41 | 0x50 | 0x81, _] | [0x0b, 0xe0..=0xef] => Support::Unserved,
        _ => Support::Current,
    }
}

fn amd(id: u16) -> Support {
    match id {
        0x6600..=0x666f | 0x6780..=0x683f | 0x6900..=0x699f | 0x6fdf | 0x7300..=0x730f => {
            Support::BeforeRocm
        }
        // APUs: Kaveri, Kabini to Stoney, and consoles.
        0x1304..=0x131d | 0x9830..=0x98ff | 0x9920..=0x992f => Support::BeforeRocm,
        0x6700..=0x677f | 0x6840..=0x685f | 0x6880..=0x68ff => Support::TeraScale,
        // APUs: Llano, Brazos, Trinity and Richland.
        0x9640..=0x964f | 0x9800..=0x980f | 0x9900..=0x991f | 0x9990..=0x99af => Support::TeraScale,
        // Up to the Radeon HD 4000 series.
        0x3150..=0x5fff | 0x7100..=0x72ff | 0x7834..=0x796f | 0x9400..=0x961f | 0x9710..=0x971f => {
            Support::Unserved
        }
        _ => Support::Current,
    }
}

fn nvidia(id: u16) -> Support {
    let up_to = |name, branch| Support::NvidiaUpTo { name, branch };
    match id {
        0x06c0..=0x06df | 0x0dc0..=0x0f1f | 0x1040..=0x109f | 0x1140..=0x117f | 0x1200..=0x125f => {
            up_to("Fermi", 390)
        }
        0x0190..=0x019f | 0x0400..=0x042f | 0x05e0..=0x06ff | 0x0840..=0x0cbf | 0x10c0..=0x10df => {
            up_to("Tesla (GeForce 8 to 300)", 340)
        }
        0x0fc0..=0x103f | 0x1180..=0x11ff | 0x1280..=0x12bf => up_to("Kepler", 470),
        0x1340..=0x1dff => up_to("Maxwell, Pascal or Volta", 580),
        // Up to the GeForce 7 series.
        ..=0x07ff => Support::Unserved,
        _ => Support::Current,
    }
}

/// The Mesa driver that goes with a GPU's kernel module.
pub fn mesa_driver(gpu: &Gpu) -> Option<&'static str> {
    Some(match gpu.module.as_deref()? {
        "i915" | "xe" => "iris",
        "amdgpu" | "radeon" => "radeonsi",
        "nouveau" => "nouveau",
        "panfrost" | "panthor" => "panfrost",
        "msm" => "freedreno",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::Support::*;
    use super::*;

    #[test]
    fn an_nvidia_gpu_has_the_last_branch_of_its_generation() {
        let branch = |id| match nvidia(id) {
            NvidiaUpTo { branch, .. } => Some(branch),
            _ => None,
        };
        for (last, ids) in [
            (340, [0x0191, 0x06e0, 0x0a65, 0x10c3]),
            (390, [0x06c0, 0x0f00, 0x0f06, 0x1140]),
            (470, [0x0fc0, 0x103f, 0x1180, 0x12ba]),
            (580, [0x1340, 0x17c2, 0x1b80, 0x1df6]),
        ] {
            assert_eq!(ids.map(branch), [Some(last); 4]);
        }
        assert_eq!([0x018d, 0x01d0, 0x07e5].map(nvidia), [Unserved; 3]);
        assert_eq!([0x1e02, 0x2330, 0x2b85].map(nvidia), [Current; 3]);
    }

    #[test]
    fn an_old_amd_gpu_is_told_from_its_newer_neighbours() {
        assert_eq!([0x1304, 0x67df, 0x699f, 0x98e4].map(amd), [BeforeRocm; 4]);
        assert_eq!([0x6718, 0x6840, 0x6898, 0x9900].map(amd), [TeraScale; 4]);
        assert_eq!([0x515e, 0x7100, 0x9440, 0x9710].map(amd), [Unserved; 4]);
        assert_eq!([0x13c0, 0x66a0, 0x6860, 0x7310].map(amd), [Current; 4]);
    }

    #[test]
    fn an_old_intel_gpu_is_told_from_its_newer_neighbours() {
        assert_eq!([0x0a84, 0x1602, 0x9840].map(intel), [IntelLegacy; 3]);
        assert_eq!([0x0152, 0x0a16, 0x0f31].map(intel), [BeforeIntelDriver; 3]);
        assert_eq!([0x0126, 0x0be0, 0x2a42].map(intel), [Unserved; 3]);
        assert_eq!([0x0bd5, 0x4680, 0x9a40].map(intel), [Current; 3]);
    }
}
