//! Asks NVIDIA's tool about its cards, and who uses their memory.

use super::card_use;
use crate::driver::Conditions;
use clwhy_model::{CardQuestion, CardUse};
use clwhy_sys::child::{Child, Ending};
use itertools::Itertools;
use std::time::Duration;

/// Empty if there is no answer in time: the tool hangs on a card that has fallen off the bus.
pub fn query(what: &str, conditions: &Conditions) -> String {
    let mut command = conditions.command("nvidia-smi");
    command.args([what, "--format=csv,noheader,nounits"]);
    match Child::new(command, conditions.time_limit).run() {
        Ok((Ending::Exited(_), streams)) => String::from_utf8_lossy(&streams.stdout).into(),
        _ => String::new(),
    }
}

/// The last column is a name, which may hold commas.
pub fn rows(table: &str) -> impl Iterator<Item = [&str; 4]> {
    let columns = |line| str::splitn(line, 4, ',').map(str::trim).collect_array();
    table.lines().filter_map(columns)
}

/// None for `[N/A]`.
fn mebibytes(text: &str) -> Option<u64> {
    text.parse::<u64>().ok()?.checked_mul(1 << 20)
}

fn read(
    cards: &str,
    processes: impl FnOnce() -> String,
    card: &CardQuestion,
    pid: i32,
) -> Option<CardUse> {
    // It writes the PCI domain with eight digits.
    let address = card.pci_address.as_deref();
    let at_address =
        |row: &[&str; 4]| address.is_some_and(|it| row[0].to_lowercase().ends_with(it));
    let named = rows(cards).filter(|row| row[3] == card.name);
    let only_named = named.exactly_one().ok();
    let [bus, used, free, _] = rows(cards).find(at_address).or(only_named)?;
    let (used, free, table) = (mebibytes(used)?, mebibytes(free)?, processes());
    let process = |it: [&str; 4]| Some((it[1].parse().ok()?, it[3].into(), mebibytes(it[2])?));
    let on_card = rows(&table).filter(|it| it[0] == bus).filter_map(process);
    Some(card_use(used, free, on_card.collect(), pid))
}

pub(super) fn ask(card: &CardQuestion, pid: i32) -> Option<CardUse> {
    // Two runs must fit in the probe's patience.
    let conditions = Conditions::within(Duration::from_secs(4));
    let ask = |what| query(what, &conditions);
    let cards = ask("--query-gpu=pci.bus_id,memory.used,memory.free,name");
    let processes = || ask("--query-compute-apps=gpu_bus_id,pid,used_gpu_memory,process_name");
    read(&cards, processes, card, pid)
}

#[cfg(test)]
mod tests {
    use super::*;
    use clwhy_model::CardProcess;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    const CARDS: &str = "00000000:01:00.0, 10, 90, NVIDIA A2\n00000000:3B:00.0, 70, 30, NVIDIA A2\n00000000:5E:00.0, [N/A], [N/A], NVIDIA H100\n";

    fn question(name: &str, address: Option<&str>) -> CardQuestion {
        CardQuestion {
            name: name.into(),
            is_nvidia: true,
            pci_address: address.map(Into::into),
            size: 100 << 20,
        }
    }

    #[test]
    fn a_card_is_found_by_its_address_and_has_only_its_own_processes() {
        let processes = || {
            "00000000:01:00.0, 5, 10, other\n00000000:3B:00.0, 7, 20, ours\n00000000:3B:00.0, 9, 50, a,b\n".into()
        };
        let question = question("NVIDIA A2", Some("0000:3b:00.0"));
        let card = read(CARDS, processes, &question, 7).unwrap();
        assert_eq!((card.free, card.own), (30 << 20, Some(20 << 20)));
        let (pid, name, bytes) = (9, "a,b".into(), 50 << 20);
        assert_eq!(card.others, [CardProcess { pid, name, bytes }]);
    }

    #[test]
    fn identical_cards_without_an_address_and_a_card_without_figures_tell_nothing() {
        for name in ["NVIDIA A2", "NVIDIA H100"] {
            assert_eq!(read(CARDS, String::new, &question(name, None), 7), None);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), ..Default::default() })]

        #[test]
        fn any_figure_reads_exactly_or_not_at_all(used: u64, shift in 0..64u32, name in "[a-z, ]{0,9}x") {
            let (used, name) = (used >> shift, name.trim());
            let card = read(&format!("bus, {used}, 1, {name}\r\n"), String::new, &question(name, None), 7);
            prop_assert_eq!(card.map(|it| it.used), used.checked_mul(1 << 20));
        }
    }
}
