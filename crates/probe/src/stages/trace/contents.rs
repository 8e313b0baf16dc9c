//! Hashes the data of transfers, so that a profile can tell which of them bring nothing new.

use super::facts;
use crate::os::SMALLEST_PAGE;
use crate::runtime::CallInProgress;
use clwhy_api::Address;
use clwhy_api::CallId::*;
use clwhy_api::constants::CL_MEM_COPY_HOST_PTR;
use clwhy_api::queries::CL_IMAGE_ELEMENT_SIZE;
use std::hash::Hasher;
use twox_hash::XxHash3_64;

const MOST_DOWNLOADS: usize = 1024;

/// One thread's reads that did not block. Each is hashed by the wait that ends it, or not at all.
#[derive(Default)]
pub struct Downloads(Vec<Download>);

struct Download {
    queue: u64,
    event: Option<u64>,
    data: HostData,
}

/// Rows of bytes in slices.
struct HostData {
    start: u64,
    extent: [u64; 3],
    pitches: [u64; 2],
}

impl HostData {
    fn plain(start: u64, size: u64) -> Self {
        Self {
            start,
            extent: [size, 1, 1],
            pitches: [0; 2],
        }
    }

    /// Of a read or a write of a buffer or an image.
    fn of_transfer(call: &CallInProgress, words: &[u64]) -> Option<Self> {
        if matches!(call.id, clEnqueueReadBuffer | clEnqueueWriteBuffer) {
            return Some(Self::plain(words[5], words[4]));
        }
        let [width, height, depth] = [0, 8, 16].map(|it| call.thread.word(words[4] + it));
        let row = width?.checked_mul(facts::number(call, words[1], CL_IMAGE_ELEMENT_SIZE)?)?;
        let row_pitch = words[5].max(row);
        Some(Self {
            start: words[7],
            extent: [row, height?, depth?],
            pitches: [row_pitch, words[6].max(row_pitch.checked_mul(height?)?)],
        })
    }

    /// Its address and its hash. None if it cannot be read.
    fn digest(&self, call: &CallInProgress) -> Option<[u64; 2]> {
        let (mut hasher, [length, rows, slices]) = (XxHash3_64::new(), self.extent);
        for (slice, row) in (0..slices).flat_map(|z| (0..rows).map(move |y| (z, y))) {
            let offset = (row.checked_mul(self.pitches[0])?)
                .checked_add(slice.checked_mul(self.pitches[1])?)?;
            let mut at = self.start.checked_add(offset)?;
            let end = at.checked_add(length)?;
            while at < end {
                let piece = (SMALLEST_PAGE - at % SMALLEST_PAGE).min(end - at);
                call.with_page(Address(at), piece as usize, |it| hasher.write(it))?;
                at += piece;
            }
        }
        Some([self.start, hasher.finish()])
    }
}

/// The rows for a call that has succeeded.
pub fn of(call: &CallInProgress, words: &[u64], downloads: &mut Downloads) -> Vec<[u64; 2]> {
    let word = |at: u64| call.thread.word(at);
    let (mut all, pending) = (Vec::new(), &mut downloads.0);
    match call.id.core() {
        clCreateBuffer if words[1] & CL_MEM_COPY_HOST_PTR != 0 => {
            all.push(HostData::plain(words[3], words[2]));
        }
        clCreateProgramWithIL => all.push(HostData::plain(words[1], words[2])),
        clCreateProgramWithBinary => {
            let first = word(words[4]).zip(word(words[3]));
            all.extend(first.map(|(start, size)| HostData::plain(start, size)));
        }
        clEnqueueReadBuffer | clEnqueueReadImage if words[2] as u32 == 0 => {
            let data =
                HostData::of_transfer(call, words).filter(|_| pending.len() < MOST_DOWNLOADS);
            pending.extend(data.map(|data| Download {
                queue: words[0],
                event: word(words[call.id.spec().params.len() - 1]),
                data,
            }));
        }
        clEnqueueReadBuffer | clEnqueueReadImage | clFinish => {
            let ended = pending.extract_if(.., |it| it.queue == words[0]);
            all.extend(ended.map(|it| it.data));
            all.extend(
                (call.id != clFinish)
                    .then(|| HostData::of_transfer(call, words))
                    .flatten(),
            );
        }
        clEnqueueWriteBuffer | clEnqueueWriteImage => {
            all.extend(HostData::of_transfer(call, words));
            // The host may learn here that they have ended, and change their data before a later wait.
            pending.retain(|_| words[2] as u32 == 0);
        }
        clWaitForEvents => {
            let events = (0..u64::from(words[0] as u32)).map(|it| word(words[1] + it * 8));
            let is_awaited = |it: &Download| events.clone().any(|event| event == it.event);
            all.extend(pending.drain(..).filter(is_awaited).map(|it| it.data));
        }
        clGetEventInfo | clSetEventCallback => pending.clear(),
        _ => {}
    }
    all.iter().filter_map(|it| it.digest(call)).collect()
}
