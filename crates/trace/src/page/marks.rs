//! Keeps the calls of findings, and their commands, out of the blocks.
//!
//! A mark may come after its call, and that of a fault in a kernel comes only when the program waits.
//! So the latest spans are held too, and those of the devices however many other calls follow.

use super::tracks::Span;
use rustc_hash::{FxHashMap, FxHashSet};

const MOST_MARKS: usize = 10_000;
/// Of enqueues and commands, and as many again of other calls.
const LATEST: u64 = 4096;
/// In bytes. Longer ones would take the room of all other spans.
const LONGEST_NUMBERS: usize = 500;

#[derive(Default)]
pub struct Marks {
    /// The ticks of each mark's call.
    calls: FxHashMap<u64, u64>,
    /// How many spans there have been, by [`Span::is_device_work`].
    counts: [u64; 2],
}

impl Marks {
    pub fn note(&mut self, mark: u64, ticks: u64) {
        if self.calls.len() < MOST_MARKS {
            self.calls.insert(mark, ticks);
        }
    }

    /// What is found outside any call has a mark that the trace lacks.
    pub fn knows(&self, mark: u64) -> bool {
        self.calls.contains_key(&mark)
    }

    pub fn number(&mut self, span: &mut Span) {
        let count = &mut self.counts[usize::from(span.is_device_work)];
        *count += 1;
        span.serial = *count;
    }

    /// Holds the spans that are marked or may yet be, and lets go of all others.
    pub fn hold(&self, tracks: &mut [Vec<Span>]) {
        let marked = self.locate(tracks).into_values();
        let marked =
            FxHashSet::from_iter(marked.map(|[track, index]| (track, tracks[track][index].start)));
        for (track, spans) in tracks.iter_mut().enumerate() {
            for span in spans {
                let age = self.counts[usize::from(span.is_device_work)] - span.serial;
                span.is_held = marked.contains(&span.cause.unwrap_or((track, span.start)))
                    || age < LATEST && span.numbers.len() <= LONGEST_NUMBERS;
            }
        }
    }

    /// By mark: the index of its call's track, and of the call in that.
    pub fn locate(&self, tracks: &[Vec<Span>]) -> FxHashMap<u64, [usize; 2]> {
        let marked_ticks = FxHashSet::from_iter(self.calls.values());
        let mut by_ticks = FxHashMap::default();
        for (track, spans) in tracks.iter().enumerate() {
            for (index, span) in spans.iter().enumerate() {
                let ticks = span.ticks.filter(|it| marked_ticks.contains(it));
                by_ticks.extend(ticks.map(|it| (it, [track, index])));
            }
        }
        let place = |(mark, ticks): (&u64, &u64)| Some((*mark, *by_ticks.get(ticks)?));
        self.calls.iter().filter_map(place).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::super::tracks::Tracks;
    use super::*;

    #[test]
    fn a_launch_and_its_command_stand_alone_though_their_mark_comes_after_a_flood_of_calls() {
        let (mut marks, mut tracks) = (Marks::default(), Tracks::<40_000>::default());
        tracks.all.resize(2, Vec::new());
        for time in 0..200_000 {
            let mut call = Span::new(time, time + 1);
            let mut command = call.clone();
            (call.ticks, call.is_device_work) = (Some(time), !(100..100_000).contains(&time));
            (command.cause, command.is_device_work) = (Some((0, time)), true);
            let command = call.is_device_work.then_some((1, command));
            for (track, mut span) in [(0, call)].into_iter().chain(command) {
                marks.number(&mut span);
                tracks.add(track, span, |all| marks.hold(all));
            }
            if time == 100_000 {
                marks.note(7, 50);
            }
        }
        let [track, index] = marks.locate(&tracks.all)[&7];
        assert_eq!((track, tracks.all[track][index].start), (0, 50));
        let causes = tracks.all[1].iter().filter_map(|it| it.cause);
        assert_eq!(Vec::from_iter(causes.filter(|it| it.1 < 100)), [(0, 50)]);
    }
}
