//! One call to the driver, and queries whose answers have no fixed size.

use crate::os;
use crate::runtime::{Active, Thread, routes};
use clwhy_api::{CallId, Words};

/// No honest answer is longer.
const LONGEST_ANSWER: u64 = 1 << 26;

/// The way to the driver from the calling thread.
#[derive(Clone, Copy)]
pub struct Route {
    pub(super) index: usize,
    pub(super) thread: Option<&'static Thread>,
}

impl Route {
    /// None if the loader lacks the function. Missing arguments at the end are 0.
    ///
    /// # Safety
    /// The arguments must be fit for the call.
    pub unsafe fn invoke(self, call: CallId, arguments: &[u64]) -> Option<u64> {
        let target = Some(routes::target(self.index, call)).filter(|target| *target != 0)?;
        let mut words = Words::default();
        words.get_mut(..arguments.len())?.copy_from_slice(arguments);
        let _restore = self.thread.map(|thread| thread.activate(Active::PROBE));
        // SAFETY: the target is this call's, and the caller vouches for the arguments.
        Some(unsafe { os::forward(target, &words) })
    }

    /// For calls that end with the room, the destination and where the needed room goes.
    fn fill(self, call: CallId, leading: &[u64], room: u64, destination: *mut u8) -> Option<u64> {
        let mut needed = 0u64;
        let arguments = [leading, &[room, destination as u64, &raw mut needed as u64]].concat();
        // SAFETY: the probe asks only about objects that are live or that the driver has just been
        // given, and both callers pass a destination with this much room.
        let status = unsafe { self.invoke(call, &arguments) }?;
        (status as i32 == 0).then_some(needed)
    }

    pub fn needed_room(self, call: CallId, leading: &[u64]) -> Option<u64> {
        self.fill(call, leading, 0, std::ptr::null_mut())
    }

    /// Asks for the number of elements, and then for them.
    pub fn fetch(self, call: CallId, leading: &[u64], element_size: u64) -> Option<Vec<u8>> {
        let count = self
            .needed_room(call, leading)
            .filter(|count| *count <= LONGEST_ANSWER)?;
        let mut bytes = vec![0; (count * element_size) as usize];
        if count > 0 {
            self.fill(call, leading, count, bytes.as_mut_ptr())?;
        }
        Some(bytes)
    }

    /// Empty if the driver refuses.
    pub fn words(self, call: CallId, leading: &[u64], element_size: u64) -> Vec<u64> {
        let bytes = self.fetch(call, leading, element_size).unwrap_or_default();
        let (words, _) = bytes.as_chunks();
        words.iter().copied().map(u64::from_ne_bytes).collect()
    }

    /// Without its closing zero, and empty if the driver refuses.
    pub fn text(self, call: CallId, leading: &[u64]) -> Vec<u8> {
        let mut text = self.fetch(call, leading, 1).unwrap_or_default();
        text.truncate(text.iter().position(|it| *it == 0).unwrap_or(text.len()));
        text
    }
}
