//! Turns of phrase that rules and renderers share.

use std::fmt::Display;
use std::ops::{Range, RangeInclusive};

pub const NOT_AWAITED: &str = "enqueued here, and not waited for";
pub const ALLOCATED_LATE: &str =
    "drivers allocate memory at its first use, so creating it proved nothing";
pub const FILE_NOT_READ: &str = "the kernel's file was likely not found or not read: check its path against the working directory";

/// `1 error`, `2 errors`, `3 launches`.
pub fn counted(count: impl Into<u128>, noun: &str) -> String {
    match count.into() {
        1 => format!("1 {noun}"),
        count if noun.ends_with("ss") || noun.ends_with("ch") => format!("{count} {noun}es"),
        count => format!("{count} {noun}s"),
    }
}

/// `1.5 MiB`. None below 1 KiB.
pub fn rounded(bytes: u64) -> Option<String> {
    in_unit(bytes, 1..=6)
}

/// In the largest of these powers of 1024 that it reaches. None below the smallest.
fn in_unit(bytes: u64, powers: RangeInclusive<u32>) -> Option<String> {
    const NAMES: [&str; 6] = ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    // 1023.95 would print as 1024.0 and so takes the next unit. It lacks 0.05, its 20479th part.
    let near = bytes.saturating_add(bytes / 20479);
    let power = near.checked_ilog(1024)?.min(*powers.end());
    let figure = bytes as f64 / 1024_f64.powi(power as i32);
    (power >= *powers.start()).then(|| format!("{figure:.1} {}", NAMES[power as usize - 1]))
}

/// Exact bytes, with a rounded form where the digits are too many to take in.
pub fn bytes(count: impl Into<u128>) -> String {
    let count = count.into();
    let plausible = (count >> 50 == 0).then_some(count as u64);
    match plausible.and_then(|it| in_unit(it, 2..=4)) {
        Some(rounded) => format!("{count} bytes ({rounded})"),
        None => counted(count, "byte"),
    }
}

/// `a buffer`, `an image`.
pub fn a(noun: &str) -> String {
    let vowel = noun.starts_with(['a', 'e', 'i', 'o']) || noun.starts_with("SVM");
    format!("{} {noun}", if vowel { "an" } else { "a" })
}

/// `a, b and c`, with `last` before the last one. A long list is cut short.
pub fn list<T: Display>(items: impl IntoIterator<Item = T>, last: &str) -> String {
    const MOST: usize = 12;
    let mut items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if items.len() > MOST {
        let more = items.len() - (MOST - 1);
        items.splice(MOST - 1.., [format!("{more} more")]);
    }
    match items.split_last() {
        None => "none".into(),
        Some((only, [])) => only.clone(),
        Some((end, start)) => format!("{} {last} {end}", start.join(", ")),
    }
}

/// `"a" and "b"`.
pub fn quoted(names: &[String]) -> String {
    list(names.iter().map(|name| format!("\"{name}\"")), "and")
}

/// `` `a` and `b` ``.
pub fn backticked<T: Display>(names: impl IntoIterator<Item = T>, last: &str) -> String {
    list(names.into_iter().map(|name| format!("`{name}`")), last)
}

/// The name of a query, or `otherwise`.
pub fn query_name(query: u32, otherwise: &'static str) -> &'static str {
    clwhy_api::Query::find(query).map_or(otherwise, |it| it.name)
}

/// Where `name` stands in `text` as a whole word.
pub fn mentions(text: &str, name: &str) -> impl Iterator<Item = Range<usize>> {
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    let all = text.match_indices(name).map(|(at, it)| at..at + it.len());
    all.filter(move |it| {
        !text[..it.start].ends_with(in_word) && !text[it.end..].starts_with(in_word)
    })
}

/// `128 x 128`.
pub fn shape(sizes: &[u64]) -> String {
    let sizes: Vec<_> = sizes.iter().map(u64::to_string).collect();
    sizes.join(" x ")
}

/// `{30, 20, 1}`, as C initialises an origin or a region.
pub fn braces([x, y, z]: [u64; 3]) -> String {
    format!("{{{x}, {y}, {z}}}")
}

/// The candidate that `typed` is most likely a slip for.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST: usize = 256;
    let typed = typed.trim().to_lowercase();
    let score = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let similarity = strsim::normalized_damerau_levenshtein(&typed, &candidate);
        let contained = typed.len().min(candidate.len()) >= 3
            && (candidate.contains(&typed) || typed.contains(&candidate));
        if contained {
            0.5 + similarity / 2.0
        } else {
            similarity
        }
    };
    let comparable = |candidate: &&str| candidate.len().max(typed.len()) <= LONGEST;
    let candidates = candidates.into_iter().filter(comparable);
    let scored = candidates.map(|it| (score(it), it));
    let (score, best) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (score >= 0.5).then_some(best)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_sizes_keep_their_digits_and_gain_a_rounded_form() {
        assert_eq!(bytes(1u64), "1 byte");
        assert_eq!(bytes(16000u64), "16000 bytes");
        assert_eq!(bytes(21254373376u64), "21254373376 bytes (19.8 GiB)");
        assert_eq!(bytes(1073741820u64), "1073741820 bytes (1.0 GiB)");
        assert_eq!(bytes(1073600000u64), "1073600000 bytes (1023.9 MiB)");
        assert_eq!(bytes(u64::MAX), "18446744073709551615 bytes");
    }

    #[test]
    fn the_nearest_name_is_offered_only_when_it_is_near() {
        let names = ["vector_add", "transpose"];
        assert_eq!(nearest("VectorAdd", names), Some("vector_add"));
        assert_eq!(nearest("transpose.cl", names), Some("transpose"));
        assert_eq!(nearest("blur", names), None);
    }

    #[test]
    fn a_long_list_says_how_many_it_leaves_out() {
        assert_eq!(list(1..=3, "or"), "1, 2 or 3");
        assert!(list(1..=20, "and").ends_with("10, 11 and 9 more"));
    }
}
