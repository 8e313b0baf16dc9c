//! The bytes of a kernel's argument, or of a pattern.

use super::bracketed;
use clwhy_channel::trace::record::Item;
use std::fmt::{Debug, Display, Formatter, Result};

/// A scalar or a vector of OpenCL C as its numbers, if the size is right for it.
pub fn typed(f: &mut Formatter, name: &str, item: Item) -> Result {
    let scalar = name.trim_end_matches(|it: char| it.is_ascii_digit());
    let lanes: usize = name[scalar.len()..].parse::<u8>().map_or(1, usize::from);
    let unsigned = scalar
        .strip_prefix("unsigned ")
        .or(scalar.strip_prefix('u'));
    let size = match unsigned.unwrap_or(scalar) {
        "char" => 1,
        "short" | "half" => 2,
        "int" | "float" => 4,
        "long" | "double" => 8,
        _ => return untyped(f, item),
    };
    // A vector of three has the size of one of four.
    if item.length != lanes.next_power_of_two() * size || item.is_partial {
        return untyped(f, item);
    }
    let number = |f: &mut Formatter, bytes: &[u8]| {
        let bits = (bytes.iter()).rfold(0, |bits, byte| bits << 8 | u64::from(*byte));
        let unused = 64 - 8 * size;
        match scalar {
            "half" => Debug::fmt(&half(bits as u16), f),
            "float" => Debug::fmt(&f32::from_bits(bits as u32), f),
            "double" => Debug::fmt(&f64::from_bits(bits), f),
            _ if unsigned.is_some() => Display::fmt(&bits, f),
            _ => Display::fmt(&((bits << unused) as i64 >> unused), f),
        }
    };
    let bytes = item.bytes();
    match lanes {
        1 => number(f, &bytes),
        _ => bracketed(f, bytes.chunks(size).take(lanes), false, number),
    }
}

/// An argument of up to 8 bytes, of the type with this name.
pub fn spell_value(name: &str, word: u64, length: usize) -> String {
    let item = Item {
        words: &[word],
        length,
        is_partial: false,
    };
    std::fmt::from_fn(|f| typed(f, name, item)).to_string()
}

fn half(bits: u16) -> f32 {
    let fraction = f32::from(bits & 0x3ff);
    let size = match bits >> 10 & 0x1f {
        0 => fraction * 2_f32.powi(-24),
        31 if fraction == 0.0 => f32::INFINITY,
        31 => f32::NAN,
        exponent => (1024.0 + fraction) * 2_f32.powi(i32::from(exponent) - 25),
    };
    if bits >> 15 == 1 { -size } else { size }
}

/// One number in hexadecimal if it has the size of one, or else its bytes in order.
pub fn untyped(f: &mut Formatter, item: Item) -> Result {
    if let (1 | 2 | 4 | 8, [word], false) = (item.length, item.words, item.is_partial) {
        return write!(f, "0x{word:0digits$x}", digits = item.length * 2);
    }
    f.write_str("bytes:")?;
    (item.bytes().iter()).try_for_each(|byte| write!(f, "{byte:02x}"))?;
    f.write_str(if item.is_partial { "..." } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;
    use clwhy_channel::trace::record::push_bytes;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn spelt(name: &str, bytes: &[u8]) -> String {
        let mut words = Vec::new();
        push_bytes(&mut words, bytes);
        let item = Item {
            words: &words,
            length: bytes.len(),
            is_partial: false,
        };
        std::fmt::from_fn(|f| typed(f, name, item)).to_string()
    }

    #[test]
    fn a_value_is_spelt_by_its_type_unless_its_size_is_wrong() {
        assert_eq!(spelt("char3", &[1, 255, 3, 9]), "[1, -1, 3]");
        assert_eq!(spelt("unsigned short", &[255, 255]), "65535");
        assert_eq!(spelt("half2", &[0, 0xc1, 1, 0]), "[-2.5, 5.9604645e-8]");
        assert_eq!(spelt("float", &2_f64.to_le_bytes()), "0x4000000000000000");
        assert_eq!(spelt("struct Body", &[1, 2, 3]), "bytes:010203");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), ..Default::default() })]

        #[test]
        fn numbers_read_back_exactly(whole: i64, real: f32) {
            prop_assert_eq!(spelt("long", &whole.to_le_bytes()).parse(), Ok(whole));
            prop_assert_eq!(spelt("uint", &(whole as u32).to_le_bytes()).parse(), Ok(whole as u32));
            prop_assert_eq!(spelt("float", &real.to_le_bytes()).parse(), Ok(real));
        }
    }
}
