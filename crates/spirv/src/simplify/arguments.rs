//! Gives the scalars in a kernel's structs parameters of their own.
//!
//! A pointer that a lambda has captured is then an argument like any other: it has bounds, and can be
//! replaced by a copy's. A count in a struct can serve to prove checks needless.

use super::uses::{self, Uses};
use super::variables::{rewrite, split_copies};
use crate::ir::*;
use clwhy_launch::instrumented::{ArgumentPart, Space};
use rustc_hash::FxHashMap;

/// Drivers limit the parameters of a kernel. Pointers are taken out beyond this.
const MOST_NUMBERS: usize = 48;
const POINTER: Type = Type::Pointer(Some(Space::Global));

/// Whether anything has changed.
pub fn take_apart(kernel: &mut Kernel) -> bool {
    let mut has_changed = find_pointers(kernel);
    for (variable, uses) in uses::of_variables(kernel).into_iter().enumerate() {
        let Contents::Argument(index) = kernel.variables[variable].contents else {
            continue;
        };
        if !uses.may_change {
            let holds_pointers = kernel.variables[variable]
                .scalars
                .iter()
                .any(is_shared_pointer);
            has_changed |= load_parts(kernel, variable, index, &uses);
            has_changed |= holds_pointers
                && split_copies(
                    kernel,
                    &[(
                        variable,
                        Uses {
                            accesses: Vec::new(),
                            ..uses
                        },
                    )],
                );
        } else {
            copy_first(kernel, variable, index);
            return true;
        }
    }
    has_changed
}

/// The host has no pointers into other spaces to give.
fn is_shared_pointer(scalar: &(u64, Type)) -> bool {
    matches!(scalar.1, Type::Pointer(None | Some(Space::Global)))
}

/// Has the kernel work on a variable that begins as a copy of the struct.
fn copy_first(kernel: &mut Kernel, variable: VariableId, index: usize) {
    let argument = kernel.variables[variable].clone();
    kernel.variables[variable].contents = Contents::Undefined;
    let (size, alignment) = (kernel.constant(ULONG, argument.size), argument.alignment);
    let operands = [
        kernel.parameters[index].value,
        kernel.add_variable(argument),
        size,
    ];
    kernel.parameters[index].value = operands[1];
    let copy = kernel.add(Op::Copy(alignment), Type::Void, &operands);
    kernel.blocks[0].body.insert(0, copy);
}

fn parts(kernel: &Kernel) -> impl Iterator<Item = (Value, ArgumentPart)> {
    let all = kernel.instructions.iter().enumerate();
    all.filter_map(|(index, it)| match it.op {
        Op::Part(part) => Some((Value(index), part)),
        _ => None,
    })
}

fn load_parts(kernel: &mut Kernel, variable: VariableId, index: usize, uses: &Uses) -> bool {
    let mut known: FxHashMap<_, _> = parts(kernel).map(|it| (it.1, it.0)).collect();
    let mut plans = FxHashMap::default();
    for &(load, offset) in &uses.accesses {
        let (Some(ty), Ok(start)) = (kernel[load].ty.scalar(), offset.try_into()) else {
            continue;
        };
        let mut declared = kernel.variables[variable].scalars.iter();
        let is_pointer = ty == ULONG && declared.any(|it| it.0 == offset && is_shared_pointer(it));
        let part = ArgumentPart {
            index: index as u32,
            offset: start,
            bytes: ty.bytes,
        };
        // Not every driver takes a `half` as an argument.
        let own = if is_pointer {
            POINTER
        } else if ty.bytes == 2 {
            unsigned(2).into()
        } else {
            ty.into()
        };
        if is_pointer || known.contains_key(&part) || known.len() < MOST_NUMBERS {
            let value = known
                .entry(part)
                .or_insert_with(|| kernel.add(Op::Part(part), own, &[]));
            plans.insert(load, *value);
        }
    }
    rewrite(kernel, &plans, |it, load, &part| {
        let number = match it.kernel[part].ty {
            POINTER => it.emit(Op::ToInteger(Some(Space::Global)), ULONG, &[part]),
            _ => part,
        };
        let value = it.emit(Op::Reinterpret, it.kernel[load].ty, &[number]);
        it.kernel.replace(load, value);
    });
    !plans.is_empty()
}

/// An integer argument that the kernel makes a pointer of is one.
fn find_pointers(kernel: &mut Kernel) -> bool {
    let mut has_found = false;
    for value in Vec::from_iter(kernel.blocks.iter().flat_map(|it| &it.body).copied()) {
        if kernel[value].op != Op::FromInteger || !is_shared_pointer(&(0, kernel[value].ty)) {
            continue;
        }
        let number = kernel[value].operands[0];
        let part = match kernel[number].op {
            _ if kernel[number].ty != ULONG.into() => continue,
            Op::Part(part) => part,
            Op::Parameter(index) => ArgumentPart {
                index: index as u32,
                offset: 0,
                bytes: 8,
            },
            _ => continue,
        };
        if let Op::Parameter(index) = kernel[number].op {
            kernel.parameters[index].value = kernel.add(Op::Parameter(index), ULONG, &[]);
        }
        let pointer = kernel.add(Op::Part(part), POINTER, &[]);
        (kernel[number].op, kernel[number].operands) =
            (Op::ToInteger(Some(Space::Global)), vec![pointer]);
        kernel.blocks[0].body.insert(0, number);
        has_found = true;
    }
    has_found
}
