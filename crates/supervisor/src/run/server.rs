//! Accepts the probes' messages. It does nothing slow, so that no program waits for it.

use super::Event;
use super::process::Process;
use anyhow::Context;
use clwhy_channel::{Client, Listener, MappedState, Message, ProcessId, Reply, Request, Settings};
use std::path::PathBuf;
use std::sync::mpsc::Sender;

/// The sender of the message that ends the run. No probe gets this id.
const OURSELVES: ProcessId = ProcessId(u64::MAX);

/// Any message of the client that it returns becomes [`Event::Drained`].
pub fn start(path: PathBuf, settings: Settings, events: Sender<Event>) -> anyhow::Result<Client> {
    let listener = Listener::bind(&path).with_context(|| format!("cannot listen at {path:?}"))?;
    std::thread::spawn(move || serve(&listener, &settings, &events));
    let process = OURSELVES;
    Ok(Client { path, process })
}

fn welcome(request: Request, process: ProcessId, settings: &Settings) -> Event {
    let Ok((shared, handle)) = MappedState::create() else {
        return Event::Unattached;
    };
    let attached = Process::new(process, request.pid, shared, settings.kernels.is_some());
    let settings = settings.clone();
    request.reply(&Reply::Welcome { process, settings }, Some(&handle));
    Event::Attached(Box::new(attached))
}

fn serve(listener: &Listener, settings: &Settings, events: &Sender<Event>) {
    for process in (1..).map(ProcessId) {
        let Ok((request, message)) = listener.next() else {
            let _ = events.send(Event::Unreadable);
            continue;
        };
        let _ = match message {
            _ if request.process == OURSELVES => events.send(Event::Drained),
            Message::Hello => events.send(welcome(request, process, settings)),
            Message::Surroundings(card) => {
                std::thread::spawn(move || {
                    let surroundings = clwhy_device::resources::surroundings(request.pid, card);
                    request.reply(&Reply::Surroundings(surroundings), None);
                });
                Ok(())
            }
            message => events.send(Event::Message(request, Box::new(message))),
        };
    }
}
