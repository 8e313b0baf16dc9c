//! The numbers in memory that are known before a launch runs: the parts of a struct or a vector that
//! is passed by value, and the entries of a constant table.

use super::terms::TermId;
use super::{Prover, Value};
use crate::instrument::source::path::{Path, Step, swizzle};
use crate::instrument::source::read::{Kind, Node, Shape, Type};
use clwhy_launch::instrumented::{ArgumentPart, Operation, Space};
use itertools::Itertools;

impl<'a> Prover<'a> {
    /// None unless the type is an integer's.
    pub(super) fn part_of_argument(
        &mut self,
        index: u32,
        offset: u64,
        ty: &Type,
    ) -> Option<TermId> {
        let (offset, bytes) = (offset.try_into().ok()?, ty.lane_bytes()?);
        let bits = self.terms.leaf(Operation::Argument(ArgumentPart {
            index,
            offset,
            bytes,
        }));
        self.terms.convert(bits, ty)
    }

    pub(super) fn given_part(&mut self, lvalue: &'a Node) -> Option<TermId> {
        let path = Path::of(lvalue)?;
        let variable = path.variable()?;
        let Value::Given(index) = *self.state.variables.get(&variable.referent()?)? else {
            return None;
        };
        let offset = match (&path.steps[..], &variable.ty.shape) {
            ([Step::Swizzle(node)], &Shape::Vector { lane_bytes, lanes }) => {
                let unit = &self.program.units[self.program.variables[&variable.referent()?].0];
                let accessor = unit.text.at(&node.range).rsplit('.').next()?.trim();
                let picked = swizzle(&Vec::from_iter(0..lanes), accessor);
                u64::from(*picked.first()?) * u64::from(lane_bytes)
            }
            _ if variable.ty.may_hold_pointer(self.program.fields_point) => return None,
            _ => self.sizes.offset(lvalue)?,
        };
        self.part_of_argument(index, offset, &lvalue.ty)
    }

    /// Any of the table's entries. A read that misses the table gives 0.
    pub(super) fn table_entry(&mut self, lvalue: &'a Node) -> Option<TermId> {
        let table = self
            .program
            .variable(Path::of(lvalue)?.variable()?.referent()?)?;
        let is_of_integers = matches!(table.ty.innermost().shape, Shape::Integer { .. });
        let list = table
            .children
            .first()
            .filter(|_| is_of_integers && table.ty.space == Some(Space::Constant))?;
        let mut entries = vec![0];
        gather(list, &mut entries)?;
        self.steps += entries.len() / 8;
        let (low, high) = entries.into_iter().minmax().into_option()?;
        // Two neighbours leave no gaps.
        let ends = [low, high.min(low + 1), high].map(|it| self.terms.number(it));
        let any = ends
            .into_iter()
            .reduce(|a, b| self.terms.apply(Operation::Either, a, b))?;
        self.terms.convert(any, &lvalue.ty)
    }
}

/// None unless every entry is written out as a literal.
fn gather(initializer: &Node, entries: &mut Vec<i64>) -> Option<()> {
    if initializer.kind == Kind::List {
        let is_whole = initializer.ty.length() == Some(initializer.children.len() as u64);
        let children = is_whole.then_some(&initializer.children)?;
        return children.iter().try_for_each(|it| gather(it, entries));
    }
    let written = initializer.as_written().bare();
    let is_signed = matches!(written.ty.shape, Shape::Integer { signed: true, .. });
    let (sign, literal) = match written.is_unary("-") && is_signed {
        true => (-1, written.children[0].bare()),
        false => (1, written),
    };
    let number: i64 = literal
        .name
        .parse()
        .ok()
        .filter(|_| literal.kind == Kind::Integer)?;
    entries.push(number.checked_mul(sign)?);
    Some(())
}
