//! The short way for the calls that programs make by the million and drivers answer in nanoseconds.
//!
//! A routine call skips [`super::Check::before`], and `after` too unless the driver refuses it.

use super::Model;
use crate::objects::{Absent, Cache, Event, Kernel, Object, Setting, Shape};
use crate::{HeapBlock, ThreadId, host_memory, record};
use clwhy_api::{Address, CallId, Handle, Kind, Words, args};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// The part of the [`crate::Host`] that a routine call needs, which a thread has at hand.
pub trait Glance {
    fn read(&self, from: Address, into: &mut [u8]) -> bool;
    fn thread(&self) -> ThreadId;
    fn heap_block(&self, address: Address) -> Option<HeapBlock>;
}

impl Model {
    /// Whether the call is plainly in order. If it is, the model is now up to date with it.
    #[inline(always)]
    pub fn take_routine<const N: usize>(
        &self,
        cache: &Cache,
        host: &impl Glance,
        id: CallId,
        words: &[u64; N],
    ) -> bool {
        let mut all = Words::default();
        all[..N].copy_from_slice(words);
        match words[..] {
            [_, _, _, _] if id == CallId::clSetKernelArg => {
                self.set_vetted_argument(cache, host, (&all).into())
            }
            [subject, name, room, destination, _] => {
                host_memory::leaves_room(
                    |at| host.heap_block(at),
                    name as u32,
                    Address(destination),
                    room,
                ) && self.is_plain_query(cache, id, Handle(subject), name as u32)
            }
            _ => false,
        }
    }

    #[inline(always)]
    fn is_plain_query(&self, cache: &Cache, id: CallId, subject: Handle, name: u32) -> bool {
        let has_ended = |it: &Arc<Object>| {
            it.activity.note(self.objects.latest_serial());
            it.typed::<Event>()
                .is_some_and(|it| it.ancestry.has_ended())
        };
        let fit = |it: &Arc<Object>| {
            Some(it.kind()) == id.queried()
                && (!record::answer_matters(name)
                    || (it.kind() == Kind::Event && record::tells_of_end(name) && has_ended(it)))
        };
        self.objects
            .with_live(cache, subject, |found| found.is_ok_and(fit))
    }

    #[inline(always)]
    fn set_vetted_argument(
        &self,
        cache: &Cache,
        host: &impl Glance,
        call: args::clSetKernelArg,
    ) -> bool {
        let Some((shape, setting, context)) = self.classify(
            cache,
            #[inline(always)]
            |from, into| host.read(from, into),
            call,
        ) else {
            return false;
        };
        self.objects.with_live(
            cache,
            call.kernel,
            #[inline(always)]
            |found| {
                let Some(kernel) = found.ok().and_then(Object::typed::<Kernel>) else {
                    return false;
                };
                let vetted = kernel.facts.is_vetted(call.arg_index, shape)
                    && kernel.thread.load(Relaxed) == host.thread()
                    && (context.is_null() || context == kernel.object.context_handle);
                if vetted {
                    kernel.set(call.arg_index, setting);
                }
                vetted
            },
        )
    }

    /// An argument's shape, its setting and its context or NULL. None if it looks suspicious.
    #[inline(always)]
    pub(crate) fn classify(
        &self,
        cache: &Cache,
        read: impl Fn(Address, &mut [u8]) -> bool,
        call: args::clSetKernelArg,
    ) -> Option<(Shape, Setting, Handle)> {
        let size = call.arg_size;
        let value = |setting| Some((Shape::bytes(size), setting, Handle::NULL));
        match size {
            _ if (size as i64) < 0 => return None,
            _ if call.arg_value.is_null() => {
                return Some((Shape::null(size), Setting::Null { size }, Handle::NULL));
            }
            8 => {}
            4 => {
                let mut bits = [0; 4];
                read(call.arg_value, &mut bits).then_some(())?;
                return value(Setting::Bits(u32::from_ne_bytes(bits).into()));
            }
            _ => return value(Setting::Value).filter(|_| read(call.arg_value, &mut [0])),
        }
        let mut word = [0; 8];
        read(call.arg_value, &mut word).then_some(())?;
        let handle = Handle(u64::from_ne_bytes(word));
        if handle.is_null() {
            return Some((Shape::ZERO_WORD, Setting::Bits(0), Handle::NULL));
        }
        self.objects.with_live(
            cache,
            handle,
            #[inline(always)]
            |found| match found {
                Ok(object) => {
                    let serial = object.serial;
                    object.note_use_as_argument();
                    Some((
                        object.shape?,
                        Setting::Object { handle, serial },
                        object.context_handle,
                    ))
                }
                Err(Absent::Unknown) => value(Setting::Bits(handle.0)),
                Err(Absent::Released) => None,
            },
        )
    }
}
