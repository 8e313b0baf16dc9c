//! One kernel as a single function, in which each value is assigned once.
//!
//! It is smaller than SPIR-V. Structs, arrays and vectors are taken apart into their scalars, and a
//! vector is only put together for memory or a built-in function. A pointer has no element type, and
//! lies in memory as an integer. An integer's type says how C is to hold it, and each operation
//! converts its operands as it needs them.

use crate::refusal::Refusal;
use clwhy_launch::instrumented::{ArgumentPart, Space};
use clwhy_launch::number::{NumberKind, NumberType, Scalar};
use std::ops::{Index, IndexMut};
use std::sync::Arc;

pub const INT: Scalar = Scalar::new(NumberKind::Signed, 4);
pub const UINT: Scalar = unsigned(4);
pub const LONG: Scalar = Scalar::new(NumberKind::Signed, 8);
pub const ULONG: Scalar = unsigned(8);

pub const fn unsigned(bytes: u8) -> Scalar {
    Scalar::new(NumberKind::Unsigned, bytes)
}

/// SPIR-V's integers have no sign. This is the likeliest for each size.
pub fn integer(bytes: u8) -> Scalar {
    if bytes == 4 { INT } else { unsigned(bytes) }
}

pub fn sign_extended(bits: u64, bytes: u8) -> i64 {
    let unused = 64 - 8 * u32::from(bytes.clamp(1, 8));
    (bits << unused) as i64 >> unused
}

pub fn truncated(bits: u64, bytes: u8) -> u64 {
    bits & u64::MAX >> (64 - 8 * u32::from(bytes.clamp(1, 8)))
}

/// The largest power of two up to 8 that divides it.
pub fn grain(bytes: u64) -> u8 {
    1 << (bytes | 8).trailing_zeros()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub usize);
pub type BlockId = usize;
pub type VariableId = usize;
pub type CellId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Bool,
    Number(NumberType),
    /// None is the generic space.
    Pointer(Option<Space>),
    /// An image, with its access and its type as C names them.
    Image(&'static str, &'static str),
    Sampler,
    Event,
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self::Number(scalar.into())
    }
}

impl Type {
    pub fn number(self) -> Option<NumberType> {
        match self {
            Self::Number(number) => Some(number),
            _ => None,
        }
    }

    pub fn scalar(self) -> Option<Scalar> {
        self.number().filter(|it| it.lanes == 1).map(|it| it.scalar)
    }

    pub fn integer(self) -> Option<Scalar> {
        self.scalar().filter(|it| !it.is_float())
    }

    pub fn is_pointer(self) -> bool {
        matches!(self, Self::Pointer(_))
    }

    pub fn is_opaque(self) -> bool {
        matches!(self, Self::Image(..) | Self::Sampler | Self::Event)
    }

    /// The same with integers of this kind.
    pub fn signed_as(self, kind: NumberKind) -> Self {
        match self.number().filter(|it| !it.scalar.is_float()) {
            Some(it) => Self::Number(it.with(Scalar::new(kind, it.scalar.bytes))),
            None => self,
        }
    }

    pub fn size(self) -> u64 {
        match self {
            Self::Void => 0,
            Self::Bool => 1,
            Self::Number(number) => number.size(),
            _ => 8,
        }
    }
}

/// A place in the user's source.
#[derive(Debug, PartialEq, Eq)]
pub struct Place {
    pub file: String,
    pub line: u32,
    /// Counted from 1, or 0 if it is not known.
    pub column: u32,
    pub function: String,
    /// Whether it is in a header of SYCL or of the system, and no line of the user's leads there.
    pub is_library: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    /// These five belong to no block.
    Constant(u64),
    Parameter(usize),
    /// A scalar in an argument, which the lifted kernel takes as a further parameter.
    Part(ArgumentPart),
    Address(VariableId),
    /// What a variable holds before it is assigned.
    Unset(VariableId),

    /// It has been replaced by its operand.
    Same,
    /// These two stand for values until [`crate::simplify`] has placed the phis.
    Get(CellId),
    Set(CellId),
    /// It has an operand for each of these predecessors.
    Phi(Vec<BlockId>),

    /// By C's operator, on operands of the result's type.
    Binary(&'static str),
    /// By C's operator, on operands of this type.
    Compare(&'static str, Scalar),
    Unary(&'static str),
    Select,
    /// From an operand of this type.
    Convert(Scalar),
    Reinterpret,
    Vector,
    Lane(u8),

    /// A pointer, and a signed count of steps of so many bytes.
    Offset(u64),
    /// The address that a pointer has in this space.
    ToInteger(Option<Space>),
    FromInteger,
    /// The pointer if it leads into the result's space, or else null.
    Narrow,

    Load(Access),
    /// A pointer, and a number or an opaque value.
    Store(Access),
    /// A target, a source and a count of bytes, with the alignment of both.
    Copy(u64),
    /// A pointer, a scope, the semantics, and up to two numbers.
    Atomic(&'static str),
    /// The scope of execution, that of memory, and the semantics.
    Barrier,
    /// A scope and the semantics.
    Fence,
    Call(Call),
    /// For an event.
    Wait,
    Print,
    /// The kernel cannot be lifted if it can come here.
    Refused(Refusal),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Access {
    pub alignment: u64,
    pub is_volatile: bool,
}

/// Of a built-in function.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub name: String,
    /// One for each operand.
    pub takes: Vec<Takes>,
    pub is_pure: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Takes {
    Value(Type),
    Pointer {
        to: NumberType,
        /// None where the function takes any.
        space: Option<Space>,
        writes: bool,
    },
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub op: Op,
    pub ty: Type,
    pub operands: Vec<Value>,
    pub place: Option<Arc<Place>>,
}

impl Op {
    pub fn is_floating(&self) -> bool {
        matches!(
            self,
            Self::Constant(_)
                | Self::Parameter(_)
                | Self::Part(_)
                | Self::Address(_)
                | Self::Unset(_)
        )
    }

    /// Whether it must run even if nothing uses its result.
    pub fn has_effects(&self) -> bool {
        match self {
            Self::Load(access) => access.is_volatile,
            Self::Call(call) => !call.is_pure,
            Self::Set(_) | Self::Store(_) | Self::Copy(_) | Self::Atomic(_) => true,
            Self::Barrier | Self::Fence | Self::Wait | Self::Print | Self::Refused(_) => true,
            _ => false,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Exit {
    #[default]
    Return,
    Jump(BlockId),
    Branch(Value, [BlockId; 2]),
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub body: Vec<Value>,
    pub exit: Exit,
    /// That of its exit.
    pub place: Option<Arc<Place>>,
}

impl Exit {
    pub fn targets(&self) -> &[BlockId] {
        match self {
            Self::Return => &[],
            Self::Jump(target) => std::slice::from_ref(target),
            Self::Branch(_, targets) => targets,
        }
    }

    pub fn condition(&self) -> Option<Value> {
        match self {
            Self::Branch(condition, _) => Some(*condition),
            _ => None,
        }
    }
}

/// What the user calls a variable or a parameter. The name is empty if the module does not say.
#[derive(Clone, Debug, Default)]
pub struct Declaration {
    pub name: String,
    pub place: Option<Arc<Place>>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub declaration: Declaration,
    pub space: Space,
    pub size: u64,
    pub alignment: u64,
    /// Its type in C's words: `float[4][4]`.
    pub declared: String,
    /// The scalars of its type with their offsets, unless they are very many.
    pub scalars: Vec<(u64, Type)>,
    pub contents: Contents,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Contents {
    Undefined,
    /// They never change. Zeros follow them.
    Bytes(Vec<u8>),
    /// It is the struct that is passed by value at this index.
    Argument(usize),
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub declaration: Declaration,
    /// The parameter itself, or the address of a struct that is passed by value.
    pub value: Value,
}

#[derive(Clone, Copy, Debug)]
pub struct Cell {
    pub ty: Type,
    /// The user's variable that it is the whole of.
    pub variable: Option<VariableId>,
}

/// How freely a compiler may treat floats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Arithmetic {
    #[default]
    Exact,
    Contracted,
    Reassociated,
}

#[derive(Default)]
pub struct Kernel {
    pub parameters: Vec<Parameter>,
    pub instructions: Vec<Instruction>,
    /// The first is the entry.
    pub blocks: Vec<Block>,
    pub variables: Vec<Variable>,
    pub cells: Vec<Cell>,
    /// As C has them: `reqd_work_group_size(8, 8, 1)`.
    pub attributes: Vec<String>,
    pub arithmetic: Arithmetic,
}

impl Index<Value> for Kernel {
    type Output = Instruction;

    fn index(&self, value: Value) -> &Instruction {
        &self.instructions[value.0]
    }
}

impl IndexMut<Value> for Kernel {
    fn index_mut(&mut self, value: Value) -> &mut Instruction {
        &mut self.instructions[value.0]
    }
}

impl Kernel {
    /// It is not yet in any block.
    pub fn add(&mut self, op: Op, ty: impl Into<Type>, operands: &[Value]) -> Value {
        self.instructions.push(Instruction {
            op,
            ty: ty.into(),
            operands: operands.into(),
            place: None,
        });
        Value(self.instructions.len() - 1)
    }

    pub fn constant(&mut self, ty: impl Into<Type>, bits: u64) -> Value {
        let ty = ty.into();
        self.add(Op::Constant(truncated(bits, ty.size() as u8)), ty, &[])
    }

    pub fn add_block(&mut self) -> BlockId {
        self.blocks.push(Block::default());
        self.blocks.len() - 1
    }

    pub fn add_cell(&mut self, ty: Type, variable: Option<VariableId>) -> CellId {
        self.cells.push(Cell { ty, variable });
        self.cells.len() - 1
    }

    /// Gives its address.
    pub fn add_variable(&mut self, variable: Variable) -> Value {
        let ty = Type::Pointer(Some(variable.space));
        self.variables.push(variable);
        self.add(Op::Address(self.variables.len() - 1), ty, &[])
    }

    pub fn replace(&mut self, old: Value, new: Value) {
        // Only a malformed module has a value that comes from itself.
        (self[old].op, self[old].operands) = match self.current(new) {
            new if new == old => (Op::Constant(0), Vec::new()),
            new => (Op::Same, vec![new]),
        };
    }

    /// What stands for it now.
    pub fn current(&self, mut value: Value) -> Value {
        while self[value].op == Op::Same {
            value = self[value].operands[0];
        }
        value
    }

    pub fn bits(&self, value: Value) -> Option<u64> {
        match self[value].op {
            Op::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// How many bytes an [`Op::Offset`] moves its pointer, if that is constant.
    pub fn distance(&self, offset: Value) -> Option<i64> {
        let (Op::Offset(stride), &[_, count]) = (&self[offset].op, &self[offset].operands[..])
        else {
            return None;
        };
        let count = sign_extended(self.bits(count)?, self[count].ty.size() as u8);
        Some(count.wrapping_mul(*stride as i64))
    }

    /// The variable that a pointer plainly leads into, and how far if that is constant.
    pub fn target(&self, mut pointer: Value) -> Option<(VariableId, Option<u64>)> {
        let mut offset = Some(0u64);
        for _ in 0..LONGEST_CHAIN {
            match self[pointer].op {
                Op::Address(variable) => return Some((variable, offset)),
                Op::Offset(_) => {
                    let both = offset.zip(self.distance(pointer));
                    offset = both.map(|(sum, it)| sum.wrapping_add_signed(it));
                    pointer = self[pointer].operands[0];
                }
                _ => break,
            }
        }
        None
    }

    /// The bytes of a constant from where the pointer leads. Zeros follow them.
    pub fn constant_bytes(&self, pointer: Value, least: u64) -> Option<&[u8]> {
        let (variable, offset) = self.target(pointer)?;
        let (variable, offset) = (&self.variables[variable], offset?);
        match &variable.contents {
            Contents::Bytes(bytes) if offset.checked_add(least)? <= variable.size => {
                Some(bytes.get(offset as usize..).unwrap_or_default())
            }
            _ => None,
        }
    }
}

/// Of offsets from a variable's address that are followed.
const LONGEST_CHAIN: usize = 256;
