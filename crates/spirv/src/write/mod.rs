//! Writes a kernel as OpenCL C.
//!
//! Each name that it makes up begins with `sv`. Before whatever the checks may report stands a mark
//! on a new line, so that the line in this source tells the line in the user's.

mod expressions;
mod file;
mod pointers;
mod schedule;
mod statements;
mod structure;
mod synchronization;

use crate::graph::{Graph, Loops};
use crate::ir::*;
use crate::labels::Labels;
use crate::refusal::Result;
use clwhy_launch::il::IlKernel;
use clwhy_launch::program::Translation;
use pointers::Pointers;
use schedule::Schedule;
use std::collections::BTreeMap;
use std::sync::Arc;

struct Writer<'a> {
    kernel: &'a Kernel,
    graph: &'a Graph,
    loops: &'a Loops,
    schedule: Schedule,
    pointers: Pointers,
    /// Types and functions by name, each with its declaration and with what the user is told in its place.
    declarations: BTreeMap<String, (String, String)>,
    /// By the number of each mark.
    places: Vec<Option<Arc<Place>>>,
}

pub fn source(kernel: &Kernel, wanted: &IlKernel) -> Result<(Translation, Labels)> {
    let graph = &Graph::of(kernel);
    let loops = &graph.loops()?;
    let schedule = Schedule::of(kernel, graph, loops)?;
    let writer = Writer {
        kernel,
        graph,
        loops,
        pointers: Pointers::of(kernel, &schedule.values),
        schedule,
        declarations: BTreeMap::new(),
        places: Vec::new(),
    };
    writer.file(wanted)
}

/// No name is a part of another.
fn name(value: Value) -> String {
    format!("sv{}_", value.0)
}

const MARK: &str = "//@";

impl Writer<'_> {
    fn mark(&mut self, place: &Option<Arc<Place>>) -> String {
        self.places.push(place.clone());
        format!(" {MARK}{}\n", self.places.len() - 1)
    }

    /// The place of each line, from the first.
    fn lines(&self, text: &str) -> Vec<Option<Arc<Place>>> {
        let mut current = None;
        let line = |line: &str| {
            let number = line
                .rsplit_once(MARK)
                .and_then(|it| it.1.parse::<usize>().ok());
            let next = number
                .and_then(|it| self.places.get(it))
                .unwrap_or(&current)
                .clone();
            std::mem::replace(&mut current, next)
        };
        text.lines().map(line).collect()
    }
}
