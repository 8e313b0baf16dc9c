//! What is known of kernels' source. The clwhy process reads it, since the driver has its own LLVM.

use super::driver::Driver;
use crate::sync::once;
use clwhy_api::Handle;
use clwhy_api::constants::CL_DEVICE_TYPE_CPU;
use clwhy_api::queries::{CL_DEVICE_NAME, CL_DEVICE_TYPE, CL_DEVICE_VERSION, CL_DRIVER_VERSION};
use clwhy_launch::footprint::{Footprint, Unread};
use clwhy_launch::program::{Digest, NoSource, Recipe, Translation};
use clwhy_launch::signature::Signature;
use clwhy_launch::withheld::Need;
use std::sync::OnceLock;

/// Source with the options that it was compiled with.
pub struct Build {
    /// Unique within the process.
    pub id: u64,
    pub translation: Translation,
    pub context: Handle,
    pub device: Handle,
    pub(crate) footprints: OnceLock<Result<Vec<Footprint>, Unread>>,
    /// It is set only in a rehearsal, before the driver builds.
    pub(crate) need: OnceLock<Option<Need>>,
}

impl Build {
    /// The name and the versions of its real device, unless another process should not use that: a
    /// second context on a GPU would take memory that the program may need.
    pub fn cpu_compiler(&self, driver: &dyn Driver) -> Option<[String; 3]> {
        let device = driver.ask(self.device).real();
        let is_cpu = device.number(CL_DEVICE_TYPE)? & CL_DEVICE_TYPE_CPU != 0;
        let names = [CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION];
        is_cpu.then(|| names.map(|it| device.text(it).unwrap_or_default()))
    }

    /// The first call waits for the front end.
    pub(crate) fn footprints(&self, host: &dyn Sources) -> Result<&[Footprint], Unread> {
        let read = once(&self.footprints, || host.footprints(self));
        read.as_deref().map_err(|unread| *unread)
    }

    /// What the rehearsal has refused it for.
    pub(crate) fn unmet_need(&self) -> Option<&Need> {
        self.need.get()?.as_ref()
    }
}

/// Reads the source of builds, or has the driver build it again.
pub trait Sources: Driver {
    /// A build begins, whose signatures may soon be wanted.
    fn foresee(&self, build: &Build);

    /// The program has fetched a binary. This waits, since the program may load it or exit next.
    fn remember_binary(&self, binary: Digest, recipe: Recipe);

    /// What a binary was built from, in this run or an earlier one. This waits.
    fn recall_binary(&self, binary: Digest) -> Result<Recipe, NoSource>;

    /// The kernel's signature, as the front end reads it from source. This waits.
    fn signature(&self, build: &Build, kernel: &str) -> Option<Signature>;

    /// The memory of the build's kernels, as the front end reads it from source. This waits.
    fn footprints(&self, build: &Build) -> Result<Vec<Footprint>, Unread>;

    /// What the source needs that the rehearsed device lacks. This waits.
    fn need(&self, build: &Build) -> Option<Need>;

    /// Builds a private copy of a kernel with argument info, and lends it to `inspect`.
    fn with_argument_info(&self, build: &Build, kernel: &str, inspect: &mut dyn FnMut(Handle));
}
