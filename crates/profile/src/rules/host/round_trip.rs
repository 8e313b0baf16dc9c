use super::Habit;
use super::sizes::Sizes;
use crate::rules::prelude::*;
use crate::transfers::Origin;
use clwhy_api::{Effect, Kind};
use std::rc::Rc;

page! {
    /// Data is read back from a device, and then sent to it again unchanged.
    ///
    /// Give the next kernel the buffer that already has the data, or copy within the device. The
    /// estimate is the time of both transfers. clwhy cannot see whether the host also looks at the
    /// data; if it does, the read has to stay. Only `clwhy profile` gives it.
    "round-trip", [], ["clEnqueueWrite*", "clCreateBuffer", "clEnqueueSVMMemcpy", "clEnqueueMemcpyINTEL"]
}

#[derive(Default)]
pub struct RoundTrips {
    contexts: u64,
    /// By the lines of the download and the upload.
    downloads: Tallies<[LineId; 2], ()>,
    uploads: Tallies<[LineId; 2], Trips>,
}

#[derive(Default)]
struct Trips {
    sizes: Sizes,
    /// Those that end in the buffer that they came from.
    returning: u64,
}

impl Habit for RoundTrips {
    fn watch(&mut self, seen: &Seen, timeline: &mut Timeline) {
        self.contexts += u64::from(seen.call.id.spec().effect == Effect::Creates(Kind::Context));
        // Between contexts there is no other way.
        if let (Some(upload), Origin::Unchanged(download)) = (&seen.transfer, &seen.origin)
            && (self.contexts <= 1 || upload.through == download.through)
        {
            let lines = [download.line, upload.line];
            self.downloads.charge(timeline, lines, download.call);
            let trips = self.uploads.charge(timeline, lines, upload.call);
            trips.sizes.add(upload.bytes);
            trips.returning += u64::from(Rc::ptr_eq(&upload.memory, &download.memory));
        }
    }

    fn advise(&self, evidence: &mut Evidence) -> Vec<Advice> {
        let (books, lines) = (evidence.books, evidence.lines);
        let advice = self.uploads.all(books).filter_map(|(key @ &[read, write], uploads, trips)| {
            let downloads = self.downloads.account(books, key)?;
            let [up, down] = [uploads, downloads].map(|it| books.cost(it));
            let help = match trips.returning * 2 > uploads.count {
                true => "leave the data on the device: the buffer still has it",
                false => "give the next kernel the buffer that was read, or copy it with clEnqueueCopyBuffer",
            };
            let diagnosis = Diagnosis::new(format!(
                "sends back {} that were just read from the device, unchanged, {}",
                trips.sizes,
                counted(uploads.count, "time")
            ))
            .note(format!(
                "the uploads take {} and the reads {}; if the host looks at the data, the reads have to stay",
                duration(up),
                duration(down)
            ))
            .help(help)
            .in_python("keep the result as an array on the device, without `.get()` and `to_device` in between");
            let mut advice = Advice::new(&PAGE, lines.place(write), uploads, up + down, diagnosis);
            advice.stretch.start = downloads.stretch.start;
            Some(advice.at(lines.place(read), "read here").claim(read).claim(write))
        });
        advice.collect()
    }
}
