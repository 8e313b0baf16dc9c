use crate::build::log::CompilerLog;
use crate::build::options::{OptionText, Word};
use crate::rules::prelude::*;
use std::ops::Range;

page! {
    /// A number in the build options or the source has a comma, because it was printed under the user's locale.
    ///
    /// After `setlocale(LC_ALL, "")`, which many toolkits call, `%f` prints `0,5` in much of the world.
    /// The compiler then reports an odd error, or reads the comma as an operator and computes
    /// something else.
    "decimal-comma", [CL_BUILD_PROGRAM_FAILURE, CL_INVALID_BUILD_OPTIONS], ["clBuildProgram", "clCompileProgram"],
    setup: "const char *source = \"kernel void scale(global float *x) { x[0] *= FACTOR; }\";\ncl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);",
    wrong: "clBuildProgram(program, 0, NULL, \"-D FACTOR=0,500000f\", NULL, NULL);",
    right: "clBuildProgram(program, 0, NULL, \"-D FACTOR=0.500000f\", NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DecimalComma {
    /// The macro's definition, or the number in the source.
    culprit: String,
    definition: Option<(OptionText, Range<usize>)>,
    /// None if the build succeeded.
    log: Option<CompilerLog>,
    locale_has_comma: bool,
}

/// The digits after the comma of a number such as `-0,25e3f`, and whether only a float has its form.
fn fraction(value: &str) -> Option<(&str, bool)> {
    let value = value.trim_matches(['(', ')', '"']);
    let (whole, rest) = value.trim_start_matches(['-', '+']).split_once(',')?;
    let tail = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = &rest[..rest.len() - tail.len()];
    let exponent = tail.trim_end_matches(['f', 'F']);
    let is_exponent = exponent
        .strip_prefix(['e', 'E'])
        .is_some_and(|it| it.parse::<i32>().is_ok());
    let is_number = !whole.is_empty()
        && whole.bytes().all(|b| b.is_ascii_digit() || b == b'.')
        && !digits.is_empty();
    (is_number && (exponent.is_empty() || is_exponent)).then_some((digits, !tail.is_empty()))
}

/// Each definition of a number with a comma: its name, whether it is in a float's form, and whether
/// it looks printed by `%f` or under this decimal mark.
fn definitions(
    options: &OptionText,
    mark: char,
) -> impl Iterator<Item = (Word<'_>, &str, bool, bool)> {
    options.values("-D").into_iter().filter_map(move |word| {
        let (name, value) = word.text.split_once('=')?;
        let (digits, is_float) = fraction(value)?;
        let as_printed = is_float || digits.len() == 6 || mark == ',';
        Some((word, name, is_float, as_printed))
    })
}

fn in_options(
    options: &OptionText,
    word: Word,
    log: Option<&CompilerLog>,
    mark: char,
) -> DecimalComma {
    DecimalComma {
        culprit: word.text.into(),
        definition: Some((options.clone(), word.range)),
        log: log.cloned(),
        locale_has_comma: mark == ',',
    }
}

/// `-D SIZES=8,16` is a list, so a comma alone proves nothing: the first error must involve it.
pub fn check_failed(
    options: &OptionText,
    log: &CompilerLog,
    mark: char,
) -> Result<(), DecimalComma> {
    let error = log.errors.first();
    let line = error.and_then(|it| it.excerpt.as_ref());
    let marked = line.and_then(|line| line.text.get(line.marked.clone()));
    let about_digits = error.is_some_and(|it| it.text.contains("constant"));
    for (word, name, is_float, as_printed) in definitions(options, mark) {
        let on_line = line.is_some_and(|line| line.text.contains(name));
        if marked == Some(name)
            || (as_printed && on_line)
            || (is_float && (about_digits || line.is_none()))
        {
            return Err(in_options(options, word, Some(log), mark));
        }
    }
    let text = line.map_or("", |line| &line.text);
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != ',');
    let mut numbers = words.map(|it| it.trim_matches(','));
    let float = numbers.find(|it| fraction(it).is_some_and(|(_, is_float)| is_float));
    fault_if_some(float.filter(|_| about_digits), |number| DecimalComma {
        culprit: number.into(),
        definition: None,
        log: Some(log.clone()),
        locale_has_comma: mark == ',',
    })
}

/// Here the number must be used as one operand, where a list would make no sense.
pub fn check_built(options: &OptionText, source: &[u8], mark: char) -> Result<(), DecimalComma> {
    let is_operand = |name: &str| {
        let source = String::from_utf8_lossy(source);
        let arithmetic = ['*', '/', '+', '-', '=', '<', '>'];
        mentions(&source, name).any(|it| {
            source[..it.start].trim_end().ends_with(arithmetic)
                || source[it.end..].trim_start().starts_with(arithmetic)
        })
    };
    let used =
        definitions(options, mark).find(|&(_, name, _, printed)| printed && is_operand(name));
    fault_if_some(used, |(word, ..)| in_options(options, word, None, mark))
}

impl Rule for DecimalComma {
    fn describe(&self) -> Diagnosis {
        let remark = "the compiler reads two numbers here";
        let diagnosis = Diagnosis::new(format!("is given {}, a number with a comma in it", self.culprit))
            .note(match self.locale_has_comma {
                true => "the program's locale (LC_NUMERIC) writes a decimal comma",
                false => "it was likely printed under a locale that writes a comma in numbers",
            })
            .help("format numbers in the C locale, with setlocale(LC_NUMERIC, \"C\") or std::locale::classic(); to run a program that you cannot change, set LC_ALL=C")
            .excerpts(self.definition.iter().map(|(options, marked)| options.excerpt(marked.clone(), remark)));
        match &self.log {
            Some(log) => log.show(diagnosis),
            None => diagnosis.note("it compiles as the comma operator, so the kernel likely computes with the wrong number"),
        }
    }

    fn class(&self) -> FaultClass {
        match self.log {
            Some(_) => FaultClass::Wrong,
            None => FaultClass::Likely,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn warns(options: &str, source: &str) -> bool {
        let options = OptionText::parse(options.as_bytes());
        check_built(&options, source.as_bytes(), '.').is_err()
    }

    #[test]
    fn a_printed_fraction_that_compiles_is_noticed() {
        assert!(warns("-DGAIN=0,500000", "x *= GAIN;"));
        assert!(warns("-D GAIN=-1,5e-3f", "x = GAIN * y;"));
    }

    #[test]
    fn a_list_of_numbers_is_left_alone() {
        assert!(!warns(
            "-DRANGE=0,100000",
            "x = clamp(x, RANGE); y = RANGES;"
        ));
        assert!(!warns("-DSIZES=8,16", "int sizes[] = {SIZES};"));
    }
}
