//! Queries and kernel arguments, which programs make by the million and drivers answer in nanoseconds.
//!
//! These need no check at all, unless the driver refuses them.

use crate::host::HeapBlock;
use crate::rules::host_memory::host_overflow::{self, SCALAR};
use crate::state::call;
use crate::state::objects::{Absent, Classified, Event, Kernel, Lookups, Object};
use crate::state::setting::Setting;
use crate::{Model, ThreadId, record};
use clwhy_api::{Address, CallId, Handle, Kind, Words, args};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// The part of the [`crate::Host`] that a brief call needs, which a thread has at hand.
pub trait BriefHost {
    /// False if all that is not remembered is to fail at once.
    const MAY_SEARCH: bool;

    fn read(&self, from: Address, into: &mut [u8]) -> bool;
    fn thread(&self) -> ThreadId;
    fn heap_block(&self, address: Address) -> Option<HeapBlock>;
}

/// Whether the call is plainly in order. If it is, the model is now up to date with it.
#[inline(always)]
pub fn take_brief<G: BriefHost, const N: usize>(
    model: &Model,
    cache: &Lookups,
    host: &G,
    id: CallId,
    words: &[u64; N],
) -> bool {
    let mut all = Words::default();
    all[..N].copy_from_slice(words);
    match words[..] {
        [_, _, _, _] if id == CallId::clSetKernelArg => {
            set_vetted_argument(model, cache, host, (&all).into())
        }
        [subject, name, room, destination, _] => {
            let (name, block) = (name as u32, |at| host.heap_block(at));
            (G::MAY_SEARCH || room <= SCALAR)
                && host_overflow::leaves_room(block, name, Address(destination), room)
                && is_plain_query::<G>(model, cache, id, Handle(subject), name)
        }
        _ => false,
    }
}

#[inline(always)]
fn is_plain_query<G: BriefHost>(
    model: &Model,
    cache: &Lookups,
    id: CallId,
    subject: Handle,
    name: u32,
) -> bool {
    let has_ended = |it: &Arc<Object>| {
        it.activity.note(model.objects.latest_serial());
        it.typed::<Event>().is_some_and(|it| it.clock.has_ended())
    };
    let may_have_ended =
        |it: &Arc<Object>| G::MAY_SEARCH && it.kind() == Kind::Event && call::tells_of_end(name);
    let fits = |found: Result<&Arc<Object>, Absent>| match found {
        Ok(it) if Some(it.kind()) == id.queried() => {
            !record::answer_matters(name) || (may_have_ended(it) && has_ended(it))
        }
        _ => false,
    };
    model
        .objects
        .with_cached(cache, subject, G::MAY_SEARCH, fits)
}

#[inline(always)]
fn set_vetted_argument<G: BriefHost>(
    model: &Model,
    cache: &Lookups,
    host: &G,
    call: args::clSetKernelArg,
) -> bool {
    model.objects.classify(
        cache,
        G::MAY_SEARCH,
        #[inline(always)]
        |from, into| host.read(from, into),
        call,
        #[inline(always)]
        |argument| set_if_vetted(model, cache, host, call, argument),
    )
}

#[inline(always)]
fn set_if_vetted<G: BriefHost>(
    model: &Model,
    cache: &Lookups,
    host: &G,
    call: args::clSetKernelArg,
    it: Classified,
) -> bool {
    model.objects.with_cached(
        cache,
        call.kernel,
        G::MAY_SEARCH,
        #[inline(always)]
        |found| {
            let Some(kernel) = found.ok().and_then(Object::typed::<Kernel>) else {
                return false;
            };
            let vetted = it.is_vetted(kernel, call.arg_index)
                && (it.setting.is_whole() || !model.keeps_arguments)
                && kernel.thread.load(Relaxed) == host.thread()
                && (it.setting != Setting::Value
                    || !model.host_memory.svm.exists()
                    || kernel.keep_words(call, |from, into| host.read(from, into)));
            if vetted {
                kernel.set(call.arg_index, it.setting);
            }
            vetted
        },
    )
}
