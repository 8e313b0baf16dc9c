//! What the model asks of the process that it lives in, as one small trait for each subject.
//!
//! The probe implements them all. A function takes only those that it needs.

mod address_space;
mod driver;
mod gauge;
mod lifted;
mod machine;
mod memory;
mod origin;
mod rehearsed;
mod sources;

pub use address_space::{AddressSpace, Frame, HeapBlock, Variable, Watchpoint};
pub use driver::{Driver, Queryable};
pub use gauge::{Gauge, Level, Peak};
pub use lifted::{Lift, LiftExtras, LiftMethod};
pub use machine::{CardProcess, CardQuestion, CardUse, HostBound, HostRoom, Machine, Surroundings};
pub use memory::ProgramMemory;
pub use origin::CallOrigin;
pub use rehearsed::{Fact, LIMITS, RehearsedDevice, amend, decode, encode, largest_required_group};
pub use sources::{Build, Sources};
