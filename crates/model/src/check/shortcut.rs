//! Calls that are plainly in order, and so skip the rules unless the driver refuses them.
//!
//! Unlike a routine call, such a call has a [`Check`] and its stack, and is recorded in full.

use super::Check;
use super::repeat::Repeat;
use crate::holdings;
use crate::record::{self, commands};
use clwhy_api::{CallId, args};

pub enum Shortcut {
    /// The subject has lost its reference already.
    Release,
    Launch(Box<Repeat>),
}

impl Check<'_> {
    /// Takes the place of [`Self::before`] if it returns true.
    #[inline]
    pub fn take_shortcut(&mut self) -> bool {
        if self.id == CallId::clEnqueueNDRangeKernel && self.model.is_calm() {
            self.shortcut = self.repeated_launch();
        }
        self.shortcut.is_some()
    }

    #[inline]
    fn repeated_launch(&mut self) -> Option<Shortcut> {
        let mut repeat = self.recall_launch()?;
        std::mem::swap(&mut self.operands.objects, &mut repeat.operands.objects);
        let call: args::clEnqueueNDRangeKernel = self.words.into();
        if call.num_events_in_wait_list != 0 || !call.event_wait_list.is_null() {
            self.resolve_wait_list();
        }
        crate::host_memory::before_launch(self);
        Some(Shortcut::Launch(repeat))
    }

    /// Records a call that took a shortcut, and that the driver has accepted.
    #[inline]
    pub(super) fn end_shortcut(&mut self, shortcut: Shortcut) {
        match shortcut {
            Shortcut::Release => {
                record::released(self);
                self.model.streaks.end();
            }
            Shortcut::Launch(mut repeat) => {
                let moment = self.join_streak(&repeat);
                holdings::used(self);
                repeat.note_use(self.model.objects.latest_serial());
                commands::repeated_launch(self, &repeat.touches, &mut repeat.echo);
                repeat.recorded = moment.filter(|_| repeat.echo.is_steady());
                if repeat.recorded.is_none() {
                    self.model.streaks.end();
                }
                std::mem::swap(&mut self.operands.objects, &mut repeat.operands.objects);
                self.cache.repeats.put(repeat);
            }
        }
    }
}
