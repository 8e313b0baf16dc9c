//! Counts outcomes.

use itertools::Itertools;
use std::collections::BTreeMap;
use std::fmt;

use crate::case::Fault;

/// What one run of one kernel showed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Equal,
    /// The results are right, but only as clwhy saw that the instrumented kernel's were not.
    OriginalKept,
    Differing,
    FalseAlarm,
    Unchecked,
    /// Crashed or hung under clwhy.
    Crashed,
    /// The driver cannot build or run the kernel, or its bare runs differ.
    DriverFailed,
    Found(Fault),
    Missed(Fault),
}

impl Outcome {
    /// Whether clwhy is to blame.
    pub fn is_failure(self) -> bool {
        use Outcome::*;
        !matches!(self, Equal | OriginalKept | DriverFailed | Found(_))
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&match self {
            Self::Equal => "equal".into(),
            Self::OriginalKept => "original's results kept".into(),
            Self::Differing => "differing".into(),
            Self::FalseAlarm => "false alarm".into(),
            Self::Unchecked => "unchecked".into(),
            Self::Crashed => "crashed or hung".into(),
            Self::DriverFailed => "driver failed".into(),
            Self::Found(fault) => format!("found {fault}"),
            Self::Missed(fault) => format!("missed {fault}"),
        })
    }
}

/// A run that is worth a look.
#[derive(Debug)]
pub struct Incident {
    /// Has the seed in it.
    pub kernel: String,
    pub mode: &'static str,
    pub outcome: Outcome,
    pub detail: String,
}

impl fmt::Display for Incident {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (kernel, mode) = (&self.kernel, self.mode);
        write!(f, "{kernel} ({mode}): {}: {}", self.outcome, self.detail)
    }
}

/// Displays as its incidents and its table.
#[derive(Debug, Default)]
pub struct Tally {
    pub seeds: usize,
    pub counts: BTreeMap<Outcome, usize>,
    pub incidents: Vec<Incident>,
}

impl Tally {
    pub fn count(&self, outcome: Outcome) -> usize {
        self.counts.get(&outcome).copied().unwrap_or(0)
    }

    /// Whether clwhy was tried at all, and never failed.
    pub fn passed(&self) -> bool {
        let outcomes = || self.counts.keys();
        outcomes().any(|it| *it != Outcome::DriverFailed) && !outcomes().any(|it| it.is_failure())
    }

    pub fn table(&self) -> String {
        use Outcome::*;
        let mut table = format!("\n{:<24}{:>7}\n", "seeds", self.seeds);
        for outcome in [
            Equal,
            OriginalKept,
            Differing,
            FalseAlarm,
            Unchecked,
            Crashed,
            DriverFailed,
        ] {
            table += &format!("{outcome:<24}{:>7}\n", self.count(outcome));
        }
        table += &format!("\n{:<24}{:>7}{:>7}\n", "fault", "found", "missed");
        let fault_of = |outcome: &Outcome| match *outcome {
            Found(fault) | Missed(fault) => Some(fault),
            _ => None,
        };
        for fault in self.counts.keys().filter_map(fault_of).sorted().dedup() {
            let (found, missed) = (self.count(Found(fault)), self.count(Missed(fault)));
            table += &format!("{:<24}{found:>7}{missed:>7}\n", fault.to_string());
        }
        table
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.incidents
            .iter()
            .try_for_each(|incident| writeln!(f, "{incident}"))?;
        f.write_str(&self.table())
    }
}
