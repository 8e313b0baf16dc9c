//! The probe's own calls to the driver. They take the route of the program's call, and are not
//! checked, logged or counted.

mod context;
mod route;

pub use context::{Driver, Own, address, terminated};
pub use route::Route;
