//! Figures for people to read.

use std::fmt::{self, Display};

/// Three digits and a unit: `840 ns`, `1.25 ms`.
pub fn duration(nanoseconds: u64) -> impl Display {
    fmt::from_fn(move |f| {
        let (unit, size) = match nanoseconds {
            ..1000 => return write!(f, "{nanoseconds} ns"),
            1000..999_500 => ("us", 1000),
            999_500..999_500_000 => ("ms", 1_000_000),
            _ => ("s", 1_000_000_000),
        };
        let rounded = |step: u64| nanoseconds / step + u64::from(nanoseconds % step >= step / 2);
        match (rounded(size / 100), rounded(size / 10)) {
            (hundredths @ ..1000, _) => {
                write!(f, "{}.{:02} {unit}", hundredths / 100, hundredths % 100)
            }
            (_, tenths @ ..1000) => write!(f, "{}.{} {unit}", tenths / 10, tenths % 10),
            _ => write!(f, "{} {unit}", rounded(size)),
        }
    })
}

pub fn seconds(nanoseconds: u64) -> impl Display {
    let micro = nanoseconds / 1000;
    fmt::from_fn(move |f| write!(f, "{}.{:06}", micro / 1_000_000, micro % 1_000_000))
}

pub fn microseconds(nanoseconds: u64) -> impl Display {
    fmt::from_fn(move |f| write!(f, "{}.{:03}", nanoseconds / 1000, nanoseconds % 1000))
}

/// In powers of ten, as the makers of memory and buses count.
pub fn bandwidth(bytes_per_second: f64) -> String {
    match bytes_per_second {
        ..1e6 => format!("{:.2} kB/s", bytes_per_second / 1e3),
        ..1e9 => format!("{:.2} MB/s", bytes_per_second / 1e6),
        _ => format!("{:.2} GB/s", bytes_per_second / 1e9),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn a_duration_that_rounds_up_takes_the_next_unit() {
        let spelt = [999, 1000, 9995, 99_950, 999_499, 999_500].map(|it| duration(it).to_string());
        let wanted = [
            "999 ns", "1.00 us", "10.0 us", "100 us", "999 us", "1.00 ms",
        ];
        assert_eq!(spelt, wanted);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_duration_is_right_to_half_a_percent(bits: u64, shift in 0..64) {
            let text = duration(bits >> shift).to_string();
            let (figure, unit) = text.split_once(' ').unwrap();
            let power = ["ns", "us", "ms", "s"].iter().position(|it| *it == unit).unwrap();
            let read = figure.parse::<f64>().unwrap() * 1000_f64.powi(power as i32);
            prop_assert!((read - (bits >> shift) as f64).abs() <= read * 0.00501, "{text}");
        }
    }
}
