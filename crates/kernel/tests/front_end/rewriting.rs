//! What the rewriter declines or leaves unchecked. The tests of `clwhy run` run its instrumented
//! kernels.

use crate::common::{front_end, translation};
use clwhy_kernel::Error;
use clwhy_launch::instrumented::{
    Effects, InstrumentedProgram, MacroAnswer, RewriteRequest, Rewritten, WhyUnchecked,
};

/// For a driver that defines no macros of its own.
pub fn instrument(source: &str, options: &str) -> Result<InstrumentedProgram, Error> {
    let mut request = RewriteRequest {
        units: vec![translation(source, options)],
        ..RewriteRequest::default()
    };
    loop {
        match clwhy_kernel::instrument(&front_end(), &request)? {
            Rewritten::Done(instrumented) => return Ok(instrumented),
            Rewritten::Questions(questions) => {
                request
                    .answers
                    .extend(questions.into_iter().map(|question| MacroAnswer {
                        question,
                        kernel_names: "m".into(),
                    }))
            }
        }
    }
}

#[test]
fn source_that_cannot_be_rewritten_faithfully_is_declined_with_the_reason() {
    let deep = format!(
        "kernel void k(global int *p) {{ *p = 1{}; }}",
        " + *p".repeat(2100)
    );
    let cases = [
        (
            "kernel void k(void) { vendor_magic x; }",
            "",
            "errors in the source",
        ),
        (
            "global int count; kernel void k(void) { count++; }",
            "-cl-std=CL2.0",
            "global memory",
        ),
        (&deep, "", "clang's output is larger"),
    ];
    for (source, options, reason) in cases {
        let error = instrument(source, options).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn a_function_that_no_kernel_calls_is_not_read() {
    let source = "void unused(void) { vendor_magic x; }
        int inner(global int *p) { return *p; }
        int outer(global int *p) { return inner(p); }
        kernel void k(global int *p);
        void k(global int *p) { p[1] = outer(p); }";
    let instrumented = instrument(source, "").unwrap();
    let functions: Vec<_> = instrumented.sites.iter().map(|it| &it.function).collect();
    assert_eq!(functions, ["inner", "k"]);
}

#[test]
fn what_is_not_checked_is_counted_with_its_reason() {
    let source = "
        kernel void made(ulong address) { *(global int *)address = 0; }
        kernel void tiled(global int *p) { local int tile[4]; *p = *tile; }
        kernel void calls(global int *p) { tiled(p); }
        kernel void jumps(int n) { back: barrier(0); if (get_local_id(0) < n--) goto back; }";
    let kernels = instrument(source, "").unwrap().kernels;
    let gaps: Vec<_> = kernels.iter().flat_map(|it| it.unchecked.clone()).collect();
    let expected = [
        WhyUnchecked::UnknownPointer,
        WhyUnchecked::CalledKernel,
        WhyUnchecked::TangledBarrier,
    ];
    assert_eq!(gaps, expected.map(|gap| (gap, 1)));
}

#[test]
fn an_error_is_placed_at_the_line_that_the_user_wrote() {
    let source = "#define ODD magic\n\n// A comment.\nkernel void k(void) {\n\n ODD x; }";
    let Err(Error::Refused(log)) = instrument(source, "") else {
        panic!("it was not refused");
    };
    assert!(log.starts_with("line 6: error:"), "{log}");
}

/// PoCL 3 has neither generic pointers nor blocks, so clang judges these.
#[test]
fn instrumented_opencl_c_2_is_valid_too() {
    let source = "
        int *middle(int *p) { return p + 2; }
        kernel void k(global int *p, local int *q) {
            int (^twice)(int) = ^(int x) { return 2 * x; };
            to_global(middle(p))[3] = twice(*middle(q)) + work_group_reduce_add(1);
            atomic_fetch_add((atomic_int *)p, 1);
        }";
    let rewritten = instrument(source, "-cl-std=CL2.0").unwrap();
    assert_eq!(rewritten.sites.len(), 3);
    instrument(
        &rewritten.variant(0, &Default::default())[0].text,
        "-cl-std=CL2.0",
    )
    .unwrap();
}

#[test]
fn line_directives_steer_the_macros_and_not_the_places() {
    let source = "#define START 500
        kernel void k(global int *p) {
        #line 100 \"made.cl\"
            p[__LINE__] = sizeof __FILE__;
        #if 0
        #line 7
        #endif
        #line START
            p[__LINE__] = 0; }";
    let instrumented = instrument(source, "").unwrap();
    let sites: Vec<_> = instrumented
        .sites
        .iter()
        .map(|it| (&it.text[..], it.place.line))
        .collect();
    assert_eq!(sites, [("p[100]", 4), ("p[500]", 9)]);
    assert!(instrumented.units[0].text.contains("sizeof \"made.cl\""));
}

#[test]
fn effects_that_copies_of_the_arguments_would_not_hold_are_known() {
    let source = "
        kernel void plain(global int *p) { p[*p] = 0; }
        kernel void prints(global int *p) { printf(\"%d\", *p); }
        kernel void pipes(write_only pipe int out, global int *p) { write_pipe(out, p); }";
    let kernels = instrument(source, "-cl-std=CL2.0").unwrap().kernels;
    let effects: Vec<_> = kernels.iter().map(|it| it.effects).collect();
    assert_eq!(
        effects,
        [Effects::OnArguments, Effects::Prints, Effects::Uncontained]
    );
}
