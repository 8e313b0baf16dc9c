//! What a session knows of one of the program's processes.

use super::footprints::Launches;
use super::kernels::AwaitedKernels;
use crate::symbols::Symbolizer;
use crate::triage::Key;
use clwhy_channel::shared::RecentCall;
use clwhy_channel::{Draft, MappedState, Module, PlacedStack, ProcessId, Stack};
use clwhy_model::{Fault, FaultClass, Site, StackId, Variable};

/// A process that has made an OpenCL call.
pub struct Process {
    pub id: ProcessId,
    pub pid: i32,
    pub shared: MappedState,
    pub modules: Vec<Module>,
    /// What deferred checks have found of its arguments, which the shared memory knows nothing of.
    pub wrong_arguments: Vec<Key>,
    pub instrumented: AwaitedKernels,
    pub launches: Launches,
    checks_kernels: bool,
}

impl Process {
    pub fn new(id: ProcessId, pid: i32, shared: MappedState, checks_kernels: bool) -> Self {
        Self {
            id,
            pid,
            shared,
            modules: Vec::new(),
            wrong_arguments: Vec::new(),
            instrumented: AwaitedKernels::default(),
            launches: Launches::default(),
            checks_kernels,
        }
    }

    /// Stacks may lead into modules that have been unloaded since, so those are kept.
    pub fn update_modules(&mut self, loaded: Vec<Module>) {
        let mut unloaded = std::mem::replace(&mut self.modules, loaded);
        unloaded.retain(|it| !self.modules.contains(it));
        self.modules.extend(unloaded);
    }

    pub fn draft(&self, fault: &Fault, class: FaultClass, site: Option<Site>) -> Draft {
        let mut draft = Draft::in_process(fault, class, site, &self.shared, &self.modules);
        if self.checks_kernels {
            draft.diagnosis.know_of_kernel_checks();
        }
        draft
    }

    /// Of a fault whose class does not depend on its call.
    pub fn draft_at(&self, site: Site, fault: impl Into<Fault>) -> Draft {
        let fault = fault.into();
        self.draft(&fault, fault.class(), Some(site))
    }

    /// At the end of the run: holds its note of a crash against what the system knows.
    pub fn confirm_crash(&self) {
        let (record, noted) = (&self.shared.crash, self.shared.crash.signal());
        let confirmed = clwhy_sys::process::confirmed_crash(self.pid, noted);
        if confirmed != noted {
            record.withdraw();
            record.note(confirmed.unwrap_or(0), None);
        }
    }

    /// Whether it is gone, and has left nothing to explain.
    pub fn has_ended_well(&self) -> bool {
        self.shared.has_exited()
            && !self.shared.has_exited_in_call()
            && self.shared.crash.signal().is_none()
            && !clwhy_sys::process::is_alive(self.pid)
    }

    /// The variable at this address, or the gap between two.
    pub fn variable_at(&self, address: u64, symbolizer: &mut Symbolizer) -> Option<Variable> {
        let module = Module::at(&self.modules, address)?;
        let path = std::path::Path::new(&module.path);
        // A file that was rebuilt since it was loaded has other symbols.
        if !clwhy_sys::process::has_loaded(self.pid, path) {
            return None;
        }
        let (span, name) = symbolizer.variable(path, address.wrapping_sub(module.bias))?;
        let place = |at: u64| {
            at.saturating_add(module.bias)
                .clamp(module.addresses.start, module.addresses.end)
        };
        let addresses = place(span.start)..place(span.end);
        let name = name.map(Into::into);
        Some(Variable { name, addresses })
    }

    pub fn stack(&self, id: StackId) -> PlacedStack {
        self.shared.stack(id).place(&self.modules)
    }

    pub fn stack_of(&self, call: &RecentCall) -> PlacedStack {
        let bare = || Stack {
            native: vec![call.return_address],
            script: Vec::new(),
        };
        let stack = call.stack.map_or_else(bare, |id| self.shared.stack(id));
        stack.place(&self.modules)
    }
}
