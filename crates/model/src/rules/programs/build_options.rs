use crate::build::log::CompilerLog;
use crate::build::options::{OptionText, Word};
use crate::rules::prelude::*;
use clwhy_api::Version;
use clwhy_api::queries::CL_DEVICE_OPENCL_C_VERSION;
use clwhy_api::status::*;
use clwhy_launch::language::Language;
use std::ops::Range;
use std::path::PathBuf;

page! {
    /// A build fails because of its options: a misspelt one, a path with a space, or an include folder that is not there.
    ///
    /// Options are one string that the driver splits at spaces. Include folders count from the
    /// program's working folder, not from the executable or the kernel's file.
    "build-options", [CL_INVALID_BUILD_OPTIONS, CL_INVALID_COMPILER_OPTIONS, CL_INVALID_LINKER_OPTIONS, CL_BUILD_PROGRAM_FAILURE],
    ["clBuildProgram", "clCompileProgram", "clLinkProgram"],
    setup: "const char *source = \"kernel void nothing() {}\";\ncl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);",
    wrong: "clBuildProgram(program, 0, NULL, \"-fast-relaxed-math\", NULL, NULL);",
    right: "clBuildProgram(program, 0, NULL, \"-cl-fast-relaxed-math\", NULL, NULL);",
}

const STANDARD: [&str; 19] = [
    "-cl-single-precision-constant",
    "-cl-denorms-are-zero",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-opt-disable",
    "-cl-strict-aliasing",
    "-cl-uniform-work-group-size",
    "-cl-no-subgroup-ifp",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-no-signed-zeroes",
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-cl-fast-relaxed-math",
    "-cl-kernel-arg-info",
    "-w",
    "-Werror",
    "-g",
    "-create-library",
    "-enable-link-options",
];

/// What is known of the compiler that failed.
#[derive(Default)]
struct Compiler {
    /// Whether the driver blamed the options.
    refused: bool,
    /// `CL_DEVICE_OPENCL_C_VERSION`, which stops at 2.0 even where 3.0 is offered.
    language: Option<Version>,
    version: Option<Version>,
    folder: PathBuf,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BuildOptions {
    options: OptionText,
    marked: Range<usize>,
    flaw: OptionFlaw,
    log: CompilerLog,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum OptionFlaw {
    SpaceInPath,
    SpaceInMacro,
    Stray,
    NoValue,
    Unknown,
    Language {
        offered: Option<Version>,
        /// From OpenCL 3.0 on, a device also has the language of its own version.
        newest: Option<Version>,
    },
    NoCpp,
    NotIncluded {
        file: String,
        folder: String,
        absent: Vec<String>,
    },
    /// The file is in this folder, which -I names in quotes.
    QuotesKept {
        file: String,
        folder: String,
    },
    Unsupported,
    Refused,
}

pub fn check_failed(
    driver: &dyn Driver,
    device: Option<&DeviceFacts>,
    status: Status,
    options: &OptionText,
    log: &CompilerLog,
) -> Result<(), BuildOptions> {
    /// All that its log says when clang rejects the options.
    const MESA_REFUSAL: &str = "Couldn't create Clang invocation";
    let blames_options = [CL_INVALID_BUILD_OPTIONS, CL_INVALID_COMPILER_OPTIONS].contains(&status);
    let compiler = Compiler {
        refused: blames_options || log.text.contains(MESA_REFUSAL),
        language: device.and_then(|it| stated_language(driver, it)),
        version: device.and_then(|it| it.target.version),
        folder: std::env::current_dir().unwrap_or_default(),
    };
    check(options, log, &compiler)
}

fn stated_language(driver: &dyn Driver, device: &DeviceFacts) -> Option<Version> {
    Version::parse(&driver.ask(device.handle).text(CL_DEVICE_OPENCL_C_VERSION)?)
}

/// For a link that has failed.
pub fn check_linked(
    status: Status,
    options: &OptionText,
    log: &CompilerLog,
) -> Result<(), BuildOptions> {
    let linker = Compiler {
        refused: status == CL_INVALID_LINKER_OPTIONS,
        ..Compiler::default()
    };
    check(options, log, &linker)
}

fn check(options: &OptionText, log: &CompilerLog, compiler: &Compiler) -> Result<(), BuildOptions> {
    let found =
        malformed(options, log, compiler).or_else(|| missing_include(options, log, compiler));
    let found = found.or_else(|| compiler.refused.then(|| refused(options, log)));
    fault_if_some(found, |(marked, flaw)| BuildOptions {
        options: options.clone(),
        marked,
        flaw,
        log: log.clone(),
    })
}

/// A driver may compile a language that is newer than its device, in part.
pub fn check_accepted(
    driver: &dyn Driver,
    device: Option<&DeviceFacts>,
    options: &OptionText,
    version: Option<Version>,
) -> Result<(), BuildOptions> {
    // ROCm states OpenCL C 2.0 for its OpenCL 1.2 devices too.
    let language = || stated_language(driver, device?);
    let is_newer = |word: &Word| {
        let wanted = word
            .text
            .strip_prefix("-cl-std=CL")
            .and_then(Version::parse);
        version.is_some() && wanted > version && wanted > language()
    };
    let newer = options.words().into_iter().find(is_newer);
    fault_if_some(newer, |word| BuildOptions {
        options: options.clone(),
        marked: word.range,
        flaw: OptionFlaw::Language {
            offered: version,
            newest: None,
        },
        log: CompilerLog::default(),
    })
}

/// A flaw, and the bytes of the options that have it.
type MarkedFlaw = (Range<usize>, OptionFlaw);

fn malformed(options: &OptionText, log: &CompilerLog, compiler: &Compiler) -> Option<MarkedFlaw> {
    let words = options.words();
    let (paths, macros) = (options.values("-I"), options.values("-D"));
    let ends_in = |values: &[Word], word: &Word| {
        let value = values.iter().find(|it| it.range.end == word.range.end)?;
        Some(value.range.clone())
    };
    // An error at a line of the source shows that the compiler got past the options.
    let compiled = log.errors.iter().any(|error| error.excerpt.is_some()) && !compiler.refused;
    let suspects: Vec<_> = (0..words.len())
        .filter_map(|index| {
            let word = &words[index];
            let later = words[index + 1..].iter();
            let rest = later.take_while(|it| !it.text.starts_with('-'));
            let end = rest.last().map(|it| it.range.end);
            if let Some(path) = ends_in(&paths, word) {
                let quoted_space = options.text[path.clone()].contains(' ') && compiler.refused;
                let end = end.or(quoted_space.then_some(path.end))?;
                return Some((path.start..end, OptionFlaw::SpaceInPath));
            }
            if let Some(definition) = ends_in(&macros, word) {
                return Some((definition.start..end?, OptionFlaw::SpaceInMacro));
            }
            let flaw = match word.text {
                "-I" | "-D" if index + 1 < words.len() => return None,
                "-I" | "-D" => OptionFlaw::NoValue,
                _ if compiled || STANDARD.contains(&word.text) => return None,
                // Drivers compile it without the extension that announces it.
                text if is_cpp(text) => {
                    let is_blamed =
                        log.text.contains(text) || compiler.refused && log.text.is_empty();
                    is_blamed.then_some(OptionFlaw::NoCpp)?
                }
                text if text.starts_with("-cl-std=") => {
                    language(&text["-cl-std=".len()..], compiler)?
                }
                text if !compiler.refused && !log.text.contains(text) => return None,
                text if text.starts_with('-') => OptionFlaw::Unknown,
                _ => OptionFlaw::Stray,
            };
            Some((word.range.clone(), flaw))
        })
        .collect();
    // Vendors have options of their own, so among unknown ones the log's choice counts.
    let in_log = suspects.iter().position(|(range, flaw)| {
        !matches!(flaw, OptionFlaw::Stray) && log.text.contains(&options.text[range.clone()])
    });
    let first_is_unknown = matches!(suspects.first()?, (_, OptionFlaw::Unknown));
    let chosen = in_log.filter(|_| first_is_unknown).unwrap_or(0);
    suspects.into_iter().nth(chosen)
}

/// A log that names several options may only be repeating them all.
fn refused(options: &OptionText, log: &CompilerLog) -> MarkedFlaw {
    let pieces = (log.text).split(|it: char| !it.is_alphanumeric() && it != '-');
    let logged: Vec<_> = pieces.filter(|it| STANDARD.contains(it)).collect();
    let mut named = options.words();
    named.retain(|word| logged.contains(&word.text));
    match &named[..] {
        [word] => (word.range.clone(), OptionFlaw::Unsupported),
        _ => (0..options.text.len(), OptionFlaw::Refused),
    }
}

fn is_cpp(option: &str) -> bool {
    let name = option
        .strip_prefix("-cl-std=")
        .filter(|it| it.starts_with("CL"));
    name.and_then(Language::named).is_some_and(|it| it.is_cpp)
}

fn language(value: &str, compiler: &Compiler) -> Option<OptionFlaw> {
    let wanted = value.strip_prefix("CL").and_then(Version::parse);
    let offered = |wanted: Version| {
        Some(wanted) <= compiler.language || (wanted.major == 3 && Some(wanted) <= compiler.version)
    };
    (!wanted.is_some_and(offered)).then_some(OptionFlaw::Language {
        offered: compiler.language,
        newest: compiler
            .version
            .filter(|it| it.major >= 3 && Some(*it) > compiler.language),
    })
}

fn missing_include(
    options: &OptionText,
    log: &CompilerLog,
    compiler: &Compiler,
) -> Option<MarkedFlaw> {
    let first = log.errors.first();
    let error = first.filter(|it| it.text.contains("file not found"))?;
    let file = error.text.split('\'').nth(1)?;
    let is_angled = error.excerpt.iter().any(|line| line.text.contains('<'));
    let paths = options.values("-I");
    let quoted = paths.iter().find_map(|it| {
        const QUOTES: [char; 2] = ['"', '\''];
        let folder = it.text.strip_prefix(QUOTES)?.strip_suffix(QUOTES)?;
        let has_file = compiler.folder.join(folder).join(file).is_file();
        let (file, folder) = (file.into(), folder.into());
        has_file.then(|| (it.range.clone(), OptionFlaw::QuotesKept { file, folder }))
    });
    if quoted.is_some() {
        return quoted;
    }
    let is_absent = |it: &&Word| !compiler.folder.join(it.text.trim_matches('"')).is_dir();
    let absent: Vec<_> = paths.iter().filter(is_absent).collect();
    if is_angled && absent.is_empty() {
        return None;
    }
    let marked = absent.first().map_or(0..0, |it| it.range.clone());
    let flaw = OptionFlaw::NotIncluded {
        file: file.into(),
        folder: compiler.folder.display().to_string(),
        absent: absent.iter().map(|it| it.text.to_owned()).collect(),
    };
    Some((marked, flaw))
}

impl Rule for BuildOptions {
    fn class(&self) -> FaultClass {
        match self.flaw {
            OptionFlaw::Language { .. } => FaultClass::Forbidden,
            _ => FaultClass::Wrong,
        }
    }

    fn describe(&self) -> Diagnosis {
        let part = self.options.text.get(self.marked.clone()).unwrap_or("");
        let (message, remark, help) = match &self.flaw {
            OptionFlaw::SpaceInPath => (
                format!("is given an include path with a space in it: {part}"),
                "the driver splits this at the space",
                "put the path in double quotes; some drivers do not honour quotes, so a relative path or one without spaces is safer".into(),
            ),
            OptionFlaw::SpaceInMacro => (
                format!("is given a macro definition with a space in it: {part}"),
                "the driver splits this at the space",
                "write it without spaces, or put a #define in front of the source; a locale can put a space between the thousands of a number".into(),
            ),
            OptionFlaw::Stray => (format!("is given `{part}` among its options, which is not an option"), "options begin with `-`", "a macro needs -D before it and a folder -I; check that the string is terminated".into()),
            OptionFlaw::NoValue => (format!("is given the option {part} with nothing after it"), "its value is missing", "the variable that was to follow is likely empty".into()),
            OptionFlaw::Unknown => (format!("is given the option {part}, which this compiler does not know"), "not an option of OpenCL", match nearest(part, STANDARD) {
                Some(meant) => format!("did you mean {meant}?"),
                None => "leave it out, or pass it only to the vendor that it belongs to".into(),
            }),
            OptionFlaw::Language { offered, newest } => (
                format!("is given {part}, a version of OpenCL C that the device does not offer"),
                "not offered here",
                match (offered, newest) {
                    (None, _) => "the form is -cl-std=CL1.2".into(),
                    (Some(it), None) => format!("CL_DEVICE_OPENCL_C_VERSION is {it}: pass -cl-std=CL{it}, or leave the option out"),
                    (Some(it), Some(newest)) => format!("the device has OpenCL C {newest} and {it}: pass -cl-std=CL{newest} or -cl-std=CL{it}, or leave the option out"),
                },
            ),
            OptionFlaw::NoCpp => (
                format!("is given {part}, but the driver does not compile this version of C++ for OpenCL"),
                "not offered here",
                "compile the kernel to SPIR-V with clang and pass that to clCreateProgramWithIL, or use a driver that takes C++".into(),
            ),
            OptionFlaw::NotIncluded { file, folder, absent } => (
                match absent.is_empty() {
                    true => format!("cannot find the included file {file} in any folder that -I names"),
                    false => format!("cannot find the included file {file}: the -I folder {} does not exist", list(absent, "and")),
                },
                "no such folder",
                format!("name its folder with -I and an absolute path; a relative one counts from the working directory, {folder}"),
            ),
            OptionFlaw::QuotesKept { file, folder } => (
                format!("cannot find the included file {file}, though it is in {folder}: the driver likely keeps the quotes around that folder"),
                "the quotes become part of the path",
                match folder.contains(' ') {
                    true => "name the folder without quotes, by a link or a relative path that has no space".into(),
                    false => format!("pass -I{folder} without quotes; on PoCL, POCL_EXTRA_BUILD_FLAGS=-I{folder} does so for a program that you cannot change"),
                },
            ),
            OptionFlaw::Unsupported => (
                format!("is given the option {part}, which the driver's log objects to"),
                "refused here",
                "leave it out: it is an option of OpenCL, but not of every version, nor of both compiling and linking".into(),
            ),
            OptionFlaw::Refused => (format!("is given options that the driver refuses: {part}"), "one of these", "leave them out one by one to find it; options for compiling and for linking differ".into()),
        };
        let mut diagnosis = Diagnosis::new(message).help(help);
        // The specification allows double quotes there.
        if matches!(self.flaw, OptionFlaw::QuotesKept { .. }) && part.starts_with('"') {
            diagnosis.cause = Cause::Environment;
        }
        let excerpt = (!part.is_empty()).then(|| self.options.excerpt(self.marked.clone(), remark));
        self.log.show(diagnosis.excerpts(excerpt))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blamed(options: &str, log: &str, refused: bool) -> Option<String> {
        let compiler = Compiler {
            refused,
            language: Some(Version::new(1, 2)),
            version: Some(Version::new(3, 0)),
            ..Default::default()
        };
        let text = OptionText::parse(options.as_bytes());
        let fault = check(&text, &CompilerLog::new(log.into(), None), &compiler).err()?;
        Some(options[fault.marked].to_owned())
    }

    #[test]
    fn the_part_that_is_wrong_is_marked() {
        for (options, log, refused, marked) in [
            ("-w -I /my own/dir -g", "", true, "/my own/dir"),
            ("-DT=unsigned int -w", "", true, "T=unsigned int"),
            ("-cl-std=CL2.0", "", false, "-cl-std=CL2.0"),
            (
                "-cl-std=CLC++ -w",
                "Invalid build option: -cl-std=CLC++",
                true,
                "-cl-std=CLC++",
            ),
            ("-cl-std=CLC++ -O9", "unknown: -O9", true, "-O9"),
            ("-cl-nv-verbose -O9", "unknown: -O9", true, "-O9"),
        ] {
            assert_eq!(blamed(options, log, refused).unwrap(), marked);
        }
    }

    #[test]
    fn a_standard_option_is_blamed_if_the_log_names_it_alone() {
        let options = "-w -cl-strict-aliasing -g";
        let log = "Unrecognized build options: -cl-strict-aliasing";
        assert_eq!(blamed(options, log, true).unwrap(), "-cl-strict-aliasing");
        assert_eq!(blamed(options, options, true).unwrap(), options);
    }

    #[test]
    fn options_are_not_blamed_for_an_error_in_the_source() {
        let options = "-cl-nv-verbose -cl-std=CL3.0 -D N=4 -I \"a b\"";
        assert_eq!(blamed(options, "1:2:3: error: expected ';'", false), None);
        assert_eq!(blamed("-cl-std=CLC++2021", "undefined symbol", false), None);
    }
}
