//! Two threads that change one kernel at once, or between the other's change and its launch.
//!
//! A kernel remembers the thread that changed it last, so a call from the same thread costs one
//! comparison. Only when it changes hands is that thread asked which call it is in.

use super::{Check, Model};
use crate::argument::signature;
use crate::objects::{Cache, Kernel, Object, Ref, Setting};
use crate::rules::order::kernel_thread_race::KernelThreadRace;
use crate::{FaultClass, Host, Site, ThreadId, lock};
use clwhy_api::{CallId, Handle};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub fn needs_kernel_alone(call: CallId) -> bool {
    use CallId::*;
    matches!(
        call.core(),
        clSetKernelArg | clSetKernelArgSVMPointer | clSetKernelExecInfo | clCloneKernel
    )
}

impl Model {
    #[cold]
    #[inline(never)]
    pub(super) fn take_kernel(
        &self,
        cache: &Cache,
        host: &dyn Host,
        call: CallId,
        handle: Handle,
    ) -> Option<()> {
        let object = self.objects.get(cache, handle)?;
        let kernel = object.typed::<Kernel>()?.detail;
        let (latest, this) = (&kernel.thread, host.thread());
        let previous = Some(latest.load(Relaxed)).filter(|it| *it != this)?;
        latest.store(this, Relaxed);
        let stack = host.stack();
        hand_over(kernel, previous, Site { call, stack });
        // Clones only read the kernel.
        let both_clone = |other| other == call && call == CallId::clCloneKernel;
        let clashes =
            |other, subject| needs_kernel_alone(other) && subject == handle && !both_clone(other);
        let other = host.call_in_progress(previous, &clashes)?;
        let (stack, kernel) = (host.full_stack(), object.named());
        let fault = KernelThreadRace {
            kernel,
            other,
            replaced: None,
        };
        let finding = host.raise(Site { call, stack }, fault.into(), FaultClass::Wrong);
        host.answer(finding, None, false);
        Some(())
    }
}

/// Who has set a kernel's arguments for a launch that is still to come.
#[derive(Default)]
pub struct Claims {
    /// A bit for each argument that the kernel's thread has set since the latest launch.
    fresh: AtomicU64,
    /// A bit for each thread whose launches must be held against the claims.
    concerned: AtomicU64,
    state: Mutex<Option<Box<State>>>,
}

#[derive(Default)]
struct State {
    claims: Vec<Claim>,
    /// A launch with another's argument, and that value. It is no fault unless the other launches
    /// with it too: some programs have one thread set what another launches.
    suspect: Option<(Claim, Site)>,
}

/// An argument that a thread had set, and no launch had taken, when the kernel changed hands.
#[derive(Clone, Copy)]
struct Claim {
    thread: ThreadId,
    index: u32,
    setting: Setting,
    /// The other thread's first call.
    taken_at: Site,
    another_has_launched: bool,
}

/// None are left for arguments past the 64th.
fn argument_bit(index: u32) -> u64 {
    1u64.checked_shl(index).unwrap_or_default()
}

fn thread_bit(thread: ThreadId) -> u64 {
    1 << (thread % 64)
}

impl Claims {
    #[inline]
    pub fn note_set(&self, index: u32) {
        let fresh = self.fresh.load(Relaxed) | argument_bit(index);
        self.fresh.store(fresh, Relaxed);
    }

    /// Whether that is all that this thread's launch has to do with them.
    #[inline]
    pub fn note_launch(&self, thread: ThreadId) -> bool {
        let is_plain = self.concerned.load(Relaxed) & thread_bit(thread) == 0;
        if is_plain && self.fresh.load(Relaxed) != 0 {
            self.fresh.store(0, Relaxed);
        }
        is_plain
    }

    /// `change` is given the fresh arguments. What `owner` has set anew is no longer claimed.
    fn update<R>(&self, owner: ThreadId, change: impl FnOnce(&mut State, u64) -> R) -> R {
        let mut state = lock(&self.state);
        let (state, fresh) = (state.get_or_insert_default(), self.fresh.swap(0, Relaxed));
        (state.claims).retain(|it| it.thread != owner || fresh & argument_bit(it.index) == 0);
        let result = change(state, fresh);
        let concerns = |it: &Claim| match it.another_has_launched {
            true => thread_bit(it.thread),
            false => u64::MAX,
        };
        let claims = state
            .claims
            .iter()
            .chain(state.suspect.iter().map(|it| &it.0));
        let concerned = claims.map(concerns).fold(0, |all, it| all | it);
        self.concerned.store(concerned, Relaxed);
        result
    }
}

fn hand_over(kernel: &Kernel, thread: ThreadId, taken_at: Site) {
    if kernel.claims.fresh.load(Relaxed) == 0 {
        return;
    }
    kernel.claims.update(thread, |state, fresh| {
        let is_claimed = |(index, _): &(u32, _)| thread != 0 && fresh & argument_bit(*index) != 0;
        let claim = |(index, setting)| Claim {
            thread,
            index,
            setting,
            taken_at,
            another_has_launched: false,
        };
        (state.claims).extend(kernel.settings().filter(is_claimed).map(claim));
    });
}

/// A launch takes the arguments as they are now.
#[inline]
pub(super) fn launching(check: &Check) -> Option<()> {
    use CallId::*;
    matches!(
        check.id,
        clEnqueueNDRangeKernel | clEnqueueTask | clCommandNDRangeKernelKHR
    )
    .then_some(())?;
    let kernel = check
        .operands
        .objects
        .iter()
        .find_map(Object::typed::<Kernel>)?;
    (!kernel.claims.note_launch(check.host.thread())).then(|| settle_claims(check, kernel))?
}

#[cold]
fn settle_claims(check: &Check, kernel: Ref<Kernel>) -> Option<()> {
    let (this, site) = (check.host.thread(), check.full_site());
    let (claim, launch) = (kernel.claims).update(kernel.thread.load(Relaxed), |state, _| {
        let now = |it: &Claim| kernel.settings().nth(it.index as usize).map(|it| it.1);
        let is_lost = |it: &Claim| now(it) != Some(it.setting);
        state.claims.retain(is_lost);
        let lost = state.claims.extract_if(.., |it| it.thread == this).last();
        (state.claims.iter_mut()).for_each(|it| it.another_has_launched = true);
        let confirmed = state
            .suspect
            .take()
            .filter(|(it, _)| it.thread != this && !is_lost(it));
        let Some(mut lost) = lost else {
            return confirmed;
        };
        if lost.another_has_launched {
            return Some((lost, site));
        }
        lost.setting = now(&lost)?;
        state.suspect = Some((lost, site));
        confirmed
    })?;
    let fault = KernelThreadRace {
        kernel: kernel.named(),
        other: claim.taken_at,
        replaced: Some(signature::argument(check.host, kernel, claim.index)),
    };
    let finding = check.host.raise(launch, fault.into(), FaultClass::Likely);
    check.host.answer(finding, None, false);
    Some(())
}
