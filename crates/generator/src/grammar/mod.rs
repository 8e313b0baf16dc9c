//! Writes a seed's kernel.
//!
//! The generator knows the value of every index and most conditions in every work-item and loop
//! iteration (see [`known`]). So it can size memory exactly, put barriers where whole groups go,
//! and be sure that a planted fault happens. Other values are data: they are well defined, and
//! whatever they steer is correct either way.
//!
//! Every kernel has `id`, `lid` and `group`, its linear ids, and a checksum `sum` that it stores.

mod control;
mod fault;
mod group;
mod helper;
mod index;
mod known;
mod launch;
mod memory;
mod pointer;
mod statement;
mod types;
mod value;
mod variant;

use fastrand::Rng;
use itertools::Itertools;

use crate::case::{Case, Fault, Features, Kernel};
use known::Known;
use launch::{Argument, Grid};
use memory::Memory;
use types::Type;

/// The same seed and features always give the same case.
pub fn generate(seed: u64, features: &Features) -> Case {
    let mut generator = Generator::new(seed, features);
    let fault = generator.choose_fault();
    generator.kernel_body();
    let (correct, faulty) = (format!("correct_{seed}"), format!("faulty_{seed}"));
    let text = generator.text(&variant::either(&correct, &faulty));
    let fault_lines = variant::fault_lines(&text);
    let source = variant::faulty(&text) + &format!("// fault: {fault}, lines {fault_lines:?}\n");
    let plain = variant::correct(&text);
    let correct = Kernel {
        name: correct,
        source: match seed % 3 {
            0 => variant::dense(&plain),
            _ => plain,
        },
    };
    let faulty = Kernel {
        name: faulty,
        source,
    };
    Case {
        seed,
        correct,
        faulty,
        fault,
        fault_lines,
    }
}

/// What holds at the statement that is being written.
#[derive(Clone)]
struct Scope {
    /// The work-items times the iterations of the loops around.
    points: usize,
    /// Nonzero at the points that may get here.
    active: Known,
    /// Whether they all do, as no data has a say.
    certain: bool,
    /// Whether each group gets here whole or not at all.
    uniform: bool,
    in_helper: bool,
    depth: usize,
    indices: Vec<Known>,
    variables: Vec<(String, Type)>,
    memories: Vec<Memory>,
}

struct Generator {
    rng: Rng,
    grid: Grid,
    images: bool,
    generic: bool,
    options: String,
    /// Keeps to what a range analysis can follow, so that clwhy leaves checks out.
    provable: bool,
    /// clwhy declines a source with both `#line` and `__LINE__`, so each has only one of them.
    renumbers_lines: bool,
    /// The fault that is yet to be planted.
    pending: Option<Fault>,
    /// clwhy does not check barriers behind a backward `goto`.
    may_jump_back: bool,
    statements_left: usize,
    names: usize,
    scope: Scope,
    arguments: Vec<Argument>,
    /// Lines before the kernel.
    definitions: Vec<String>,
    /// Lines at the kernel's start, where local variables must be.
    prologue: Vec<String>,
    body: Vec<String>,
}

impl Generator {
    fn new(seed: u64, features: &Features) -> Self {
        let mut rng = Rng::with_seed(seed);
        let grid = Grid::random(&mut rng);
        let wants_generic = rng.u8(..3) == 0;
        let generic = (features.generic_standard.as_deref()).filter(|_| wants_generic);
        let out = Argument::buffer("global uint *out", grid.items() as i64 * 4, "bits");
        let standard = generic.or(rng.bool().then_some("CL1.2"));
        Self {
            images: features.images,
            generic: generic.is_some(),
            options: standard.map_or(String::new(), |name| format!("-cl-std={name}")),
            provable: rng.bool(),
            renumbers_lines: rng.u8(..4) == 0,
            pending: None,
            may_jump_back: true,
            statements_left: rng.usize(4..10),
            names: 0,
            scope: Scope {
                points: grid.items(),
                active: Known::constant(1),
                certain: true,
                uniform: true,
                in_helper: false,
                depth: 1,
                indices: grid.ids(),
                variables: Vec::new(),
                memories: Vec::new(),
            },
            arguments: vec![out],
            definitions: Vec::new(),
            prologue: grid.declarations(),
            body: Vec::new(),
            grid,
            rng,
        }
    }

    fn kernel_body(&mut self) {
        self.line("uint sum = id;");
        while self.statements_left > 0 {
            self.statement();
        }
        self.plant();
        assert!(self.pending.is_none(), "any fault fits at the kernel's end");
        self.line("out[id] = sum;");
    }

    fn text(&self, name: &str) -> String {
        let parameters = self.arguments.iter().map(|it| &it.declaration).join(", ");
        let mut lines = self.definitions.clone();
        lines.push(format!("kernel void {name}({parameters}) {{"));
        lines.extend(self.prologue.iter().map(|line| format!("    {line}")));
        lines.extend(self.body.iter().cloned());
        lines.push("}".into());
        lines.push(format!("// options: {}", self.options));
        lines.push(format!("// launch: {}", self.grid));
        lines.extend(self.arguments.iter().map(|it| format!("// argument: {it}")));
        lines.join("\n") + "\n"
    }

    fn line(&mut self, text: impl AsRef<str>) {
        self.body
            .push("    ".repeat(self.scope.depth) + text.as_ref());
    }

    fn define(&mut self, line: String) {
        self.definitions.push(line);
    }

    fn add_argument(&mut self, declaration: String, kind: &'static str, number: i64) {
        let argument = Argument::new(declaration, kind, number);
        self.arguments.push(argument);
    }

    fn add_buffer(&mut self, declaration: String, bytes: i64, fill: &'static str) {
        let buffer = Argument::buffer(declaration, bytes, fill);
        self.arguments.push(buffer);
    }

    /// Writes a block, whose declarations end with it. Its inside goes at the `…` of `frame`.
    fn block(&mut self, frame: &str, inside: impl FnOnce(&mut Self)) {
        let (open, close) = frame.split_once(" … ").expect("a frame has a gap");
        self.line(open);
        let outer = self.scope.clone();
        self.scope.depth += 1;
        inside(self);
        self.scope = outer;
        self.line(close);
    }

    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    fn pick<T, const N: usize>(&mut self, choices: [T; N]) -> T {
        self.rng.choice(choices).expect("there is a choice")
    }
}
