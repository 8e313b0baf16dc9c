//! The names of a module's functions or variables, by address.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

/// Addresses, and their name.
pub type Named = (Range<u64>, Vec<u8>);
/// Addresses, and where their name starts.
type Span = (Range<u64>, usize);

#[derive(Default)]
pub struct Table {
    /// In order of address.
    spans: Vec<Span>,
    /// Each ends with a zero.
    names: Arc<[u8]>,
}

impl Table {
    pub fn new(spans: impl Iterator<Item = Span>, names: Arc<[u8]>) -> Self {
        let mut spans = Vec::from_iter(spans.filter(|(span, _)| !span.is_empty()));
        spans.sort_unstable_by_key(|(span, name)| (span.start, span.end, *name));
        Self { spans, names }
    }

    /// Those that overlap count as one, under the name of the first.
    pub fn merged(mut self) -> Self {
        self.spans.dedup_by(|(later, _), (earlier, _)| {
            let overlaps = later.start < earlier.end;
            if overlaps {
                earlier.end = earlier.end.max(later.end);
            }
            overlaps
        });
        self
    }

    /// What contains `address`, or else the gap between two. In a stripped file the nearest symbol
    /// before an address is seldom the one that contains it.
    pub fn at(&self, address: u64) -> (Range<u64>, Option<Cow<'_, str>>) {
        let spans = &self.spans;
        let (before, after) = spans.split_at(spans.partition_point(|it| it.0.start <= address));
        match before.last() {
            Some((span, name)) if span.contains(&address) => (span.clone(), self.name(*name)),
            last => {
                let end = after.first().map_or(u64::MAX, |it| it.0.start);
                (last.map_or(0, |it| it.0.end)..end, None)
            }
        }
    }

    fn name(&self, start: usize) -> Option<Cow<'_, str>> {
        let name = self.names.get(start..)?.split(|&byte| byte == 0).next()?;
        (!name.is_empty()).then(|| String::from_utf8_lossy(name))
    }
}

impl<Name: AsRef<[u8]>> FromIterator<(Range<u64>, Name)> for Table {
    fn from_iter<T: IntoIterator<Item = (Range<u64>, Name)>>(named: T) -> Self {
        let (mut spans, mut names) = (Vec::new(), Vec::new());
        for (span, name) in named {
            spans.push((span, names.len()));
            names.extend(name.as_ref());
            names.push(0);
        }
        Self::new(spans.into_iter(), names.into())
    }
}
