//! Reads `clwhy.toml`.

use super::level::{Level, Levels};
use super::suppression::Suppression;
use super::unknown_key;
use anyhow::{Context, anyhow, bail, ensure};
use clwhy_report::plain;
use std::io::Read;
use std::path::Path;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub const NAME: &str = "clwhy.toml";
pub const VERSION: u64 = 1;
const MOST_BYTES: u64 = 4 << 20;
const KEYS: &[&str] = &["version", "allow", "warn", "deny", "suppress"];

#[derive(Default)]
pub struct Config {
    pub levels: Levels,
    pub suppressions: Vec<Suppression>,
}

/// Stops just past the size limit, so an endless stream is refused too.
pub fn read_text(input: impl Read) -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    input.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 <= MOST_BYTES,
        "it is larger than {MOST_BYTES} bytes, the limit for settings"
    );
    String::from_utf8(bytes).map_err(|error| {
        let good = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = good.split(|byte| *byte == b'\n').count();
        anyhow!("line {line} is not UTF-8; TOML must be saved in that encoding")
    })
}

pub fn parse(text: &str, path: &Path) -> anyhow::Result<Config> {
    let line_ends = text.match_indices('\n').map(|(at, _)| at).collect();
    let file = Parser { path, line_ends };
    let table = DeTable::parse(text).map_err(|error| {
        let at = error.span().map_or(0, |span| span.start);
        anyhow!("it is not TOML: {}", plain(error.message())).context(file.place(at))
    })?;
    file.settings(table.get_ref())
}

struct Parser<'a> {
    path: &'a Path,
    line_ends: Vec<usize>,
}

impl Parser<'_> {
    fn line(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|end| *end < offset) + 1
    }

    fn place(&self, offset: usize) -> String {
        let path = self.path.to_string_lossy();
        format!("{}:{}", plain(&path), self.line(offset))
    }

    /// Without the folder, since reports travel.
    fn origin<T>(&self, item: &Spanned<T>) -> String {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        format!("{}:{}", plain(&name), self.line(item.span().start))
    }

    /// Gives a failure of `work` the item's file and line.
    fn at<T, R>(
        &self,
        item: &Spanned<T>,
        work: impl FnOnce(&T) -> anyhow::Result<R>,
    ) -> anyhow::Result<R> {
        work(item.get_ref()).with_context(|| self.place(item.span().start))
    }

    fn settings(&self, table: &DeTable) -> anyhow::Result<Config> {
        // First, since a later version may have other keys.
        let version = table.get("version");
        version.map(|it| self.at(it, check_version)).transpose()?;
        let mut settings = Config::default();
        for (key, value) in table {
            let level = match key.get_ref().as_ref() {
                "version" => continue,
                "allow" => Level::Allow,
                "warn" => Level::Warn,
                "deny" => Level::Deny,
                "suppress" => {
                    for entry in items(value) {
                        settings.suppressions.push(self.suppression(entry)?);
                    }
                    continue;
                }
                other => return self.at(key, |_| Err(unknown_key(other, "the file", KEYS))),
            };
            for rule in items(value) {
                self.at(rule, |name| {
                    let name = name.as_str().context("expected a rule's name in quotes")?;
                    settings.levels.set(name, level, self.origin(rule))
                })?;
            }
        }
        ensure!(
            version.is_some(),
            "{}: the version is missing; begin the file with `version = {VERSION}`",
            self.place(0)
        );
        Ok(settings)
    }

    fn suppression(&self, entry: &Spanned<DeValue>) -> anyhow::Result<Suppression> {
        let Some(table) = entry.get_ref().as_table() else {
            return self.at(entry, |_| {
                bail!("a suppression is a table that begins with the line [[suppress]]")
            });
        };
        let mut suppression = Suppression::new(self.origin(entry));
        for (key, value) in table {
            self.at(key, |key| {
                ensure!(
                    !KEYS.contains(&key.as_ref()),
                    "`{key}` belongs above the first [[suppress]]"
                );
                match value.get_ref() {
                    DeValue::String(text) => suppression.set(key, text),
                    DeValue::Integer(number) => suppression.set(key, &number.to_string()),
                    other => bail!("expected one text in quotes, not this {}", other.type_str()),
                }
            })?;
        }
        self.at(entry, |_| suppression.complete())
    }
}

/// A single item stands for a list of one.
fn items<'a, 'i>(value: &'a Spanned<DeValue<'i>>) -> &'a [Spanned<DeValue<'i>>] {
    match value.get_ref() {
        DeValue::Array(items) => items,
        _ => std::slice::from_ref(value),
    }
}

fn check_version(value: &DeValue) -> anyhow::Result<()> {
    let number = value.as_integer();
    match number.and_then(|it| u64::from_str_radix(it.as_str(), it.radix()).ok()) {
        Some(VERSION) => Ok(()),
        Some(version) if version > VERSION => bail!(
            "the file has version {version}, and this clwhy reads up to version {VERSION}: update clwhy"
        ),
        _ => bail!("write `version = {VERSION}`, a whole number without quotes"),
    }
}
