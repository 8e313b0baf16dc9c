//! Reads and writes a capture's folder.

use crate::description::{Capture, Contents, Given, Memory};
use crate::npy;
use anyhow::{Context, bail, ensure};
use itertools::Itertools;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path};

pub const DESCRIPTION: &str = "capture.json";
const MOST_DESCRIPTION_BYTES: u64 = 64 << 20;
/// A file's header is shorter.
const LONGEST_HEADER: u64 = 1 << 17;

/// Text of the program's or the driver's, as one part of a file's name.
pub fn name_part(text: &str) -> String {
    const LONGEST: usize = 64;
    let is_plain = |it: char| it.is_ascii_alphanumeric() || it == '_';
    let mut words = text.split(|it| !is_plain(it)).filter(|it| !it.is_empty());
    let (part, hash) = (words.join("-"), crc32fast::hash(text.as_bytes()));
    match part.len() {
        0..=LONGEST => part,
        _ => format!("{}-{hash:08x}", &part[..LONGEST]),
    }
}

#[derive(serde::Deserialize)]
struct Envelope {
    version: u64,
}

/// Passes over a `.npy` file's header.
fn array(path: &Path) -> anyhow::Result<impl Read> {
    let (mut file, mut start) = (File::open(path)?, Vec::new());
    (&mut file).take(LONGEST_HEADER).read_to_end(&mut start)?;
    let data = npy::start_of_data(&start).context("it does not begin as a .npy file does")?;
    Ok(io::Cursor::new(start.split_off(data)).chain(file))
}

/// The size and the checksum of the array in a `.npy` file.
pub fn checksum(path: &Path) -> anyhow::Result<(u64, u32)> {
    let (mut array, mut hasher, mut size) = (array(path)?, crc32fast::Hasher::new(), 0);
    let mut piece = vec![0; 1 << 16];
    while let count @ 1.. = array.read(&mut piece)? {
        hasher.update(&piece[..count]);
        size += count as u64;
    }
    Ok((size, hasher.finalize()))
}

impl Contents {
    pub fn read(&self, folder: &Path) -> anyhow::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        array(&folder.join(&self.file))?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn verify(&self, folder: &Path, memory: &Memory) -> anyhow::Result<()> {
        let (size, crc32) = checksum(&folder.join(&self.file))?;
        ensure!(
            size >= memory.size,
            "it is cut off: it has {size} of its {} bytes",
            memory.size
        );
        ensure!(
            size == memory.size,
            "it has {size} bytes, and the launch had {}",
            memory.size
        );
        ensure!(
            crc32 == self.crc32,
            "it is damaged or has been edited: its crc32 is {crc32}, and {DESCRIPTION} has {}",
            self.crc32
        );
        Ok(())
    }
}

impl Capture {
    /// Reads the description, and makes sure that all which it names is there and whole.
    pub fn open(folder: &Path) -> anyhow::Result<Self> {
        let capture = Self::read(folder)?;
        let program = &capture.program;
        for file in program
            .units
            .iter()
            .map(|it| &it.file)
            .chain(&program.included)
        {
            File::open(folder.join(file)).with_context(|| format!("cannot read {file:?}"))?;
        }
        for memory in &capture.memory {
            for contents in [&memory.before].into_iter().chain(&memory.after) {
                contents
                    .verify(folder, memory)
                    .with_context(|| format!("cannot use {:?}", contents.file))?;
            }
        }
        Ok(capture)
    }

    pub(crate) fn read(folder: &Path) -> anyhow::Result<Self> {
        let (path, mut json) = (folder.join(DESCRIPTION), Vec::new());
        let entries = fs::read_dir(folder)?.flatten();
        if !path.exists() {
            let inner = entries
                .map(|it| it.path())
                .filter(|it| it.join(DESCRIPTION).exists())
                .min();
            bail!(
                "it has no {DESCRIPTION}{}",
                String::from_iter(
                    inner.map(|it| format!("; name one launch's folder, such as {it:?}"))
                )
            );
        }
        File::open(path)?
            .take(MOST_DESCRIPTION_BYTES + 1)
            .read_to_end(&mut json)?;
        ensure!(
            json.len() as u64 <= MOST_DESCRIPTION_BYTES,
            "{DESCRIPTION} is larger than {MOST_DESCRIPTION_BYTES} bytes, the limit"
        );
        Self::from_json(&json)
    }

    fn from_json(json: &[u8]) -> anyhow::Result<Self> {
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        let explain = |error: serde_json::Error| match error.is_eof() {
            true => anyhow::anyhow!("{DESCRIPTION} is cut off at line {}", error.line()),
            false => anyhow::anyhow!("{DESCRIPTION} is damaged: {error}"),
        };
        let Envelope { version } = serde_json::from_slice(json).map_err(explain)?;
        ensure!(
            version <= Self::VERSION.into(),
            "it is a capture of version {version}, and this clwhy reads up to version {}: update clwhy",
            Self::VERSION
        );
        let capture: Self = serde_json::from_slice(json).map_err(explain)?;
        capture
            .validate()
            .with_context(|| format!("{DESCRIPTION} is damaged"))?;
        Ok(capture)
    }

    fn validate(&self) -> anyhow::Result<()> {
        let (dimensions, program) = (self.global_size.len(), &self.program);
        let sizes = [&self.global_offset].into_iter().chain(&self.local_size);
        ensure!(self.version > 0, "versions count from 1");
        ensure!(
            (1..=3).contains(&dimensions) && sizes.map(Vec::len).all(|it| it == dimensions),
            "the launch's sizes must all have 1, 2 or 3 dimensions"
        );
        ensure!(
            program.units.len() == 1 || !program.units.is_empty() && program.link_options.is_some(),
            "a program that is not linked has one unit"
        );
        for argument in &self.arguments {
            if let Given::Memory {
                memory,
                offset,
                size,
                ..
            } = argument.given
            {
                let room = self
                    .memory
                    .get(memory)
                    .and_then(|it| it.size.checked_sub(offset));
                ensure!(
                    room >= Some(size),
                    "the argument {:?} lies outside its memory",
                    argument.name
                );
            }
        }
        for memory in &self.memory {
            let is_whole = memory
                .image()
                .is_none_or(|it| it.bytes() == memory.size && !it.sizes().is_empty());
            ensure!(
                memory.size > 0
                    && is_whole
                    && memory
                        .structure
                        .as_ref()
                        .is_none_or(|it| it.owners().is_some()),
                "the size of {:?} does not fit it",
                memory.name
            );
        }
        let contents = self
            .memory
            .iter()
            .flat_map(|it| [&it.before].into_iter().chain(&it.after));
        let files = contents
            .map(|it| &it.file)
            .chain(program.units.iter().map(|it| &it.file));
        for file in files.chain(&program.included) {
            let is_inside = Path::new(file)
                .components()
                .all(|it| matches!(it, Component::Normal(_)));
            ensure!(is_inside, "the file {file:?} is outside the capture");
        }
        Ok(())
    }

    pub(crate) fn save(&self, folder: &Path) -> io::Result<()> {
        fs::write(
            folder.join(DESCRIPTION),
            serde_json::to_string_pretty(self)? + "\n",
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_part_stays_in_its_folder_and_is_short() {
        assert_eq!(name_part("../NVIDIA H100 (80GB)\n"), "NVIDIA-H100-80GB");
        let [one, other] = ["a", "b"].map(|end| name_part(&("k".repeat(300) + end)));
        assert!(one != other && one.len() < 80);
    }
}
