//! What depends only on which call it is, worked out once.

use clwhy_api::CallId;
use clwhy_channel::trace::pointee::{self, Pointee};
use std::sync::LazyLock;

pub struct Plan {
    /// By position.
    pub pointees: Vec<Option<Pointee>>,
    /// By position: what precedes the value in a log, such as `, size=`.
    pub labels: Vec<String>,
    pub is_command: bool,
}

impl Plan {
    pub fn of(call: CallId) -> &'static Self {
        static ALL: LazyLock<Vec<Plan>> =
            LazyLock::new(|| CallId::ALL.iter().copied().map(Plan::new).collect());
        &ALL[call as usize]
    }

    fn new(call: CallId) -> Self {
        let mut pointees = vec![None; call.spec().params.len()];
        Pointee::all_of(call).for_each(|it| pointees[it.position] = Some(it));
        let label = |(position, (name, _))| match position {
            0 => format!("{name}="),
            _ => format!(", {name}="),
        };
        let params = call.spec().params.iter().copied();
        Self {
            pointees,
            labels: params.enumerate().map(label).collect(),
            is_command: pointee::is_command(call),
        }
    }
}
