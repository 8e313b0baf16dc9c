//! Unoptimized LLVM IR, read from clang's text as far as following pointers and numbers needs.
//!
//! It reads typed and opaque pointers alike. An instruction that it does not know becomes
//! [`Op::Other`], of which the analyses assume the worst.

pub mod debug;
mod instruction;
pub mod syntax;
pub mod types;

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;
pub use types::Scalar;
use types::Types;

pub struct Module {
    text: String,
    /// Each is parsed when it is first wanted.
    functions: HashMap<String, (Range<usize>, OnceCell<Function>)>,
    types: Types,
    /// The source line of each debug location.
    lines: HashMap<String, u32>,
}

#[derive(Default)]
pub struct Function {
    /// Whether each is a pointer or an image. They are the first registers.
    pub parameters: Vec<bool>,
    pub registers: usize,
    /// In the order of the source, the entry first.
    pub blocks: Vec<Vec<Instruction>>,
}

pub struct Instruction {
    pub result: Option<usize>,
    pub op: Op,
    pub operands: Vec<Operand>,
    /// None outside the program's own source text.
    pub line: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    Register(usize),
    /// A number, a null pointer, or anything that is all zeros.
    Bits(u64),
    Undefined,
    /// Any other constant, such as the address of a variable at file scope.
    Constant,
}

#[derive(Debug)]
pub enum Op {
    Variable,
    /// Of so many bytes, through the operand.
    Load(Option<u64>),
    /// The first operand, through the second.
    Store(Option<u64>),
    /// A pointer, a fixed distance, and the stride and width of each further operand.
    Offset(Option<(i64, Vec<(u64, u32)>)>),
    /// The opcode, and the types from and to.
    Cast(String, Scalar, Scalar),
    Arithmetic(String, Scalar),
    /// The predicate, and the operands' type.
    Compare(String, Scalar),
    Select,
    /// The block that each operand comes from.
    Phi(Vec<usize>),
    /// Puts the second operand into the first, a vector or a struct.
    Insert,
    Shuffle,
    /// Takes a part of its operand, or changes it a little.
    Derive,
    /// The callee, and the bytes in the elements of its result.
    Call(String, Option<u64>),
    /// Where each value of the operand leads, and where any other does.
    Branch(Vec<(u64, usize)>, usize),
    Return,
    Other,
}

/// Code from included files is numbered from here on, to tell it from the program's own.
pub const INCLUDED_LINES: u32 = 1 << 30;

impl Module {
    pub fn new(text: String, address_bits: u32) -> Self {
        let (mut functions, mut lines) = (HashMap::new(), HashMap::new());
        let mut types = Types::new(address_bits);
        let (mut offset, mut open) = (0, None);
        for line in text.split_inclusive('\n') {
            if line.starts_with("define ") {
                let words = syntax::tokens(line);
                let name = words.iter().find(|it| it.starts_with('@'));
                open = name.map(|name| (syntax::global_name(name), offset));
            } else if line.starts_with('}') {
                if let Some((name, start)) = open.take() {
                    functions.insert(name, (start..offset, OnceCell::new()));
                }
            } else if line.starts_with('%') {
                types.define(line);
            } else if line.starts_with('!') {
                lines.extend(location(line));
            }
            offset += line.len();
        }
        Self {
            text,
            functions,
            types,
            lines,
        }
    }

    /// None for a function that is only declared.
    pub fn function(&self, name: &str) -> Option<&Function> {
        let (range, parsed) = self.functions.get(name)?;
        Some(parsed.get_or_init(|| instruction::function(self, &self.text[range.clone()])))
    }
}

fn location(line: &str) -> Option<(String, u32)> {
    let (name, rest) = line.split_once(" = ")?;
    let (_, rest) = rest.split_once("!DILocation(line: ")?;
    let number = rest.split([',', ')']).next()?.parse().ok()?;
    matches!(number, 1..INCLUDED_LINES).then(|| (name.to_owned(), number))
}

impl Op {
    pub fn successors(&self) -> impl Iterator<Item = usize> {
        let (cases, otherwise) = match self {
            Self::Branch(cases, otherwise) => (&cases[..], Some(*otherwise)),
            _ => (&[][..], None),
        };
        cases.iter().map(|(_, block)| *block).chain(otherwise)
    }
}
