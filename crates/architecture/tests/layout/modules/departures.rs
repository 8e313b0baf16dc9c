//! Where a crate departs from the layout.

use super::Crate;
use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;

/// Paths that only code for one operating system or processor needs.
const SYSTEM: &[&[&str]] = &[
    &["libc"],
    &["rustix"],
    &["procfs"],
    &["process_wrap"],
    &["signal_hook"],
    &["windows_sys"],
    &["windows_registry"],
    &["std", "os", "windows"],
    &["std", "os", "unix"],
    &["std", "os", "linux"],
    &["std", "os", "fd"],
    &["std", "arch"],
    &["core", "arch"],
];

impl Crate {
    /// Each group of sibling modules that depend on one another, with the uses that tie them.
    /// A module and its own children are one whole, and may use one another.
    pub fn cycles(&self) -> Vec<String> {
        let mut graph = DiGraphMap::<&[String], Vec<String>>::new();
        for (user, owner, name) in self.uses() {
            let Some(depth) = user.iter().zip(owner).position(|(a, b)| a != b) else {
                continue;
            };
            let (from, to) = (&user[..=depth], &owner[..=depth]);
            let mut reasons = graph.remove_edge(from, to).unwrap_or_default();
            reasons.push(format!("{} uses {name}", user.join("::")));
            graph.add_edge(from, to, reasons);
        }
        let groups = tarjan_scc(&graph).into_iter().filter(|it| it.len() > 1);
        let describe = |group: Vec<&[String]>| {
            let edges = graph.all_edges();
            let inner = edges.filter(|(from, to, _)| group.contains(from) && group.contains(to));
            let mut lines = Vec::from_iter(inner.map(|(from, to, reasons)| {
                let (from, to, reasons) = (from.join("::"), to.join("::"), reasons.join(", "));
                format!("  {from} -> {to}: {reasons}")
            }));
            lines.sort();
            format!("a cycle of {} modules:\n{}", group.len(), lines.join("\n"))
        };
        groups.map(describe).collect()
    }

    /// Methods that are added to a type from outside its module. Their callers would depend on that
    /// other module without naming it, and so hide a cycle.
    pub fn stray_impls(&self) -> Vec<String> {
        let impls = self.inherent_impls();
        let stray = impls.filter(|(module, owner, _)| !module.starts_with(owner));
        let describe = |(module, owner, name): (&[String], &[String], &str)| {
            let (module, owner) = (module.join("::"), owner.join("::"));
            format!("{module} adds methods to {owner}::{name}")
        };
        stray.map(describe).collect()
    }

    /// Uses of a higher layer. `layers` name every top-level module, the lowest first.
    pub fn upward_uses(&self, layers: &[&str]) -> Vec<String> {
        let height = |name: &String| {
            layers
                .iter()
                .position(|it| it.split(' ').any(|it| it == name))
        };
        let unplaced = self.top_modules().filter(|it| height(it).is_none());
        let unplaced = unplaced.map(|it| format!("{it} is in no layer"));
        let upward = self.uses().filter_map(|(user, owner, name)| {
            let (from, to) = (height(user.first()?)?, height(owner.first()?)?);
            (to > from).then(|| format!("{} uses {}::{name}", user.join("::"), owner.join("::")))
        });
        unplaced.chain(upward).collect()
    }

    /// Code for one system or processor that lies outside these top-level modules.
    pub fn system_code_outside(&self, allowed: &[&str]) -> Vec<String> {
        let is_system = |path: &[String]| {
            let begins_with = |it: &&[&str]| path.get(..it.len()).is_some_and(|start| start == *it);
            path.len() > 1 && SYSTEM.iter().any(begins_with)
        };
        let is_allowed = |module: &[String]| {
            allowed
                .iter()
                .any(|it| module.first().is_some_and(|top| top == it))
        };
        let found = (self.paths()).filter(|(module, path)| is_system(path) && !is_allowed(module));
        let describe = |(module, path): (&[String], &[String])| {
            format!("{} uses {}", module.join("::"), path.join("::"))
        };
        found.map(describe).collect()
    }
}
