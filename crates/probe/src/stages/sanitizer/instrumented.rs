//! Makes an instrumented kernel ready for one launch, and reads its report afterwards.

use super::arguments::Setting;
use super::builds::Instance;
use super::builds::agreement::RunMode;
use super::builds::fit;
use super::description::Description;
use super::host_block::zeros;
use super::preparations::Preparations;
use super::readback::{ReadRequest, Verdict};
use super::shadows::WrittenMarks;
use super::{Stage, take};
use crate::runtime::driver::{Driver, Own};
use clwhy_channel::kernels::Reach;
use clwhy_launch::instrumented::{self, ArgumentPlan, Extra, Gap};
use clwhy_model::in_kernel;
use clwhy_model::in_kernel::{Case, Launching};
use clwhy_model::lock;
use clwhy_model::rules::kernels::unchecked_kernel::Reason;
use clwhy_model::rules::kernels::unwritten_output::Writer;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub struct InstrumentedLaunch {
    pub launch: Arc<Description>,
    pub instance: Instance,
    plan: ArgumentPlan,
    accesses: Option<(Own, u64)>,
    /// With the argument that each is for.
    written: Vec<(u32, Arc<WrittenMarks>)>,
}

impl InstrumentedLaunch {
    /// For a launch that proves these sites.
    pub fn new(stage: Stage, launch: Description, proved: BTreeSet<u32>) -> Result<Self, Reason> {
        let kept = take(&stage.sanitizer.instances, stage.words[1]);
        let instance =
            (launch.build).instance(stage, launch.index, (&launch.numbers, proved), kept)?;
        Ok(Self {
            plan: launch
                .kernel()
                .plan(&launch.numbers, launch.instrumented.deep),
            launch: launch.into(),
            instance,
            accesses: None,
            written: Vec::new(),
        })
    }

    pub fn add_shadows(&mut self, stage: Stage, before: &mut Preparations) -> Result<(), Reason> {
        if !self.launch.instrumented.deep {
            return Ok(());
        }
        let (shadows, kernel, launching) = (
            &stage.context.shadows,
            self.launch.kernel(),
            before.launching,
        );
        let accesses = shadows.take_accesses(self.plan.shadow_bytes, before);
        self.accesses = Some(accesses.ok_or(Reason::NoMemory)?);
        let group = self.launch.numbers.local.map(|it| it.iter().product());
        let hides_writes =
            |gap: &Gap| !matches!(gap, Gap::TangledBarrier | Gap::OwnSynchronization);
        // The program may yet write the memory before it lets a gated launch start.
        let is_blind = kernel.unchecked.iter().any(|(gap, _)| hides_writes(gap))
            || stage.context.readbacks.has_gates();
        for ((argument, memory), parameter) in (0..).zip(&launching.memory).zip(&kernel.parameters)
        {
            match memory.as_ref().filter(|it| it.size > 0) {
                Some(memory) if is_blind => shadows.give_up_on(memory),
                Some(memory) if let Some(written) = shadows.written(memory, before) => {
                    if parameter.written {
                        *lock(&written.writer) = Some(Writer::new(launching, group, parameter));
                    }
                    self.written.push((argument, written));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// With `copies` it runs on those, in place of the arguments of their indices. Gives the report.
    pub fn set_arguments(
        &self,
        stage: Stage,
        device: u64,
        copies: Option<&BTreeMap<usize, Setting>>,
    ) -> Result<Own, Reason> {
        let (driver, launch, kernel) = (
            &stage.context.driver,
            &self.launch,
            self.instance.kernel.handle,
        );
        let count = launch.kernel().parameters.len();
        for index in 0..count {
            let copy = copies.and_then(|it| it.get(&index));
            let setting = copy
                .or(launch.arguments.get(index))
                .ok_or(Reason::FaultyLaunch)?;
            (setting.apply(driver, kernel, index)).map_err(Reason::Refused)?;
        }
        (launch.arguments.apply_exec_info(driver, kernel)).map_err(Reason::Refused)?;
        fit::check(driver, device, [stage.words[1], kernel], &launch.numbers)?;

        let spare = lock(&launch.build.spare_reports).pop();
        let report = spare.or_else(|| zeros(driver, launch.instrumented.report_bytes() as u64));
        let report = report.ok_or(Reason::NoMemory)?;
        self.set_extras(driver, count, &report, copies.is_some())?;
        Ok(report)
    }

    fn set_extras(
        &self,
        driver: &Driver,
        first: usize,
        report: &Own,
        on_copies: bool,
    ) -> Result<(), Reason> {
        for (index, extra) in (first..).zip(&self.plan.extras) {
            let word = match *extra {
                Extra::Word(word) => word,
                Extra::Report => report.handle,
                Extra::OnCopies => on_copies.into(),
                Extra::Shadow => self.accesses.as_ref().map_or(0, |it| it.0.handle),
                Extra::Written { argument } => {
                    let written = self.written.iter().find(|it| it.0 == argument);
                    written.map_or(0, |it| it.1.buffer.handle)
                }
            };
            let kernel = self.instance.kernel.handle;
            (Setting::word(word).apply(driver, kernel, index)).map_err(Reason::Refused)?;
        }
        Ok(())
    }

    /// The driver has accepted the instrumented kernel's launch, which will fill this report.
    pub fn await_report(
        &self,
        stage: Stage,
        launching: &Arc<Launching>,
        report: Own,
    ) -> ReadRequest {
        let (launch, launching, built) = (
            self.launch.clone(),
            launching.clone(),
            self.instance.built.clone(),
        );
        let (summary, context) = (stage.summary(&launching), Arc::downgrade(stage.context));
        let reach = launch.reach(!self.plan.unwatched.is_empty());
        summary.process.shared.launches.note_begun();
        summary.tell(Reach::Begun);
        in_kernel::note_checked_inside(stage.check, self.written.iter().map(|it| it.0));
        let judge = move |report: &[u8]| {
            if instrumented::has_strayed(report) {
                built.agreement.settle(RunMode::Never);
                context.upgrade().inspect(|it| it.shadows.give_up_on_all());
                summary.process.shared.launches.note_given_up();
                summary.tell_unchecked(launching.site, Reason::Uncontained, 0);
            } else {
                summary.process.shared.launches.note_checked();
                summary.tell(reach.clone());
            }
            if instrumented::is_blank(report) {
                return Verdict::Clean;
            }
            let case = Case {
                launching: &launching,
                launch: &launch.numbers,
                instrumented: &launch.instrumented,
                kernel: launch.kernel(),
                units: &launch.build.recipe.units,
                set_at: &launch.arguments.sites(),
                read_file: |_, path| std::fs::read(path).ok(),
            };
            let faults = launch.instrumented.faults(report, &launch.numbers);
            let is_dangerous = faults.iter().any(|it| it.wrong.is_dangerous());
            crate::runtime::report_accepted(summary.process, case.explain(faults));
            if is_dangerous {
                Verdict::Dangerous
            } else {
                Verdict::Faulty
            }
        };
        ReadRequest {
            spares: Some(self.launch.build.spare_reports.clone()),
            instrumented: Some(self.instance.built.number),
            ..ReadRequest::new(
                report,
                self.launch.instrumented.report_bytes() as u64,
                judge,
            )
        }
    }

    /// What a skipped write leaves unwritten follows from that fault, and is not reported.
    pub fn forget_writers(&self) {
        (self.written.iter()).for_each(|(_, it)| *lock(&it.writer) = None);
    }

    /// Keeps what the next launch can use.
    pub fn keep_for_reuse(self, stage: Stage, in_order: bool) {
        let [queue, kernel, ..] = *stage.words;
        let _other = lock(&stage.sanitizer.instances).insert(kernel, self.instance);
        if let Some(accesses) = self.accesses.filter(|_| in_order) {
            stage.context.shadows.keep_accesses(queue, accesses);
        }
    }
}
