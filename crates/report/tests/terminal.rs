use anstream::adapter::strip_str;
use clwhy_api::Status;
use clwhy_report::terminal::Renderer;
use clwhy_report::{Excerpt, Finding, Frame, Mark, Related, Report, Severity, plain};
use insta::assert_snapshot;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::fs::{self, File};
use std::time::SystemTime;
use tempfile::TempDir;

struct Sources(TempDir);

impl Sources {
    fn new(main: impl AsRef<[u8]>) -> Self {
        let sources = Self(TempDir::new().unwrap());
        fs::write(sources.path("main.c"), main).unwrap();
        sources
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    fn frame(&self, function: &str, file: &str, line: u32) -> Frame {
        Frame {
            function: Some(function.into()),
            file: Some(self.path(file)),
            line: Some(line),
            ..Frame::default()
        }
    }

    fn finding(&self, line: u32) -> Finding {
        Finding {
            rule: "rule".into(),
            call: Some("clFinish".into()),
            message: "fails".into(),
            notes: vec!["why".into()],
            label: Some("why".into()),
            stack: vec![self.frame("main", "main.c", line)],
            ..Finding::default()
        }
    }

    fn render_at(&self, width: usize, finding: &Finding) -> String {
        let renderer = Renderer::new(width).relative_to(self.0.path());
        strip_str(&renderer.finding(finding)).to_string()
    }

    fn render(&self, finding: &Finding) -> String {
        self.render_at(usize::MAX, finding)
    }
}

fn stored() -> Report {
    Report::from_json(include_bytes!("fixtures/version-1.json")).unwrap()
}

fn renderer() -> Renderer {
    Renderer::new(100).relative_to("/gone")
}

fn summary(report: &Report) -> String {
    strip_str(&renderer().summary(report)).to_string()
}

#[test]
fn a_finding_is_shown_on_its_source_with_its_related_places() {
    let sources = Sources::new(
        "void read_back(cl_mem buffer) {
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    log_step();
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, head, tail,
                              result, 0, NULL, NULL));
}
",
    );
    fs::write(
        sources.path("pool.c"),
        "\treturn clCreateBuffer(context, 0, size, NULL, NULL);",
    )
    .unwrap();
    let related = |message: &str, call: &str, stack| Related {
        message: message.into(),
        call: Some(call.into()),
        stack,
    };
    let in_main = |line| sources.frame("main", "app.c", line);
    let finding = Finding {
        rule: "buffer-range".into(),
        call: Some("clEnqueueReadBuffer".into()),
        status: Some(Status(-30)),
        message: "reads bytes 24..40 of a buffer of 16 bytes".into(),
        help: Some("offset counts from the start of this buffer".into()),
        stack: vec![sources.frame("read_back", "main.c", 4), in_main(30)],
        related: vec![
            related(
                "created here, with 16 bytes",
                "clCreateBuffer",
                vec![sources.frame("take", "pool.c", 1), in_main(22)],
            ),
            related(
                "on this queue",
                "clCreateCommandQueue",
                vec![sources.frame("read_back", "main.c", 2), in_main(30)],
            ),
            related(
                "last written here",
                "clEnqueueWriteBuffer",
                vec![in_main(25)],
            ),
        ],
        ..sources.finding(4)
    };
    assert_snapshot!(sources.render(&finding));
}

#[test]
fn a_report_whose_sources_are_gone_still_says_everything() {
    assert_snapshot!(strip_str(&renderer().report(&stored(), true)).to_string());
}

#[test]
fn the_underline_finds_the_callee_wherever_the_column_points() {
    for (line, pointed_at, underlined) in [
        ("CHECK(my_clFinish(q), clFinish(q));", "CHECK", "clFinish"),
        ("CHECK(wait(q));", "CHECK", "CHECK"),
        ("queue.finish();", "(", "finish"),
        ("queue.finish();", "finish", "finish"),
        ("cl::copy<It<int>>(a, b);", "(", "cl::copy"),
        ("cl::Buffer input(f(x), 1) ;", ") ", "input"),
        ("let b = Buffer::<f32>::create(n);", "Buffer", "Buffer"),
        ("  total = a + b;", "+", "total = a + b;"),
    ] {
        let sources = Sources::new(line);
        let mut finding = sources.finding(1);
        finding.stack[0].column = line.find(pointed_at).map(|at| at as u32 + 1);
        let text = sources.render(&finding);
        let marks = text.lines().find(|row| row.contains('^')).unwrap();
        let marks = &marks["1 | ".len()..];
        let span = marks.find('^').unwrap()..=marks.rfind('^').unwrap();
        assert_eq!(&line[span], underlined, "{text}");
    }
}

#[test]
fn a_script_s_line_is_underlined_at_the_wrapper_that_it_calls() {
    let sources = Sources::new("done = cl.enqueue_copy(queue, out, buffer)");
    let mut finding = sources.finding(1);
    finding.through = vec![sources.frame("enqueue_copy", "pyopencl/__init__.py", 9)];
    assert!(
        sources
            .render(&finding)
            .contains("|           ^^^^^^^^^^^^ why")
    );
}

#[test]
fn a_constructor_placed_at_its_last_line_is_underlined_at_its_first() {
    let sources = Sources::new("cl::Buffer input(context,\n    sizeof(x));");
    let mut finding = sources.finding(2);
    finding.stack[0].column = Some(14);
    finding.through = vec![sources.frame("cl::Buffer::Buffer", "opencl.hpp", 9)];
    let text = sources.render(&finding);
    let lines = "1 | cl::Buffer input(context,\n  |     ^^^^^^ why\n2 |     sizeof(x));";
    assert!(text.contains(lines), "{text}");
}

#[test]
fn source_reads_the_same_however_it_was_saved() {
    let render = |source: &[u8]| {
        let sources = Sources::new(source);
        sources.render(&sources.finding(2))
    };
    let clean = render(b"// cafe\nclFinish(q);\n");
    assert!(
        clean.contains("2 | clFinish(q);\n  | ^^^^^^^^ why\n"),
        "{clean}"
    );
    assert_eq!(render(b"\xef\xbb\xbf// caf\xe9\r\nclFinish(q);\r\n"), clean);
    assert!(render(b"\n\tclFinish(q);").contains("2 |     clFinish(q);\n  |     ^^^^^^^^ why"));
}

#[test]
fn a_line_that_cannot_be_read_leaves_the_place_and_the_label() {
    let sources = Sources::new("int x;\n\n");
    File::create(sources.path("huge.c"))
        .unwrap()
        .set_len(1 << 30)
        .unwrap();
    for (file, line) in [
        ("main.c", 2),
        ("main.c", 9),
        ("gone.c", 1),
        ("huge.c", 1),
        ("/dev/zero", 1),
    ] {
        let mut finding = sources.finding(1);
        finding.stack = vec![sources.frame("main", file, line)];
        assert_eq!(
            sources.render(&finding),
            format!("error[rule]: clFinish fails\n--> {file}:{line}\n = note: why\n\n")
        );
    }
}

#[test]
fn a_file_edited_since_the_build_is_mentioned_only_if_the_call_is_not_there() {
    let sources = Sources::new("clFinish(q);\nint added;");
    let program = File::create(sources.path("app")).unwrap();
    program.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    let is_mentioned = |line| {
        let mut finding = sources.finding(line);
        finding.stack[0].module = Some(sources.path("app"));
        sources
            .render(&finding)
            .contains("main.c is newer than app")
    };
    assert!(!is_mentioned(1));
    assert!(is_mentioned(2));
}

#[test]
fn long_lines_are_cut_around_the_call_for_a_terminal_and_vast_ones_always() {
    let longest_row = |width, padding| {
        let sources = Sources::new(format!("{0} clFinish(q); {0}", "x;".repeat(padding)));
        let text = sources.render_at(width, &sources.finding(1));
        assert!(text.contains("clFinish(q);"), "{text}");
        text.lines().map(str::len).max().unwrap()
    };
    assert!(longest_row(80, 100) <= 80);
    assert_eq!(
        longest_row(usize::MAX, 100),
        "1 |  clFinish(q); ".len() + 400
    );
    assert!(longest_row(usize::MAX, 100_000) <= 1000);
}

#[test]
fn a_long_build_log_is_shown_from_its_first_error() {
    let log = "warning: w\n".repeat(100) + "error: this\n" + &"note: n\n".repeat(100);
    let finding = Finding {
        build_log: Some(log),
        ..Finding::default()
    };
    let text = renderer().finding(&finding);
    assert!(text.contains("lines 101 to 130 of 201") && text.contains("error: this"));
}

#[test]
fn a_clean_run_is_one_line_and_a_run_without_calls_is_not_clean() {
    assert_eq!(
        summary(&Report::new(14, vec![])),
        "clwhy: 14 OpenCL calls, no errors\n"
    );
    assert_eq!(
        summary(&Report::new(0, vec![])),
        "clwhy: no OpenCL calls were seen\n"
    );
    let note = Finding {
        severity: Severity::Note,
        count: 5,
        ..Finding::default()
    };
    assert_eq!(
        summary(&Report::new(1, vec![note])),
        "clwhy: 1 OpenCL call, no errors, 1 note (--notes shows it)\n"
    );
}

#[test]
fn a_live_run_tells_of_followers_at_once_and_of_counts_at_the_end() {
    let report = stored();
    let finding = &report.findings[0];
    let follower = renderer().follower(finding, &finding.followers[0]);
    let summary = renderer().notes_shown(true).summary(&report);
    assert_snapshot!(strip_str(&(follower + &summary)).to_string());
}

#[test]
fn plain_text_shows_what_a_terminal_would_obey() {
    assert_eq!(plain("größe 図 \"a\\b\""), "größe 図 \"a\\b\"");
    assert_eq!(
        plain("\x1b[2J\r\n\u{9b}\u{202e}"),
        r"\u{1b}[2J\r\n\u{9b}\u{202e}"
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn no_text_or_position_breaks_the_rendering_or_reaches_the_terminal(
        text in "([a(<>) \t\r\né図\u{301}\u{200d}\u{202e}\u{9b}\0]|\x1b]|clFinish| {30}){0,120}",
        line in prop_oneof![0..3u32, Just(u32::MAX)],
        start in prop_oneof![9 => 0..200usize, 1 => Just(usize::MAX)],
        end in 0..200usize,
        width in 0..120usize,
    ) {
        let sources = Sources::new(&text);
        let mut finding = sources.finding(line);
        finding.stack[0].column = Some(start as u32);
        finding.stack.push(sources.frame(&text, &text, line));
        finding.through = finding.stack.clone();
        finding.related = vec![Related { message: text.clone(), call: Some(text.clone()), stack: finding.stack.clone() }];
        let mark = Mark { start, end, message: text.clone() };
        finding.excerpts = vec![Excerpt { origin: text.clone(), line, text: text.clone(), mark }];
        finding.notes.push(text.clone());
        (finding.rule, finding.message) = (text.clone(), text.clone());
        (finding.help, finding.build_log) = (Some(text.clone()), Some(text));
        let shown = Renderer::new(width).finding(&finding).replace("\x1b[", "");
        prop_assert!(shown.lines().all(|row| plain(row) == row), "{shown:?}");
    }
}
