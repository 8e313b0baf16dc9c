//! Reads kernels' memory from their source: when a probe asks, and after a crash.

use super::sources::{BuildSource, Worker};
use clwhy_channel::{Reply, Request};
use clwhy_launch::footprint::Unread;
use clwhy_model::rules::launch::kernel_stack::{self, KernelStack};
use clwhy_model::{Fault, FindingId, Site, StackId};
use std::collections::VecDeque;
use std::sync::Arc;

/// Most runs have none, and start no thread.
#[derive(Default)]
pub struct Questions(Option<Worker<(Arc<BuildSource>, Request)>>);

impl Questions {
    pub fn ask(&mut self, source: Option<&Arc<BuildSource>>, request: Request) {
        let Some(source) = source else {
            return request.reply(&Reply::Footprints(Err(Unread::NoSource)), None);
        };
        let worker = self.0.get_or_insert_with(|| {
            Worker::<(Arc<BuildSource>, Request)>::start(|front_end, jobs| {
                for (source, request) in jobs {
                    request.reply(&Reply::Footprints(source.footprints(front_end)), None);
                }
            })
        });
        worker.add((source.clone(), request));
    }
}

/// The latest launches that differ, on a driver that keeps private memory on a stack. A kernel
/// that overflows it does so at its first launch, so older ones do not matter.
#[derive(Default)]
pub struct Launches(VecDeque<StackCheck>);

struct StackCheck {
    id: FindingId,
    site: Site,
    fault: KernelStack,
    sources: Vec<Arc<BuildSource>>,
}

impl Launches {
    const MOST: usize = 32;

    pub fn note(
        &mut self,
        id: FindingId,
        site: Site,
        fault: KernelStack,
        source: impl Fn(u64) -> Option<Arc<BuildSource>>,
    ) {
        let sources = fault.builds.iter().copied().filter_map(source).collect();
        self.0.truncate(Self::MOST - 1);
        self.0.push_front(StackCheck {
            id,
            site,
            fault,
            sources,
        });
    }

    /// Among the launches that were made with these stacks. It runs clang.
    pub fn overflow(&self, stacks: &[StackId]) -> Option<(FindingId, Site, Fault)> {
        let front_end = crate::front_end::cached();
        let mut unfinished = self.0.iter().filter(|it| stacks.contains(&it.site.stack));
        unfinished.find_map(|launch| {
            let kernels = (launch.sources.iter())
                .flat_map(|source| source.footprints(front_end.as_ref()).unwrap_or_default());
            let fault = kernel_stack::check_after_crash(&launch.fault, kernels).err()?;
            Some((launch.id, launch.site, fault.into()))
        })
    }
}
