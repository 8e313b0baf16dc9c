use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Parser;
use clwhy_generator::{Options, check_with, device_features, generate};

/// Tests clwhy's kernel checks with random kernels, on the first device that OpenCL lists.
///
/// Exits with 1 if clwhy failed on any kernel.
#[derive(Parser)]
struct Arguments {
    /// The executable to test
    #[arg(long, value_name = "PATH", required_unless_present = "print")]
    clwhy: Option<PathBuf>,
    /// The seeds from A up to, but without, B
    #[arg(long, value_name = "A..B", default_value = "0..20", value_parser = parse_seeds)]
    seeds: Range<u64>,
    /// How many processes run at once
    #[arg(long, value_name = "N", default_value_t = 1)]
    jobs: usize,
    /// Save each failing kernel here, with its report and a script that runs it again
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    /// Start no more seeds after this long
    #[arg(long, value_name = "SECONDS")]
    time_limit: Option<u64>,
    /// Compile the kernels to SPIR-V, with these options of clang's, such as -O2
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
    spirv: Option<String>,
    /// Only print this seed's kernel
    #[arg(long, value_name = "SEED")]
    print: Option<u64>,
    /// With --print: the variant with the fault
    #[arg(long, requires = "print")]
    faulty: bool,
}

fn parse_seeds(text: &str) -> Result<Range<u64>> {
    let (start, end) = text.split_once("..").context("expected A..B")?;
    Ok(start.parse()?..end.parse()?)
}

fn main() -> Result<ExitCode> {
    let arguments = Arguments::parse();
    if let Some(seed) = arguments.print {
        let case = generate(seed, &device_features()?);
        let kernel = match arguments.faulty {
            true => case.faulty,
            false => case.correct,
        };
        print!("{}", kernel.source);
        return Ok(ExitCode::SUCCESS);
    }
    let clwhy = arguments.clwhy.context("--clwhy is missing")?;
    let options = Options {
        jobs: arguments.jobs,
        keep: arguments.keep,
        time_limit: arguments.time_limit.map(Duration::from_secs),
        spirv: arguments.spirv,
        vendors: None,
    };
    let tally = check_with(&clwhy, arguments.seeds, &options, |incident| {
        println!("{incident}")
    })?;
    print!("{}", tally.table());
    Ok(ExitCode::from(u8::from(!tally.passed())))
}
