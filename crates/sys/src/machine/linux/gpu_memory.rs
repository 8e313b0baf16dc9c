//! Who uses a GPU's memory, from the kernel's DRM statistics in `/sys` and `/proc/PID/fdinfo`.

use super::{field, number, size, text};
use crate::machine::GpuMemory;
use crate::paths::{entries, file_name};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// The client's id and its bytes in the card's own memory, if the descriptor is of this card.
fn client(info: &str, address: &str) -> Option<(u64, u64)> {
    /// Those of amdgpu before and after Linux 6.12, of xe and of i915.
    const KEYS: [&str; 4] = [
        "drm-resident-vram",
        "drm-memory-vram",
        "drm-resident-vram0",
        "drm-resident-local0",
    ];
    if field(info, "drm-pdev", ':') != address {
        return None;
    }
    let id = field(info, "drm-client-id", ':').parse().ok()?;
    Some((id, KEYS.into_iter().find_map(|key| size(info, key))?))
}

/// `address` is the GPU's on the PCI bus.
pub fn gpu_memory(root: &Path, address: &str) -> Option<GpuMemory> {
    // Descriptors that were duplicated or inherited are one client.
    let mut seen = HashSet::new();
    let process = |folder: &PathBuf| {
        let pid = file_name(folder).parse().ok()?;
        let descriptors = entries(&folder.join("fdinfo")).into_iter();
        let clients = descriptors.filter_map(|it| client(&text(&it), address));
        let sizes = clients.filter(|(id, _)| seen.insert(*id)).map(|it| it.1);
        let bytes = sizes.fold(0, u64::saturating_add);
        (bytes > 0).then(|| (pid, text(&folder.join("comm")), bytes))
    };
    let processes = Vec::from_iter(entries(&root.join("proc")).iter().filter_map(process));
    // Only amdgpu gives the totals.
    let folder = root.join("sys/bus/pci/devices").join(address);
    let listed = processes.iter().map(|it| it.2).reduce(u64::saturating_add);
    Some(GpuMemory {
        used: number(&folder.join("mem_info_vram_used")).or(listed)?,
        total: number(&folder.join("mem_info_vram_total")),
        processes,
    })
}

#[cfg(test)]
mod tests {
    use super::super::root_with;
    use super::*;

    fn read(files: &[(&str, &str)]) -> Option<GpuMemory> {
        gpu_memory(root_with(files).path(), "0000:08:00.0")
    }

    fn info(address: &str, id: u32, memory: &str) -> String {
        format!("pos:\t0\ndrm-pdev:\t0000:{address}\ndrm-client-id:\t{id}\n{memory}\n")
    }

    #[test]
    fn each_client_of_the_card_counts_once() {
        let own = info("08:00.0", 1, "drm-resident-vram:\t1 MiB");
        let game = info("08:00.0", 2, "drm-memory-vram:\t2048 KiB");
        let elsewhere = info("09:00.0", 3, "drm-memory-vram:\t512 KiB");
        let of_card = |name| format!("sys/bus/pci/devices/0000:08:00.0/mem_info_vram_{name}");
        let card = read(&[
            (&of_card("used"), "5000000\n"),
            (&of_card("total"), "6000000\n"),
            ("proc/7/fdinfo/3", &own),
            ("proc/9/comm", "game\n"),
            ("proc/9/fdinfo/3", &game),
            ("proc/9/fdinfo/4", &game),
            ("proc/9/fdinfo/5", &elsewhere),
        ]);
        let expected = GpuMemory {
            used: 5_000_000,
            total: Some(6_000_000),
            processes: vec![(7, "".into(), 1 << 20), (9, "game".into(), 2 << 20)],
        };
        assert_eq!(card, Some(expected));
    }

    #[test]
    fn without_totals_the_clients_are_summed_and_without_clients_nothing_is_known() {
        let client = info("08:00.0", 1, "drm-resident-local0:\t6 MiB");
        let card = read(&[("proc/9/fdinfo/3", &client)]).unwrap();
        assert_eq!((card.used, card.total), (6 << 20, None));
        assert_eq!(read(&[("proc/9/fdinfo/3", "pos:\t0\n")]), None);
    }
}
