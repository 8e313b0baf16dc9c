//! A call's arguments as text.

use crate::param::Meaning;
use crate::{Address, Query};

/// The argument as far as its word alone tells: numbers, flags and constants by name.
pub fn spell_argument(meaning: Meaning, word: u64) -> String {
    let narrow = word as u32;
    match meaning {
        Meaning::Size => word.to_string(),
        Meaning::Uint | Meaning::WaitCount => narrow.to_string(),
        Meaning::Int => (narrow as i32).to_string(),
        Meaning::Bool | Meaning::Blocking if narrow == 0 => "CL_FALSE".into(),
        Meaning::Bool | Meaning::Blocking => "CL_TRUE".into(),
        Meaning::Code => format!("{narrow:#x}"),
        Meaning::Enum(family) => family.spell(narrow.into()),
        Meaning::Flags(family) => family.spell_flags(word),
        Meaning::QueryName => match Query::find(narrow) {
            Some(query) => query.name.into(),
            None => format!("{narrow:#x}"),
        },
        _ => Address(word).to_string(),
    }
}
