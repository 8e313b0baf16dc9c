//! How far two devices may honestly differ on a program.

use crate::description::{Capture, Form, Given};
use clwhy_api::constants::CL_FILTER_LINEAR;
use clwhy_launch::number::Scalar;
use std::path::Path;

/// What the words of a program's source let it do.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traits {
    /// The relative error that its least precise arithmetic may come to. 0 if it has only integers.
    pub error: f64,
    pub has_atomics: bool,
}

/// These leave room for a fused multiply-add, for the several units in the last place that the
/// specification allows a built-in function, and for their growth over a long sum.
const DOUBLE_ERROR: f64 = 1e-9;
pub const FLOAT_ERROR: f64 = 1e-4;
const FAST_MATH_ERROR: f64 = 1e-3;
/// Also that of a linear filter, whose weights may have only 8 bits.
const HALF_ERROR: f64 = 1e-2;

fn error_of(word: &str) -> f64 {
    match word.trim_end_matches(|it: char| it.is_ascii_digit()) {
        "half" | "CLK_FILTER_LINEAR" | "read_imageh" => HALF_ERROR,
        "relaxed" | "unsafe" => FAST_MATH_ERROR,
        "float" | "read_imagef" | "write_imagef" | "convert_float" => FLOAT_ERROR,
        "double" | "convert_double" => DOUBLE_ERROR,
        _ if ["native_", "half_", "fast_"]
            .iter()
            .any(|it| word.starts_with(it)) =>
        {
            FAST_MATH_ERROR
        }
        _ => 0.0,
    }
}

impl Traits {
    pub fn of(capture: &Capture, folder: &Path) -> Self {
        let program = &capture.program;
        if program.form != Form::Source {
            return Self {
                error: FLOAT_ERROR,
                has_atomics: true,
            };
        }
        let files = program
            .units
            .iter()
            .map(|it| &it.file)
            .chain(&program.included);
        let sources = files.filter_map(|it| std::fs::read(folder.join(it)).ok());
        let sources =
            sources.map(|it| clwhy_kernel::without_comments(&String::from_utf8_lossy(&it)));
        let texts: Vec<_> = sources
            .chain(program.units.iter().map(|it| it.options.clone()))
            .collect();
        let words = || {
            texts
                .iter()
                .flat_map(|it| it.split(|it: char| !it.is_ascii_alphanumeric() && it != '_'))
        };
        let filters = capture.arguments.iter().any(|it| {
            matches!(
                it.given,
                Given::Sampler {
                    filter: CL_FILTER_LINEAR,
                    ..
                }
            )
        });
        Self {
            error: words()
                .map(error_of)
                .fold(if filters { HALF_ERROR } else { 0.0 }, f64::max),
            has_atomics: words().any(|it| it.starts_with("atomic_") || it.starts_with("atom_")),
        }
    }

    /// The default tolerance for results of this type.
    pub fn tolerance(self, scalar: Scalar) -> f64 {
        let own = scalar.name().map_or(0.0, error_of);
        own.max(self.error)
    }
}
