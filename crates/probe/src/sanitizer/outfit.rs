//! Makes a twin's kernel ready for one launch, and reads its report afterwards.

use super::arguments::{Arguments, Setting};
use super::host_block::zeros;
use super::reading::Subject;
use super::shadows::{self, Preparations, Written};
use super::twins::StandIn;
use super::{Stage, fit, take};
use crate::driver::{Driver, Own, address};
use clwhy_api::CallId::*;
use clwhy_api::constants::{CL_ADDRESS_NONE, CL_MEM_READ_ONLY};
use clwhy_api::queries::*;
use clwhy_api::signature::Translation;
use clwhy_api::twin::{Extra, Gap, Given, Kernel, Launch, Memory, Plan, Role, Space};
use clwhy_api::usage::Passed;
use clwhy_channel::kernels::Reach;
use clwhy_model::in_kernel::{Case, Launching};
use clwhy_model::rules::kernels::unchecked_kernel::Reason;
use clwhy_model::{Site, lock};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

pub struct Outfit {
    pub stand_in: StandIn,
    /// The events of the commands that must end first.
    pub preparations: Vec<Own>,
    launch: Launch,
    set_at: Vec<Option<Site>>,
    reach: Reach,
    report: Own,
    accesses: Option<(Own, u64)>,
    /// With the argument that each is for.
    written: Vec<(u32, Arc<Written>)>,
}

pub fn prepare(stage: Stage, launching: &Launching) -> Result<Outfit, Reason> {
    let (driver, device) = (&stage.scope.driver, launching.device.0);
    let build = (stage.sanitizer.programs).build(launching.program.0, device)?;
    if launching.is_faulty {
        return Err(Reason::FaultyLaunch);
    }
    let twin = build.rewritten(stage)?;
    let is_it =
        |it: &Kernel| it.name == *launching.kernel && it.parameters.len() == launching.memory.len();
    let index = twin.kernels.iter().position(is_it).ok_or(Reason::Missing)?;
    let described = &twin.kernels[index];

    let arguments = lock(&stage.sanitizer.kernels).get(&stage.words[1]).cloned();
    let arguments = arguments.unwrap_or_default();
    let launch = describe(stage, launching, described, &arguments);
    let kept = take(&stage.sanitizer.stand_ins, stage.words[1]);
    let stand_in = build.stand_in(stage, index, &launch, kept)?;
    let kernel = &stand_in.kernel;
    for index in 0..described.parameters.len() {
        let setting = arguments.get(index).ok_or(Reason::FaultyLaunch)?;
        (setting.apply(driver, kernel.handle, index)).map_err(Reason::Refused)?;
    }
    (arguments.apply_exec_info(driver, kernel.handle)).map_err(Reason::Refused)?;
    fit::check(driver, device, [stage.words[1], kernel.handle], &launch)?;

    let plan = described.plan(&launch, twin.deep);
    let spare = lock(&build.spare_reports).pop();
    let report = spare.or_else(|| zeros(driver, twin.report_bytes() as u64));
    let mut outfit = Outfit {
        stand_in,
        preparations: Vec::new(),
        reach: reach(described, &launch, &plan),
        launch,
        set_at: arguments.sites(),
        report: report.ok_or(Reason::NoMemory)?,
        accesses: None,
        written: Vec::new(),
    };
    if twin.deep {
        outfit.add_shadows(stage, launching, described, &plan)?;
    }
    outfit.set_extras(driver, described.parameters.len(), &plan)?;
    Ok(outfit)
}

fn describe(stage: Stage, launching: &Launching, kernel: &Kernel, set: &Arguments) -> Launch {
    let (driver, numbers) = (&stage.scope.driver, &launching.numbers);
    let given = |index: usize| {
        let (setting, memory) = (set.get(index)?, launching.memory[index].as_ref());
        Some(match (kernel.parameters[index].role, setting) {
            (Role::Pointer(Space::Local), Setting::Size(size)) => Given::Local { size: *size },
            (Role::Pointer(_), _) if setting.is_null() => Given::Null,
            (Role::Pointer(_), _) => {
                let memory = memory.filter(|it| it.size > 0)?;
                Given::Memory(Memory {
                    size: memory.size,
                    before: memory.start,
                    read_only: memory.flags & CL_MEM_READ_ONLY != 0
                        || stage.scope.is_read_only_block(memory.storage.0),
                    root: memory.storage.0,
                    origin: memory.offset,
                })
            }
            (Role::Value, Setting::Value(bytes)) => Given::Number(match bytes[..] {
                [byte] => byte.into(),
                [a, b] => u16::from_ne_bytes([a, b]).into(),
                [a, b, c, d] => u32::from_ne_bytes([a, b, c, d]).into(),
                _ => u64::from_ne_bytes(bytes[..].try_into().ok()?),
            }),
            (Role::Image, _) => Given::Image {
                data_type: memory?.image?.format[1],
                width: memory?.image?.extent[0],
            },
            (Role::Sampler, Setting::Value(bytes))
                if numbers.arguments[index] == Passed::Memory =>
            {
                let sampler = u64::from_ne_bytes(bytes[..].try_into().ok()?);
                let ask = |name: u32| driver.number(clGetSamplerInfo, &[sampler, name.into()]);
                Given::Sampler {
                    normalized: ask(CL_SAMPLER_NORMALIZED_COORDS)? != 0,
                    unaddressed: ask(CL_SAMPLER_ADDRESSING_MODE)? == u64::from(CL_ADDRESS_NONE),
                }
            }
            _ => return None,
        })
    };
    let indices = 0..kernel.parameters.len();
    // A rehearsal may have chosen the group size.
    let mut local = [1; 3];
    let sizes = match stage.call.id {
        clEnqueueTask => vec![1],
        _ => stage.check.words_at(stage.words[5], numbers.dimensions),
    };
    local
        .iter_mut()
        .zip(&sizes)
        .for_each(|(to, from)| *to = *from);
    Launch {
        arguments: indices
            .map(|it| given(it).unwrap_or(Given::Other))
            .collect(),
        offset: numbers.offset,
        global: numbers.global,
        local: (!sizes.is_empty()).then_some(local),
        shadow_limit: match stage.sanitizer.deep {
            true => shadows::limit(driver, launching.device.0),
            false => 0,
        },
    }
}

fn reach(kernel: &Kernel, launch: &Launch, plan: &Plan) -> Reach {
    let mut given = kernel.parameters.iter().zip(&launch.arguments);
    Reach::Checked {
        accesses: kernel.checked,
        gaps: kernel.unchecked.clone(),
        is_too_large: !plan.unwatched.is_empty(),
        has_unknown_memory: given
            .any(|(it, given)| matches!((it.role, given), (Role::Pointer(_), Given::Other))),
    }
}

fn read_file(unit: &Translation, file: &str) -> Option<Vec<u8>> {
    std::fs::read(Path::new(OsStr::from_bytes(&unit.folder)).join(file)).ok()
}

impl Outfit {
    pub fn reach(&self) -> Reach {
        self.reach.clone()
    }

    fn add_shadows(
        &mut self,
        stage: Stage,
        launching: &Launching,
        kernel: &Kernel,
        plan: &Plan,
    ) -> Result<(), Reason> {
        let shadows = &stage.scope.shadows;
        let mut before = Preparations {
            driver: &stage.scope.driver,
            launching,
            queue: stage.words[0],
            events: Vec::new(),
        };
        let accesses = shadows.take_accesses(plan.shadow_bytes, &mut before);
        self.accesses = Some(accesses.ok_or(Reason::NoMemory)?);
        let hides_writes =
            |gap: &Gap| !matches!(gap, Gap::TangledBarrier | Gap::OwnSynchronization);
        // The program may yet write the memory before it lets a gated launch start.
        let is_blind = kernel.unchecked.iter().any(|(gap, _)| hides_writes(gap))
            || stage.scope.readbacks.has_gates();
        for (argument, memory) in (0..).zip(&launching.memory) {
            match memory.as_ref().filter(|it| it.size > 0) {
                Some(memory) if is_blind => shadows.give_up_on(memory),
                Some(memory) => {
                    let written = shadows.written(memory, &mut before);
                    self.written.extend(written.map(|it| (argument, it)));
                }
                None => {}
            }
        }
        self.preparations = before.events;
        Ok(())
    }

    fn set_extras(&self, driver: &Driver, first: usize, plan: &Plan) -> Result<(), Reason> {
        for (index, extra) in (first as u64..).zip(&plan.extras) {
            let word = match *extra {
                Extra::Word(word) => word,
                Extra::Report => self.report.handle,
                Extra::Shadow => self.accesses.as_ref().map_or(0, |it| it.0.handle),
                Extra::Written { argument } => {
                    let written = self.written.iter().find(|it| it.0 == argument);
                    written.map_or(0, |it| it.1.buffer.handle)
                }
            };
            let arguments = [self.stand_in.kernel.handle, index, 8, address(&word)];
            (driver.run(clSetKernelArg, &arguments)).map_err(Reason::Refused)?;
        }
        Ok(())
    }

    /// The driver has accepted the launch.
    pub fn conclude(self, stage: Stage, launching: Launching) -> Option<Subject> {
        let (process, [queue, kernel, ..]) = (stage.process, *stage.words);
        let (build, index) = (self.stand_in.build.clone(), self.stand_in.index);
        let _other = lock(&stage.sanitizer.stand_ins).insert(kernel, self.stand_in);
        (stage.check).note_checked_inside(self.written.iter().map(|it| it.0));
        if let Some(accesses) = self.accesses.filter(|_| launching.in_order) {
            stage.scope.shadows.keep_accesses(queue, accesses);
        }
        let (size, spares) = (build.twin()?.report_bytes(), build.spare_reports.clone());
        let judge = move |report: &[u8]| {
            process.board.launches.note_checked();
            let Some(twin) = build.twin().filter(|_| report[..4] != [0; 4]) else {
                return true;
            };
            let case = Case {
                launching: &launching,
                launch: &self.launch,
                twin,
                kernel: &twin.kernels[index],
                units: &build.recipe.units,
                set_at: &self.set_at,
                read_file,
            };
            process.report_accepted(case.explain(report));
            false
        };
        Some(Subject {
            buffer: self.report,
            size: size as u64,
            judge: Box::new(judge),
            spares: Some(spares),
        })
    }
}
