//! The program's static variables, as the clwhy process reads them from its symbol tables.

use super::{Link, REPLY_TIME_LIMIT};
use clwhy_channel::{Message, Module, Reply};
use clwhy_model::{Variable, lock};
use std::collections::BTreeMap;
use std::ops::Range;

#[derive(Default)]
pub(super) struct Variables {
    /// In ascending order.
    modules: Vec<Range<u64>>,
    /// By their end. One without a name stands for addresses that no symbol has.
    known: BTreeMap<u64, Variable>,
}

impl Variables {
    pub fn of(modules: &[Module]) -> Self {
        let mut modules: Vec<_> = modules.iter().map(|it| it.addresses.clone()).collect();
        modules.sort_by_key(|it| it.start);
        let known = BTreeMap::new();
        Self { modules, known }
    }
}

impl Link {
    /// This asks once for each variable, and for each gap between two.
    pub fn variable_at(&self, address: u64) -> Option<Variable> {
        let variables = lock(&self.variables);
        let module = variables.modules.partition_point(|it| it.end <= address);
        if !variables.modules.get(module)?.contains(&address) {
            return None;
        }
        let next = variables.known.range(address + 1..).next();
        let next = next.map(|(_, it)| it);
        let known = next.filter(|it| it.addresses.contains(&address));
        let (known, module) = (known.cloned(), variables.modules[module].clone());
        drop(variables);
        let variable = known.unwrap_or_else(|| {
            let question = Message::Variable { address };
            let variable = match self.ask(question, REPLY_TIME_LIMIT) {
                Some(Reply::Variable(Some(variable))) => variable,
                _ => Variable {
                    name: None,
                    addresses: module,
                },
            };
            let known = &mut lock(&self.variables).known;
            known.insert(variable.addresses.end, variable.clone());
            variable
        });
        variable.name.is_some().then_some(variable)
    }
}
