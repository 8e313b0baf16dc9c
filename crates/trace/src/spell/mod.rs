//! A call's arguments and its result, in words.

mod answer;
mod launch;
mod memo;
mod structures;
mod value;

pub use launch::launch_arguments;
pub use memo::Memo;
pub use value::spell_value;

use crate::observer::{Call, CallEnd};
use clwhy_api::constants::*;
use clwhy_api::param::Meaning;
use clwhy_api::{CallId, Effect, Family, Status};
use clwhy_channel::trace::pointee::Shape;
use clwhy_channel::trace::record::Item;
use std::fmt::{Display, Formatter, Result, from_fn};

#[derive(Clone, Copy)]
pub struct Spelling<'a> {
    pub call: &'a Call,
    /// Leave out what differs from run to run.
    pub is_stable: bool,
}

impl<'a> Spelling<'a> {
    /// `clFlush(command_queue=queue#1) = CL_SUCCESS`.
    pub fn whole(self) -> impl Display {
        from_fn(move |f| {
            self.arguments(f, usize::MAX)?;
            f.write_str(")")?;
            self.result(f)
        })
    }

    /// As much of [`Self::whole`] as is known before the call returns.
    pub fn beginning(self) -> impl Display {
        let params = self.call.id.spec().params.iter();
        let known = (params.zip(&self.call.plan().pointees)).take_while(|(param, pointee)| {
            param.1 != Meaning::StatusOut && !pointee.is_some_and(|it| it.is_result)
        });
        let count = known.count();
        from_fn(move |f| self.arguments(f, count))
    }

    fn arguments(self, f: &mut Formatter, count: usize) -> Result {
        f.write_str(self.call.id.name())?;
        f.write_str("(")?;
        for (position, label) in self.call.plan().labels.iter().enumerate().take(count) {
            f.write_str(label)?;
            self.argument(f, position)?;
        }
        Ok(())
    }

    fn result(self, f: &mut Formatter) -> Result {
        let (call, status) = (self.call, self.call.status());
        match (call.exit, call.id.spec().effect) {
            (CallEnd::Never, _) => f.write_str(" did not return"),
            (CallEnd::Exception, _) => f.write_str(" was left by an exception"),
            (_, Effect::Creates(_) | Effect::Pointer) => {
                f.write_str(" = ")?;
                self.returned_address(f, call.result())?;
                let failure = status.filter(|it| !it.is_success());
                failure.map_or(Ok(()), |it| write!(f, ", {it}"))
            }
            _ => status.map_or(Ok(()), |it| write!(f, " = {}", spell_status(it))),
        }
    }

    fn argument(self, f: &mut Formatter, position: usize) -> Result {
        let call = self.call;
        let ((name, meaning), word) = (call.id.spec().params[position], call.words()[position]);
        if let Some(pointee) = call.plan().pointees[position] {
            let item = match pointee.is_result {
                true => call.returned_item(position),
                false => call.given_item(position),
            };
            // The probe lends a place for a count that the program does not ask for.
            return match item.filter(|_| word != 0) {
                Some(item) if item.length == 0 && item.is_partial => {
                    self.address(f, word)?;
                    f.write_str(" (unreadable)")
                }
                Some(item) => self.item(f, pointee.shape, pointee.is_result, item),
                None => self.address(f, word),
            };
        }
        match (meaning, call.status(), family_of(call.id, name)) {
            (_, _, Some(family)) if family.name(u64::from(word as u32)).is_some() => {
                f.write_str(&family.spell(u64::from(word as u32)))
            }
            (Meaning::StatusOut, Some(status), _) if word != 0 => {
                write!(f, "[{}]", spell_status(status))
            }
            // Sizes and offsets are among these, and no address is so small.
            (Meaning::Pointer, ..) if name.starts_with("word_") && word < 1 << 32 => word.fmt(f),
            (Meaning::Object(_) | Meaning::Pointer | Meaning::StatusOut, ..) => {
                self.given_address(f, word)
            }
            (Meaning::Size, ..) => word.fmt(f),
            (Meaning::WaitCount, ..) => (word as u32).fmt(f),
            (Meaning::QueryName, ..) if let Some(query) = call.query() => f.write_str(query.name),
            _ if name == "arg_index" => {
                let parameter = self.parameter().filter(|it| !it.name.is_empty());
                (word as u32).fmt(f)?;
                parameter.map_or(Ok(()), |it| write!(f, " {:?}", it.name))
            }
            _ => f.write_str(&clwhy_api::spell_argument(meaning, word)),
        }
    }

    /// The kernel's parameter that the call is about.
    fn parameter(self) -> Option<&'a clwhy_channel::trace::record::Parameter> {
        let [kernel, index] = *self.call.words().first_chunk()?;
        self.call.used(kernel)?.object.parameter(index)
    }

    fn item(self, f: &mut Formatter, shape: Shape, is_result: bool, item: Item) -> Result {
        match shape {
            Shape::Handle(_) | Shape::Handles(_) if is_result => {
                list(f, item, |f, word| self.returned_address(f, word))
            }
            Shape::Handle(_) | Shape::Handles(_) | Shape::Pointers => {
                list(f, item, |f, word| self.given_address(f, word))
            }
            Shape::Timestamp => list(f, item, |f, word| self.time(f, word)),
            Shape::Size | Shape::Sizes | Shape::Uint => list(f, item, |f, word| word.fmt(f)),
            Shape::Statuses => {
                let bytes = item.bytes();
                let statuses = bytes.as_chunks().0.iter().copied().map(i32::from_le_bytes);
                bracketed(f, statuses, item.is_partial, |f, it| {
                    spell_status(Status(it)).fmt(f)
                })
            }
            Shape::Text => text(f, &item.bytes(), item.is_partial),
            Shape::Sources => structures::sources(f, item),
            Shape::Properties => self.properties(f, item),
            Shape::ImageFormats if is_result => list(f, item, structures::image_format),
            Shape::ImageFormats => {
                separated(f, item.words.iter().copied(), structures::image_format)
            }
            Shape::ImageDescription => self.image_description(f, item),
            Shape::Region => structures::region(f, item),
            Shape::Argument => self.kernel_argument(f, item),
            Shape::Bytes => value::untyped(f, item),
            Shape::Answer => self.answer(f, item),
        }
    }

    fn kernel_argument(self, f: &mut Formatter, item: Item) -> Result {
        let parameter = self.parameter();
        let value_type = parameter.and_then(|it| it.value_type.as_deref());
        match (value_type, item.length, item.words) {
            (Some(value_type), ..) => value::typed(f, value_type, item),
            (None, 8, &[word]) if parameter.is_some() || self.call.used(word).is_some() => {
                self.given_address(f, word)
            }
            _ => value::untyped(f, item),
        }
    }

    fn given_address(self, f: &mut Formatter, word: u64) -> Result {
        match self.call.used(word) {
            Some(named) => named.fmt(f),
            None => self.address(f, word),
        }
    }

    fn returned_address(self, f: &mut Formatter, word: u64) -> Result {
        match self.call.made(word) {
            Some(named) => named.fmt(f),
            None => self.given_address(f, word),
        }
    }

    fn address(self, f: &mut Formatter, word: u64) -> Result {
        match word {
            1.. if self.is_stable => f.write_str("<address>"),
            _ => clwhy_api::Address(word).fmt(f),
        }
    }

    fn time(self, f: &mut Formatter, nanoseconds: u64) -> Result {
        match self.is_stable {
            true => f.write_str("<time>"),
            false => nanoseconds.fmt(f),
        }
    }
}

/// For parameters that the call table knows only as numbers.
fn family_of(call: CallId, parameter: &str) -> Option<&'static Family> {
    use CallId::*;
    Some(match (call.core(), parameter) {
        (_, "command_exec_callback_type" | "execution_status") => &EXECUTION_STATES,
        (_, "buffer_create_type") => &BUFFER_CREATE_TYPES,
        (_, "target") => &GL_TEXTURE_TARGETS,
        (clSetKernelExecInfo, "param_name") => &EXEC_INFO,
        (clGetKernelSubGroupInfo, "param_name") => &SUB_GROUP_QUERIES,
        (clGetGLTextureInfo, "param_name") => &GL_TEXTURE_QUERIES,
        (clGetGLContextInfoKHR, "param_name") => &GL_CONTEXT_QUERIES,
        _ => return None,
    })
}

fn spell_status(status: Status) -> impl Display {
    from_fn(move |f| match status.is_success() {
        true => f.write_str("CL_SUCCESS"),
        false => status.fmt(f),
    })
}

fn separated<T>(
    f: &mut Formatter,
    elements: impl IntoIterator<Item = T>,
    mut spell: impl FnMut(&mut Formatter, T) -> Result,
) -> Result {
    for (index, element) in elements.into_iter().enumerate() {
        f.write_str(if index > 0 { ", " } else { "" })?;
        spell(f, element)?;
    }
    Ok(())
}

fn bracketed<T>(
    f: &mut Formatter,
    elements: impl IntoIterator<Item = T>,
    has_more: bool,
    spell: impl FnMut(&mut Formatter, T) -> Result,
) -> Result {
    f.write_str("[")?;
    separated(f, elements, spell)?;
    f.write_str(if has_more { ", ...]" } else { "]" })
}

fn list(f: &mut Formatter, item: Item, spell: impl FnMut(&mut Formatter, u64) -> Result) -> Result {
    bracketed(f, item.words.iter().copied(), item.is_partial, spell)
}

/// Quoted, with escapes for all that a terminal would obey.
fn text(f: &mut Formatter, bytes: &[u8], has_more: bool) -> Result {
    let more = if has_more { "..." } else { "" };
    write!(f, "{:?}{more}", String::from_utf8_lossy(bytes))
}
