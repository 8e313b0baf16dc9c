//! The `=` lines under a finding's source.

use super::place::FrameNames;
use super::snippets::Snippets;
use super::{BOLD, WIDEST_LINE};
use crate::kernel_name::readable_in;
use crate::text::{clipped, counted, file_name, plain, plain_lines};
use crate::{Finding, Follower, Frame, RecentCall};
use annotate_snippets::{Level, Message};
use itertools::Itertools;

const MOST_CALLERS: usize = 5;
const MOST_FOLLOWERS: usize = 5;
const MOST_LOG_LINES: usize = 30;
const MOST_CALLS_OF_A_THREAD: usize = 8;
const MOST_THREADS: usize = 8;

pub fn of(finding: &Finding, snippets: &Snippets, places: &FrameNames) -> Vec<Message<'static>> {
    let mut facts = Vec::from_iter(through(&finding.through));
    facts.extend(callers(&finding.stack, places));
    facts.extend(kernel(finding, places));
    facts.extend(finding.refusal());

    let label = finding.label.as_ref();
    let unshown_label = label.filter(|_| !snippets.label_shown);
    let notes = finding.notes.iter().filter(|&note| Some(note) != label);
    let notes = unshown_label.into_iter().chain(notes);
    let notes = notes.map(|note| plain_lines(note));
    let notes = notes.chain(snippets.remarks.iter().cloned());

    let mut aftermath = Vec::new();
    if finding.count > 1 && finding.saving.is_none() {
        aftermath.push(format!("this happened {} times", finding.count));
    }
    let followers = finding.followers.iter();
    let followers = followers.map(|later| format!("then {}", follower(later, places)));
    aftermath.extend(first_of(followers, MOST_FOLLOWERS, "more failure"));
    aftermath.extend(finding.build_log.as_deref().and_then(build_log));
    aftermath.extend(last_calls(&finding.last_calls, places));

    let bare = |text| Level::NOTE.no_name().message(text);
    let help = finding.help.as_deref().map(plain_lines);
    (facts.into_iter().map(bare))
        .chain(notes.map(|note| Level::NOTE.message(note)))
        .chain(aftermath.into_iter().map(bare))
        .chain(help.map(|help| Level::HELP.message(help)))
        .collect()
}

/// Names the wrapper that the user called; those below it are its own business.
fn through(wrappers: &[Frame]) -> Option<String> {
    let entry = wrappers.last()?;
    let (function, home) = (entry.function.as_deref(), entry.home());
    // Generated code, special methods and Python's extensions are nothing that the user has named.
    let is_extension = |it: &str| it.contains(".cpython-") || it.contains(".abi3.");
    let wrapper = match (function, home.map(file_name)) {
        (Some(function), _) if function.ends_with("__") => return None,
        _ if home.is_some_and(|it| it.starts_with('<') || is_extension(it)) => return None,
        (Some(function), Some(home)) => format!("{function} ({home})"),
        (function, home) => function.or(home)?.to_owned(),
    };
    Some(format!("through {}", plain(&wrapper)))
}

fn callers(stack: &[Frame], places: &FrameNames) -> Vec<String> {
    let callers = stack.iter().skip(1);
    let callers = callers.map(|caller| format!("called from {}", places.long(caller)));
    first_of(callers, MOST_CALLERS, "more caller")
}

/// The kernel's name and line, as far as the message and the excerpts have not given them.
fn kernel(finding: &Finding, places: &FrameNames) -> Option<String> {
    let place = finding.kernel.as_ref()?;
    let name = place.name.as_ref().map(|it| format!("`{}`", plain(it)));
    let name = name.filter(|it| !finding.message.contains(it));
    let line = finding.unquoted_kernel_line();
    let line = line.map(|line| match &place.file {
        Some(file) => format!("at {}:{line}", places.path(file)),
        None => format!("at line {line} of the kernel source"),
    });
    match (name, line) {
        (Some(name), Some(line)) => Some(format!("in kernel {name}, {line}")),
        (Some(name), None) => Some(format!("in kernel {name}")),
        (None, line) => line,
    }
}

pub fn follower(follower: &Follower, places: &FrameNames) -> String {
    let mut text = plain(&follower.call).into_owned();
    if let Some(frame) = follower.stack.first() {
        text += &format!(" at {}", places.short(frame));
    }
    let message = readable_in(follower.message.as_deref().unwrap_or("went wrong"));
    let message = plain(&message);
    text += &match follower.status {
        Some(status) if !status.is_success() => format!(" failed with {status}"),
        _ => format!(" {message}"),
    };
    if follower.count > 1 {
        text += &format!(", {} times", follower.count);
    }
    text
}

fn build_log(log: &str) -> Option<String> {
    let log = log.trim_end_matches(|c: char| c == '\0' || c.is_whitespace());
    let lines: Vec<_> = log.lines().skip_while(|line| line.is_empty()).collect();
    // Warnings must not crowd out the first error.
    let first_error = lines.iter().position(|line| line.contains("error"));
    let start = first_error.filter(|&at| at > MOST_LOG_LINES / 2);
    let start = start.unwrap_or(0);
    let start = start.min(lines.len().saturating_sub(MOST_LOG_LINES));
    let end = lines.len().min(start + MOST_LOG_LINES);
    let mut text = match lines.len() {
        0 => return None,
        1..=MOST_LOG_LINES => "build log:".to_owned(),
        total => format!(
            "build log, lines {} to {end} of {total} (--json has it all):",
            start + 1
        ),
    };
    for line in &lines[start..end] {
        text += format!("\n  {}", plain_lines(&clipped(line, WIDEST_LINE))).trim_end_matches(' ');
    }
    Some(text)
}

fn last_calls(calls: &[RecentCall], places: &FrameNames) -> Vec<String> {
    let threads = calls.iter().into_group_map_by(|it| it.thread).into_iter();
    // Threads that were inside a call come first.
    let is_idle = |calls: &[&RecentCall]| calls.iter().all(|it| it.status.is_some());
    let threads = threads.sorted_by_key(|(thread, calls)| (is_idle(calls), *thread));
    let lists = threads.map(|(thread, calls)| {
        let latest = &calls[calls.len().saturating_sub(MOST_CALLS_OF_A_THREAD)..];
        let lines: String = latest.iter().map(|c| recent_call(c, places)).collect();
        format!("last calls of thread {thread}, oldest first:{lines}")
    });
    first_of(lists, MOST_THREADS, "more thread")
}

fn recent_call(call: &RecentCall, places: &FrameNames) -> String {
    let place = call.place.as_ref().map(|frame| places.short(frame) + ": ");
    let place = place.unwrap_or_default();
    let name = plain(&call.call);
    let arguments = match call.status {
        Some(status) if status.is_success() => telling_arguments(&call.arguments),
        _ => call.arguments.join(", "),
    };
    let arguments = plain(&clipped(&arguments, WIDEST_LINE)).into_owned();
    match call.status {
        None => format!("\n{BOLD}> {place}{name}{BOLD:#}({arguments}) {BOLD}in progress{BOLD:#}"),
        Some(status) if status.is_success() => format!("\n  {place}{name}({arguments})"),
        Some(status) => format!("\n  {place}{name}({arguments}) failed with {status}"),
    }
}

/// Of a call that went well, addresses and zeros would only crowd out the sizes and flags.
fn telling_arguments(arguments: &[String]) -> String {
    let is_dull = |it: &str| {
        it.contains("=0x") || it.ends_with("=NULL") || it.ends_with("=0") && it != "arg_index=0"
    };
    let arguments = arguments.iter();
    let shown = arguments.map(|it| if is_dull(it) { "…" } else { it });
    shown.dedup().join(", ")
}

/// At most `limit` lines and one that counts the rest, unless the rest is just one line.
fn first_of(lines: impl ExactSizeIterator<Item = String>, limit: usize, noun: &str) -> Vec<String> {
    let rest = lines.len().saturating_sub(limit);
    if rest <= 1 {
        return lines.collect();
    }
    let more = format!("and {} (--json has them)", counted(rest as u64, noun));
    lines.take(limit).chain([more]).collect()
}
