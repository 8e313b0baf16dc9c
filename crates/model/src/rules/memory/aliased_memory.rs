use crate::rules::order::overlap;
use crate::rules::order::reported_access::{self, Action, ReportedAccess};
use crate::rules::prelude::*;
use crate::state::objects::SharedAccess;
use crate::state::races::{PendingAccess, ViewKind};
use clwhy_launch::signature::{AccessQualifier, Takes};

page! {
    /// One memory is written under one name and used under another, which is undefined.
    ///
    /// A launch may not read an image through one argument and write it through another, even pixel
    /// by pixel. No command may write a buffer and also use a sub-buffer or an image that shares its
    /// bytes. Objects that `CL_MEM_USE_HOST_PTR` gave the same host memory may each keep a copy of
    /// it, so what is written to one need never reach the other, in whatever order.
    ///
    /// One buffer may be passed for several arguments. What a kernel touches is inferred from its
    /// source; it is a note where it may well touch different bytes of two buffers.
    "aliased-memory", [], ["clEnqueue*"],
    setup: "cl_mem first = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 256, host, NULL);",
    wrong: "cl_mem second = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 128, host + 128, NULL);\nclEnqueueFillBuffer(queue, first, \"x\", 1, 0, 256, 0, NULL, NULL);\nclEnqueueReadBuffer(queue, second, CL_TRUE, 0, 128, host + 256, 0, NULL, NULL);",
    right: "cl_mem second = clCreateSubBuffer(first, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){128, 128}, NULL);\nclEnqueueFillBuffer(queue, first, \"x\", 1, 0, 256, 0, NULL, NULL);\nclEnqueueReadBuffer(queue, second, CL_TRUE, 0, 128, host + 256, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AliasedMemory {
    /// Of two commands, the first is the one that may write.
    accesses: [ReportedAccess; 2],
    sharing: Sharing,
    is_one_command: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Hash, Serialize, Deserialize)]
enum Sharing {
    /// One image is given for two arguments.
    Image,
    /// One is made from the other, or both from a third.
    Storage,
    HostMemory,
}

/// Two accesses that alias, unless a kernel's source clears them.
pub struct Alias([PendingAccess; 2], Sharing);

impl Alias {
    pub fn repeat_key(&self) -> impl std::hash::Hash {
        let [a, b] = &self.0;
        (self.1, a.identity(), b.identity(), a.command.is(&b.command))
    }

    pub fn fault(&self) -> AliasedMemory {
        let [a, b] = &self.0;
        AliasedMemory {
            accesses: [a.into(), b.into()],
            sharing: self.1,
            is_one_command: a.command.is(&b.command),
        }
    }
}

/// Of two objects that one command accesses. Views of one storage are a fault only there.
pub fn check_command(
    [a, b]: [Ref<Memory>; 2],
    is_launch: bool,
    accesses: impl FnOnce() -> Option<[PendingAccess; 2]>,
) -> Option<Alias> {
    let has_image = a.image().or(b.image()).is_some();
    // A kernel may be given one buffer twice, and copies within one sort have a rule of their own.
    let sharing = match (a.is(b), has_image, is_launch) {
        _ if !a.root().0.is(b.root().0) => return None,
        (true, true, true) => Sharing::Image,
        (false, true, _) | (false, false, true) => Sharing::Storage,
        _ => return None,
    };
    let [a, b] = accesses()?;
    (a.shares_bytes_with(&b) && (a.may_write() || b.may_write())).then_some(Alias([a, b], sharing))
}

/// Of a write through one object, and a later use of another that has the same host memory. Each
/// may keep a copy of it, so no order helps.
pub fn check_host_memory(write: &SharedAccess, later: &SharedAccess) -> Option<Alias> {
    let accesses = || [write.access.clone(), later.access.clone()];
    (write.meets(later)).then(|| Alias(accesses(), Sharing::HostMemory))
}

fn image_access(side: &ReportedAccess) -> Option<AccessQualifier> {
    match side.argument()?.argument.takes()? {
        Takes::Image { access, .. } => Some(*access),
        _ => None,
    }
}

/// Whether it writes, or reads. Without the source, an image's qualifier tells.
fn does(side: &ReportedAccess, writing: bool) -> bool {
    let qualifier = match writing {
        true => AccessQualifier::Write,
        false => AccessQualifier::Read,
    };
    match &side.action {
        Action::Launches(it) if it.usage.is_none() => image_access(side) == Some(qualifier),
        Action::Launches(_) => side.source_access(writing).is_some(),
        Action::Maps { writes } => *writes || !writing,
        _ => side.writes() == Some(writing),
    }
}

impl AliasedMemory {
    fn conflicts(&self, writer: &ReportedAccess, other: &ReportedAccess) -> bool {
        let both_write = self.is_one_command && self.sharing != Sharing::Image && does(other, true);
        does(writer, true) && (does(other, false) || both_write)
    }
}

impl Rule for AliasedMemory {
    fn describe(&self) -> Diagnosis {
        let [first, second] = &self.accesses;
        let (relation, help) = match self.sharing {
            Sharing::Image => (
                "they are the same image",
                "write to a second image and swap the two, or use one read_write argument, from OpenCL 2.0 on",
            ),
            Sharing::Storage => (
                "the two share bytes",
                "use one memory object for both, with an offset, or objects that do not overlap",
            ),
            Sharing::HostMemory => (
                "CL_MEM_USE_HOST_PTR gave the two the same host memory",
                "create one buffer for that memory, and sub-buffers for its parts",
            ),
        };
        let action = |it: &ReportedAccess| match it.argument() {
            Some(argument) => format!("{} {} as {}", it.verb(), it.memory(), argument.argument),
            None => it.act(),
        };
        let diagnosis = match (self.is_one_command, first.argument()) {
            (true, launch) => Diagnosis::new(format!(
                "{}{} and {}, and {relation}",
                launch.map_or("", |_| "launches a kernel that "),
                action(first),
                action(second)
            )),
            (false, _) => Diagnosis::new(format!(
                "{}, after an earlier {} wrote another object, and {relation}",
                second.act(),
                first.name()
            ))
            .at(first.site, format!("the earlier command {}", first.act())),
        };
        let mut diagnosis = second.created(diagnosis);
        if self.sharing != Sharing::Image {
            diagnosis = first.created(diagnosis);
        }
        let open = "the source does not show whether they touch the same bytes";
        diagnosis
            .label("the result is undefined, though it may be right on this driver")
            .notes(ReportedAccess::evidence_of(&self.accesses))
            .note_if(self.class() == FaultClass::Harmless, open)
            .help(help)
    }

    fn class(&self) -> FaultClass {
        let [a, b] = &self.accesses;
        let has_image = [a, b]
            .map(|it| it.place.view.kind)
            .contains(&ViewKind::Image);
        match self.sharing {
            Sharing::Storage if !has_image && !overlap::is_seen_to_collide(a, b) => {
                FaultClass::Harmless
            }
            _ => FaultClass::Likely,
        }
    }

    fn key(&self) -> u64 {
        (self.class() == FaultClass::Harmless).into()
    }

    fn uses(&mut self) -> Vec<&mut ArgumentUse> {
        reported_access::uses(&mut self.accesses)
    }

    fn verdict(&self) -> Option<FaultClass> {
        let [a, b] = &self.accesses;
        let is_allowed = self.sharing == Sharing::Image
            && [a, b].map(image_access) == [Some(AccessQualifier::ReadWrite); 2];
        // Each of two objects in host memory is asked about the other's writes.
        let is_mutual = self.sharing != Sharing::HostMemory;
        let conflicts = self.conflicts(a, b) || (is_mutual && self.conflicts(b, a));
        (conflicts && !is_allowed).then(|| self.class())
    }
}
