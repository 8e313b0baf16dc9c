//! Sums the books up by activity and line.

use crate::lines::Lines;
use crate::timeline::Books;
use clwhy_report::{Activity, ActivityKind, ProfileLine};
use itertools::Itertools;
use std::cmp::Reverse;

pub fn activities(books: &Books, lines: &Lines) -> Vec<Activity> {
    let mut all = Vec::new();
    for (id, book) in books.lines.iter().sorted_by_key(|it| it.0) {
        let (line, calls) = (&lines[*id], &book.calls);
        let mut add = |kind, time, count, what| {
            let stack = line
                .place
                .frames
                .first()
                .into_iter()
                .chain(&line.origin)
                .cloned()
                .collect();
            all.push((
                kind,
                ProfileLine {
                    time,
                    count,
                    what,
                    stack,
                },
            ));
        };
        let call = line.call.name();
        let name = line
            .kernel
            .as_ref()
            .map_or(call.into(), |it| format!("`{it}`"));
        match line.kind {
            ActivityKind::Kernels => {
                add(
                    ActivityKind::Builds,
                    book.loading,
                    1,
                    format!("first launch of {name}"),
                );
                add(ActivityKind::Kernels, calls.on_device, calls.count, name);
                add(
                    ActivityKind::OtherCalls,
                    calls.on_host,
                    calls.count,
                    call.into(),
                );
            }
            kind => add(kind, calls.on_host + calls.on_device, calls.count, name),
        }
        add(
            ActivityKind::Idle,
            book.idle,
            calls.count,
            format!("before {call}"),
        );
    }
    for (time, what) in books
        .outside
        .into_iter()
        .zip(["before the first call", "after the last call"])
    {
        let (what, stack) = (what.into(), Vec::new());
        all.push((
            ActivityKind::Idle,
            ProfileLine {
                time,
                count: 1,
                what,
                stack,
            },
        ));
    }
    let activity = |(kind, mut lines): (_, Vec<ProfileLine>)| {
        let time = lines.iter().map(|it| it.time).sum();
        lines.retain(|it| it.time > books.duration / 1000);
        lines.sort_by_key(|it| Reverse(it.time));
        Activity { kind, time, lines }
    };
    let activities = all.into_iter().into_group_map().into_iter().map(activity);
    let activities = activities.filter(|it| it.time > 0);
    activities
        .sorted_by_key(|it| (Reverse(it.time), it.kind))
        .collect()
}
