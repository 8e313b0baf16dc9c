//! Gives each moment of the run to what the run was waiting for then.
//!
//! That is a kernel if one is running, or else a transfer, or clwhy's own work, or an OpenCL call,
//! or the host's own code. Several of one kind share the moment.

use crate::lines::LineId;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::ops::Range;

/// A shorter one is no more than the way from one call to the next.
const SHORTEST_PAUSE: u64 = 200_000;
/// A call that takes this long while a device is busy is likely held up by it.
const HELD_UP: u64 = 100_000;

type Accounts = SmallVec<[AccountId; 2]>;

#[derive(Clone, Copy, PartialEq)]
pub struct AccountId(usize);

/// What some calls have cost.
#[derive(Clone, Debug, Default)]
pub struct Account {
    pub count: u64,
    /// In the calls, while no device had work.
    pub on_host: u64,
    /// Their commands' share of the time in which a device had work.
    pub on_device: u64,
    /// The lengths of those commands.
    pub command_time: u64,
    /// Of waits: how long a device then lay idle during calls, up to the length of the wait.
    pub stalled: u64,
    /// From the first call to the end of the last.
    pub stretch: Range<u64>,
}

impl Account {
    pub fn sum<'a>(all: impl Iterator<Item = &'a Self>) -> Self {
        let add = |a: Self, b: Self| Self {
            count: a.count + b.count,
            on_host: a.on_host + b.on_host,
            on_device: a.on_device + b.on_device,
            command_time: a.command_time.saturating_add(b.command_time),
            stalled: a.stalled + b.stalled,
            stretch: a.stretch.start.min(b.stretch.start)..a.stretch.end.max(b.stretch.end),
        };
        all.cloned().reduce(add).unwrap_or_default()
    }
}

/// The host's own work before the calls of one line, while no device had any.
#[derive(Clone, Debug, Default)]
pub struct Pauses {
    pub count: u64,
    pub time: u64,
    pub longest: u64,
    /// The line before the latest.
    pub after: Option<LineId>,
    pub stretch: Range<u64>,
    /// How long devices had been busy at each end of that stretch.
    pub busy: Range<u64>,
}

#[derive(Clone, Debug, Default)]
pub struct LineBook {
    pub calls: Account,
    /// Between the calls of first launches and the starts of their kernels.
    pub loading: u64,
    /// All the host's own work before these calls.
    pub idle: u64,
    pub pauses: Pauses,
}

#[derive(Debug, Default)]
pub struct Books {
    accounts: Vec<Account>,
    pub lines: FxHashMap<LineId, LineBook>,
    /// The host's own work before the first call, and after the last.
    pub outside: [u64; 2],
    pub own: u64,
    /// Without clwhy's own work.
    pub duration: u64,
    /// The time in which a device had work.
    pub busy: u64,
    /// The part of that in which the host had none. A faster device can save no more.
    pub awaited: u64,
    pub commands: u64,
    /// Those of them that were not timed: with and without timed ones like them.
    pub estimated: u64,
    pub unknown: u64,
}

impl Books {
    /// All that the run would be shorter by without these calls.
    pub fn cost(&self, account: &Account) -> u64 {
        account.on_host + account.on_device.min(self.awaited)
    }

    /// Whether it is known when devices were idle.
    pub fn knows_devices(&self) -> bool {
        self.unknown * 20 <= self.commands
    }
}

impl std::ops::Index<AccountId> for Books {
    type Output = Account;

    fn index(&self, id: AccountId) -> &Account {
        &self.accounts[id.0]
    }
}

pub struct Role {
    pub waits: bool,
    pub polls: bool,
}

pub struct Work {
    pub times: Range<u64>,
    pub is_kernel: bool,
    pub is_first: bool,
}

/// Things of one kind that are under way, and share each moment.
#[derive(Default)]
struct Sharing {
    count: u32,
    /// What one would have got that had been there all along.
    clock: f64,
}

impl Sharing {
    fn join(&mut self) -> f64 {
        self.count += 1;
        self.clock
    }

    fn leave(&mut self, joined: f64) -> u64 {
        self.count -= 1;
        (self.clock - joined).round() as u64
    }

    fn take(&mut self, time: u64) -> bool {
        self.clock += time as f64 / f64::from(self.count.max(1));
        self.count > 0
    }
}

struct Payer {
    line: LineId,
    accounts: Accounts,
}

enum Event {
    Returns {
        payer: Payer,
        start: u64,
        joined: f64,
        waits: bool,
    },
    Starts(Payer, Work),
    Ends(Payer, Work, f64),
    OwnWorkEnds,
}

#[derive(Default)]
pub struct Sweep {
    pub books: Books,
    now: u64,
    /// By time and then in the order in which they were planned.
    events: BTreeMap<(u64, u64), Event>,
    planned: u64,
    kernels: Sharing,
    transfers: Sharing,
    calls: Sharing,
    own_work: u32,
    waits: u32,
    is_polling: bool,
    /// The first launches that have yet to start, each with the time that has gone to it.
    loading: Vec<(LineId, u64)>,
    /// The host's own work since the latest call, and that call.
    pause: u64,
    latest: Option<LineId>,
    /// The time in calls since a device last had work, and the waits that have ended since.
    stall: u64,
    stalled: Vec<(Accounts, u64)>,
}

impl Sweep {
    pub fn open_account(&mut self) -> AccountId {
        self.books.accounts.push(Account::default());
        AccountId(self.books.accounts.len() - 1)
    }

    fn plan(&mut self, time: u64, event: Event) {
        self.planned += 1;
        self.events
            .insert((time.max(self.now), self.planned), event);
    }

    pub fn add_own_work(&mut self, times: Range<u64>) {
        self.advance(times.start);
        self.own_work += 1;
        self.plan(times.end, Event::OwnWorkEnds);
    }

    /// Calls come in the order of their starts.
    pub fn add_call(
        &mut self,
        times: Range<u64>,
        line: LineId,
        role: Role,
        accounts: Accounts,
        work: Option<Work>,
    ) {
        self.advance(times.start);
        self.end_pause(line);
        let waits = role.waits || times.end.saturating_sub(times.start) > HELD_UP;
        self.waits += u32::from(waits);
        self.is_polling = role.polls;
        if let Some(work) = work {
            self.loading.extend(work.is_first.then_some((line, 0)));
            let accounts = accounts.clone();
            self.plan(
                work.times.start,
                Event::Starts(Payer { line, accounts }, work),
            );
        }
        let returns = Event::Returns {
            payer: Payer { line, accounts },
            start: times.start,
            joined: self.calls.join(),
            waits,
        };
        self.plan(times.end, returns);
    }

    fn end_pause(&mut self, line: LineId) {
        let (pause, now, busy) = (std::mem::take(&mut self.pause), self.now, self.books.busy);
        if self.latest.is_none() {
            self.books.outside[0] += pause;
            return;
        }
        let book = self.books.lines.entry(line).or_default();
        book.idle += pause;
        if pause >= SHORTEST_PAUSE {
            let it = &mut book.pauses;
            if it.count == 0 {
                (it.stretch.start, it.busy.start) = (now - pause, busy);
            }
            (it.count, it.time, it.longest) =
                (it.count + 1, it.time + pause, it.longest.max(pause));
            (it.stretch.end, it.busy.end, it.after) = (now, busy, self.latest);
        }
    }

    fn advance(&mut self, until: u64) {
        while let Some(next) = self.events.first_entry().filter(|it| it.key().0 <= until) {
            let ((time, _), event) = next.remove_entry();
            self.pass(time);
            self.apply(event);
        }
        self.pass(until);
    }

    fn is_busy(&self) -> bool {
        self.kernels.count + self.transfers.count > 0
    }

    /// Nothing changes before then.
    fn pass(&mut self, until: u64) {
        let time = until.saturating_sub(self.now);
        self.now += time;
        if self.kernels.take(time) || self.transfers.take(time) {
            self.books.busy += time;
            if self.waits + self.own_work > 0 || self.is_polling {
                self.books.awaited += time;
            }
        } else if self.own_work > 0 {
            self.books.own += time;
        } else if let Some(first) = self.loading.first_mut().filter(|_| self.waits > 0) {
            first.1 += time;
        } else if self.calls.take(time) {
            self.stall += time;
        } else {
            self.pause += time;
        }
    }

    fn pay(&mut self, payer: &Payer, pay: impl Fn(&mut Account)) {
        pay(&mut self.books.lines.entry(payer.line).or_default().calls);
        (payer.accounts.iter()).for_each(|it| pay(&mut self.books.accounts[it.0]));
    }

    fn sharing(&mut self, work: &Work) -> &mut Sharing {
        match work.is_kernel {
            true => &mut self.kernels,
            false => &mut self.transfers,
        }
    }

    fn apply(&mut self, event: Event) {
        let now = self.now;
        match event {
            Event::OwnWorkEnds => self.own_work -= 1,
            Event::Returns {
                payer,
                start,
                joined,
                waits,
            } => {
                let time = self.calls.leave(joined);
                self.pay(&payer, |it| {
                    let first = if it.count == 0 {
                        start
                    } else {
                        it.stretch.start
                    };
                    (it.count, it.on_host) = (it.count + 1, it.on_host + time);
                    it.stretch = first..now.max(it.stretch.end);
                });
                self.waits -= u32::from(waits);
                self.latest = Some(payer.line);
                if waits && !self.is_busy() && !payer.accounts.is_empty() {
                    self.stalled
                        .push((payer.accounts, now.saturating_sub(start)));
                }
            }
            Event::Starts(payer, work) => {
                self.end_stall();
                let loaded = self
                    .loading
                    .iter()
                    .position(|it| work.is_first && it.0 == payer.line);
                if let Some((line, time)) = loaded.map(|it| self.loading.remove(it)) {
                    self.books.lines.entry(line).or_default().loading += time;
                    (payer.accounts.iter())
                        .for_each(|it| self.books.accounts[it.0].on_host += time);
                }
                let joined = self.sharing(&work).join();
                self.plan(work.times.end, Event::Ends(payer, work, joined));
            }
            Event::Ends(payer, work, joined) => {
                let time = self.sharing(&work).leave(joined);
                self.pay(&payer, |it| {
                    it.on_device += time;
                    it.command_time =
                        (it.command_time).saturating_add(work.times.end - work.times.start);
                    it.stretch.end = now.max(it.stretch.end);
                });
            }
        }
    }

    fn end_stall(&mut self) {
        let share = std::mem::take(&mut self.stall) / self.stalled.len().max(1) as u64;
        for (accounts, length) in self.stalled.drain(..) {
            (accounts.iter()).for_each(|it| self.books.accounts[it.0].stalled += share.min(length));
        }
    }

    pub fn close(mut self, end: u64) -> Books {
        self.advance(end);
        // What is still under way ends with the run.
        while let Some((_, event)) = self.events.pop_first() {
            self.apply(event);
        }
        self.books.outside[1] += self.pause;
        self.books.duration = self.now - self.books.own;
        self.books
    }
}
