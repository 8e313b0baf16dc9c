//! Time per call, kernel and transfer.

mod sums;
mod text;

pub use sums::Row;

use crate::observer::{Call, Command, Execution, Observer};
use clwhy_api::CallId;
use clwhy_model::counted;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use sums::Sums;

/// By device and name.
type SumsByName = BTreeMap<String, BTreeMap<String, Sums>>;

pub struct Tables {
    /// By call.
    calls: Vec<Sums>,
    kernels: SumsByName,
    transfers: SumsByName,
    skipped: u64,
    unknown: u64,
}

/// The most time first.
#[derive(Serialize)]
pub struct Rows {
    pub calls: Vec<Row>,
    pub kernels: Vec<Row>,
    pub transfers: Vec<Row>,
}

impl Default for Tables {
    fn default() -> Self {
        Self {
            calls: vec![Sums::default(); CallId::ALL.len()],
            kernels: SumsByName::new(),
            transfers: SumsByName::new(),
            skipped: 0,
            unknown: 0,
        }
    }
}

/// Allocates only for a new name.
fn entry<'a, T: Default>(map: &'a mut BTreeMap<String, T>, name: &str) -> &'a mut T {
    if !map.contains_key(name) {
        map.insert(name.into(), T::default());
    }
    map.get_mut(name).expect("it was just inserted")
}

impl Observer for Tables {
    fn call(&mut self, call: &Call) {
        self.calls[call.id as usize].add_call(call);
    }

    fn command(&mut self, command: &Command) {
        let table = match command.kernel() {
            Some(_) => &mut self.kernels,
            None => &mut self.transfers,
        };
        entry(entry(table, command.device()), command.name()).add_command(command);
        self.skipped += u64::from(command.execution == Execution::Skipped);
        self.unknown += u64::from(command.execution == Execution::Unknown);
    }
}

impl Tables {
    pub fn calls(&self) -> u64 {
        self.calls.iter().map(Sums::count).sum()
    }

    pub fn rows(&self) -> Rows {
        let sorted = |mut rows: Vec<Row>| {
            rows.sort_by_key(|it| Reverse((it.total, it.count)));
            rows
        };
        let of_commands = |table: &SumsByName| {
            let rows = table.iter().flat_map(|(device, sums)| {
                (sums.iter()).map(move |(name, it)| it.row(name, Some(device)))
            });
            sorted(rows.collect())
        };
        let made = CallId::ALL.iter().zip(&self.calls);
        let made = made.filter(|(_, it)| it.count() > 0);
        Rows {
            calls: sorted(made.map(|(id, it)| it.row(id.name(), None)).collect()),
            kernels: of_commands(&self.kernels),
            transfers: of_commands(&self.transfers),
        }
    }

    /// Why some commands have no times.
    pub fn notes(&self) -> Vec<String> {
        let rows = self.rows();
        let mut rows = rows.kernels.iter().chain(&rows.transfers);
        let estimates = match rows.any(|it| it.estimated > 0) {
            true => {
                ", and a total with ~ takes them to be like the timed ones of their line and size"
            }
            false => "",
        };
        let skipped = format!(
            "{} went untimed to keep the program fast: the timeline lacks them{estimates}; `--time-commands all` times every one",
            counted(self.skipped, "command")
        );
        let unknown = format!(
            "no times are known of {}: the program or the trace ended before they were collected, or the driver gave none",
            counted(self.unknown, "command")
        );
        let notes = [(self.skipped, skipped), (self.unknown, unknown)].into_iter();
        notes.filter(|it| it.0 > 0).map(|it| it.1).collect()
    }

    /// With styles for a terminal.
    pub fn text(&self) -> String {
        let rows = self.rows();
        let tables = [
            (["Call", "Calls"], &rows.calls),
            (["Kernel", "Launches"], &rows.kernels),
            (["Transfer", "Count"], &rows.transfers),
        ];
        let tables = tables.iter().filter(|(_, rows)| !rows.is_empty());
        let tables = tables.map(|(titles, rows)| text::table(*titles, rows));
        let notes = self.notes().into_iter().map(|it| format!("note: {it}\n\n"));
        tables.chain(notes).collect()
    }
}
