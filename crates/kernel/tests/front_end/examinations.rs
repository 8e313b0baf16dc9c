//! What a kernel's source tells of a launch's speed.

use crate::common::{front_end, translation};
use clwhy_launch::experiment::{Examination, SourceChange};
use clwhy_launch::{KernelArgument, Launch, MemoryView, NdRange, Passed};

/// In 16 x 8 groups of 8 x 4, with two buffers of 65536 floats.
fn examine(body: &str) -> Examination {
    let source = format!(
        "kernel void k(global float *a, global float *b) {{\nint x = get_global_id(0), y = get_global_id(1);\n{body}\n}}"
    );
    let buffer = |handle| KernelArgument {
        memory: Some(MemoryView {
            size: 4 << 16,
            ..MemoryView::default()
        }),
        ..Passed::Object(clwhy_api::Handle(handle)).into()
    };
    let launch = Launch {
        kernel: "k".into(),
        range: NdRange {
            dimensions: 2,
            offset: [0; 3],
            global: [128, 32, 1],
            local: Some([8, 4, 1]),
        },
        arguments: vec![buffer(1), buffer(2)],
        ..Launch::default()
    };
    clwhy_kernel::examine(&front_end(), &translation(&source, ""), &launch).unwrap()
}

fn changes(body: &str) -> Vec<String> {
    let name = |change: &SourceChange| match change {
        SourceChange::FloatLiterals { count, .. } => format!("{count} literals"),
        SourceChange::SwappedDimensions(it) => format!("swap for {} by {}", it.parameter, it.step),
        SourceChange::Interleaved(it, _) => format!("transpose {} by {}", it.parameter, it.step),
        SourceChange::ShrunkArray { name, bytes } => format!("shrink {name} of {bytes}"),
    };
    examine(body)
        .experiments
        .iter()
        .map(|it| name(&it.change))
        .collect()
}

#[test]
fn each_byte_counts_once_each_way_and_an_index_from_memory_leaves_it_unknown() {
    for (body, floats) in [
        ("b[y * 128 + x] = a[y * 128 + x];", Some(2 * 4096)),
        ("b[y * 128 + x] += a[x];", Some(2 * 4096 + 128)),
        ("b[y * 1024 + x] = 0;", Some(4096)),
        ("if (y == 0 && x < 100) b[x] = a[x] + a[x + 1];", Some(201)),
        ("b[x] = a[(int)a[x]];", None),
    ] {
        assert_eq!(examine(body).moved_bytes, floats.map(|it| 4 * it), "{body}");
    }
}

#[test]
fn a_stride_suggests_a_swap_where_the_other_dimension_is_dense() {
    assert_eq!(
        changes("b[x * 32 + y] = 0;"),
        ["swap for b by 128", "transpose b by 128"]
    );
    assert_eq!(
        changes("for (int j = 0; j < 16; j++) b[x] += a[(y * 128 + x) * 16 + j];"),
        ["transpose a by 64"]
    );
    assert_eq!(
        changes("b[x] = a[x % 64 * 64 + x / 64];"),
        ["transpose a by 256"]
    );
    assert_eq!(
        changes("b[y * 128 + x] = a[y * 128 + x + 1] + a[y];"),
        [""; 0]
    );
}

#[test]
fn a_double_is_an_accident_only_where_it_computes_and_is_never_named() {
    assert_eq!(changes("b[x] = a[x] * 0.5 + 1e3;"), ["2 literals"]);
    assert_eq!(
        changes("float half_of = 0.5; b[x] = a[x] * half_of;"),
        [""; 0]
    );
    assert_eq!(changes("double sum = a[x] * 0.1; b[x] = sum;"), [""; 0]);
}

#[test]
fn an_array_is_shrunk_unless_its_values_decide_how_long_a_loop_runs() {
    let filled = "float kept[64]; for (int j = 0; j < 64; j++) kept[j] = a[j];";
    let summed = format!("{filled} b[x] = kept[y + 1];");
    assert_eq!(changes(&summed), ["shrink kept of 256"]);
    assert!(
        examine(&summed).experiments[0]
            .source
            .text
            .contains("kept[(y + 1) & 1]")
    );
    assert_eq!(
        changes(&format!("{filled} while (kept[y] > 0) y++; b[x] = y;")),
        [""; 0]
    );
}

#[test]
fn it_tells_which_arguments_are_only_read_and_whether_groups_matter() {
    let plain = examine("b[x] = a[x];");
    assert_eq!((plain.unwritten, plain.knows_groups), (vec![0], false));
    let grouped = examine("global float *it = a; it[get_local_id(0)] = b[x];");
    assert_eq!((grouped.unwritten, grouped.knows_groups), (vec![1], true));
}
