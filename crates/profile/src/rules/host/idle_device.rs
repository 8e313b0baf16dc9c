use super::Habit;
use crate::rules::prelude::*;
use crate::timeline::{Books, Pauses};
use crate::transfers::Origin;
use itertools::Itertools;

page! {
    /// The host and the device take turns, round after round, where both could work at once.
    ///
    /// Enqueue the next round's commands before the host does its part of this one, with a second
    /// set of buffers if need be. The estimate is the shorter of the two sides. clwhy cannot see what
    /// the host's work needs, so it is silent where results seem to flow back into the next round.
    /// Only `clwhy profile` and a trace's report give it.
    "idle-device", [], ["clEnqueue*", "clSetKernelArg*", "clCreate*"]
}

const FEWEST: u64 = 5;
/// A result of up to so many bytes likely steers the loop.
const FLAG: u64 = 256;

#[derive(Default)]
pub struct DataFlow {
    /// By line, and whether they are uploads.
    tallies: Tallies<(LineId, bool), Flow>,
}

#[derive(Default)]
struct Flow {
    bytes: u64,
    /// The uploads from memory that a download has filled.
    returning: u64,
}

impl DataFlow {
    /// Whether a round's commands likely need what the host makes of the round before.
    fn feeds_back(&self, books: &Books, pauses: &Pauses) -> bool {
        let (mut sent, mut received, mut largest) = (0u64, 0u64, 0);
        for (&(_, is_upload), account, flow) in self.tallies.all(books) {
            let overlaps = account.stretch.start < pauses.stretch.end
                && pauses.stretch.start < account.stretch.end;
            if !overlaps || account.count * 2 < pauses.count {
                continue;
            }
            if flow.returning * 2 > account.count {
                return true;
            }
            let sum = if is_upload { &mut sent } else { &mut received };
            *sum = sum.saturating_add(flow.bytes);
            largest = largest.max(if is_upload {
                0
            } else {
                flow.bytes / account.count
            });
        }
        let brings_new_data = sent / pauses.count > crate::transfers::SMALL && sent >= received / 8;
        received > 0 && !brings_new_data && (sent > 0 || largest <= FLAG)
    }
}

impl Habit for DataFlow {
    fn watch(&mut self, seen: &Seen, timeline: &mut Timeline) {
        if let Some(transfer) = &seen.transfer {
            let flow = self
                .tallies
                .charge(timeline, (seen.line, transfer.is_upload), seen.key);
            flow.bytes = flow.bytes.saturating_add(transfer.bytes);
            flow.returning += u64::from(!matches!(seen.origin, Origin::Host));
        }
    }

    fn advise(&self, evidence: &mut Evidence) -> Vec<Advice> {
        let (books, lines) = (evidence.books, evidence.lines);
        let all = books.lines.iter().map(|(line, book)| (*line, &book.pauses));
        let recurring = all.filter(|it| it.1.count >= FEWEST && books.knows_devices());
        let advice = recurring.sorted_by_key(|it| it.0).filter_map(|(line, pauses)| {
            // The longest may be the program's start.
            let host = share(pauses.time - pauses.longest, pauses.count, pauses.count - 1);
            (evidence.matters(host) && !self.feeds_back(books, pauses)).then_some(())?;
            let device = share(pauses.busy.end - pauses.busy.start, pauses.count, pauses.count - 1);
            let device = device.min(books.awaited);
            // A CPU device would have to give up a core meanwhile.
            let saving = match evidence.processor(line)? {
                it if it.is_cpu => share(host, it.compute_units.saturating_sub(1), it.compute_units),
                _ => host,
            };
            let diagnosis = Diagnosis::new(format!(
                "comes after {} of the host's own work with the device idle, {}",
                duration(host / pauses.count),
                counted(pauses.count, "time")
            ))
            .note(format!("in each round the host in turn waits for {} of the device's work", duration(device / pauses.count)))
            .note("the two can likely overlap, unless a round needs what the host has made of the one before")
            .help("enqueue the next round and flush the queue before the host does its part, with a second set of buffers if need be, and wait only afterwards");
            let account = crate::timeline::Account {
                count: pauses.count,
                stretch: pauses.stretch.clone(),
                ..Default::default()
            };
            let advice = Advice::new(&PAGE, lines.place(line), &account, saving.min(device), diagnosis);
            Some(advice.at(lines.place(pauses.after?), "the host's work begins after this call"))
        });
        // The same work of the device cannot hide two pauses.
        let overlap = |a: &Advice, b: &Advice| {
            a.stretch.start < b.stretch.end && b.stretch.start < a.stretch.end
        };
        let mut kept: Vec<Advice> = Vec::new();
        for piece in advice.sorted_by_key(|it| std::cmp::Reverse(it.saving)) {
            if !kept.iter().any(|it| overlap(it, &piece)) {
                kept.push(piece);
            }
        }
        kept
    }
}
