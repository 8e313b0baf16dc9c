//! Mali and Adreno GPUs. They are part of the processor's chip, so the device tree names them, and
//! they are on the platform bus.

use super::text;
use crate::machine::{Gpu, Maker, OnChip};
use crate::paths::{entries, file_name};
use std::fs;
use std::path::{Path, PathBuf};

/// What follows `arm,mali`. Arm's display, video and image processors have that name too.
const UTGARD: [&str; 4] = ["-utgard", "-300", "-4", "4"];
const LATER_MALIS: [&str; 5] = ["-t", "t", "-midgard", "-bifrost", "-valhall"];

pub fn all(root: &Path) -> Vec<Gpu> {
    let on_bus = entries(&root.join("sys/bus/platform/devices"));
    on_bus.iter().filter_map(|it| gpu(root, it)).collect()
}

fn gpu(root: &Path, folder: &Path) -> Option<Gpu> {
    let compatible = text(&folder.join("of_node/compatible"));
    let names = Vec::from_iter(compatible.split('\0'));
    let is_mali = |kinds: &[&str]| {
        let mut rests = names.iter().filter_map(|it| it.strip_prefix("arm,mali"));
        rests.any(|rest| kinds.iter().any(|kind| rest.starts_with(kind)))
    };
    let module = module(folder);
    let maker = match module.as_deref() {
        // A machine with ACPI has no device tree.
        Some("mali" | "panfrost" | "panthor") => Maker::Arm,
        _ if is_mali(&UTGARD) || is_mali(&LATER_MALIS) => Maker::Arm,
        _ if names.contains(&"qcom,adreno") || names.contains(&"qcom,kgsl-3d0") => Maker::Qualcomm,
        _ => return None,
    };
    // Arm's module gives a line such as `Mali-G610 4 cores r0p0 0xA867`.
    let info = text(&folder.join("gpuinfo"));
    let model = info.split(' ').next().filter(|it| it.starts_with("Mali-"));
    let number = model.and_then(|it| it.strip_prefix("Mali-G")?.parse::<u32>().ok());
    // Of the G series, those with three digits run firmware.
    let runs_firmware = names.contains(&"arm,mali-valhall-csf") || number >= Some(100);
    Some(Gpu {
        maker,
        pci: None,
        on_chip: Some(OnChip {
            name: file_name(folder),
            model: model.map(Into::into),
            is_utgard: is_mali(&UTGARD),
            runs_firmware,
            has_firmware: runs_firmware && has_firmware(root, module.as_deref() == Some("mali")),
        }),
        render_node: render_node(root, folder, module.as_deref()),
        module,
    })
}

/// The upstream module for Adrenos is msm, whose driver for the GPU has the GPU's name.
fn module(folder: &Path) -> Option<String> {
    let driver = file_name(&fs::read_link(folder.join("driver")).ok()?);
    Some(match driver.as_str() {
        "adreno" => "msm".into(),
        "kgsl-3d" => "kgsl".into(),
        _ => driver,
    })
}

/// An Adreno's belongs to the display controller, if there is one.
fn render_node(root: &Path, folder: &Path, bound: Option<&str>) -> Option<PathBuf> {
    let mut cards = entries(&folder.join("drm"));
    if bound == Some("msm") {
        let is_msms =
            |it: &PathBuf| module(&it.join("device")).is_some_and(|it| it.starts_with("msm"));
        cards.extend(
            entries(&root.join("sys/class/drm"))
                .into_iter()
                .filter(is_msms),
        );
    }
    let name = cards
        .iter()
        .map(|it| file_name(it))
        .find(|it| it.starts_with("renderD"))?;
    Some(Path::new("/dev/dri").join(name))
}

/// Arm's module looks at the top of the firmware folder, and panthor in a folder for each architecture.
/// The file may be compressed.
fn has_firmware(root: &Path, is_for_arms_module: bool) -> bool {
    let tops = ["lib/firmware", "lib/firmware/updates"].map(|it| root.join(it));
    let by_architecture = tops.iter().flat_map(|it| entries(&it.join("arm/mali")));
    let folders = match is_for_arms_module {
        true => tops.to_vec(),
        false => by_architecture.collect(),
    };
    let mut files = folders.iter().flat_map(|it| entries(it));
    files.any(|it| file_name(&it).starts_with("mali_csffw.bin"))
}
