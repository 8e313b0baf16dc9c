//! Writes sources that each differ from a kernel's in one way that may make it faster.
//!
//! They are only timed. One whose results should agree with the original's is believed if they do.

mod layout;

use super::path::operands;
use super::program::{Callee, Function, ParsedProgram};
use super::read::{self, Kind, Node, Progress, Shape, Unit};
use super::write::instrument;
use super::write::splice::{Edit, apply};
use crate::spots::Spots;
use crate::{Error, FrontEnd};
use clwhy_launch::Launch;
use clwhy_launch::experiment::{Examination, Experiment, SourceChange};
use clwhy_launch::instrumented::{Checks, RewriteRequest, Role, Space};
use clwhy_launch::lint::Spot;
use clwhy_launch::program::{StandaloneSource, Translation};

/// A smaller one stays in the first cache, wherever the compiler puts it.
const SMALLEST_ARRAY: u64 = 128;

/// A kernel and the functions that it can come to.
struct Subject<'a> {
    program: &'a ParsedProgram<'a>,
    unit: &'a Unit,
    translation: &'a Translation,
    /// The kernel is the first.
    functions: Vec<&'a Function<'a>>,
}

/// For a program of one unit. The inner error has the questions about macros that come first.
pub fn experiments(
    front_end: &FrontEnd,
    request: &RewriteRequest,
    launch: &Launch,
) -> Result<Result<Examination, Vec<StandaloneSource>>, Error> {
    const MISSING: Error = Error::Unsuited("clang does not see the kernel");
    let units = match read::units(front_end, request)? {
        Progress::Done(units) => units,
        Progress::Questions(questions) => return Ok(Err(questions)),
    };
    let program = &ParsedProgram::survey(&units)?;
    let instrumented = instrument(program, Checks::default());
    let mut kernels = instrumented.kernels.iter();
    let kernel = kernels
        .find(|it| *it.name == *launch.kernel)
        .ok_or(MISSING)?;
    let is_launched = |it: &Function| it.is_kernel && it.node.name == kernel.name;
    let index = program.functions.iter().position(is_launched);
    let subject = Subject {
        program,
        unit: &units[0],
        translation: &request.units[0],
        functions: reachable(program, index.ok_or(MISSING)?),
    };
    let mut experiments = Vec::from_iter(subject.float_literals());
    experiments.extend(layout::experiments(
        &subject,
        kernel,
        &instrumented.sites,
        launch,
    ));
    experiments.extend(subject.shrunk_array());
    let unwritten = (0..).zip(&kernel.parameters);
    let unwritten = unwritten.filter(|(_, it)| !it.written && it.role != Role::Value);
    Ok(Ok(Examination {
        unwritten: unwritten.map(|it| it.0).collect(),
        knows_groups: kernel.gathers || subject.nodes().any(|it| subject.asks_about_group(it)),
        moved_bytes: kernel.moved_bytes(launch, &instrumented.sites),
        experiments,
    }))
}

fn reachable<'a>(program: &'a ParsedProgram<'a>, kernel: usize) -> Vec<&'a Function<'a>> {
    let (mut found, mut next) = (vec![kernel], 0);
    while let Some(&index) = found.get(next) {
        for call in (program.functions[index].body.descendants()).filter(|it| it.kind == Kind::Call)
        {
            if let Callee::Own(callee) = program.callee(call)
                && !found.contains(&callee)
            {
                found.push(callee);
            }
        }
        next += 1;
    }
    found.into_iter().map(|it| &program.functions[it]).collect()
}

/// Only insertions, so that those around a node and around its parts do not overlap.
fn around(node: &Node, before: &str, after: &str) -> [Edit; 2] {
    let (start, end) = (node.range.start, node.range.end);
    [(start..start, before.into()), (end..end, after.into())]
}

fn is_double(node: &Node) -> bool {
    let mut ty = node.ty.innermost();
    while let Some(pointee) = ty.pointee() {
        ty = pointee.innermost();
    }
    ty.float().is_some_and(|it| it.scalar.bytes == 8)
}

impl<'a> Subject<'a> {
    fn nodes(&self) -> impl Iterator<Item = &'a Node> {
        self.functions.iter().flat_map(|it| it.body.descendants())
    }

    fn asks_about_group(&self, node: &'a Node) -> bool {
        node.kind == Kind::Call
            && matches!(self.program.callee(node), Callee::BuiltIn(name, _)
                if name.contains("group") || name.contains("_local_"))
    }

    fn spot(&self, file: Option<String>, line: u32, code: &str) -> Spot {
        let mark = |text: &str| text.find(code).map(|it| it..it + code.len());
        Spots::new(self.translation).spot(file, line, mark)
    }

    fn spot_of(&self, node: &Node, code: &str) -> Spot {
        let (file, line) = self.unit.text.place(node.range.start);
        self.spot(file, line, code)
    }

    fn source(&self, head: &str, edits: Vec<Edit>) -> StandaloneSource {
        let code = &self.unit.text.code;
        StandaloneSource {
            text: [head, &apply(code, &(0..code.len()), edits), "\n"].concat(),
            options: self.unit.options.clone(),
        }
    }

    /// A function that names `double` anywhere means it.
    fn float_literals(&self) -> Option<Experiment> {
        let names_double = |function: &Function| {
            let mut tokens = self.unit.text.tokens(&function.node.range);
            let is_kept = |it: &Node| {
                matches!(it.kind, Kind::Reference(_) | Kind::Member { .. }) && is_double(it)
            };
            tokens.any(|it| it.0.contains("double")) || function.node.descendants().any(is_kept)
        };
        let is_literal = |it: &Node| it.name == "FloatingLiteral" && it.ty.shape == Shape::Float(8);
        let functions = self.functions.iter().filter(|it| !names_double(it));
        let nodes = Vec::from_iter(functions.flat_map(|it| it.body.descendants()));
        // One that is at once converted to a float costs nothing.
        let computes = |it: &&&Node| {
            matches!(it.kind, Kind::Binary | Kind::Call | Kind::Assignment)
                && (it.children.iter()).any(is_double)
        };
        let operations = nodes.iter().filter(computes);
        let first = operations
            .flat_map(|it| it.descendants())
            .find(|it| is_literal(it))?;
        let text = self.unit.text.quote(&first.range);
        let literals = Vec::from_iter(nodes.iter().filter(|it| is_literal(it)));
        let edits = literals.iter().flat_map(|it| around(it, "((float)", ")"));
        Some(Experiment {
            change: SourceChange::FloatLiterals {
                count: literals.len(),
                first: text.clone(),
            },
            source: self.source("", edits.collect()),
            spot: self.spot_of(first, &text),
        })
    }

    /// The largest private array. With two elements left, the compiler still does all that fills it.
    fn shrunk_array(&self) -> Option<Experiment> {
        let is_private = |it: &&Node| {
            it.is_variable() && it.ty.is_array() && it.ty.space == Some(Space::Private)
        };
        let sized = |it: &'a Node| Some((self.unit.sizes.bytes(it).or(it.ty.bytes())?, it));
        let arrays = self.nodes().filter(is_private).filter_map(sized);
        let (bytes, array) = arrays
            .max_by_key(|it| it.0)
            .filter(|it| it.0 >= SMALLEST_ARRAY)?;
        let is_element = |it: &&Node| {
            it.kind == Kind::Subscript && operands(it).0.core().referent() == Some(array.id)
        };
        // Other values would then have it do other work.
        let loops = self.nodes().filter(|it| it.is_loop());
        let mut conditions = loops
            .filter_map(Node::condition)
            .flat_map(Node::descendants);
        conditions.all(|it| !is_element(&it)).then_some(())?;
        let indices = self.nodes().filter(is_element).map(|it| operands(it).1);
        let edits = indices.flat_map(|it| around(it, "(", ") & 1"));
        let name = array.name.clone();
        Some(Experiment {
            source: self.source("", edits.collect()),
            spot: self.spot_of(array, &name),
            change: SourceChange::ShrunkArray { name, bytes },
        })
    }
}
