use crate::argument::Argument;
use crate::rules::arguments;
use crate::rules::prelude::*;
use crate::state::launching::Launching;
use std::ops::Range;

page! {
    /// A kernel that could not be instrumented has written just outside one of its buffers.
    ///
    /// Such a kernel runs as it is, with 4096 guard bytes on each side of its buffers. They show
    /// neither the line nor the work-item, and no read or write further off. Buffers with
    /// `CL_MEM_USE_HOST_PTR` have none.
    ///
    /// Needs `--check-kernels`.
    "guard-overwritten", [], ["clEnqueueNDRangeKernel", "clEnqueueTask"],
}

/// What each guard byte holds before a launch. No common small number, flag or float is made of it.
pub const PATTERN: u8 = 0xA7;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GuardOverwritten {
    argument: Argument,
    born: Site,
    /// Of the whole buffer, where the argument is a sub-buffer.
    size: u64,
    is_part: bool,
    /// From the first changed byte to the last, counted from the buffer's start.
    changed: Range<i64>,
    work_items: u64,
}

/// `before` and `after` are the guards of this argument's buffer, when the launch has ended.
pub fn check(
    launching: &Launching,
    argument: usize,
    before: &[u8],
    after: &[u8],
) -> Result<(), GuardOverwritten> {
    let Some(memory) = &launching.memory[argument] else {
        return Ok(());
    };
    let changed = |guard: &[u8], start: i64| {
        let first = guard.iter().position(|it| *it != PATTERN)?;
        let last = guard.iter().rposition(|it| *it != PATTERN)?;
        Some(start + first as i64..start + last as i64 + 1)
    };
    let size = memory.storage_size;
    match changed(after, size as i64).or_else(|| changed(before, -(before.len() as i64))) {
        None => Ok(()),
        Some(changed) => Err(GuardOverwritten {
            argument: launching.argument(argument as u32),
            born: memory.born,
            size,
            is_part: memory.size != size,
            changed,
            work_items: launching.launch.range.work_items(),
        }),
    }
}

impl GuardOverwritten {
    /// The bytes that each work-item writes, if together they end where the changed ones do.
    fn share(&self) -> Option<u64> {
        const WIDEST_TYPE: u64 = 128;
        let end = u64::try_from(self.changed.end).ok()?;
        let is_even = self.work_items > 1 && end.is_multiple_of(self.work_items);
        let adjoins = self.changed.start.unsigned_abs() < self.size + 4;
        (is_even && adjoins)
            .then(|| end / self.work_items)
            .filter(|it| *it <= WIDEST_TYPE)
    }

    fn advice(&self) -> String {
        let (size, work_items) = (self.size, self.work_items);
        match self.share() {
            Some(share @ 2..) if size == work_items => format!(
                "elements were likely taken for bytes: multiply the buffer's size by {share}"
            ),
            Some(share) => format!(
                "each work-item likely writes {}, so the buffer has room for {} of the {work_items}: guard the kernel if the global size is rounded up, or enlarge the buffer",
                bytes(share),
                size / share
            ),
            None => "check the buffer's size against the kernel's indices".into(),
        }
    }
}

impl Rule for GuardOverwritten {
    fn describe(&self) -> Diagnosis {
        let (argument, size, changed) = (&self.argument, self.size, &self.changed);
        let (side, distance) = match changed.start {
            ..0 => ("before the start", changed.start.unsigned_abs()),
            _ => ("past the end", changed.end.unsigned_abs() - size),
        };
        let buffer = match self.is_part {
            true => "a sub-buffer's parent",
            false => "a buffer",
        };
        let (kernel, Range { start, end }) = (&argument.kernel, changed);
        let (size, distance) = (bytes(size), bytes(distance));
        let work_items = counted(self.work_items, "work-item");
        let message = format!("runs `{kernel}`, which writes {side} of {buffer} of {size}");
        let changed = format!(
            "the guard bytes of {argument} have changed at bytes {start}..{end}, up to {distance} outside it"
        );
        let why =
            "the kernel could not be instrumented, so the line is not known; the summary says why";
        Diagnosis {
            kernel_name: Some(kernel.to_string()),
            ..Diagnosis::new(message)
                .label(format!("{work_items} launched here"))
                .note(changed)
                .note(why)
                .at(self.born, "created here")
                .help(self.advice())
        }
    }

    fn class(&self) -> FaultClass {
        FaultClass::Wrong
    }

    fn key(&self) -> u64 {
        arguments::key(&self.argument)
    }
}
