//! The functions of `OpenCL.std`.

use super::arithmetic::rounding;
use super::{Computation, Translator, mismatch};
use crate::ir::*;
use crate::module::{Id, InstructionSet};
use crate::refusal::{Result, unsupported};
use clwhy_launch::number::{NumberKind, NumberType};
use spirv::OpenclStd100Op as Standard;

impl Translator<'_> {
    pub(super) fn library(&mut self, it: Computation) -> Result<Vec<Value>> {
        let (set, number, ids) = (it.rest.word(0)?, it.rest.word(1)?, it.rest.from(2));
        let is_standard = self.module().set(set) == InstructionSet::OpenCl;
        let function = Standard::from_u32(number).filter(|_| is_standard);
        let function = function.ok_or_else(|| unsupported("an unknown extended instruction"))?;
        let (name, result) = (
            format!("{function:?}"),
            it.result.whole().ok_or_else(mismatch)?,
        );
        let value = match function {
            Standard::prefetch => return Ok(Vec::new()),
            Standard::printf => {
                let operands = ids.iter().map(|id| self.whole(*id));
                let operands = operands.collect::<Result<Vec<_>>>()?;
                self.emit(Op::Print, result, &operands)
            }
            _ if name.starts_with("vload") || name.starts_with("vstore") => {
                self.vector_access(&name, result, ids)?
            }
            _ => self.standard(function, &name, result, ids)?,
        };
        Ok(self.split(value))
    }

    /// How a function takes an operand, whose integers are of this kind if that is given.
    pub(super) fn pass(&mut self, id: Id, kind: Option<NumberKind>) -> Result<(Value, Takes)> {
        let signed = |ty: Type| kind.map_or(ty, |it| ty.signed_as(it));
        let ty = self.operand(id)?.layout.whole().ok_or_else(mismatch)?;
        if !ty.is_pointer() {
            return Ok((self.whole(id)?, Takes::Value(signed(ty))));
        }
        let pointer = self.pointer(id)?;
        let to = self
            .pointee(&pointer)?
            .whole()
            .map(signed)
            .and_then(Type::number);
        let takes = Takes::Pointer {
            to: to.ok_or_else(mismatch)?,
            space: None,
            writes: true,
        };
        Ok((pointer.value, takes))
    }

    pub(super) fn call_with(
        &mut self,
        name: &str,
        result: Type,
        passed: Vec<(Value, Takes)>,
        is_pure: bool,
    ) -> Value {
        let (operands, takes): (Vec<_>, _) = passed.into_iter().unzip();
        let call = Call {
            name: name.into(),
            takes,
            is_pure,
        };
        self.emit(Op::Call(call), result, &operands)
    }

    fn standard(
        &mut self,
        function: Standard,
        name: &str,
        result: Type,
        ids: &[Id],
    ) -> Result<Value> {
        use {NumberKind::*, Standard::*};
        let (kind, name) = match (function, name.split_once('_')) {
            (fclamp, _) => (Signed, "clamp"),
            (fmax_common, _) => (Signed, "max"),
            (fmin_common, _) => (Signed, "min"),
            (_, Some(("s", rest))) => (Signed, rest),
            (_, Some(("u", rest))) => (Unsigned, rest),
            (nan | shuffle | shuffle2, _) => (Unsigned, name),
            _ => (Signed, name),
        };
        let mut passed = Vec::new();
        for (index, id) in ids.iter().enumerate() {
            let is_low_half = function == s_upsample && index == 1;
            passed.push(self.pass(*id, Some(if is_low_half { Unsigned } else { kind }))?);
        }
        let result = result.signed_as(if name.starts_with("abs") {
            Unsigned
        } else {
            kind
        });
        let is_pure = passed.iter().all(|it| matches!(it.1, Takes::Value(_)));
        Ok(self.call_with(name, result, passed, is_pure))
    }

    fn vector_access(&mut self, name: &str, mut result: Type, ids: &[Id]) -> Result<Value> {
        let writes = name.starts_with("vstore");
        let (&[offset, pointer, ref rest @ ..], data) = (match writes {
            true => (ids.get(1..).unwrap_or_default(), ids.first()),
            false => (ids, None),
        }) else {
            return Err(mismatch());
        };
        let mut passed = Vec::new();
        for id in data.into_iter().chain([&offset, &pointer]) {
            passed.push(self.pass(*id, None)?);
        }
        if let Some((_, Takes::Pointer { writes: it, .. })) = passed.last_mut() {
            *it = writes;
        }
        let moved = match passed[0].1 {
            Takes::Value(ty) if writes => ty,
            _ => result,
        };
        let NumberType { lanes, .. } = moved.number().ok_or_else(mismatch)?;
        let (stem, suffix) = match (name.strip_suffix("_r"), rest) {
            (Some(stem), &[mode]) => (stem, rounding(mode)?),
            _ => (name, ""),
        };
        let count = if lanes > 1 {
            lanes.to_string()
        } else {
            String::new()
        };
        let name = format!("{}{count}{suffix}", stem.trim_end_matches('n'));
        result = if writes { Type::Void } else { result };
        Ok(self.call_with(&name, result, passed, false))
    }
}
