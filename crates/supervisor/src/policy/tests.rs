use super::*;
use clwhy_report::Frame;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::path::Path;

/// Users keep files like this one. Never change it: add another for a new version.
const VERSION_1: &str = include_str!("../../tests/fixtures/clwhy-1.toml");

fn policy(text: &str) -> anyhow::Result<Policy> {
    let text = file::read_text(text.as_bytes())?;
    let settings = file::parse(&text, Path::new("ci/clwhy.toml"))?;
    Ok(Policy::new(settings, "/build/app".into()))
}

fn refusal(text: &str) -> String {
    format!("{:#}", policy(text).err().expect("it was accepted"))
}

fn frame(function: &str, file: &str, module: &str) -> Frame {
    Frame {
        function: Some(function.into()),
        file: Some(file.into()),
        module: Some(module.into()),
        ..Frame::default()
    }
}

fn finding(rule: &str, severity: Severity) -> Finding {
    Finding {
        rule: rule.into(),
        severity,
        call: Some("clEnqueueReadBuffer".into()),
        through: vec![frame(
            "blas::copy",
            "/usr/src/blas.cc",
            "/lib/libblas.so.1.2",
        )],
        stack: vec![
            frame("solve", "/build/app/src/math/solve.c", "/build/app/app"),
            frame("main", "/build/app/src/main.c", "/build/app/app"),
        ],
        ..Finding::default()
    }
}

/// The severity that is shown, or what hides the finding.
fn outcome(text: &str, finding: &Finding) -> Result<Severity, String> {
    let judged = policy(text).unwrap().judge(0, finding);
    judged.map(|it| it.severity).map_err(|it| it.by)
}

#[test]
fn a_file_of_version_1_keeps_its_meaning_however_it_is_saved() {
    let saved = format!("\u{feff}{}", VERSION_1.replace('\n', "\r\n"));
    let by = |line| Err(format!("clwhy.toml:{line}"));
    let in_kernel = Finding {
        kernel: Some(clwhy_report::KernelPlace {
            name: Some("legacy_blur".into()),
            ..Default::default()
        }),
        ..finding("build-failed", Severity::Error)
    };
    for text in [VERSION_1, &saved] {
        for (finding, expected) in [
            (finding("query-name", Severity::Error), by(3)),
            (
                finding("map-overlap", Severity::Error),
                Ok(Severity::Warning),
            ),
            (finding("zero-size", Severity::Warning), Ok(Severity::Error)),
            (finding("zero-size", Severity::Note), Ok(Severity::Note)),
            (finding("image-size", Severity::Error), by(7)),
            (finding("rect-range", Severity::Error), by(12)),
            (in_kernel.clone(), by(19)),
            (finding("buffer-range", Severity::Error), by(22)),
        ] {
            assert_eq!(outcome(text, &finding), expected, "{}", finding.rule);
        }
    }
}

#[test]
fn a_pattern_matches_the_line_and_its_wrappers_but_not_its_callers() {
    let hides = |flag: &str| {
        let mut suppression = Suppression::from_flag(flag, String::new()).unwrap();
        let finding = finding("buffer-range", Severity::Error);
        suppression.take(&finding, "", Path::new("/build/app"))
    };
    for flag in [
        "library=libblas",
        "library=libblas.so",
        "library=/lib/*blas*",
        "function=blas::*",
        "function={fit,solve},rule=Buffer_Range",
        "file=solve.c",
        "file=./src/math/",
        "file=src/**/*.c",
        "file=/build/app/src",
        "caller=main",
        "call=clEnqueue*",
    ] {
        assert!(hides(flag), "{flag}");
    }
    for flag in [
        "library=libbla",
        "function=main",
        "function=solve,rule=image-*",
        "file=main.c",
        "file=olve.c",
        "file=src/*.c",
        "file=build",
        "kernel=*",
    ] {
        assert!(!hides(flag), "{flag}");
    }
}

#[test]
fn a_path_of_windows_matches_in_any_case_and_with_either_slash() {
    let finding = Finding {
        stack: vec![frame(
            "solve",
            r"C:\Build\É\src\Solve.c",
            r"C:\Libs\BLAS.DLL",
        )],
        ..Finding::default()
    };
    let hides = |flag: &str| {
        let mut suppression = Suppression::from_flag(flag, String::new()).unwrap();
        suppression.take(&finding, "", Path::new(r"C:\build\é"))
    };
    for flag in [
        "library=blas",
        "library=Blas.dll",
        r"library=c:\libs",
        "file=src/solve.c",
        r"file=.\SRC\*.c",
        "file=C:/build/é/src",
    ] {
        assert!(hides(flag), "{flag}");
    }
    for flag in ["library=bla", "file=build", r"file=D:\build"] {
        assert!(!hides(flag), "{flag}");
    }
}

#[test]
fn only_its_own_name_hides_that_nothing_was_checked() {
    let unchecked = finding("no-calls", Severity::Warning);
    for text in ["allow = 'warnings'", "[[suppress]]\nrule = '*'"] {
        let text = format!("version = 1\n{text}");
        assert_eq!(outcome(&text, &unchecked), Ok(Severity::Warning));
    }
    assert!(outcome("version = 1\nallow = 'no-calls'", &unchecked).is_err());
}

#[test]
fn a_mistake_is_refused_with_its_line_and_the_nearest_name() {
    for (line, expected) in [
        (
            "alow = []",
            ":2: \"alow\" is not a key of the file; did you mean allow?",
        ),
        (
            "deny = [\n'bufer-range']",
            ":3: \"bufer-range\" is not a rule; did you mean buffer-range?",
        ),
        ("deny = ['warning']", "did you mean warnings?"),
        ("deny = [3]", ":2: expected a rule's name"),
        (
            "allow = 'crash'\ndeny = 'crash'",
            ":3: crash is given another level by clwhy.toml:2",
        ),
        (
            "[[supress]]",
            ":2: \"supress\" is not a key of the file; did you mean suppress?",
        ),
        (
            "[[suppress]]\nFunction = 'f'",
            ":3: \"Function\" is not a key of a suppression; did you mean function?",
        ),
        ("[[suppress]]\ncall = 'clFinnish'", "did you mean clFinish?"),
        ("[[suppress]]\nfile = 'a[b'", ":3: \"a[b\" is not a pattern"),
        ("[[suppress]]\nfile = 'a'\nlimit = 0", ":4: a limit is"),
        (
            "[[suppress]]\nfile = 'a'\ndeny = []",
            ":4: `deny` belongs above",
        ),
        (
            "[[suppress]]\nreason = 'why'",
            ":2: this suppression would hide every finding",
        ),
        ("\ndeny = [crash]", ":3: it is not TOML"),
    ] {
        let refusal = refusal(&format!("version = 1\n{line}"));
        assert!(
            refusal.starts_with("ci/clwhy.toml:") && refusal.contains(expected),
            "{refusal}"
        );
    }
    assert!(refusal("deny = []").contains("`version = 1`"));
    assert!(refusal("later = 1\nversion = 2").contains("update clwhy"));
}

#[test]
fn input_past_a_limit_is_refused() {
    let endless = file::read_text(std::io::repeat(b' ')).unwrap_err();
    assert!(endless.to_string().contains("4194304 bytes"));
    let nested = format!("version = 1\ndeny = {}", "[".repeat(100_000));
    assert!(refusal(&nested).contains(":2: it is not TOML"));
    for pattern in ["a".repeat(5000), "{".repeat(2000) + &"}".repeat(2000)] {
        let refusal = refusal(&format!("version = 1\n[[suppress]]\nfile = '{pattern}'"));
        assert!(refusal.contains(":3: ") && refusal.contains("pattern"));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(3), ..Default::default() })]

    #[test]
    fn generated_suppressions_hide_their_findings_and_no_more_whatever_the_names(
        names in prop::collection::vec("[ab*?{}\\[\\]\\\\'\", .#\n\u{1b}é]{0,6}", 3),
        copies in 1..3usize,
    ) {
        let finding = Finding {
            message: names[0].clone(),
            stack: vec![frame(&names[1], &format!("/src/{}.c", names[2]), "/app")],
            ..finding("buffer-range", Severity::Error)
        };
        let report = |count| Report::new(1, vec![finding.clone(); count]);
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(file::NAME);
        let first = Policy::default().apply(report(copies));
        prop_assert_eq!(baseline::extend(&path, &first).unwrap(), 1);
        prop_assert_eq!(baseline::extend(&path, &first).unwrap(), 0);
        let text = std::fs::read_to_string(path).unwrap();
        let later = policy(&text).unwrap().apply(report(copies + 1));
        prop_assert_eq!((later.suppressed.len(), later.findings.len()), (copies, 1));
    }

    #[test]
    fn a_damaged_file_is_read_or_refused_in_printable_words(
        at in 0..VERSION_1.len(),
        text in "[\\[\\]=\"'.a\n\u{1b}]{1,3}",
    ) {
        let mut damaged = VERSION_1.to_owned();
        damaged.replace_range(at..=at, &text);
        if let Err(error) = policy(&damaged) {
            let words = format!("{error:#}");
            prop_assert!(words.starts_with("ci/clwhy.toml:"), "{words}");
            prop_assert_eq!(clwhy_report::plain(&words), &*words);
        }
    }
}
