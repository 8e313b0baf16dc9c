//! Where a hooked call goes on to.
//!
//! A process can hold several loaders, each reached in several ways. A route is one such way: a
//! table of the functions behind it. Routes are only ever added, without a lock, so they are safe
//! to use in a forked child.

use clwhy_api::param::Meaning;
use clwhy_api::{CallId, Kind};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

pub const MOST_ROUTES: usize = 32;
/// Stands for whichever route suits the caller of an exported function.
pub const BY_CALLER: usize = 0;

/// What a route was made for.
#[derive(Clone, Copy)]
pub enum Origin {
    /// Imports that are bound to the loader with this `clGetPlatformIDs`.
    Imports(usize),
    /// Lookups in this handle of `dlopen`.
    Library(usize),
    /// The dispatch table below a layer.
    Layer(usize),
    /// Extension functions of this platform.
    Extensions(usize),
}

impl Origin {
    fn key(self) -> usize {
        match self {
            Self::Imports(address) => address << 3 | 1,
            Self::Library(address) => address << 3 | 2,
            Self::Layer(address) => address << 3 | 3,
            Self::Extensions(address) => address << 3 | 4,
        }
    }
}

/// A row is so long that a route in one byte and a call in the next index the whole table.
pub static TARGETS: [[AtomicUsize; 256]; MOST_ROUTES] =
    [const { [const { AtomicUsize::new(0) }; 256] }; MOST_ROUTES];
/// 0 until the route's targets are filled in.
static ORIGINS: [AtomicUsize; MOST_ROUTES] = [const { AtomicUsize::new(0) }; MOST_ROUTES];
static USED: AtomicUsize = AtomicUsize::new(BY_CALLER + 1);
static HAS_BLIND_SPOT: AtomicBool = AtomicBool::new(false);

/// 0 if the loader lacks the function.
#[inline(always)]
pub fn target(route: usize, call: CallId) -> usize {
    TARGETS[route % MOST_ROUTES][call as usize].load(Relaxed)
}

fn of(origin: Origin) -> impl Iterator<Item = usize> {
    (0..MOST_ROUTES).filter(move |route| ORIGINS[*route].load(Acquire) == origin.key())
}

/// A library that was closed and opened again may have its old handle and new addresses.
pub fn find(origin: Origin, call: CallId, function: usize) -> Option<usize> {
    of(origin).find(|route| target(*route, call) == function)
}

pub fn add(origin: Origin, function: impl Fn(CallId) -> usize) -> Option<usize> {
    let index = USED.fetch_add(1, Relaxed);
    let Some(targets) = TARGETS.get(index) else {
        note_blind_spot();
        return None;
    };
    for (slot, call) in targets.iter().zip(CallId::ALL) {
        slot.store(function(*call), Relaxed);
    }
    ORIGINS[index].store(origin.key(), Release);
    Some(index)
}

/// Where `loader` would only hand a call to the probe's layer, imports go straight to what lies below.
/// Calls that may set the loader up, which name no object that it has made, keep their way.
pub fn lead_past(layer: usize, loader: std::ops::Range<u64>) {
    let is_loaders = |route, call| loader.contains(&(target(route, call) as u64));
    let is_imports = |route: &usize| ORIGINS[*route].load(Acquire) % 8 == Origin::Imports(0).key();
    for route in (0..MOST_ROUTES).filter(is_imports) {
        for &call in CallId::ALL {
            if let [(_, Meaning::Object(kind)), ..] = call.spec().params
                && *kind != Kind::Platform
                && is_loaders(route, call)
                && is_loaders(layer, call)
            {
                TARGETS[route][call as usize].store(target(layer, call), Relaxed);
            }
        }
    }
}

/// The route for an extension function that was fetched along `parent`. Its core functions are the
/// parent's, since the model asks its questions along the route of the call.
pub fn extension(parent: usize, platform: u64, call: CallId, function: usize) -> Option<usize> {
    let origin = Origin::Extensions(platform as usize);
    let sibling = |route: &usize| {
        target(*route, CallId::clGetPlatformIDs) == target(parent, CallId::clGetPlatformIDs)
    };
    let route = of(origin)
        .find(sibling)
        .or_else(|| add(origin, |call| target(parent, call)))?;
    TARGETS[route][call as usize].store(function, Release);
    Some(route)
}

/// The program has been given a function with no hook before it.
pub fn note_blind_spot() {
    HAS_BLIND_SPOT.store(true, Relaxed);
}

pub fn has_blind_spot() -> bool {
    HAS_BLIND_SPOT.load(Relaxed)
}
