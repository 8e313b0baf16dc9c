//! Variables, pointers, and the accesses through them.

use super::{Computation, Operand, Translator, mismatch};
use crate::ir::*;
use crate::module::{Id, Instruction, Layout, Shape};
use crate::refusal::{Result, unsupported};
use clwhy_launch::instrumented::Space;
use clwhy_launch::number::Scalar;
use spirv::{MemoryAccess, Op as Code};
use std::rc::Rc;

/// Each piece is aligned as its type asks.
pub const NATURAL: Access = Access {
    alignment: 128,
    is_volatile: false,
};

/// `alignment` holds where the operands name none.
fn access(operands: &[u32], alignment: u64) -> Access {
    let flags = MemoryAccess::from_bits_retain(operands.first().copied().unwrap_or(0));
    let named = operands
        .get(1)
        .filter(|_| flags.contains(MemoryAccess::ALIGNED));
    Access {
        alignment: named.map_or(alignment, |it| 1 << (it | 128).trailing_zeros()),
        is_volatile: flags.contains(MemoryAccess::VOLATILE),
    }
}

fn atomic(code: Code) -> Option<&'static str> {
    Some(match code {
        Code::AtomicLoad => "load",
        Code::AtomicExchange => "exchange",
        Code::AtomicCompareExchange | Code::AtomicCompareExchangeWeak => "compare_exchange",
        Code::AtomicIAdd | Code::AtomicIIncrement | Code::AtomicFAddEXT => "add",
        Code::AtomicISub | Code::AtomicIDecrement => "sub",
        Code::AtomicSMin | Code::AtomicUMin | Code::AtomicFMinEXT => "min",
        Code::AtomicSMax | Code::AtomicUMax | Code::AtomicFMaxEXT => "max",
        Code::AtomicAnd => "and",
        Code::AtomicOr => "or",
        Code::AtomicXor => "xor",
        _ => return None,
    })
}

/// A pointer, with what its type says.
pub struct Typed {
    pub value: Value,
    pub space: Option<Space>,
    pointee: Id,
}

impl Translator<'_> {
    pub(super) fn pointer(&mut self, id: Id) -> Result<Typed> {
        let Operand { layout, scalars } = self.operand(id)?;
        match (&layout.shape, &scalars[..]) {
            (&Shape::Pointer(space, pointee), &[value]) if self.kernel[value].ty.is_pointer() => {
                Ok(Typed {
                    value,
                    space,
                    pointee,
                })
            }
            _ => Err(mismatch()),
        }
    }

    pub(super) fn pointee(&self, pointer: &Typed) -> Result<Rc<Layout>> {
        self.module().layout(pointer.pointee)
    }

    pub(super) fn memory(&mut self, it: Computation) -> Result<Option<Vec<Value>>> {
        let (word, ty) = (
            |index| it.rest.word(index),
            || it.result.whole().ok_or_else(mismatch),
        );
        Ok(Some(vec![match it.code {
            Code::Variable => self.variable(it)?,
            Code::Load => {
                let pointer = self.pointer(word(0)?)?.value;
                let access = access(it.rest.from(1), it.result.alignment);
                return self.load(pointer, it.result, access).map(Some);
            }
            Code::AccessChain | Code::InBoundsAccessChain => self.chain(it.rest, false)?,
            Code::PtrAccessChain | Code::InBoundsPtrAccessChain => self.chain(it.rest, true)?,
            // Which space a pointer leads into is worked out from where it comes.
            Code::PtrCastToGeneric
            | Code::GenericCastToPtr
            | Code::PtrCastToCrossWorkgroupALTERA
            | Code::CrossWorkgroupCastToPtrALTERA => self.pointer(word(0)?)?.value,
            Code::GenericCastToPtrExplicit => {
                let pointer = self.pointer(word(0)?)?.value;
                self.emit(Op::Narrow, ty()?, &[pointer])
            }
            Code::ConvertPtrToU => {
                let address = self.address_of(word(0)?)?;
                self.emit(Op::Convert(ULONG), ty()?, &[address])
            }
            Code::ConvertUToPtr => {
                let number = self.single(word(0)?)?;
                let from = unsigned(self.kernel[number].ty.integer().ok_or_else(mismatch)?.bytes);
                let address = self.emit(Op::Convert(from), ULONG, &[number]);
                self.emit(Op::FromInteger, ty()?, &[address])
            }
            Code::PtrDiff => {
                let first = self.pointer(word(0)?)?;
                let stride = self.kernel.constant(LONG, self.pointee(&first)?.size);
                let both = [self.address_of(word(0)?)?, self.address_of(word(1)?)?];
                let bytes = self.emit(Op::Binary("-"), ULONG, &both);
                let count = self.emit(Op::Binary("/"), LONG, &[bytes, stride]);
                self.emit(Op::Convert(LONG), ty()?, &[count])
            }
            code if let Some(name) = atomic(code) => self.atomic(name, it)?,
            _ => return Ok(None),
        }]))
    }

    fn address_of(&mut self, id: Id) -> Result<Value> {
        let pointer = self.pointer(id)?;
        Ok(self.emit(Op::ToInteger(pointer.space), ULONG, &[pointer.value]))
    }

    fn variable(&mut self, it: Computation) -> Result<Value> {
        let Shape::Pointer(_, pointee) = it.result.shape else {
            return Err(mismatch());
        };
        let layout = self.module().layout(pointee)?;
        let address = self.declare(it.id, &layout, Space::Private, Contents::Undefined);
        if let &[initial] = it.rest.from(1) {
            self.store(address, initial, &[])?;
        }
        Ok(address)
    }

    pub(super) fn moved(&mut self, pointer: Value, count: Value, stride: u64) -> Value {
        self.emit(
            Op::Offset(stride),
            self.kernel[pointer].ty,
            &[pointer, count],
        )
    }

    fn at(&mut self, pointer: Value, offset: u64) -> Value {
        if offset == 0 {
            return pointer;
        }
        let count = self.kernel.constant(LONG, offset);
        self.moved(pointer, count, 1)
    }

    fn chain(&mut self, it: Instruction, starts_with_element: bool) -> Result<Value> {
        let base = self.pointer(it.word(0)?)?;
        let (mut pointer, mut layout) = (base.value, self.pointee(&base)?);
        for (position, id) in it.from(1).iter().enumerate() {
            let index = self.single(*id)?;
            self.kernel[index].ty.integer().ok_or_else(mismatch)?;
            (pointer, layout) = match &layout.shape {
                _ if position == 0 && starts_with_element => {
                    (self.moved(pointer, index, layout.size), layout)
                }
                Shape::Array(element, _) | Shape::Vector(element, _) => {
                    (self.moved(pointer, index, element.size), element.clone())
                }
                _ => {
                    let index = self.kernel.bits(index).ok_or_else(mismatch)?;
                    let (offset, member) = layout.member(index)?;
                    (self.at(pointer, offset), member.clone())
                }
            };
        }
        Ok(pointer)
    }

    pub(super) fn load_piece(
        &mut self,
        base: Value,
        offset: u64,
        ty: Type,
        whole: Access,
    ) -> Value {
        let stored = match ty {
            Type::Pointer(_) => ULONG.into(),
            Type::Bool => Scalar::BYTE.into(),
            _ => ty,
        };
        let pointer = self.at(base, offset);
        let value = self.emit(Op::Load(within(whole, offset, ty)), stored, &[pointer]);
        match ty {
            Type::Pointer(_) => self.emit(Op::FromInteger, ty, &[value]),
            Type::Bool => self.truth(value),
            _ => value,
        }
    }

    fn load(&mut self, pointer: Value, layout: &Layout, access: Access) -> Result<Vec<Value>> {
        let mut scalars = Vec::new();
        for (offset, ty) in layout.pieces()? {
            let piece = self.load_piece(pointer, offset, ty, access);
            scalars.extend(self.split(piece));
        }
        Ok(scalars)
    }

    pub(super) fn store_piece(&mut self, base: Value, offset: u64, value: Value, whole: Access) {
        let (pointer, ty) = (self.at(base, offset), self.kernel[value].ty);
        self.emit(
            Op::Store(within(whole, offset, ty)),
            Type::Void,
            &[pointer, value],
        );
    }

    pub(super) fn store(&mut self, pointer: Value, id: Id, operands: &[u32]) -> Result<()> {
        let Operand { layout, scalars } = self.operand(id)?;
        let (access, mut rest) = (access(operands, layout.alignment), &scalars[..]);
        for (offset, ty) in layout.pieces()? {
            let lanes = rest.split_off(..ty.number().map_or(1, |it| it.lanes.into()));
            let value = self.join(lanes.ok_or_else(mismatch)?, ty)?;
            let value = match ty {
                Type::Pointer(space) => self.emit(Op::ToInteger(space), ULONG, &[value]),
                Type::Bool => self.count_of(value, Scalar::BYTE),
                _ => value,
            };
            self.store_piece(pointer, offset, value, access);
        }
        Ok(())
    }

    pub(super) fn copy(&mut self, operands: [Value; 3], alignment: u64) -> Result<()> {
        let [target, source, size] = operands.map(|it| self.kernel[it].ty);
        if !target.is_pointer() || !source.is_pointer() || size.integer().is_none() {
            return Err(mismatch());
        }
        self.emit(Op::Copy(alignment), Type::Void, &operands);
        Ok(())
    }

    /// Whether it is a write that has no result.
    pub(super) fn write(&mut self, code: Code, it: Instruction) -> Result<bool> {
        if !matches!(
            code,
            Code::Store | Code::CopyMemory | Code::CopyMemorySized | Code::AtomicStore
        ) {
            return Ok(false);
        }
        let target = self.pointer(it.word(0)?)?;
        match code {
            Code::Store => self.store(target.value, it.word(1)?, it.from(2))?,
            Code::AtomicStore => {
                let rest = [1, 2, 3].map(|index| self.single(it.word(index)?));
                let [scope, semantics, value] = rest;
                let operands = [target.value, scope?, semantics?, value?];
                self.emit(Op::Atomic("store"), Type::Void, &operands);
            }
            _ => {
                let source = self.pointer(it.word(1)?)?.value;
                let (size, operands, usual) = match code {
                    Code::CopyMemorySized => (self.single(it.word(2)?)?, it.from(3), 1),
                    _ => {
                        let layout = self.pointee(&target)?;
                        (
                            self.kernel.constant(ULONG, layout.size),
                            it.from(2),
                            layout.alignment,
                        )
                    }
                };
                // The source may have an alignment of its own.
                let both = [
                    operands,
                    operands
                        .get(2..)
                        .filter(|it| it.len() == 2)
                        .unwrap_or(operands),
                ];
                let [first, second] = both.map(|it| access(it, usual).alignment);
                self.copy([target.value, source, size], first.min(second))?;
            }
        }
        Ok(true)
    }

    fn atomic(&mut self, name: &'static str, it: Computation) -> Result<Value> {
        let ty = it
            .result
            .whole()
            .and_then(Type::scalar)
            .filter(|it| it.bytes >= 4);
        let ty = ty.ok_or_else(|| unsupported("an atomic operation on this type"))?;
        let ty = match it.code {
            Code::AtomicUMin | Code::AtomicUMax => unsigned(ty.bytes),
            Code::AtomicSMin | Code::AtomicSMax => Scalar::new(LONG.kind, ty.bytes),
            _ => ty,
        };
        let rest: &[_] = match it.code {
            Code::AtomicLoad | Code::AtomicIIncrement | Code::AtomicIDecrement => &[1, 2],
            _ if name == "compare_exchange" => &[1, 2, 4, 5],
            _ => &[1, 2, 3],
        };
        let mut operands = vec![self.pointer(it.rest.word(0)?)?.value];
        for index in rest {
            operands.push(self.single(it.rest.word(*index)?)?);
        }
        if matches!(it.code, Code::AtomicIIncrement | Code::AtomicIDecrement) {
            operands.push(self.kernel.constant(ty, 1));
        }
        Ok(self.emit(Op::Atomic(name), ty, &operands))
    }
}

/// The access to a piece of what is accessed as a whole.
fn within(whole: Access, offset: u64, ty: Type) -> Access {
    let alignment = 1 << (whole.alignment | offset | ty.size()).trailing_zeros();
    Access { alignment, ..whole }
}
