//! A launch, together with the instrumented form of its kernel.

use super::builds::InstrumentedBuild;
use super::summary::Summary;
use super::watch;
use super::{Stage, programs};
use clwhy_channel::kernels::Reach;
use clwhy_launch::Launch;
use clwhy_launch::instrumented::{
    BoundArgument, InstrumentedKernel, InstrumentedProgram, Proved, Role,
};
use clwhy_model::in_kernel::{self, EarlierWrite, Launching};
use clwhy_model::lock;
use clwhy_model::rules::kernels::unchecked_kernel::Reason;
use std::sync::Arc;

/// Of one program.
const MOST_PROOFS: usize = 4096;

#[derive(Clone)]
pub struct CheckableLaunch {
    pub call: Arc<Launching>,
    pub build: Arc<InstrumentedBuild>,
    pub program: Arc<InstrumentedProgram>,
    /// Among the program's kernels.
    pub index: usize,
    /// Among the launches of kernels of this name, from 1.
    pub number: u64,
    /// The position of the work-item that is watched.
    pub watched: Option<u64>,
    /// By argument, where values are checked.
    pub writes: Vec<Arc<[EarlierWrite]>>,
}

impl CheckableLaunch {
    pub fn of(stage: Stage, call: &Arc<Launching>, number: u64) -> Result<Self, Reason> {
        let build = programs::of_launch(stage, call)?;
        if let Some(function) = &call.changed_by {
            return Err(Reason::Unfollowed(function.to_string()));
        }
        if call.is_faulty {
            return Err(Reason::FaultyLaunch);
        }
        let (program, launch) = (build.rewritten(stage)?, &call.launch);
        let is_it = |it: &InstrumentedKernel| {
            it.name == *launch.kernel
                && it.parameters.len() == launch.arguments.len() + it.parts.len()
        };
        let index = program
            .kernels
            .iter()
            .position(is_it)
            .ok_or(Reason::Missing)?;
        let call = &match &program.kernels[index] {
            _ if call.il.is_none() => call.clone(),
            it => {
                Arc::new(in_kernel::with_parts(stage.check, call, it).ok_or(Reason::FaultyLaunch)?)
            }
        };
        let may_write = |argument: usize| program.kernels[index].parameters[argument].written;
        let writes = program
            .checks
            .values
            .then(|| stage.context.writes.add_launch(call, number, may_write));
        let watch = stage.watch(number);
        let watched = watch.and_then(|it| watch::position(it, launch));
        if let (Some(watch), None) = (watch, watched) {
            watch::tell(
                stage.process,
                watch,
                launch,
                number,
                vec![watch::absence(launch)],
            );
        }
        Ok(Self {
            call: call.clone(),
            build,
            index,
            number,
            watched,
            writes: writes.unwrap_or_default(),
            program,
        })
    }

    pub fn kernel(&self) -> &InstrumentedKernel {
        &self.program.kernels[self.index]
    }

    pub fn summary(&self, stage: Stage) -> Summary {
        stage.summary_of(self.build.identity, self.launch().kernel.clone())
    }

    pub fn proved(&self) -> Arc<Proved> {
        let (kernel, launch) = (self.kernel(), self.launch());
        let (key, known) = (
            (self.index, kernel.key_of_proof(launch)),
            &self.build.proofs,
        );
        let found = lock(known).get(&key).cloned();
        found.unwrap_or_else(|| {
            let (proved, mut known) = (
                Arc::new(kernel.prove(launch, self.program.checks.deep)),
                lock(known),
            );
            if known.len() >= MOST_PROOFS {
                known.clear();
            }
            known.entry(key).or_insert(proved).clone()
        })
    }

    pub fn launch(&self) -> &Launch {
        &self.call.launch
    }

    /// `is_too_large` if some buffer has no shadow.
    pub fn reach(&self, is_too_large: bool) -> Reach {
        let kernel = self.kernel();
        let mut given = kernel.bound_arguments(self.launch());
        Reach::Checked {
            accesses: kernel.checked,
            gaps: kernel.unchecked.clone(),
            is_too_large,
            has_unknown_memory: given.any(|(it, given)| {
                matches!((it.role, given), (Role::Pointer(_), BoundArgument::Other))
            }),
        }
    }
}
