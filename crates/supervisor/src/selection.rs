//! Which kernels and launches an option applies to.

use crate::policy::Pattern;
use itertools::Itertools;
use std::ops::RangeInclusive;
use std::str::FromStr;

/// Chosen by their names.
#[derive(Default)]
pub struct Kernels {
    /// With none, all are chosen.
    named: Vec<(String, Pattern)>,
    skipped: Vec<(String, Pattern)>,
}

impl Kernels {
    pub fn new(named: &[String], skipped: &[String]) -> anyhow::Result<Self> {
        let pattern = |it: &String| anyhow::Ok((it.clone(), Pattern::of_kernel(it)?));
        Ok(Self {
            named: named.iter().map(pattern).try_collect()?,
            skipped: skipped.iter().map(pattern).try_collect()?,
        })
    }

    pub fn are_all(&self) -> bool {
        self.named.is_empty() && self.skipped.is_empty()
    }

    /// Whether the user has asked for this kernel in particular.
    pub fn names(&self, kernel: &str) -> bool {
        self.named.iter().any(|it| it.1.matches_kernel(kernel))
    }

    /// The names that the user has asked for, and that fit none of these kernels.
    pub fn not_among(&self, kernels: &[String]) -> Vec<String> {
        let fits_one = |pattern: &Pattern| kernels.iter().any(|it| pattern.matches_kernel(it));
        let absent = self.named.iter().filter(|it| !fits_one(&it.1));
        absent.map(|it| it.0.clone()).collect()
    }

    pub fn include(&self, kernel: &str) -> bool {
        (self.named.is_empty() || self.names(kernel))
            && !self.skipped.iter().any(|it| it.1.matches_kernel(kernel))
    }
}

/// Counted from 1, for each kernel's name.
#[derive(Clone, Debug, PartialEq)]
pub struct Launches(pub RangeInclusive<u64>);

impl FromStr for Launches {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.eq_ignore_ascii_case("all") {
            return Ok(Self(1..=u64::MAX));
        }
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        let number = |text: &str| text.trim().parse::<u64>().ok();
        let last = number(last).or(last.is_empty().then_some(u64::MAX));
        match number(first).zip(last) {
            Some((0, _)) => Err("launches count from 1"),
            Some((first, last)) if first > last => Err("it ends before it begins"),
            Some((first, last)) => Ok(Self(first..=last)),
            None => Err("give a number, a range such as 10-20 or 100-, or `all`"),
        }
    }
}
