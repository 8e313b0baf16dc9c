//! Builds the file on one device and asks about each kernel, in a child process.

use crate::driver::{self, Conditions, Context, Info, Job, Kernel, Reporter};
use crate::local::DeviceLocator;
use clwhy_api::Status;
use clwhy_api::queries::*;
use clwhy_launch::language::Language;
use clwhy_model::kernel_memory::Reported;
use clwhy_sys::limits::{self, Limit};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct FileBuild {
    pub locator: DeviceLocator,
    pub source: String,
    pub options: String,
    /// For a driver before OpenCL 1.2, which does not list a program's kernels.
    pub known_names: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub enum BuildEvent {
    Kernel(String, Reported),
    /// With the compiler's log.
    Failed(Status, String),
    Trouble(String),
}

impl Job for FileBuild {
    const NAME: &'static str = "build-file";
    type Event = BuildEvent;

    fn run(self, reporter: &Reporter<BuildEvent>) {
        if let Err(trouble) = self.build(reporter) {
            reporter.send(BuildEvent::Trouble(trouble.to_string()));
        }
    }
}

impl FileBuild {
    fn build(self, reporter: &Reporter<BuildEvent>) -> anyhow::Result<()> {
        reporter.step("opening the device");
        let device = self.locator.open().map_err(anyhow::Error::msg)?;
        let context = Context::new(device)?;
        reporter.step("building the file");
        let program = context.program(&self.source)?;
        if let Err(failure) = program.build(&self.options) {
            reporter.send(BuildEvent::Failed(failure.status, program.build_log()));
            return Ok(());
        }
        let names = match program.text(CL_PROGRAM_KERNEL_NAMES) {
            Ok(list) => list.split_terminator(';').map(String::from).collect(),
            Err(_) => self.known_names,
        };
        for name in names {
            reporter.step(format!("creating the kernel `{name}`"));
            reporter.send(match program.kernel(&name) {
                Ok(kernel) => BuildEvent::Kernel(name, ask(&kernel)),
                Err(failure) => BuildEvent::Trouble(format!("for `{name}`, {failure}")),
            });
        }
        Ok(())
    }
}

pub fn default_language(locator: &DeviceLocator, conditions: &Conditions) -> Option<Language> {
    let job = FileBuild {
        locator: locator.clone(),
        source: Language::question(),
        options: String::new(),
        known_names: Vec::new(),
    };
    match driver::run(&job, conditions).ok()?.events.pop()? {
        BuildEvent::Kernel(name, _) => Language::answered(&name),
        _ => None,
    }
}

fn ask(kernel: &Kernel) -> Reported {
    let required = kernel.info(CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    let required = <[_; 3]>::try_from(required.unwrap_or_default().as_chunks().0);
    let required = required.ok().map(|it| it.map(u64::from_ne_bytes));
    Reported {
        private: kernel.number(CL_KERNEL_PRIVATE_MEM_SIZE),
        local: kernel.number(CL_KERNEL_LOCAL_MEM_SIZE),
        largest_group: kernel.number(CL_KERNEL_WORK_GROUP_SIZE),
        group_multiple: kernel.number(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE),
        required_group: required.filter(|it| !it.contains(&0)),
        stack_limit: limits::get(Limit::Stack),
    }
}
