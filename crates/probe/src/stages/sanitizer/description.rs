//! One launch, in the terms of its instrumented kernel.

use super::arguments::{Arguments, Setting};
use super::builds::InstrumentedBuild;
use super::{Stage, shadows};
use clwhy_api::CallId::*;
use clwhy_api::constants::{CL_ADDRESS_NONE, CL_MEM_READ_ONLY};
use clwhy_api::queries::*;
use clwhy_channel::kernels::Reach;
use clwhy_launch::instrumented::{
    Given, InstrumentedKernel, InstrumentedProgram, Launch, Memory, Role, Space,
};
use clwhy_launch::usage::Passed;
use clwhy_model::in_kernel;
use clwhy_model::in_kernel::Launching;
use clwhy_model::lock;
use clwhy_model::rules::kernels::unchecked_kernel::Reason;
use rustc_hash::FxHasher;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

pub struct Description {
    pub build: Arc<InstrumentedBuild>,
    pub instrumented: Arc<InstrumentedProgram>,
    /// Among the instrumented kernel's kernels.
    pub index: usize,
    pub arguments: Arguments,
    pub numbers: Launch,
}

impl Description {
    pub fn of(stage: Stage, launching: &Launching) -> Result<Self, Reason> {
        let build = (stage.sanitizer.programs).build(launching.program.0, launching.device.0)?;
        if launching.is_faulty {
            return Err(Reason::FaultyLaunch);
        }
        let instrumented = build.rewritten(stage)?;
        let is_it = |it: &InstrumentedKernel| {
            it.name == *launching.kernel && it.parameters.len() == launching.memory.len()
        };
        let index = instrumented
            .kernels
            .iter()
            .position(is_it)
            .ok_or(Reason::Missing)?;
        let arguments = lock(&stage.sanitizer.kernels).get(&stage.words[1]).cloned();
        let arguments = arguments.unwrap_or_default();
        Ok(Self {
            numbers: numbers(stage, launching, &instrumented.kernels[index], &arguments),
            build,
            instrumented,
            index,
            arguments,
        })
    }

    pub fn kernel(&self) -> &InstrumentedKernel {
        &self.instrumented.kernels[self.index]
    }

    /// Stands for its sizes and the arguments that it passes by value.
    pub fn hash_of_numbers(&self) -> u64 {
        let (mut hasher, launch) = (FxHasher::default(), &self.numbers);
        (launch.offset, launch.global, launch.local).hash(&mut hasher);
        for (index, parameter) in self.kernel().parameters.iter().enumerate() {
            let is_value = parameter.role == Role::Value;
            (self.arguments.get(index).filter(|_| is_value)).hash(&mut hasher);
            (launch.arguments[index] == Given::Null).hash(&mut hasher);
        }
        hasher.finish()
    }

    /// `is_too_large` if some buffer has no shadow.
    pub fn reach(&self, is_too_large: bool) -> Reach {
        let kernel = self.kernel();
        let mut given = kernel.parameters.iter().zip(&self.numbers.arguments);
        Reach::Checked {
            accesses: kernel.checked,
            gaps: kernel.unchecked.clone(),
            is_too_large,
            has_unknown_memory: given
                .any(|(it, given)| matches!((it.role, given), (Role::Pointer(_), Given::Other))),
        }
    }
}

fn numbers(
    stage: Stage,
    launching: &Launching,
    kernel: &InstrumentedKernel,
    set: &Arguments,
) -> Launch {
    let (driver, numbers) = (&stage.context.driver, &launching.numbers);
    let given = |index: usize| {
        let (setting, memory) = (set.get(index)?, launching.memory[index].as_ref());
        Some(match (kernel.parameters[index].role, setting) {
            (Role::Pointer(Space::Local), Setting::Size(size)) => Given::Local { size: *size },
            (Role::Pointer(_), _) if setting.is_null() => Given::Null,
            (Role::Pointer(_), _) => {
                let memory = memory.filter(|it| it.size > 0)?;
                Given::Memory(Memory {
                    size: memory.size,
                    before: memory.start,
                    read_only: (memory.flags | stage.context.block_flags(memory.storage.0))
                        & CL_MEM_READ_ONLY
                        != 0,
                    root: memory.storage.0,
                    origin: memory.offset,
                })
            }
            (Role::Value, Setting::Value(bytes)) => Given::Number(match bytes[..] {
                [byte] => byte.into(),
                [a, b] => u16::from_ne_bytes([a, b]).into(),
                [a, b, c, d] => u32::from_ne_bytes([a, b, c, d]).into(),
                _ => u64::from_ne_bytes(bytes[..].try_into().ok()?),
            }),
            (Role::Image, _) => Given::Image {
                data_type: memory?.image?.format[1],
                width: memory?.image?.extent[0],
            },
            (Role::Sampler, Setting::Value(bytes))
                if numbers.arguments[index] == Passed::Memory =>
            {
                let sampler = u64::from_ne_bytes(bytes[..].try_into().ok()?);
                let ask = |name: u32| driver.number(clGetSamplerInfo, &[sampler, name.into()]);
                Given::Sampler {
                    normalized: ask(CL_SAMPLER_NORMALIZED_COORDS)? != 0,
                    unaddressed: ask(CL_SAMPLER_ADDRESSING_MODE)? == u64::from(CL_ADDRESS_NONE),
                }
            }
            _ => return None,
        })
    };
    let indices = 0..kernel.parameters.len();
    // A rehearsal may have chosen the group size.
    let mut local = [1; 3];
    let sizes = match stage.call.id {
        clEnqueueTask => vec![1],
        _ => in_kernel::words_at(stage.check, stage.words[5], numbers.dimensions),
    };
    local
        .iter_mut()
        .zip(&sizes)
        .for_each(|(to, from)| *to = *from);
    Launch {
        arguments: indices
            .map(|it| given(it).unwrap_or(Given::Other))
            .collect(),
        offset: numbers.offset,
        global: numbers.global,
        local: (!sizes.is_empty()).then_some(local),
        shadow_limit: match stage.sanitizer.settings.deep {
            true => shadows::limit(driver, launching.device.0),
            false => 0,
        },
    }
}
