//! Kernels and their arguments.

use crate::lock;
use crate::state::claims::Claims;
use crate::state::kernel_facts::KernelFacts;
use crate::state::setting::{Setting, Slot};
use clwhy_api::Address;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;

pub struct Kernel {
    pub facts: Arc<KernelFacts>,
    /// The thread that made it or changed it last, or 0.
    pub thread: AtomicU32,
    pub claims: Claims,
    slots: Box<[Slot]>,
    /// Its `CL_KERNEL_EXEC_INFO_SVM_PTRS`.
    pub listed_svm: std::sync::Mutex<Vec<Address>>,
}

impl Kernel {
    pub fn new(facts: Arc<KernelFacts>) -> Self {
        let slots = (0..facts.argument_count())
            .map(|_| Slot::default())
            .collect();
        Self {
            listed_svm: Default::default(),
            facts,
            thread: AtomicU32::new(0),
            claims: Default::default(),
            slots,
        }
    }

    /// A kernel with the same arguments, as `clCloneKernel` makes.
    pub fn duplicate(&self) -> Self {
        let copy = Self::new(self.facts.clone());
        let listed = lock(&self.listed_svm).clone();
        *lock(&copy.listed_svm) = listed;
        self.settings()
            .for_each(|(index, setting)| copy.set(index, setting));
        copy
    }

    #[inline]
    pub fn set(&self, index: u32, setting: Setting) {
        if let Some(slot) = self.slots.get(index as usize) {
            slot.store(setting);
            self.claims.note_set(index);
        }
    }

    pub fn settings(&self) -> impl Iterator<Item = (u32, Setting)> {
        (0..).zip(self.slots.iter().map(Slot::load))
    }
}
