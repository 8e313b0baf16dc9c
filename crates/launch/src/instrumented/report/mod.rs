//! Reads what an instrumented kernel noted.

mod causes;
mod numbers;

pub use numbers::{NonFinite, Operands, Origin, Place, Sink};

use super::layout::*;
use super::{InstrumentedProgram, Region};
use crate::NdRange;
use causes::root_causes;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// What went wrong at one site in one launch, as the lowest work-item met it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReportEntry {
    /// An index into [`InstrumentedProgram::sites`].
    pub site: u32,
    pub region: Region,
    pub wrong: Wrong,
    /// Global ids. At a barrier, of work-items that did not come.
    pub first_item: [u64; 3],
    pub last_item: [u64; 3],
    /// How many work-items.
    pub items: u32,
}

/// An `offset` counts bytes from the start of the region, and `element` is the size of what the
/// pointer points to, so that their quotient is the index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Wrong {
    OutOfBounds {
        offset: i64,
        bytes: u64,
        element: u32,
        /// Of the region.
        size: u64,
        /// The furthest end of any work-item's access past it, up to `u32::MAX`.
        reach: u32,
    },
    WritesReadOnly {
        offset: i64,
        element: u32,
    },
    Misaligned {
        offset: i64,
        alignment: u32,
    },
    /// An index leaves a row of an array, or an array that is a member of a struct. Unlike the
    /// others, this access is performed if it stays within the region.
    Subscript {
        index: i64,
        length: u64,
    },
    OutsideImage {
        /// Unused dimensions are 0. A layer follows the last dimension.
        at: [i32; 3],
        extent: [u32; 3],
    },
    /// The function does not suit the image's channel type.
    ImageType,
    Barrier,
    Unwritten {
        offset: i64,
        element: u32,
    },
    Race {
        offset: i64,
        element: u32,
        other_site: u32,
        /// None for an asynchronous copy, or for one of several readers.
        other_item: Option<[u64; 3]>,
        same_group: bool,
    },
    /// The site's action tells what is wrong with them.
    Operands(Operands),
    NonFinite(NonFinite),
}

impl Wrong {
    /// Whether the original might crash, hang or corrupt memory there. The instrumented kernel does
    /// none of that.
    pub fn is_dangerous(self) -> bool {
        use Wrong::*;
        matches!(
            self,
            OutOfBounds { .. } | Misaligned { .. } | OutsideImage { .. } | Barrier
        )
    }
}

/// As much of a report without a fault as tells that.
pub const BLANK_REPORT: [u8; 4 * HEADER_WORDS] = [0; _];

/// Whether a report is still all zeros.
pub fn is_blank(report: &[u8]) -> bool {
    report.starts_with(&BLANK_REPORT)
}

/// Whether the instrumented kernel had to leave out a write, and so may have gone other ways than
/// the original.
pub fn has_strayed(report: &[u8]) -> bool {
    report.chunks(4).nth(STRAYED_WORD) != Some(&[0; 4])
}

/// Whether a work-item has left a loop that would likely never have ended.
pub fn was_stuck(report: &[u8]) -> bool {
    report
        .chunks(4)
        .nth(STUCK_WORD)
        .is_some_and(|it| it != [0; 4])
}

impl InstrumentedProgram {
    /// In words.
    pub(super) fn trail_start(&self) -> usize {
        TALLIES_START + self.sites.len() * CLASSES * TALLY_WORDS
    }

    pub fn report_bytes(&self) -> usize {
        4 * (self.trail_start() + self.steps.last().map_or(0, |it| it.end()))
    }

    /// The faults in a report that do not only follow from another, in the order of their lines.
    pub fn faults(&self, report: &[u8], range: &NdRange) -> Vec<ReportEntry> {
        let (words, _) = report.as_chunks();
        let words: Vec<u32> = words.iter().map(|&word| u32::from_ne_bytes(word)).collect();
        if words.len() * 4 < self.report_bytes() {
            return Vec::new();
        }
        let entries = words[HEADER_WORDS..TALLIES_START].chunks(ENTRY_WORDS);
        let mut lowest = BTreeMap::new();
        for entry in entries.take(words[0] as usize) {
            let best = lowest.entry(entry[0] >> KIND_BITS).or_insert(entry);
            if wide(entry, 2) < wide(best, 2) {
                *best = entry;
            }
        }
        let tallies = &words[TALLIES_START..self.trail_start()];
        let read = |(tally, entry): (u32, &[u32])| {
            let counts = tallies.chunks(TALLY_WORDS).nth(tally as usize)?;
            let wrong = self.wrong(entry, counts[3], range)?;
            Some(ReportEntry {
                site: tally / CLASSES as u32,
                region: match wrong {
                    Wrong::Operands(_) | Wrong::NonFinite(_) => Region::Unknown,
                    _ => Region::numbered(entry[1]),
                },
                wrong,
                first_item: range.global_id(wide(entry, 2)),
                last_item: range.global_id(wide(entry, 2).max(counts[2].into())),
                items: counts[0].max(1),
            })
        };
        let mut entries = Vec::from_iter(lowest.into_iter().filter_map(read));
        numbers::settle(&mut entries);
        root_causes(self, &entries)
    }

    fn wrong(&self, entry: &[u32], reach: u32, range: &NdRange) -> Option<Wrong> {
        let (offset, size, bytes) = (wide(entry, 4) as i64, wide(entry, 6), wide(entry, 8));
        let element = entry[10];
        Some(match entry[0] & ((1 << KIND_BITS) - 1) {
            OUT_OF_BOUNDS => Wrong::OutOfBounds {
                offset,
                bytes,
                element,
                size,
                reach,
            },
            WRITES_READ_ONLY => Wrong::WritesReadOnly { offset, element },
            MISALIGNED => Wrong::Misaligned {
                offset,
                alignment: element,
            },
            SUBSCRIPT => Wrong::Subscript {
                index: offset,
                length: size,
            },
            OUTSIDE_IMAGE => Wrong::OutsideImage {
                at: [4, 5, 8].map(|word| entry[word] as i32),
                extent: [6, 7, 9].map(|word| entry[word]),
            },
            IMAGE_TYPE => Wrong::ImageType,
            BARRIER => Wrong::Barrier,
            UNWRITTEN => Wrong::Unwritten { offset, element },
            kind @ (RACE | RACE_OF_GROUPS) if (entry[8] as usize) < self.sites.len() => {
                Wrong::Race {
                    offset,
                    element,
                    other_site: entry[8],
                    other_item: (size != u64::MAX).then(|| range.global_id(size)),
                    same_group: kind == RACE,
                }
            }
            OPERANDS => Wrong::Operands(numbers::operands(entry)),
            ARRIVED.. => Wrong::NonFinite(numbers::non_finite(entry)),
            _ => return None,
        })
    }
}

fn wide(entry: &[u32], word: usize) -> u64 {
    u64::from(entry[word]) | u64::from(entry[word + 1]) << 32
}
