//! Enqueues commands so that none races with another, by every means of waiting.

use super::script::Script;
use std::collections::BTreeSet;
use std::ops::Range;

pub const QUEUES: usize = 3;
pub const OUT_OF_ORDER: usize = 2;

#[derive(Clone)]
pub struct Access {
    pub storage: usize,
    pub bytes: Range<usize>,
    pub writes: bool,
}

struct Command {
    queue: usize,
    accesses: Vec<Access>,
    /// Itself and all that end before it.
    implies: BTreeSet<usize>,
    event: Option<String>,
    /// Host memory to free once it has ended.
    block: Option<String>,
    has_ended: bool,
}

#[derive(Default)]
pub struct Order {
    pub script: Script,
    commands: Vec<Command>,
    /// For each queue, what its next command comes after.
    floors: [BTreeSet<usize>; QUEUES],
    user_events: Vec<String>,
}

impl Access {
    fn conflicts_with(&self, other: &Self) -> bool {
        self.storage == other.storage
            && (self.writes || other.writes)
            && self.bytes.start < other.bytes.end
            && other.bytes.start < self.bytes.end
    }
}

impl Order {
    fn pending(&self, wanted: impl Fn(&Command) -> bool) -> Vec<usize> {
        let is_wanted = |id: &usize| !self.commands[*id].has_ended && wanted(&self.commands[*id]);
        (0..self.commands.len()).filter(is_wanted).collect()
    }

    fn conflicts(&self, accesses: &[Access]) -> Vec<usize> {
        let conflicts = |old: &Access| accesses.iter().any(|new| new.conflicts_with(old));
        self.pending(|it| it.accesses.iter().any(conflicts))
    }

    /// The queue, the wait list and the event go around `arguments`, in which `BLOCKING` stands for
    /// either value. A call whose `head` takes a pointer gets its status through one.
    pub fn enqueue(
        &mut self,
        head: &str,
        arguments: &str,
        accesses: Vec<Access>,
        block: Option<String>,
    ) -> usize {
        let queue = self.script.roll(QUEUES);
        let (mut implies, mut waits) = (BTreeSet::new(), Vec::new());
        for earlier in self.conflicts(&accesses).into_iter().rev() {
            let is_before = implies.contains(&earlier) || self.floors[queue].contains(&earlier);
            if !is_before && let Some(link) = self.link(earlier, queue) {
                implies.extend(&self.commands[link].implies);
                waits.extend(self.commands[link].event.clone());
            }
        }
        let blocks = arguments.contains("BLOCKING") && self.script.one_in(3);
        if blocks {
            self.open_gates();
        } else if self.script.one_in(12) {
            let gate = self
                .script
                .variable("cl_event gate", "clCreateUserEvent(context, NULL)");
            self.user_events.push(gate.clone());
            waits.push(gate);
        }
        let arguments = arguments.replace("BLOCKING", if blocks { "CL_TRUE" } else { "CL_FALSE" });
        let foreign = match (head.contains("SVM"), waits.is_empty()) {
            (false, _) => "~ foreign @ context-mismatch",
            (true, true) => "~ foreign @ svm-context",
            // The wait list would be a second fault.
            (true, false) => "",
        };
        let arguments = format!("q{queue} ~ NULL @ null-handle {foreign}; {arguments}");
        let has_event = self.script.one_in(2);
        let id = self.add(head, &arguments, queue, &waits, implies, has_event);
        (self.commands[id].accesses, self.commands[id].block) = (accesses, block);
        if blocks {
            self.observe(id);
        }
        id
    }

    fn add(
        &mut self,
        head: &str,
        arguments: &str,
        queue: usize,
        waits: &[String],
        mut implies: BTreeSet<usize>,
        has_event: bool,
    ) -> usize {
        let event = has_event.then(|| self.script.variable("cl_event e", "NULL"));
        let (count, wrong, list) = match waits.len() {
            0 => (0, 1, "NULL".to_owned()),
            count => (count, 0, format!("(cl_event[]){{{}}}", waits.join(", "))),
        };
        // Intel's runtime forgets the mapping even when it refuses the wait list.
        let list = match head.contains("Unmap") {
            true => format!("{count}; {list}"),
            false => format!("{count} ~ {wrong} @ wait-list; {list}"),
        };
        let out = event.as_ref().map_or("NULL".into(), |it| format!("&{it}"));
        match head.contains('=') {
            true => (self.script).call(head, &format!("{arguments}; {list}; {out}; &status")),
            false => (self.script).run(head, &format!("{arguments}; {list}; {out}")),
        }
        let id = self.commands.len();
        implies.extend(self.floors[queue].iter().chain([&id]));
        if queue != OUT_OF_ORDER || head == "clEnqueueBarrierWithWaitList" {
            self.floors[queue] = implies.clone();
        }
        self.commands.push(Command {
            queue,
            accesses: Vec::new(),
            implies,
            event,
            block: None,
            has_ended: false,
        });
        id
    }

    /// Enqueues a marker or a barrier that follows all of its queue.
    fn fence(&mut self, function: &str, queue: usize, has_event: bool) -> usize {
        let before = self.pending(|it| it.queue == queue).into_iter();
        let implies = before
            .flat_map(|it| self.commands[it].implies.clone())
            .collect();
        self.add(
            function,
            &format!("q{queue}"),
            queue,
            &[],
            implies,
            has_event,
        )
    }

    /// The command itself if it has an event, or else a marker after it.
    fn with_event(&mut self, id: usize) -> usize {
        match self.commands[id].event {
            Some(_) => id,
            None => self.fence("clEnqueueMarkerWithWaitList", self.commands[id].queue, true),
        }
    }

    /// Puts `earlier` before the queue's next command, or returns what that must wait for.
    fn link(&mut self, earlier: usize, queue: usize) -> Option<usize> {
        let source = self.commands[earlier].queue;
        if self.commands[earlier].has_ended || self.script.one_in(4) {
            self.wait_for(earlier);
            return None;
        }
        if source == queue && self.script.one_in(2) {
            self.fence("clEnqueueBarrierWithWaitList", queue, false);
            return None;
        }
        let link = self.with_event(earlier);
        if source != queue {
            self.script.run("clFlush", &format!("q{source}"));
        }
        Some(link)
    }

    fn open_gates(&mut self) {
        for gate in std::mem::take(&mut self.user_events) {
            let arguments = format!("{gate}; CL_COMPLETE ~ CL_RUNNING @ user-event-status");
            self.script.run("clSetUserEventStatus", &arguments);
            self.script.run("clReleaseEvent", &gate);
        }
    }

    fn observe(&mut self, id: usize) {
        for ended in self.commands[id].implies.clone() {
            self.commands[ended].has_ended = true;
            if let Some(block) = self.commands[ended].block.take() {
                self.script
                    .plain(format!("memset({block}, 2, 1); free({block});"));
            }
        }
    }

    pub fn finish(&mut self, queue: usize) {
        self.open_gates();
        self.script
            .run("clFinish", &format!("q{queue} ~ NULL @ null-handle"));
        for id in self.pending(|it| it.queue == queue) {
            self.observe(id);
        }
    }

    pub fn wait_for(&mut self, id: usize) {
        let queue = self.commands[id].queue;
        if self.commands[id].has_ended {
            return;
        }
        if self.script.one_in(3) {
            return self.finish(queue);
        }
        self.open_gates();
        let id = self.with_event(id);
        let event = self.commands[id].event.clone().unwrap();
        if self.script.one_in(2) {
            self.script.run("clWaitForEvents", &format!("1; &{event}"));
        } else {
            self.script
                .plain(format!("clFlush(q{queue}); poll_event({event});"));
        }
        self.observe(id);
    }

    /// Waits until the host may do this.
    pub fn clear_for(&mut self, access: Access) {
        for id in self.conflicts(&[access]).into_iter().rev() {
            self.wait_for(id);
        }
    }

    pub fn wait_for_any(&mut self) -> Option<()> {
        let id = self.script.pick(self.pending(|_| true))?;
        self.wait_for(id);
        Some(())
    }

    /// Its command may still be running.
    pub fn release_an_event(&mut self) -> Option<()> {
        let events = self.commands.iter_mut().map(|it| &mut it.event);
        let event = self.script.pick(events.filter(|it| it.is_some()))?.take()?;
        if self.script.one_in(4) {
            self.script.run("clRetainEvent", &event);
            self.script.run("clReleaseEvent", &event);
        }
        self.script.run("clReleaseEvent", &event);
        Some(())
    }
}
