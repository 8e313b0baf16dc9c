//! Counts what the program has not released, by the place that created it.
//!
//! What tells a leak from a pool or a cache is whether the program comes back to the older objects.
//! Serial numbers serve as the clock for that.

use super::holdings::Activity;
use super::objects::{Context, Detail, Memory, Object, Table};
use crate::{Site, StackId};
use clwhy_api::{Effect, Kind};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::hash::BuildHasher;
use std::sync::Arc;

/// The unreleased objects of one call stack.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LiveObjects {
    pub born: Site,
    /// `buffer`, `event`.
    pub noun: String,
    pub count: u64,
    /// With those of released buffers that these keep alive.
    pub bytes: u64,
    /// How many differ from all others in their source, as in a cache of programs or kernels.
    pub(crate) distinct: u64,
    /// How many were used at all.
    pub(crate) used: u64,
    /// The program goes back to the older ones, or settled on the newest and works on with them.
    pub(crate) is_kept: bool,
    /// They were created over a good part of the run so far.
    pub(crate) spans_run: bool,
    /// The program has released their context, so it meant to clean up.
    pub(crate) outlive_context: bool,
    /// How many the program has retained.
    pub(crate) retained: u64,
    /// The program has called `exit`, so its running functions may still hold them.
    pub(crate) may_be_held: bool,
}

impl LiveObjects {
    pub(crate) fn are_events(&self) -> bool {
        self.noun == Kind::Event.noun()
    }

    /// Adds those of another stack that leads through the same lines.
    pub fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.distinct += other.distinct;
        self.used += other.used;
        self.retained += other.retained;
        self.is_kept |= other.is_kept;
        self.spans_run |= other.spans_run;
        self.outlive_context &= other.outlive_context;
    }
}

/// How the process ended, which tells what it might still have released.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ProcessEnd {
    Orderly,
    /// With a failing status, or under a garbage collector.
    Untidy,
    /// It was stopped or crashed, and the census is from some time before.
    CutShort,
}

#[derive(Default)]
struct Member {
    serial: u64,
    last_use: u64,
    uses: u64,
    bytes: u64,
    content: Option<u64>,
    outlives_context: bool,
    is_retained: bool,
}

impl Member {
    fn new(serial: u64, activity: &Activity) -> Self {
        Self {
            serial,
            last_use: activity.latest(),
            uses: activity.count(),
            ..Self::default()
        }
    }
}

/// `members` come oldest first.
fn is_kept(members: &[Member], are_events: bool) -> bool {
    // A frame may well use what the few frames before it made.
    let lag = (members.len() / 4).max(3);
    let pairs = members.iter().zip(members.iter().skip(lag));
    let revisited = pairs.filter(|(it, later)| it.last_use >= later.serial);
    if are_events {
        // Programs keep the first one to time the whole loop.
        return revisited.count() > members.len() / 8 + 1;
    }
    let (older, newest) = members.split_at(members.len().saturating_sub(lag));
    let most = |part: &[Member]| part.iter().map(|it| it.uses).max().unwrap_or_default();
    revisited.count() > 0 || most(newest) > 4 * most(older) + 4
}

fn summarize(born: Site, noun: &str, members: &[Member], latest_serial: u64) -> LiveObjects {
    let count = |test: fn(&Member) -> bool| members.iter().filter(|it| test(it)).count() as u64;
    let contents: FxHashSet<_> = members.iter().filter_map(|it| it.content).collect();
    let sizes = members.iter().map(|it| it.bytes);
    let span = members[members.len() - 1].serial - members[0].serial;
    LiveObjects {
        born,
        noun: noun.into(),
        count: members.len() as u64,
        bytes: sizes.fold(0, u64::saturating_add),
        distinct: contents.len() as u64,
        used: count(|it| it.uses > 0),
        is_kept: is_kept(members, noun == Kind::Event.noun()),
        spans_run: span * 3 >= latest_serial,
        outlive_context: members.iter().all(|it| it.outlives_context),
        retained: count(|it| it.is_retained),
        may_be_held: false,
    }
}

fn content(object: &Object) -> Option<u64> {
    let Detail::Program(program) = &object.detail else {
        return None;
    };
    let builds = program.builds();
    let texts: Vec<_> = builds.iter().map(|it| &it.translation).collect();
    Some(match program.source() {
        _ if !texts.is_empty() => FxBuildHasher.hash_one(texts),
        Some(source) => FxBuildHasher.hash_one(&source.text),
        // Without its source, each counts as different.
        None => object.serial,
    })
}

/// Its own memory, or that of a released buffer which it is the first to be seen to keep alive.
fn bytes_held(object: &Arc<Object>, counted: &mut FxHashSet<u64>) -> Option<u64> {
    match &object.typed::<Memory>()?.allocation {
        Some(allocation) => counted.insert(object.serial).then_some(allocation.size),
        None => bytes_held(object.owner.as_ref().filter(|it| !it.is_live())?, counted),
    }
}

/// The largest come first. This looks at every object. A release whose stack `is_in_exit` is no
/// clean-up.
pub fn census(objects: &Table, is_in_exit: impl Fn(StackId) -> bool) -> Vec<LiveObjects> {
    let mut verdicts = FxHashMap::default();
    let mut is_cleaned_up = |context: &Object| {
        let release = context.last_release();
        let judge = || is_in_exit(release);
        !context.is_live() && !*verdicts.entry(release).or_insert_with(judge)
    };
    let (latest_serial, objects) = (objects.latest_serial(), objects.all());
    let live = || objects.iter().filter(|it| it.is_live() && it.is_counted());
    // The use of a kernel is one of its program too, and so on.
    let mut indirect_use = FxHashMap::<u64, u64>::default();
    for (object, owner) in live().filter_map(|it| Some((it, it.owner.as_ref()?))) {
        let latest = indirect_use.entry(owner.serial).or_default();
        *latest = object.activity.latest().max(*latest);
    }
    let mut groups = FxHashMap::<(Site, &str), Vec<Member>>::default();
    let (mut counted, mut contents) = (FxHashSet::default(), FxHashMap::default());
    let mut content_of = |it: &Object| *contents.entry(it.serial).or_insert_with(|| content(it));
    for object in live() {
        let mut member = Member::new(object.serial, &object.activity);
        let indirect = indirect_use.get(&object.serial).copied();
        member.last_use = member.last_use.max(indirect.unwrap_or_default());
        member.bytes = bytes_held(object, &mut counted).unwrap_or_default();
        member.outlives_context = object.context().is_some_and(|it| is_cleaned_up(it.object));
        member.is_retained = object.was_retained();
        member.content = content_of(object);
        let mut noun = object.kind().noun();
        match &object.detail {
            Detail::Memory(memory) => noun = memory.noun(),
            Detail::Kernel(kernel) => {
                let program = object.owner.as_deref().and_then(&mut content_of);
                member.content = Some(FxBuildHasher.hash_one((&kernel.facts.name, program)));
            }
            // A command has done its work by the time that there is an event.
            Detail::Event(_) if object.born.call.spec().effect != Effect::Creates(Kind::Event) => {
                member.uses += 1
            }
            _ => {}
        }
        groups.entry((object.born, noun)).or_default().push(member);
    }
    for context in objects.iter().filter_map(Object::typed::<Context>) {
        for block in context.svm.allocations() {
            let members = groups.entry((block.born, block.noun)).or_default();
            members.push(Member {
                bytes: block.size,
                outlives_context: is_cleaned_up(context.object),
                ..Member::new(block.serial, &block.activity)
            });
        }
    }
    let mut census = Vec::new();
    for ((born, noun), mut members) in groups {
        members.sort_by_key(|it| it.serial);
        census.push(summarize(born, noun, &members, latest_serial));
    }
    census.sort_by_key(|it| (Reverse((it.bytes, it.count)), it.born.stack.0));
    census
}
