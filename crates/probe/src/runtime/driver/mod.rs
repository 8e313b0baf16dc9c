//! The probe's own calls to the driver. They take the route of the program's call, and are not
//! checked, logged or counted.

mod context;
mod route;

pub use context::{ContextDriver, Owned, address, terminated};
pub use route::DriverRoute;
