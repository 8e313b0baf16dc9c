//! Finds where two runs of a launch have left different contents.

use crate::description::Memory;
use crate::npy::Layout;
use crate::tolerance::Traits;
use clwhy_launch::number::{Number, NumberKind, NumberType, Scalar};
use clwhy_launch::saving::Member;
use clwhy_model::rules::kernels::results_differ::Difference;
use itertools::Itertools;

const FLOAT: Scalar = Scalar::new(NumberKind::Float, 4);
const DOUBLE: Scalar = Scalar::new(NumberKind::Float, 8);
/// Of the elements, for a typical size.
const MOST_SAMPLES: usize = 4096;
/// The share of the tolerance that applies to the size of the inputs, whose rounding remains where they
/// cancel.
const INPUT_SHARE: f64 = 0.02;
/// The same for the largest result, as in a spectrum with one peak.
const PEAK_SHARE: f64 = 0.01;
/// A result that is further above the inputs is likely a mark, such as that of a ray without a hit.
const HIGHEST_PEAK: f64 = 1e4;

#[derive(Clone, Copy)]
pub struct Leeway {
    /// None for the default, and 0 for the same bits.
    pub tolerance: Option<f64>,
    pub traits: Traits,
    /// The typical size of the largest floats that the launch is given.
    pub input_scale: f64,
}

/// What the memory's bytes are read as. What is not known is taken as words.
fn element(memory: &Memory) -> (NumberType, bool) {
    let pixel = memory.image().map(|it| {
        let scalar = Layout::of_image(&it).item;
        NumberType {
            scalar,
            lanes: (it.pixel_size / u64::from(scalar.bytes)).clamp(1, 16) as u8,
        }
    });
    let known = pixel.or_else(|| NumberType::named(memory.element.as_ref()?));
    let word = if memory.size.is_multiple_of(4) {
        Scalar::new(NumberKind::Unsigned, 4)
    } else {
        Scalar::BYTE
    };
    known
        .filter(|it| memory.size.is_multiple_of(it.scalar.bytes.into()))
        .map_or((word.into(), false), |it| (it, true))
}

fn numbers(bytes: &[u8], scalar: Scalar) -> impl ExactSizeIterator<Item = Option<Number>> {
    bytes
        .chunks_exact(scalar.bytes.into())
        .map(move |it| scalar.read(it))
}

/// The size that nine in ten of the numbers stay below, without zeros and the like.
fn scale(bytes: &[u8], scalar: Scalar) -> f64 {
    let all = numbers(bytes, scalar);
    let step = all.len().div_ceil(MOST_SAMPLES) | 1;
    let sizes = all.step_by(step).flatten().map(|it| it.float().abs());
    let sizes: Vec<_> = sizes
        .filter(|it| it.is_normal() && *it < 1e30)
        .sorted_by(f64::total_cmp)
        .collect();
    sizes.get(sizes.len() * 9 / 10).copied().unwrap_or(0.0)
}

/// The members of one type in an array of structs, as an array of their own.
struct Column<'a> {
    scalar: Scalar,
    members: Vec<&'a Member>,
    stride: usize,
}

impl<'a> Column<'a> {
    /// None unless the memory holds structs without a union.
    fn all(memory: &'a Memory) -> Option<Vec<Self>> {
        let structure = memory.structure.as_ref()?;
        let is_plain = structure.owners()?.iter().all(|it| *it <= 1);
        let is_whole = memory.size.is_multiple_of(structure.size as u64);
        let types = structure.members.iter().unique_by(|it| &it.element);
        let column = |first: &Member| {
            let members = structure
                .members
                .iter()
                .filter(|it| it.element == first.element);
            Some(Self {
                scalar: first.scalar()?,
                members: members.collect(),
                stride: structure.size,
            })
        };
        (is_plain && is_whole).then(|| types.map(column).collect())?
    }

    fn gather(&self, bytes: &[u8]) -> Vec<u8> {
        let places = bytes
            .chunks_exact(self.stride)
            .cartesian_product(&self.members);
        let numbers =
            places.flat_map(|(whole, it)| &whole[it.offset..][..self.scalar.bytes.into()]);
        numbers.copied().collect()
    }
}

/// 0 unless the memory is known to hold floats.
pub fn float_scale(memory: &Memory, bytes: &[u8]) -> f64 {
    let of = |bytes: &[u8], scalar: Scalar| {
        if scalar.is_float() {
            scale(bytes, scalar)
        } else {
            0.0
        }
    };
    match Column::all(memory) {
        Some(all) => all
            .iter()
            .map(|it| of(&it.gather(bytes), it.scalar))
            .fold(0.0, f64::max),
        None => of(bytes, element(memory).0.scalar),
    }
}

/// Judges the numbers of one type in one memory.
struct Judge {
    scalar: Scalar,
    tolerance: f64,
    /// A difference that passes whatever the size of the two.
    floor: f64,
}

impl Judge {
    fn new(scalar: Scalar, expected: &[u8], leeway: Leeway) -> Self {
        let tolerance = leeway.tolerance.unwrap_or(leeway.traits.tolerance(scalar));
        let floor = match scalar.is_float() {
            true => {
                let sizes = numbers(expected, scalar)
                    .flatten()
                    .map(|it| it.float().abs());
                let peak = sizes
                    .filter(|it| *it <= HIGHEST_PEAK * leeway.input_scale)
                    .fold(0.0, f64::max);
                let size = scale(expected, scalar)
                    .max(INPUT_SHARE * leeway.input_scale)
                    .max(PEAK_SHARE * peak);
                // A device may flush the smallest floats to 0.
                (tolerance * size).max(f32::MIN_POSITIVE.into())
            }
            // Rounding can take a float to the next integer.
            false => (tolerance * scale(expected, scalar)).max(1.0),
        };
        Self {
            scalar,
            tolerance,
            floor,
        }
    }

    fn agrees(&self, a: Number, b: Number) -> bool {
        let (x, y) = (a.float(), b.float());
        let distance = a
            .integer()
            .zip(b.integer())
            .map_or((x - y).abs(), |(a, b)| a.abs_diff(b) as f64);
        let is_close = distance.is_finite()
            && distance <= self.floor.max(self.tolerance * x.abs().max(y.abs()));
        a == b || self.tolerance > 0.0 && (is_close || x.is_nan() && y.is_nan())
    }

    /// Whether the bytes around this one make two floats that agree. Small integers would pass for tiny
    /// floats, and so do not count.
    fn excuses(&self, both: [&[u8]; 2], byte: usize) -> bool {
        let start = byte - byte % usize::from(self.scalar.bytes);
        let read = |bytes: &[u8]| self.scalar.read(&bytes[start..]);
        let is_plausible = |it: &Number| {
            it.float() == 0.0 || it.float().is_nan() || (1e-30..1e30).contains(&it.float().abs())
        };
        let [a, b] = both.map(|it| read(it).filter(is_plausible));
        a.zip(b).is_some_and(|(a, b)| self.agrees(a, b))
    }
}

fn name_of_element(memory: &Memory, (ty, is_known): (NumberType, bool), index: usize) -> String {
    let (name, lanes) = (&memory.name, usize::from(ty.lanes).next_power_of_two());
    match (memory.image(), ty.lanes) {
        (Some(image), channels) => {
            let (pixel, channel) = (
                (index / usize::from(channels)) as u64,
                index % usize::from(channels),
            );
            let [width, height, _] = image.extent;
            let at = [
                pixel % width,
                pixel / width % height,
                pixel / width / height,
            ];
            format!(
                "channel {channel} of pixel ({}) of `{name}`",
                at[..image.sizes().len()].iter().join(", ")
            )
        }
        _ if !is_known => format!(
            "the word at byte {} of `{name}`",
            index * usize::from(ty.scalar.bytes)
        ),
        (None, 1) => format!("{name}[{index}]"),
        (None, _) => format!("{name}[{}].s{:x}", index / lanes, index % lanes),
    }
}

pub fn compare(
    memory: &Memory,
    [expected, found]: [&[u8]; 2],
    leeway: Leeway,
) -> Option<Difference> {
    if expected == found {
        return None;
    }
    let Some(columns) = Column::all(memory) else {
        let (ty, is_known) = element(memory);
        let name = |index| name_of_element(memory, (ty, is_known), index);
        return Some(compare_numbers(memory, (ty, is_known), [expected, found], leeway, name)?.1);
    };
    let differences = columns.iter().filter_map(|column| {
        let place = |index: usize| {
            (
                index / column.members.len(),
                column.members[index % column.members.len()],
            )
        };
        let name = |index| format!("{}[{}]{}", memory.name, place(index).0, place(index).1.path);
        let [expected, found] = [expected, found].map(|it| column.gather(it));
        let (index, difference) = compare_numbers(
            memory,
            (column.scalar.into(), true),
            [&expected, &found],
            leeway,
            name,
        )?;
        Some(((place(index).0, place(index).1.offset), difference))
    });
    let in_order = differences.sorted_by_key(|it| it.0).map(|it| it.1);
    let total: usize = columns
        .iter()
        .map(|it| expected.len() / it.stride * it.members.len())
        .sum();
    let merged = in_order.reduce(|first, other| Difference {
        count: first.count + other.count,
        largest: first
            .largest
            .into_iter()
            .chain(other.largest)
            .reduce(f64::max),
        ..first
    })?;
    Some(Difference {
        total: total as u64,
        ..merged
    })
}

/// With the index of the first that differs.
fn compare_numbers(
    memory: &Memory,
    (ty, is_known): (NumberType, bool),
    [expected, found]: [&[u8]; 2],
    leeway: Leeway,
    name: impl Fn(usize) -> String,
) -> Option<(usize, Difference)> {
    let is_exact = Leeway {
        tolerance: Some(0.0),
        ..leeway
    };
    let own = Judge::new(
        ty.scalar,
        expected,
        if is_known { leeway } else { is_exact },
    );
    // Kernels cast bytes to what they really hold.
    let is_vague = (!is_known || ty.scalar.bytes == 1 && memory.element.is_some())
        && leeway.traits.error > 0.0;
    let others = [FLOAT, DOUBLE]
        .into_iter()
        .filter(|_| is_vague)
        .map(|it| Judge::new(it, expected, leeway));
    let others: Vec<_> = others.collect();
    let pairs = || {
        numbers(expected, ty.scalar)
            .flatten()
            .zip(numbers(found, ty.scalar).flatten())
            .enumerate()
    };
    let mut differing = pairs().filter(|&(index, (a, b))| {
        let is_excused = || {
            others
                .iter()
                .any(|it| it.excuses([expected, found], index * usize::from(ty.scalar.bytes)))
        };
        a != b && !own.agrees(a, b) && !is_excused()
    });
    let (index, (first, second)) = differing.next()?;
    let distance = |a: Number, b: Number| (a.float() - b.float()).abs();
    let (count, largest) = differing.fold(
        (1, distance(first, second)),
        |(count, largest), (_, (a, b))| (count + 1, largest.max(distance(a, b))),
    );
    let show = |it: Number| match is_known || it.scalar.bytes != 4 {
        true => it.to_string(),
        false => format!(
            "{:#010x} ({} as a float)",
            it.bits,
            Number {
                scalar: FLOAT,
                ..it
            }
        ),
    };
    let all = numbers(expected, ty.scalar).len();
    let difference = Difference {
        memory: memory.name.clone(),
        element: name(index),
        values: [show(first), show(second)],
        count,
        total: (if ty.lanes == 3 && memory.image().is_none() {
            all - all / 4
        } else {
            all
        }) as u64,
        largest: (is_known && largest.is_finite()).then_some(largest),
        tolerance: others.first().unwrap_or(&own).tolerance,
    };
    Some((index, difference))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::description::{Contents, MemoryKind};
    use crate::tolerance::FLOAT_ERROR;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    fn differences(
        element: Option<&str>,
        both: [&[f32]; 2],
        error: f64,
        tolerance: Option<f64>,
    ) -> Option<Difference> {
        let [a, b] = both.map(|it| {
            it.iter()
                .flat_map(|it| it.to_le_bytes())
                .collect::<Vec<_>>()
        });
        let before = Contents {
            file: String::new(),
            crc32: 0,
        };
        let memory = Memory {
            name: "out".into(),
            kind: MemoryKind::Buffer,
            size: a.len() as u64,
            element: element.map(Into::into),
            structure: None,
            before,
            after: None,
        };
        compare(
            &memory,
            [&a, &b],
            Leeway {
                tolerance,
                traits: Traits {
                    error,
                    has_atomics: false,
                },
                input_scale: 0.0,
            },
        )
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn rounding_passes_and_one_wrong_element_is_named(values in prop::collection::vec(1f32..1e3, 1..200), at: prop::sample::Index, ulps in 1u32..64) {
            let mut other: Vec<_> = values.iter().map(|it| f32::from_bits(it.to_bits() + ulps)).collect();
            for element in [Some("float"), Some("uchar"), None] {
                prop_assert!(differences(element, [&values, &other], FLOAT_ERROR, None).is_none());
                prop_assert!(differences(element, [&values, &other], FLOAT_ERROR, Some(0.0)).is_some());
            }
            prop_assert!(differences(Some("int"), [&values, &other], 0.0, None).is_some());
            let at = at.index(values.len());
            other[at] += 1.0;
            let found = differences(Some("float"), [&values, &other], FLOAT_ERROR, None).unwrap();
            prop_assert_eq!((found.element, found.count), (format!("out[{at}]"), 1));
        }
    }

    #[test]
    fn a_nan_differs_from_a_number() {
        let differ = |ty, a: &[f32], b: &[f32]| {
            differences(Some(ty), [a, b], FLOAT_ERROR, None).map(|it| it.element)
        };
        assert_eq!(
            differ("float2", &[1.0, 2.0], &[1.0, f32::NAN]).unwrap(),
            "out[0].s1"
        );
        assert!(differ("float", &[f32::MAX], &[f32::INFINITY]).is_some());
        assert_eq!(differ("float", &[f32::NAN], &[-f32::NAN]), None);
    }
}
