//! Who uses a GPU's memory, from the kernel's DRM statistics in `/sys` and `/proc/PID/fdinfo`.

use super::{field, number, text};
use clwhy_model::{CardProcess, CardQuestion, CardUse};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// Sorts out the process that asks from the others.
pub(super) fn card_use(used: u64, free: u64, processes: Vec<CardProcess>, pid: i32) -> CardUse {
    let (own, mut others): (Vec<_>, Vec<_>) = processes.into_iter().partition(|it| it.pid == pid);
    others.sort_by_key(|it| std::cmp::Reverse(it.bytes));
    let own = own.iter().map(|it| it.bytes).reduce(u64::saturating_add);
    CardUse {
        used,
        free,
        own,
        others,
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = std::fs::read_dir(folder).into_iter().flatten();
    entries.flatten().map(|entry| entry.path())
}

/// The client's id and its bytes in the card's own memory, if the descriptor is of this card.
fn client(info: &str, address: &str) -> Option<(u64, u64)> {
    /// Those of amdgpu before and after Linux 6.12, of xe and of i915.
    const KEYS: [&str; 4] = [
        "drm-resident-vram:",
        "drm-memory-vram:",
        "drm-resident-vram0:",
        "drm-resident-local0:",
    ];
    let value = |key: &str| {
        info.lines()
            .find_map(|it| Some(it.strip_prefix(key)?.trim()))
    };
    (value("drm-pdev:")? == address).then_some(())?;
    let amount = KEYS.into_iter().find_map(value)?;
    let (count, unit) = match amount.split_once(' ') {
        Some((count, "KiB")) => (count, 1 << 10),
        Some((count, "MiB")) => (count, 1 << 20),
        _ => (amount, 1),
    };
    Some((
        field(info, "drm-client-id:")?,
        count.parse::<u64>().ok()?.checked_mul(unit)?,
    ))
}

/// Other users' processes cannot be read.
fn processes(root: &Path, address: &str) -> Vec<CardProcess> {
    // Descriptors that were duplicated or inherited are one client.
    let mut seen = HashSet::new();
    let tenant = |folder: PathBuf| {
        let pid = folder.file_name()?.to_str()?.parse().ok()?;
        let clients = entries(&folder.join("fdinfo")).filter_map(|it| client(&text(&it), address));
        let sizes = clients.filter(|(id, _)| seen.insert(*id)).map(|it| it.1);
        let bytes = sizes
            .reduce(u64::saturating_add)
            .filter(|bytes| *bytes > 0)?;
        let name = text(&folder.join("comm")).trim().into();
        Some(CardProcess { pid, name, bytes })
    };
    entries(&root.join("proc")).filter_map(tenant).collect()
}

pub(super) fn from_kernel(root: &Path, card: &CardQuestion, pid: i32) -> Option<CardUse> {
    let address = card.pci_address.as_deref()?;
    let folder = root.join("sys/bus/pci/devices").join(address);
    let processes = processes(root, address);
    // Only amdgpu gives the totals.
    let listed = processes
        .iter()
        .map(|it| it.bytes)
        .reduce(u64::saturating_add);
    let used = number(&folder.join("mem_info_vram_used")).or(listed)?;
    let total = number(&folder.join("mem_info_vram_total")).unwrap_or(card.size);
    Some(card_use(used, total.saturating_sub(used), processes, pid))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resources::root_with;

    fn read(files: &[(&str, &str)]) -> Option<CardUse> {
        let card = CardQuestion {
            name: "card".into(),
            is_nvidia: false,
            pci_address: Some("0000:08:00.0".into()),
            size: 8 << 20,
        };
        from_kernel(root_with(files).path(), &card, 7)
    }

    fn info(address: &str, id: u32, memory: &str) -> String {
        format!("pos:\t0\ndrm-pdev:\t0000:{address}\ndrm-client-id:\t{id}\n{memory}\n")
    }

    #[test]
    fn each_client_of_the_card_counts_once() {
        let game = info("08:00.0", 2, "drm-memory-vram:\t2048 KiB");
        let card = read(&[
            (
                "sys/bus/pci/devices/0000:08:00.0/mem_info_vram_used",
                "5000000\n",
            ),
            (
                "sys/bus/pci/devices/0000:08:00.0/mem_info_vram_total",
                "6000000\n",
            ),
            (
                "proc/7/fdinfo/3",
                &info("08:00.0", 1, "drm-resident-vram:\t1 MiB"),
            ),
            ("proc/9/comm", "game\n"),
            ("proc/9/fdinfo/3", &game),
            ("proc/9/fdinfo/4", &game),
            (
                "proc/9/fdinfo/5",
                &info("09:00.0", 3, "drm-memory-vram:\t512 KiB"),
            ),
        ]);
        let game = CardProcess {
            pid: 9,
            name: "game".into(),
            bytes: 2 << 20,
        };
        let expected = CardUse {
            used: 5_000_000,
            free: 1_000_000,
            own: Some(1 << 20),
            others: vec![game],
        };
        assert_eq!(card, Some(expected));
    }

    #[test]
    fn without_totals_the_clients_are_summed_and_without_clients_nothing_is_known() {
        let card = read(&[(
            "proc/9/fdinfo/3",
            &info("08:00.0", 1, "drm-resident-local0:\t6 MiB"),
        )]);
        assert_eq!(card.map(|it| (it.free, it.own)), Some((2 << 20, None)));
        assert_eq!(read(&[("proc/9/fdinfo/3", "pos:\t0\n")]), None);
    }
}
