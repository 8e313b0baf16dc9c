//! `clwhy devices`: shows, saves, measures and compares devices.

use crate::choice::{choose, find, read_dump};
use crate::input::{self, is_stdin};
use crate::options::JsonOption;
use anyhow::bail;
use clwhy_device::driver::Conditions;
use clwhy_device::profile::{Device, Diff, Profile};
use itertools::Itertools;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// A saved profile, or the output of clinfo or CapsBasic, in place of this machine; `-` is
    /// standard input
    file: Option<PathBuf>,
    /// Show every property
    #[arg(long, global = true)]
    all: bool,
    /// Take only the device with this number in the table
    #[arg(long, value_name = "N")]
    device: Option<usize>,
    /// Measure the largest buffer and the total that can really be allocated; this fills the device
    #[arg(long, conflicts_with = "file")]
    probe: bool,
    /// How long a driver may take over one step
    #[arg(long, value_name = "SECONDS", default_value_t = 20, global = true, value_parser = clap::value_parser!(u64).range(1..))]
    time_limit: u64,
    #[command(flatten)]
    json: JsonOption,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Compare two profiles or dumps, with what can break a program first
    Diff {
        /// Where the program works
        a: PathBuf,
        /// Where it does not [default: this machine]
        b: Option<PathBuf>,
    },
}

pub fn main(args: Args) -> anyhow::Result<ExitCode> {
    let conditions = Conditions::within(Duration::from_secs(args.time_limit));
    match &args.action {
        Some(_) if args.probe || args.device.is_some() || args.file.is_some() => {
            bail!("`devices diff` takes only its two files, not FILE, --device or --probe")
        }
        Some(Action::Diff { a, b }) => diff(&args, [Some(a), b.as_deref()], &conditions),
        None if args.probe => probe(&args, &conditions),
        None => show(&args, &conditions),
    }
}

fn show(args: &Args, conditions: &Conditions) -> anyhow::Result<ExitCode> {
    let all = load(args.file.as_deref(), conditions)?.devices;
    let chosen = choose(all, args.device)?;
    let json = args.json.open()?;
    let mut tables = chosen.iter().map(|(number, it)| args.table(*number, it));
    args.json.print(&tables.join("\n"));
    let has_devices = !chosen.is_empty();
    let devices = chosen.into_iter().map(|(_, device)| device).collect();
    json.write(&Profile { devices })?;
    Ok(status(has_devices))
}

fn probe(args: &Args, conditions: &Conditions) -> anyhow::Result<ExitCode> {
    let chosen = choose(find(conditions)?, args.device)?;
    let json = args.json.open()?;
    let mut probed = Vec::new();
    for (number, found) in chosen {
        let gap = if probed.is_empty() { "" } else { "\n" };
        args.json
            .print(&format!("{gap}{}", args.table(number, &found.device)));
        let device = clwhy_device::local::measure(found, conditions)?;
        args.json.print(&device.render());
        probed.push(device);
    }
    json.write(&serde_json::json!({ "version": Profile::VERSION, "devices": probed }))?;
    Ok(status(!probed.is_empty()))
}

fn diff(
    args: &Args,
    files: [Option<&Path>; 2],
    conditions: &Conditions,
) -> anyhow::Result<ExitCode> {
    if files.iter().all(|file| file.is_some_and(is_stdin)) {
        bail!("only one of the two dumps can come from standard input");
    }
    let (a, b) = (load(files[0], conditions)?, load(files[1], conditions)?);
    let json = args.json.open()?;
    let diff = Diff::new(&a, &b);
    let [name_a, name_b] = files.map(|it| it.map_or("this machine".into(), input::name));
    args.json.print(&diff.render([&name_a, &name_b], args.all));
    json.write(&diff)?;
    Ok(status(!a.devices.is_empty() && !b.devices.is_empty()))
}

impl Args {
    fn table(&self, number: usize, device: &Device) -> String {
        match self.all {
            true => device.render_all(number),
            false => device.render(number),
        }
    }
}

fn status(has_devices: bool) -> ExitCode {
    ExitCode::from(u8::from(!has_devices))
}

/// A file's devices, or without a file this machine's.
fn load(file: Option<&Path>, conditions: &Conditions) -> anyhow::Result<Profile> {
    if let Some(path) = file {
        return read_dump(path);
    }
    let devices = find(conditions)?.into_iter().map(|it| it.device).collect();
    Ok(Profile { devices })
}
