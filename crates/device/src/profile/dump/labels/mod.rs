//! The labels that tools put before values, and finding one in a line.
//!
//! A label is found by its words alone, since pasting loses columns and indentation. All tools'
//! labels are tried at once and the longest wins, so one file may hold the dumps of several.

mod clinfo;
mod vendor_tools;

use crate::profile::property::Property;
use clwhy_api::queries::{self, CL_DEVICE_EXTENSIONS, CL_PLATFORM_EXTENSIONS};
use itertools::Itertools;
use std::collections::HashMap;
use std::sync::LazyLock;

pub type Label = (&'static str, Field);

#[derive(Clone, Copy, Debug)]
pub enum Field {
    Property(u32),
    /// A label so common that it counts only well inside a device.
    Vague(u32),
    /// Several properties in one row.
    Numbers(&'static [u32]),
    /// With the byte order after it, in clinfo.
    AddressBits,
    Endianness,
    /// One dimension of the largest work-item sizes.
    ItemSize,
    /// These labels count only beneath it.
    Heading(&'static [Label]),
    /// A heading over one row for each flag.
    Flags(u32, &'static [Label]),
    Flag(u64),
    PlatformCount,
    DeviceCount,
    /// Devices that a compiler can target but that are not installed.
    OfflineDevices,
    PlatformNames,
    TypeCount,
    TypeHeading(u64),
    Unkept,
}

impl Field {
    pub fn property(self) -> Option<&'static Property> {
        match self {
            Self::Property(code) | Self::Vague(code) | Self::Flags(code, _) => Property::of(code),
            _ => None,
        }
    }

    pub fn lists_extensions(self) -> bool {
        use Field::{Property, Vague};
        matches!(
            self,
            Property(CL_DEVICE_EXTENSIONS | CL_PLATFORM_EXTENSIONS) | Vague(CL_DEVICE_EXTENSIONS)
        )
    }
}

/// The labels that count anywhere, by their first word.
static INDEX: LazyLock<HashMap<String, Vec<Label>>> = LazyLock::new(|| {
    let kept = queries::ALL
        .iter()
        .filter(|it| Property::of(it.code).is_some());
    let names = kept.map(|query| (query.name, Field::Property(query.code)));
    let unkept = clinfo::UNKEPT.iter().map(|label| (*label, Field::Unkept));
    let tables = [clinfo::LABELS, vendor_tools::AMD, vendor_tools::CAPS_BASIC];
    let labels = tables.concat().into_iter().chain(names).chain(unkept);
    labels.into_group_map_by(|label| first_word(label.0))
});

/// How many bullets and tags may stand before a label.
const MAX_PREFIXES: usize = 6;

/// The field, with whether it is one of the nested.
pub type Match = (Field, bool);

pub fn row_at_start<'a>(
    mut text: &'a str,
    nested: &[Label],
) -> Option<(Option<&'a str>, Match, &'a str)> {
    let mut tag = None;
    for _ in 0..=MAX_PREFIXES {
        if let Some((found, value)) = find(text, nested) {
            return Some((tag, found, value));
        }
        tag = device_tag(text).or(tag);
        text = match text.chars().next()? {
            '[' => text.split_once(']')?.1,
            _ => text.strip_prefix(['*', '-', '#', '•', '>'])?,
        }
        .trim_start();
    }
    None
}

pub fn device_tag(text: &str) -> Option<&str> {
    let inner = text.strip_prefix('[')?;
    let tag = &inner[..inner.bytes().take(32).position(|byte| byte == b']')?];
    let (_, device) = tag.split_once('/')?;
    (device == "*" || device.parse::<i32>().is_ok()).then_some(tag)
}

/// The longest label at the start of `text`, and what follows it.
pub fn find<'a>(text: &'a str, nested: &[Label]) -> Option<(Match, &'a str)> {
    let anywhere = INDEX.get(&first_word(text)).into_iter().flatten();
    let labels = anywhere.map(|label| (label, false));
    let labels = labels.chain(nested.iter().map(|label| (label, true)));
    labels
        .filter_map(|(&(label, field), is_nested)| Some(((field, is_nested), after(text, label)?)))
        .min_by_key(|(_, rest)| rest.len())
}

fn first_word(text: &str) -> String {
    let word = text.chars().take(64).take_while(|c| !" :[".contains(*c));
    word.map(|c| c.to_ascii_lowercase()).collect()
}

fn after<'a>(mut text: &'a str, label: &str) -> Option<&'a str> {
    for word in label.split(' ') {
        let (start, rest) = text.trim_start().split_at_checked(word.len())?;
        text = start.eq_ignore_ascii_case(word).then_some(rest)?;
    }
    let ends_here = label.ends_with([':', '[', ')']) || text.is_empty();
    (ends_here || text.starts_with([' ', ':', '*'])).then_some(text)
}
