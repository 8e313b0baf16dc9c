//! What is defined outside the functions: constants, variables, and the work-item's numbers.

use super::{Computation, Operand, Translator};
use crate::ir::*;
use crate::module::{Id, Instruction, Layout, Shape};
use crate::refusal::{Refusal, Result, malformed, unsupported};
use clwhy_launch::instrumented::Space;
use spirv::{BuiltIn, Decoration, Op as Code};

const MOST_CONSTANT_BYTES: u64 = 16 << 20;

/// The function of C that gives it, and its result.
fn query(built_in: u32) -> Result<(&'static str, Type)> {
    use BuiltIn::*;
    let of_size = |name| Ok((name, ULONG.into()));
    let of_uint = |name| Ok((name, UINT.into()));
    match BuiltIn::from_u32(built_in) {
        Some(GlobalInvocationId) => of_size("get_global_id"),
        Some(LocalInvocationId) => of_size("get_local_id"),
        Some(WorkgroupId) => of_size("get_group_id"),
        Some(GlobalSize) => of_size("get_global_size"),
        Some(WorkgroupSize) => of_size("get_local_size"),
        Some(EnqueuedWorkgroupSize) => of_size("get_enqueued_local_size"),
        Some(NumWorkgroups) => of_size("get_num_groups"),
        Some(GlobalOffset) => of_size("get_global_offset"),
        Some(GlobalLinearId) => of_size("get_global_linear_id"),
        Some(LocalInvocationIndex) => of_size("get_local_linear_id"),
        Some(WorkDim) => of_uint("get_work_dim"),
        Some(SubgroupSize) => of_uint("get_sub_group_size"),
        Some(SubgroupMaxSize) => of_uint("get_max_sub_group_size"),
        Some(NumSubgroups) => of_uint("get_num_sub_groups"),
        Some(NumEnqueuedSubgroups) => of_uint("get_enqueued_num_sub_groups"),
        Some(SubgroupId) => of_uint("get_sub_group_id"),
        Some(SubgroupLocalInvocationId) => of_uint("get_sub_group_local_id"),
        Some(other) => Err(unsupported(format!("the built-in variable {other:?}"))),
        None => Err(unsupported(format!("built-in variable {built_in}"))),
    }
}

impl Translator<'_> {
    pub(super) fn global(&mut self, id: Id) -> Result<Operand> {
        if self.module().functions.contains_key(&id) {
            return Err(unsupported("a pointer to a function"));
        }
        let it = self.module().definition(id)?;
        let layout = self.module().layout(it.word(0)?)?;
        let composed = |code, operands| Computation {
            code,
            id,
            result: &layout,
            rest: Instruction {
                opcode: code as u32,
                operands,
            },
        };
        let scalars = match (it.op(), layout.whole()) {
            (Some(Code::ConstantNull | Code::Undef), _) => self.zeros(&layout)?,
            (Some(Code::ConstantComposite | Code::SpecConstantComposite), _) => {
                return self.compute(composed(Code::CompositeConstruct, it.from(2)));
            }
            (Some(Code::SpecConstantOp), _) => {
                let code = Code::from_u32(it.word(2)?).ok_or_else(|| it.refusal())?;
                return self.compute(composed(code, it.from(3)));
            }
            (Some(Code::ConstantSampler), Some(Type::Sampler)) => {
                // The bits of CLK_ADDRESS_*, CLK_NORMALIZED_COORDS_TRUE and CLK_FILTER_*.
                let filter = 0x10 << (it.word(4)? & 1);
                let bits = (it.word(2)? & 7) << 1 | it.word(3)? & 1 | filter;
                vec![self.kernel.constant(Type::Sampler, bits.into())]
            }
            (Some(Code::Variable), _) => vec![self.address(id, it, &layout)?],
            (_, Some(ty))
                if layout.count == 1
                    && let Some(bits) = self.module().literal(id) =>
            {
                vec![self.kernel.constant(ty, bits)]
            }
            _ => return Err(it.refusal()),
        };
        Ok(Operand { layout, scalars })
    }

    fn address(&mut self, id: Id, variable: Instruction, pointer: &Layout) -> Result<Value> {
        let (module, key) = (self.module(), (self.frame.module, id));
        if let Some(known) = self.globals.get(&key) {
            return Ok(*known);
        }
        let Shape::Pointer(Some(space), pointee) = pointer.shape else {
            return Err(malformed("a variable has no address space"));
        };
        let layout = module.layout(pointee)?;
        let is_constant = space == Space::Constant || module.has(id, Decoration::Constant);
        let address = match (module.decoration(id, Decoration::BuiltIn), variable.from(3)) {
            (Some(built_in), _) => self.built_in(id, built_in, &layout)?,
            _ if space == Space::Local => self.declare(id, &layout, space, Contents::Undefined),
            (_, &[initial]) if is_constant && layout.size <= MOST_CONSTANT_BYTES => {
                self.table(id, initial, &layout, space)?
            }
            _ => return Err(unsupported("a variable in global memory")),
        };
        self.globals.insert(key, address);
        Ok(address)
    }

    /// One that holds pointers becomes a private variable, so that they keep their bounds.
    fn table(&mut self, id: Id, initial: Id, layout: &Layout, space: Space) -> Result<Value> {
        if layout
            .scalars()
            .is_ok_and(|all| all.iter().any(|it| it.1.is_pointer()))
        {
            let address = self.declare(id, layout, Space::Private, Contents::Undefined);
            self.at_first(|it| it.store(address, initial, &[]))?;
            return Ok(address);
        }
        let mut bytes = Vec::new();
        self.lay_out(initial, 0, &mut bytes)?;
        bytes.truncate(layout.size as usize);
        Ok(self.declare(id, layout, space, Contents::Bytes(bytes)))
    }

    /// Has the work done in the kernel's first block.
    fn at_first<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (block, place) = (std::mem::take(&mut self.block), self.place.take());
        let outcome = work(self);
        (self.block, self.place) = (block, place);
        outcome
    }

    /// It becomes a private variable, which the first block fills.
    fn built_in(&mut self, id: Id, built_in: u32, layout: &Layout) -> Result<Value> {
        let ((name, result), lanes) = (query(built_in)?, layout.scalars()?);
        let address = self.declare(id, layout, Space::Private, Contents::Undefined);
        self.at_first(|it| {
            for (dimension, (offset, ty)) in (0..).zip(&lanes) {
                let dimension = (lanes.len() > 1).then(|| it.kernel.constant(UINT, dimension));
                let number = it.call(name, result, dimension.as_slice(), true);
                let number = it.emit(Op::Convert(result.scalar().unwrap_or(UINT)), *ty, &[number]);
                it.store_piece(address, *offset, number, super::memory::NATURAL);
            }
        });
        Ok(address)
    }

    fn lay_out(&mut self, constant: Id, start: u64, bytes: &mut Vec<u8>) -> Result<()> {
        let (module, it) = (self.module(), self.module().definition(constant)?);
        let layout = module.layout(it.word(0)?)?;
        if start + layout.size > MOST_CONSTANT_BYTES {
            return Err(Refusal::TooLarge("the limit of 16 MiB on a constant"));
        }
        match (it.op(), module.literal(constant)) {
            (Some(Code::ConstantNull | Code::Undef), _) => {}
            (Some(Code::ConstantComposite | Code::SpecConstantComposite), _) => {
                for (index, part) in (0..).zip(it.from(2)) {
                    let start = start + layout.member(index)?.0;
                    self.nested(|it| it.lay_out(*part, start, bytes))?;
                }
            }
            (_, Some(bits)) => {
                bytes.resize(start as usize, 0);
                bytes.extend(bits.to_le_bytes().iter().take(layout.size as usize));
            }
            _ => return Err(unsupported("a constant that holds a pointer")),
        }
        Ok(())
    }
}
