//! Rehearses another device on this one.
//!
//! The program is told the tighter of the two devices' limits. The rules are told the rehearsed
//! device's own, and who it is, so they explain a refusal in its name like any driver's. Once the
//! real driver has refused a call, they are told of the real device again.

mod device;

pub use device::{Fact, RehearsedDevice};

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rehearsal {
    /// What every device of the program is to behave as.
    pub device: Option<RehearsedDevice>,
    /// Memory is committed by the call that creates it.
    pub eager: bool,
}
