//! The flags that `run`, `report`, `kernel` and `doctor` share.

use super::json::JsonOutput;
use crate::explain::markdown;
use anyhow::Context;
use clwhy_report::sarif::{self, RulePage};
use clwhy_report::{Report, plain};
use clwhy_supervisor::output;
use clwhy_supervisor::policy::{Level, Levels, Policy, Suppression, baseline, file, pages_by_name};
use clwhy_sys::paths::quoted;
use std::fs::File;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(next_help_heading = "Options for CI")]
pub struct PolicyOptions {
    /// Hide the findings of this rule, or all `warnings`
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    allow: Vec<String>,
    /// Make the findings of this rule warnings
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    warn: Vec<String>,
    /// Make the findings of this rule, or all `warnings`, errors
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    deny: Vec<String>,
    /// Hide findings by rule, library, function or file: rule=image-*,library=libfoo.so
    #[arg(long, value_name = "KEY=GLOB,...")]
    suppress: Vec<String>,
    /// Read settings from FILE, not from the nearest clwhy.toml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Read no clwhy.toml
    #[arg(long, conflicts_with_all = ["config", "add_suppressions"])]
    no_config: bool,
    /// Append a suppression for each error and warning to clwhy.toml
    #[arg(long)]
    add_suppressions: bool,
    /// Show the hidden findings, and the suppressions that hid none
    #[arg(long)]
    show_suppressed: bool,
    /// Also write the findings as SARIF 2.1.0 to FILE, or to standard output for `-`
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
    /// The folder that SARIF's paths are relative to [default: the checkout]
    #[arg(long, value_name = "FOLDER")]
    source_root: Option<PathBuf>,
}

/// What is still to be done once there is a report.
pub struct Delivery {
    show_suppressed: bool,
    baseline: Option<PathBuf>,
    sarif: JsonOutput,
    root: PathBuf,
}

impl PolicyOptions {
    /// Finds every mistake in the settings before any long work.
    pub fn load(&self) -> anyhow::Result<(Policy, Delivery)> {
        // A working folder that has been deleted has no settings above it.
        let here = std::env::current_dir().unwrap_or("/".into());
        let above = |name| here.ancestors().find(|it| it.join(name).exists());
        let nearest = above(file::NAME).filter(|_| !self.no_config);
        let path = self.config.clone();
        let path = path.or(nearest.map(|folder| folder.join(file::NAME)));
        let is_new = |path: &Path| path.metadata().map_or(true, |it| it.len() == 0);
        let mut settings = match &path {
            Some(path) if !(self.add_suppressions && is_new(path)) => read(path)?,
            _ => file::Config::default(),
        };
        let root = match &self.source_root {
            // It may be a folder of the machine that the report came from.
            Some(root) => clwhy_sys::paths::canonicalize(root).unwrap_or_else(|_| here.join(root)),
            None => above(".git").or(nearest).unwrap_or(&here).to_owned(),
        };

        settings.suppressions.splice(..0, self.suppressions()?);
        settings.levels.override_with(self.levels()?);
        let policy = Policy::new(settings, root.clone());
        let delivery = Delivery {
            show_suppressed: self.show_suppressed,
            baseline: (self.add_suppressions).then(|| path.unwrap_or(here.join(file::NAME))),
            sarif: JsonOutput::open(self.sarif.as_deref())?,
            root,
        };
        Ok((policy, delivery))
    }

    fn levels(&self) -> anyhow::Result<Levels> {
        let mut levels = Levels::default();
        for (flag, level, rules) in [
            ("--allow", Level::Allow, &self.allow),
            ("--warn", Level::Warn, &self.warn),
            ("--deny", Level::Deny, &self.deny),
        ] {
            for rule in rules {
                let origin = format!("{flag} {}", plain(rule));
                levels.set(rule, level, origin).context(flag)?;
            }
        }
        Ok(levels)
    }

    fn suppressions(&self) -> anyhow::Result<Vec<Suppression>> {
        let parse = |text: &String| {
            Suppression::from_flag(text, format!("--suppress {}", plain(text)))
                .context("--suppress")
        };
        self.suppress.iter().map(parse).collect()
    }
}

fn read(path: &Path) -> anyhow::Result<file::Config> {
    let read = || file::read_text(File::open(path)?);
    let text = read().with_context(|| format!("cannot read {}", quoted(path)))?;
    file::parse(&text, path)
}

impl Delivery {
    pub fn takes_stdout(&self) -> bool {
        matches!(self.sarif, JsonOutput::Stdout)
    }

    pub fn finish(self, report: &Report) -> anyhow::Result<()> {
        if self.show_suppressed {
            output::to_stderr(&output::renderer().suppressed(report));
        }
        if self.sarif.is_wanted() {
            self.sarif.write(&sarif::log(report, &self.root, page))?;
        }
        let Some(path) = self.baseline else {
            return Ok(());
        };
        let added = baseline::extend(&path, report)
            .with_context(|| format!("cannot add suppressions to {}", quoted(&path)))?;
        let added = clwhy_model::counted(added as u64, "suppression");
        let path = path.to_string_lossy();
        let mut text = format!("clwhy: added {added} to {}\n", plain(&path));
        for it in report.alarms().filter(|it| baseline::is_left_out(it)) {
            text += &format!("  none for {}: it would hide new faults too\n", it.rule);
        }
        output::to_stderr(&text);
        Ok(())
    }
}

fn page(rule: &str) -> Option<RulePage> {
    let page = pages_by_name().into_iter().find(|it| it.name == rule)?;
    Some(RulePage {
        summary: page.summary(),
        markdown: markdown(page),
    })
}
