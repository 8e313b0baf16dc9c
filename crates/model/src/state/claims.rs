//! Which thread has set a kernel's arguments for a launch that is still to come.

use super::setting::Setting;
use crate::{Site, ThreadId, lock};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Default)]
pub struct Claims {
    /// A bit for each argument that the kernel's thread has set since the latest launch.
    fresh: AtomicU64,
    /// A bit for each thread whose launches must be held against the claims.
    concerned: AtomicU64,
    state: Mutex<Option<Box<ClaimList>>>,
}

#[derive(Default)]
struct ClaimList {
    claims: Vec<Claim>,
    /// A launch with another's argument, and that value. It is no fault unless the other launches
    /// with it too: some programs have one thread set what another launches.
    suspect: Option<(Claim, Site)>,
}

/// An argument that a thread had set, and no launch had taken, when the kernel changed hands.
#[derive(Clone, Copy)]
pub struct Claim {
    thread: ThreadId,
    pub index: u32,
    setting: Setting,
    /// The other thread's first call.
    pub taken_at: Site,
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

    /// The kernel passes from this thread to another.
    pub fn hand_over(
        &self,
        settings: impl Iterator<Item = (u32, Setting)>,
        thread: ThreadId,
        taken_at: Site,
    ) {
        if self.fresh.load(Relaxed) == 0 {
            return;
        }
        self.update(thread, |state, fresh| {
            let is_claimed =
                |(index, _): &(u32, _)| thread != 0 && fresh & argument_bit(*index) != 0;
            let claim = |(index, setting)| Claim {
                thread,
                index,
                setting,
                taken_at,
                another_has_launched: false,
            };
            (state.claims).extend(settings.filter(is_claimed).map(claim));
        });
    }

    /// For a launch by `this` thread at `site`: an argument that was replaced, and the launch that took it.
    pub fn settle(
        &self,
        owner: ThreadId,
        this: ThreadId,
        site: Site,
        now: impl Fn(u32) -> Option<Setting>,
    ) -> Option<(Claim, Site)> {
        self.update(owner, |state, _| {
            let is_lost = |it: &Claim| now(it.index) != Some(it.setting);
            state.claims.retain(is_lost);
            let lost = state.claims.extract_if(.., |it| it.thread == this).last();
            (state.claims.iter_mut()).for_each(|it| it.another_has_launched = true);
            let suspect = state.suspect.take();
            let confirmed = suspect.filter(|(it, _)| it.thread != this && !is_lost(it));
            let Some(mut lost) = lost else {
                return confirmed;
            };
            if lost.another_has_launched {
                return Some((lost, site));
            }
            lost.setting = now(lost.index)?;
            state.suspect = Some((lost, site));
            confirmed
        })
    }

    /// `change` is given the fresh arguments. What `owner` has set anew is no longer claimed.
    fn update<R>(&self, owner: ThreadId, change: impl FnOnce(&mut ClaimList, u64) -> R) -> R {
        let mut state = lock(&self.state);
        let (state, fresh) = (state.get_or_insert_default(), self.fresh.swap(0, Relaxed));
        (state.claims).retain(|it| it.thread != owner || fresh & argument_bit(it.index) == 0);
        let result = change(state, fresh);
        let concerns = |it: &Claim| match it.another_has_launched {
            true => thread_bit(it.thread),
            false => u64::MAX,
        };
        let suspect = state.suspect.iter().map(|it| &it.0);
        let claims = state.claims.iter().chain(suspect);
        let concerned = claims.map(concerns).fold(0, |all, it| all | it);
        self.concerned.store(concerned, Relaxed);
        result
    }
}
