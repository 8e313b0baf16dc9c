//! The local memory of a launch.

use super::LaunchMemory;
use crate::Fault;
use crate::rules::launch::local_memory::{LocalMemory, own_share};
use crate::state::capacity::ROUNDING;
use crate::state::setting::Setting;
use clwhy_api::queries::CL_KERNEL_LOCAL_MEM_SIZE;
use clwhy_launch::footprint::total;

impl LaunchMemory<'_> {
    /// A NULL of a handle's size may be a null buffer, and is too small to matter.
    fn local_arguments(self) -> impl Iterator<Item = (u32, u64)> {
        self.kernel
            .detail
            .settings()
            .filter_map(|(index, setting)| match setting {
                Setting::Null { size } if size != 8 => Some((index, size)),
                _ => None,
            })
    }

    pub(super) fn given_local(self) -> u64 {
        let sizes = self.local_arguments().map(|(_, size)| size);
        sizes.fold(0, u64::saturating_add)
    }

    pub(super) fn reported_local(self) -> u64 {
        let reported = self.ask(CL_KERNEL_LOCAL_MEM_SIZE).unwrap_or_default();
        own_share(reported, self.given_local())
    }

    /// Unless it is `exact`, the driver's rounding is forgiven.
    pub(super) fn local_shortage(self, exact: bool) -> Option<Fault> {
        let (given, available) = (self.given_local(), self.device.capacity.local);
        if let (false, Some(own)) = (self.check.refused(), self.memory_facts().own_local.get())
            && own.saturating_add(given) <= available
        {
            return None;
        }
        let (subject, reported) = (self.subject(), self.reported_local());
        let read = total(&subject.footprint.local);
        let own = match subject.unread {
            // NVIDIA's driver adds a few bytes, which count where the arrays fit exactly.
            None if reported.abs_diff(read) <= ROUNDING => {
                let fits = read.saturating_add(given) <= available;
                if fits && self.check.refused() {
                    reported
                } else {
                    read
                }
            }
            // The driver has left out the arguments, or the arrays.
            None if self.check.refused() && subject.footprint.certain => read.max(reported),
            // What this driver's compiler adds says nothing of a rehearsed device.
            None if exact && !self.check.refused() => read.min(reported),
            _ if exact => reported,
            _ => Some(reported)
                .filter(|it| it.saturating_add(given).saturating_sub(ROUNDING) > available)?,
        };
        let arguments = self.local_arguments().collect();
        let fault = LocalMemory {
            subject,
            own,
            arguments,
            available,
        };
        fault.is_short().then(|| fault.into())
    }
}
