//! A launch's arguments, as the parameters of its kernel take them.

use super::{InstrumentedKernel, InstrumentedParameter, Role, Space};
use crate::{Image, KernelArgument, Launch, MemoryView, Passed, Sampler};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BoundArgument<'a> {
    /// Anything of which too little is known to check it.
    Other,
    Number(u64),
    /// A value of another size.
    Bytes(&'a [u8]),
    Null,
    /// A buffer, a sub-buffer or an SVM block.
    Memory(&'a MemoryView),
    Local {
        size: u64,
    },
    Image(&'a Image),
    Sampler(Sampler),
}

impl<'a> BoundArgument<'a> {
    fn new(role: Role, argument: &'a KernelArgument) -> Self {
        let memory = argument.memory.as_ref();
        let known = match (role, &argument.passed) {
            (Role::Pointer(Space::Local), &Passed::Size(size)) => Some(Self::Local { size }),
            (Role::Pointer(_), passed) if passed.is_null() => Some(Self::Null),
            (Role::Pointer(_), _) => memory.filter(|it| it.size > 0).map(Self::Memory),
            (Role::Value, &Passed::Number { bits, .. }) => Some(Self::Number(bits)),
            // A number may happen to equal a handle.
            (Role::Value, Passed::Object(handle)) => Some(Self::Number(handle.0)),
            (Role::Value, Passed::Bytes(bytes)) => Some(Self::Bytes(bytes)),
            (Role::Value, _) => None,
            (Role::Image, _) => memory.and_then(|it| it.image.as_ref()).map(Self::Image),
            (Role::Sampler, _) => argument.sampler.map(Self::Sampler),
        };
        known.unwrap_or(Self::Other)
    }

    pub(super) fn memory(self) -> Option<&'a MemoryView> {
        match self {
            Self::Memory(memory) => Some(memory),
            _ => None,
        }
    }
}

impl InstrumentedKernel {
    /// The index of the program's argument that a parameter is, or is a part of.
    pub fn argument_of(&self, parameter: u32) -> u32 {
        let part = (parameter as usize + self.parts.len()).checked_sub(self.parameters.len());
        part.and_then(|it| self.parts.get(it))
            .map_or(parameter, |it| it.index)
    }

    pub fn bound_argument<'a>(&self, launch: &'a Launch, index: usize) -> BoundArgument<'a> {
        let both = self.parameters.get(index).zip(launch.arguments.get(index));
        both.map_or(BoundArgument::Other, |(it, argument)| {
            BoundArgument::new(it.role, argument)
        })
    }

    pub fn bound_arguments<'a>(
        &self,
        launch: &'a Launch,
    ) -> impl Iterator<Item = (&InstrumentedParameter, BoundArgument<'a>)> {
        let parameters = self.parameters.iter().enumerate();
        parameters.map(|(index, parameter)| (parameter, self.bound_argument(launch, index)))
    }
}
