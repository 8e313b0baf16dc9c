use super::prelude::*;
use crate::libraries::has_slash;
use crate::loader::{LoaderFile, LoaderKind};

page! {
    /// One loader is found before another.
    ///
    /// CUDA, ROCm, oneAPI and conda each ship a `libOpenCL.so.1`. It is harmless as long as it finds
    /// your drivers, but loaders differ: some lack the calls of newer OpenCL versions, ignore
    /// `OPENCL_LAYERS`, or read another vendors folder. On Windows, an `OpenCL.dll` beside a program comes
    /// before the system's, and no driver's update renews it.
    "loader-hidden", [], []
}

pub struct LoaderHidden<'a> {
    examination: &'a Examination,
    loader: &'a LoaderFile,
    drawbacks: Vec<String>,
    is_grave: bool,
}

pub fn check(examination: &Examination) -> Option<LoaderHidden<'_>> {
    let loader = examination.loader.as_ref()?;
    let next = examination.hidden_loaders.first()?;
    let (system, mut drawbacks) = (examination.system(), Vec::new());
    let older = loader.opencl.filter(|_| loader.opencl < next.opencl);
    if let Some(own) = older {
        let effect = match system {
            System::Linux => "stops with an undefined symbol",
            System::Windows => "does not start, for want of an entry point",
        };
        drawbacks.push(format!(
            "it lacks the calls after OpenCL {own}: a program that uses one {effect}"
        ));
    }
    if loader.kind == LoaderKind::Driver {
        drawbacks.push(format!(
            "it reads no {}, so no other driver can be seen",
            sources(system)
        ));
    }
    // OpenCL 3.1 adds one call, which few programs make.
    let is_grave = older.is_some_and(|own| own < "3.0") || loader.kind == LoaderKind::Driver;
    if next.reads("OPENCL_LAYERS") && !loader.reads("OPENCL_LAYERS") {
        drawbacks.push("it ignores OPENCL_LAYERS".into());
    }
    if system == System::Linux && loader.kind != LoaderKind::Driver && loader.folder != next.folder
    {
        let (own, other) = (loader.folder.display(), next.folder.display());
        drawbacks.push(format!("its vendors folder is {own}, not {other}"));
    }
    let is_expected = match system {
        System::Linux => has_slash(&examination.opening.registration.library),
        // SDKs put their loaders in PATH, behind the system's.
        System::Windows => {
            examination.search_path.is_systems(&loader.path) || advice::has_own_name(&loader.path)
        }
    };
    (!is_expected || !drawbacks.is_empty()).then_some(LoaderHidden {
        examination,
        loader,
        drawbacks,
        is_grave,
    })
}

impl Rule for LoaderHidden<'_> {
    fn describe(&self) -> Diagnosis {
        let others = self.examination.hidden_loaders.iter().join(" and ");
        let proviso = (!self.is_grave).then_some("if that matters, ");
        let help = String::from_iter(proviso) + &advice::replace_loader(self.examination);
        Diagnosis::new(format!("the loader {} hides {others}", self.loader))
            .notes(self.drawbacks.clone())
            .help(help)
    }

    fn class(&self) -> FaultClass {
        match self.is_grave {
            true => FaultClass::Likely,
            false => FaultClass::Harmless,
        }
    }
}
