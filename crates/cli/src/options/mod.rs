//! Groups of options, most of which several commands share.

mod controls;
mod json;
mod kernel_checks;
mod launches;
mod lift;
mod log;
mod outputs;
mod policy;
mod presentation;
mod rehearsal;
mod trace;

pub use controls::ControlOptions;
pub use json::{JsonOption, JsonOutput};
pub use kernel_checks::KernelCheckOptions;
pub use launches::{LaunchOptions, tolerance};
pub use lift::LiftOption;
pub use outputs::{create_apart_from, ensure_apart};
pub use policy::{Delivery, PolicyOptions};
pub use presentation::PresentOptions;
pub use trace::{TraceOptions, Which, timing};

// What `run` and `oom` share. clap would show a doc comment here to the user.
#[derive(clap::Args)]
pub struct ProgramOptions {
    #[command(flatten)]
    pub json: JsonOption,
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    pub command: Vec<std::ffi::OsString>,
    #[command(flatten)]
    pub policy: PolicyOptions,
    #[command(flatten)]
    pub rehearsal: rehearsal::RehearsalOptions,
}
