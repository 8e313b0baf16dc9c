use super::Habit;
use super::sizes::Sizes;
use crate::launches::KernelId;
use crate::lines::{ObjectId, id_of};
use crate::rules::prelude::*;
use crate::transfers::{SMALL, Transfer};
use clwhy_api::constants::{CL_MAP_READ, CL_MEM_READ_ONLY};
use clwhy_trace::{Argument, Call, Object};
use rustc_hash::FxHashSet;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

page! {
    /// The same bytes are sent to a device again.
    ///
    /// If nothing on the device changes them, send them once. Otherwise keep them in a second
    /// buffer, and restore them from that with `clEnqueueCopyBuffer`. The estimate is the time of the
    /// repeated uploads, less that of any such copies. Only `clwhy profile` gives it.
    "unchanged-upload", [], ["clEnqueueWriteBuffer", "clEnqueueWriteImage", "clCreateBuffer"]
}

const MOST_REMEMBERED: usize = 1 << 16;

/// A kernel and the index of an argument.
type Use = (KernelId, u32);

/// What is known of the bytes of a buffer or an image.
#[derive(Default)]
struct Contents {
    /// By offset: the size and the hash of what was sent there, unless another command has changed it.
    sent: BTreeMap<u64, (u64, u64)>,
    /// Those that may have written to it.
    uses: FxHashSet<Use>,
    is_launched: bool,
}

struct Sent {
    line: LineId,
    hash: u64,
    memory: Rc<Object>,
    contents: Rc<RefCell<Contents>>,
}

#[derive(Default)]
pub struct UnchangedUploads {
    contents: FxHashMap<ObjectId, Rc<RefCell<Contents>>>,
    /// The latest upload from each stretch of the host's memory, by its queue or context.
    latest: FxHashMap<(ObjectId, u64, u64), Sent>,
    /// By line, and whether the earlier bytes would still be there unless a kernel has changed them.
    tallies: Tallies<(LineId, bool), Repeats>,
}

#[derive(Default)]
struct Repeats {
    sizes: Sizes,
    uses: FxHashSet<Use>,
    is_to_new_memory: bool,
}

/// The object that owns its bytes.
fn root(memory: &Rc<Object>) -> &Rc<Object> {
    memory
        .as_memory()
        .and_then(|it| it.root.as_ref())
        .unwrap_or(memory)
}

impl UnchangedUploads {
    fn contents_of(&self, call: &Call, memory: &Rc<Object>) -> Option<&RefCell<Contents>> {
        Some(self.contents.get(&id_of(call, root(memory)))?)
    }

    fn upload(&mut self, seen: &Seen, upload: &Transfer, timeline: &mut Timeline) {
        let contents = self
            .contents
            .entry(id_of(seen.call, root(&upload.memory)))
            .or_default()
            .clone();
        let is_root = Rc::ptr_eq(root(&upload.memory), &upload.memory);
        let is_whole = upload
            .memory
            .as_memory()
            .is_some_and(|it| it.bytes == upload.bytes);
        let offset = upload.offset.or(is_whole.then_some(0)).filter(|_| is_root);
        let source = (upload.through, upload.host.1, upload.bytes);
        if let Some(earlier) = self
            .latest
            .remove(&source)
            .filter(|it| Some(it.hash) == upload.hash)
        {
            let before = earlier.contents.borrow();
            let is_same = Rc::ptr_eq(&earlier.memory, &upload.memory);
            // A script releases the old buffer only once the new one has taken its variable.
            let is_replaced = earlier.memory.references.get() == 0
                || before.is_launched && earlier.line == seen.line;
            let could_stay = (is_same || is_replaced)
                && offset.and_then(|it| before.sent.get(&it))
                    == Some(&(upload.bytes, earlier.hash));
            let repeats = self
                .tallies
                .charge(timeline, (seen.line, could_stay), seen.key);
            repeats.sizes.add(upload.bytes);
            repeats.uses.extend(&before.uses);
            repeats.is_to_new_memory |= !is_same;
        }
        let sent = &mut contents.borrow_mut().sent;
        match offset
            .zip(upload.hash)
            .filter(|_| sent.len() < MOST_REMEMBERED)
        {
            Some((start, hash)) => {
                let end = start.saturating_add(upload.bytes);
                while let Some((&at, _)) = (sent.range(..end).next_back())
                    .filter(|(at, it)| at.saturating_add(it.0) > start)
                {
                    sent.remove(&at);
                }
                sent.insert(start, (upload.bytes, hash));
            }
            None => sent.clear(),
        }
        if self.latest.len() >= MOST_REMEMBERED {
            self.latest.clear();
        }
        let (memory, contents) = (upload.memory.clone(), contents.clone());
        self.latest.extend(upload.hash.map(|hash| {
            (
                source,
                Sent {
                    line: seen.line,
                    hash,
                    memory,
                    contents,
                },
            )
        }));
    }

    fn launch(&self, call: &Call, kernel: KernelId, arguments: &[Argument]) {
        for (index, argument) in (0..).zip(arguments) {
            if let Argument::Memory { object, .. } = argument
                && let Some(contents) = self.contents_of(call, object)
            {
                let may_write = object
                    .as_memory()
                    .is_some_and(|it| it.flags & CL_MEM_READ_ONLY == 0);
                let mut contents = contents.borrow_mut();
                contents.uses.extend(may_write.then_some((kernel, index)));
                contents.is_launched = true;
            }
        }
    }
}

/// The memory objects whose bytes a command other than a launch or an upload may change.
fn changed(call: &Call) -> impl Iterator<Item = &Rc<Object>> {
    let only_reads = call.id.name().starts_with("clEnqueueRead")
        || call.word("map_flags") == Some(CL_MAP_READ)
        || matches!(
            call.id,
            clEnqueueUnmapMemObject | clEnqueueMigrateMemObjects
        );
    let memory = call.rows.used.iter().map(|it| &it.object);
    let memory = memory.filter(move |it| !only_reads && it.as_memory().is_some());
    memory.skip(usize::from(call.id.name().starts_with("clEnqueueCopy")))
}

impl Habit for UnchangedUploads {
    fn watch(&mut self, seen: &Seen, timeline: &mut Timeline) {
        let call = seen.call;
        match (&seen.transfer, &seen.launched) {
            (Some(upload), _) if upload.is_upload => self.upload(seen, upload, timeline),
            (_, Some(it)) => {
                _ = (it.kernel.arguments()).inspect(|all| self.launch(call, it.id, &all.borrow()))
            }
            _ if call.is_command() => {
                let all = changed(call).filter_map(|it| self.contents_of(call, it));
                all.for_each(|it| it.borrow_mut().sent.clear());
            }
            _ if call.id == clReleaseMemObject => {
                for gone in call
                    .rows
                    .used
                    .iter()
                    .filter(|it| it.object.references.get() == 0)
                {
                    self.contents.remove(&id_of(call, &gone.object));
                }
            }
            _ => {}
        }
    }

    fn advise(&self, evidence: &mut Evidence) -> Vec<Advice> {
        let (books, lines) = (evidence.books, evidence.lines);
        let advice = self.tallies.all(books).filter_map(|(&(line, could_stay), account, repeats)| {
            let cost = Some(books.cost(account)).filter(|it| evidence.matters(*it))?;
            let size = repeats.sizes.mean();
            let mut only_reads = |&(kernel, index): &Use| {
                let examination = evidence.lab.examine(evidence.launches.sample_of(kernel)?)?;
                Some(examination.unwritten.contains(&index))
            };
            let stays = could_stay && repeats.uses.iter().all(|it| only_reads(it) == Some(true));
            let diagnosis = Diagnosis::new(format!(
                "sends the same {} again {}",
                repeats.sizes,
                counted(account.count, "time")
            ));
            let (saving, diagnosis) = if stays {
                let help = match repeats.is_to_new_memory {
                    true => "create the buffer and send the data once, and keep it for all later launches",
                    false => "send them once, or only when they have changed",
                };
                (cost, diagnosis.note("nothing on the device has changed them in between").help(help))
            } else {
                (size > SMALL).then_some(())?;
                let times = evidence.lab.transfer(evidence.device(line), size, true)?;
                (times.within_device < times.pageable / 2).then_some(())?;
                let copy = times.within_device;
                let diagnosis = diagnosis
                    .note(format!("they may not be in place any more, but a copy within the device takes only {}", duration(copy)))
                    .help("if there is room, keep them in a buffer of their own, and restore them from that with clEnqueueCopyBuffer; clEnqueueFillBuffer does for one repeated value");
                (cost.saturating_sub(copy * account.count), diagnosis)
            };
            Some(Advice::new(&PAGE, lines.place(line), account, saving, diagnosis).claim(line))
        });
        advice.collect()
    }
}
