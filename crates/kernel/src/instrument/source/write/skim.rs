//! Writes a [stretch](crate::instrument::source::stretches) twice: to be skimmed, and to run with its tests.

use super::Writer;
use super::retrace::is_odd;
use super::spans::holder;
use super::splice::{Edit, apply, type_of};
use super::statements::exit_of;
use crate::instrument::source::read::{Id, Node};
use crate::instrument::source::stretches::Stretch;
use clwhy_launch::number::{NumberKind, NumberType, Scalar};
use std::fmt::Write;

/// It looks at bits, since a variable may have no value yet, and a compiler may take passing that to a
/// function for a promise that the code is never reached.
fn has_odd_bits(value: &str, number: NumberType) -> String {
    let bits = number.with(Scalar::new(NumberKind::Unsigned, number.scalar.bytes));
    let exponent: u64 = match number.scalar.bytes {
        2 => 0x7c00,
        4 => 0x7f80_0000,
        _ => 0x7ff0 << 48,
    };
    let mask = format!("({bits})({}){exponent}ul", NumberType::from(bits.scalar));
    let any = if number.lanes > 1 { "any" } else { "" };
    format!(" | {any}((as_{bits}({value}) & {mask}) == {mask})")
}

impl<'a> Writer<'a, '_> {
    /// `edits` has one for each statement of the block. Those of a stretch become one.
    pub(super) fn skim(&self, block: &'a Node, mut edits: Vec<Edit>) -> Vec<Edit> {
        // A label cannot stand twice, and idle work-items and early returns each have theirs.
        let is_in_lockstep = self.body.votes && self.holds_gathering(block);
        let end = edits.len() - usize::from(self.exits.values().any(|it| *it == exit_of(block)));
        let stretches = self
            .pass
            .stretches
            .of_blocks
            .get(&block.id)
            .into_iter()
            .flatten();
        for stretch in stretches
            .rev()
            .filter(|it| !is_in_lockstep && it.statements.end <= end)
        {
            // The table that pointers are looked up in would keep the variable of the second run.
            let statements = block.children[stretch.statements.clone()].iter();
            if statements
                .flat_map(|it| &it.children)
                .any(|it| self.pass.slots.contains_key(&it.id))
            {
                continue;
            }
            let own: Vec<_> = edits.drain(stretch.statements.clone()).collect();
            let range = own[0].0.start..own[own.len() - 1].0.end;
            let id = block.children[stretch.statements.start].id;
            let text = self.skim_statements(stretch, id, &apply(&self.source.code, &range, own));
            edits.insert(stretch.statements.start, (range, text));
        }
        edits
    }

    pub(super) fn skim_value(&self, node: &Node, text: &str) -> String {
        let (name, ty) = (format!("clwhy_skim{}", node.id), type_of(self.plain(node)));
        let doubts = node
            .as_written()
            .ty
            .float()
            .map(|it| format!(" | {}", is_odd(&name, it)));
        let both = twice(
            node.id,
            Vec::new(),
            &format!("{name} = ({text});"),
            &doubts.unwrap_or_default(),
        );
        format!("({{ {ty} {name}; {both} {name}; }})")
    }

    fn skim_statements(&self, stretch: &Stretch, id: Id, text: &str) -> String {
        let (mut kept, mut doubts) = (Vec::new(), String::new());
        for variable in &stretch.changed {
            match variable.ty.is_array() {
                true => kept.extend(
                    variable
                        .ty
                        .numbers()
                        .map(|it| variable.name.clone() + &it.0),
                ),
                false => kept.push(variable.name.clone()),
            }
            kept.extend(
                self.program
                    .is_tracked(variable.id)
                    .then(|| holder(variable.id)),
            );
        }
        for variable in stretch.changed.iter().chain(&stretch.left) {
            if variable
                .ty
                .innermost()
                .number()
                .is_none_or(|it| it.scalar.is_float())
            {
                let floats = variable.ty.numbers().filter(|it| it.1.scalar.is_float());
                doubts
                    .extend(floats.map(|it| has_odd_bits(&(variable.name.clone() + &it.0), it.1)));
            }
        }
        twice(id, kept, text, &doubts)
    }
}

/// What is `kept` is put back for the second run. Each of the further `doubts` begins with a `|`.
fn twice(id: Id, kept: Vec<String>, text: &str, doubts: &str) -> String {
    let (mut save, mut restore) = (String::new(), String::new());
    for (index, value) in kept
        .iter()
        .map(String::as_str)
        .chain(["clwhy->misses"])
        .enumerate()
    {
        _ = write!(
            save,
            "__typeof__({value}) clwhy_kept{id}_{index} = {value}; "
        );
        _ = write!(restore, "{value} = clwhy_kept{id}_{index}; ");
    }
    format!(
        "{save}bool clwhy_skimmed{id} = clwhy->skims; clwhy->skims = true;\n{text}\nclwhy->skims = clwhy_skimmed{id}; \
         if (!clwhy->skims && !CLWHY_LIKELY(!(clwhy->has_doubts{doubts}))) {{ clwhy->has_doubts = false; {restore}\n{text}\n}} CLWHY_JOIN"
    )
}
