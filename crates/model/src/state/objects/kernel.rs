//! Kernels and their arguments.

use crate::state::claims::Claims;
use crate::state::kernel_facts::KernelFacts;
use crate::state::outline::LaunchOutline;
use crate::state::setting::{Setting, SettingSlot};
use crate::{Site, lock};
use clwhy_api::constants::{CL_KERNEL_EXEC_INFO_SVM_PTRS, CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL};
use clwhy_api::{Address, Handle, args};
use clwhy_launch::{NdRange, Passed};
use smallvec::SmallVec;
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Mutex};

/// Unused slots on each side of a kernel's own, so that threads with a kernel each share no cache line.
const MARGIN: usize = 3;
/// All devices take arguments of this size, and few take much more.
const MOST_SEARCHED_BYTES: usize = 1024;
/// Systems map nothing below it.
const LOWEST_ADDRESS: u64 = 1 << 16;

pub struct Kernel {
    pub facts: Arc<KernelFacts>,
    /// The thread that made it or changed it last, or 0.
    pub thread: AtomicU32,
    pub claims: Claims,
    slots: Box<[SettingSlot]>,
    pub extras: Mutex<KernelExtras>,
}

/// What the program has set on a kernel, and its slots have no room for.
#[derive(Clone, Default)]
pub struct KernelExtras {
    /// By argument. Empty unless the model keeps arguments.
    pub calls: Vec<Option<ArgumentCall>>,
    /// The latest value of each name of `clSetKernelExecInfo`.
    pub exec_info: Vec<(u32, Vec<u8>)>,
    /// The words of its larger values that may be addresses, by argument. Empty until the program
    /// has had an SVM or USM block.
    pub value_words: Vec<(u32, Address)>,
    /// A function that is not followed has been called on it.
    pub changed_by: Option<Arc<str>>,
}

/// The latest call for an argument that the driver has accepted.
#[derive(Clone)]
pub struct ArgumentCall {
    pub passed: Passed,
    /// Only where it gave no value, and so there is no object to point to.
    pub site: Option<Site>,
}

impl Kernel {
    pub fn new(facts: Arc<KernelFacts>) -> Self {
        let slots =
            (0..facts.argument_count() as usize + 2 * MARGIN).map(|_| SettingSlot::default());
        Self {
            extras: Default::default(),
            facts,
            thread: AtomicU32::new(0),
            claims: Default::default(),
            slots: slots.collect(),
        }
    }

    #[inline(always)]
    fn slots(&self) -> &[SettingSlot] {
        &self.slots[MARGIN..self.slots.len() - MARGIN]
    }

    /// A kernel with the same arguments, as `clCloneKernel` makes.
    pub fn duplicate(&self) -> Self {
        let copy = Self::new(self.facts.clone());
        let extras = lock(&self.extras).clone();
        *lock(&copy.extras) = extras;
        self.settings()
            .for_each(|(index, setting)| copy.set(index, setting));
        copy
    }

    #[inline(always)]
    pub fn set(&self, index: u32, setting: Setting) {
        if let Some(slot) = self.slots().get(index as usize) {
            slot.store(setting);
            self.claims.note_set(index);
        }
    }

    pub fn keep_call(&self, index: u32, call: ArgumentCall) {
        let calls = &mut lock(&self.extras).calls;
        calls.resize(self.slots().len(), None);
        if let Some(kept) = calls.get_mut(index as usize) {
            *kept = Some(call);
        }
    }

    pub fn set_exec_info(&self, name: u32, value: Vec<u8>) {
        let all = &mut lock(&self.extras).exec_info;
        all.retain(|it| it.0 != name);
        all.push((name, value));
    }

    pub fn lists_pointers(exec_info: u32) -> bool {
        matches!(
            exec_info,
            CL_KERNEL_EXEC_INFO_SVM_PTRS | CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL
        )
    }

    /// Keeps what may be the pointers in a struct. False if the value cannot be read.
    #[inline(never)]
    pub fn keep_words(
        &self,
        call: args::clSetKernelArg,
        read: impl Fn(Address, &mut [u8]) -> bool,
    ) -> bool {
        let mut room = [0; MOST_SEARCHED_BYTES];
        let bytes = &mut room[..MOST_SEARCHED_BYTES.min(call.arg_size as usize)];
        let is_read = read(call.arg_value, bytes);
        let words = bytes.as_chunks().0.iter().map(|it| u64::from_ne_bytes(*it));
        let addresses = words.filter(|it| is_read && *it >= LOWEST_ADDRESS);
        let kept = &mut lock(&self.extras).value_words;
        kept.retain(|it| it.0 != call.arg_index);
        kept.extend(addresses.map(|it| (call.arg_index, Address(it))));
        is_read
    }

    /// What may be pointers in the arguments that are passed by value, each with its index.
    pub fn words_in_values(&self) -> SmallVec<[(u32, Address); 8]> {
        let whole = self
            .settings()
            .filter_map(|(index, setting)| match setting {
                Setting::Bits { bits, size: 8 } if bits >= LOWEST_ADDRESS => {
                    Some((index, Address(bits)))
                }
                _ => None,
            });
        let kept = &lock(&self.extras).value_words;
        let current = kept
            .iter()
            .filter(|it| self.setting(it.0) == Some(Setting::Value));
        whole.chain(current.copied()).collect()
    }

    /// The pointers that `clSetKernelExecInfo` has listed.
    pub fn listed_svm(&self) -> Vec<Address> {
        let all = &lock(&self.extras).exec_info;
        let lists = all.iter().filter(|it| Self::lists_pointers(it.0));
        let words = lists.flat_map(|it| it.1.as_chunks().0);
        words.map(|it| Address(u64::from_ne_bytes(*it))).collect()
    }

    pub fn setting(&self, index: u32) -> Option<Setting> {
        self.slots().get(index as usize).map(SettingSlot::load)
    }

    /// Whether each argument is an object or a value. Most rules for a launch are about the others.
    #[inline]
    pub fn has_plain_arguments(&self) -> bool {
        self.slots().iter().all(SettingSlot::is_plain)
    }

    #[inline]
    pub fn objects(&self) -> impl Iterator<Item = (u32, Handle, u64)> {
        let slots = (0..).zip(self.slots());
        slots.filter_map(|(index, it)| it.object().map(|(handle, serial)| (index, handle, serial)))
    }

    pub fn outline(&self, range: NdRange) -> LaunchOutline {
        LaunchOutline::new(range, self.slots())
    }

    #[inline]
    pub fn settings(&self) -> impl Iterator<Item = (u32, Setting)> {
        (0..).zip(self.slots().iter().map(SettingSlot::load))
    }
}
