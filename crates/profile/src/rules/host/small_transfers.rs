use super::Habit;
use crate::rules::prelude::*;
use crate::timeline::CallKey;
use crate::transfers::SMALL;

page! {
    /// The host waits for many transfers of at most 64 KiB each.
    ///
    /// Such a transfer takes as long as the way to the device and back, whatever its size. Move the
    /// data in one piece, or do not wait for each. The estimate is their time, less what their bytes
    /// would take. Only `clwhy profile` and a trace's report give it.
    "small-transfers", [], ["clEnqueueRead*", "clEnqueueWrite*", "clEnqueueMap*", "clEnqueueSVMMemcpy", "clEnqueueMemcpyINTEL"]
}

const FEWEST: u64 = 20;
/// In bytes a nanosecond. Few buses are slower.
const BANDWIDTH: u64 = 4;

#[derive(Default)]
pub struct SmallTransfers {
    /// By process and thread: its latest command if that is a small transfer, and whether it blocked.
    latest: FxHashMap<(u32, u32), (LineId, CallKey, u64, bool)>,
    tallies: Tallies<LineId, Sizes>,
}

#[derive(Default)]
struct Sizes {
    count: u64,
    bytes: u64,
    /// Those that come right after another.
    in_a_row: u64,
}

impl Habit for SmallTransfers {
    fn watch(&mut self, seen: &Seen, timeline: &mut Timeline) {
        let (call, thread) = (seen.call, seen.thread());
        let is_wait = matches!(call.id, clFinish | clWaitForEvents);
        if !is_wait && (!call.is_command() || call.id == clEnqueueUnmapMemObject) {
            return;
        }
        let small = seen.transfer.as_ref().filter(|it| it.bytes <= SMALL);
        let before = match (small, is_wait) {
            (Some(it), _) => self
                .latest
                .insert(thread, (seen.line, seen.key, it.bytes, call.blocks())),
            (None, true) => self.latest.get(&thread).copied(),
            (None, false) => self.latest.remove(&thread),
        };
        let (line, transfer, bytes) = match (small, before) {
            (Some(it), _) if call.blocks() => (seen.line, seen.key, it.bytes),
            (None, Some((line, transfer, bytes, false))) if is_wait => {
                self.latest.insert(thread, (line, transfer, bytes, true));
                self.tallies.charge(timeline, line, seen.key);
                (line, transfer, bytes)
            }
            _ => return,
        };
        let sizes = self.tallies.charge(timeline, line, transfer);
        (sizes.count, sizes.bytes) = (sizes.count + 1, sizes.bytes + bytes);
        sizes.in_a_row += u64::from(!is_wait && before.is_some());
    }

    fn advise(&self, evidence: &mut Evidence) -> Vec<Advice> {
        let (books, lines) = (evidence.books, evidence.lines);
        let many = self
            .tallies
            .all(books)
            .filter(|it| it.2.count >= FEWEST && books.knows_devices());
        let advice = many.map(|(&line, account, sizes)| {
            let (cost, name) = (books.cost(account), lines[line].call.name());
            let help = match (sizes.in_a_row * 2 > sizes.count, name.contains("Write")) {
                (true, _) => "move them in one transfer, with clEnqueueReadBufferRect or clEnqueueWriteBufferRect where they are not adjacent",
                (false, true) => "send all the values at once before the loop, or pass a small one as a kernel argument",
                (false, false) => "gather the values in a buffer and read that once; if the host steers the loop by them, read only every so many rounds",
            };
            let diagnosis = Diagnosis::new(format!(
                "makes {} small transfers, of {} in the mean, and the host waits for each",
                sizes.count,
                counted(sizes.bytes / sizes.count, "byte")
            ))
            .note(format!("each costs {}, which is nearly all the way to the device and back", duration(cost / sizes.count)))
            .help(help)
            .in_python("keep the values in an array on the device, and move that in one piece; each `.get()`, `.item()` or `enqueue_copy` waits");
            let saving = cost.saturating_sub(sizes.bytes / BANDWIDTH);
            let mut advice = Advice::new(&PAGE, lines.place(line), account, saving, diagnosis);
            advice.count = sizes.count;
            advice.claim(line)
        });
        advice.collect()
    }
}
