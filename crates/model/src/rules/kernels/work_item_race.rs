use super::incident::{Incident, Position, QuotedSite};
use super::report::LaunchReport;
use crate::rules::prelude::*;
use clwhy_launch::instrumented::{Action, Space, Wrong};

page! {
    /// Two work-items access the same local or global memory with no barrier between, and one writes.
    ///
    /// The result depends on which comes first, so it differs between devices and runs. A barrier orders
    /// only the work-items of one group, and only the memory that its flags name. Atomic functions do
    /// not race with each other.
    ///
    /// Needs `--check-kernels --deep`.
    "work-item-race", [], ["clEnqueueNDRangeKernel"],
    setup: "cl_mem sum = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4, host, NULL);\nsize_t count = 16;",
    wrong: "cl_kernel kernel = build_kernel(\"kernel void count(global int *sum) { sum[0] += 1; }\", \"count\");\nclSetKernelArg(kernel, 0, sizeof sum, &sum);\nclEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL);",
    right: "cl_kernel kernel = build_kernel(\"kernel void count(global int *sum) { atomic_inc(sum); }\", \"count\");\nclSetKernelArg(kernel, 0, sizeof sum, &sum);\nclEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WorkItemRace(Incident<RacingAccess>);

pub fn check(report: &LaunchReport) -> Vec<WorkItemRace> {
    report.gather(WorkItemRace, |it| match it.wrong {
        Wrong::Race {
            offset,
            element,
            other_site,
            other_item,
            same_group,
        } => Some(RacingAccess {
            at: Position { offset, element },
            source: report.source(other_site)?,
            item: other_item,
            same_group,
        }),
        _ => None,
    })
}

/// The other access.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RacingAccess {
    pub at: Position,
    pub source: QuotedSite,
    /// None for an asynchronous copy, or for one of several readers.
    pub item: Option<[u64; 3]>,
    pub same_group: bool,
}

impl WorkItemRace {
    /// The axis and the count, if one of the two work-items is there only to fill the last group.
    fn surplus(&self) -> Option<(usize, u64)> {
        let (launch, first) = (&self.0.launch, &self.0.first);
        let (own, other) = (first.work_items.first, first.numbers.item?);
        (0..launch.range.dimensions).find_map(|axis| {
            let ids = [own[axis], other[axis]];
            let passed = launch.values.iter().map(|it| it.1);
            // One that runs over its row lands in the next.
            let row =
                (axis == 0 && own[1].abs_diff(other[1]) == 1).then(|| own[0].abs_diff(other[0]));
            let is_passed_by_one = |count: &u64| ids.iter().any(|id| id >= count);
            let mut counts = passed.chain(row).filter(is_passed_by_one);
            Some((axis, counts.find(|it| launch.rounds_up(axis, *it))?))
        })
    }

    fn advice(&self) -> String {
        let (first, rival) = (&self.0.first, &self.0.first.numbers);
        let sites = [&first.source.site, &rival.source.site];
        let fence = match first.target.space() {
            Some(Space::Local) => "CLK_LOCAL_MEM_FENCE",
            _ => "CLK_GLOBAL_MEM_FENCE",
        };
        let is_one_access = sites[0] == sites[1];
        let alone = match rival.same_group {
            true => "`if (get_local_id(0) == 0)`",
            false => "`if (get_global_id(0) == 0)`",
        };
        let floats = ["float", "double", "half"];
        let is_float = floats.iter().any(|it| sites[0].element.starts_with(it));
        match sites.map(|it| it.action) {
            _ if first.source.calls("async") || rival.source.calls("async") => "an asynchronous copy needs a barrier before it, and wait_group_events after it".into(),
            _ if let Some((axis, count)) = self.surplus().filter(|_| is_one_access) => self.0.launch.guard(axis, count),
            [Action::Update, Action::Update] if is_one_access => {
                let shared = match is_float {
                    true => "give each an element of its own and add those up",
                    false => "use an atomic function such as atomic_add",
                };
                format!("updates get lost: if one work-item is to do this for all, guard it with {alone}; if each has its own part to add, {shared}")
            }
            [Action::Write, Action::Write] if is_one_access => format!("several work-items write different values to one element: check the index, or if one is to write for all, guard it with {alone}"),
            _ if rival.same_group => format!("put a barrier({fence}) between the two (one with other flags will not do); in a loop, one is also needed between a round's last access and the next round's first"),
            _ if first.source.calls("atom") != rival.source.calls("atom") => "an atomic function races with a plain access too, and nothing in a kernel orders different work-groups: let the host or an earlier launch set the value, and read it in a later one".into(),
            _ => "nothing in a kernel orders different work-groups: write to another buffer, or split the kernel into two launches".into(),
        }
    }
}

impl Rule for WorkItemRace {
    fn describe(&self) -> Diagnosis {
        let (launch, first) = (&self.0.launch, &self.0.first);
        let at = first.numbers.at;
        let part = match first.is_single(at) {
            true => "it".into(),
            false => at.to_string(),
        };
        let who = match first.numbers.same_group {
            true => format!("work-items access {part} with no barrier between them"),
            false => format!("work-items of different groups access {part}"),
        };
        let what = format!("has a data race on {}: {who}", first.name());
        let mut diagnosis = self.0.describe(what, |it| {
            let (rival, source) = (&it.numbers, &it.numbers.source);
            let other = rival.item.map_or("another work-item".into(), |it| {
                format!("work-item {}", launch.item(it))
            });
            let group = match rival.same_group {
                true => "the same",
                false => "another",
            };
            format!(
                "{} {}, while {other}, of {group} work-group, {} it by {}",
                it.source.verb(),
                it.part(rival.at),
                source.verb(),
                source.quoted(&launch.kernel, source.site == first.numbers.source.site)
            )
        });
        let rival = &first.numbers.source;
        if rival.site != first.source.site {
            // The rival is often among the other accesses too.
            let twice = rival.excerpt(format!("{} here", rival.verb()));
            diagnosis.excerpts.retain(|it| Some(it) != twice.as_ref());
            let remark = format!("another work-item {} here", rival.verb());
            diagnosis.excerpts.extend(rival.excerpt(remark));
        }
        diagnosis.excerpts.sort_by_key(|it| it.line);
        diagnosis.help(self.advice())
    }

    fn class(&self) -> FaultClass {
        FaultClass::Likely
    }

    fn key(&self) -> u64 {
        self.0.key()
    }
}
