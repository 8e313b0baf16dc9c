use super::Habit;
use super::sizes::Sizes;
use crate::launches::KernelId;
use crate::lines::{ObjectId, copies_host_memory, id_of};
use crate::rules::prelude::*;
use clwhy_api::constants::CL_MEM_USE_HOST_PTR;
use clwhy_api::{Effect, Kind};
use clwhy_capture::trial::Variant;
use clwhy_trace::{Argument, Call, Object};
use std::rc::Rc;

page! {
    /// A buffer, a kernel, a queue or a context is created anew, where a released one would have done.
    ///
    /// Create it once, and keep it. The estimate is the time of creating and releasing, and what a
    /// new buffer adds to its first command, since drivers allocate only then. Only `clwhy profile`
    /// and a trace's report give it.
    "made-anew", [], ["clCreateBuffer*", "clCreateImage*", "clCreateKernel", "clCreateCommandQueue*", "clCreateContext*", "clSVMAlloc", "cl*MemAllocINTEL"]
}

const FEWEST: u64 = 3;
/// In bytes a nanosecond, where it is not measured. Few uploads are slower.
const BANDWIDTH: u64 = 1;

/// A line, and for a kernel its program and its name.
type Source = (LineId, Option<(ObjectId, String)>);

#[derive(Default)]
pub struct MadeAnew {
    live: FxHashMap<ObjectId, Made>,
    /// The sizes of those that have been released, and whose places no new one has taken.
    spare: FxHashMap<Source, Vec<u64>>,
    tallies: Tallies<LineId, Repeats>,
    /// With the kernel of the latest, if that was a launch.
    first_uses: Tallies<LineId, Option<KernelId>>,
    /// How many of the live ones await their first use.
    unused: usize,
}

struct Made {
    source: Source,
    size: u64,
    is_repeat: bool,
    awaits_use: bool,
}

#[derive(Default)]
struct Repeats {
    noun: &'static str,
    sizes: Sizes,
    is_filled: bool,
}

fn made(call: &Call) -> Option<&Rc<Object>> {
    use Kind::*;
    let object = || Some(&call.made(call.result())?.object);
    match call.id.spec().effect {
        Effect::Creates(Kernel | Queue | Context) => object(),
        Effect::Creates(Mem) | Effect::Pointer => object().filter(|it| {
            (it.as_memory()).is_some_and(|it| it.bytes > 0 && it.flags & CL_MEM_USE_HOST_PTR == 0)
        }),
        _ => None,
    }
}

impl MadeAnew {
    fn create(&mut self, seen: &Seen, object: &Rc<Object>, timeline: &mut Timeline) {
        let program = object.program_object().map(|it| id_of(seen.call, it));
        let source = (seen.line, program.zip(object.kernel_name().map(Into::into)));
        let size = object.as_memory().map_or(0, |it| it.bytes);
        let spare = self.spare.get_mut(&source);
        let is_repeat = spare
            .and_then(|all| Some(all.swap_remove(all.iter().rposition(|it| *it >= size)?)))
            .is_some();
        if is_repeat {
            let repeats = self.tallies.charge(timeline, seen.line, seen.key);
            (repeats.noun, repeats.is_filled) = (object.noun, copies_host_memory(seen.call));
            repeats.sizes.add(size);
        }
        let awaits_use = is_repeat && size > 0;
        self.unused += usize::from(awaits_use);
        self.live.insert(
            id_of(seen.call, object),
            Made {
                source,
                size,
                is_repeat,
                awaits_use,
            },
        );
    }

    fn release(&mut self, seen: &Seen, object: &Object, timeline: &mut Timeline) -> Option<()> {
        const MOST_SPARE: usize = 64;
        let made = self.live.remove(&id_of(seen.call, object))?;
        self.unused -= usize::from(made.awaits_use);
        if made.is_repeat {
            self.tallies.charge(timeline, made.source.0, seen.key);
        }
        let spare = self.spare.entry(made.source).or_default();
        spare.extend((spare.len() < MOST_SPARE).then_some(made.size));
        Some(())
    }

    fn take_into_use(&mut self, seen: &Seen, object: &Object, timeline: &mut Timeline) {
        if let Some(made) = self
            .live
            .get_mut(&id_of(seen.call, object))
            .filter(|it| it.awaits_use)
        {
            (made.awaits_use, self.unused) = (false, self.unused - 1);
            *self.first_uses.charge(timeline, made.source.0, seen.key) =
                seen.launched.as_ref().map(|it| it.id);
        }
    }
}

impl Habit for MadeAnew {
    fn watch(&mut self, seen: &Seen, timeline: &mut Timeline) {
        let used = seen.call.rows.used.iter().map(|it| &it.object);
        if let Some(object) = made(seen.call) {
            self.create(seen, object, timeline);
        } else if !seen.call.is_command() {
            used.filter(|it| it.references.get() == 0)
                .for_each(|it| _ = self.release(seen, it, timeline));
        } else if self.unused > 0 {
            used.for_each(|it| self.take_into_use(seen, it, timeline));
            let arguments = seen
                .launched
                .as_ref()
                .and_then(|it| Some(it.kernel.arguments()?.borrow()));
            for argument in arguments.iter().flat_map(|it| it.iter()) {
                if let Argument::Memory { object, .. } = argument {
                    self.take_into_use(seen, object, timeline);
                }
            }
        }
    }

    fn advise(&self, evidence: &mut Evidence) -> Vec<Advice> {
        let (books, lines) = (evidence.books, evidence.lines);
        let many = self
            .tallies
            .all(books)
            .filter(|it| it.2.sizes.count >= FEWEST);
        let advice = many.filter_map(|(&line, account, repeats)| {
            let first_uses = self.first_uses.all(books).find(|it| *it.0 == line);
            let first_use = first_uses.map_or(0, |it| books.cost(it.1));
            evidence.matters(account.on_host + first_use).then_some(())?;
            let (size, device) = (repeats.sizes.mean(), evidence.device(line));
            let upload = match repeats.is_filled {
                true => (evidence.lab.transfer(device, size, true)).map_or(size / BANDWIDTH, |it| it.pageable),
                false => 0,
            };
            let in_calls = account.on_host.saturating_sub(upload * repeats.sizes.count);
            let measured = (size > 0).then(|| evidence.lab.allocation(device, size)).flatten();
            let measured = measured.map_or(0, |it| it.new.saturating_sub(it.kept) * repeats.sizes.count);
            let usual = first_uses.and_then(|(_, uses, kernel)| {
                let each = match *kernel {
                    Some(kernel) => {
                        let (sample, time) = (evidence.launches.sample_of(kernel)?, uses.command_time / uses.count);
                        evidence.lab.compare(sample, Variant::default(), time).ok()?.original
                    }
                    None => evidence.lab.transfer(device, size, true)?.pageable,
                };
                Some(each * uses.count)
            });
            let saving = measured.clamp(in_calls, in_calls + usual.map_or(0, |it| first_use.saturating_sub(it)));
            let what = match (repeats.noun, size) {
                (noun, 0) => format!("a {noun}"),
                ("image", _) => format!("an image of {}", repeats.sizes),
                _ => format!("a buffer of {}", repeats.sizes),
            };
            let diagnosis = Diagnosis::new(format!("creates {what} anew {}, each after releasing one that would have done", counted(repeats.sizes.count, "time")))
                .note(format!("each new one costs {}", duration(saving / repeats.sizes.count)))
                .help(match repeats.is_filled {
                    true => "create it once before the loop, and write each round's data into it",
                    false => "create it once before the loop, and keep it",
                });
            let diagnosis = match (repeats.noun, size) {
                ("kernel", _) => diagnosis.in_python("each `program.name` makes a new kernel: fetch it once, and keep it in a variable"),
                (_, 1..) => diagnosis.in_python("keep the buffer or the array; arrays can also share an `allocator=` of `pyopencl.tools.MemoryPool`"),
                _ => diagnosis,
            };
            let mut advice = Advice::new(&PAGE, lines.place(line), account, saving, diagnosis);
            advice.count = repeats.sizes.count;
            Some(advice.claim(line))
        });
        advice.collect()
    }
}
