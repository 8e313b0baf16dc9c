//! Gets a program's twin from the clwhy process, and has the driver build it.

use super::Stage;
use super::fit;
use super::reading::Spares;
use super::tailoring::Tailorings;
use crate::driver::{Driver, Own, address, list, terminated};
use clwhy_api::CallId::{self, *};
use clwhy_api::queries::*;
use clwhy_api::twin::{Answer, Kernel, Launch, Request, Rewritten, Source, Twin};
use clwhy_channel::kernels::Recipe;
use clwhy_model::lock;
use clwhy_model::rules::kernels::unchecked_kernel::{Reason, complaint};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, OnceLock};

/// Each answer can uncover other conditionals, and so raise another question.
const MOST_QUESTIONS: usize = 8;

/// One build of one of the program's programs, for one device.
pub struct Build {
    pub recipe: Recipe,
    /// The same for the same source and options, in any process.
    pub identity: u64,
    device: u64,
    rewritten: OnceLock<Result<Twin, Reason>>,
    /// By the most registers that a work-item may have.
    editions: Mutex<FxHashMap<Option<u64>, Arc<Edition>>>,
    pub spare_reports: Spares,
}

/// What the driver has built of a twin with the same options.
#[derive(Default)]
struct Edition {
    whole: OnceLock<Result<Arc<Own>, Reason>>,
    tailorings: Tailorings,
}

/// The kernel of a twin that runs in the place of one of the program's.
pub struct StandIn {
    pub kernel: Own,
    program: Arc<Own>,
    pub build: Arc<Build>,
    /// Among the twin's kernels.
    pub index: usize,
}

impl Build {
    pub fn new(device: u64, recipe: Recipe) -> Arc<Self> {
        Arc::new(Self {
            identity: FxBuildHasher.hash_one(&recipe),
            recipe,
            device,
            rewritten: OnceLock::new(),
            editions: Mutex::default(),
            spare_reports: Spares::default(),
        })
    }

    pub fn rewritten(&self, stage: Stage) -> Result<&Twin, Reason> {
        let twin = self.rewritten.get_or_init(|| self.rewrite(stage));
        twin.as_ref().map_err(Reason::clone)
    }

    /// Once it has been asked for.
    pub fn twin(&self) -> Option<&Twin> {
        self.rewritten.get()?.as_ref().ok()
    }

    fn rewrite(&self, stage: Stage) -> Result<Twin, Reason> {
        let known = || lock(&stage.scope.answers);
        let mut request = Request {
            units: self.recipe.units.clone(),
            deep: stage.sanitizer.deep,
            answers: known().get(&self.device).cloned().unwrap_or_default(),
        };
        for _ in 0..=MOST_QUESTIONS {
            let question = match stage.process.link.rewrite(&request)? {
                Rewritten::Twin(twin) => return Ok(twin),
                Rewritten::Question(question) => question,
            };
            let driver = &stage.scope.driver;
            let program = self.compile(driver, clBuildProgram, &question.program)?;
            let names = [program.handle, CL_PROGRAM_KERNEL_NAMES.into()];
            let answer = Answer {
                question,
                kernel_names: driver.text(clGetProgramInfo, &names),
            };
            known().entry(self.device).or_default().push(answer.clone());
            request.answers.push(answer);
        }
        let why = "its conditionals on the vendor's macros are nested too deeply";
        Err(Reason::Rejected(why.into()))
    }

    /// For the twin's kernel of this index. The one that was `kept` serves again if it suits.
    pub fn stand_in(
        self: &Arc<Self>,
        stage: Stage,
        index: usize,
        launch: &Launch,
        kept: Option<StandIn>,
    ) -> Result<StandIn, Reason> {
        let (twin, driver) = (self.rewritten(stage)?, &stage.scope.driver);
        let Kernel { name, proof, .. } = &twin.kernels[index];
        let registers = fit::most_registers(driver, self.device, launch);
        let edition = lock(&self.editions).entry(registers).or_default().clone();
        let build = |units| {
            let units = fit::with_registers(units, registers);
            (stage.process.board.launches).while_building(|| self.build(driver, &units))
        };
        let tailor = |proved: &_| build(twin.tailored(index, proved)).ok();
        let whole = || build(twin.units.clone()).map(Arc::new);
        let program = match edition.tailorings.choose(index, proof, launch, tailor) {
            Some(tailored) => tailored,
            None => edition.whole.get_or_init(whole).clone()?,
        };
        if let Some(kept) = kept.filter(|it| Arc::ptr_eq(&it.program, &program)) {
            return Ok(kept);
        }
        Ok(StandIn {
            kernel: program.kernel(name).ok_or(Reason::Missing)?,
            program,
            build: self.clone(),
            index,
        })
    }

    fn build(&self, driver: &Driver, units: &[Source]) -> Result<Own, Reason> {
        if let ([unit], []) = (units, &self.recipe.link_options[..]) {
            return self.compile(driver, clBuildProgram, unit);
        }
        let units = units
            .iter()
            .map(|unit| self.compile(driver, clCompileProgram, unit));
        let units = units.collect::<Result<Vec<_>, _>>()?;
        let handles: Vec<_> = units.iter().map(|it| it.handle).collect();
        let (options, mut status) = (terminated(&self.recipe.link_options), 0i32);
        let arguments = [
            &[
                driver.context,
                1,
                address(&self.device),
                address(&options[..]),
            ][..],
            &list(&handles),
            &[0, 0, &raw mut status as u64],
        ];
        match driver.create(clLinkProgram, &arguments.concat(), clReleaseProgram) {
            Some(program) if status == 0 => Ok(program),
            Some(program) => Err(self.failure(driver, &program)),
            None => Err(Reason::Unbuilt(clwhy_api::Status(status).to_string())),
        }
    }

    fn compile(&self, driver: &Driver, how: CallId, source: &Source) -> Result<Own, Reason> {
        let program = driver.program(source.text.as_bytes());
        let program = program.ok_or(Reason::NoMemory)?;
        match program.build(how, self.device, source.options.as_bytes()) {
            Ok(()) => Ok(program),
            Err(_) => Err(self.failure(driver, &program)),
        }
    }

    fn failure(&self, driver: &Driver, program: &Own) -> Reason {
        let question = [program.handle, self.device, CL_PROGRAM_BUILD_LOG.into()];
        Reason::Unbuilt(complaint(&driver.text(clGetProgramBuildInfo, &question)))
    }
}
