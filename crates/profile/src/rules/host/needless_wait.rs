use super::{Habit, LONGEST_LATENCY};
use crate::lab::Latency;
use crate::lines::{ObjectId, first_object, id_of};
use crate::rules::prelude::*;
use crate::timeline::CallKey;
use clwhy_api::constants::CL_MEM_USE_HOST_PTR;
use clwhy_trace::Argument;

page! {
    /// The host waits after every few commands, though nothing comes back to it.
    ///
    /// An in-order queue runs its commands one after the other by itself, and each wait leaves the
    /// device without work until the next command arrives. The estimate is that idle time, less what launches take anyway. Waits for
    /// transfers, for memory that the host shares, and between queues do not count. Only
    /// `clwhy profile` and a trace's report give it.
    "needless-wait", [], ["clFinish", "clWaitForEvents"]
}

const FEWEST: u64 = 20;

#[derive(Default)]
pub struct NeedlessWaits {
    /// By process and thread.
    threads: FxHashMap<(u32, u32), Batch>,
    waits: Tallies<LineId, Waits>,
    commands: Tallies<LineId, ()>,
}

/// A thread's commands since its last wait but one.
#[derive(Default)]
struct Batch {
    /// None if the host may need to wait for them.
    queue: Option<ObjectId>,
    count: u64,
    last: Option<CallKey>,
    /// Those of the last.
    last_queue: Option<ObjectId>,
    event: Option<ObjectId>,
    /// The wait for all of them, with its length.
    wait: Option<(LineId, CallKey, u64)>,
    is_timed: bool,
}

#[derive(Default)]
struct Waits {
    commands: u64,
    length: u64,
    are_timed: bool,
}

/// Whether the host can neither see its results nor have to keep anything for it.
fn stays_on_device(seen: &Seen) -> bool {
    let is_private = |memory: &clwhy_trace::Object| {
        let root = memory
            .as_memory()
            .and_then(|it| it.root.as_deref())
            .unwrap_or(memory);
        let is_owned =
            |it: &clwhy_trace::Memory| it.bytes > 0 && it.flags & CL_MEM_USE_HOST_PTR == 0;
        matches!(root.noun, "buffer" | "image") && root.as_memory().is_some_and(is_owned)
    };
    let name = seen.call.id.name();
    match seen.launched.as_ref().and_then(|it| it.kernel.arguments()) {
        Some(arguments) => arguments.borrow().iter().all(|it| match it {
            Argument::Memory { object, .. } => is_private(object),
            Argument::Address(address) => *address == 0,
            _ => true,
        }),
        None => {
            let mut memory =
                (seen.call.rows.used.iter()).filter(|it| it.object.as_memory().is_some());
            (name.starts_with("clEnqueueCopy") || name.starts_with("clEnqueueFill"))
                && memory.all(|it| is_private(&it.object))
        }
    }
}

impl Habit for NeedlessWaits {
    fn watch(&mut self, seen: &Seen, timeline: &mut Timeline) {
        let call = seen.call;
        if !call.is_command()
            && !matches!(
                call.id,
                clFinish | clWaitForEvents | clGetEventProfilingInfo
            )
        {
            return;
        }
        let batch = self.threads.entry(seen.thread()).or_default();
        match call.id {
            clFinish | clWaitForEvents => {
                // One for an earlier command only keeps the host from running far ahead.
                let mut awaited = call
                    .rows
                    .used
                    .iter()
                    .map(|it| Some(id_of(call, &it.object)));
                if awaited.any(|it| it == batch.event || it == batch.last_queue) {
                    batch
                        .wait
                        .get_or_insert((seen.line, seen.key, call.duration()));
                }
            }
            clGetEventProfilingInfo => batch.is_timed = true,
            _ => {
                let is_in_order =
                    |it: &&_| clwhy_trace::Object::as_queue(it).is_some_and(|it| it.in_order);
                let queue = first_object(call)
                    .map(|it| &**it)
                    .filter(is_in_order)
                    .map(|it| id_of(call, it));
                if let Some((line, wait, length)) = batch.wait {
                    // Before a blocking transfer, the host would only wait there in its place.
                    if let Some(last) = batch
                        .last
                        .filter(|_| queue.is_some() && queue == batch.queue && !call.blocks())
                    {
                        let waits = self.waits.charge(timeline, line, wait);
                        waits.commands += batch.count;
                        waits.length += length;
                        waits.are_timed |= batch.is_timed;
                        self.commands.charge(timeline, line, last);
                    }
                    *batch = Batch::default();
                }
                let is_alike = batch.count == 0 || batch.queue == queue;
                batch.queue = queue.filter(|_| is_alike && stays_on_device(seen));
                (batch.count, batch.last) = (batch.count + 1, Some(seen.key));
                batch.last_queue = first_object(call).map(|it| id_of(call, it));
                batch.event = call.rows.made.first().map(|it| id_of(call, &it.object));
                if call.blocks() {
                    *batch = Batch::default();
                }
            }
        }
    }

    fn advise(&self, evidence: &mut Evidence) -> Vec<Advice> {
        let (books, lines) = (evidence.books, evidence.lines);
        let many = self
            .waits
            .all(books)
            .filter(|it| it.1.count >= FEWEST && books.knows_devices());
        let advice = many.filter_map(|(&line, account, waits)| {
            let most = (account.count * LONGEST_LATENCY).min(waits.length);
            evidence.matters(account.stalled.max(most)).then_some(())?;
            let commands = self.commands.account(books, &line)?;
            // Commands in a queue do not follow one another at once either.
            let measured = |it: Latency| {
                let each = it.awaited.saturating_sub(it.queued);
                // A driver's times of very short commands can hide the idle time between them.
                let least = u64::from(self.threads.len() == 1) * (each * account.count).min(most);
                let stalled = share(account.stalled, each, it.awaited);
 stalled.min(2 * each * account.count).max(least)
            };
            let latency = evidence.lab.latency(evidence.device(line));
            let saving = latency.map_or(account.stalled.min(most) / 2, measured);
            let batch = match waits.commands.div_ceil(account.count) {
                1 => "each command".into(),
                count => format!("every {count} commands"),
            };
            let diagnosis = Diagnosis::new(format!(
                "waits after {batch}, {}, though nothing comes back to the host",
                counted(account.count, "time")
            ))
            .note(format!(
                "the last command before it runs for {}, and each wait costs about {} on top",
                duration(commands.command_time / commands.count.max(1)),
                duration(saving / account.count)
            ))
            .note_if(waits.are_timed, "the program asks for the commands' times there, which it can also do later, from events that it has kept")
            .help("wait only where the host needs a result: the queue keeps its commands in order");
            Some(Advice::new(&PAGE, lines.place(line), account, saving, diagnosis))
        });
        advice.collect()
    }
}
