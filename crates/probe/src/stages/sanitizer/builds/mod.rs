//! Gets an instrumented program from the clwhy process, and keeps what the driver builds of it.

pub mod agreement;
mod compile;
pub mod fit;
mod variants;

use super::Stage;
use super::readback::Spares;
use crate::runtime::driver::Owned;
use clwhy_api::CallId::*;
use clwhy_api::queries::CL_PROGRAM_KERNEL_NAMES;
use clwhy_api::{Functions, Handle};
use clwhy_launch::il::IlKernel;
use clwhy_launch::instrumented::{
    Extra, InstrumentedProgram, MacroAnswer, Proved, RewriteRequest, Rewritten,
};
use clwhy_launch::program::Recipe;
use clwhy_launch::{Launch, NdRange, Passed};
use clwhy_model::lock;
use clwhy_model::rules::kernels::unchecked_kernel::Reason;
use compile::BuildRequest;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHasher};
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{Arc, Mutex, OnceLock};
use variants::{BuiltKernel, Variants};

/// Each answer can uncover other conditionals, and so raise another question.
const MOST_ROUNDS: usize = 16;

/// A kernel's index, and the most registers that a work-item may have.
type VariantKey = (usize, Option<u64>);

/// One build of one of the program's programs, for one device.
pub struct InstrumentedBuild {
    pub recipe: Recipe,
    /// Where this is given, the recipe is empty.
    il: Option<IlKernel>,
    /// The same for the same source and options, in any process.
    pub identity: u64,
    /// The digest of its included files, where those are only read for its first launch.
    pub settled_files: OnceLock<u64>,
    device: Handle,
    rewritten: OnceLock<Result<Arc<InstrumentedProgram>, Reason>>,
    builds: Mutex<FxHashMap<VariantKey, Arc<Variants>>>,
    pub spare_reports: Spares,
    /// What launches have proved, by the kernel's index and the key of its proof.
    pub proofs: Mutex<FxHashMap<(usize, u64), Arc<Proved>>>,
    registers: OnceLock<Option<u64>>,
}

/// The kernel object that runs for one of the program's.
pub struct Instance {
    pub kernel: Owned,
    pub built: Arc<BuiltKernel>,
    /// A hash of the latest group size and local memory that it was found to fit.
    fitted: Cell<Option<u64>>,
    /// The further arguments that it was last given.
    pub extras: RefCell<Vec<Extra>>,
}

impl Instance {
    /// Its arguments must be set.
    pub fn check_fit(&self, stage: Stage, device: Handle, launch: &Launch) -> Result<(), Reason> {
        let mut hasher = FxHasher::default();
        launch.range.group_size().hash(&mut hasher);
        let passed = launch.arguments.iter().map(|it| &it.passed);
        passed
            .filter(|it| matches!(it, Passed::Size(_)))
            .for_each(|it| it.hash(&mut hasher));
        if self.fitted.get() != Some(hasher.finish()) {
            fit::check(
                stage.driver(),
                device,
                [stage.kernel(), self.kernel.handle],
                &launch.range,
            )?;
            self.fitted.set(Some(hasher.finish()));
        }
        Ok(())
    }
}

impl InstrumentedBuild {
    pub fn new(device: Handle, recipe: Recipe, il: Option<IlKernel>) -> Arc<Self> {
        Arc::new(Self {
            identity: FxBuildHasher.hash_one((&recipe, &il)),
            recipe,
            il,
            device,
            settled_files: OnceLock::new(),
            rewritten: OnceLock::new(),
            builds: Mutex::default(),
            spare_reports: Spares::default(),
            proofs: Mutex::default(),
            registers: OnceLock::new(),
        })
    }

    pub fn rewritten(&self, stage: Stage) -> Result<Arc<InstrumentedProgram>, Reason> {
        let rewrite = || self.rewrite(stage).map(Arc::new);
        self.rewritten.get_or_init(rewrite).clone()
    }

    fn rewrite(&self, stage: Stage) -> Result<InstrumentedProgram, Reason> {
        let known = || lock(&stage.context.answers);
        let mut request = RewriteRequest {
            units: self.recipe.units.clone(),
            il: self.il.clone(),
            checks: stage.sanitizer.settings.checks,
            answers: known().get(&self.device).cloned().unwrap_or_default(),
            compiler: compile::identity_of_compiler(stage.driver(), self.device),
            files: self.settled_files.get().copied(),
        };
        for _ in 0..=MOST_ROUNDS {
            let questions = match stage.process.link.rewrite(&request)? {
                Rewritten::Done(instrumented) => return Ok(instrumented),
                Rewritten::Questions(questions) => questions,
            };
            for question in questions {
                if request.answers.iter().any(|it| it.question == question) {
                    continue;
                }
                let driver = stage.driver();
                let program = compile::program(driver, self.device, clBuildProgram, &question)?;
                // SAFETY: the program is the sanitizer's own.
                let names =
                    unsafe { driver.clGetProgramInfo(program.handle, CL_PROGRAM_KERNEL_NAMES) };
                let answer = MacroAnswer {
                    question,
                    kernel_names: names.text().unwrap_or_default(),
                };
                known().entry(self.device).or_default().push(answer.clone());
                request.answers.push(answer);
            }
        }
        let why = "its conditionals on the vendor's macros are nested too deeply";
        Err(Reason::Rejected(why.into()))
    }

    /// For the instrumented kernel of this index, in a launch that proves these sites. The one that
    /// was `kept` serves again if it suits.
    pub fn instance(
        &self,
        stage: Stage,
        index: usize,
        range: &NdRange,
        proved: &BTreeSet<u32>,
        kept: Option<Instance>,
    ) -> Result<Instance, Reason> {
        let instrumented = self.rewritten(stage)?;
        let kernel = &instrumented.kernels[index];
        let registers = fit::most_registers(range, || {
            *self
                .registers
                .get_or_init(|| fit::registers(stage.driver(), self.device))
        });
        let key = (index, registers);
        let variants = lock(&self.builds).entry(key).or_default().clone();
        let built = variants.choose(range, proved, |proved| {
            let request = BuildRequest {
                device: self.device,
                kernel,
                identity: FxBuildHasher.hash_one(&instrumented.units),
                units: fit::with_registers(instrumented.variant(index, proved), registers),
                link_options: self.recipe.link_options.clone(),
                checks: kernel.sites.len().saturating_sub(proved.len()),
            };
            compile::build(stage, request)
        })?;
        if let Some(kept) = kept.filter(|it| Arc::ptr_eq(&it.built, &built)) {
            return Ok(kept);
        }
        let first = lock(&built.first_kernel).take();
        let kernel = first.or_else(|| built.program.kernel(&kernel.name));
        let kernel = kernel.ok_or(Reason::Missing)?;
        Ok(Instance {
            kernel,
            built,
            fitted: Cell::new(None),
            extras: RefCell::default(),
        })
    }
}
