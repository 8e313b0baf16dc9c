//! What the properties of a call that creates memory add to its other arguments.

use super::Check;
use clwhy_api::Address;
use clwhy_api::additions::*;
use clwhy_api::constants::MEM_FLAGS;

impl Check<'_> {
    fn memory_properties(&self) -> impl Iterator<Item = (u64, u64)> {
        let takes_list = matches!(self.id.spec().params.get(1), Some(("properties", _)));
        let list = takes_list.then(|| self.memory().properties(Address(self.words[1])));
        list.into_iter().flatten()
    }

    /// Intel's driver for GPUs joins the property `CL_MEM_FLAGS` to the call's `flags`.
    pub(crate) fn with_listed_flags(&self, flags: u64) -> u64 {
        let listed = self.memory_properties().filter(|it| it.0 == CL_MEM_FLAGS);
        listed.fold(flags, |all, (_, more)| all | more)
    }

    /// 0 for a call that takes none.
    pub(crate) fn memory_flags(&self) -> u64 {
        self.with_listed_flags(self.named_argument("flags").unwrap_or_default())
    }

    /// Whether the new memory has no flag or property by which an extension changes the rules.
    pub(crate) fn is_plain_memory(&self, flags: u64) -> bool {
        MEM_FLAGS.unknown_bits(flags) == 0 && self.memory_properties().next().is_none()
    }

    /// Whether the bytes are another API's, which has chosen their pitches.
    pub(crate) fn imports_memory(&self) -> bool {
        // A handle may follow the list of devices, where the words are no longer pairs.
        let keys =
            CL_MEM_DEVICE_HANDLE_LIST_KHR..=CL_EXTERNAL_MEMORY_HANDLE_ANDROID_HARDWARE_BUFFER_KHR;
        self.memory_properties().any(|(key, _)| keys.contains(&key))
    }

    /// Whether it is an allocation of Android's, which brings its own size, format and shape.
    pub(crate) fn imports_layout(&self) -> bool {
        let is_handle = |(key, _)| key == CL_EXTERNAL_MEMORY_HANDLE_ANDROID_HARDWARE_BUFFER_KHR;
        self.memory_flags() & CL_MEM_USE_GRALLOC_PTR_IMG != 0
            || self.memory_properties().any(is_handle)
    }
}
