//! OpenCL's types as NumPy's, and the header of a `.npy` file of format 1.0.

use clwhy_api::constants::*;
use clwhy_launch::Image;
use clwhy_launch::number::NumberKind::{Float, Signed, Unsigned};
use clwhy_launch::number::{NumberType, Scalar};
use itertools::Itertools;

#[derive(Debug, PartialEq)]
pub struct Layout {
    pub(crate) item: Scalar,
    shape: Vec<u64>,
}

const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";

/// None unless the type, or what it points to, is a built-in one.
pub fn element_type(declared: &str) -> Option<NumberType> {
    const QUALIFIERS: [&str; 6] = ["", "global", "constant", "const", "volatile", "restrict"];
    let words = declared
        .split([' ', '*'])
        .filter(|it| !QUALIFIERS.contains(it));
    NumberType::named(
        words
            .exactly_one()
            .ok()
            .filter(|_| declared.matches('*').count() <= 1)?,
    )
}

/// Where the array begins in a file that begins so.
pub fn start_of_data(file: &[u8]) -> Option<usize> {
    let length = u16::from_le_bytes(*file.strip_prefix(MAGIC)?.first_chunk()?);
    Some(MAGIC.len() + size_of::<u16>() + usize::from(length)).filter(|it| *it <= file.len())
}

impl Layout {
    pub fn of_bytes(size: u64) -> Self {
        let (item, shape) = (Scalar::BYTE, vec![size]);
        Self { item, shape }
    }

    /// None unless the type, or what it points to, is a built-in one that divides the size.
    pub fn of_buffer(declared: &str, size: u64) -> Option<Self> {
        let NumberType {
            scalar: item,
            lanes,
        } = element_type(declared)?;
        let (item_size, lanes) = (u64::from(item.bytes), u64::from(lanes).next_power_of_two());
        let shape = match size.is_multiple_of(item_size).then_some(size / item_size)? {
            items if lanes > 1 && items.is_multiple_of(lanes) => vec![items / lanes, lanes],
            items => vec![items],
        };
        Some(Self { item, shape })
    }

    /// The channels come last, and as they are stored: a `CL_UNORM_INT8` is a byte.
    pub fn of_image(image: &Image) -> Self {
        let item = match image.format[1] {
            CL_SNORM_INT8 | CL_SIGNED_INT8 => Scalar::new(Signed, 1),
            CL_SNORM_INT16 | CL_SIGNED_INT16 => Scalar::new(Signed, 2),
            CL_UNORM_INT16 | CL_UNSIGNED_INT16 | CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555 => {
                Scalar::new(Unsigned, 2)
            }
            CL_SIGNED_INT32 => Scalar::new(Signed, 4),
            CL_UNSIGNED_INT32 | CL_UNORM_INT_101010 | CL_UNORM_INT_101010_2 => {
                Scalar::new(Unsigned, 4)
            }
            CL_HALF_FLOAT => Scalar::new(Float, 2),
            CL_FLOAT => Scalar::new(Float, 4),
            _ => Scalar::new(Unsigned, 1),
        };
        let sizes = image.sizes().iter().rev().copied();
        let shape = sizes
            .chain([image.pixel_size / u64::from(item.bytes)])
            .collect();
        Self { item, shape }
    }

    pub fn header(&self) -> Vec<u8> {
        const ALIGNMENT: usize = 64;
        let (kind, size) = match self.item.kind {
            Float => ('f', self.item.bytes),
            Signed => ('i', self.item.bytes),
            Unsigned => ('u', self.item.bytes),
        };
        let shape: String = self.shape.iter().map(|it| format!("{it},")).collect();
        let text =
            format!("{{'descr': '<{kind}{size}', 'fortran_order': False, 'shape': ({shape})}}");
        let start = MAGIC.len() + size_of::<u16>();
        let length = (start + text.len() + 1).next_multiple_of(ALIGNMENT) - start;
        let text = format!("{text:0$}\n", length - 1);
        [MAGIC, &(length as u16).to_le_bytes(), text.as_bytes()].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn a_vector_is_a_row() {
        let shape = |declared, size| Layout::of_buffer(declared, size).map(|it| it.shape);
        assert_eq!(shape("global const float3 *restrict", 64), Some(vec![4, 4]));
        assert_eq!(shape("global float4 *", 20), Some(vec![5]));
        assert_eq!(shape("global real *", 64), None);
        assert_eq!(shape("global int *global *", 64), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn a_layout_covers_its_buffer_and_its_header_is_aligned(
            name in "(u?char|short|ulong|half|float|double)(|2|3|4|8|16)",
            size in 1..1u64 << 40,
        ) {
            let layout = Layout::of_buffer(&name, size).unwrap_or(Layout::of_bytes(size));
            prop_assert_eq!(layout.shape.iter().product::<u64>() * u64::from(layout.item.bytes), size);
            prop_assert_eq!(layout.header().len() % 64, 0);
        }
    }
}
