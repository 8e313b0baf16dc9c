//! What a walk of the calling thread's stack tells.

use super::walk::{UnwindStep, walk, walk_slots};
use crate::arch::{self, NativeFrame};

const MOST_FRAMES: usize = 32;

/// The frames from `first` out.
pub fn unwind(first: NativeFrame) -> Vec<NativeFrame> {
    let (mut frames, mut count) = ([NativeFrame::default(); MOST_FRAMES], 0);
    walk_slots(&mut |frame| {
        if frame.return_address != 0 && (count > 0 || frame.end() == first.end()) {
            frames[count] = frame;
            count += 1;
        }
        count < MOST_FRAMES
    });
    frames[..count].to_vec()
}

/// Whether the stack holds no more than `own` hooks, as after a `longjmp` out of a callback. False
/// if it cannot be walked to its end.
pub fn has_left_every_hook(own: usize) -> bool {
    let (mut hooks, mut is_at_end) = (0, false);
    walk(&mut |UnwindStep { frame, .. }| {
        hooks += usize::from(frame.return_address == arch::return_from_hook());
        is_at_end = frame.return_address == 0;
        hooks <= own
    });
    is_at_end
}
