//! What kind of loader a file is. Loaders differ, by make and by release, in the variables that they
//! read and in their vendors folder, and each spells those out among its strings.

use super::libraries;
use crate::environment::Environment;
use crate::system::System;
use clwhy_sys::machine::Registry;
use std::fmt;
use std::path::{Path, PathBuf};

pub const USUAL_FOLDER: &str = "/etc/OpenCL/vendors";
pub const INIT_LAYER: &str = "clInitLayer";
pub const INIT_LAYER_WITH_PROPERTIES: &str = "clInitLayerWithProperties";
/// Has Khronos's loader start layers as its older releases did.
pub const LEGACY_TERMINATION: &str = "OCL_ICD_FORCE_LEGACY_TERMINATION";
/// A larger library is a whole driver under the loader's name.
const LARGEST: u64 = 8 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LoaderKind {
    #[default]
    OclIcd,
    /// Also as CUDA, ROCm and oneAPI ship it.
    Khronos,
    /// It reads no vendor files.
    Driver,
}

#[derive(Clone, Debug, Default)]
pub struct LoaderFile {
    pub path: PathBuf,
    pub kind: LoaderKind,
    pub release: Option<String>,
    pub folder: PathBuf,
    /// Older Khronos loaders, CUDA's among them, put nothing between the folder and a file's name.
    /// Their own folder is spelt with the slash.
    pub needs_slash: bool,
    pub run_path: Vec<PathBuf>,
    /// The newest version of OpenCL whose calls it has.
    pub opencl: Option<&'static str>,
    /// It builds the dispatch table for a driver of `cl_khr_icd` 2.0.
    pub manages_dispatch: bool,
    /// On Windows, where it looks besides the registry's key of vendors.
    pub reads_adapters: bool,
    pub reads_compatibility_pack: bool,
    pub reads_layers_key: bool,
    gives_layers_properties: bool,
    variables: Vec<String>,
}

impl LoaderFile {
    /// What is assumed where there is no loader, so that the drivers can still be tried.
    pub fn assumed(system: System) -> Self {
        let strings = match system {
            System::Linux => [USUAL_FOLDER, "OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"],
            System::Windows => [Registry::VENDORS, "OCL_ICD_FILENAMES", "OpenCLDriverName"],
        };
        Self {
            manages_dispatch: true,
            reads_compatibility_pack: true,
            ..Self::from_strings(Path::new(""), &strings)
        }
    }

    pub fn read(system: System, path: &Path) -> Self {
        let bytes = libraries::start_of(path, LARGEST).unwrap_or_default();
        let pieces = bytes.split(|byte| byte.is_ascii_control());
        // The first string may follow machine code with no zero between.
        let strings =
            Vec::from_iter(pieces.filter_map(|it| Some(it.utf8_chunks().last()?.valid())));
        // Windows does not look beside a loader for what that opens.
        let linkage = libraries::inspect(system, path).ok();
        let linkage = linkage.filter(|_| system == System::Linux);
        Self {
            run_path: linkage.unwrap_or_default().run_path,
            ..Self::from_strings(path, &strings)
        }
    }

    pub fn from_strings(path: &Path, strings: &[&str]) -> Self {
        let has = |wanted: &str| strings.contains(&wanted);
        let mut trimmed = strings.iter().map(|text| text.trim_end_matches('/'));
        let folder = trimmed.find(|text| text.starts_with('/') && text.ends_with("/vendors"));
        let has_end = |end: &str| strings.iter().any(|text| text.ends_with(end));
        let key = has_end(r"\Khronos\OpenCL\Vendors").then_some(Registry::VENDORS);
        let folder = key.or(folder);
        let kind = match folder {
            _ if has("OPENCL_VENDOR_PATH") => LoaderKind::OclIcd,
            None if !has("OCL_ICD_VENDORS") => LoaderKind::Driver,
            _ => LoaderKind::Khronos,
        };
        let is_release = |text: &&&str| {
            text.split('.').count() == 3 && text.split('.').all(|part| part.parse::<u8>().is_ok())
        };
        let newest_calls = [
            ("clGetKernelSuggestedLocalWorkSize", "3.1"),
            ("clCreateBufferWithProperties", "3.0"),
            ("clSetProgramReleaseCallback", "2.2"),
            ("clCloneKernel", "2.1"),
            ("clSVMAlloc", "2.0"),
            ("clEnqueueFillBuffer", "1.2"),
            ("clCreateSubBuffer", "1.1"),
        ];
        let is_variable =
            |text: &&&str| text.starts_with("OCL_ICD_") || text.starts_with("OPENCL_");
        Self {
            path: path.to_owned(),
            kind,
            release: strings.iter().find(is_release).map(ToString::to_string),
            folder: folder.unwrap_or(USUAL_FOLDER).into(),
            needs_slash: kind == LoaderKind::Khronos
                && !has("%s/%s")
                && folder.is_some_and(|folder| has(&format!("{folder}/"))),
            run_path: Vec::new(),
            opencl: newest_calls.iter().find(|it| has(it.0)).map(|it| it.1),
            manages_dispatch: has("clIcdSetPlatformDispatchDataKHR"),
            reads_adapters: has_end("OpenCLDriverName"),
            reads_compatibility_pack: has_end("GetPackagesByPackageFamily")
                || has_end("GetPackagePathByFullName"),
            reads_layers_key: has_end(r"\Khronos\OpenCL\Layers"),
            gives_layers_properties: has(INIT_LAYER_WITH_PROPERTIES),
            variables: Vec::from_iter(strings.iter().filter(is_variable).map(|it| it.to_string())),
        }
    }

    pub fn reads(&self, variable: &str) -> bool {
        self.variables.iter().any(|known| known == variable)
    }

    /// The functions by which it can start a layer. Khronos's tries only one.
    pub fn layer_starts(&self, environment: &Environment) -> &'static [&'static str] {
        let switch = environment
            .get(LEGACY_TERMINATION)
            .and_then(|it| it.to_str());
        let is_legacy = matches!(switch, Some("1" | "T" | "true" | "True"));
        match self.kind {
            _ if !self.gives_layers_properties => &[INIT_LAYER],
            LoaderKind::Khronos if is_legacy => &[INIT_LAYER],
            LoaderKind::Khronos => &[INIT_LAYER_WITH_PROPERTIES],
            _ => &[INIT_LAYER, INIT_LAYER_WITH_PROPERTIES],
        }
    }

    /// `ocl-icd 2.3.1`
    pub fn title(&self) -> String {
        match (self.kind, &self.release) {
            (LoaderKind::OclIcd, Some(release)) => format!("ocl-icd {release}"),
            (LoaderKind::OclIcd, None) => "ocl-icd".into(),
            (LoaderKind::Khronos, _) if self.path.to_string_lossy().contains("cuda") => {
                "CUDA's Khronos loader".into()
            }
            (LoaderKind::Khronos, _) => "Khronos loader".into(),
            (LoaderKind::Driver, _) => "a driver in a loader's place".into(),
        }
    }
}

/// The path, then the title and version in brackets.
impl fmt::Display for LoaderFile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let opencl = self.opencl.map(|version| format!(", OpenCL {version}"));
        let (path, title) = (self.path.display(), self.title());
        write!(f, "{path} ({title}{})", opencl.unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_that_follows_machine_code_is_still_found() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let bytes = b"\x08\xc3/opt/OpenCL/vendors/\0OCL_ICD_VENDORS\0%s%s\0";
        std::fs::write(&file, bytes).unwrap();
        let loader = LoaderFile::read(System::Linux, file.path());
        assert_eq!(loader.folder, Path::new("/opt/OpenCL/vendors"));
        assert!(loader.kind == LoaderKind::Khronos && loader.needs_slash);
    }
}
