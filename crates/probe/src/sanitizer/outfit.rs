//! Makes a twin's kernel ready for one launch, and reads its report afterwards.

use super::Stage;
use super::arguments::{Arguments, Setting};
use super::calls::{Driver, Own, address};
use super::readback::{Judge, Readback};
use super::shadows::{self, Preparations, Written};
use super::twins::Build;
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
    pub kernel: Own,
    /// The events of the commands that must end first.
    pub preparations: Vec<Own>,
    build: Arc<Build>,
    /// Among the twin's kernels.
    index: usize,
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
    let kernel = build.kernel(driver, twin, &described.name)?;

    let arguments = lock(&stage.sanitizer.kernels).get(&stage.words[1]).cloned();
    let arguments = arguments.unwrap_or_default();
    let launch = describe(stage, launching, described, &arguments);
    for index in 0..described.parameters.len() {
        let setting = arguments.get(index).ok_or(Reason::FaultyLaunch)?;
        (setting.apply(driver, kernel.handle, index)).map_err(Reason::Refused)?;
    }
    (arguments.apply_exec_info(driver, kernel.handle)).map_err(Reason::Refused)?;
    fits(driver, device, [stage.words[1], kernel.handle], &launch)?;

    let plan = described.plan(&launch, twin.deep);
    let spare = lock(&build.spare_reports).pop();
    let report = spare.or_else(|| driver.zeros(twin.report_bytes() as u64));
    let mut outfit = Outfit {
        kernel,
        preparations: Vec::new(),
        build: build.clone(),
        index,
        launch,
        set_at: arguments.sites(),
        reach: Reach::Checked {
            accesses: described.checked,
            gaps: described.unchecked.clone(),
            is_too_large: !plan.unwatched.is_empty(),
        },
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
            (Role::Image, _) => Given::Image {
                data_type: memory?.image?.format[1],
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

/// Some drivers do not refuse what is too large, but abort. NVIDIA's runs larger groups than it
/// states, so a stated size counts only where the original's is larger.
fn fits(driver: &Driver, device: u64, kernels: [u64; 2], launch: &Launch) -> Result<(), Reason> {
    let ask = |name: u32| {
        let ask = |kernel| driver.number(clGetKernelWorkGroupInfo, &[kernel, device, name.into()]);
        kernels.map(|kernel| ask(kernel).unwrap_or_default())
    };
    let group = launch.local.iter().flatten().product();
    let [original, limit] = ask(CL_KERNEL_WORK_GROUP_SIZE);
    if limit < original.min(group) {
        return Err(Reason::GroupSize { group, limit });
    }
    let [original, needed] = ask(CL_KERNEL_LOCAL_MEM_SIZE);
    match driver.device_number(device, CL_DEVICE_LOCAL_MEM_SIZE) {
        Some(limit) if needed > limit.max(original) => Err(Reason::LocalMemory { needed, limit }),
        _ => Ok(()),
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
            let arguments = [self.kernel.handle, index, 8, address(&word)];
            (driver.run(clSetKernelArg, &arguments)).map_err(Reason::Refused)?;
        }
        Ok(())
    }

    /// The driver has accepted the launch, whose event this is.
    pub fn conclude(self, stage: Stage, launching: Launching, event: Own) -> Option<Readback> {
        let (process, queue) = (stage.process, stage.words[0]);
        let (build, index, launch, set_at) = (self.build, self.index, self.launch, self.set_at);
        (stage.check).note_checked_inside(self.written.iter().map(|it| it.0));
        if let Some(accesses) = self.accesses.filter(|_| launching.in_order) {
            stage.scope.shadows.keep_accesses(queue, accesses);
        }
        let size = build.twin()?.report_bytes();
        let judge: Judge = Box::new(move |report, buffer| {
            process.board.launches.note_checked();
            match build.twin().filter(|_| report[..4] != [0; 4]) {
                None => lock(&build.spare_reports).push(buffer),
                Some(twin) => process.report_accepted(
                    Case {
                        launching: &launching,
                        launch: &launch,
                        twin,
                        kernel: &twin.kernels[index],
                        units: &build.recipe.units,
                        set_at: &set_at,
                        read_file,
                    }
                    .explain(report),
                ),
            }
        });
        let driver = &stage.scope.driver;
        Readback::begin(driver, queue, event, (self.report, size), &[], judge)
    }
}
