//! Takes private variables out of memory. Each becomes a row of cells.

use super::uses::{self, Uses, moved};
use crate::ir::*;
use clwhy_launch::instrumented::Space;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// Of a copy that is taken apart.
const MOST_COPIED: u64 = 1024;

/// The cells of a variable, by their offsets.
type Row = BTreeMap<u64, CellId>;

/// Collects the instructions that take the place of one.
pub struct Rewriter<'a> {
    pub kernel: &'a mut Kernel,
    old: Value,
    body: &'a mut Vec<Value>,
}

/// Has each instruction for which there is a plan rewritten by it.
pub fn rewrite<Plan>(
    kernel: &mut Kernel,
    plans: &FxHashMap<Value, Plan>,
    carry_out: impl Fn(&mut Rewriter, Value, &Plan),
) {
    for block in 0..kernel.blocks.len() {
        let mut body = Vec::new();
        for old in std::mem::take(&mut kernel.blocks[block].body) {
            match plans.get(&old) {
                Some(plan) => carry_out(
                    &mut Rewriter {
                        kernel,
                        old,
                        body: &mut body,
                    },
                    old,
                    plan,
                ),
                None => body.push(old),
            }
        }
        kernel.blocks[block].body = body;
    }
}

/// Whether anything has changed.
pub fn promote(kernel: &mut Kernel) -> bool {
    let is_candidate = |kernel: &Kernel, (variable, uses): &(VariableId, Uses)| {
        let Variable {
            space, contents, ..
        } = &kernel.variables[*variable];
        (*space, contents, uses.has_others) == (Space::Private, &Contents::Undefined, false)
            && uses
                .copies
                .iter()
                .all(|it| it.1.end - it.1.start <= MOST_COPIED)
    };
    let candidates = |kernel: &Kernel| {
        let all = uses::of_variables(kernel).into_iter().enumerate();
        Vec::from_iter(all.filter(|it| is_candidate(kernel, it)))
    };
    let has_split = split_copies(kernel, &candidates(kernel));
    let mut plans = FxHashMap::default();
    let mut rows = Vec::new();
    for (variable, uses) in candidates(kernel) {
        if let Some(row) = row(kernel, variable, &uses) {
            plans.extend(uses.accesses.iter().map(|it| (it.0, (rows.len(), it.1))));
            rows.push(row);
        }
    }
    rewrite(kernel, &plans, |it, access, &(row, offset)| {
        it.access(access, &rows[row], offset)
    });
    has_split || !plans.is_empty()
}

/// The scalars that its loads and stores move, each with its offset.
fn accessed(kernel: &Kernel, uses: &Uses) -> Vec<(u64, Type)> {
    let all = uses.accesses.iter();
    all.flat_map(|&(access, offset)| lanes(moved(kernel, access), offset))
        .collect()
}

fn lanes(ty: Type, offset: u64) -> impl Iterator<Item = (u64, Type)> {
    let (lane, count) = ty
        .number()
        .map_or((ty, 1), |it| (it.scalar.into(), it.lanes));
    (0..u64::from(count)).map(move |index| (offset + index * lane.size(), lane))
}

/// Cuts a range at both ends of each scalar, and then into sizes that numbers have.
fn pieces(range: Range<u64>, scalars: &[(u64, Type)]) -> Vec<(u64, Type)> {
    let ends = scalars
        .iter()
        .flat_map(|(start, ty)| [*start, start + ty.size()]);
    let cuts: BTreeSet<_> = ends.chain([range.end]).collect();
    let sizes = scalars
        .iter()
        .rev()
        .map(|&(start, ty)| ((start, ty.size()), ty));
    let (known, mut all, mut start) = (FxHashMap::from_iter(sizes), Vec::new(), range.start);
    while let Some(end) = cuts.range(start + 1..).next().filter(|_| start < range.end) {
        let size = 1 << (end - start).min(8).ilog2();
        let ty = known.get(&(start, size)).copied();
        all.push((start, ty.unwrap_or(integer(size as u8).into())));
        start += size;
    }
    all
}

/// Turns each copy from or to these variables into loads and stores. Whether there was one.
pub fn split_copies(kernel: &mut Kernel, variables: &[(VariableId, Uses)]) -> bool {
    let mut plans = FxHashMap::default();
    for (variable, uses) in variables.iter().filter(|it| !it.1.copies.is_empty()) {
        let mut scalars = accessed(kernel, uses);
        let taken: BTreeSet<_> = scalars
            .iter()
            .flat_map(|it| it.0..it.0 + it.1.size())
            .collect();
        let declared = kernel.variables[*variable].scalars.iter();
        let declared = declared.filter(|it| taken.range(it.0..it.0 + it.1.size()).next().is_none());
        scalars.extend(declared.filter_map(|&(offset, ty)| match ty {
            Type::Pointer(_) => Some((offset, ULONG.into())),
            _ => ty.number().map(|_| (offset, ty)),
        }));
        for (copy, range) in &uses.copies {
            let pieces = pieces(range.clone(), &scalars).into_iter();
            plans.insert(
                *copy,
                Vec::from_iter(pieces.map(|it| (it.0 - range.start, it.1))),
            );
        }
    }
    rewrite(kernel, &plans, |it, copy, pieces| it.copy(copy, pieces));
    !plans.is_empty()
}

/// None if it is not used, or an image or the like shares its place with something else.
fn row(kernel: &mut Kernel, variable: VariableId, uses: &Uses) -> Option<Row> {
    let scalars = accessed(kernel, uses)
        .into_iter()
        .unique()
        .sorted_by_key(|it| it.0);
    let scalars: Vec<_> = scalars.collect();
    let mut cells = BTreeMap::new();
    let mut covered = 0;
    for &(start, ty) in &scalars {
        let near = scalars.partition_point(|it| it.0 + 8 <= start)
            ..scalars.partition_point(|it| it.0 < start + 8);
        let near = &scalars[near];
        let overlaps = |it: &&(u64, Type)| it.0 < start + ty.size() && start < it.0 + it.1.size();
        if ty.is_opaque() && near.iter().filter(overlaps).count() > 1 {
            return None;
        }
        cells.extend(pieces(start.max(covered)..start + ty.size(), near));
        covered = covered.max(start + ty.size());
    }
    for &(access, offset) in &uses.accesses {
        let stored = kernel[access].operands.get(1).map(|it| &kernel[*it].op);
        if let (Some(&Op::ToInteger(space)), Some(ty)) = (stored, cells.get_mut(&offset)) {
            *ty = if ty.size() == 8 {
                Type::Pointer(space)
            } else {
                *ty
            };
        }
    }
    let Variable {
        declaration,
        scalars,
        ..
    } = &kernel.variables[variable];
    let is_plain = !declaration.name.is_empty() && scalars.len() == 1 && cells.len() == 1;
    let cell = |(offset, ty): (u64, Type)| {
        let named = (is_plain && ty.number().is_some()).then_some(variable);
        (offset, kernel.add_cell(ty, named))
    };
    (uses.copies.is_empty() && !cells.is_empty()).then(|| cells.into_iter().map(cell).collect())
}

impl Rewriter<'_> {
    pub fn emit(&mut self, op: Op, ty: impl Into<Type>, operands: &[Value]) -> Value {
        let value = self.kernel.add(op, ty, operands);
        self.kernel[value].place = self.kernel[self.old].place.clone();
        self.body.push(value);
        value
    }

    fn copy(&mut self, copy: Value, pieces: &[(u64, Type)]) {
        let (Op::Copy(alignment), &[target, source, _]) =
            (&self.kernel[copy].op, &self.kernel[copy].operands[..])
        else {
            return;
        };
        let alignment = *alignment;
        let place = |this: &mut Self, base: Value, (offset, ty): (u64, Type)| {
            let count = this.kernel.constant(LONG, offset);
            let access = Access {
                alignment: grain(alignment | offset | ty.size()).into(),
                is_volatile: false,
            };
            (
                this.emit(Op::Offset(1), this.kernel[base].ty, &[base, count]),
                access,
            )
        };
        let load = |&piece: &(u64, Type)| {
            let (pointer, access) = place(self, source, piece);
            self.emit(Op::Load(access), piece.1, &[pointer])
        };
        let values: Vec<_> = pieces.iter().map(load).collect();
        for (piece, value) in pieces.iter().zip(values) {
            let (pointer, access) = place(self, target, *piece);
            self.emit(Op::Store(access), Type::Void, &[pointer, value]);
        }
    }

    fn access(&mut self, access: Value, row: &Row, offset: u64) {
        let ty = moved(self.kernel, access);
        let scalars: Vec<_> = lanes(ty, offset).collect();
        let Some(&stored) = self.kernel[access].operands.get(1) else {
            let values: Vec<_> = scalars.iter().map(|it| self.read(row, *it)).collect();
            let value = match values[..] {
                [only] => only,
                _ => self.emit(Op::Vector, ty, &values),
            };
            return self.kernel.replace(access, value);
        };
        for (lane, &(start, own)) in (0..).zip(&scalars) {
            let value = if own == ty {
                stored
            } else {
                self.emit(Op::Lane(lane), own, &[stored])
            };
            self.write(row, (start, own), value);
        }
    }

    /// The same bits.
    fn recast(&mut self, value: Value, from: Type, to: Type) -> Value {
        match (from, to) {
            _ if from == to => value,
            (Type::Pointer(space), _) => {
                let address = self.emit(Op::ToInteger(space), ULONG, &[value]);
                self.recast(address, ULONG.into(), to)
            }
            (_, Type::Pointer(_)) => {
                let address = self.recast(value, from, ULONG.into());
                self.emit(Op::FromInteger, to, &[address])
            }
            _ => self.emit(Op::Reinterpret, to, &[value]),
        }
    }

    fn read(&mut self, row: &Row, (start, ty): (u64, Type)) -> Value {
        let whole = unsigned(ty.size() as u8);
        let mut sum = self.kernel.constant(whole, 0);
        for (offset, &cell) in row.range(start..start + ty.size()) {
            let own = self.kernel.cells[cell].ty;
            let value = self.emit(Op::Get(cell), own, &[]);
            if own.size() == ty.size() {
                return self.recast(value, own, ty);
            }
            let narrow = unsigned(own.size() as u8);
            let bits = self.recast(value, own, narrow.into());
            let bits = self.emit(Op::Convert(narrow), whole, &[bits]);
            let shift = self.kernel.constant(whole, 8 * (offset - start));
            let bits = self.emit(Op::Binary("<<"), whole, &[bits, shift]);
            sum = self.emit(Op::Binary("|"), whole, &[sum, bits]);
        }
        self.recast(sum, whole.into(), ty)
    }

    fn write(&mut self, row: &Row, (start, ty): (u64, Type), value: Value) {
        let whole = unsigned(ty.size() as u8);
        for (offset, &cell) in row.range(start..start + ty.size()) {
            let own = self.kernel.cells[cell].ty;
            let part = if own.size() == ty.size() {
                self.recast(value, ty, own)
            } else {
                let narrow = unsigned(own.size() as u8);
                let bits = self.recast(value, ty, whole.into());
                let shift = self.kernel.constant(whole, 8 * (offset - start));
                let bits = self.emit(Op::Binary(">>"), whole, &[bits, shift]);
                let bits = self.emit(Op::Convert(whole), narrow, &[bits]);
                self.recast(bits, narrow.into(), own)
            };
            self.emit(Op::Set(cell), Type::Void, &[part]);
        }
    }
}
