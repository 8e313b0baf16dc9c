//! Helpers with statements of their own.

use itertools::Itertools;
use std::mem;

use super::Generator;

impl Generator {
    /// Defines a helper and calls it. It is handed the kernel arguments that its statements add.
    pub(super) fn call_helper(&mut self) {
        let (name, first_argument) = (self.name("part"), self.arguments.len());
        let (caller, scope) = (mem::take(&mut self.body), self.scope.clone());
        self.scope.in_helper = true;
        self.scope.depth = 1;
        self.scope.indices = self.grid.ids();
        self.scope.variables.clear();
        self.scope.memories.clear();
        self.statements();
        self.line("return sum;");
        self.scope = scope;
        let body = mem::replace(&mut self.body, caller).join("\n");

        let mut parameters = vec!["uint sum", "int id", "int lid", "int group"];
        let added = &self.arguments[first_argument..];
        parameters.extend(added.iter().map(|it| &*it.declaration));
        let words = parameters.iter().map(|it| it.rsplit([' ', '*']));
        let names = words.filter_map(|mut it| it.next()).join(", ");
        let parameters = parameters.join(", ");
        self.define(format!("uint {name}({parameters}) {{\n{body}\n}}"));
        self.line(format!("sum = {name}({names});"));
    }
}
