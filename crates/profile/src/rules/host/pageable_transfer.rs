use super::Habit;
use super::sizes::Sizes;
use crate::rules::prelude::*;
use crate::transfers::SMALL;
use clwhy_report::units::bandwidth;
use clwhy_trace::bytes_of;
use std::collections::BTreeMap;

page! {
    /// Large transfers use ordinary host memory, where this device is faster with pinned memory.
    ///
    /// The driver has to copy ordinary memory through a pinned buffer of its own. Create a buffer
    /// with `CL_MEM_ALLOC_HOST_PTR`, map it once, and keep the host's data at the mapped pointer.
    /// clwhy times both ways on the device, and deducts the time that pinning takes. Only
    /// `clwhy profile` gives it.
    "pageable-transfer", [], ["clEnqueueRead*", "clEnqueueWrite*", "clEnqueueSVMMemcpy", "clEnqueueMemcpyINTEL"]
}

const MOST_REMEMBERED: usize = 1 << 16;

#[derive(Default)]
pub struct PageableTransfers {
    /// By process and address: the sizes of mappings. The driver has chosen their memory.
    mapped: BTreeMap<(u32, u64), u64>,
    /// By line, and whether they are uploads.
    tallies: Tallies<(LineId, bool), Volume>,
}

#[derive(Default)]
struct Volume {
    sizes: Sizes,
    /// The size at each address of the host's.
    stretches: FxHashMap<u64, u64>,
}

impl Habit for PageableTransfers {
    fn watch(&mut self, seen: &Seen, timeline: &mut Timeline) {
        let call = seen.call;
        if matches!(call.id, clEnqueueMapBuffer | clEnqueueMapImage)
            && self.mapped.len() < MOST_REMEMBERED
        {
            self.mapped.insert(
                (seen.thread().0, call.result()),
                bytes_of(call).unwrap_or(0),
            );
        }
        let is_large = |it: &&crate::transfers::Transfer| {
            it.bytes > SMALL && !it.is_mapped && call.is_command()
        };
        let Some(transfer) = seen.transfer.as_ref().filter(is_large) else {
            return;
        };
        let (process, address) = transfer.host;
        let mapping = self.mapped.range((process, 0)..=transfer.host).next_back();
        if mapping.is_none_or(|(at, size)| address - at.1 >= *size) && call.used(address).is_none()
        {
            let volume = self
                .tallies
                .charge(timeline, (seen.line, transfer.is_upload), seen.key);
            volume.sizes.add(transfer.bytes);
            volume.stretches.insert(address, transfer.bytes);
        }
    }

    fn advise(&self, evidence: &mut Evidence) -> Vec<Advice> {
        let (books, lines) = (evidence.books, evidence.lines);
        let advice = self.tallies.all(books).filter_map(|(&(line, is_upload), account, volume)| {
            let cost = Some(books.cost(account)).filter(|it| evidence.matters(*it))?;
            evidence.processor(line).filter(|it| !it.is_cpu)?;
            let size = volume.sizes.mean();
            let times = evidence.lab.transfer(evidence.device(line), size, is_upload)?;
            (times.pinned < times.pageable / 4 * 3).then_some(())?;
            let pinned = volume.stretches.values().fold(0, |sum: u64, it| sum.saturating_add(*it));
            // What it takes beyond the measured time has another cause.
            let cost = cost.min(times.pageable * account.count * 3 / 2);
            let saving = cost.saturating_sub(times.pinned * account.count + share(times.pinning, pinned, size));
            let rate = |time: u64| bandwidth(size as f64 * 1e9 / time as f64);
            let diagnosis = Diagnosis::new(format!(
                "moves {} {} pageable host memory, {}",
                volume.sizes,
                if is_upload { "from" } else { "to" },
                counted(account.count, "time")
            ))
            .note(format!("this device was measured at {} with such memory, and {} with pinned memory", rate(times.pageable), rate(times.pinned)))
            .help("create a buffer with CL_MEM_ALLOC_HOST_PTR, map it once, and keep the host's data at the mapped pointer")
            .in_python("create a `Buffer` with `ALLOC_HOST_PTR`, map it once with `enqueue_map_buffer`, and keep the host's data in that array");
            Some(Advice::new(&PAGE, lines.place(line), account, saving, diagnosis).claim(line))
        });
        advice.collect()
    }
}
