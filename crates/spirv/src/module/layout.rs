//! Types, and how OpenCL lays them out in memory.

use super::{Id, Instruction, Module};
use crate::ir::{Type, integer};
use crate::refusal::{Refusal, Result, malformed, unsupported};
use clwhy_launch::instrumented::Space;
use clwhy_launch::number::{NumberKind, NumberType, Scalar};
use spirv::{Decoration, Op, StorageClass};
use std::rc::Rc;

const DEEPEST: u32 = 256;
const MOST_BYTES: u64 = 1 << 40;
/// Of a value that is taken apart.
const MOST_PARTS: u64 = 4096;

pub struct Layout {
    pub shape: Shape,
    pub size: u64,
    pub alignment: u64,
    /// How many scalars it has.
    pub count: u64,
    /// The same with the structs and arrays that hold them.
    parts: u64,
    depth: u32,
}

pub enum Shape {
    Single(Type),
    /// With the type that it points to.
    Pointer(Option<Space>, Id),
    Vector(Rc<Layout>, u8),
    Array(Rc<Layout>, u64),
    /// Each member with its offset.
    Struct(Vec<(u64, Rc<Layout>)>),
}

/// None is the generic one.
pub fn space(class: u32) -> Result<Option<Space>> {
    use StorageClass::*;
    Ok(match StorageClass::from_u32(class) {
        Some(CrossWorkgroup | DeviceOnlyALTERA | HostOnlyALTERA) => Some(Space::Global),
        Some(UniformConstant) => Some(Space::Constant),
        Some(Workgroup) => Some(Space::Local),
        Some(Function | Input) => Some(Space::Private),
        Some(Generic) => None,
        _ => return Err(unsupported(format!("storage class {class}"))),
    })
}

fn image(it: Instruction) -> Result<Type> {
    let name = match it.from(2) {
        [0, 0, 0, 0, ..] => "image1d_t",
        [0, 0, 1, 0, ..] => "image1d_array_t",
        [1, 0, 0, 0, ..] => "image2d_t",
        [1, 0, 1, 0, ..] => "image2d_array_t",
        [2, 0, 0, 0, ..] => "image3d_t",
        [5, 0, 0, 0, ..] => "image1d_buffer_t",
        _ => return Err(unsupported("a depth or multi-sample image")),
    };
    let access = match it.operands.get(8) {
        Some(1) => "write_only",
        Some(2) => "read_write",
        _ => "read_only",
    };
    Ok(Type::Image(access, name))
}

impl Layout {
    fn single(ty: impl Into<Type>) -> Self {
        let ty = ty.into();
        Self {
            shape: Shape::Single(ty),
            size: ty.size(),
            alignment: ty.size().max(1),
            count: u64::from(ty != Type::Void),
            parts: 1,
            depth: 0,
        }
    }

    pub(super) fn pointer(class: u32, pointee: Id) -> Result<Self> {
        let space = space(class)?;
        Ok(Self {
            shape: Shape::Pointer(space, pointee),
            ..Self::single(Type::Pointer(space))
        })
    }

    fn array(element: Rc<Self>, length: u64) -> Self {
        Self {
            size: element.size.saturating_mul(length),
            alignment: element.alignment,
            count: element.count.saturating_mul(length),
            parts: element.parts.saturating_mul(length).saturating_add(1),
            depth: element.depth + 1,
            shape: Shape::Array(element, length),
        }
    }

    fn record(members: Vec<Rc<Self>>, is_packed: bool) -> Self {
        let (mut whole, mut placed) = (Self::single(Type::Void), Vec::new());
        for member in members {
            let alignment = if is_packed { 1 } else { member.alignment };
            let offset = whole.size.next_multiple_of(alignment);
            whole.size = offset + member.size;
            whole.alignment = whole.alignment.max(alignment);
            whole.count = whole.count.saturating_add(member.count);
            whole.parts = whole.parts.saturating_add(member.parts);
            whole.depth = whole.depth.max(member.depth + 1);
            placed.push((offset, member));
        }
        whole.size = whole.size.next_multiple_of(whole.alignment);
        whole.shape = Shape::Struct(placed);
        whole
    }

    pub(super) fn read(module: &Module, it: Instruction) -> Result<Self> {
        let inner = || module.layout(it.word(1)?);
        let layout = match (it.op(), it.from(1)) {
            (Some(Op::TypeVoid), _) => Self::single(Type::Void),
            (Some(Op::TypeBool), _) => Self::single(Type::Bool),
            (Some(Op::TypeInt), &[bits @ (8 | 16 | 32 | 64), _]) => {
                Self::single(integer(bits as u8 / 8))
            }
            (Some(Op::TypeInt), &[bits, _]) => {
                return Err(unsupported(format!("integers of {bits} bits")));
            }
            (Some(Op::TypeFloat), &[bits @ (16 | 32 | 64)]) => {
                Self::single(Scalar::new(NumberKind::Float, bits as u8 / 8))
            }
            (Some(Op::TypeVector), &[_, lanes @ (2 | 3 | 4 | 8 | 16)]) => {
                let lane = inner()?;
                if !matches!(lane.shape, Shape::Single(Type::Bool | Type::Number(_))) {
                    return Err(unsupported("a vector of other than numbers"));
                }
                let size = lane.size * u64::from(lanes.next_power_of_two());
                Self {
                    shape: Shape::Vector(lane.clone(), lanes as u8),
                    size,
                    alignment: size,
                    ..Self::array(lane, lanes.into())
                }
            }
            (Some(Op::TypeArray), &[_, length]) => {
                let computed = || unsupported("an array whose length is computed");
                Self::array(inner()?, module.literal(length).ok_or_else(computed)?)
            }
            (Some(Op::TypeStruct), members) => {
                let members = members.iter().map(|it| module.layout(*it));
                let is_packed = module.has(it.word(0)?, Decoration::CPacked);
                Self::record(members.collect::<Result<_>>()?, is_packed)
            }
            (Some(Op::TypePointer), &[class, pointee]) => Self::pointer(class, pointee)?,
            (Some(Op::TypeImage), _) => Self::single(image(it)?),
            (Some(Op::TypeSampler), _) => Self::single(Type::Sampler),
            (Some(Op::TypeEvent), _) => Self::single(Type::Event),
            (Some(Op::TypeSampledImage), _) => {
                Self::record(vec![inner()?, Self::single(Type::Sampler).into()], false)
            }
            _ => return Err(it.refusal()),
        };
        match layout.depth <= DEEPEST && layout.size <= MOST_BYTES {
            true => Ok(layout),
            false => Err(Refusal::TooLarge("the limits on a type")),
        }
    }

    /// As one value of C, unless it is an array, a struct or a vector of truths.
    pub fn whole(&self) -> Option<Type> {
        match &self.shape {
            Shape::Single(ty) => Some(*ty),
            Shape::Pointer(space, _) => Some(Type::Pointer(*space)),
            &Shape::Vector(ref lane, lanes) => {
                let scalar = lane.whole()?.scalar()?;
                Some(Type::Number(NumberType { scalar, lanes }))
            }
            _ => None,
        }
    }

    /// What it is read and written as, each with its offset. Vectors stay whole.
    pub fn pieces(&self) -> Result<Vec<(u64, Type)>> {
        if self.parts > MOST_PARTS {
            return Err(Refusal::TooLarge("the limit on a single value"));
        }
        let mut all = Vec::new();
        self.gather(0, &mut all);
        Ok(all)
    }

    fn gather(&self, start: u64, all: &mut Vec<(u64, Type)>) {
        match self.whole() {
            Some(ty) => all.extend((ty != Type::Void).then_some((start, ty))),
            None => (0..)
                .map_while(|index| self.member(index).ok())
                .for_each(|(offset, it)| it.gather(start + offset, all)),
        }
    }

    /// The same with vectors taken apart.
    pub fn scalars(&self) -> Result<Vec<(u64, Type)>> {
        let mut all = Vec::new();
        for (offset, ty) in self.pieces()? {
            let Some(NumberType { scalar, lanes }) = ty.number() else {
                all.push((offset, ty));
                continue;
            };
            let start = |lane| offset + u64::from(lane * scalar.bytes);
            all.extend((0..lanes).map(|lane| (start(lane), scalar.into())));
        }
        Ok(all)
    }

    /// A member, an element or a lane, with its offset.
    pub fn member(&self, index: u64) -> Result<(u64, &Rc<Self>)> {
        let found = match &self.shape {
            Shape::Struct(members) => members.get(index as usize).map(|it| (it.0, &it.1)),
            Shape::Array(it, length) => (index < *length).then(|| (index * it.size, it)),
            Shape::Vector(it, lanes) => (index < (*lanes).into()).then(|| (index * it.size, it)),
            _ => None,
        };
        found.ok_or_else(|| malformed("an index leads out of its type"))
    }

    /// Which of its scalars are those of the part that these indices lead to.
    pub fn span(&self, indices: &[u32]) -> Result<std::ops::Range<usize>> {
        let (mut layout, mut start) = (self, 0);
        for &index in indices {
            let inner = layout.member(index.into())?.1;
            start += match &layout.shape {
                Shape::Struct(all) => all[..index as usize].iter().map(|it| it.1.count).sum(),
                _ => u64::from(index) * inner.count,
            };
            layout = inner;
        }
        Ok(start as usize..(start + layout.count) as usize)
    }

    /// In C's words.
    pub fn declared(&self) -> String {
        let (mut layout, mut lengths) = (self, String::new());
        while let Shape::Array(element, length) = &layout.shape {
            lengths += &format!("[{length}]");
            layout = element;
        }
        match (layout.whole(), &layout.shape) {
            (Some(Type::Number(number)), _) => format!("{number}{lengths}"),
            (Some(Type::Bool), _) => format!("bool{lengths}"),
            (Some(_), _) => format!("void *{lengths}"),
            // C++ wraps an array in a struct.
            (_, Shape::Struct(all)) if all.len() == 1 && lengths.is_empty() => all[0].1.declared(),
            _ => format!("struct{lengths}"),
        }
    }
}
