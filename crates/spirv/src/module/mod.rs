//! An index of one module: what each id outside the functions stands for.
//!
//! An instruction is only looked into when a kernel needs it. So one that is not known, such as a
//! vendor's capability or decoration, does no harm elsewhere.

mod debug;
mod layout;

pub use debug::Position;
pub use layout::{Layout, Shape};

use crate::refusal::{Refusal, Result, malformed, unsupported};
use clwhy_launch::il::Words;
use rustc_hash::FxHashMap;
use spirv::{AddressingModel, Decoration, Op};
use std::rc::Rc;

pub type Id = u32;

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub opcode: u32,
    pub operands: &'a [u32],
}

#[derive(Clone, Copy, PartialEq)]
pub enum InstructionSet {
    OpenCl,
    /// Its numbers are written out.
    Debug,
    /// Its numbers are the ids of constants.
    DebugByIds,
    NonSemantic,
    Other,
}

#[derive(Default)]
pub struct Module<'a> {
    /// Constants, variables, and debug information. Each begins with its type and its id.
    definitions: FxHashMap<Id, Instruction<'a>>,
    layouts: FxHashMap<Id, Result<Rc<Layout>>>,
    strings: FxHashMap<Id, &'a [u32]>,
    names: FxHashMap<Id, &'a [u32]>,
    /// Each is its kind and its operands.
    decorations: FxHashMap<Id, Vec<&'a [u32]>>,
    sets: FxHashMap<Id, InstructionSet>,
    /// From the instruction that begins it to the last before its end.
    pub functions: FxHashMap<Id, Vec<Instruction<'a>>>,
    pub kernels: FxHashMap<String, Id>,
    /// Each with its kernel: its kind and its operands.
    pub modes: Vec<(Id, &'a [u32])>,
    /// The functions that other modules can call.
    pub exports: FxHashMap<String, Id>,
    /// From a variable outside the functions to its debug information.
    described: FxHashMap<Id, Id>,
}

impl<'a> Instruction<'a> {
    pub fn op(&self) -> Option<Op> {
        Op::from_u32(self.opcode)
    }

    pub fn word(&self, index: usize) -> Result<u32> {
        let lacking = || malformed(format!("{} lacks an operand", self.name()));
        self.operands.get(index).copied().ok_or_else(lacking)
    }

    pub fn from(&self, index: usize) -> &'a [u32] {
        self.operands.get(index..).unwrap_or_default()
    }

    fn name(&self) -> String {
        match self.op() {
            Some(op) => format!("Op{op:?}"),
            None => format!("the instruction with opcode {}", self.opcode),
        }
    }

    pub fn refusal(&self) -> Refusal {
        unsupported(self.name())
    }
}

fn text(words: &[u32]) -> String {
    let bytes = words.iter().flat_map(|it| it.to_le_bytes());
    String::from_utf8_lossy(&Vec::from_iter(bytes.take_while(|it| *it != 0))).into()
}

impl InstructionSet {
    fn named(name: &str) -> Self {
        match name {
            "OpenCL.std" => Self::OpenCl,
            "OpenCL.DebugInfo.100" | "SPIRV.debug" => Self::Debug,
            _ if name.starts_with("NonSemantic.Shader.DebugInfo.") => Self::DebugByIds,
            _ if name.starts_with("NonSemantic.") => Self::NonSemantic,
            _ => Self::Other,
        }
    }
}

impl<'a> Module<'a> {
    pub fn index(words: &'a Words) -> Result<Self> {
        let (mut module, mut function) = (Self::default(), Vec::<Instruction>::new());
        for read in words.instructions() {
            let (opcode, operands) = (read.opcode, read.operands);
            let it = Instruction { opcode, operands };
            match (it.op(), function.first()) {
                (Some(Op::FunctionEnd), Some(first)) => {
                    module.add_function(first.word(1)?, std::mem::take(&mut function))
                }
                (Some(Op::Function), _) | (_, Some(_)) => function.push(it),
                _ => module.add(it)?,
            }
        }
        module.describe_variables();
        Ok(module)
    }

    fn add_function(&mut self, id: Id, body: Vec<Instruction<'a>>) {
        // Some compilers describe a scope where it is first used.
        for it in body.iter().filter(|it| it.op() == Some(Op::ExtInst)) {
            self.definitions.extend(it.word(1).map(|id| (id, *it)));
        }
        let has_body = body.iter().any(|it| it.op() == Some(Op::Label));
        let name = self.linked_name(id).filter(|_| has_body);
        self.exports.extend(name.map(|name| (name, id)));
        self.functions.insert(id, body);
    }

    fn add(&mut self, it: Instruction<'a>) -> Result<()> {
        let (Some(op), &[first, ref rest @ ..]) = (it.op(), it.operands) else {
            return Ok(());
        };
        match op {
            Op::MemoryModel if first != AddressingModel::Physical64 as u32 => {
                return Err(unsupported("addresses that do not have 64 bits"));
            }
            Op::String => _ = self.strings.insert(first, rest),
            Op::Name => _ = self.names.insert(first, rest),
            Op::ExtInstImport => _ = self.sets.insert(first, InstructionSet::named(&text(rest))),
            Op::EntryPoint => _ = self.kernels.insert(text(it.from(2)), it.word(1)?),
            Op::ExecutionMode => self.modes.push((first, rest)),
            Op::Decorate => self.decorations.entry(first).or_default().push(rest),
            Op::GroupDecorate => {
                let mut group = self.decorations.get(&first).cloned().unwrap_or_default();
                group.truncate(MOST_IN_GROUP);
                for target in rest {
                    self.decorations.entry(*target).or_default().extend(&group);
                }
            }
            Op::Variable | Op::ExtInst | Op::Undef => _ = self.definitions.insert(it.word(1)?, it),
            Op::TypeForwardPointer => {
                let pointer = Layout::pointer(it.word(1)?, 0);
                self.layouts.insert(first, pointer.map(Rc::new));
            }
            _ => match format!("{op:?}") {
                name if name.starts_with("Type") => {
                    let layout = Layout::read(self, it);
                    self.layouts.insert(first, layout.map(Rc::new));
                }
                name if name.contains("Constant") => _ = self.definitions.insert(it.word(1)?, it),
                _ => {}
            },
        }
        Ok(())
    }

    pub fn definition(&self, id: Id) -> Result<Instruction<'a>> {
        let undefined = || malformed(format!("id {id} is used and not defined"));
        self.definitions.get(&id).copied().ok_or_else(undefined)
    }

    pub fn layout(&self, id: Id) -> Result<Rc<Layout>> {
        let known = self.layouts.get(&id).cloned();
        known.unwrap_or_else(|| Err(unsupported("a type that clwhy does not know")))
    }

    /// The bits of a scalar constant.
    pub fn literal(&self, id: Id) -> Option<u64> {
        let it = self.definitions.get(&id)?;
        match (it.op()?, it.from(2)) {
            (Op::Constant | Op::SpecConstant, &[low]) => Some(low.into()),
            (Op::Constant | Op::SpecConstant, &[low, high]) => {
                Some(u64::from(high) << 32 | u64::from(low))
            }
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => Some(1),
            (Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull, _) => Some(0),
            _ => None,
        }
    }

    /// The operands of each of its decorations of this kind.
    pub fn decorations(&self, id: Id, kind: Decoration) -> impl Iterator<Item = &'a [u32]> {
        let all = self.decorations.get(&id).into_iter().flatten();
        all.filter_map(move |it| it.strip_prefix(&[kind as u32]))
    }

    pub fn has(&self, id: Id, kind: Decoration) -> bool {
        self.decorations(id, kind).next().is_some()
    }

    pub fn decoration(&self, id: Id, kind: Decoration) -> Option<u32> {
        self.decorations(id, kind).next()?.first().copied()
    }

    pub fn linked_name(&self, id: Id) -> Option<String> {
        let mut all = self.decorations(id, Decoration::LinkageAttributes);
        all.next().map(text)
    }

    pub fn name(&self, id: Id) -> Option<String> {
        self.names
            .get(&id)
            .map(|it| text(it))
            .or_else(|| self.linked_name(id))
    }

    pub fn set(&self, id: Id) -> InstructionSet {
        self.sets.get(&id).copied().unwrap_or(InstructionSet::Other)
    }

    /// That of an `OpExtInst`.
    fn set_of(&self, it: Instruction) -> InstructionSet {
        it.word(2).map_or(InstructionSet::Other, |id| self.set(id))
    }
}

/// Decorations in one group. There are fewer kinds.
const MOST_IN_GROUP: usize = 256;
