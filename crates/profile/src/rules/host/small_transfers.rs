use super::sizes::Sizes;
use super::{Habit, LONGEST_LATENCY};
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
    /// By process and thread: its latest command if that is a small transfer.
    latest: FxHashMap<(u32, u32), Latest>,
    tallies: Tallies<LineId, Awaited>,
}

struct Latest {
    line: LineId,
    call: CallKey,
    bytes: u64,
    follows_another: bool,
    is_awaited: bool,
}

#[derive(Default)]
struct Awaited {
    sizes: Sizes,
    /// Those that come right after another.
    in_a_row: u64,
}

impl Habit for SmallTransfers {
    fn watch(&mut self, seen: &Seen, timeline: &mut Timeline) {
        let (call, thread) = (seen.call, seen.thread());
        let is_wait = matches!(call.id, clFinish | clWaitForEvents);
        if call.is_command() && call.id != clEnqueueUnmapMemObject {
            let follows_another = self.latest.remove(&thread).is_some();
            let size = match call.id {
                clEnqueueMapBuffer | clEnqueueMapImage => clwhy_trace::bytes_of(call),
                _ => seen.transfer.as_ref().map(|it| it.bytes),
            };
            let latest = size.filter(|it| *it <= SMALL).map(|bytes| Latest {
                line: seen.line,
                call: seen.key,
                bytes,
                follows_another,
                is_awaited: false,
            });
            self.latest.extend(latest.map(|it| (thread, it)));
        }
        if let Some(latest) = self
            .latest
            .get(&thread)
            .filter(|it| it.is_awaited && call.id == clEnqueueUnmapMemObject)
        {
            self.tallies.charge(timeline, latest.line, seen.key);
        }
        if (is_wait || call.blocks())
            && let Some(latest) = self.latest.get_mut(&thread).filter(|it| !it.is_awaited)
        {
            latest.is_awaited = true;
            self.tallies.charge(timeline, latest.line, seen.key);
            let awaited = self.tallies.charge(timeline, latest.line, latest.call);
            awaited.sizes.add(latest.bytes);
            awaited.in_a_row += u64::from(latest.follows_another);
        }
    }

    fn advise(&self, evidence: &mut Evidence) -> Vec<Advice> {
        let (books, lines) = (evidence.books, evidence.lines);
        let many = self
            .tallies
            .all(books)
            .filter(|it| it.2.sizes.count >= FEWEST && books.knows_devices());
        let advice = many.map(|(&line, account, Awaited { sizes, in_a_row })| {
            let (cost, name) = (books.cost(account).min(sizes.count * LONGEST_LATENCY), lines[line].call.name());
            let help = match (in_a_row * 2 > sizes.count, name.contains("Write")) {
                (true, _) if name.contains("Map") => "map the whole range once",
                (true, _) if !name.ends_with("Buffer") => "move them in one transfer, or pass CL_FALSE for all but the last",
                (true, _) => "move them in one transfer, with clEnqueue*BufferRect where they are rows; from different buffers, pass CL_FALSE for all but the last",
                (false, true) => "send all the values at once before the loop, or pass a small one as a kernel argument",
                (false, false) => "gather the values in a buffer and read that once; if the next round needs them, compute with them on the device, and if they only end the loop, read every so many rounds",
            };
            let diagnosis = Diagnosis::new(format!(
                "makes {} small transfers of {sizes}, and the host waits for each", sizes.count
            ))
            .note(format!("each costs {}, which is nearly all the way to the device and back", duration(cost / sizes.count)))
            .help(help)
            .in_python("keep the values in an array on the device, and move that in one piece; each `.get()`, `.item()` or `enqueue_copy` waits");
            let saving = cost.saturating_sub(sizes.sum / BANDWIDTH);
            let mut advice = Advice::new(&PAGE, lines.place(line), account, saving, diagnosis);
            advice.count = sizes.count;
            advice.claim(line)
        });
        advice.collect()
    }
}
