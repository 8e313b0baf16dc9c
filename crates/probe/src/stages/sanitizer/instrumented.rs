//! Makes an instrumented kernel ready for one launch, and reads its report afterwards.

use super::builds::Instance;
use super::builds::agreement::RunMode;
use super::checkable::CheckableLaunch;
use super::host_block::zeros;
use super::preparations::Preparations;
use super::readback::{ReadRequest, Verdict};
use super::shadows::WrittenMarks;
use super::{Stage, arguments, shadows, take, watch};
use crate::runtime::driver::Owned;
use clwhy_api::Handle;
use clwhy_channel::kernels::Reach;
use clwhy_launch::Passed;
use clwhy_launch::instrumented::{self, ArgumentPlan, Extra, Proved, WhyUnchecked};
use clwhy_model::rules::kernels::report::LaunchReport;
use clwhy_model::rules::kernels::unchecked_kernel::Reason;
use clwhy_model::rules::kernels::unwritten_output::Writer;
use clwhy_model::{in_kernel, lock};
use std::collections::BTreeMap;
use std::sync::Arc;

pub struct InstrumentedLaunch {
    pub subject: CheckableLaunch,
    pub instance: Instance,
    plan: ArgumentPlan,
    accesses: Option<(Owned, u64)>,
    /// With the argument that each is for.
    written: Vec<(u32, Arc<WrittenMarks>)>,
}

impl InstrumentedLaunch {
    pub fn new(stage: Stage, subject: CheckableLaunch, proved: &Proved) -> Result<Self, Reason> {
        let kept = take(&stage.sanitizer.instances, stage.kernel());
        let launch = subject.launch();
        let instance =
            (subject.build).instance(stage, subject.index, &launch.range, &proved.sites, kept)?;
        let limit = || shadows::limit(stage.driver(), subject.call.device);
        let limit = subject.program.checks.deep.then(limit);
        Ok(Self {
            plan: subject.kernel().plan(launch, proved, limit),
            subject,
            instance,
            accesses: None,
            written: Vec::new(),
        })
    }

    pub fn add_shadows(&mut self, stage: Stage, before: &mut Preparations) -> Result<(), Reason> {
        if !self.subject.program.checks.deep {
            return Ok(());
        }
        let (shadows, launching) = (&stage.context.shadows, before.launching);
        let kernel = self.subject.kernel();
        if self.plan.shadow_bytes > 0 {
            let accesses = shadows.take_accesses(self.plan.shadow_bytes, before);
            self.accesses = Some(accesses.ok_or(Reason::NoMemory)?);
        }
        let hides_writes = |gap: &WhyUnchecked| {
            !matches!(
                gap,
                WhyUnchecked::TangledBarrier | WhyUnchecked::OwnSynchronization
            )
        };
        // The program may yet write the memory before it lets a gated launch start.
        let is_blind = kernel.unchecked.iter().any(|(gap, _)| hides_writes(gap))
            || stage.context.readbacks.has_gates();
        for ((argument, memory), parameter) in (0..).zip(&launching.memory).zip(&kernel.parameters)
        {
            match memory.as_ref().filter(|it| it.size > 0) {
                Some(memory) if is_blind => shadows.give_up_on(memory),
                Some(memory) if let Some(written) = shadows.written(memory, before) => {
                    if parameter.written {
                        *lock(&written.writer) = Some(Writer::new(launching, parameter));
                    }
                    self.written.push((argument, written));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Like [`Self::set_arguments`], with a report of its own, which it gives.
    pub fn set_with_report(
        &self,
        stage: Stage,
        copies: Option<&BTreeMap<usize, Passed>>,
    ) -> Result<Owned, Reason> {
        let spare = lock(&self.subject.build.spare_reports).pop();
        let report = spare.or_else(|| zeros(stage.driver(), self.report_bytes()));
        let report = report.ok_or(Reason::NoMemory)?;
        self.set_arguments(stage, copies, (report.handle, 0))?;
        Ok(report)
    }

    pub fn report_bytes(&self) -> u64 {
        self.subject.program.report_bytes() as u64
    }

    /// With `copies` it runs on those, in place of the arguments of their indices. Its report begins
    /// at `start` in the buffer.
    pub fn set_arguments(
        &self,
        stage: Stage,
        copies: Option<&BTreeMap<usize, Passed>>,
        (report, start): (Handle, u64),
    ) -> Result<(), Reason> {
        let (driver, kernel) = (stage.driver(), self.instance.kernel.handle);
        let (subject, launch) = (&self.subject, self.subject.launch());
        for (index, argument) in launch.arguments.iter().enumerate() {
            let copy = copies.and_then(|it| it.get(&index));
            arguments::set(driver, kernel, index, copy.unwrap_or(&argument.passed))?;
        }
        arguments::set_exec_info(driver, kernel, launch)?;
        self.instance
            .check_fit(stage, subject.call.device, launch)?;
        let mut earlier = self.instance.extras.take();
        for (index, extra) in self.plan.extras.iter().enumerate() {
            let word = match *extra {
                Extra::Word(_) if earlier.get(index) == Some(extra) => continue,
                Extra::Word(word) => word,
                Extra::Report => report.0,
                Extra::Mode => start + u64::from(copies.is_some()),
                Extra::Followed => subject.watched.unwrap_or(u64::MAX),
                Extra::Shadow => self.accesses.as_ref().map_or(0, |it| it.0.handle.0),
                Extra::Written { argument } => {
                    let written = self.written.iter().find(|it| it.0 == argument);
                    written.map_or(0, |it| it.1.buffer.handle.0)
                }
            };
            arguments::set(
                driver,
                kernel,
                launch.arguments.len() + index,
                &Passed::word(word),
            )?;
        }
        earlier.clone_from(&self.plan.extras);
        self.instance.extras.replace(earlier);
        Ok(())
    }

    /// The driver has accepted the instrumented kernel's launch, which will fill this report.
    pub fn await_report(&self, stage: Stage, report: Owned) -> ReadRequest {
        ReadRequest {
            spares: Some(self.subject.build.spare_reports.clone()),
            instrumented: Some(self.instance.built.number),
            launches: 1,
            ..ReadRequest::new(report, self.report_bytes(), self.begin(stage))
        }
    }

    /// The driver has accepted the instrumented kernel's launch. Gives what judges its report.
    pub fn begin(&self, stage: Stage) -> impl Fn(&[u8]) -> Verdict + Send + Sync + use<> {
        let (subject, built) = (self.subject.clone(), self.instance.built.clone());
        let (summary, context) = (subject.summary(stage), Arc::downgrade(stage.context));
        let sanitizer = stage.sanitizer;
        let reach = subject.reach(!self.plan.unwatched.is_empty());
        summary.process.shared.launches.note_begun();
        summary.tell(&Reach::Begun);
        in_kernel::note_checked_inside(stage.check, self.written.iter().map(|it| it.0));
        move |report: &[u8]| {
            if instrumented::has_strayed(report) {
                built.agreement.settle(RunMode::Never);
                context.upgrade().inspect(|it| it.shadows.give_up_on_all());
                summary.process.shared.launches.note_given_up();
                summary.tell_unchecked(subject.call.site, Reason::Uncontained, 0);
            } else {
                summary.process.shared.launches.note_checked();
                summary.tell(&reach);
            }
            if instrumented::is_blank(report) && subject.watched.is_none() {
                return Verdict::Clean;
            }
            let entries = subject.program.faults(report, &subject.launch().range);
            let read = LaunchReport {
                number: subject.number,
                was_stuck: instrumented::was_stuck(report),
                writes: &subject.writes,
                entries: &entries,
                launching: &subject.call,
                instrumented: &subject.program,
                kernel: subject.kernel(),
                units: &subject.build.recipe.units,
                read_file: clwhy_launch::program::read_source,
            };
            if let Some(watch) = subject.watched.and(sanitizer.settings.watch.as_ref()) {
                watch::tell(
                    summary.process,
                    watch,
                    subject.launch(),
                    subject.number,
                    in_kernel::trail(&read, report),
                );
            }
            (sanitizer.spread).report(&summary, &read.kernel.name, in_kernel::explain(&read));
            match entries.iter().any(|it| it.wrong.is_dangerous()) {
                true => Verdict::Dangerous,
                false if entries.is_empty() && !read.was_stuck => Verdict::Harmless,
                false => Verdict::Faulty,
            }
        }
    }

    /// What a skipped write leaves unwritten follows from that fault, and is not reported.
    pub fn forget_writers(&self) {
        (self.written.iter()).for_each(|(_, it)| *lock(&it.writer) = None);
    }

    /// Keeps what the next launch can use.
    pub fn keep_for_reuse(self, stage: Stage) {
        let (queue, kernel) = (stage.queue(), stage.kernel());
        let _other = lock(&stage.sanitizer.instances).insert(kernel, self.instance);
        if let Some(accesses) = self.accesses.filter(|_| self.subject.call.in_order) {
            stage.context.shadows.keep_accesses(queue, accesses);
        }
    }
}
