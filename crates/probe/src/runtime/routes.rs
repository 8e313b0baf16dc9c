//! Where a hooked call goes on to.
//!
//! A process can hold several loaders, each reached in several ways. A route is one such way: a
//! table of the functions behind it. Routes are only ever added, without a lock, so they are safe
//! to use in a forked child.

use crate::arch::Caller;
use crate::os;
use clwhy_api::param::Meaning;
use clwhy_api::{CallId, Kind};
use clwhy_model::rules::process::gap::Gap;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

pub const MOST_ROUTES: usize = 32;
/// Stands for whichever route suits the caller of an exported function.
pub const BY_CALLER: usize = 0;

/// What a route was made for.
#[derive(Clone, Copy)]
pub enum RouteOrigin {
    /// Imports that are bound to the loader with this `clGetPlatformIDs`.
    Imports(usize),
    /// Lookups in this handle of `dlopen`.
    Library(usize),
    /// The dispatch table below a layer.
    Layer(usize),
    /// Extension functions of this platform.
    Extensions(usize),
}

impl RouteOrigin {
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
static HAD_EARLY_CALLS: AtomicBool = AtomicBool::new(false);
static HAS_UNHOOKED_FUNCTION: AtomicBool = AtomicBool::new(false);

/// 0 if the loader lacks the function.
#[inline(always)]
pub fn target(route: usize, call: CallId) -> usize {
    TARGETS[route % MOST_ROUTES][call as usize].load(Relaxed)
}

fn of(origin: RouteOrigin) -> impl Iterator<Item = usize> {
    (0..MOST_ROUTES).filter(move |route| ORIGINS[*route].load(Acquire) == origin.key())
}

/// A library that was closed and opened again may have its old handle and new addresses.
pub fn find_or_add(
    origin: RouteOrigin,
    call: CallId,
    address: usize,
    functions: impl Fn(CallId) -> usize,
) -> Option<usize> {
    let found = of(origin).find(|route| target(*route, call) == address);
    found.or_else(|| add(origin, functions))
}

fn add(origin: RouteOrigin, function: impl Fn(CallId) -> usize) -> Option<usize> {
    let index = USED.fetch_add(1, Relaxed);
    let Some(targets) = TARGETS.get(index) else {
        note_unhooked_function();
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
pub fn bypass_loader(layer: usize, loader: std::ops::Range<u64>) {
    let is_loaders = |route, call| loader.contains(&(target(route, call) as u64));
    let is_imports =
        |route: &usize| ORIGINS[*route].load(Acquire) % 8 == RouteOrigin::Imports(0).key();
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
    let origin = RouteOrigin::Extensions(platform as usize);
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
pub fn note_unhooked_function() {
    HAS_UNHOOKED_FUNCTION.store(true, Relaxed);
}

/// Calls were made before there was any hook.
#[cfg(windows)]
pub fn note_early_calls() {
    HAD_EARLY_CALLS.store(true, Relaxed);
    note_unhooked_function();
}

/// Why some calls pass unseen.
pub fn gap() -> Gap {
    match HAD_EARLY_CALLS.load(Relaxed) {
        true => Gap::EarlyCalls,
        false => Gap::Hooks,
    }
}

pub fn has_unhooked_function() -> bool {
    HAS_UNHOOKED_FUNCTION.load(Relaxed)
}

/// The code of the modules that have called an exported function: start, end and route.
static CALLERS: [[AtomicU64; 3]; 64] = [const { [const { AtomicU64::new(0) }; 3] }; 64];

/// The call's route, if it names one or comes from the first module that made a call.
#[inline(always)]
pub fn at_once(caller: &Caller) -> Option<usize> {
    let [start, end, route] = &CALLERS[0];
    match caller.route() {
        BY_CALLER => {
            let is_first = caller.return_address < end.load(Acquire)
                && caller.return_address >= start.load(Relaxed);
            is_first.then(|| route.load(Relaxed) as usize)
        }
        route => {
            std::hint::cold_path();
            Some(route)
        }
    }
}

#[inline(always)]
pub fn of_call(caller: &Caller, call: CallId) -> usize {
    match caller.route() {
        BY_CALLER => for_caller(caller.return_address, call).unwrap_or(BY_CALLER),
        route => route,
    }
}

/// The route to the loader that the caller's import would have been bound to without clwhy.
#[inline(always)]
fn for_caller(caller: u64, call: CallId) -> Option<usize> {
    for [start, end, route] in &CALLERS {
        let end = end.load(Acquire);
        if end == 0 {
            break;
        }
        if (start.load(Relaxed)..end).contains(&caller) {
            return Some(route.load(Relaxed) as usize);
        }
    }
    std::panic::catch_unwind(|| bind_caller(caller, call)).ok()?
}

#[cold]
fn bind_caller(caller: u64, call: CallId) -> Option<usize> {
    static CALLERS_USED: AtomicUsize = AtomicUsize::new(0);
    let (loader, functions) = os::imports_of(caller, call)?;
    let (origin, first) = (RouteOrigin::Imports(loader), CallId::clGetPlatformIDs);
    let route = find_or_add(origin, first, functions(first), functions)?;
    let addresses = os::extent_of(caller).unwrap_or(caller..caller + 1);
    if let Some([start, end, slot]) = CALLERS.get(CALLERS_USED.fetch_add(1, Relaxed)) {
        start.store(addresses.start, Relaxed);
        slot.store(route as u64, Relaxed);
        end.store(addresses.end, Release);
    }
    Some(route)
}
