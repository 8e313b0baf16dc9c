//! The options that rehearse another device, for every command that runs a program.

use crate::choice::{choose, read_dump};
use crate::input;
use anyhow::{Context, bail};
use clwhy_api::Query;
use clwhy_api::constants::CL_DEVICE_TYPE_GPU;
use clwhy_api::queries::*;
use clwhy_device::profile::{Device, bytes};
use clwhy_model::{Fact, Rehearsal, RehearsedDevice};
use clwhy_supervisor::output::say;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(next_help_heading = "Rehearsing another device")]
pub struct RehearsalOptions {
    /// Present and enforce the limits and features of the device in a profile or a dump
    #[arg(long, value_name = "FILE")]
    as_device: Option<PathBuf>,
    /// Which device of FILE, by its number in `clwhy devices FILE` [default: the first GPU]
    #[arg(long, value_name = "N", requires = "as_device")]
    as_device_number: Option<usize>,
    /// Present and enforce this much device memory, such as 512M or 1.5G
    #[arg(long, value_name = "SIZE", value_parser = size)]
    memory_limit: Option<u64>,
    /// Commit each buffer's memory when it is created, so that it fails there and not at first use
    #[arg(long)]
    eager_alloc: bool,
}

/// A dump that lacks one of these is said to.
const MAIN_LIMITS: [u32; 5] = [
    CL_DEVICE_GLOBAL_MEM_SIZE,
    CL_DEVICE_MAX_MEM_ALLOC_SIZE,
    CL_DEVICE_LOCAL_MEM_SIZE,
    CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE,
    CL_DEVICE_MAX_WORK_GROUP_SIZE,
];

fn size(text: &str) -> Result<u64, &'static str> {
    match parse_size::Config::new().with_binary().parse_size(text) {
        Ok(0) => Err("a device needs at least one byte"),
        Ok(size) => Ok(size),
        Err(parse_size::Error::PosOverflow) => Err("it does not fit in 64 bits"),
        Err(_) => Err("give a number of bytes, or one with K, M, G or T, such as 512M or 1.5G"),
    }
}

impl RehearsalOptions {
    /// Reads the dump, and says on standard error what is rehearsed.
    pub fn load(&self) -> anyhow::Result<Rehearsal> {
        let chosen = self.as_device.as_deref().map(|path| self.choose(path));
        let (title, dump) = chosen.transpose()?.unzip();
        let device = RehearsedDevice::new(dump, self.memory_limit);
        if let (Some(title), Some(device)) = (title, &device) {
            announce(&title, device)?;
        }
        let eager = self.eager_alloc;
        Ok(Rehearsal { device, eager })
    }

    /// The same options, for another clwhy process.
    pub fn arguments(&self) -> Vec<std::ffi::OsString> {
        let mut arguments = Vec::new();
        if let Some(path) = &self.as_device {
            arguments.extend(["--as-device".into(), path.into()]);
        }
        if let Some(number) = self.as_device_number {
            arguments.extend(["--as-device-number".into(), number.to_string().into()]);
        }
        if let Some(limit) = self.memory_limit {
            arguments.extend(["--memory-limit".into(), limit.to_string().into()]);
        }
        arguments.extend(self.eager_alloc.then(|| "--eager-alloc".into()));
        arguments
    }

    fn choose(&self, path: &Path) -> anyhow::Result<(String, BTreeMap<u32, Fact>)> {
        let file = input::name(path);
        let devices = read_dump(path)?.devices;
        let all: Vec<_> = devices.iter().map(Device::facts).collect();
        let is_gpu = |it: &BTreeMap<u32, Fact>| matches!(it.get(&CL_DEVICE_TYPE), Some(Fact::Numbers(bits)) if bits[0] & CL_DEVICE_TYPE_GPU != 0);
        let first_gpu = all.iter().position(is_gpu).unwrap_or_default() + 1;
        let (number, facts) = choose(all, self.as_device_number.or(Some(first_gpu)))?
            .pop()
            .with_context(|| format!("{file} has no device to rehearse"))?;
        let name = devices[number - 1].title();
        let title = match (devices.len(), self.as_device_number) {
            (1, _) => format!("{name}, from {file}"),
            (count, Some(_)) => format!("{name}, device {number} of {count} in {file}"),
            (count, None) => format!(
                "{name}, device {number} of {count} in {file} (--as-device-number N takes another)"
            ),
        };
        Ok((title, facts))
    }
}

fn announce(title: &str, device: &RehearsedDevice) -> anyhow::Result<()> {
    let missing: Vec<_> = MAIN_LIMITS
        .into_iter()
        .filter(|query| device.number(*query).is_none())
        .filter_map(|query| Some(Query::find(query)?.name))
        .collect();
    if missing.len() == MAIN_LIMITS.len() {
        bail!("cannot rehearse {title}: it has no limit on memory or on work-groups");
    }
    let memory = device.number(CL_DEVICE_GLOBAL_MEM_SIZE);
    let memory = memory.map_or(String::new(), |it| format!(", with {}", bytes(it)));
    say(&format!("rehearsing {title}{memory}"));
    if clwhy_supervisor::front_end::cached().is_none() {
        say(
            "private arrays, constant tables and the features that kernels use may go unjudged: install clang",
        );
    }
    if device.text(CL_DEVICE_EXTENSIONS).is_none() {
        say("the real device's extensions stay, since the file has no whole list of them");
    }
    if !missing.is_empty() {
        let names = missing.join(", ");
        say(&format!(
            "the real device's limit stays where the file has none: {names}"
        ));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::size;
    use proptest::prelude::*;

    #[test]
    fn a_size_counts_in_powers_of_two_however_it_is_spelled() {
        for text in [
            "64M", "64m", "64MB", "64 MiB", "65536K", "0.0625G", "67108864",
        ] {
            assert_eq!(size(text), Ok(67108864), "{text}");
        }
        for text in ["", "0", "-1G", "M", "1,5G", "64X", "17E"] {
            assert!(size(text).is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(4),
            ..ProptestConfig::default()
        })]

        #[test]
        fn each_unit_is_1024_times_the_last(count in 1..1u64 << 20, unit in 0..5usize) {
            let text = format!("{count}{}", ["", "K", "M", "G", "T"][unit]);
            prop_assert_eq!(size(&text), Ok(count << (10 * unit)));
        }
    }
}
