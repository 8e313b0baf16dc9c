//! Appends suppressions for a report's findings to a settings file.

use super::file::{self, VERSION};
use super::level::is_about_the_check;
use anyhow::Context;
use clwhy_model::rules::process::{crash, stopped};
use clwhy_report::{Finding, Report, plain};
use rustc_hash::FxHashMap;
use std::fs::File;
use std::io::Write;
use std::path::Path;

/// Findings about the run as a whole say too little to be told from new ones.
pub fn is_left_out(finding: &Finding) -> bool {
    let rule = finding.rule.as_str();
    is_about_the_check(rule) || rule == crash::PAGE.name || rule == stopped::PAGE.name
}

/// Returns how many suppressions it added. No byte that is in the file changes.
pub fn extend(path: &Path, report: &Report) -> anyhow::Result<usize> {
    let mut options = File::options();
    let mut file = options.read(true).append(true).create(true).open(path)?;
    // Tests that run side by side share the file.
    file.lock()?;
    let before = file::read_text(&file)?;
    let mut addition = match before.chars().last() {
        None => format!("version = {VERSION}\n"),
        Some('\n') => String::new(),
        Some(_) => "\n".to_owned(),
    };

    // By fingerprint, how many findings the file does not cover. Notes use up a limit too.
    let mut uncovered = FxHashMap::<&str, u64>::default();
    let suppressed = report.suppressed.iter().map(|it| &it.finding);
    let fingerprints = report.findings.iter().chain(suppressed);
    for fingerprint in fingerprints.filter_map(|it| it.fingerprint.as_deref()) {
        *uncovered.entry(fingerprint).or_default() += 1;
    }
    for known in file::parse(&format!("{before}{addition}"), path)?.suppressions {
        if let Some(count) = known.fingerprint.and_then(|it| uncovered.get_mut(&*it)) {
            *count = count.saturating_sub(known.limit.unwrap_or(u64::MAX));
        }
    }

    let alarms = report.alarms().filter(|it| !is_left_out(it));
    let entries = alarms.filter_map(|finding| {
        let (fingerprint, count) = uncovered.remove_entry(finding.fingerprint.as_deref()?)?;
        (count > 0).then(|| entry(finding, fingerprint, count))
    });
    let entries: Vec<_> = entries.collect();
    addition += &entries.concat();
    if before.contains("\r\n") {
        addition = addition.replace('\n', "\r\n");
    }
    file::read_text(format!("{before}{addition}").as_bytes())
        .and_then(|after| file::parse(&after, path))
        .context(
            "it is left as it is, since it would not be valid with [[suppress]] tables added",
        )?;
    file.write_all(addition.as_bytes())?;
    Ok(entries.len())
}

/// The fingerprint decides. The rest is there for the reader.
fn entry(finding: &Finding, fingerprint: &str, limit: u64) -> String {
    let call = finding.call.iter().map(|call| format!("{call} "));
    let sentence = call.collect::<String>() + &finding.message;
    let sentence: String = sentence.chars().take(200).collect();
    let mut text = format!("\n# {}\n[[suppress]]\n", plain(&sentence));
    let frame = finding.stack.first().cloned().unwrap_or_default();
    let name = |path: String| Some(clwhy_model::paths::file_name(&path).to_owned());
    let settings = [
        ("rule", Some(finding.rule.clone())),
        ("function", frame.function),
        match frame.file {
            Some(file) => ("file", name(file)),
            None => ("library", frame.module.and_then(name)),
        },
        ("fingerprint", Some(fingerprint.to_owned())),
    ];
    for (key, value) in settings {
        if let Some(value) = value.filter(|it| (1..1000).contains(&it.len()) && it == it.trim()) {
            text += &format!("{key} = {}\n", toml::Value::from(globset::escape(&value)));
        }
    }
    text + &format!("limit = {limit}\n")
}
