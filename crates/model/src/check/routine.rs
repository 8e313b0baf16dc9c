//! The short way for the calls that programs make by the million and drivers answer in nanoseconds.
//!
//! A routine call skips [`super::Check::before`], and `after` too unless the driver refuses it.

use super::Model;
use crate::objects::{Cache, Event, Kernel, Object, Setting, Shape};
use crate::{Host, host_memory, record};
use clwhy_api::param::Meaning;
use clwhy_api::{Address, CallId, Effect, Handle, Kind, Words, args};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

impl Model {
    /// Whether the call is plainly in order. If it is, the model is now up to date with it.
    #[inline(always)]
    pub fn take_routine(&self, cache: &Cache, host: &impl Host, id: CallId, words: &Words) -> bool {
        if id == CallId::clSetKernelArg {
            return self.set_vetted_argument(cache, host, words.into());
        }
        let spec = id.spec();
        let (Effect::Answers, [(_, Meaning::Object(kind)), (_, Meaning::QueryName), ..]) =
            (spec.effect, spec.params)
        else {
            return false;
        };
        let about_end = *kind == Kind::Event && record::tells_of_end(words[1] as u32);
        let has_ended = |it: &Arc<Object>| {
            it.typed::<Event>()
                .is_some_and(|it| it.ancestry.has_ended())
        };
        let fit =
            |it: &Arc<Object>| it.is_live() && it.kind() == *kind && (!about_end || has_ended(it));
        (about_end || !record::answer_matters(words[1] as u32))
            && host_memory::leaves_room(host, Address(words[3]), words[2])
            && self
                .objects
                .with(cache, Handle(words[0]), |object| object.is_some_and(fit))
    }

    #[inline(always)]
    fn set_vetted_argument(
        &self,
        cache: &Cache,
        host: &impl Host,
        call: args::clSetKernelArg,
    ) -> bool {
        let Some((shape, setting, context)) = self.classify(cache, host, call) else {
            return false;
        };
        let mut changes_hands = false;
        let vetted = self.objects.with(cache, call.kernel, |object| {
            let Some(kernel) = object.and_then(Object::typed::<Kernel>) else {
                return false;
            };
            let vetted = kernel.object.is_live()
                && kernel.facts.is_vetted(call.arg_index, shape)
                && (context.is_none() || context == context_of(kernel.object));
            if vetted {
                kernel.set(call.arg_index, setting);
                changes_hands = kernel.thread.load(Relaxed) != host.thread();
            }
            vetted
        });
        if changes_hands {
            self.take_kernel(cache, host, CallId::clSetKernelArg, call.kernel);
        }
        vetted
    }

    /// An argument's shape, its setting and its context. None if it looks suspicious.
    #[inline(always)]
    pub(crate) fn classify(
        &self,
        cache: &Cache,
        host: &(impl Host + ?Sized),
        call: args::clSetKernelArg,
    ) -> Option<(Shape, Setting, Option<Handle>)> {
        let size = call.arg_size;
        if (size as i64) < 0 {
            return None;
        }
        if call.arg_value.is_null() {
            return Some((Shape::null(size), Setting::Null { size }, None));
        }
        let value = |setting| Some((Shape::bytes(size), setting, None));
        if size == 4 {
            let mut bits = [0; 4];
            host.read(call.arg_value, &mut bits).then_some(())?;
            return value(Setting::Bits(u32::from_ne_bytes(bits).into()));
        }
        if size != 8 {
            return value(Setting::Value).filter(|_| host.read(call.arg_value, &mut [0]));
        }
        let mut word = [0; 8];
        host.read(call.arg_value, &mut word).then_some(())?;
        let handle = Handle(u64::from_ne_bytes(word));
        if handle.is_null() {
            return Some((Shape::ZERO_WORD, Setting::Bits(0), None));
        }
        self.objects.with(cache, handle, |object| match object {
            None => value(Setting::Bits(handle.0)),
            Some(object) if object.is_live() => {
                let setting = Setting::Object {
                    handle,
                    serial: object.serial,
                };
                Some((Shape::object(object)?, setting, context_of(object)))
            }
            Some(_) => None,
        })
    }
}

#[inline(always)]
fn context_of(object: &Arc<Object>) -> Option<Handle> {
    object.context().map(|context| context.handle())
}
