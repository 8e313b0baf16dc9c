//! What the model does not see, and which of its conclusions that puts in doubt.

use super::Model;
use crate::lock;
use crate::rules::process::gap::GapScope;
use crate::state::objects::{Context, Kernel, Object};
use crate::state::setting::Setting;
use clwhy_api::{Address, Handle};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// The bits of [`Model::unseen`].
const OBJECTS: u8 = 1;
const HOST_WRITES: u8 = 2;
const WRITES: u8 = 4;
const WAITS: u8 = 8;

impl Model {
    /// Whether it knows every object. Otherwise only the driver can call a handle invalid.
    pub(crate) fn sees_all(&self) -> bool {
        self.sees(OBJECTS)
    }

    /// Whether it knows every command that may change the program's own memory.
    pub(crate) fn sees_host_writes(&self) -> bool {
        self.sees(HOST_WRITES)
    }

    pub(crate) fn sees_writes(&self) -> bool {
        self.sees(WRITES)
    }

    /// Whether it knows of every flush and wait.
    pub(crate) fn sees_order(&self) -> bool {
        self.sees(WAITS)
    }

    #[inline]
    fn sees(&self, bit: u8) -> bool {
        self.unseen.load(Relaxed) & bit == 0
    }

    /// Something that is not followed takes place. `subject` is what it is called on, if anything.
    pub fn admit(&self, scope: GapScope, subject: Handle) {
        let bits = match scope {
            GapScope::Nothing => return,
            GapScope::Objects => OBJECTS,
            GapScope::Memory | GapScope::Command => OBJECTS | HOST_WRITES,
            GapScope::Writes => OBJECTS | HOST_WRITES | WRITES,
            GapScope::Everything => OBJECTS | HOST_WRITES | WRITES | WAITS,
        };
        self.unseen.fetch_or(bits, Relaxed);
        if scope != GapScope::Objects {
            self.unseen_writes.fetch_add(1, Relaxed);
        }
        if scope == GapScope::Command {
            self.suppose_wait(subject);
        }
    }

    /// For a function of which only the name and the first arguments are known. What it may have
    /// replaced or freed is forgotten, since checks that rest on that could change the results.
    pub fn admit_function(&self, name: &Arc<str>, scope: GapScope, words: &[u64; 6]) {
        self.admit(scope, Handle(words[0]));
        let subject = self.objects.get_without_waiting(Handle(words[0]));
        let Some(subject) = subject.filter(|it| it.is_live()) else {
            return;
        };
        if let Some(kernel) = subject.typed::<Kernel>() {
            lock(&kernel.extras).changed_by = Some(name.clone());
            if name.contains("Arg") {
                kernel.set(words[1] as u32, Setting::Value);
            }
        }
        if let Some(context) = subject.typed::<Context>().filter(|_| name.contains("Free")) {
            words.iter().for_each(|it| context.svm.remove(Address(*it)));
        }
    }

    /// A command can only wait for those before it, and for none of another context.
    fn suppose_wait(&self, subject: Handle) {
        let subject = self.objects.get_without_waiting(subject);
        let context = subject.as_ref().filter(|it| it.is_live());
        let contexts: Vec<Arc<Object>> = match context.and_then(Object::context) {
            Some(context) => vec![context.object.clone()],
            None => self.objects.live(),
        };
        for context in contexts.iter().filter_map(Object::typed::<Context>) {
            context.each_timeline(|it| {
                it.flush();
                it.everything().suppose_end();
            });
        }
    }
}
