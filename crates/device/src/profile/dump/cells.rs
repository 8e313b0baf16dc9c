//! The value of a row, or of a heading and the rows beneath it.

use super::labels::Field;
use super::rows::Row;
use super::spelling::{self, NoValue, Parsed};
use crate::profile::Value;
use crate::profile::property::{Property, Shape};
use clwhy_api::queries::*;
use itertools::{Itertools, chain};

pub fn value(row: &Row, code: u32, is_last: bool) -> Parsed {
    let property = Property::of(code).ok_or(NoValue::Unanswered)?;
    // Only the extensions' versions end a whole dump; any other list there has lost its tail.
    let is_cut = is_last && code != CL_DEVICE_EXTENSIONS_WITH_VERSION;
    let is_final_row = [CL_DEVICE_EXTENSIONS, CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE].contains(&code);
    match property.shape {
        Shape::NamedVersions if is_cut => Err(NoValue::CutOff),
        Shape::Text => spelling::parse(property, &row.value),
        _ if is_final_row && !row.value.is_empty() => spelling::parse(property, &row.value),
        _ => spelling::parse(property, whole(row)?),
    }
}

/// The row's value, unless the file or the line may end in the middle of it.
pub fn whole(row: &Row) -> Result<&str, NoValue> {
    match &row.value {
        _ if row.is_open && !is_closed(row) => Err(NoValue::CutOff),
        error if spelling::is_error(error) => Err(NoValue::Unanswered),
        _ if row.may_go_on && !is_closed(row) => Err(NoValue::Wrapped),
        value => Ok(value),
    }
}

/// The property of a value that is kept although the next line may be the rest of it.
pub fn kept_though_wrapped(row: &Row) -> Option<&'static Property> {
    let is_kept = |it: &&Property| it.shape == Shape::Text || it.code() == CL_DEVICE_EXTENSIONS;
    let property = row.field.property().filter(is_kept);
    property.filter(|_| row.may_go_on)
}

/// Whether the value shows its own end: a figure with a unit or a remark after it, a yes or a no.
pub fn is_closed(row: &Row) -> bool {
    let value = row.value.to_lowercase();
    let units = ["bytes", "hz", "ns", "pixels", "images", "endian"];
    let has_suffix = units.iter().any(|unit| value.ends_with(unit));
    let is_figure = value.starts_with(|c: char| c.is_ascii_digit());
    let is_last_of_caps_basic = matches!(
        row.field,
        Field::Property(CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE)
    );
    is_figure && (has_suffix || value.contains('(') || is_last_of_caps_basic)
        || matches!(value.as_str(), "yes" | "no" | "cl_true" | "cl_false")
}

pub fn flags(heading: &Row, code: u32, parts: &[Row]) -> Parsed {
    let Some(Shape::Flags(_, mask)) = Property::of(code).map(|property| property.shape) else {
        return Err(NoValue::Unanswered);
    };
    if spelling::is_not_applicable(&heading.value) {
        return Ok(Value::flags(0));
    }
    let (mut set, mut unstated) = (0, mask);
    for part in parts {
        if let (Field::Flag(bit), Ok(is_set)) = (part.field, spelling::boolean(&part.value)) {
            set |= if is_set { bit & unstated } else { 0 };
            unstated &= !bit;
        }
    }
    match unstated == mask || spelling::is_error(&heading.value) {
        true => Err(NoValue::Unanswered),
        false => Ok(Value::Flags { set, unstated }),
    }
}

/// Rows such as `0]: 1024`, one for each dimension.
pub fn item_sizes(first: &Row, others: &[Row]) -> Parsed {
    let size = |(dimension, row): (usize, &Row)| {
        let figure = whole(row)?.strip_prefix(&format!("{dimension}]"));
        let figure = figure.ok_or(NoValue::Garbled)?;
        spelling::number(figure.trim_start_matches([' ', ':']))
    };
    let sizes: Vec<u64> = chain([first], others).enumerate().map(size).try_collect()?;
    match sizes.len() {
        3.. => Ok(Value::Numbers(sizes)),
        _ => Err(NoValue::CutOff),
    }
}

pub fn is_little_endian(text: &str) -> Parsed {
    match text.trim().to_lowercase().as_str() {
        "little" | "little-endian" => Ok(Value::Bool(true)),
        "big" | "big-endian" => Ok(Value::Bool(false)),
        _ => Err(NoValue::Unanswered),
    }
}

/// From `[0] NVIDIA CUDA [1] Intel(R) OpenCL [Selected]`.
pub fn selected_platform(names: &str) -> Option<Value> {
    let before = &names[..names.to_ascii_lowercase().find("[selected]")?];
    Value::text(before.rsplit_once(']')?.1)
}
