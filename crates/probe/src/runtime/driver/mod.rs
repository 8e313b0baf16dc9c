//! The probe's own calls to the driver. They take the route of the program's call, and are not
//! checked, logged or counted.

mod commands;
mod context;
mod route;

pub use commands::Commands;
pub use context::{ContextDriver, Owned};
pub use route::DriverRoute;
