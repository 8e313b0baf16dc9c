//! Sources in which neighbouring work-items use neighbouring memory.

use super::{Subject, around};
use crate::instrument::source::path::{addressed, operands};
use crate::instrument::source::program::Callee;
use crate::instrument::source::read::{Id, Kind, Node};
use crate::instrument::source::write::splice::Edit;
use clwhy_launch::Launch;
use clwhy_launch::experiment::{Experiment, Scatter, SourceChange, Transposition};
use clwhy_launch::instrumented::{CheckSite, InstrumentedKernel, Role, Space, Stride};
use clwhy_launch::program::StandaloneSource;
use itertools::Itertools;
use std::collections::HashSet;

/// GPUs fetch memory in pieces of this size, or larger ones.
const SECTOR: u64 = 32;

const QUERIES: [&str; 8] = [
    "get_global_id",
    "get_local_id",
    "get_group_id",
    "get_global_size",
    "get_local_size",
    "get_enqueued_local_size",
    "get_num_groups",
    "get_global_offset",
];

/// The step along this dimension, if it skips memory.
fn far_step(stride: &Stride, axis: usize) -> Option<u64> {
    stride.steps[axis].filter(|it| *it >= SECTOR && *it >= 2 * stride.bytes)
}

pub(super) fn experiments(
    subject: &Subject,
    kernel: &InstrumentedKernel,
    sites: &[CheckSite],
    launch: &Launch,
) -> Vec<Experiment> {
    let extent = launch.range.local.unwrap_or(launch.range.global);
    let axis = extent.iter().position(|it| *it > 1).unwrap_or(0);
    let strides = kernel.strides(launch);
    let far = Vec::from_iter(
        strides
            .iter()
            .filter_map(|it| Some((it, far_step(it, axis)?))),
    );
    let experiment = |&(stride, step): &(&Stride, u64), source, change: &dyn Fn(Scatter) -> _| {
        let site = &sites[stride.site as usize];
        Experiment {
            change: change(Scatter {
                parameter: kernel.parameters[stride.argument as usize].name.clone(),
                step,
                element: stride.bytes,
            }),
            source,
            spot: subject.spot(site.place.file.clone(), site.place.line, &site.text),
        }
    };
    let mut all = Vec::new();
    let is_close_across =
        |it: &&(&Stride, u64)| it.0.steps[1] > Some(0) && far_step(it.0, 1).is_none();
    if let Some(first) = far.iter().find(is_close_across).filter(|_| axis == 0) {
        all.push(experiment(
            first,
            swapped(subject),
            &SourceChange::SwappedDimensions,
        ));
    }
    let transposition = |&(stride, step): &(&Stride, u64)| {
        let index = stride.argument as usize;
        let size = launch.arguments[index].memory?.bytes();
        let is_global = kernel.parameters[index].role == Role::Pointer(Space::Global);
        (is_global && size < 1 << 32 && step % stride.bytes == 0).then_some(Transposition {
            argument: stride.argument,
            element: stride.bytes,
            columns: step / stride.bytes,
            rows: size / step,
        })
    };
    // Where other accesses to a buffer suit its layout, another layout only moves the trouble.
    let suits =
        |it: &Stride| it.steps[axis].is_some_and(|step| step > 0) && far_step(it, axis).is_none();
    let is_free = |argument| {
        !strides
            .iter()
            .any(|it| it.argument == argument && suits(it))
    };
    let movable = far
        .iter()
        .filter(|it| is_free(it.0.argument))
        .unique_by(|it| it.0.argument);
    let (scattered, moves): (Vec<_>, Vec<_>) = movable
        .filter_map(|it| Some((it, transposition(it)?)))
        .unzip();
    if let Some(first) = scattered.first() {
        let change = |scatter| SourceChange::Interleaved(scatter, moves.clone());
        all.push(experiment(first, interleaved(subject, &moves), &change));
    }
    all
}

fn swapped(subject: &Subject) -> StandaloneSource {
    let is_query = |it: &&Node| {
        it.kind == Kind::Call
            && matches!(subject.program.callee(it), Callee::BuiltIn(name, _) if QUERIES.contains(&name))
    };
    let dimensions = subject.nodes().filter(is_query).flat_map(Node::arguments);
    let edits = dimensions.flat_map(|it| around(it, "CLWHY_SWAPPED(", ")"));
    subject.source(
        "#define CLWHY_SWAPPED(d) ((d) < 2 ? 1 - (d) : (d))\n",
        edits.collect(),
    )
}

/// It follows pointers only within the kernel's own body.
fn interleaved(subject: &Subject, moves: &[Transposition]) -> StandaloneSource {
    let kernel = subject.functions[0];
    let (mut head, mut edits) = (String::new(), Vec::<Edit>::new());
    for (it, parameter) in moves
        .iter()
        .filter_map(|it| Some((it, kernel.node.parameters().nth(it.argument as usize)?)))
    {
        let Transposition {
            argument,
            element,
            columns,
            rows,
        } = *it;
        let (base, row) = (format!("clwhy_base_{argument}"), columns * element);
        head += &format!(
            "uint clwhy_moved_{argument}(uint at) {{ return at < {whole}u ? at % {row}u * {rows}u + at / {row}u * {element}u : at; }}\n\
             #define CLWHY_MOVED_{argument}(...) (*(__typeof__(&(__VA_ARGS__)))({base} + clwhy_moved_{argument}((__global char *)&(__VA_ARGS__) - {base})))\n",
            whole = row * rows,
        );
        let opening = kernel.body.range.start + 1;
        let declaration = format!(
            "__global char *{base} = (__global char *){};",
            parameter.name
        );
        edits.push((opening..opening, declaration));
        let wrapper = format!("CLWHY_MOVED_{argument}(");
        edits.extend(accesses(kernel.body, parameter.id).flat_map(|it| around(it, &wrapper, ")")));
    }
    subject.source(&head, edits)
}

/// The pointer variable that a pointer is worked out from.
fn origin(pointer: &Node) -> Option<Id> {
    let node = pointer.core();
    match (node.referent(), addressed(node).and_then(base)) {
        (Some(variable), _) => Some(variable),
        (_, Some(base)) => origin(base),
        _ => origin(node.children.iter().find(|it| it.ty.is_pointer())?),
    }
}

/// The pointer that an lvalue goes through.
fn base(lvalue: &Node) -> Option<&Node> {
    let lvalue = lvalue.bare();
    match lvalue.kind {
        Kind::Subscript => Some(operands(lvalue).0).filter(|it| it.ty.is_pointer()),
        _ => lvalue.is_unary("*").then(|| &lvalue.children[0]),
    }
}

/// The lvalues in the memory of this parameter, less those whose address is taken.
fn accesses(body: &Node, parameter: Id) -> impl Iterator<Item = &Node> {
    let mut pointers = HashSet::from([parameter]);
    for node in body.descendants().filter(|it| it.ty.is_pointer()) {
        let assigned = match (&node.kind, &node.children[..]) {
            (Kind::Variable { .. }, [value]) => Some((node.id, value)),
            (Kind::Assignment, [variable, value]) => variable.referent().zip(Some(value)),
            _ => None,
        };
        let is_derived = |it: &(Id, &Node)| origin(it.1).is_some_and(|it| pointers.contains(&it));
        let derived = assigned.filter(is_derived);
        pointers.extend(derived.map(|it| it.0));
    }
    let taken: HashSet<_> = body
        .descendants()
        .filter_map(addressed)
        .map(|it| it.bare().id)
        .collect();
    body.descendants().filter(move |it| {
        it.kind != Kind::Parentheses
            && !taken.contains(&it.id)
            && base(it)
                .and_then(origin)
                .is_some_and(|it| pointers.contains(&it))
    })
}
