//! Asks a driver which language it compiles by default. A child process does, so the program never
//! waits for it.

use super::named_device::{NamedDevice, conditions};
use clwhy_api::queries::CL_PROGRAM_KERNEL_NAMES;
use clwhy_channel::Compiler;
use clwhy_device::driver::{self, Info, Job, Reporter};
use clwhy_kernel::FrontEnd;
use clwhy_launch::language::Language;
use serde::{Deserialize, Serialize};
use std::sync::OnceLock;
use std::time::Duration;

const TIME_LIMIT: Duration = Duration::from_secs(10);

#[derive(Serialize, Deserialize)]
pub struct LanguageInquiry(NamedDevice);

impl Job for LanguageInquiry {
    const NAME: &'static str = "default-language";
    type Event = Language;

    fn run(self, reporter: &Reporter<Language>) {
        let ask = || {
            let context = self.0.context()?;
            let program = context.program(&Language::question()).ok()?;
            program.build("").ok()?;
            Language::answered(&program.text(CL_PROGRAM_KERNEL_NAMES).ok()?)
        };
        ask().into_iter().for_each(|it| reporter.send(it));
    }
}

pub struct DefaultLanguage {
    compiler: Compiler,
    /// It has a part in the answer where it names a language.
    outside_options: Vec<u8>,
    answer: OnceLock<Option<Language>>,
}

impl DefaultLanguage {
    pub fn of(compiler: Compiler, outside_options: Vec<u8>) -> Self {
        Self {
            compiler,
            outside_options,
            answer: OnceLock::new(),
        }
    }

    /// The same where the answer must be.
    pub fn key(&self) -> (&str, &[String; 2], &[u8]) {
        let compiler = &self.compiler;
        (&compiler.device, &compiler.versions, &self.outside_options)
    }

    pub fn learn(&self, front_end: &FrontEnd) -> Option<Language> {
        let ask = || {
            let circumstances = &self.compiler.circumstances;
            let job = LanguageInquiry(NamedDevice {
                loader: circumstances.loader.clone(),
                name: self.compiler.device.clone(),
            });
            let outcome = driver::run(&job, &conditions(circumstances, TIME_LIMIT));
            outcome.ok()?.events.pop()
        };
        *(self.answer).get_or_init(|| front_end.default_language(self.key(), ask))
    }
}
