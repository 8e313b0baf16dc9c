use crate::build::log::CompilerLog;
use crate::rules::prelude::*;
use crate::state::objects::SourceStrings;

page! {
    /// A build fails because the driver was handed more, less or other text than the kernel's source.
    ///
    /// Without `lengths`, each string must end in a zero byte, and `fread` adds none. With `lengths`,
    /// each must be the length of the text: not the size of its buffer or of its pointer.
    "source-text", [CL_BUILD_PROGRAM_FAILURE, CL_COMPILE_PROGRAM_FAILURE], ["clCreateProgramWithSource", "clBuildProgram", "clCompileProgram"],
    setup: "const char *source = \"kernel void nothing() {}\";",
    wrong: "size_t length = sizeof source;\nclBuildProgram(clCreateProgramWithSource(context, 1, &source, &length, NULL), 0, NULL, \"\", NULL, NULL);",
    right: "size_t length = strlen(source);\nclBuildProgram(clCreateProgramWithSource(context, 1, &source, &length, NULL), 0, NULL, \"\", NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceText {
    flaw: TextFlaw,
    created: Site,
    log: CompilerLog,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum TextFlaw {
    /// Bytes that are no text follow the last brace of a string.
    Debris {
        index: usize,
        length: usize,
        text_length: usize,
        measured: bool,
        start: Vec<u8>,
    },
    CutShort {
        index: usize,
        length: usize,
    },
    FileName(String),
    Empty,
    WideText,
    Binary,
}

pub fn check(source: &SourceStrings, log: &CompilerLog, created: Site) -> Result<(), SourceText> {
    fault_if_some(flaw(source, log), |flaw| {
        let log = log.clone();
        SourceText { flaw, created, log }
    })
}

fn flaw(source: &SourceStrings, log: &CompilerLog) -> Option<TextFlaw> {
    let text = source.text.trim_ascii();
    let is_file_name = |name: &&str| {
        let extension = name.rsplit_once('.').map(|it| it.1);
        !name.contains(['\n', '(', '#']) && matches!(extension, Some("cl" | "ocl" | "c" | "txt"))
    };
    if let Some(name) = str::from_utf8(text).ok().filter(is_file_name) {
        return Some(TextFlaw::FileName(name.into()));
    }
    match text {
        [] => return Some(TextFlaw::Empty),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [_, 0, _, 0, ..] => {
            return Some(TextFlaw::WideText);
        }
        [0x7f, b'E', b'L', b'F', ..] | [3, 2, 0x23, 7, ..] | [b'B', b'C', 0xc0, 0xde, ..] => {
            return Some(TextFlaw::Binary);
        }
        _ => {}
    }
    let first_error = log.errors.first().and_then(|error| error.source_line);
    let line_at = |offset: usize| source.text[..offset].split(|it| *it == b'\n').count() as u32;
    source.pieces.iter().enumerate().find_map(|(index, piece)| {
        let (bytes, measured) = (&source.text[piece.range.clone()], piece.measured);
        let length = bytes.len();
        // An error before the end of the text is an error of the text.
        let is_first_error =
            |offset| first_error.is_none_or(|line| line >= line_at(piece.range.start + offset));
        if let Some(text_length) = debris(bytes).filter(|at| is_first_error(*at)) {
            let start = bytes[text_length..].iter().take(8).copied().collect();
            return Some(TextFlaw::Debris {
                index,
                length,
                text_length,
                measured,
                start,
            });
        }
        let is_last = index + 1 == source.pieces.len();
        let is_cut = measured && is_last && piece.goes_on && !text.ends_with(b"}");
        (is_cut && is_first_error(length.saturating_sub(1)))
            .then_some(TextFlaw::CutShort { index, length })
    })
}

/// Where the text ends, if something follows it that is neither text nor in a comment.
fn debris(bytes: &[u8]) -> Option<usize> {
    let is_text = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    let first_odd =
        |from: usize| Some(from + bytes[from..].iter().position(|byte| !is_text(byte))?);
    let is_brace = |byte: &u8| *byte == b'}';
    let mut odd = first_odd(0)?;
    loop {
        let (before, rest) = bytes.split_at(odd);
        let closes_later = rest[0] != 0
            && (rest.iter().position(is_brace))
                .is_some_and(|it| str::from_utf8(&rest[..it]).is_ok());
        if let Some(brace) = before.iter().rposition(is_brace).filter(|_| !closes_later) {
            let between = &before[brace + 1..];
            if !between.windows(2).any(|it| it == b"//" || it == b"/*") {
                let end = odd - between.trim_ascii_start().len();
                return rest.iter().any(|byte| *byte != 0).then_some(end);
            }
        }
        odd = first_odd(odd + 1 + bytes[odd + 1..].iter().position(is_brace)?)?;
    }
}

impl Rule for SourceText {
    const CLASS: FaultClass = FaultClass::Wrong;

    fn describe(&self) -> Diagnosis {
        let (message, place, help) = match &self.flaw {
            TextFlaw::Debris { index, length, text_length, measured, start } => {
                let stray = format!("{} after its last line, beginning {}", counted((length - text_length) as u64, "stray byte"), start.escape_ascii());
                match measured {
                    false => (
                        format!("is given source that is likely not terminated: it has {stray}"),
                        format!("strings[{index}] has no length, so it is read up to the next zero byte: {length} bytes"),
                        format!("put a terminating NUL after the text, which ends at byte {text_length}, or pass its length in lengths"),
                    ),
                    true => (
                        format!("is given source whose length is likely too large: it has {stray}"),
                        format!("lengths[{index}] is {length}, but the text ends at byte {text_length}"),
                        "pass the number of bytes that were read, not the size of the buffer".into(),
                    ),
                }
            }
            TextFlaw::CutShort { index, length } => (
                format!("is given source that is cut off after {}", counted(*length as u64, "byte")),
                format!("lengths[{index}] is {length}, but the text goes on"),
                match length {
                    8 => "that is likely sizeof of the pointer: pass strlen(source), or NULL for lengths".into(),
                    _ => "pass the length of the whole text, or NULL for lengths".into(),
                },
            ),
            TextFlaw::FileName(name) => (
                format!("is given the file name {name} as its source"),
                "this call takes the text, not a path".into(),
                "read the file, and pass its contents".into(),
            ),
            TextFlaw::Empty => ("is given empty source".into(), "the strings hold no text".into(), FILE_NOT_READ.into()),
            TextFlaw::WideText => ("is given source in UTF-16".into(), "this text has two bytes to a character".into(), "save the kernel's file as UTF-8".into()),
            TextFlaw::Binary => ("is given a compiled binary as its source".into(), "this call takes text".into(), "use clCreateProgramWithBinary, or clCreateProgramWithIL for SPIR-V".into()),
        };
        self.log
            .show(Diagnosis::new(message).at(self.created, place).help(help))
    }
}

#[cfg(test)]
mod tests {
    use super::debris;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn stray_bytes_are_found_after_the_last_line() {
        assert_eq!(debris(b"void f() {}\n\xb7\xb7"), Some(12));
        assert_eq!(debris(b"// \xc3\xa9\nvoid f() {}U\x01"), Some(17));
        assert_eq!(debris(b"void f() {}\0old}"), Some(11));
    }

    #[test]
    fn other_scripts_and_closing_zeros_are_no_debris() {
        assert_eq!(debris("void f() {} // é".as_bytes()), None);
        assert_eq!(debris("void f() {}\nvoid g() { “x” }".as_bytes()), None);
        assert_eq!(debris(b"void f() {}\0\0"), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), ..Default::default() })]

        #[test]
        fn debris_begins_inside_the_string(bytes in prop::collection::vec(prop::sample::select(&b"a}/*\n\0\xb7"[..]), 0..20)) {
            prop_assert!(debris(&bytes).is_none_or(|end| end < bytes.len()));
        }
    }
}
