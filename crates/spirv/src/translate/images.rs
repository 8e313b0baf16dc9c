//! Reads, writes and queries of images.

use super::{Computation, Translator, mismatch};
use crate::ir::*;
use crate::module::{Id, Instruction};
use crate::refusal::{Result, unsupported};
use clwhy_launch::number::{NumberKind, NumberType};
use spirv::{ImageOperands, Op as Code};

/// The first values of `cl_channel_order` and `cl_channel_type`, from which SPIR-V counts.
const FIRST_ORDER: u64 = 0x10B0;
const FIRST_TYPE: u64 = 0x10D0;
/// The signed integers come before it, and the unsigned ones from it on.
const UNSIGNED_INT8: u64 = 0x10DA;

type Way<'a, T> = &'a dyn Fn(&mut T) -> Vec<Value>;

impl Translator<'_> {
    pub(super) fn image(&mut self, it: Computation) -> Result<Option<Vec<Value>>> {
        let word = |index| it.rest.word(index);
        Ok(Some(match it.code {
            Code::Image => Vec::from_iter(self.scalars(word(0)?)?.first().copied()),
            Code::ImageSampleExplicitLod | Code::ImageRead => {
                let source = self.scalars(word(0)?)?;
                let pixel = it
                    .result
                    .whole()
                    .and_then(Type::number)
                    .ok_or_else(mismatch)?;
                self.use_image("read", &source, word(1)?, None, pixel, it.rest.from(2))?
            }
            Code::ImageQuerySize | Code::ImageQuerySizeLod => self.sizes(it)?,
            Code::ImageQueryOrder | Code::ImageQueryFormat => {
                let (name, first) = match it.code {
                    Code::ImageQueryOrder => ("get_image_channel_order", FIRST_ORDER),
                    _ => ("get_image_channel_data_type", FIRST_TYPE),
                };
                let image = self.single(word(0)?)?;
                let both = [
                    self.call(name, INT.into(), &[image], true),
                    self.kernel.constant(INT, first),
                ];
                vec![self.emit(Op::Binary("-"), UINT, &both)]
            }
            _ => return Ok(None),
        }))
    }

    fn sizes(&mut self, it: Computation) -> Result<Vec<Value>> {
        let image = self.single(it.rest.word(0)?)?;
        let names: &[_] = match self.kernel[image].ty {
            Type::Image(_, "image1d_array_t") => &["width", "array_size"],
            Type::Image(_, "image2d_array_t") => &["width", "height", "array_size"],
            _ => &["width", "height", "depth"],
        };
        let size = |(name, (_, ty)): (&&str, (u64, Type))| {
            let result = if *name == "array_size" { ULONG } else { INT };
            let size = self.call(&format!("get_image_{name}"), result.into(), &[image], true);
            self.emit(Op::Convert(result), ty, &[size])
        };
        Ok(names.iter().zip(it.result.scalars()?).map(size).collect())
    }

    pub(super) fn write_image(&mut self, it: Instruction) -> Result<()> {
        let (image, pixel) = (self.single(it.word(0)?)?, self.whole(it.word(2)?)?);
        let ty = self.kernel[pixel].ty.number().ok_or_else(mismatch)?;
        self.use_image("write", &[image], it.word(1)?, Some(pixel), ty, it.from(3))
            .map(drop)
    }

    /// `source` is the image, and perhaps a sampler. Gives the lanes that are read.
    fn use_image(
        &mut self,
        verb: &str,
        source: &[Value],
        coordinates: Id,
        written: Option<Value>,
        pixel: NumberType,
        operands: &[u32],
    ) -> Result<Vec<Value>> {
        let flags = ImageOperands::from_bits_retain(operands.first().copied().unwrap_or(0));
        if flags.contains(ImageOperands::LOD) {
            let level = self.single(*operands.get(1).ok_or_else(mismatch)?)?;
            if self.kernel.bits(level) != Some(0) {
                return Err(unsupported("a level of a mipmap"));
            }
        }
        let mut passed = Vec::from_iter(
            source
                .iter()
                .map(|it| (*it, Takes::Value(self.kernel[*it].ty))),
        );
        passed.push(self.pass(coordinates, Some(NumberKind::Signed))?);
        let call = |this: &mut Self, suffix: &str, kind| {
            let (name, ty) = (
                format!("{verb}_image{suffix}"),
                Type::Number(pixel).signed_as(kind),
            );
            let all = passed
                .iter()
                .copied()
                .chain(written.map(|it| (it, Takes::Value(ty))));
            let result = this.call_with(
                &name,
                written.map_or(ty, |_| Type::Void),
                all.collect(),
                false,
            );
            this.split(result)
        };
        let signed = |this: &mut Self| call(this, "i", NumberKind::Signed);
        let unsigned = |this: &mut Self| call(this, "ui", NumberKind::Unsigned);
        Ok(match (pixel.scalar.is_float(), pixel.scalar.bytes) {
            (true, 2) => call(self, "h", NumberKind::Float),
            (true, _) => call(self, "f", NumberKind::Float),
            _ if flags.contains(ImageOperands::SIGN_EXTEND) => signed(self),
            _ if flags.contains(ImageOperands::ZERO_EXTEND) => unsigned(self),
            // The module does not tell, so the image's format decides.
            _ => {
                let image = source.get(..1).ok_or_else(mismatch)?;
                let format = self.call("get_image_channel_data_type", INT.into(), image, true);
                let first = self.kernel.constant(INT, UNSIGNED_INT8);
                let is_signed = self.emit(Op::Compare("<", INT), Type::Bool, &[format, first]);
                self.either(is_signed, [&signed, &unsigned])
            }
        })
    }

    /// Branches to one of two ways, which give the same number of integers.
    fn either(&mut self, condition: Value, ways: [Way<Self>; 2]) -> Vec<Value> {
        let [first, second, after] = [(); 3].map(|()| self.kernel.add_block());
        self.kernel.blocks[self.block].exit = Exit::Branch(condition, [first, second]);
        let cells = [(); 4].map(|()| self.kernel.add_cell(INT.into(), None));
        let mut count = 0;
        for (block, way) in [first, second].into_iter().zip(ways) {
            self.block = block;
            self.kernel.blocks[block].exit = Exit::Jump(after);
            let lanes = way(self);
            count = lanes.len();
            for (cell, lane) in cells.iter().zip(lanes) {
                self.emit(Op::Set(*cell), Type::Void, &[lane]);
            }
        }
        self.block = after;
        let get = |cell: &CellId| self.emit(Op::Get(*cell), INT, &[]);
        cells.iter().take(count).map(get).collect()
    }
}
