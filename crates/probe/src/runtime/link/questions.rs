//! What the probe asks of the clwhy process, and what it assumes where no answer comes.

use super::{Link, REPLY_TIME_LIMIT};
use crate::runtime::own_time::OwnWork;
use clwhy_channel::controls::{CaptureMessage, CaptureReply};
use clwhy_channel::controls::{ControlMessage, ControlReply};
use clwhy_channel::kernels::{InstrumentedMessage, KernelMessage};
use clwhy_channel::{Message, Reply};
use clwhy_launch::footprint::{Footprint, Unread};
use clwhy_launch::instrumented::{RewriteRequest, Rewritten};
use clwhy_launch::program::{Digest, NoSource, Recipe, Translation};
use clwhy_launch::signature::Signature;
use clwhy_launch::withheld::Need;
use clwhy_model::rules::kernels::unchecked_kernel::Reason;
use clwhy_model::{Build, CardQuestion, Site, Surroundings};
use std::time::Duration;

/// The front end runs twice at most, and has a limit of its own for each run.
const SIGNATURE_TIME_LIMIT: Duration = Duration::from_secs(45);
const REWRITE_TIME_LIMIT: Duration = Duration::from_secs(600);

impl Link {
    pub(super) fn ask(&self, question: Message, time_limit: Duration) -> Option<Reply> {
        let _own = OwnWork::begin();
        Some(self.client()?.ask(&question, time_limit).ok()?.0)
    }

    pub fn is_to_fail(&self, site: Site, slot: usize) -> bool {
        let reply = self.ask(Message::Site { site, slot }, SIGNATURE_TIME_LIMIT);
        matches!(reply, Some(Reply::Fail(true)))
    }

    pub fn signature(&self, build: &Build, kernel: &str) -> Option<Signature> {
        let question = Message::Signature {
            build: build.id,
            kernel: kernel.into(),
        };
        match self.ask(question, SIGNATURE_TIME_LIMIT) {
            Some(Reply::Signature(signature)) => signature,
            _ => None,
        }
    }

    pub fn footprints(&self, build: &Build) -> Result<Vec<Footprint>, Unread> {
        let question = Message::Footprints { build: build.id };
        match self.ask(question, SIGNATURE_TIME_LIMIT) {
            Some(Reply::Footprints(footprints)) => footprints,
            _ => Err(Unread::NoFrontEnd),
        }
    }

    pub fn need(&self, build: &Build) -> Option<Need> {
        match self.ask(Message::Need { build: build.id }, SIGNATURE_TIME_LIMIT) {
            Some(Reply::Need(need)) => need,
            _ => None,
        }
    }

    fn ask_of_kernels(&self, message: KernelMessage) -> Option<Reply> {
        self.ask(Message::Kernels(message), REWRITE_TIME_LIMIT)
    }

    pub fn rewrite(&self, request: &RewriteRequest) -> Result<Rewritten, Reason> {
        match self.ask_of_kernels(KernelMessage::Rewrite(request.clone())) {
            Some(Reply::Rewritten(rewritten)) => rewritten,
            _ => Err(Reason::NoAnswer),
        }
    }

    pub fn settled_files(&self, recipe: &Recipe) -> Option<u64> {
        match self.ask_of_kernels(KernelMessage::AreSettled(recipe.units.clone())) {
            Some(Reply::Settled(digest)) => digest,
            _ => None,
        }
    }

    /// Of the files that it includes, as they are now.
    pub fn digest_of_includes(&self, unit: Translation) -> Option<u64> {
        match self.ask_of_kernels(KernelMessage::DigestIncludes(unit)) {
            Some(Reply::Settled(digest)) => digest,
            _ => None,
        }
    }

    /// Telling whether included files have changed takes clang, which only checks inside kernels
    /// wait for.
    pub fn remember_binary(&self, binary: Digest, recipe: Recipe) {
        if self.settings.needs_whole_launches() || !recipe.may_read_files() {
            self.ask_of_kernels(KernelMessage::Remember(binary, recipe));
        }
    }

    pub fn recall_binary(&self, binary: Digest) -> Result<Recipe, NoSource> {
        let with_includes = self.settings.needs_whole_launches();
        match self.ask_of_kernels(KernelMessage::Recall {
            binary,
            with_includes,
        }) {
            Some(Reply::Recipe(recipe)) => recipe,
            _ => Err(NoSource::NoAnswer),
        }
    }

    /// `work_time` is for the work that the question asks for.
    pub fn ask_permission(
        &self,
        message: InstrumentedMessage,
        work_time: Duration,
    ) -> Result<(), Reason> {
        let limit = work_time.saturating_add(REWRITE_TIME_LIMIT);
        match self.ask(Message::Instrumented(message), limit) {
            Some(Reply::Allowed(answer)) => answer,
            _ => Err(Reason::NoAnswer),
        }
    }

    pub fn surroundings(&self, card: Option<CardQuestion>) -> Surroundings {
        match self.ask(Message::Surroundings(card), REPLY_TIME_LIMIT) {
            Some(Reply::Surroundings(surroundings)) => surroundings,
            _ => Surroundings::default(),
        }
    }

    /// The answer may wait for a launch on a second device, and for its checks.
    pub fn ask_of_captures(&self, message: CaptureMessage) -> CaptureReply {
        match self.ask(Message::Capture(message), 4 * REWRITE_TIME_LIMIT) {
            Some(Reply::Capture(reply)) => reply,
            _ => CaptureReply::Enough,
        }
    }

    pub fn ask_of_controls(&self, message: ControlMessage) -> Option<ControlReply> {
        match self.ask(Message::Control(message), SIGNATURE_TIME_LIMIT) {
            Some(Reply::Control(reply)) => reply,
            _ => None,
        }
    }
}
