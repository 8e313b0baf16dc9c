//! Rewrites a program so that its kernels check themselves.

use crate::{Error, FrontEnd};
use clwhy_api::twin::{Request, Rewritten};

impl FrontEnd {
    /// The twin of a program, or what must first be asked of its driver.
    pub fn twin(&self, _request: &Request) -> Result<Rewritten, Error> {
        Err(Error::Failed("it cannot rewrite kernels yet".to_owned()))
    }
}
