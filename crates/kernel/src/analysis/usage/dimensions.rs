//! The dimensions in which a kernel's work-items can tell each other apart.

use super::calls::{CallEffect, classify, plain_name};
use crate::analysis::ir::{Function, Module, Op, Operand};
use std::collections::HashSet;

pub fn asked_about(module: &Module, kernel: &Function) -> Option<[bool; 3]> {
    let (mut asked, mut seen, mut open) = ([false; 3], HashSet::new(), vec![kernel]);
    while let Some(function) = open.pop() {
        for instruction in function.blocks.iter().flatten() {
            let Op::Call(symbol, _) = &instruction.op else {
                continue;
            };
            if let Some(callee) = module.function(symbol) {
                open.extend(seen.insert(symbol).then_some(callee));
                continue;
            }
            match (plain_name(symbol), instruction.operands.first()) {
                ("get_global_id" | "get_local_id" | "get_group_id", Some(Operand::Bits(axis))) => {
                    *asked.get_mut(*axis as usize)? = true;
                }
                // A linear id, a sub-group's or a ticket, or a function of another unit.
                (name, _)
                    if name.ends_with("_id")
                        || name.contains("group_") && !name.ends_with("barrier")
                        || name == symbol =>
                {
                    return None;
                }
                _ if matches!(classify(symbol), CallEffect::Atomic { .. }) => return None,
                _ => {}
            }
        }
    }
    Some(asked)
}
