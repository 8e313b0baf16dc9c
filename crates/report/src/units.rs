//! Figures for people to read.

use std::fmt::{self, Display};

/// A count of hundredths or the like, with its decimal point. A log has two to a line, and the
/// formatter's own padding takes several times as long.
fn decimal(f: &mut fmt::Formatter, mut number: u64, places: usize) -> fmt::Result {
    let mut text = [b'.'; 21];
    let mut start = text.len();
    for place in 0.. {
        start -= 1 + usize::from(place == places && place > 0);
        text[start] = b'0' + (number % 10) as u8;
        number /= 10;
        if number == 0 && place >= places {
            break;
        }
    }
    f.write_str(str::from_utf8(&text[start..]).map_err(|_| fmt::Error)?)
}

/// Three digits and a unit: `840 ns`, `1.25 ms`.
pub fn duration(nanoseconds: u64) -> impl Display {
    let rounded = |step: u64| nanoseconds / step + u64::from(nanoseconds % step >= step / 2);
    let three_digits = |size: u64| match (rounded(size / 100), rounded(size / 10)) {
        (hundredths @ ..1000, _) => (hundredths, 2),
        (_, tenths @ ..1000) => (tenths, 1),
        _ => (rounded(size), 0),
    };
    let ((number, places), unit) = match nanoseconds {
        ..1000 => ((nanoseconds, 0), " ns"),
        1000..999_500 => (three_digits(1000), " us"),
        999_500..999_500_000 => (three_digits(1_000_000), " ms"),
        _ => (three_digits(1_000_000_000), " s"),
    };
    fmt::from_fn(move |f| decimal(f, number, places).and_then(|()| f.write_str(unit)))
}

pub fn seconds(nanoseconds: u64) -> impl Display {
    fmt::from_fn(move |f| decimal(f, nanoseconds / 1000, 6))
}

pub fn microseconds(nanoseconds: u64) -> impl Display {
    fmt::from_fn(move |f| decimal(f, nanoseconds, 3))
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
        fn a_time_has_all_its_digits(bits: u64, shift in 0..64) {
            let time = bits >> shift;
            prop_assert_eq!(microseconds(time).to_string(), format!("{}.{:03}", time / 1000, time % 1000));
        }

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
