//! What the probe asks of the clwhy process, and what it assumes where no answer comes.

use super::{Link, REPLY_TIME_LIMIT};
use clwhy_channel::controls::{ControlMessage, ControlReply};
use clwhy_channel::kernels::{InstrumentedMessage, KernelMessage};
use clwhy_channel::{Client, Message, Reply};
use clwhy_launch::footprint::{Footprint, Unread};
use clwhy_launch::instrumented;
use clwhy_launch::program::{Digest, Recipe, Translation};
use clwhy_launch::signature::Signature;
use clwhy_model::rules::kernels::unchecked_kernel::Reason;
use clwhy_model::{Build, CardQuestion, Site, Surroundings};
use std::time::Duration;

/// The front end runs twice at most, and has a limit of its own for each run.
const SIGNATURE_TIME_LIMIT: Duration = Duration::from_secs(45);
const REWRITE_TIME_LIMIT: Duration = Duration::from_secs(600);

impl Link {
    pub fn is_to_fail(&self, site: Site, slot: usize) -> bool {
        let ask = |client: &Client| client.ask(&Message::Site { site, slot }, SIGNATURE_TIME_LIMIT);
        matches!(self.client().map(ask), Some(Ok((Reply::Fail(true), _))))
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
            .ask(&Message::Kernels(message), REWRITE_TIME_LIMIT);
        answer.ok().map(|(reply, _)| reply)
    }

    pub fn rewrite(
        &self,
        request: &instrumented::RewriteRequest,
    ) -> Result<instrumented::Rewritten, Reason> {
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

    /// `patience` is for the work that the question asks for.
    pub fn ask_permission(
        &self,
        message: InstrumentedMessage,
        patience: Duration,
    ) -> Result<(), Reason> {
        let limit = patience.saturating_add(REWRITE_TIME_LIMIT);
        match self
            .client()
            .map(|it| it.ask(&Message::Instrumented(message), limit))
        {
            Some(Ok((Reply::Allowed(answer), _))) => answer,
            _ => Err(Reason::NoAnswer),
        }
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
}
