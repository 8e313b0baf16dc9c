//! Keeps the calls of findings, and their commands, out of the blocks.
//!
//! A fault in a kernel is found long after its launch, so spans wait here before they may be merged.

use super::tracks::Span;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

const MOST_WAITING: usize = 1 << 15;

#[derive(Clone, Default)]
pub struct Marks {
    /// Each with its track.
    waiting: VecDeque<(usize, Span)>,
    /// The ticks of each mark's call.
    calls: FxHashMap<u64, u64>,
    marked_ticks: FxHashSet<u64>,
    /// The marked calls that have left, as their commands know them.
    causes: FxHashSet<(usize, u64)>,
}

impl Marks {
    pub fn note(&mut self, mark: u64, ticks: u64) {
        self.calls.insert(mark, ticks);
        self.marked_ticks.insert(ticks);
    }

    /// Gives back the oldest span, once there are enough.
    pub fn hold(&mut self, track: usize, span: Span) -> Option<(usize, Span)> {
        self.waiting.push_back((track, span));
        (self.waiting.len() > MOST_WAITING).then(|| self.release())?
    }

    pub fn release(&mut self) -> Option<(usize, Span)> {
        let (track, mut span) = self.waiting.pop_front()?;
        if span.ticks.is_some_and(|it| self.marked_ticks.contains(&it)) {
            self.causes.insert((track, span.start));
            span.is_marked = true;
        }
        span.is_marked |= span.cause.is_some_and(|it| self.causes.contains(&it));
        Some((track, span))
    }

    /// By mark: the index of its call's track, and of the call in that.
    pub fn locate(&self, tracks: &[Vec<Span>]) -> FxHashMap<u64, [usize; 2]> {
        let mut by_ticks = FxHashMap::default();
        for (track, spans) in tracks.iter().enumerate() {
            for (index, span) in spans.iter().enumerate() {
                let ticks = span.ticks.filter(|it| self.marked_ticks.contains(it));
                by_ticks.extend(ticks.map(|it| (it, [track, index])));
            }
        }
        let place = |(mark, ticks): (&u64, &u64)| Some((*mark, *by_ticks.get(ticks)?));
        self.calls.iter().filter_map(place).collect()
    }
}
