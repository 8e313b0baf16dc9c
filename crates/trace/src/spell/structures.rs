//! Property lists and the structures that calls take.

use super::{Spelling, bracketed, list, separated, text};
use crate::plan::IMAGE_PARENT;
use clwhy_api::constants::*;
use clwhy_api::queries::*;
use clwhy_api::{Answer, Query};
use clwhy_channel::trace::record::Item;
use std::fmt::{Display, Formatter, Result};

impl Spelling<'_> {
    /// `[CL_CONTEXT_PLATFORM, platform#1, 0]`, as C has it.
    pub(super) fn properties(self, f: &mut Formatter, item: Item) -> Result {
        let first = item.words.first();
        if first.is_some_and(|it| PARTITION_PROPERTIES.name(*it).is_some()) {
            return partition(f, item);
        }
        bracketed(f, item.words.chunks(2), item.is_partial, |f, pair| {
            let key = pair[0];
            let query = u32::try_from(key).ok().and_then(Query::find);
            let name = (CONTEXT_PROPERTIES.name(key))
                .or(EXTENSION_PROPERTIES.name(key))
                .or(query.map(|it| it.name));
            match name {
                Some(name) => f.write_str(name)?,
                None if key == 0 => f.write_str("0")?,
                None => write!(f, "{key:#x}")?,
            }
            let Some(&value) = pair.get(1) else {
                return Ok(());
            };
            f.write_str(", ")?;
            match (key, query.map(|it| it.answer)) {
                (_, Some(Answer::Flags(family))) => f.write_str(&family.spell_flags(value)),
                (_, Some(Answer::Enum(family))) => f.write_str(&family.spell(value)),
                (CL_CONTEXT_INTEROP_USER_SYNC, _) | (_, Some(Answer::Bool)) => {
                    f.write_str(&BOOLEANS.spell(value))
                }
                (CL_QUEUE_PRIORITY_KHR, _) => f.write_str(&QUEUE_HINTS.spell(value)),
                (CL_COMMAND_BUFFER_FLAGS_KHR, _) => {
                    f.write_str(&COMMAND_BUFFER_FLAGS.spell_flags(value))
                }
                _ if key == u64::from(CL_MEM_ALLOC_FLAGS_INTEL) => {
                    f.write_str(&USM_ALLOCATION_FLAGS.spell_flags(value))
                }
                _ if value < 1 << 32 && CONTEXT_PROPERTIES.name(key).is_none() => value.fmt(f),
                _ => self.returned_address(f, value),
            }
        })
    }

    pub(super) fn image_description(self, f: &mut Formatter, item: Item) -> Result {
        const SIZES: [&str; 6] = [
            "width",
            "height",
            "depth",
            "array_size",
            "row_pitch",
            "slice_pitch",
        ];
        let Ok::<&[u64; 9], _>(words) = item.words.try_into() else {
            return f.write_str("{...}");
        };
        let mem_type = MEM_TYPES.spell(u64::from(words[0] as u32));
        write!(f, "{{image_type={mem_type}")?;
        for (name, size) in SIZES.iter().zip(&words[1..]) {
            write!(f, ", image_{name}={size}")?;
        }
        let (levels, samples) = (words[7] as u32, words[7] >> 32);
        write!(f, ", num_mip_levels={levels}, num_samples={samples}")?;
        f.write_str(", mem_object=")?;
        self.given_address(f, words[IMAGE_PARENT])?;
        f.write_str("}")
    }
}

/// Its values do not come in pairs.
pub fn partition(f: &mut Formatter, item: Item) -> Result {
    let mut before = 0;
    list(f, item, |f, word| {
        let previous = std::mem::replace(&mut before, word);
        match (previous, PARTITION_PROPERTIES.name(word)) {
            (CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, None) if word != 0 => {
                f.write_str(&AFFINITY_FLAGS.spell_flags(word))
            }
            (_, Some(name)) => f.write_str(name),
            _ => word.fmt(f),
        }
    })
}

pub fn image_format(f: &mut Formatter, word: u64) -> Result {
    let order = CHANNEL_ORDERS.spell(u64::from(word as u32));
    write!(f, "{{{order}, {}}}", CHANNEL_TYPES.spell(word >> 32))
}

pub fn region(f: &mut Formatter, item: Item) -> Result {
    f.write_str("{")?;
    let fields = ["origin", "size"].iter().zip(item.words);
    separated(f, fields, |f, (name, value)| write!(f, "{name}={value}"))?;
    f.write_str("}")
}

pub fn sources(f: &mut Formatter, item: Item) -> Result {
    let (&[total, hash, ..], Some(head)) = (item.words, item.bytes().get(16..).map(Vec::from))
    else {
        return f.write_str("[...]");
    };
    f.write_str("[")?;
    text(f, &head, total > head.len() as u64)?;
    match item.is_partial {
        true => write!(f, ", unreadable after {total} bytes]"),
        false => write!(f, ", {total} bytes, hash {hash:016x}]"),
    }
}
