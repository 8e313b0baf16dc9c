//! What a query answered, by the type that the query has.

use super::{Spelling, bracketed, list, spell_status, structures, text, value};
use crate::plan::AnswerWords;
use clwhy_api::constants::{BOOLEANS, EXECUTION_STATES};
use clwhy_api::queries::*;
use clwhy_api::{Answer, Query, Status};
use clwhy_channel::trace::record::Item;
use std::fmt::{Display, Formatter, Result};

/// A `cl_name_version` is a version of 4 bytes and a name of 64.
const NAMED_VERSION: usize = 68;

impl Spelling<'_> {
    pub(super) fn answer(self, f: &mut Formatter, item: Item) -> Result {
        let Some(query) = self.call.query() else {
            return bracketed(f, [item], false, value::untyped);
        };
        match (query.answer, AnswerWords::of(query)) {
            (Answer::Text, _) => {
                let bytes = item.bytes();
                let has_more = item.is_partial && !bytes.contains(&0);
                text(f, before_zero(&bytes), has_more)
            }
            (Answer::Bytes(_), _) => bracketed(f, [item], false, value::untyped),
            (Answer::NamedVersions, _) => {
                let bytes = item.bytes();
                let entries = bytes.as_chunks::<NAMED_VERSION>().0;
                bracketed(f, entries, item.is_partial, |f, [a, b, c, d, name @ ..]| {
                    text(f, before_zero(name), false)?;
                    f.write_str(" ")?;
                    version(f, u32::from_le_bytes([*a, *b, *c, *d]).into())
                })
            }
            (Answer::Words, AnswerWords::Properties) => self.properties(f, item),
            (Answer::Words, AnswerWords::Partition) => structures::partition(f, item),
            _ => list(f, item, |f, word| self.answered_word(f, query, word)),
        }
    }

    fn answered_word(self, f: &mut Formatter, query: &Query, word: u64) -> Result {
        const BUILD_STATES: [&str; 4] = ["SUCCESS", "NONE", "ERROR", "IN_PROGRESS"];
        match (query.code, query.answer, word as i32) {
            (CL_EVENT_COMMAND_EXECUTION_STATUS, _, status @ ..0) => {
                spell_status(Status(status)).fmt(f)
            }
            (CL_EVENT_COMMAND_EXECUTION_STATUS, ..) => f.write_str(&EXECUTION_STATES.spell(word)),
            (CL_PROGRAM_BUILD_STATUS, _, state @ -3..=0) => {
                write!(f, "CL_BUILD_{}", BUILD_STATES[-state as usize])
            }
            (CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_COMPLETE, ..) => self.time(f, word),
            (CL_EVENT_COMMAND_TYPE | CL_DEVICE_VENDOR_ID, ..) => write!(f, "{word:#x}"),
            (_, Answer::Int, number) => number.fmt(f),
            (_, Answer::Bool, _) => f.write_str(&BOOLEANS.spell(word)),
            (_, Answer::Enum(family), _) => f.write_str(&family.spell(word)),
            (_, Answer::Flags(family), _) => f.write_str(&family.spell_flags(word)),
            (_, Answer::Version, _) => version(f, word),
            (_, Answer::ImageFormat, _) => structures::image_format(f, word),
            (_, Answer::Object(_) | Answer::Pointer | Answer::Words, _) => {
                self.returned_address(f, word)
            }
            _ => word.fmt(f),
        }
    }
}

fn before_zero(bytes: &[u8]) -> &[u8] {
    bytes.split(|byte| *byte == 0).next().unwrap_or_default()
}

fn version(f: &mut Formatter, packed: u64) -> Result {
    let (major, minor, patch) = (packed >> 22, packed >> 12 & 0x3ff, packed & 0xfff);
    write!(f, "{major}.{minor}.{patch}")
}
