//! The arguments of a launch, in words.

use super::value;
use crate::objects::{Argument, Object};
use clwhy_channel::trace::record::{Item, push_bytes};
use std::fmt::{Display, Formatter, Result, from_fn};

/// `gain = 1.5`, for each of the kernel's parameters.
pub fn launch_arguments<'a>(
    kernel: &'a Object,
    arguments: &'a [Argument],
) -> impl Iterator<Item = impl Display> {
    let exists = |it: &usize| *it < arguments.len() || kernel.parameter(*it as u64).is_some();
    (0..).take_while(exists).map(move |index| {
        from_fn(move |f| {
            let parameter = kernel.parameter(index as u64);
            match parameter.filter(|it| !it.name.is_empty()) {
                Some(parameter) => write!(f, "{} = ", parameter.name)?,
                None => write!(f, "argument {index} = ")?,
            }
            let value_type = parameter.and_then(|it| it.value_type.as_deref());
            let argument = arguments.get(index).unwrap_or(&Argument::Unset);
            spell(f, argument, value_type.unwrap_or_default())
        })
    })
}

fn spell(f: &mut Formatter, argument: &Argument, value_type: &str) -> Result {
    match argument {
        Argument::Unset => f.write_str("not set"),
        Argument::Value { bytes, is_partial } => {
            let mut words = Vec::new();
            push_bytes(&mut words, bytes);
            let item = Item {
                words: &words,
                length: bytes.len(),
                is_partial: *is_partial,
            };
            value::typed(f, value_type, item)
        }
        // Local memory of a pointer's size is set in just the same way.
        Argument::Local(8) => f.write_str("NULL, or 8 bytes of local memory"),
        Argument::Local(size) => write!(f, "{size} bytes of local memory"),
        Argument::Memory { object, offset } => {
            object.fmt(f)?;
            if *offset > 0 {
                write!(f, "+{offset}")?;
            }
            match object.as_memory().map(|it| (&it.root, it.bytes)) {
                Some((Some(root), _)) => write!(f, " (in {root})"),
                Some((None, bytes @ 1..)) => write!(f, " ({bytes} bytes)"),
                _ => Ok(()),
            }
        }
        Argument::Handle(object) => object.fmt(f),
        Argument::Address(address) => clwhy_api::Address(*address).fmt(f),
    }
}
