//! Gets findings out of the process: to the clwhy process, or else into a recording.
//!
//! A fault is sent once for each site. Its repeats only count up on the board.

use crate::os;
use crate::thread::Thread;
use clwhy_api::footprint::{Footprint, Unread};
use clwhy_api::signature::{Signature, Translation};
use clwhy_api::twin;
use clwhy_channel::board::MOST_FINDINGS;
use clwhy_channel::controls::{ControlMessage, ControlReply};
use clwhy_channel::kernels::{Digest, KernelMessage, Launched, Recipe};
use clwhy_channel::recording::{Event, Line};
use clwhy_channel::{
    Answer, Board, CHANNEL_VARIABLE, Circumstances, Client, Draft, Message, ProcessId,
    RECORD_VARIABLE, Reply, Settings, SharedBoard,
};
use clwhy_model::rules::kernels::unchecked_kernel::Reason;
use clwhy_model::rules::process::incomplete_check::IncompleteCheck;
use clwhy_model::{
    Build, CardQuestion, Doubt, Fault, FindingId, Site, Stance, Surroundings, Tally, lock,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

const REPLY_TIME_LIMIT: Duration = Duration::from_secs(10);
/// The front end runs twice at most, and has a limit of its own for each run.
const SIGNATURE_TIME_LIMIT: Duration = Duration::from_secs(45);
const TWIN_TIME_LIMIT: Duration = Duration::from_secs(600);
/// The id of every finding past the board's room.
const UNREPORTED: FindingId = FindingId(MOST_FINDINGS as u64);

enum Destination {
    Clwhy(Client),
    Recording { path: PathBuf, process: ProcessId },
}

pub struct Link {
    destination: Destination,
    pub settings: Settings,
    findings: Mutex<Findings>,
    latest_doubt: AtomicU64,
    modules_generation: AtomicU64,
}

#[derive(Default)]
struct Findings {
    ids: FxHashMap<((&'static str, u64), Site), FindingId>,
    /// By id: its stance, and whether the answer that was sent for it was a refusal.
    states: Vec<(Stance, Option<bool>)>,
    remarked: FxHashSet<FindingId>,
}

impl Link {
    /// None if the environment names no destination that works.
    pub fn open() -> Option<(Self, SharedBoard)> {
        let (destination, settings, board) = match std::env::var_os(CHANNEL_VARIABLE) {
            Some(path) => {
                let stranger = Client {
                    path: path.into(),
                    process: ProcessId::default(),
                };
                let (Reply::Welcome { process, settings }, file) =
                    stranger.ask(&Message::Hello, REPLY_TIME_LIMIT).ok()?
                else {
                    return None;
                };
                (
                    Destination::Clwhy(Client {
                        process,
                        ..stranger
                    }),
                    settings,
                    SharedBoard::map(file?.as_fd()).ok()?,
                )
            }
            None => {
                let path = std::path::absolute(std::env::var_os(RECORD_VARIABLE)?).ok()?;
                // Process ids repeat, in containers and over time. JSON readers keep 53 bits.
                let process = ProcessId(RandomState::new().hash_one(std::process::id()) >> 11);
                (
                    Destination::Recording { path, process },
                    Settings::default(),
                    SharedBoard::private().ok()?,
                )
            }
        };
        let link = Self {
            destination,
            settings,
            findings: Mutex::default(),
            latest_doubt: AtomicU64::new(UNREPORTED.0),
            modules_generation: AtomicU64::new(0),
        };
        link.record_totals(&board);
        Some((link, board))
    }

    fn client(&self) -> Option<&Client> {
        match &self.destination {
            Destination::Clwhy(client) => Some(client),
            Destination::Recording { .. } => None,
        }
    }

    /// Whether it was delivered. A recording has no use for the message, so it is not made.
    fn send(&self, message: impl FnOnce() -> Message) -> bool {
        self.client()
            .is_some_and(|client| client.send(&message()).is_ok())
    }

    fn record(&self, event: impl FnOnce() -> Event) -> bool {
        let Destination::Recording { path, process } = &self.destination else {
            return false;
        };
        let file = std::fs::File::options()
            .create(true)
            .append(true)
            .open(path);
        file.and_then(|mut file| file.write_all(&Line::new(*process, event()).to_bytes()))
            .is_ok()
    }

    pub fn record_totals(&self, board: &Board) {
        self.record(|| {
            let ids = (0..lock(&self.findings).states.len() as u64).map(FindingId);
            let occurrences = ids
                .map(|id| (id, board.occurrences(id)))
                .filter(|(_, count)| *count > 1 && board.has_exited());
            Event::Totals {
                calls: board.calls(),
                occurrences: occurrences.collect(),
                exited: board.has_exited(),
                peaks: board.peaks(),
            }
        });
    }

    pub fn update_modules(&self) {
        let generation = os::modules_generation();
        if self.modules_generation.load(Relaxed) != generation
            && self.send(|| Message::Modules(os::modules()))
        {
            self.modules_generation.store(generation, Relaxed);
        }
    }

    /// Counts an occurrence, and says whether it is the first.
    pub fn count(
        &self,
        board: &Board,
        site: Site,
        fault: &Fault,
        stance: Stance,
    ) -> (FindingId, bool) {
        let mut findings = lock(&self.findings);
        let (key, next) = ((fault.identity(), site), findings.states.len());
        let (id, is_new) = match findings.ids.get(&key) {
            Some(id) => (*id, false),
            None if next == MOST_FINDINGS => {
                board.note_loss();
                (UNREPORTED, false)
            }
            None => {
                findings.ids.insert(key, FindingId(next as u64));
                findings.states.push((stance, None));
                (FindingId(next as u64), true)
            }
        };
        board.note_occurrence(id);
        (id, is_new)
    }

    pub fn report(
        &self,
        board: &Board,
        id: FindingId,
        site: Site,
        fault: Fault,
        stance: Stance,
        circumstances: Option<Circumstances>,
    ) {
        let stops = matches!(stance, Stance::Wrong | Stance::Forbidden)
            && !matches!(fault, Fault::Follows(_));
        if let Some(circumstances) = circumstances {
            self.send(|| Message::Circumstances(circumstances));
        }
        let draft = || {
            Box::new(Draft::on_board(
                &fault,
                stance,
                Some(site),
                board,
                &os::modules(),
            ))
        };
        if !self.record(|| Event::Found { id, draft: draft() })
            && !self.send(|| Message::Found {
                id,
                site,
                stance,
                fault,
            })
        {
            board.note_loss();
        }
        self.record_totals(board);
        if stops {
            self.stop_at(id);
        }
    }

    /// A refusal is news even after the driver has accepted the same fault before.
    pub fn answer(&self, answer: Answer) {
        let mut findings = lock(&self.findings);
        let mut confirms = false;
        match findings.states.get_mut(answer.id.0 as usize) {
            Some((_, sent)) if *sent >= Some(answer.refused) => return,
            Some((stance, sent)) => {
                *sent = Some(answer.refused);
                confirms = *stance == Stance::Suspect && answer.refused;
            }
            None if answer.id == UNREPORTED => return,
            None => {}
        }
        drop(findings);
        let is_doubt = answer.id.0 > UNREPORTED.0;
        if !self.send(|| Message::Answered(answer)) && !is_doubt {
            self.record(|| Event::Answered(answer));
        }
        if confirms {
            self.stop_at(answer.id);
        }
    }

    fn stop_at(&self, id: FindingId) {
        if let Some(client) = self.client().filter(|_| self.settings.break_on_error) {
            let debugged = os::is_debugged();
            let reply = client.ask(&Message::Break { id, debugged }, REPLY_TIME_LIMIT);
            if debugged && !matches!(reply, Ok((Reply::Suppressed, _))) {
                Thread::request_stop();
            }
        }
    }

    /// Only the first remark on a finding is sent.
    pub fn remark(&self, id: FindingId, text: impl FnOnce() -> String) {
        if lock(&self.findings).remarked.insert(id) {
            self.send(|| Message::Remark { id, text: text() });
        }
    }

    pub fn note_shortfall(&self, fault: Fault) {
        self.send(|| Message::Shortfall(fault));
    }

    pub fn is_to_fail(&self, site: Site, slot: usize) -> bool {
        let ask = |client: &Client| client.ask(&Message::Site { site, slot }, SIGNATURE_TIME_LIMIT);
        matches!(self.client().map(ask), Some(Ok((Reply::Fail(true), _))))
    }

    pub fn send_build(&self, build: &Build) {
        self.send(|| Message::Build {
            id: build.id,
            translation: build.translation.clone(),
        });
    }

    pub fn note_binary(&self, build: &Build, digest: u64) {
        let build = build.id;
        self.send(|| Message::Binary { build, digest });
    }

    pub fn source_of_binary(&self, digest: u64) -> Option<Translation> {
        match self
            .client()?
            .ask(&Message::SourceOf { digest }, REPLY_TIME_LIMIT)
        {
            Ok((Reply::Source(source), _)) => source,
            _ => None,
        }
    }

    pub fn signature(&self, build: &Build, kernel: &str) -> Option<Signature> {
        let question = Message::Signature {
            build: build.id,
            kernel: kernel.into(),
        };
        match self.client()?.ask(&question, SIGNATURE_TIME_LIMIT) {
            Ok((Reply::Signature(signature), _)) => signature,
            _ => None,
        }
    }

    pub fn footprints(&self, build: &Build) -> Result<Vec<Footprint>, Unread> {
        let client = self.client().ok_or(Unread::NoFrontEnd)?;
        match client.ask(
            &Message::Footprints { build: build.id },
            SIGNATURE_TIME_LIMIT,
        ) {
            Ok((Reply::Footprints(footprints), _)) => footprints,
            _ => Err(Unread::NoFrontEnd),
        }
    }

    fn ask_of_kernels(&self, message: KernelMessage) -> Option<Reply> {
        let answer = self
            .client()?
            .ask(&Message::Kernels(message), TWIN_TIME_LIMIT);
        answer.ok().map(|(reply, _)| reply)
    }

    pub fn rewrite(&self, request: &twin::Request) -> Result<twin::Rewritten, Reason> {
        match self.ask_of_kernels(KernelMessage::Rewrite(request.clone())) {
            Some(Reply::Rewritten(rewritten)) => rewritten,
            _ => Err(Reason::NoAnswer),
        }
    }

    /// This waits, since the program may load the binary or exit next.
    pub fn remember_binary(&self, digest: Digest, recipe: &Recipe) {
        self.ask_of_kernels(KernelMessage::Remember(digest, recipe.clone()));
    }

    pub fn recall_binary(&self, digest: Digest) -> Result<Recipe, Reason> {
        match self.ask_of_kernels(KernelMessage::Recall(digest)) {
            Some(Reply::Recipe(recipe)) => recipe,
            _ => Err(Reason::NoAnswer),
        }
    }

    pub fn tell_of_launch(&self, launched: Launched) {
        self.send(|| Message::Launched(launched));
    }

    pub fn doubt(&self, site: Site, build: &Build, doubt: Doubt) -> FindingId {
        let id = FindingId(self.latest_doubt.fetch_add(1, Relaxed) + 1);
        self.send(|| Message::Doubt {
            id,
            site,
            build: build.id,
            doubt,
        });
        id
    }

    pub fn suspect(&self, board: &Board, site: Site, fault: Fault) -> FindingId {
        let mut findings = lock(&self.findings);
        // Most suspicions come to nothing, so they must leave room on the board for faults.
        let id = if findings.states.len() < MOST_FINDINGS / 2 {
            findings.states.push((Stance::Harmless, None));
            FindingId(findings.states.len() as u64 - 1)
        } else {
            FindingId(self.latest_doubt.fetch_add(1, Relaxed) + 1)
        };
        drop(findings);
        board.note_occurrence(id);
        if self.client().is_some() {
            if !self.send(|| Message::Suspicion { id, site, fault }) {
                board.note_loss();
            }
        } else if let Some(stance) = fault.verdict() {
            // A recording has no front end to ask.
            let draft = Draft::on_board(&fault, stance, Some(site), board, &os::modules());
            let draft = Box::new(draft);
            self.record(|| Event::Found { id, draft });
        }
        id
    }

    /// Returns the tallies if there is no clwhy process to judge them.
    pub fn send_census(&self, tallies: Vec<Tally>, at_exit: bool) -> Option<Vec<Tally>> {
        match self.client() {
            Some(client) => _ = client.send(&Message::Census { tallies, at_exit }),
            None => return Some(tallies),
        }
        None
    }

    pub fn surroundings(&self, card: Option<CardQuestion>) -> Surroundings {
        let ask = |it: &Client| it.ask(&Message::Surroundings(card), REPLY_TIME_LIMIT);
        match self.client().map(ask) {
            Some(Ok((Reply::Surroundings(surroundings), _))) => surroundings,
            _ => Surroundings::default(),
        }
    }

    pub fn ask_of_controls(&self, message: ControlMessage) -> Option<ControlReply> {
        match (self.client()?).ask(&Message::Control(message), SIGNATURE_TIME_LIMIT) {
            Ok((Reply::Control(reply), _)) => reply,
            _ => None,
        }
    }

    pub fn panicked(&self, reason: &str) {
        self.send(|| Message::Panicked(reason.into()));
        let fault = Fault::from(IncompleteCheck::Panic(reason.into()));
        self.record(|| Event::Found {
            id: UNREPORTED,
            draft: Box::new(Draft::of_run(&fault)),
        });
    }
}
