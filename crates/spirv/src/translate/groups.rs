//! What a work-group or a sub-group does together.

use super::memory::NATURAL;
use super::{Computation, Translator, mismatch};
use crate::ir::*;
use crate::module::{Id, Instruction};
use crate::refusal::{Result, unsupported};
use clwhy_launch::instrumented::Space;
use clwhy_launch::number::NumberKind::{self, Signed, Unsigned};
use spirv::{Op as Code, Scope};

const MOST_EVENTS: u64 = 256;

/// C's name for what is combined, the sign of its operands, and whether part of a group may call it.
fn combination(code: Code) -> Option<(&'static str, NumberKind, bool)> {
    use Code::*;
    Some(match code {
        GroupIAdd | GroupFAdd => ("add", Unsigned, false),
        GroupSMin | GroupFMin => ("min", Signed, false),
        GroupUMin => ("min", Unsigned, false),
        GroupSMax | GroupFMax => ("max", Signed, false),
        GroupUMax => ("max", Unsigned, false),
        GroupNonUniformIAdd | GroupNonUniformFAdd => ("add", Unsigned, true),
        GroupNonUniformIMul | GroupNonUniformFMul => ("mul", Unsigned, true),
        GroupNonUniformSMin | GroupNonUniformFMin => ("min", Signed, true),
        GroupNonUniformUMin => ("min", Unsigned, true),
        GroupNonUniformSMax | GroupNonUniformFMax => ("max", Signed, true),
        GroupNonUniformUMax => ("max", Unsigned, true),
        GroupNonUniformBitwiseAnd => ("and", Unsigned, true),
        GroupNonUniformBitwiseOr => ("or", Unsigned, true),
        GroupNonUniformBitwiseXor => ("xor", Unsigned, true),
        GroupNonUniformLogicalAnd => ("logical_and", Signed, true),
        GroupNonUniformLogicalOr => ("logical_or", Signed, true),
        GroupNonUniformLogicalXor => ("logical_xor", Signed, true),
        _ => return None,
    })
}

/// For a function that takes a scope, a value, and perhaps whose it is to be.
fn exchange(code: Code) -> Option<&'static str> {
    use Code::*;
    Some(match code {
        GroupAll => "all",
        GroupAny => "any",
        GroupBroadcast => "broadcast",
        GroupNonUniformAll => "non_uniform_all",
        GroupNonUniformAny => "non_uniform_any",
        GroupNonUniformBroadcast => "non_uniform_broadcast",
        GroupNonUniformBroadcastFirst => "broadcast_first",
        GroupNonUniformShuffle => "shuffle",
        GroupNonUniformShuffleXor => "shuffle_xor",
        GroupNonUniformShuffleUp => "shuffle_up",
        GroupNonUniformShuffleDown => "shuffle_down",
        _ => return None,
    })
}

fn intel_shuffle(code: Code) -> Option<&'static str> {
    Some(match code {
        Code::SubgroupShuffleINTEL => "intel_sub_group_shuffle",
        Code::SubgroupShuffleXorINTEL => "intel_sub_group_shuffle_xor",
        Code::SubgroupShuffleUpINTEL => "intel_sub_group_shuffle_up",
        Code::SubgroupShuffleDownINTEL => "intel_sub_group_shuffle_down",
        _ => return None,
    })
}

impl Translator<'_> {
    /// How C's functions for this scope begin.
    fn group_name(&mut self, scope: Id) -> Result<&'static str> {
        match Scope::from_u32(self.constant_operand(scope, "a scope")? as u32) {
            Some(Scope::Workgroup) => Ok("work_group"),
            Some(Scope::Subgroup) => Ok("sub_group"),
            _ => Err(unsupported("a group that is no work-group or sub-group")),
        }
    }

    pub(super) fn group(&mut self, it: Computation) -> Result<Option<Vec<Value>>> {
        let word = |index| it.rest.word(index);
        let (name, kind, values, others) =
            if let Some((what, kind, is_partial)) = combination(it.code) {
                let ways = ["reduce", "scan_inclusive", "scan_exclusive"];
                let way = ways
                    .get(word(1)? as usize)
                    .ok_or_else(|| it.rest.refusal())?;
                let partial = if is_partial { "_non_uniform" } else { "" };
                let name = format!("{}{partial}_{way}_{what}", self.group_name(word(0)?)?);
                (name, kind, vec![word(2)?], &[][..])
            } else if let Some(what) = exchange(it.code) {
                let name = format!("{}_{what}", self.group_name(word(0)?)?);
                (name, Signed, vec![word(1)?], it.rest.from(2))
            } else if let Some(name) = intel_shuffle(it.code) {
                let (values, whose) = it.rest.operands.split_at(it.rest.from(1).len());
                (name.into(), Signed, values.into(), whose)
            } else {
                return self.other_group_function(it);
            };
        let mut whose = Vec::new();
        let taken = Takes::Value(
            if name.starts_with("work") {
                ULONG
            } else {
                UINT
            }
            .into(),
        );
        for id in others {
            whose.extend(self.scalars(*id)?.into_iter().map(|it| (it, taken)));
        }
        let values = values.into_iter().map(|id| self.scalars(id));
        let values = values.collect::<Result<Vec<_>>>()?;
        let mut results = Vec::new();
        for (lane, (_, ty)) in it.result.scalars()?.into_iter().enumerate() {
            let lanes = values.iter().map(|it| it.get(lane).copied());
            let lanes: Vec<_> = lanes.collect::<Option<_>>().ok_or_else(mismatch)?;
            results.push(self.collective(&name, ty.signed_as(kind), &lanes, &whose));
        }
        Ok(Some(results))
    }

    /// Truths and narrow integers go as 32 bits, which every driver has functions for.
    fn collective(
        &mut self,
        name: &str,
        ty: Type,
        values: &[Value],
        whose: &[(Value, Takes)],
    ) -> Value {
        let narrow = ty.integer().filter(|it| it.bytes < 4);
        // The first result of an exclusive scan depends on the width.
        let narrow = narrow.filter(|_| !name.contains("exclusive") || name.ends_with("add"));
        let wide = match narrow {
            Some(it) => Type::from(INT).signed_as(it.kind),
            None if ty == Type::Bool => INT.into(),
            None => ty,
        };
        let mut passed = Vec::new();
        for &value in values {
            let value = narrow.map_or(value, |it| self.emit(Op::Convert(it), wide, &[value]));
            passed.push((value, Takes::Value(wide)));
        }
        let result = self.call_with(name, wide, [&passed, whose].concat(), false);
        match narrow {
            Some(_) => self.emit(Op::Convert(INT), ty, &[result]),
            None if ty == Type::Bool => self.truth(result),
            None => result,
        }
    }

    fn other_group_function(&mut self, it: Computation) -> Result<Option<Vec<Value>>> {
        let (word, ty) = (
            |index| it.rest.word(index),
            || it.result.whole().ok_or_else(mismatch),
        );
        let value = match it.code {
            Code::GroupNonUniformElect => {
                let is_elected = self.call("sub_group_elect", INT.into(), &[], false);
                self.truth(is_elected)
            }
            Code::GroupNonUniformBallot => {
                let vote = (self.single(word(1)?)?, Takes::Value(INT.into()));
                self.call_with(
                    "sub_group_ballot",
                    ty()?.signed_as(Unsigned),
                    vec![vote],
                    false,
                )
            }
            Code::SubgroupBlockReadINTEL => {
                let pointer = self.pointer(word(0)?)?.value;
                let lanes = self.block_lanes(pointer, ty()?)?.into_iter();
                let load = |(at, ty)| self.load_piece(at, 0, ty, NATURAL);
                return Ok(Some(lanes.map(load).collect()));
            }
            Code::GroupAsyncCopy => self.copy_together(it.rest)?,
            _ => return Ok(None),
        };
        Ok(Some(self.split(value)))
    }

    /// Where this work-item's lanes of a sub-group's block lie. As plain accesses they can be checked.
    fn block_lanes(&mut self, start: Value, ty: Type) -> Result<Vec<(Value, Type)>> {
        let number = ty.number().ok_or_else(mismatch)?;
        let [own, count] = ["get_sub_group_local_id", "get_max_sub_group_size"].map(|name| {
            let answer = self.call(name, UINT.into(), &[], true);
            self.emit(Op::Convert(UINT), ULONG, &[answer])
        });
        let bytes = u64::from(number.scalar.bytes);
        let first = self.moved(start, own, bytes);
        let lane = |lane| {
            (
                self.moved(first, count, u64::from(lane) * bytes),
                number.scalar.into(),
            )
        };
        Ok((0..number.lanes).map(lane).collect())
    }

    fn copy_together(&mut self, it: Instruction) -> Result<Value> {
        let mut passed = Vec::new();
        for index in [1, 2] {
            let (own, (value, mut takes)) = (
                self.pointer(it.word(index)?)?,
                self.pass(it.word(index)?, None)?,
            );
            if let Takes::Pointer { space, writes, .. } = &mut takes {
                (*space, *writes) = (own.space.or(Some(Space::Global)), index == 1);
            }
            passed.push((value, takes));
        }
        let [count, stride, event] = [3, 4, 5].map(|index| self.single(it.word(index)?));
        let (stride, size) = (stride?, Takes::Value(ULONG.into()));
        let is_strided = self.kernel.bits(stride) != Some(1);
        passed.push((count?, size));
        passed.extend(is_strided.then_some((stride, size)));
        passed.push((event?, Takes::Value(Type::Event)));
        let name = match is_strided {
            true => "async_work_group_strided_copy",
            false => "async_work_group_copy",
        };
        Ok(self.call_with(name, Type::Event, passed, false))
    }

    /// Whether it is one of these that has no result.
    pub(super) fn gather(&mut self, code: Code, it: Instruction) -> Result<bool> {
        match code {
            Code::ControlBarrier | Code::MemoryBarrier => {
                let (op, count) = if code == Code::MemoryBarrier {
                    (Op::Fence, 2)
                } else {
                    (Op::Barrier, 3)
                };
                let operands = (0..count).map(|index| self.single(it.word(index)?));
                let operands = operands.collect::<Result<Vec<_>>>()?;
                self.emit(op, Type::Void, &operands);
            }
            Code::GroupWaitEvents => {
                let count = self.constant_operand(it.word(1)?, "a count of events")?;
                let events = self.pointer(it.word(2)?)?.value;
                for index in 0..count.min(MOST_EVENTS) {
                    let event = self.load_piece(events, 8 * index, Type::Event, NATURAL);
                    self.emit(Op::Wait, Type::Void, &[event]);
                }
            }
            Code::SubgroupBlockWriteINTEL => {
                let (pointer, data) =
                    (self.pointer(it.word(0)?)?.value, self.operand(it.word(1)?)?);
                let lanes = self.block_lanes(pointer, data.layout.whole().ok_or_else(mismatch)?)?;
                for ((at, _), value) in lanes.into_iter().zip(data.scalars) {
                    self.store_piece(at, 0, value, NATURAL);
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
