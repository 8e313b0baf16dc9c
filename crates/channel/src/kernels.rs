//! What the probe and the clwhy process say to each other about checks inside kernels.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct KernelChecks {
    pub deep: bool,
}
