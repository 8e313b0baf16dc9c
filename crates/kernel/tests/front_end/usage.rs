//! What kernels do with their arguments, from real clang's output.

use crate::common::{front_end, translation};
use clwhy_api::Handle;
use clwhy_kernel::{Code, Error, FrontEnd};
use clwhy_launch::program::Translation;
use clwhy_launch::usage::Usage;
use clwhy_launch::{Launch, NdRange, Passed};

fn compile(front_end: &FrontEnd, translation: &Translation) -> Result<Code, Error> {
    clwhy_kernel::code(
        front_end,
        translation,
        &clwhy_kernel::survey(front_end, translation)?,
    )
}

const HELPERS: &str = "
typedef struct { float a; int b[3]; float4 c; } Body;
typedef struct { global float *p; } View;
float elsewhere(global float *p);
inline global float *at(global float *p, int i) { return p + i; }
static void put(View v, int i, float x) { v.p[i] = x; }
#define GET(p) p[i]
";

/// One kernel `kN` for each body, with two buffers and two numbers.
fn kernels(bodies: impl Iterator<Item = &'static str>) -> Code {
    let kernel = |(number, body)| {
        format!(
            "kernel void k{number}(global float *a, global float *b, int n, float f) {{ int i = get_global_id(0); {body} }}\n"
        )
    };
    let source = HELPERS.to_owned() + &bodies.enumerate().map(kernel).collect::<String>();
    compile(&front_end(), &translation(&source, "")).unwrap()
}

fn brief(usage: Option<Usage>) -> String {
    let Some(it) = usage else { return "?".into() };
    let marks = [
        (it.reads.is_some(), "r"),
        (it.writes.is_some(), "w"),
        (it.only_atomics, "!"),
    ];
    marks
        .iter()
        .filter(|(has, _)| *has)
        .map(|(_, mark)| *mark)
        .collect()
}

#[test]
fn a_pointer_is_followed_wherever_it_goes_or_given_up_on() {
    let cases = [
        ("", "", ""),
        ("b[i] = GET(a);", "r", "w"),
        ("if (a) b[i] += 1;", "", "rw"),
        ("*at(b, i) = *at(a, i);", "r", "w"),
        ("View v = {b}; put(v, i, a[i]);", "r", "w"),
        (
            "global int *p = (global int *)a + 1; while (n--) *p++ = 0;",
            "w",
            "",
        ),
        ("*(global float *)((size_t)a + 4) = 0;", "w", ""),
        ("vstore4(vload4(i, a), i, b);", "r", "w"),
        (
            "vstore_half(vload_half(i, (global half *)a), i, (global half *)b);",
            "r",
            "w",
        ),
        ("((global Body *)b)[i] = ((global Body *)a)[i];", "r", "w"),
        (
            "atomic_inc((global int *)a); atomic_inc((global int *)b); b[1] = 0;",
            "rw!",
            "rw",
        ),
        (
            "local float t[4]; event_t e = async_work_group_copy(t, a, 4, 0); async_work_group_copy(b, t, 4, e); wait_group_events(1, &e);",
            "r",
            "w",
        ),
        ("sincos(a[i], b + i);", "r", "w"),
        ("prefetch(a, 4); printf(\"%p;\", b);", "", ""),
        (
            "switch (n) { case 1: a[0] = 1; break; default: f = b[0]; }",
            "w",
            "r",
        ),
        ("elsewhere(a); b[0] = 0;", "?", "w"),
        ("*(global ulong *)b = (ulong)a;", "?", "w"),
        ("local View v; v.p = a; b[0] = 1;", "?", "w"),
        ("(n ? a : b)[i] = 0;", "?", "?"),
    ];
    let mut code = kernels(cases.iter().map(|it| it.0));
    for (number, (body, a, b)) in cases.into_iter().enumerate() {
        let found = [0, 1].map(|index| brief(code.usage(&format!("k{number}"), index, None)));
        assert_eq!(found, [a, b], "{body}");
    }
}

#[test]
fn an_input_is_what_the_launch_surely_reads_first_and_uses() {
    let buffer = || Passed::Object(Handle(1));
    let passed = [buffer(), buffer(), Passed::word(60), Passed::word(0)];
    let launch = Launch {
        range: NdRange {
            global: [64, 1, 1],
            local: Some([16, 1, 1]),
            ..NdRange::default()
        },
        arguments: passed.map(Into::into).into(),
        ..Launch::default()
    };
    // With the end of the highest input of `a` that is found.
    let cases = [
        ("b[i] = a[i];", Some(256)),
        ("if (i >= n) return; b[i] = sqrt(*at(a, i)) + 1;", Some(196)),
        (
            "float s = 0; for (int j = 0; j < n; j++) s += a[j]; b[i] = s;",
            Some(240),
        ),
        ("a[i] += b[i];", Some(256)),
        ("if (b[i] > 0) b[i] = 0; b[i] += a[i];", Some(256)),
        ("if (a[0] > 0) b[i] = 0;", Some(4)),
        ("b[i] = vload4(i, a).x;", Some(1024)),
        ("b[i] = ((global Body *)a)[1].b[2];", Some(48)),
        (
            "Body copy = ((global Body *)a)[0]; b[i] = copy.a;",
            Some(32),
        ),
        (
            "b[i] = a[get_group_id(0) * get_local_size(0) + get_local_id(0)];",
            Some(256),
        ),
        ("atomic_inc((global int *)a);", Some(4)),
        ("if (i == 0) return; a[i] += b[i];", Some(256)),
        (
            "global Body *all = (global Body *)a; Body it = all[1]; it.a += 1; all[1] = it;",
            Some(64),
        ),
        (
            "float s = 0; for (int j = 0; j < 1 << 20; j++) s += a[j & 1]; b[i] = s;",
            Some(8),
        ),
        (
            "float x = a[i]; for (int j = 0; j < 1 << 20; j++) f++; b[i] = n ? f : x;",
            None,
        ),
        (
            "global int *bits = (global int *)a; bits[i] ^= bits[i];",
            None,
        ),
        ("a[i] = 1; b[i] = a[i];", None),
        ("if (n != 60) b[i] = a[i];", None),
        ("for (int j = 60; j < n; j++) b[j] = a[j];", None),
        ("if (b[i] > 0) b[i] = a[i];", None),
        ("if (b[i] > 0) return; b[i] = a[i];", None),
        ("if (b[i] > 0) n = 0; if (n) b[i] = a[i];", None),
        ("if (b[i] > 0) a[i] = 0; b[i] = a[i];", None),
        ("float old = a[i]; a[i] = f == 0 ? b[i] : old;", None),
        ("a[i] = b[i] + f * a[i];", None),
        (
            "global float4 *v = (global float4 *)a; v[i] = 1 + f * v[i];",
            None,
        ),
        ("((global float4 *)a)[i].x = 1;", None),
        ("((global float4 *)a)[i].yz = 1;", None),
        (
            "global Body *all = (global Body *)a; Body it = all[i]; it.a = 1; all[i] = it;",
            None,
        ),
        (
            "if (i % 16 == 5) a[i / 16] = 0; barrier(CLK_GLOBAL_MEM_FENCE); b[i] = a[i / 16];",
            None,
        ),
        ("atomic_xchg(a, 1.0f);", None),
        ("b[i] = select(a[i], 0.0f, n);", None),
    ];
    let mut code = kernels(cases.iter().map(|it| it.0));
    for (number, (body, end)) in cases.into_iter().enumerate() {
        let usage = code
            .usage(&format!("k{number}"), 0, Some(&launch))
            .expect(body);
        let ends = usage
            .inputs
            .iter()
            .map(|it| it.bytes.map_or(0, |(offset, size)| offset + size));
        assert_eq!(ends.max(), end, "{body}");
    }
}

#[test]
fn an_access_has_the_line_of_the_source_as_it_was_passed() {
    let source = "#include \"get.h\"\r\n#line 90\r\nkernel void k(read_only image2d_t in, write_only image2d_t out) {\r\n  float4 pixel = get(in);\r\n  write_imagef(out, (int2)0, pixel);\r\n}";
    let header =
        b"\n\n\n\n\n\nfloat4 get(read_only image2d_t in) { return read_imagef(in, (int2)0); }";
    for options in ["", "-cl-std=CL2.0", "-cl-std=CL3.0"] {
        let headers = vec![("get.h".into(), header.to_vec())];
        let mut code = compile(
            &front_end(),
            &Translation {
                headers,
                ..translation(source, options)
            },
        )
        .unwrap();
        let read = code.usage("k", 0, None).unwrap().reads.unwrap();
        assert_eq!(
            (read.line, &*read.text),
            (Some(4), "  float4 pixel = get(in);")
        );
        assert_eq!(
            code.usage("k", 1, None).unwrap().writes.unwrap().line,
            Some(5)
        );
    }
}

#[test]
fn code_that_a_vendor_or_the_environment_may_change_is_not_judged() {
    let source =
        |test| format!("kernel void k(global int *a) {{\n#ifdef {test}\na[0] = 1;\n#endif\n}}");
    let is_judged = |test, outside: &str| {
        let outside_options = outside.into();
        compile(
            &front_end(),
            &Translation {
                outside_options,
                ..translation(&source(test), "")
            },
        )
        .is_ok()
    };
    assert!(is_judged("FILL", "-g -DOTHER"));
    assert!(!is_judged("FILL", "-DFILL"));
    assert!(!is_judged("__NV_CL_C_VERSION", ""));
}

#[test]
fn a_second_reading_comes_from_the_cache_and_a_damaged_entry_is_made_anew() {
    let folder = tempfile::tempdir().unwrap();
    let cached = || front_end().with_cache(Some(folder.path().into()));
    let program = translation("kernel void k(global int *a) { a[0] = 1; }", "");
    let without_clang = cached();
    without_clang.stop();
    assert!(matches!(
        compile(&without_clang, &program),
        Err(Error::Stopped)
    ));
    compile(&cached(), &program).unwrap();
    assert_eq!(
        brief(
            compile(&without_clang, &program)
                .unwrap()
                .usage("k", 0, None)
        ),
        "w"
    );
    for entry in folder.path().read_dir().unwrap() {
        std::fs::write(entry.unwrap().path(), "{").unwrap();
    }
    assert_eq!(
        brief(compile(&cached(), &program).unwrap().usage("k", 0, None)),
        "w"
    );
}
