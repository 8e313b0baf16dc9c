//! Where a process crashed, from the stack that it left in shared memory.

use super::attach::is_probe;
use super::process::Process;
use crate::triage::Triage;
use clwhy_channel::Module;
use clwhy_report::Frame;

pub struct CrashSpot {
    /// The user's innermost frame and its callers, if the thread had one.
    pub users: Option<Vec<Frame>>,
    /// The instruction itself is the user's.
    pub is_own: bool,
    /// Otherwise, a sentence on whose it is.
    pub inside: Option<String>,
}

impl CrashSpot {
    pub fn of(process: &Process, triage: &mut Triage) -> Option<Self> {
        let stack = process.shared.crash.stack();
        let first = *stack.native.first()?;
        let module = Module::at(&process.modules, first);
        let mut stack = stack.place(&process.modules);
        let has_innermost = module.is_some_and(|it| !is_probe(it.path.as_ref()));
        stack.native.retain(|it| !is_probe(it.0.as_ref()));
        let located = triage.symbolizer.locate(&stack);
        let innermost = located.through.first().or(located.stack.first());
        // A kernel that a CPU driver has compiled looks like the user's library without source.
        let is_users = located.is_users
            && located.stack.first().is_some_and(|it| {
                let program = process.modules.first().map(|it| &it.path);
                it.line.is_some() || it.module.as_ref() == program
            });
        let is_own = is_users && located.through.is_empty() && has_innermost;
        let inside = match module {
            _ if is_own => None,
            None => Some("the instruction lies in no library: in code that was compiled at run time, as a kernel is, or at a wild address".into()),
            Some(module) => {
                let function = innermost.filter(|_| has_innermost).and_then(|it| it.function.as_ref());
                let function = function.map(|it| format!("`{it}` of ")).unwrap_or_default();
                Some(format!("the crash came in {function}{}", module.file_name()))
            }
        };
        Some(Self {
            users: is_users.then_some(located.stack),
            is_own,
            inside,
        })
    }
}
