//! The heap table against a plain list. Its files are compiled in here, since linking the probe
//! would hand it this test's own `malloc`.

#[path = "../src/os/pages/linux.rs"]
#[allow(unsafe_code, dead_code)]
mod os;
#[path = "../src/runtime/heap/sites.rs"]
mod sites;
#[path = "../src/runtime/heap/sparse_array.rs"]
#[allow(unsafe_code)]
mod sparse_array;
#[path = "../src/runtime/heap/table.rs"]
mod table;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use table::Block;

/// The table is global, so each test has addresses of its own.
const fn territory(number: u64) -> u64 {
    number << 44
}

/// Any order of magnitude, and often at the edge of a tier.
fn sizes() -> impl Strategy<Value = u64> {
    let edge = (0..34u32, 0..3u64).prop_map(|(bits, step)| (1 << bits) + step - 1);
    let any = (0..34u32, any::<u64>()).prop_map(|(bits, value)| value % (1 << bits));
    prop_oneof![edge, any, 0..100u64]
}

/// Starts and sizes, packed as tightly as glibc packs them but for the gaps.
fn lay_out(mut next: u64, blocks: &[(u64, u64)]) -> Vec<(u64, u64)> {
    let place = |&(gap, size): &(u64, u64)| {
        let start = next + 16 * gap;
        next = start + (size + 8).next_multiple_of(16).max(32);
        (start, size)
    };
    blocks.iter().map(place).collect()
}

fn found(address: u64) -> Option<(u64, u64)> {
    table::containing(address).map(|block| (block.start, block.size))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..Default::default() })]

    #[test]
    fn an_address_leads_to_the_live_block_around_it_and_to_no_other(
        below_edge in 0..5000u64,
        blocks in prop::collection::vec((prop_oneof![Just(0), 0..5000u64], sizes()), 1..20),
        freed: u32,
        inside: u64,
    ) {
        let all = lay_out(territory(1) - 16 * below_edge, &blocks);
        let mut live = Vec::new();
        for &(start, size) in &all {
            if !table::insert_at_once(start, size, 0x1000) {
                table::insert(Block::new(start, size, 0x1000));
            }
        }
        for (index, &(start, size)) in all.iter().enumerate() {
            prop_assert!(table::remove(start + 16).is_none());
            match freed >> index & 1 {
                0 => live.push((start, size)),
                _ if size < table::TINY_LIMIT => prop_assert!(table::remove_tiny(start)),
                _ => prop_assert_eq!(table::remove(start).map(|it| it.size), Some(size)),
            }
        }
        let answers: Vec<_> = all
            .iter()
            .flat_map(|&(start, size)| {
                let end = start + size;
                [start - 1, start, start + inside % size.max(1), end - 1, end]
            })
            .map(|address| (address, found(address)))
            .collect();
        let overlaps = |(start, _): &_| table::is_inside_another(&table::containing(*start).unwrap());
        let any_overlaps = live.iter().any(overlaps);
        for (start, _) in &live {
            table::remove(*start);
        }
        prop_assert!(!any_overlaps);
        for (address, answer) in answers {
            let holds = |(start, size): &&(u64, u64)| (*start..start + size.max(&1)).contains(&address);
            prop_assert_eq!(answer.as_ref(), live.iter().find(holds));
        }
    }

    #[test]
    fn a_block_keeps_its_size_its_site_and_its_mark(
        place in 0..1u64 << 26,
        size in sizes(),
        site in 1..1000u64,
        watched: bool,
    ) {
        let start = territory(2) + 16 * place;
        let block = Block::new(start, size, site);
        table::insert(block);
        prop_assert!(!watched || block.watch());
        let removed = table::remove(start).unwrap();
        prop_assert_eq!((removed.start, removed.size, removed.is_watched), (start, size, watched));
        prop_assert_eq!(removed.site(), if size >> 28 == 0 { site } else { 0 });
        prop_assert!(!block.watch() && found(start).is_none());
    }

    #[test]
    fn any_other_address_is_unknown(address in territory(7)..=u64::MAX, shift in 0..18u32) {
        let address = (address >> shift).max(territory(7));
        prop_assert!(found(address).is_none() && table::remove(address).is_none());
    }
}

#[test]
fn an_entry_whose_free_went_unseen_is_told_by_the_block_that_covers_it() {
    let stale = Block::new(territory(3) + 4096, 100, 0x1000);
    table::insert(stale);
    assert!(!table::is_inside_another(&stale));
    table::insert(Block::new(territory(3), 10000, 0x1000));
    assert!(table::is_inside_another(&stale));
}

#[test]
fn a_tiny_block_is_found_at_an_address_of_48_bits() {
    let start = territory(15);
    table::insert(Block::new(start, 24, 0x1000));
    assert_eq!(found(start + 23), Some((start, 24)));
}

#[test]
fn threads_that_fill_neighbouring_cells_lose_no_block() {
    let starts = |thread: u64| (0..500).map(move |it| territory(4) + (it << 21) + 32 * thread);
    std::thread::scope(|scope| {
        for thread in 0..4 {
            let insert = |start| table::insert(Block::new(start, 24, 0x1000));
            scope.spawn(move || starts(thread).for_each(insert));
        }
    });
    for start in (0..4).flat_map(starts) {
        assert_eq!(found(start + 23), Some((start, 24)));
    }
}
