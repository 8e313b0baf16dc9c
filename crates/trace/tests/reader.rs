//! Whatever has happened to a trace, reading it ends in a result or in an error that says why.

use clwhy_report::Report;
use clwhy_trace::chrome::Timeline;
use clwhy_trace::file::{self, Chunk, Reader, TraceError};
use clwhy_trace::log::{Filter, Log};
use clwhy_trace::page::HtmlPage;
use clwhy_trace::tables::Tables;
use clwhy_trace::{Overview, Playback, Window};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

const STORED: &[u8] = include_bytes!("version-1.trace");

/// Makes every output, and returns the stable log.
fn read(bytes: &[u8]) -> Result<(Overview, String), TraceError> {
    let (mut log, mut json) = (Log::new(Vec::new(), Filter::default(), true), Vec::new());
    let (mut tables, mut page) = (Tables::default(), HtmlPage::default());
    let mut timeline = Timeline::new(&mut json);
    let mut window = Window {
        times: 0..=u64::MAX,
        observers: vec![&mut log, &mut tables, &mut page, &mut timeline],
    };
    let overview = Playback::read(Reader::open(bytes)?, &mut window)?;
    timeline.finish(&overview, &tables)?;
    serde_json::from_slice::<serde::de::IgnoredAny>(&json).unwrap();
    let report = Report::new(0, Vec::new());
    page.html(&report, Some((&overview, &tables)), 0..=u64::MAX);
    tables.text();
    log.flush()?;
    Ok((overview, String::from_utf8(log.output).unwrap()))
}

fn chunks() -> Vec<Chunk> {
    let mut reader = Reader::open(STORED).unwrap();
    std::iter::from_fn(|| reader.next_chunk().unwrap()).collect()
}

fn written(chunks: &[Chunk]) -> Vec<u8> {
    let mut bytes = Vec::new();
    file::write_signature(&mut bytes).unwrap();
    for chunk in chunks {
        chunk.write_to(&mut bytes).unwrap();
    }
    bytes
}

#[test]
fn chunks_are_still_written_as_version_1_has_them() {
    let mut chunks = chunks();
    // The report has a version of its own.
    chunks.pop();
    let after_version = written(&[]).len();
    assert!(STORED[after_version..].starts_with(&written(&chunks)[after_version..]));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(7), ..Default::default() })]

    #[test]
    fn a_cut_anywhere_leaves_the_beginning_of_each_threads_log(length in 1..STORED.len()) {
        let ((overview, part), (_, whole)) = (read(&STORED[..length])?, read(STORED)?);
        prop_assert!(overview.cut().is_some());
        for thread in ["thread#1 ", "thread#2 "] {
            let is_whole = |it: &&str| it.starts_with(thread) && it.contains(") = ");
            let [part, whole] = [&part, &whole].map(|it| Vec::from_iter(it.lines().filter(is_whole)));
            prop_assert_eq!(&part[..], &whole[..part.len()]);
        }
    }

    #[test]
    fn no_changed_byte_goes_unnoticed(at in 0..STORED.len(), bits in 1..=255u8) {
        let mut bytes = STORED.to_vec();
        bytes[at] ^= bits;
        prop_assert!(read(&bytes).is_err());
    }

    /// A wild pointer of the program's can reach the records before they get their checksum.
    #[test]
    fn senseless_records_and_clocks_cause_no_panic(
        changes in proptest::collection::vec(any::<(Index, Index, u8)>(), 1..6),
    ) {
        let mut chunks = chunks();
        for (which, at, byte) in changes {
            let binary = chunks.iter_mut().filter(|it| !matches!(it, Chunk::Remark(_)));
            match which.get_mut(&mut Vec::from_iter(binary)) {
                Chunk::Records { bytes, .. } => *at.get_mut(bytes) = byte,
                Chunk::Round { ticks, nanoseconds } => {
                    **at.get_mut(&mut [ticks, nanoseconds]) ^= u64::from(byte).rotate_right(byte.into());
                }
                Chunk::Remark(_) => {}
            }
        }
        let result = read(&written(&chunks));
        prop_assert!(matches!(result, Ok(_) | Err(TraceError::Senseless(_))));
    }
}
