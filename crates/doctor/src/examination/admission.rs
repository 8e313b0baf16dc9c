//! What this loader requires of a platform or a layer before it takes it on.

use super::{Driver, Examination};
use crate::loader::LoaderKind;
use crate::trial::SeenPlatform;
use crate::vendors::NamedBy;
use clwhy_device::driver::Dispatch;

#[derive(Clone, Copy, PartialEq)]
pub enum Lack<'a> {
    ExportedInfo,
    IcdExtension,
    IcdSuffix,
    /// This part of `cl_khr_icd` 2.0, which the platform claims to follow.
    PartOfIcd2(&'a str),
    /// A dispatch table of its own, since the loader builds none.
    OwnTable,
}

impl Examination {
    /// What a platform lacks for this loader to list it.
    pub(crate) fn lack<'a>(&self, driver: &Driver, platform: &'a SeenPlatform) -> Option<Lack<'a>> {
        let trust = self.environment.filled("OCL_ICD_ASSUME_ICD_EXTENSION");
        let strict = self.loader_kind() == LoaderKind::OclIcd && trust.is_none();
        let manages = self.loader.as_ref().is_none_or(|it| it.manages_dispatch);
        match &platform.dispatch {
            _ if driver.registration.named_by == NamedBy::Loader => None,
            Dispatch::OnlyManaged if !manages => Some(Lack::OwnTable),
            Dispatch::Incomplete(part) if manages => Some(Lack::PartOfIcd2(part)),
            _ if strict && !driver.run.has("clGetPlatformInfo") => Some(Lack::ExportedInfo),
            _ if strict && !platform.has_icd_extension => Some(Lack::IcdExtension),
            _ if !platform.has_icd_suffix => Some(Lack::IcdSuffix),
            _ => None,
        }
    }

    /// The function by which this loader would start the layer, if the layer lacks it.
    pub(crate) fn missing_start(&self, layer: &Driver) -> Option<&'static str> {
        let starts = self.loader.as_ref()?.layer_starts(&self.environment);
        let is_missing = layer.run.stop.is_none() && !starts.iter().any(|it| layer.run.has(it));
        is_missing.then_some(starts[0])
    }
}
