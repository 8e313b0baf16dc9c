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
    /// False if all that is not remembered is to fail at once.
    const MAY_SEARCH: bool;

    fn read(&self, from: Address, into: &mut [u8]) -> bool;
    fn thread(&self) -> ThreadId;
    fn heap_block(&self, address: Address) -> Option<HeapBlock>;
}

impl Model {
    /// Whether the call is plainly in order. If it is, the model is now up to date with it.
    #[inline(always)]
    pub fn take_routine<G: Glance, const N: usize>(
        &self,
        cache: &Cache,
        host: &G,
        id: CallId,
        words: &[u64; N],
    ) -> bool {
        let mut all = Words::default();
        all[..N].copy_from_slice(words);
        match words[..] {
            _ if self.avoids_fast_paths => false,
            [_, _, _, _] if id == CallId::clSetKernelArg => {
                self.set_vetted_argument(cache, host, (&all).into())
            }
            [subject, name, room, destination, _] => {
                let (name, block) = (name as u32, |at| host.heap_block(at));
                (G::MAY_SEARCH || room <= host_memory::SCALAR)
                    && host_memory::leaves_room(block, name, Address(destination), room)
                    && self.is_plain_query::<G>(cache, id, Handle(subject), name)
            }
            _ => false,
        }
    }

    #[inline(always)]
    fn is_plain_query<G: Glance>(
        &self,
        cache: &Cache,
        id: CallId,
        subject: Handle,
        name: u32,
    ) -> bool {
        let has_ended = |it: &Arc<Object>| {
            it.activity.note(self.objects.latest_serial());
            it.typed::<Event>()
                .is_some_and(|it| it.ancestry.has_ended())
        };
        let may_have_ended = |it: &Arc<Object>| {
            G::MAY_SEARCH && it.kind() == Kind::Event && record::tells_of_end(name)
        };
        let fits = |found: Result<&Arc<Object>, Absent>| match found {
            Ok(it) if Some(it.kind()) == id.queried() => {
                !record::answer_matters(name) || (may_have_ended(it) && has_ended(it))
            }
            _ => false,
        };
        self.objects.glance(cache, subject, G::MAY_SEARCH, fits)
    }

    #[inline(always)]
    fn set_vetted_argument<G: Glance>(
        &self,
        cache: &Cache,
        host: &G,
        call: args::clSetKernelArg,
    ) -> bool {
        let set = self.classify(
            cache,
            G::MAY_SEARCH,
            #[inline(always)]
            |from, into| host.read(from, into),
            call,
            #[inline(always)]
            |argument| self.set_if_vetted(cache, host, call, argument),
        );
        set.is_some()
    }

    #[inline(always)]
    fn set_if_vetted<G: Glance>(
        &self,
        cache: &Cache,
        host: &G,
        call: args::clSetKernelArg,
        it: Argument,
    ) -> Option<()> {
        self.objects.glance(
            cache,
            call.kernel,
            G::MAY_SEARCH,
            #[inline(always)]
            |found| {
                let kernel = found.ok()?.typed::<Kernel>()?;
                let vetted = kernel.facts.is_vetted(call.arg_index, it.shape)
                    && kernel.thread.load(Relaxed) == host.thread()
                    && (it.context.is_null() || it.context == kernel.object.context_handle);
                vetted.then(|| kernel.set(call.arg_index, it.setting))
            },
        )
    }

    /// Hands the argument on, unless it looks suspicious. Each sort has a call of its own, so that
    /// `then` is compiled for that sort.
    #[inline(always)]
    pub(crate) fn classify<R>(
        &self,
        cache: &Cache,
        may_search: bool,
        read: impl Fn(Address, &mut [u8]) -> bool,
        call: args::clSetKernelArg,
        then: impl Fn(Argument) -> Option<R>,
    ) -> Option<R> {
        let size = call.arg_size;
        let plain = |shape, setting| Argument {
            shape,
            setting,
            context: Handle::NULL,
        };
        let value = |setting| plain(Shape::bytes(size), setting);
        match size {
            _ if (size as i64) < 0 => return None,
            _ if call.arg_value.is_null() => {
                return then(plain(Shape::null(size), Setting::Null { size }));
            }
            8 => {}
            4 => {
                let mut bits = [0; 4];
                read(call.arg_value, &mut bits).then_some(())?;
                return then(value(Setting::Bits(u32::from_ne_bytes(bits).into())));
            }
            _ => {
                read(call.arg_value, &mut [0]).then_some(())?;
                return then(value(Setting::Value));
            }
        }
        let mut word = [0; 8];
        read(call.arg_value, &mut word).then_some(())?;
        let handle = Handle(u64::from_ne_bytes(word));
        if handle.is_null() {
            return then(plain(Shape::ZERO_WORD, Setting::Bits(0)));
        }
        let describe = |found: Result<&Arc<Object>, Absent>| {
            let object = found?;
            object.note_use_as_argument();
            Ok((object.shape, object.serial, object.context_handle))
        };
        match self.objects.glance(cache, handle, may_search, describe) {
            Ok((shape, serial, context)) => then(Argument {
                shape: shape?,
                setting: Setting::Object { handle, serial },
                context,
            }),
            Err(Absent::Unknown) => then(value(Setting::Bits(handle.0))),
            Err(Absent::Released) => None,
        }
    }
}

pub(crate) struct Argument {
    pub shape: Shape,
    pub setting: Setting,
    /// NULL unless it is an object.
    context: Handle,
}
