//! `clwhy explain`: explains a rule, an error name or an error number.

use crate::explain::{Explanation, Question, render};
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {
    /// A code (-30, CL_INVALID_VALUE), a rule (buffer-range), a call (clEnqueueReadBuffer), or a
    /// code and a call. With none, the rules are listed
    #[arg(allow_negative_numbers = true)]
    what: Vec<String>,
    /// Narrow a code to this call
    #[arg(long)]
    call: Option<String>,
    #[command(flatten)]
    json: crate::options::JsonOption,
}

pub fn main(args: Args) -> anyhow::Result<ExitCode> {
    let answer = Explanation::to(Question::parse(&args.what, args.call.as_deref())?);
    args.json.open()?.write(&answer)?;
    args.json.print(&render(&answer));
    Ok(ExitCode::SUCCESS)
}
