//! What a kernel's pointers point to, behind any typedefs.

use crate::analysis::measure::measure;
use crate::clang::preprocess::preprocess;
use crate::syntax::declarations::FileScope;
use crate::syntax::options::Options;
use crate::syntax::parameter;
use crate::{Error, FrontEnd};
use clwhy_launch::program::Translation;

/// For each parameter that is a pointer, a type as OpenCL C spells it: `float4`, `struct Body`.
/// Empty if the program has no such kernel.
pub fn pointees(
    front_end: &FrontEnd,
    translation: &Translation,
    kernel: &str,
) -> Result<Vec<Option<String>>, Error> {
    let options = Options::parse(&translation.options)?;
    let preprocessed = preprocess(front_end, translation, &options, &[])?;
    let unit = FileScope::parse(&preprocessed.text);
    let kernel = unit.kernels.iter().find(|it| it.name.text == kernel);
    let parameters = kernel.map_or_else(Vec::new, |it| parameter::split(&it.parameters));
    let parameters: Vec<_> = parameters.iter().collect();
    let target = &translation.target;
    let measured = measure(front_end, target, options.language, &unit, &parameters)?;
    Ok(measured.into_iter().map(|it| it.pointee).collect())
}
