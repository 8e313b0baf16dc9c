//! What the program does when nothing fails.
//!
//! It is run twice. The first run fills the caches of kernels, and what differs between the two,
//! such as a printed time or the count of a polling loop, is not held against a later run.

use super::rerun::Rerun;
use crate::run::{CallSite, SweptRun};
use clwhy_api::CallId;
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Baseline {
    /// Of the second run.
    pub record: SweptRun,
    /// The calls at each site, or None where the two runs differ.
    calls: FxHashMap<String, Option<u64>>,
    left: FxHashMap<String, u64>,
    /// The lines of standard output that both runs printed, in order.
    results: Vec<String>,
    /// Every line of either stream.
    lines: FxHashSet<String>,
    /// For each line of the longer standard output, whether the two runs agree on it.
    steady: Vec<bool>,
    /// Standard output, in lower case.
    wording: String,
}

impl Baseline {
    pub fn new(records: [SweptRun; 2], reruns: [&Rerun; 2]) -> Self {
        let [first, record] = records;
        let count = |it: &CallSite| (it.name.clone(), it.counts.calls);
        let counts = [&first, &record].map(|it| FxHashMap::from_iter(it.sites.iter().map(count)));
        let (mut calls, mut left) = (FxHashMap::default(), FxHashMap::default());
        for site in first.sites.iter().chain(&record.sites) {
            let [one, other] = counts.each_ref().map(|it| it.get(&site.name).copied());
            calls.insert(site.name.clone(), one.filter(|_| one == other));
            let most: &mut u64 = left.entry(site.name.clone()).or_default();
            *most = site.counts.left.max(*most);
        }
        let earlier = FxHashSet::from_iter(reruns[0].stdout.lines());
        let results = reruns[1].stdout.lines().filter(|it| earlier.contains(it));
        let streams = reruns.iter().flat_map(|it| [&it.stdout, &it.stderr]);
        let [one, other] = reruns.map(|it| Vec::from_iter(it.stdout.lines()));
        let steady = (0..one.len().max(other.len())).map(|it| one.get(it) == other.get(it));
        Self {
            steady: steady.collect(),
            wording: reruns[1].stdout.to_lowercase(),
            record,
            calls,
            left,
            results: results.map(Into::into).collect(),
            lines: streams.flat_map(|it| it.lines()).map(Into::into).collect(),
        }
    }

    pub fn left_by(&self, site: &CallSite) -> u64 {
        self.left.get(&site.name).copied().unwrap_or(0)
    }

    /// How often the function is called, unless that varies.
    pub fn calls_of(&self, call: CallId) -> Option<u64> {
        let sites = self.record.sites.iter().filter(|it| it.call == call);
        sites.map(|it| self.calls[&it.name]).sum()
    }

    /// Whether a run made the calls that the program always makes, and no others.
    pub fn has_same_calls(&self, sites: &[CallSite]) -> bool {
        let made = FxHashMap::from_iter(sites.iter().map(|it| (&it.name, it.counts.calls)));
        let agrees = |(name, usual): (&String, &Option<u64>)| {
            usual.is_none_or(|it| made.get(name) == Some(&it))
        };
        made.keys().all(|it| self.calls.contains_key(*it)) && self.calls.iter().all(agrees)
    }

    pub fn missing_result(&self, stdout: &str) -> Option<&str> {
        let printed = FxHashSet::from_iter(stdout.lines());
        let mut results = self.results.iter().map(String::as_str);
        results.find(|it| !printed.contains(it))
    }

    /// Whether it has results with figures in them, and all are printed.
    pub fn has_same_figures(&self, stdout: &str) -> bool {
        let has_figure = |line: &String| line.contains(|it: char| it.is_ascii_digit());
        self.results.iter().any(has_figure) && self.missing_result(stdout).is_none()
    }

    /// Whether two outputs agree, but for the lines that always vary.
    pub fn are_alike(&self, one: &str, other: &str) -> bool {
        let mut pairs = one.lines().zip(other.lines()).enumerate();
        one.lines().count() == other.lines().count()
            && pairs.all(|(at, (one, other))| one == other || self.steady.get(at) == Some(&false))
    }

    pub fn has_extra_lines(&self, stdout: &str) -> bool {
        stdout.lines().count() > self.steady.len()
    }

    /// Whether it always prints this lower-case word.
    pub fn says(&self, word: &str) -> bool {
        self.wording.contains(word)
    }

    pub fn new_lines<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str> {
        text.lines().filter(|it| !self.lines.contains(*it))
    }
}
