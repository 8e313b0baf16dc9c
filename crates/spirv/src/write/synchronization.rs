//! Barriers, fences and atomic operations.
//!
//! The functions of OpenCL C 1.2 are used where they mean the same, since every driver has those.
//! A scope or an order that is not constant is taken to be the strongest.

use super::expressions::{qualifier, spelled};
use super::schedule::Form;
use super::{Writer, name};
use crate::ir::*;
use crate::refusal::{Result, unsupported};
use clwhy_launch::instrumented::Space;
use clwhy_launch::number::Scalar;
use itertools::Itertools;
use spirv::{MemorySemantics, Scope};

const RELAXED: &str = "memory_order_relaxed";

impl Writer<'_> {
    fn known_scope(&self, scope: Value) -> Option<Scope> {
        Scope::from_u32(self.kernel.bits(scope)? as u32)
    }

    fn scope(&self, scope: Value) -> &'static str {
        match self.known_scope(scope) {
            Some(Scope::Workgroup | Scope::Subgroup | Scope::Invocation) => {
                "memory_scope_work_group"
            }
            Some(Scope::Device) => "memory_scope_device",
            _ => "memory_scope_all_svm_devices",
        }
    }

    fn semantics(&self, semantics: Value) -> MemorySemantics {
        MemorySemantics::from_bits_retain(self.kernel.bits(semantics).map_or(!0, |it| it as u32))
    }

    fn order(&self, semantics: Value) -> &'static str {
        let orders = [
            (
                MemorySemantics::SEQUENTIALLY_CONSISTENT,
                "memory_order_seq_cst",
            ),
            (MemorySemantics::ACQUIRE_RELEASE, "memory_order_acq_rel"),
            (MemorySemantics::ACQUIRE, "memory_order_acquire"),
            (MemorySemantics::RELEASE, "memory_order_release"),
        ];
        let found = orders
            .iter()
            .find(|it| self.semantics(semantics).contains(it.0));
        found.map_or(RELAXED, |it| it.1)
    }

    fn fences(&self, semantics: Value) -> String {
        let mut flags = vec![
            (MemorySemantics::WORKGROUP_MEMORY, "CLK_LOCAL_MEM_FENCE"),
            (
                MemorySemantics::CROSS_WORKGROUP_MEMORY,
                "CLK_GLOBAL_MEM_FENCE",
            ),
        ];
        if self
            .schedule
            .floating
            .iter()
            .any(|it| matches!(self.kernel[*it].ty, Type::Image("read_write", _)))
        {
            flags.push((MemorySemantics::IMAGE_MEMORY, "CLK_IMAGE_MEM_FENCE"));
        }
        flags.retain(|it| self.semantics(semantics).contains(it.0));
        match flags.is_empty() {
            true => "0".into(),
            false => flags.iter().map(|it| it.1).join(" | "),
        }
    }

    pub(super) fn barrier(
        &self,
        execution: Value,
        memory: Value,
        semantics: Value,
    ) -> Result<String> {
        let fences = self.fences(semantics);
        Ok(match (self.known_scope(execution), self.scope(memory)) {
            (Some(Scope::Subgroup), _) => format!("sub_group_barrier({fences});"),
            (Some(Scope::Workgroup), "memory_scope_work_group") => format!("barrier({fences});"),
            (Some(Scope::Workgroup), scope) => format!("work_group_barrier({fences}, {scope});"),
            _ => {
                return Err(unsupported(
                    "a barrier for other than a work-group or a sub-group",
                ));
            }
        })
    }

    pub(super) fn fence(&self, scope: Value, semantics: Value) -> String {
        match (self.fences(semantics), self.scope(scope)) {
            (fences, "memory_scope_work_group") => format!("mem_fence({fences});"),
            (fences, scope) => format!(
                "atomic_work_item_fence({fences}, {}, {scope});",
                self.order(semantics)
            ),
        }
    }

    /// Whether the functions of OpenCL C 1.2 serve.
    fn is_plain(&self, atomic: Value, ty: Scalar) -> bool {
        let operands = &self.kernel[atomic].operands;
        let is_named = matches!(
            self.pointers.space(operands[0]),
            Some(Space::Global | Space::Local)
        );
        let is_within = !matches!(
            self.known_scope(operands[1]),
            None | Some(Scope::CrossDevice)
        );
        ty.bytes == 4 && is_named && is_within && self.order(operands[2]) == RELAXED
    }

    /// `arguments` come after the pointer.
    fn atomic_call(
        &mut self,
        atomic: Value,
        what: &str,
        ty: Scalar,
        arguments: &[String],
    ) -> String {
        let &[pointer, scope, semantics, ..] = &self.kernel[atomic].operands[..] else {
            return String::new();
        };
        let (space, number) = (qualifier(self.pointers.space(pointer)), spelled(ty.into()));
        let (pointer, rest) = (
            self.value(pointer),
            String::from_iter(arguments.iter().map(|it| format!(", {it}"))),
        );
        let old_name = match what {
            "load" | "store" => None,
            "exchange" => Some("xchg"),
            "compare_exchange_strong" => Some("cmpxchg"),
            _ => what.strip_prefix("fetch_"),
        };
        if let Some(what) = old_name.filter(|_| self.is_plain(atomic, ty)) {
            return format!("atomic_{what}((volatile {space}{number} *){pointer}{rest})");
        }
        let (order, scope) = (self.order(semantics), self.scope(scope));
        let orders = match what.starts_with("compare") {
            true => format!(
                "{order}, {}",
                if order.ends_with("cst") {
                    order
                } else if order.contains("acq") {
                    "memory_order_acquire"
                } else {
                    RELAXED
                }
            ),
            false => order.into(),
        };
        format!(
            "atomic_{what}_explicit((volatile {space}atomic_{number} *){pointer}{rest}, {orders}, {scope})"
        )
    }

    /// A statement that leaves what was in memory in the variable that holds what is expected.
    fn exchange_if(&mut self, atomic: Value, ty: Scalar, expected: &str, new: String) -> String {
        let what = "compare_exchange_strong";
        match self.is_plain(atomic, ty) {
            true => format!(
                "{expected} = {};",
                self.atomic_call(atomic, what, ty, &[expected.into(), new])
            ),
            false => self.atomic_call(atomic, what, ty, &[format!("&{expected}"), new]) + ";",
        }
    }

    pub(super) fn atomic(&mut self, atomic: Value, what: &str) -> String {
        let Instruction { ty, operands, .. } = &self.kernel[atomic];
        let own = operands
            .get(3)
            .filter(|_| *ty == Type::Void)
            .map_or(*ty, |it| self.kernel[*it].ty);
        let ty = own.scalar().unwrap_or(INT);
        let numbers: Vec<_> = operands[3..]
            .iter()
            .map(|it| self.typed(*it, own))
            .collect();
        let (number, seen) = (spelled(own), format!("sv_seen{}", name(atomic)));
        let (before, result) = match (what, &numbers[..]) {
            ("compare_exchange", [new, expected]) => {
                let exchange = self.exchange_if(atomic, ty, &seen, new.clone());
                (format!("{number} {seen} = {expected}; {exchange} "), seen)
            }
            ("load" | "store" | "exchange", _) => {
                (String::new(), self.atomic_call(atomic, what, ty, &numbers))
            }
            // Few compilers declare the functions that update a float.
            (_, [operand]) if ty.is_float() => {
                let (whole, old) = (unsigned(ty.bytes), format!("as_{number}(sv_old)"));
                let new = match what {
                    "add" => format!("{old} + {operand}"),
                    _ => format!("f{what}({old}, {operand})"),
                };
                let bits = spelled(whole.into());
                let exchange = self.exchange_if(atomic, whole, &seen, format!("as_{bits}({new})"));
                let repeated = format!(
                    "for (;;) {{ {bits} sv_old = {seen}; {exchange} if ({seen} == sv_old) break; }}"
                );
                (
                    format!("{bits} {seen} = 0; {repeated} "),
                    format!("as_{number}({seen})"),
                )
            }
            _ => (
                String::new(),
                self.atomic_call(atomic, &format!("fetch_{what}"), ty, &numbers),
            ),
        };
        match self.schedule.forms[atomic.0] {
            Form::Dropped if !before.is_empty() => before,
            _ => before + &self.assigned(atomic, &result),
        }
    }
}
