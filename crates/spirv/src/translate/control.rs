//! Functions, their blocks, and the jumps between those.

use super::{Computation, Frame, Operand, Translator, mismatch};
use crate::ir::*;
use crate::module::{Id, Instruction, Layout, Position, Shape};
use crate::refusal::{Refusal, Result, malformed, unsupported};
use clwhy_launch::instrumented::Space;
use rustc_hash::FxHashMap;
use spirv::{Decoration, FunctionParameterAttribute, Op as Code};
use std::mem::replace;
use std::rc::Rc;

/// The blocks of one call, and the cells by which values pass between them.
#[derive(Default)]
struct Flow {
    blocks: FxHashMap<Id, BlockId>,
    /// By the phi's id.
    phis: FxHashMap<Id, Vec<CellId>>,
    /// By label: each phi that takes a value from that block, with the value.
    outgoing: FxHashMap<Id, Vec<(Id, Id)>>,
    label: Id,
    /// The blocks that the latest one leads to.
    reached: Vec<BlockId>,
    result: Vec<CellId>,
    after: BlockId,
}

impl Flow {
    fn reach(&mut self, label: Id) -> Result<BlockId> {
        let stray = || malformed("a branch leads out of its function");
        let block = *self.blocks.get(&label).ok_or_else(stray)?;
        self.reached.push(block);
        Ok(block)
    }
}

fn with_code<'a>(body: &[Instruction<'a>], code: Code) -> impl Iterator<Item = Instruction<'a>> {
    body.iter().copied().filter(move |it| it.op() == Some(code))
}

impl<'a> Translator<'a> {
    fn function(&self, id: Id) -> Result<&'a [Instruction<'a>]> {
        let found = self.module().functions.get(&id);
        Ok(found.ok_or_else(|| malformed(format!("id {id} is no function")))?)
    }

    /// The type of a parameter that is a pointer in form, and passes a copy.
    fn by_value(&self, parameter: Instruction) -> Result<Option<Rc<Layout>>> {
        let (module, wanted) = (self.module(), [FunctionParameterAttribute::ByVal as u32]);
        let mut attributes = module.decorations(parameter.word(1)?, Decoration::FuncParamAttr);
        match module.layout(parameter.word(0)?)?.shape {
            Shape::Pointer(_, pointee) if attributes.any(|it| it == wanted) => {
                module.layout(pointee).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// The function that a kernel only hands its arguments to, which has their names.
    fn wrapped(&self, entry: Id) -> Option<Id> {
        let (body, position) = (self.function(entry).ok()?, &mut Position::default());
        let parameters = with_code(body, Code::FunctionParameter).map(|it| it.word(1).ok());
        let parameters = parameters.collect::<Option<Vec<_>>>()?;
        let rest = body
            .iter()
            .filter(|it| !self.module().follow(**it, position));
        match Vec::from_iter(rest.skip(1 + parameters.len()))[..] {
            [_, call, _] if call.op()? == Code::FunctionCall && call.from(3) == parameters => {
                let callee = call.word(2).ok()?;
                let has_body = with_code(self.function(callee).ok()?, Code::Label).count() > 0;
                let alike = |(a, b)| {
                    Some(self.by_value(a).ok()?.is_some() == self.by_value(b).ok()?.is_some())
                };
                let own = with_code(body, Code::FunctionParameter);
                let mut both = own.zip(with_code(
                    self.function(callee).ok()?,
                    Code::FunctionParameter,
                ));
                (has_body && both.all(|it| alike(it) == Some(true))).then_some(callee)
            }
            _ => None,
        }
    }

    pub(super) fn enter(&mut self, entry: Id) -> Result<()> {
        let body = self.function(self.wrapped(entry).unwrap_or(entry))?;
        self.frame.variables = self.module().variables_in(body);
        for (index, parameter) in with_code(body, Code::FunctionParameter).enumerate() {
            let (layout, id) = (
                self.module().layout(parameter.word(0)?)?,
                parameter.word(1)?,
            );
            let value = match (self.by_value(parameter)?, layout.whole()) {
                (Some(it), _) => self.declare(id, &it, Space::Private, Contents::Argument(index)),
                (None, Some(ty)) => self.kernel.add(Op::Parameter(index), ty, &[]),
                _ => return Err(unsupported("a struct or an array as a plain parameter")),
            };
            let declaration = self.module().declaration(id, &self.frame.variables);
            self.kernel
                .parameters
                .push(Parameter { declaration, value });
            let scalars = self.split(value);
            self.frame.operands.insert(id, Operand { layout, scalars });
        }
        self.run(body).map(drop)
    }

    /// The module and the id of a function's body, which may be in another module.
    fn callee(&self, id: Id) -> Result<Result<(usize, Id), String>> {
        if with_code(self.function(id)?, Code::Label).next().is_some() {
            return Ok(Ok((self.frame.module, id)));
        }
        let name = self.module().linked_name(id).unwrap_or_default();
        let mut modules = self.modules.iter().enumerate();
        let found = modules.find_map(|(index, it)| Some((index, *it.exports.get(&name)?)));
        Ok(found.ok_or(name))
    }

    pub(super) fn inline(&mut self, call: Computation) -> Result<Vec<Value>> {
        // A failed assertion counts as printing, so that the original always runs and tells of it.
        let name = self.module().name(call.rest.word(0)?);
        if name.is_some_and(|it| it == "__devicelib_assert_fail") {
            self.emit(Op::Print, INT, &[]);
            return self.zeros(call.result);
        }
        let callee @ (module, id) = match self.callee(call.rest.word(0)?)? {
            Ok(callee) => callee,
            Err(name) => {
                return Err(unsupported(format!(
                    "the function `{name}`, which only the driver has"
                )));
            }
        };
        if self.calls.contains(&callee) {
            return Err(unsupported("recursion"));
        }
        let arguments = call.rest.from(1).iter().map(|it| self.operand(*it));
        let arguments = arguments.collect::<Result<Vec<_>>>()?;
        let frame = Frame {
            module,
            caller: self.place.clone(),
            ..Frame::default()
        };
        let (outer, place) = (replace(&mut self.frame, frame), self.place.clone());
        self.calls.push(callee);
        let result = self.nested(|it| it.pass_and_run(id, arguments));
        self.calls.pop();
        (self.frame, self.place) = (outer, place);
        result
    }

    fn pass_and_run(&mut self, function: Id, arguments: Vec<Operand>) -> Result<Vec<Value>> {
        let body = self.function(function)?;
        self.frame.variables = self.module().variables_in(body);
        for (parameter, mut given) in with_code(body, Code::FunctionParameter).zip(arguments) {
            let (layout, id) = (
                self.module().layout(parameter.word(0)?)?,
                parameter.word(1)?,
            );
            if layout.count != given.layout.count {
                return Err(mismatch());
            }
            if let Some(passed) = self.by_value(parameter)? {
                let copy = self.declare(id, &passed, Space::Private, Contents::Undefined);
                let size = self.kernel.constant(ULONG, passed.size);
                self.copy([copy, given.scalars[0], size], passed.alignment)?;
                given.scalars = vec![copy];
            }
            self.frame.operands.insert(id, Operand { layout, ..given });
        }
        self.run(body)
    }

    fn cells(&mut self, ty: Id) -> Result<Vec<CellId>> {
        let scalars = self.module().layout(ty)?.scalars()?.into_iter();
        Ok(scalars.map(|it| self.kernel.add_cell(it.1, None)).collect())
    }

    fn get(&mut self, cells: &[CellId]) -> Vec<Value> {
        let get = |cell: &CellId| self.emit(Op::Get(*cell), self.kernel.cells[*cell].ty, &[]);
        cells.iter().map(get).collect()
    }

    fn set(&mut self, cells: &[CellId], id: Id) -> Result<()> {
        for (cell, value) in cells.iter().zip(self.scalars(id)?) {
            self.emit(Op::Set(*cell), Type::Void, &[value]);
        }
        Ok(())
    }

    fn flow(&mut self, body: &[Instruction]) -> Result<Flow> {
        let mut flow = Flow {
            result: self.cells(body[0].word(0)?)?,
            after: self.kernel.add_block(),
            ..Flow::default()
        };
        // Nothing jumps to a function's first block, so that goes on in the caller's.
        for label in with_code(body, Code::Label).skip(1) {
            flow.blocks.insert(label.word(0)?, self.kernel.add_block());
        }
        for phi in with_code(body, Code::Phi) {
            self.step()?;
            let id = phi.word(1)?;
            flow.phis.insert(id, self.cells(phi.word(0)?)?);
            for &[value, parent] in phi.from(2).as_chunks().0 {
                flow.outgoing.entry(parent).or_default().push((id, value));
            }
        }
        Ok(flow)
    }

    /// Gives what the function returns. Not every compiler puts a block after those that dominate
    /// it, so each waits until one that leads to it has been translated.
    fn run(&mut self, body: &'a [Instruction<'a>]) -> Result<Vec<Value>> {
        let mut flow = self.flow(body)?;
        let mut blocks = body.chunk_by(|_, it| it.op() != Some(Code::Label)).skip(1);
        let mut ready = Vec::from_iter(blocks.next());
        let labelled =
            |it: &'a [Instruction<'a>]| Some((*flow.blocks.get(it[0].operands.first()?)?, it));
        let mut waiting: FxHashMap<_, _> = blocks.filter_map(labelled).collect();
        let mut is_spoilt = false;
        while let Some(block) = ready.pop() {
            self.frame.position = Position::default();
            for &it in block {
                self.step()?;
                if self.module().follow(it, &mut self.frame.position) {
                    continue;
                }
                self.find_place();
                match self.advance(it, &mut flow) {
                    Ok(()) => {}
                    // What follows a refused instruction may lack its result.
                    Err(refusal) if is_spoilt || matches!(refusal, Refusal::Unsupported(_)) => {
                        self.emit(Op::Refused(refusal), Type::Void, &[]);
                        is_spoilt = true;
                    }
                    Err(refusal) => return Err(refusal),
                }
            }
            ready.extend(
                flow.reached
                    .drain(..)
                    .rev()
                    .filter_map(|it| waiting.remove(&it)),
            );
        }
        self.block = flow.after;
        Ok(self.get(&flow.result))
    }

    /// An instruction without a line keeps that of the one before.
    fn find_place(&mut self) {
        let frame = &self.frame;
        if frame.position != frame.placed {
            let place = self.module().place(frame.position, frame.caller.as_ref());
            self.place = place.or(self.place.take());
            self.frame.placed = self.frame.position;
        }
    }

    fn advance(&mut self, it: Instruction, flow: &mut Flow) -> Result<()> {
        let exit = match it.op() {
            Some(Code::Function | Code::FunctionParameter) => return Ok(()),
            Some(Code::Label) => {
                flow.label = it.word(0)?;
                self.block = flow.blocks.get(&flow.label).copied().unwrap_or(self.block);
                return Ok(());
            }
            Some(Code::Phi) => {
                let (layout, id) = (self.module().layout(it.word(0)?)?, it.word(1)?);
                let scalars = self.get(&flow.phis[&id]);
                if scalars.len() as u64 != layout.count {
                    return Err(mismatch());
                }
                self.frame.operands.insert(id, Operand { layout, scalars });
                return Ok(());
            }
            Some(Code::Branch) => Exit::Jump(flow.reach(it.word(0)?)?),
            Some(Code::BranchConditional) => {
                let targets = [flow.reach(it.word(1)?)?, flow.reach(it.word(2)?)?];
                Exit::Branch(self.single(it.word(0)?)?, targets)
            }
            Some(Code::Switch) => {
                self.leave(flow)?;
                return self.switch(it, flow);
            }
            Some(Code::ReturnValue) => {
                self.set(&flow.result, it.word(0)?)?;
                Exit::Jump(flow.after)
            }
            Some(Code::Return) => Exit::Jump(flow.after),
            Some(Code::Unreachable) => Exit::Return,
            _ => return self.perform(it),
        };
        self.leave(flow)?;
        self.end_block(exit);
        Ok(())
    }

    fn leave(&mut self, flow: &Flow) -> Result<()> {
        let mut outgoing = flow.outgoing.get(&flow.label).into_iter().flatten();
        outgoing.try_for_each(|(phi, value)| self.set(&flow.phis[phi], *value))
    }

    fn end_block(&mut self, exit: Exit) {
        let block = &mut self.kernel.blocks[self.block];
        (block.exit, block.place) = (exit, self.place.clone());
    }

    /// It becomes a chain of branches.
    fn switch(&mut self, it: Instruction, flow: &mut Flow) -> Result<()> {
        let selector = self.single(it.word(0)?)?;
        let ty = self.kernel[selector].ty.integer().ok_or_else(mismatch)?;
        for case in it.from(2).chunks_exact(if ty.bytes == 8 { 3 } else { 2 }) {
            let (words, label) = case.split_at(case.len() - 1);
            let bits = (words.iter().rev()).fold(0, |high, low| high << 32 | u64::from(*low));
            let wanted = self.kernel.constant(ty, bits);
            let is_it = self.emit(Op::Compare("==", ty), Type::Bool, &[selector, wanted]);
            let next = self.kernel.add_block();
            self.end_block(Exit::Branch(is_it, [flow.reach(label[0])?, next]));
            self.block = next;
        }
        self.end_block(Exit::Jump(flow.reach(it.word(1)?)?));
        Ok(())
    }
}
