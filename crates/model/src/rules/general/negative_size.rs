use crate::rules::prelude::*;
use std::fmt::Display;

page! {
    /// A size or an offset is a negative number that became a huge `size_t`.
    ///
    /// A product of `int`s overflows above 2147483647, and a subtraction can go below zero. Either
    /// arrives as a number near 2^64, which some drivers accept.
    "negative-size",
    [CL_INVALID_BUFFER_SIZE, CL_INVALID_VALUE, CL_INVALID_GLOBAL_WORK_SIZE, CL_INVALID_ARG_SIZE, CL_INVALID_IMAGE_SIZE],
    ["clCreate*", "clEnqueue*", "clSetKernelArg", "clSVMAlloc"],
    setup: "int rows = 100, skipped = 101;",
    wrong: "clCreateBuffer(context, 0, (rows - skipped) * 4, NULL, &status);",
    right: "if (rows > skipped) clCreateBuffer(context, 0, (rows - skipped) * 4, NULL, &status);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NegativeSize {
    name: String,
    value: u64,
}

#[inline]
pub fn check(name: impl Display, value: u64) -> Result<(), NegativeSize> {
    fault_if(is_negative(value), || NegativeSize {
        name: name.to_string(),
        value,
    })
}

#[inline]
pub fn check_each(
    array: impl Display,
    values: impl IntoIterator<Item = u64>,
) -> Result<(), NegativeSize> {
    match values
        .into_iter()
        .enumerate()
        .find(|(_, value)| is_negative(*value))
    {
        Some((index, value)) => check(format_args!("{array}[{index}]"), value),
        None => Ok(()),
    }
}

fn is_negative(value: u64) -> bool {
    value.cast_signed() < 0
}

impl Rule for NegativeSize {
    const CLASS: FaultClass = FaultClass::Wrong;

    fn describe(&self) -> Diagnosis {
        const SMALL: i64 = 1 << 24;
        let (name, value, signed) = (&self.name, self.value, self.value as i64);
        let diagnosis = Diagnosis::new(format!(
            "is given {value} for {name}: the negative number {signed}, taken as a size_t"
        ))
        .label(format!("{name} is {signed}"));
        match i32::try_from(signed) {
            _ if signed > -SMALL => diagnosis.help("a subtraction likely went below zero, an int overflowed, or an error result such as -1 was used as a size"),
            Ok(narrow) => diagnosis
                .note(format!("an int would overflow to this from {}", narrow as u32))
                .help("the arithmetic likely overflowed an int: do it in size_t, from the first factor on"),
            Err(_) => diagnosis.help("the arithmetic likely overflowed, or the variable is uninitialised"),
        }
    }
}
