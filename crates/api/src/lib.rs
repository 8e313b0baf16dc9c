//! OpenCL as data: calls, parameters, constants, queries and status codes.
//!
//! The hooks, the typed arguments and every name that clwhy prints come from these tables.

pub mod additions;
#[allow(unsafe_code)]
mod bindings;
mod call;
pub mod constants;
mod family;
mod handle;
pub mod param;
pub mod queries;
mod spelling;
pub mod status;
mod table;
mod version;

pub use bindings::{CallError, Functions, Question, call_function, counted};
pub use call::{Call, CallId, CallSpec, Effect, MAX_PARAMS, Words, args};
pub use family::Family;
pub use handle::{Address, Handle, Kind};
pub use queries::row::{Answer, Query};
pub use spelling::spell_argument;
pub use status::Status;
pub use version::{Origin, Version};
