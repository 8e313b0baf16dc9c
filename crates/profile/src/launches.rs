//! Sorts launches into kinds, each of which one saved launch can stand for.

use crate::lines::{LineId, first_object, id_of, launched_kernel};
use crate::timeline::{Account, Books, CallKey, Tallies, Timeline};
use clwhy_channel::trace::size_class;
use clwhy_launch::NdRange;
use clwhy_trace::{Argument, Build, Call, Object, Processor};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::hash::BuildHasher;

const MOST_REMEMBERED: usize = 1 << 20;

/// The same for kernels of one name that are built alike.
pub type KernelId = u64;

pub struct LaunchKind {
    pub kernel: KernelId,
    pub name: String,
    pub build: Option<Build>,
    pub device: String,
    pub processor: Option<Processor>,
    /// That of its sample, or else of the first.
    pub range: NdRange,
    pub has_local_arguments: bool,
    /// An index among the lab's.
    pub sample: Option<usize>,
}

/// A kind, with what its launches have cost.
pub struct KindCost<'a> {
    pub kind: &'a LaunchKind,
    /// Where most of that went.
    pub line: LineId,
    pub account: Account,
    /// The mean time of those with just the kind's range.
    pub usual_time: u64,
}

#[derive(Default)]
pub struct Launches {
    /// By the ticks of their calls.
    samples: FxHashMap<u64, usize>,
    kinds: IndexMap<(KernelId, Option<[u64; 3]>, u32), LaunchKind, FxBuildHasher>,
    /// By kind, line, and whether they have just the kind's range.
    tallies: Tallies<(usize, LineId, bool), ()>,
    /// Hashes of a program, a kernel's name and a group's size.
    loaded: FxHashSet<u64>,
}

fn range_of(call: &Call) -> NdRange {
    let list = |name| Some(call.given_item(call.position(name)?)?.words);
    let sizes =
        |name| list(name).map(|it| [0, 1, 2].map(|axis| it.get(axis).map_or(1, |it| *it.max(&1))));
    let of_range = |global| NdRange {
        dimensions: (call.words()[2] as u32).clamp(1, 3) as usize,
        offset: [0, 1, 2].map(|axis| {
            *list("global_work_offset")
                .and_then(|it| it.get(axis))
                .unwrap_or(&0)
        }),
        global,
        local: sizes("local_work_size"),
    };
    sizes("global_work_size").map_or_else(NdRange::default, of_range)
}

/// A launch that has succeeded.
pub struct Launched<'a> {
    pub kernel: &'a Object,
    pub id: KernelId,
    pub range: NdRange,
    /// The driver has not run the kernel of this program in such groups before.
    pub is_first: bool,
}

impl Launches {
    pub fn new(samples: impl Iterator<Item = u64>) -> Self {
        let samples = samples.zip(0..).collect();
        Self {
            samples,
            ..Self::default()
        }
    }

    pub fn read<'a>(&mut self, call: &'a Call) -> Option<Launched<'a>> {
        let (kernel, range) = (launched_kernel(call)?, range_of(call));
        let program = id_of(call, kernel.program_object().unwrap_or(kernel));
        let name = kernel.kernel_name()?;
        let build = kernel
            .program()
            .and_then(|it| it.build.borrow().as_ref()?.identity);
        if self.loaded.len() >= MOST_REMEMBERED {
            self.loaded.clear();
        }
        let groups = range.local.ok_or(size_class(range.work_items()));
        Some(Launched {
            kernel,
            id: FxBuildHasher.hash_one((build.ok_or(program), name)),
            range,
            is_first: self
                .loaded
                .insert(FxBuildHasher.hash_one((program, name, groups))),
        })
    }

    pub fn add(
        &mut self,
        call: &Call,
        launched: &Launched,
        at: (CallKey, LineId),
        timeline: &mut Timeline,
    ) -> Option<()> {
        let (
            &Launched {
                kernel, id, range, ..
            },
            queue,
        ) = (launched, first_object(call)?.as_queue()?);
        let arguments = kernel.arguments()?;
        let entry = self
            .kinds
            .entry((id, range.local, size_class(range.work_items())));
        let index = entry.index();
        let kind = entry.or_insert_with(|| LaunchKind {
            kernel: id,
            name: kernel.kernel_name().unwrap_or_default().into(),
            build: kernel.program().and_then(|it| it.build.borrow().clone()),
            device: queue.device_name.clone(),
            processor: queue.processor,
            range,
            has_local_arguments: (arguments.borrow().iter())
                .any(|it| matches!(it, Argument::Local(_))),
            sample: None,
        });
        if let (None, Some(sample)) = (kind.sample, self.samples.get(&call.ticks)) {
            (kind.sample, kind.range) = (Some(*sample), range);
        }
        self.tallies.charge(
            timeline,
            (index, at.1, kind.range.global == range.global),
            at.0,
        );
        Some(())
    }

    pub fn sample_of(&self, kernel: KernelId) -> Option<usize> {
        self.kinds
            .values()
            .filter(|it| it.kernel == kernel)
            .find_map(|it| it.sample)
    }

    /// The costliest first.
    pub fn costs<'a>(&'a self, books: &'a Books) -> Vec<KindCost<'a>> {
        let mut by_kind = vec![Vec::new(); self.kinds.len()];
        for (&(kind, line, is_usual), account, _) in self.tallies.all(books) {
            by_kind[kind].push((line, is_usual, account));
        }
        let cost = |(kind, parts): (_, Vec<(_, bool, &Account)>)| {
            let usual = Account::sum(parts.iter().filter(|it| it.1).map(|it| it.2));
            Some(KindCost {
                kind,
                line: parts.iter().max_by_key(|it| it.2.on_device)?.0,
                account: Account::sum(parts.iter().map(|it| it.2)),
                usual_time: usual.command_time / usual.count.max(1),
            })
        };
        let mut all = Vec::from_iter(self.kinds.values().zip(by_kind).filter_map(cost));
        all.sort_by_key(|it| std::cmp::Reverse(it.account.on_device));
        all
    }
}
