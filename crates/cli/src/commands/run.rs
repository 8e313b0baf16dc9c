use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    json: crate::output::JsonOption,
}

pub fn main(args: Args) -> anyhow::Result<ExitCode> {
    args.json.open()?.write(&())?;
    args.json.print("");
    anyhow::bail!("`run` is not built yet")
}
