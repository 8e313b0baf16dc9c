use super::prelude::*;
use crate::family::DriverFamily;
use crate::libraries::real;
use clwhy_sys::machine::Gpu;
use clwhy_sys::paths::file_name;

page! {
    /// The installed libmali is built for another Mali GPU.
    ///
    /// Each build serves one model, and some only one revision of it. The file's name often tells
    /// which, as in `libmali-valhall-g610-g13p0-gbm.so`. `/sys/class/misc/mali0/device/gpuinfo` names
    /// the GPU that the board has.
    "driver-variant", [CL_DEVICE_NOT_FOUND, CL_PLATFORM_NOT_FOUND_KHR], []
}

/// With the file whose name suggests it, unless the driver has said so itself.
pub struct DriverVariant<'a>(&'a Gpu, Option<String>);

pub fn check<'a>(driver: &Driver, gpu: &'a Gpu) -> Option<DriverVariant<'a>> {
    let said = &driver.run.printed;
    if said.contains("The DDK") && said.contains("is not compatible with") {
        return Some(DriverVariant(gpu, None));
    }
    let model = gpu.on_chip.as_ref()?.model.as_ref()?.to_lowercase();
    let model = model.strip_prefix("mali-").filter(|it| is_model(it))?;
    let loaded = driver.run.seen.dependencies.iter().map(Path::new);
    let files = driver.file.as_deref().into_iter().chain(loaded).map(real);
    let files = files.filter(|it| DriverFamily::of(it) == Some(DriverFamily::Mali));
    let other = files.map(|it| file_name(&it)).find(|name| {
        let mut named = name.split(['-', '.']).filter(|it| is_model(it)).peekable();
        named.peek().is_some() && !named.any(|it| covers(it, model))
    })?;
    Some(DriverVariant(gpu, Some(other)))
}

/// `g52` or `t86x`, but not a release such as `g13p0`.
fn is_model(word: &str) -> bool {
    let number = word.strip_prefix(['g', 't']).unwrap_or_default();
    number.trim_end_matches('x').parse::<u32>().is_ok()
}

/// In either name, an `x` stands for any digit.
fn covers(named: &str, model: &str) -> bool {
    let is_alike = |(a, b)| a == b || a == 'x' || b == 'x';
    named.len() == model.len() && named.chars().zip(model.chars()).all(is_alike)
}

impl Rule for DriverVariant<'_> {
    fn describe(&self) -> Diagnosis {
        let Self(gpu, file) = self;
        Diagnosis::new(match file {
            None => format!("it says that it is not built for the {gpu}"),
            Some(file) => format!("by its name, {file} is likely not built for the {gpu}"),
        })
        .help("install the build of libmali for this GPU, from the board's maker")
    }
}
