//! Groups of options, most of which several commands share.

mod controls;
mod json;
mod kernel_checks;
mod log;
mod outputs;
mod policy;
mod presentation;
mod rehearsal;
mod trace;

pub use controls::ControlOptions;
pub use json::JsonOption;
pub use kernel_checks::KernelCheckOptions;
pub use outputs::ensure_apart;
pub use policy::PolicyOptions;
pub use presentation::PresentOptions;
pub use rehearsal::RehearsalOptions;
pub use trace::TraceOptions;
