//! Operations that pick, move or combine the scalars of their operands.

use super::{Computation, Translator, mismatch};
use crate::ir::*;
use crate::refusal::Result;
use clwhy_launch::number::NumberKind;
use spirv::Op as Code;

impl Translator<'_> {
    pub(super) fn composite(&mut self, it: Computation) -> Result<Option<Vec<Value>>> {
        let word = |index| it.rest.word(index);
        Ok(Some(match it.code {
            Code::Undef => self.zeros(it.result)?,
            Code::CopyObject | Code::CopyLogical | Code::ExpectKHR | Code::ArithmeticFenceEXT => {
                self.scalars(word(0)?)?
            }
            Code::CompositeConstruct | Code::SampledImage => {
                it.result.pieces()?;
                let parts = it.rest.operands.iter().map(|id| self.scalars(*id));
                parts.collect::<Result<Vec<_>>>()?.concat()
            }
            Code::CompositeExtract => {
                let whole = self.operand(word(0)?)?;
                let part = whole.scalars.get(whole.layout.span(it.rest.from(1))?);
                part.ok_or_else(mismatch)?.to_vec()
            }
            Code::CompositeInsert => {
                let (part, mut whole) = (self.scalars(word(0)?)?, self.operand(word(1)?)?);
                let place = whole.scalars.get_mut(whole.layout.span(it.rest.from(2))?);
                let place = place.filter(|it| it.len() == part.len());
                place.ok_or_else(mismatch)?.copy_from_slice(&part);
                whole.scalars
            }
            Code::VectorShuffle => {
                let lanes = [self.scalars(word(0)?)?, self.scalars(word(1)?)?].concat();
                let chosen = it.rest.from(2).iter().zip(self.zeros(it.result)?);
                let pick = |(index, undefined): (&u32, _)| {
                    lanes.get(*index as usize).copied().unwrap_or(undefined)
                };
                chosen.map(pick).collect()
            }
            Code::VectorExtractDynamic => {
                let (lanes, index) = (self.scalars(word(0)?)?, self.single(word(1)?)?);
                let mut picked = *lanes.first().ok_or_else(mismatch)?;
                for (position, lane) in (0..).zip(lanes).skip(1) {
                    picked = self.if_equal(index, position, [lane, picked])?;
                }
                vec![picked]
            }
            Code::VectorInsertDynamic => {
                let (new, index) = (self.single(word(1)?)?, self.single(word(2)?)?);
                let lanes = (0..).zip(self.scalars(word(0)?)?);
                let lanes = lanes.map(|(position, old)| self.if_equal(index, position, [new, old]));
                lanes.collect::<Result<_>>()?
            }
            Code::Any | Code::All => {
                let operator = if it.code == Code::Any { "||" } else { "&&" };
                let lanes = self.scalars(word(0)?)?.into_iter();
                Vec::from_iter(
                    lanes.reduce(|a, b| self.emit(Op::Binary(operator), Type::Bool, &[a, b])),
                )
            }
            Code::Dot => {
                let both = [self.whole(word(0)?)?, self.whole(word(1)?)?];
                vec![self.call("dot", it.result.whole().ok_or_else(mismatch)?, &both, true)]
            }
            Code::Bitcast => self.reinterpret(it)?,
            Code::IAddCarry | Code::ISubBorrow | Code::UMulExtended | Code::SMulExtended => {
                let both = [self.single(word(0)?)?, self.single(word(1)?)?];
                self.in_two_halves(it.code, both)?.into()
            }
            _ => return Ok(None),
        }))
    }

    fn if_equal(&mut self, index: Value, number: u64, [then, other]: [Value; 2]) -> Result<Value> {
        let ty = self.kernel[index].ty.integer().ok_or_else(mismatch)?;
        let number = self.kernel.constant(ty, number);
        let is_it = self.emit(Op::Compare("==", ty), Type::Bool, &[index, number]);
        Ok(self.emit(Op::Select, self.kernel[then].ty, &[is_it, then, other]))
    }

    fn reinterpret(&mut self, it: Computation) -> Result<Vec<Value>> {
        let (id, to) = (it.rest.word(0)?, it.result.whole().ok_or_else(mismatch)?);
        let (from, mut value) = (self.operand(id)?.layout.whole(), self.whole(id)?);
        match (from, to) {
            (Some(Type::Pointer(_)), Type::Pointer(_)) => return Ok(vec![value]),
            (Some(Type::Pointer(space)), _) => {
                value = self.emit(Op::ToInteger(space), ULONG, &[value])
            }
            _ if from == Some(to) => return self.scalars(id),
            _ => {}
        }
        if to.is_pointer() {
            let address = self.emit(Op::Reinterpret, ULONG, &[value]);
            return Ok(vec![self.emit(Op::FromInteger, to, &[address])]);
        }
        let value = self.emit(Op::Reinterpret, to, &[value]);
        Ok(self.split(value))
    }

    /// The low half of the result, and the carry or the high half.
    fn in_two_halves(&mut self, code: Code, both @ [a, b]: [Value; 2]) -> Result<[Value; 2]> {
        let ty = unsigned(self.kernel[a].ty.integer().ok_or_else(mismatch)?.bytes);
        let operator = match code {
            Code::IAddCarry => "+",
            Code::ISubBorrow => "-",
            _ => "*",
        };
        let low = self.emit(Op::Binary(operator), ty, &both);
        let smaller_and_larger = match code {
            Code::IAddCarry => [low, a],
            Code::ISubBorrow => [a, b],
            _ => {
                let ty = match code {
                    Code::SMulExtended => Type::from(ty).signed_as(NumberKind::Signed),
                    _ => ty.into(),
                };
                let call = Call {
                    name: "mul_hi".into(),
                    takes: vec![Takes::Value(ty); 2],
                    is_pure: true,
                };
                return Ok([low, self.emit(Op::Call(call), ty, &both)]);
            }
        };
        let carries = self.emit(Op::Compare("<", ty), Type::Bool, &smaller_and_larger);
        Ok([low, self.count_of(carries, ty)])
    }
}
