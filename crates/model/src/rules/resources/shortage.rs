//! The state of memory at a call that ran out, which several rules judge and tell of.

use crate::host::{HostRoom, Surroundings};
use crate::rules::prelude::*;
use crate::state::holdings::Allocation;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

const HOLDERS_SHOWN: usize = 5;
/// So many buffers, each made for a launch and then left alone, are hardly a working set.
const FEWEST_LEAKED: u64 = 8;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shortage {
    pub call: CallId,
    /// The status is `CL_OUT_OF_HOST_MEMORY`.
    pub blames_host: bool,
    pub device: String,
    pub size: u64,
    pub shares_host_memory: bool,
    pub committed: u64,
    pub created: u64,
    pub need: Need,
    /// The largest come first, here and in a need.
    pub holders: Vec<Holder>,
    pub host_holders: Vec<Holder>,
    pub surroundings: Surroundings,
}

/// The memory that a call asks for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Need {
    New {
        size: u64,
        on_host: bool,
    },
    FirstUse(Vec<Holder>),
    /// Only what the driver takes for itself.
    Unknown,
}

/// The allocations that were created at one place.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Holder {
    pub born: Site,
    noun: String,
    count: u64,
    bytes: u64,
    /// If all have the same size.
    each: Option<u64>,
    /// How many a kernel has worked on.
    launched: u64,
    /// The program does not come back to the older ones.
    pub is_dropped: bool,
}

impl Holder {
    /// One for each place, the largest first.
    pub(crate) fn of<'a>(allocations: impl Iterator<Item = &'a Allocation>) -> Vec<Self> {
        let mut by_site = FxHashMap::<Site, Self>::default();
        for it in allocations {
            let holder = by_site.entry(it.born).or_insert_with(|| Self {
                born: it.born,
                noun: it.noun.into(),
                count: 0,
                bytes: 0,
                each: Some(it.size),
                launched: 0,
                is_dropped: false,
            });
            holder.count += 1;
            holder.bytes = holder.bytes.saturating_add(it.size);
            holder.each = holder.each.filter(|size| *size == it.size);
            holder.launched += u64::from(it.was_launched());
        }
        let mut holders: Vec<_> = by_site.into_values().collect();
        holders.sort_by_key(|it| (Reverse(it.bytes), it.born.stack.0));
        holders
    }

    /// `4 buffers of 100 bytes each, 400 bytes in all`.
    fn spell(&self) -> String {
        let (things, all) = (counted(self.count, &self.noun), bytes(self.bytes));
        match self.each {
            _ if self.count == 1 => format!("{} of {all}", a(&self.noun)),
            Some(each) => format!("{things} of {each} bytes each, {all} in all"),
            None => format!("{things}, {all} in all"),
        }
    }
}

fn sum(holders: &[Holder]) -> u64 {
    let sizes = holders.iter().map(|it| it.bytes);
    sizes.fold(0, u64::saturating_add)
}

pub fn spell_room(room: HostRoom) -> String {
    format!("there are {} {}", bytes(room.left), room.bound.remainder())
}

impl Shortage {
    pub fn needed(&self) -> u64 {
        match &self.need {
            Need::New { size, .. } => *size,
            Need::FirstUse(fresh) => sum(fresh),
            Need::Unknown => 0,
        }
    }

    pub fn is_for_host(&self) -> bool {
        matches!(self.need, Need::New { on_host: true, .. })
    }

    pub fn needed_on_device(&self) -> u64 {
        if self.is_for_host() { 0 } else { self.needed() }
    }

    pub fn exceeds_device(&self) -> bool {
        self.committed.saturating_add(self.needed_on_device()) > self.size
    }

    /// What the program holds on the device. A driver that refuses to create an object allocates
    /// at once, so then the unused ones count too.
    pub fn held(&self) -> u64 {
        sum(&self.holders)
    }

    /// `needs 100 bytes for the first use of a buffer`.
    pub fn asks(&self) -> String {
        let needed = bytes(self.needed());
        match &self.need {
            Need::New { .. } => format!("asks for {needed}"),
            Need::FirstUse(fresh) => {
                let count: u64 = fresh.iter().map(|it| it.count).sum();
                let what = match &fresh[..] {
                    [only] if count == 1 => a(&only.noun),
                    [only] => counted(count, &only.noun),
                    _ => counted(count, "memory object"),
                };
                format!("needs {needed} for the first use of {what}")
            }
            Need::Unknown => "fails".into(),
        }
    }

    pub fn tightest_room(&self, wanted: impl Fn(&HostRoom) -> bool) -> Option<HostRoom> {
        let rooms = self.surroundings.rooms.iter().copied();
        rooms.filter(wanted).min_by_key(|it| it.left)
    }

    /// The holder of most of the memory, if it looks like a leak.
    fn leak(&self) -> Option<&Holder> {
        let largest = self.holders.first();
        largest.filter(|it| {
            it.is_dropped && it.launched >= FEWEST_LEAKED && it.bytes > self.held() / 2
        })
    }

    /// Points to where the memory that is needed was created.
    pub fn with_need(&self, diagnosis: Diagnosis) -> Diagnosis {
        let Need::FirstUse(fresh) = &self.need else {
            return diagnosis;
        };
        let remark = |it: &Holder| format!("needed now: {}, created here", it.spell());
        let shown = fresh.iter().take(HOLDERS_SHOWN);
        diagnosis
            .note(ALLOCATED_LATE)
            .at_each(shown.map(|it| (it.born, remark(it))))
    }

    /// Points to the largest holders. A leak among them is the cause.
    pub fn with_holders(&self, holders: &[Holder], diagnosis: Diagnosis) -> Diagnosis {
        let (shown, rest) = holders.split_at(holders.len().min(HOLDERS_SHOWN));
        let (places, others) = (counted(rest.len() as u64, "place"), bytes(sum(rest)));
        let held = |it: &Holder| (it.born, format!("held: {}", it.spell()));
        let diagnosis = diagnosis
            .note_if(!rest.is_empty(), &format!("{places} more hold {others}"))
            .at_each(shown.iter().map(held));
        match self.leak().filter(|it| shown.iter().any(|shown| shown.born == it.born)) {
            Some(it) => diagnosis.cause(Cause::Bug).help(format!(
                "likely a leak: {} from one place were each used briefly and never released; release each after its last use, or create one and reuse it",
                counted(it.count, &it.noun)
            )),
            None => diagnosis,
        }
    }

    /// What was looked at and is not to blame.
    pub fn ruled_out(&self) -> Vec<String> {
        let needs = (self.needed() > 0).then(|| format!("it {}", self.asks()));
        let (held, size, name) = (bytes(self.held()), bytes(self.size), &self.device);
        let device = format!("the program holds {held} of the {size} of \"{name}\"");
        let card = self.surroundings.card.as_ref();
        let card = card.map(|it| format!("the device has {} free", bytes(it.free)));
        let host = self.tightest_room(|_| true).map(spell_room);
        Vec::from_iter([needs, Some(device), card, host].into_iter().flatten())
    }
}
