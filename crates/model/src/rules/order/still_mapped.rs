use super::reported_access::{self, ReportedAccess, UNSEEN_CALLS};
use crate::rules::prelude::*;
use crate::state::races::PendingAccess;

page! {
    /// A command can start while memory that it uses is still mapped.
    ///
    /// While memory is mapped for writing no command may use it, and while it is mapped for reading
    /// none may write it. The same goes for its parent, its sub-buffers that overlap, and a block of
    /// coarse-grained SVM. The unmap must come before the command: on the same in-order queue, or
    /// through an event or a wait.
    ///
    /// The specification counts the whole object as mapped. A transfer that keeps clear of the
    /// mapped bytes is only a note.
    "still-mapped", [], ["clEnqueue*"],
    setup: "cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 64, host, NULL);\nchar *view = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, 64, 0, NULL, NULL, NULL);\nview[0] = 1;",
    wrong: "clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 64, host, 0, NULL, NULL);\nclEnqueueUnmapMemObject(queue, buffer, view, 0, NULL, NULL);",
    right: "clEnqueueUnmapMemObject(queue, buffer, view, 0, NULL, NULL);\nclEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 64, host, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StillMapped {
    /// The map, and the command.
    accesses: [ReportedAccess; 2],
    /// An unmap that nothing puts before the command.
    unmap: Option<Site>,
    sees_all: bool,
}

/// Like [`super::command_race::check`], where the earlier access is a map.
#[inline]
pub fn check(
    map: &PendingAccess,
    later: &PendingAccess,
) -> Option<impl FnOnce(bool) -> StillMapped> {
    let meets = || match later.is_map() {
        // Two mappings that are open together have a rule of their own.
        true => map.last_command().is_some() && map.shares_bytes_with(later),
        // A mapped block serves as staging memory.
        false => !later.place.is_host_side && map.place.view.overlaps(&later.place.view),
    };
    (map.is_map() && map.may_disturb(later) && meets()).then_some(move |sees_all| StillMapped {
        accesses: [map.into(), later.into()],
        unmap: map.last_command().map(|it| it.site),
        sees_all,
    })
}

impl StillMapped {
    fn is_for_writing(&self) -> bool {
        self.accesses[0].writes() == Some(true)
    }

    fn shares_bytes(&self) -> bool {
        let [map, command] = &self.accesses;
        map.place.area.meets(&command.place.area).is_some()
    }

    fn may_be_ordered_unseen(&self) -> bool {
        self.unmap.is_some() && !self.sees_all
    }
}

impl Rule for StillMapped {
    fn describe(&self) -> Diagnosis {
        let [map, command] = &self.accesses;
        let purpose = match self.is_for_writing() {
            true => "writing",
            false => "reading",
        };
        let what = match map.place.view.serial == command.place.view.serial {
            true => "it".into(),
            false => format!("{} that shares its memory", a(map.noun())),
        };
        let state = self.unmap.map_or("is still", |_| "can still be");
        let act = command.act();
        let message = format!("{act}, while {what} {state} mapped for {purpose}");
        let diagnosis =
            Diagnosis::new(message).at(map.site, format!("mapped here: {}", map.memory()));
        let diagnosis = match self.unmap {
            Some(unmap) => diagnosis
                .label("can start before the unmap has ended")
                .at(unmap, "nothing orders this unmap before the command")
                .help("pass the unmap's event in this wait list and clFlush its queue, or wait for the unmap first"),
            None => diagnosis
                .label("can start before any unmap")
                .help("enqueue the unmap before this command, and map again afterwards if need be"),
        };
        let consequence = match self.shares_bytes() {
            true => "a driver that maps a copy gives the host and the device different contents",
            false => {
                "it touches no mapped byte, but the specification counts the whole object as mapped"
            }
        };
        reported_access::with_memory(diagnosis, &self.accesses)
            .note(consequence)
            .notes(command.evidence())
            .note_if(self.may_be_ordered_unseen(), UNSEEN_CALLS)
    }

    fn class(&self) -> FaultClass {
        let command = &self.accesses[1];
        let may_only_read = command.writes().is_none() && !self.is_for_writing();
        match command.argument() {
            _ if may_only_read || !self.shares_bytes() || self.may_be_ordered_unseen() => {
                FaultClass::Harmless
            }
            Some(_) => FaultClass::Likely,
            None => FaultClass::Wrong,
        }
    }

    fn key(&self) -> u64 {
        (self.class() == FaultClass::Harmless).into()
    }

    fn uses(&mut self) -> Vec<&mut ArgumentUse> {
        reported_access::uses(&mut self.accesses)
    }

    fn verdict(&self) -> Option<FaultClass> {
        let command = &self.accesses[1];
        let both_read = !self.is_for_writing() && command.writes() == Some(false);
        (!both_read && !command.is_idle()).then(|| self.class())
    }
}
