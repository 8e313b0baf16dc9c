//! Gets the probe into a program: its file, its socket, and the variables that lead to both.

use anyhow::Context;
use clwhy_channel::{CHANNEL_VARIABLE, SANITIZER_OPTION};
use clwhy_model::binding::BINDINGS;
use clwhy_sys::limits::{self, Limit};
use clwhy_sys::paths::{self, TEMPORARY_VARIABLE, cache_folder, private_folder, scratch_places};
use clwhy_sys::preload;
use std::env::consts::DLL_SUFFIX;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, fs, io};
use tempfile::TempDir;

const PROBE_PREFIX: &str = "libclwhy-";
const LAYERS: &str = "OPENCL_LAYERS";

/// Leaves room for a temporary folder and a socket in it.
const LONGEST_FOLDER: usize = clwhy_sys::ipc::LONGEST_ADDRESS - 27;

/// The probe's shared library, which the executable carries.
pub struct ProbeLibrary {
    pub library: &'static [u8],
    /// Tells one build's file from another's.
    pub hash: &'static str,
}

pub struct Attachment {
    folder: TempDir,
    probe: PathBuf,
    _probe_folder: Option<TempDir>,
}

/// In pieces, since fresh memory for all of it would be much of a short run's cost.
fn holds(path: &Path, library: &[u8]) -> io::Result<bool> {
    let (mut file, mut room) = (fs::File::open(path)?, [0; 64 << 10]);
    for expected in library.chunks(room.len()) {
        let found = &mut room[..expected.len()];
        io::Read::read_exact(&mut file, found)?;
        if found != expected {
            return Ok(false);
        }
    }
    Ok(true)
}

fn unpack(probe: &ProbeLibrary, folder: &Path) -> Option<PathBuf> {
    let path = folder.join(format!("{PROBE_PREFIX}{}{DLL_SUFFIX}", probe.hash));
    let is_there = || {
        holds(&path, probe.library).unwrap_or(false)
            || paths::write_library(&path, probe.library).is_ok()
    };
    (preload::can_name(folder) && paths::is_own_and_executable(folder) && is_there())
        .then_some(path)
}

fn remedy(size: usize) -> String {
    match limits::get(Limit::FileSize) {
        Some(limit) if limit < size as u64 => format!(
            "it takes {size} bytes, and `ulimit -f` allows {limit}; one `clwhy run -- true` without that limit leaves it in the cache"
        ),
        _ => format!(
            "set {TEMPORARY_VARIABLE} to a folder with free space {}",
            preload::FIT_FOLDER
        ),
    }
}

impl Attachment {
    pub fn prepare(probe: &ProbeLibrary) -> anyhow::Result<Self> {
        let mut short = scratch_places().filter(|place| place.as_os_str().len() <= LONGEST_FOLDER);
        let folder = short.find_map(|place| private_folder(&place).ok());
        let folder = folder
            .with_context(|| format!("cannot make a temporary folder: set {TEMPORARY_VARIABLE} to one that can be written to"))?;
        // For the pytest plugin, whose checkpoints must speak this release's protocol.
        let link = |own: PathBuf| paths::point_to(&own, &folder.path().join("clwhy"));
        _ = env::current_exe().and_then(link);
        let in_scratch = |place: PathBuf| {
            let folder = private_folder(&place).ok()?;
            Some((unpack(probe, folder.path())?, Some(folder)))
        };
        // A copy there outlives the run, so processes that the program leaves behind still find it.
        let cached = cache_folder().and_then(|it| unpack(probe, &it));
        let (probe, probe_folder) = (cached.map(|probe| (probe, None)))
            .or_else(|| scratch_places().find_map(in_scratch))
            .with_context(|| format!("cannot unpack the probe: {}", remedy(probe.library.len())))?;
        Ok(Self {
            folder,
            probe,
            _probe_folder: probe_folder,
        })
    }

    pub fn socket(&self) -> PathBuf {
        self.folder.path().join("socket")
    }

    pub fn probe(&self) -> &Path {
        &self.probe
    }

    /// The probe is the first preload and the last layer: outermost in both, so that it sees the
    /// program's own calls and not those of other tools.
    pub fn variables(&self) -> Vec<(&'static str, OsString)> {
        let theirs = |name| without_probe(&env::var_os(name).unwrap_or_default());
        let ours = self.probe.as_os_str();
        let mut variables = vec![
            (LAYERS, joined(&theirs(LAYERS), ours)),
            (CHANNEL_VARIABLE, self.socket().into()),
        ];
        if let Some(preloads) = preload::VARIABLE {
            let sanitizer = env::var_os("ASAN_OPTIONS").unwrap_or_default();
            variables.push((preloads, joined(ours, &theirs(preloads))));
            variables.push((
                "ASAN_OPTIONS",
                joined(SANITIZER_OPTION.as_ref(), &sanitizer),
            ));
        }
        variables
    }
}

fn joined(first: &OsStr, second: &OsStr) -> OsString {
    let mut parts = vec![first, second];
    parts.retain(|part| !part.is_empty());
    parts.join(OsStr::new(paths::LIST_SEPARATOR))
}

pub fn is_probe(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.as_encoded_bytes().starts_with(PROBE_PREFIX.as_bytes())
}

fn without_probe(list: &OsStr) -> OsString {
    env::join_paths(env::split_paths(list).filter(|it| !is_probe(it))).unwrap_or_default()
}

/// The variables that make libraries build their kernels from source, so that clwhy sees it and
/// they keep no edit. One that the user has set stays as it is.
pub fn caches_off() -> impl Iterator<Item = (&'static str, &'static str)> {
    const OF_LIBRARIES: [(&str, &str); 3] = [
        // tinygrad. Its narrower `CCACHE` is also what makefiles put before a compiler.
        ("CACHELEVEL", "0"),
        ("OPENCV_OPENCL_CACHE_ENABLE", "0"),
        ("CLESPERANTO_NO_CACHE", "1"),
    ];
    let of_bindings = BINDINGS.iter().filter_map(|it| it.cache_switch);
    (of_bindings.chain(OF_LIBRARIES)).filter(|(name, _)| env::var_os(name).is_none())
}

/// A program's environment as it would be without clwhy.
pub fn detached(environment: &[(OsString, OsString)]) -> Vec<(OsString, OsString)> {
    let variable = |(name, value): &(OsString, OsString)| {
        let value = match name.to_str() {
            Some(CHANNEL_VARIABLE) => return None,
            list @ Some(name) if name == LAYERS || list == preload::VARIABLE => {
                Some(without_probe(value)).filter(|it| !it.is_empty())?
            }
            _ => value.clone(),
        };
        Some((name.clone(), value))
    };
    environment.iter().filter_map(variable).collect()
}
