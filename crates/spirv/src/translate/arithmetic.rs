//! Operations on numbers and truths, one lane at a time.

use super::{Computation, Translator, mismatch};
use crate::ir::*;
use crate::module::Id;
use crate::refusal::{Result, unsupported};
use clwhy_launch::number::NumberKind::{self, Float, Signed, Unsigned};
use clwhy_launch::number::Scalar;
use spirv::{Decoration, Op as Code};

/// Among the flags of `FPFastMathMode`.
const FAST: u32 = 0x10;
const MAY_CONTRACT: u32 = 0x1_0000;
const MAY_REASSOCIATE: u32 = 0x2_0000;

enum Operation {
    /// It wraps around, unless it is marked as one that does not.
    Wrapping(&'static str),
    /// None where the sign makes no difference.
    Binary(&'static str, Option<NumberKind>),
    Compare(&'static str, Option<NumberKind>),
    /// The opposite of this comparison of floats.
    Unordered(&'static str),
    Unary(&'static str),
    Negation,
    Convert(NumberKind, NumberKind),
    Test(&'static str),
    Function(&'static str),
    Select,
}

fn operation(code: Code) -> Option<Operation> {
    use Operation::*;
    Some(match code {
        Code::IAdd => Wrapping("+"),
        Code::ISub => Wrapping("-"),
        Code::IMul => Wrapping("*"),
        Code::FAdd => Binary("+", None),
        Code::FSub => Binary("-", None),
        Code::FMul | Code::VectorTimesScalar => Binary("*", None),
        Code::FDiv => Binary("/", None),
        Code::UDiv => Binary("/", Some(Unsigned)),
        Code::SDiv => Binary("/", Some(Signed)),
        Code::UMod => Binary("%", Some(Unsigned)),
        Code::SRem => Binary("%", Some(Signed)),
        Code::ShiftLeftLogical => Binary("<<", None),
        Code::ShiftRightLogical => Binary(">>", Some(Unsigned)),
        Code::ShiftRightArithmetic => Binary(">>", Some(Signed)),
        Code::BitwiseAnd => Binary("&", None),
        Code::BitwiseOr => Binary("|", None),
        Code::BitwiseXor => Binary("^", None),
        Code::LogicalAnd => Binary("&&", None),
        Code::LogicalOr => Binary("||", None),
        Code::LogicalEqual => Binary("==", None),
        Code::LogicalNotEqual => Binary("!=", None),
        Code::IEqual | Code::FOrdEqual | Code::PtrEqual => Compare("==", None),
        Code::INotEqual | Code::FUnordNotEqual | Code::PtrNotEqual => Compare("!=", None),
        Code::ULessThan => Compare("<", Some(Unsigned)),
        Code::ULessThanEqual => Compare("<=", Some(Unsigned)),
        Code::UGreaterThan => Compare(">", Some(Unsigned)),
        Code::UGreaterThanEqual => Compare(">=", Some(Unsigned)),
        Code::SLessThan | Code::FOrdLessThan => Compare("<", Some(Signed)),
        Code::SLessThanEqual | Code::FOrdLessThanEqual => Compare("<=", Some(Signed)),
        Code::SGreaterThan | Code::FOrdGreaterThan => Compare(">", Some(Signed)),
        Code::SGreaterThanEqual | Code::FOrdGreaterThanEqual => Compare(">=", Some(Signed)),
        Code::FUnordLessThan => Unordered(">="),
        Code::FUnordLessThanEqual => Unordered(">"),
        Code::FUnordGreaterThan => Unordered("<="),
        Code::FUnordGreaterThanEqual => Unordered("<"),
        Code::FUnordEqual => Unordered("islessgreater"),
        Code::FOrdNotEqual | Code::LessOrGreater => Test("islessgreater"),
        Code::Ordered => Test("isordered"),
        Code::Unordered => Test("isunordered"),
        Code::IsNan => Test("isnan"),
        Code::IsInf => Test("isinf"),
        Code::IsFinite => Test("isfinite"),
        Code::IsNormal => Test("isnormal"),
        Code::SignBitSet => Test("signbit"),
        Code::FNegate => Unary("-"),
        Code::Not => Unary("~"),
        Code::LogicalNot => Unary("!"),
        Code::SNegate => Negation,
        Code::UConvert => Convert(Unsigned, Unsigned),
        Code::SConvert => Convert(Signed, Signed),
        Code::FConvert => Convert(Float, Float),
        Code::ConvertFToU => Convert(Float, Unsigned),
        Code::ConvertFToS => Convert(Float, Signed),
        Code::ConvertUToF => Convert(Unsigned, Float),
        Code::ConvertSToF => Convert(Signed, Float),
        Code::SatConvertSToU => Convert(Signed, Unsigned),
        Code::SatConvertUToS => Convert(Unsigned, Signed),
        Code::FRem => Function("fmod"),
        Code::BitCount => Function("popcount"),
        Code::Select => Select,
        _ => return None,
    })
}

pub fn rounding(mode: u32) -> Result<&'static str> {
    let suffix = ["_rte", "_rtz", "_rtp", "_rtn"].get(mode as usize).copied();
    suffix.ok_or_else(|| unsupported(format!("rounding mode {mode}")))
}

impl Translator<'_> {
    pub(super) fn arithmetic(&mut self, it: Computation) -> Result<Option<Vec<Value>>> {
        let Some(operation) = operation(it.code) else {
            return Ok(None);
        };
        let operands = it.rest.operands.iter().map(|id| self.scalars(*id));
        let operands = operands.collect::<Result<Vec<_>>>()?;
        let lane = |(index, (_, ty)): (usize, (u64, Type))| {
            // A scalar serves for each lane.
            let lanes = operands
                .iter()
                .map(|it| it.get(index).or(it.first()).copied());
            let lanes: Vec<_> = lanes.collect::<Option<_>>().ok_or_else(mismatch)?;
            self.lane(&operation, it, ty, &lanes)
        };
        let lanes = it.result.scalars()?.into_iter().enumerate().map(lane);
        lanes.collect::<Result<_>>().map(Some)
    }

    /// The type in which operands are taken where their sign makes no difference.
    fn likeliest(&self, operands: &[Value]) -> Type {
        let varying = operands.iter().find(|it| self.kernel.bits(**it).is_none());
        self.kernel[*varying.unwrap_or(&operands[0])].ty
    }

    fn lane(
        &mut self,
        what: &Operation,
        it: Computation,
        ty: Type,
        all: &[Value],
    ) -> Result<Value> {
        use Operation::*;
        Ok(match (what, all) {
            (Wrapping(operator), [_, _]) => {
                let is_signed =
                    self.module().has(it.id, Decoration::NoSignedWrap) && ty.size() >= 4;
                let ty = ty.signed_as(if is_signed { Signed } else { Unsigned });
                self.emit(Op::Binary(operator), ty, all)
            }
            (Negation, &[operand]) => {
                let zero = self.kernel.constant(ty, 0);
                self.lane(&Wrapping("-"), it, ty, &[zero, operand])?
            }
            (Binary(operator, kind), &[left, _]) => {
                let own = if *operator == "<<" { &[left] } else { all };
                let own = self.likeliest(own).scalar().map(|it| it.kind);
                if own == Some(Float) {
                    self.note_freedom(it.id);
                }
                let ty = kind
                    .or(own.filter(|it| *it != Float))
                    .map_or(ty, |it| ty.signed_as(it));
                self.emit(Op::Binary(operator), ty, all)
            }
            (Compare(operator, kind), &[left, right]) => {
                let both = [left, right].map(|it| self.as_number(it));
                let own = self.likeliest(&both);
                let compared = kind.map_or(own, |it| own.signed_as(it)).scalar();
                self.emit(Op::Compare(operator, compared.unwrap_or(INT)), ty, &both)
            }
            (Unordered(opposite), _) => {
                let opposite = match opposite.starts_with("is") {
                    true => Test(opposite),
                    false => Compare(opposite, None),
                };
                let opposite = self.lane(&opposite, it, ty, all)?;
                self.emit(Op::Unary("!"), ty, &[opposite])
            }
            (Unary(operator), [_]) => self.emit(Op::Unary(operator), ty, all),
            (Test(name), _) => {
                let answer = self.call(name, INT.into(), all, true);
                self.truth(answer)
            }
            (Function(name), [first, ..]) => {
                let own = self.kernel[*first].ty;
                let result = self.call(name, own, all, true);
                self.emit(
                    Op::Convert(own.scalar().ok_or_else(mismatch)?),
                    ty,
                    &[result],
                )
            }
            (&Convert(from, to), &[operand]) => {
                self.convert(it, operand, from, ty.signed_as(to))?
            }
            (Select, [_, _, _]) => self.emit(Op::Select, self.likeliest(&all[1..]), all),
            _ => return Err(mismatch()),
        })
    }

    fn as_number(&mut self, value: Value) -> Value {
        match self.kernel[value].ty {
            Type::Pointer(_) => self.emit(Op::ToInteger(None), ULONG, &[value]),
            _ => value,
        }
    }

    /// Whether an integer is not 0.
    pub(super) fn truth(&mut self, number: Value) -> Value {
        let ty = self.kernel[number].ty.scalar().unwrap_or(INT);
        let zero = self.kernel.constant(ty, 0);
        self.emit(Op::Compare("!=", ty), Type::Bool, &[number, zero])
    }

    /// 1 or 0.
    pub(super) fn count_of(&mut self, truth: Value, ty: Scalar) -> Value {
        let [one, zero] = [1, 0].map(|it| self.kernel.constant(ty, it));
        self.emit(Op::Select, ty, &[truth, one, zero])
    }

    fn convert(
        &mut self,
        it: Computation,
        value: Value,
        from: NumberKind,
        to: Type,
    ) -> Result<Value> {
        let from = self.kernel[value].ty.signed_as(from).scalar();
        let (from, mut to) = from.zip(to.scalar()).ok_or_else(mismatch)?;
        let mode = self.module().decoration(it.id, Decoration::FPRoundingMode);
        let saturates = self.module().has(it.id, Decoration::SaturatedConversion)
            || matches!(it.code, Code::SatConvertSToU | Code::SatConvertUToS);
        if mode.is_none() && !saturates {
            if !from.is_float() && !to.is_float() && to.bytes < from.bytes {
                to = integer(to.bytes);
            }
            return Ok(self.emit(Op::Convert(from), to, &[value]));
        }
        let (saturation, rounding) = (if saturates { "_sat" } else { "" }, mode.map(rounding));
        let rounding = rounding.transpose()?.unwrap_or_default();
        let call = Call {
            name: format!(
                "convert_{}{saturation}{rounding}",
                to.name().unwrap_or_default()
            ),
            takes: vec![Takes::Value(from.into())],
            is_pure: true,
        };
        Ok(self.emit(Op::Call(call), to, &[value]))
    }

    fn note_freedom(&mut self, id: Id) {
        let module = self.module();
        let flags = module
            .decoration(id, Decoration::FPFastMathMode)
            .unwrap_or(0);
        let own = match flags {
            _ if flags & (FAST | MAY_REASSOCIATE) != 0 => Arithmetic::Reassociated,
            _ if flags & MAY_CONTRACT != 0 => Arithmetic::Contracted,
            _ => Arithmetic::Exact,
        };
        self.arithmetic = Some(self.arithmetic.map_or(own, |it| it.min(own)));
    }
}
