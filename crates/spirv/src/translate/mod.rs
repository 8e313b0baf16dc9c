//! Translates a kernel, with each function that it calls inlined.
//!
//! An instruction that cannot be translated becomes an [`Op::Refused`]. That only refuses the kernel
//! if it is still there once the branches that are never taken are gone.

mod arithmetic;
mod composites;
mod control;
mod globals;
mod groups;
mod images;
mod library;
mod memory;

use crate::ir::*;
use crate::module::{Id, Instruction, Layout, Module, Position};
use crate::refusal::{Refusal, Result, malformed, unsupported};
use clwhy_launch::instrumented::Space;
use clwhy_launch::number::NumberType;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use spirv::{ExecutionMode, Op as Code};
use std::rc::Rc;
use std::sync::Arc;

/// Those that are read and those that are made, with all calls inlined.
const MOST_INSTRUCTIONS: usize = 2_000_000;
/// Of calls, and of constants within constants.
const DEEPEST: usize = 256;

/// What an id stands for.
#[derive(Clone)]
struct Operand {
    layout: Rc<Layout>,
    /// As many as its layout has.
    scalars: Vec<Value>,
}

/// One call of a function.
#[derive(Default)]
struct Frame {
    module: usize,
    operands: FxHashMap<Id, Operand>,
    /// From an id to its debug information.
    variables: FxHashMap<Id, Id>,
    caller: Option<Arc<Place>>,
    position: Position,
    /// The position that the translator's place is for.
    placed: Position,
}

struct Translator<'a> {
    modules: &'a [Module<'a>],
    kernel: Kernel,
    frame: Frame,
    block: BlockId,
    place: Option<Arc<Place>>,
    /// The addresses of the variables outside the functions, by module and id.
    globals: FxHashMap<(usize, Id), Value>,
    /// The functions that are being called.
    calls: Vec<(usize, Id)>,
    depth: usize,
    steps: usize,
    /// The least freedom that an operation on floats has.
    arithmetic: Option<Arithmetic>,
}

/// An instruction that has a result.
#[derive(Clone, Copy)]
struct Computation<'a> {
    code: Code,
    id: Id,
    result: &'a Rc<Layout>,
    /// Its operands are those after the result.
    rest: Instruction<'a>,
}

pub fn kernel<'a>(modules: &'a [Module<'a>], name: &str) -> Result<Kernel> {
    let mut all = modules.iter().enumerate();
    let found = all.find_map(|(index, it)| Some((index, *it.kernels.get(name)?)));
    let (module, entry) = found.ok_or(Refusal::NoKernel)?;
    let mut translator = Translator {
        modules,
        kernel: Kernel::default(),
        frame: Frame {
            module,
            ..Frame::default()
        },
        block: 0,
        place: None,
        globals: FxHashMap::default(),
        calls: Vec::new(),
        depth: 0,
        steps: 0,
        arithmetic: None,
    };
    // The first block is for what must come before all else.
    let [first, second] = [(); 2].map(|()| translator.kernel.add_block());
    translator.kernel.blocks[first].exit = Exit::Jump(second);
    translator.block = second;
    translator.enter(entry)?;
    let mut kernel = translator.kernel;
    kernel.arithmetic = translator.arithmetic.unwrap_or_default();
    for (_, mode) in modules[module].modes.iter().filter(|it| it.0 == entry) {
        kernel.attributes.extend(attribute(mode));
    }
    Ok(kernel)
}

fn attribute(mode: &[u32]) -> Option<String> {
    let (kind, numbers) = mode.split_first()?;
    let name = match ExecutionMode::from_u32(*kind)? {
        ExecutionMode::LocalSize => "reqd_work_group_size",
        ExecutionMode::LocalSizeHint => "work_group_size_hint",
        ExecutionMode::SubgroupSize => "intel_reqd_sub_group_size",
        _ => return None,
    };
    Some(format!("{name}({})", numbers.iter().join(", ")))
}

fn mismatch() -> Refusal {
    malformed("an operand does not have the type that its instruction needs")
}

impl<'a> Translator<'a> {
    fn module(&self) -> &'a Module<'a> {
        &self.modules[self.frame.module]
    }

    fn emit(&mut self, op: Op, ty: impl Into<Type>, operands: &[Value]) -> Value {
        let value = self.kernel.add(op, ty, operands);
        self.kernel[value].place = self.place.clone();
        self.kernel.blocks[self.block].body.push(value);
        value
    }

    fn step(&mut self) -> Result<()> {
        self.steps += 1;
        match self.steps + self.kernel.instructions.len() <= MOST_INSTRUCTIONS {
            true => Ok(()),
            false => Err(Refusal::TooLarge("the limit of 2 million instructions")),
        }
    }

    fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.step()?;
        if self.depth == DEEPEST {
            return Err(Refusal::TooLarge("the limit of 256 levels of nesting"));
        }
        self.depth += 1;
        let outcome = work(self);
        self.depth -= 1;
        outcome
    }

    fn operand(&mut self, id: Id) -> Result<Operand> {
        match self.frame.operands.get(&id) {
            Some(known) => Ok(known.clone()),
            None => self.nested(|it| it.global(id)),
        }
    }

    fn scalars(&mut self, id: Id) -> Result<Vec<Value>> {
        Ok(self.operand(id)?.scalars)
    }

    fn single(&mut self, id: Id) -> Result<Value> {
        let scalars = self.scalars(id)?.into_iter();
        scalars.exactly_one().map_err(|_| mismatch())
    }

    /// As one value of C.
    fn whole(&mut self, id: Id) -> Result<Value> {
        let operand = self.operand(id)?;
        self.join(
            &operand.scalars,
            operand.layout.whole().ok_or_else(mismatch)?,
        )
    }

    fn join(&mut self, lanes: &[Value], ty: Type) -> Result<Value> {
        match (lanes, ty.number().map_or(1, |it| it.lanes)) {
            (&[only], 1) => Ok(only),
            (_, count) if lanes.len() == usize::from(count) => Ok(self.emit(Op::Vector, ty, lanes)),
            _ => Err(mismatch()),
        }
    }

    fn split(&mut self, value: Value) -> Vec<Value> {
        match self.kernel[value].ty {
            Type::Void => Vec::new(),
            Type::Number(NumberType { scalar, lanes }) if lanes > 1 => (0..lanes)
                .map(|lane| self.emit(Op::Lane(lane), scalar, &[value]))
                .collect(),
            _ => vec![value],
        }
    }

    fn zeros(&mut self, layout: &Layout) -> Result<Vec<Value>> {
        let scalars = layout.scalars()?.into_iter();
        Ok(scalars.map(|it| self.kernel.constant(it.1, 0)).collect())
    }

    /// Each operand is passed as the type that it has.
    fn call(&mut self, name: &str, result: Type, operands: &[Value], is_pure: bool) -> Value {
        let takes = operands.iter().map(|it| Takes::Value(self.kernel[*it].ty));
        let call = Call {
            name: name.into(),
            takes: takes.collect(),
            is_pure,
        };
        self.emit(Op::Call(call), result, operands)
    }

    fn declare(&mut self, id: Id, layout: &Layout, space: Space, contents: Contents) -> Value {
        let asked = self.module().decoration(id, spirv::Decoration::Alignment);
        let asked = asked.filter(|it| it.is_power_of_two()).unwrap_or(1);
        self.kernel.add_variable(Variable {
            declaration: self.module().declaration(id, &self.frame.variables),
            space,
            size: layout.size,
            alignment: layout.alignment.max(asked.into()),
            declared: layout.declared(),
            scalars: layout.scalars().unwrap_or_default(),
            contents,
        })
    }

    /// Gives the scalars of its result.
    fn compute(&mut self, it: Computation) -> Result<Operand> {
        let subjects = [
            Self::arithmetic,
            Self::composite,
            Self::memory,
            Self::group,
            Self::image,
        ];
        let mut outcomes = subjects.iter().map(|subject| subject(self, it));
        let scalars = match outcomes.find_map(Result::transpose) {
            Some(scalars) => scalars?,
            None if it.code == Code::ExtInst => self.library(it)?,
            None if it.code == Code::FunctionCall => self.inline(it)?,
            None => return Err(it.rest.refusal()),
        };
        let expected = it.result.scalars()?;
        let fits = |(value, (_, ty)): (&Value, &(u64, Type))| {
            let made = self.kernel[*value].ty;
            let [made, ty] = [made, *ty].map(|it| it.signed_as(ULONG.kind));
            made == ty || made.is_pointer() && ty.is_pointer()
        };
        if scalars.len() != expected.len() || !scalars.iter().zip(&expected).all(fits) {
            return Err(mismatch());
        }
        let layout = it.result.clone();
        Ok(Operand { layout, scalars })
    }

    /// For an instruction in the midst of a block.
    fn perform(&mut self, it: Instruction) -> Result<()> {
        let code = it.op().ok_or_else(|| it.refusal())?;
        let is_hint = matches!(
            code,
            Code::Nop
                | Code::LifetimeStart
                | Code::LifetimeStop
                | Code::AssumeTrueKHR
                | Code::LoopMerge
                | Code::SelectionMerge
                | Code::LoopControlINTEL
        );
        if is_hint || self.write(code, it)? || self.gather(code, it)? {
            return Ok(());
        }
        if code == Code::ImageWrite {
            return self.write_image(it);
        }
        let &[ty, id, ref operands @ ..] = it.operands else {
            return Err(it.refusal());
        };
        let result = &self.module().layout(ty)?;
        let rest = Instruction { operands, ..it };
        let computation = Computation {
            code,
            id,
            result,
            rest,
        };
        let operand = match self.compute(computation) {
            Err(refusal @ Refusal::Unsupported(_)) => {
                self.emit(Op::Refused(refusal), Type::Void, &[]);
                let (scalars, layout) = (self.zeros(result)?, result.clone());
                Operand { layout, scalars }
            }
            outcome => outcome?,
        };
        self.frame.operands.insert(id, operand);
        Ok(())
    }

    fn constant_operand(&mut self, id: Id, what: &str) -> Result<u64> {
        let value = self.single(id)?;
        let varying = || unsupported(format!("{what} that is not constant"));
        self.kernel.bits(value).ok_or_else(varying)
    }
}
