//! Reads from a call what it moves between the host and a device.

use crate::lines::{LineId, ObjectId, copies_host_memory, first_object, id_of};
use crate::timeline::CallKey;
use clwhy_api::CallId::*;
use clwhy_api::constants::CL_MAP_READ;
use clwhy_trace::{Call, Object, bytes_of};
use std::collections::BTreeMap;
use std::rc::Rc;

/// Up to this size, a transfer's time hardly depends on its bytes.
pub const SMALL: u64 = 64 << 10;
const MOST_REMEMBERED: usize = 1 << 16;

#[derive(Clone)]
pub struct Transfer {
    pub call: CallKey,
    pub line: LineId,
    pub is_upload: bool,
    /// By a map or an unmap.
    pub is_mapped: bool,
    /// The process and the address.
    pub host: (u32, u64),
    pub bytes: u64,
    pub hash: Option<u64>,
    pub memory: Rc<Object>,
    /// Where in that. None for a region of rows.
    pub offset: Option<u64>,
    /// Its queue, or the context of memory that is created with the data.
    pub through: ObjectId,
}

impl Transfer {
    /// For a call that has succeeded.
    pub fn of(call: &Call, key: CallKey, line: LineId) -> Option<Self> {
        let memory_in = |all: &[clwhy_trace::Named]| {
            all.iter()
                .find(|it| it.object.as_memory().is_some())
                .map(|it| it.object.clone())
        };
        let used = || memory_in(&call.rows.used);
        let (is_upload, address, memory) = match call.id.core() {
            clEnqueueWriteBuffer | clEnqueueWriteBufferRect | clEnqueueWriteImage => {
                (true, call.word("ptr")?, used()?)
            }
            clEnqueueReadBuffer | clEnqueueReadBufferRect | clEnqueueReadImage => {
                (false, call.word("ptr")?, used()?)
            }
            clEnqueueMapBuffer | clEnqueueMapImage
                if call.word("map_flags")? & CL_MAP_READ != 0 =>
            {
                (false, call.result(), used()?)
            }
            clEnqueueUnmapMemObject => (true, call.word("mapped_ptr")?, used()?),
            clEnqueueSVMMemcpy | clEnqueueMemcpyINTEL => {
                let (to, from) = (call.word("dst_ptr")?, call.word("src_ptr")?);
                match (call.used(to), call.used(from)) {
                    (Some(it), None) => (true, from, it.object.clone()),
                    (None, Some(it)) => (false, to, it.object.clone()),
                    _ => return None,
                }
            }
            _ if copies_host_memory(call) => {
                (true, call.word("host_ptr")?, memory_in(&call.rows.made)?)
            }
            _ => return None,
        };
        let (bytes, offset) = match call.is_command() {
            true => (bytes_of(call)?, call.word("offset")),
            false => (memory.as_memory()?.bytes, Some(0)),
        };
        let hash = call.contents.iter().rfind(|it| it[0] == address);
        Some(Self {
            call: key,
            line,
            is_upload,
            is_mapped: matches!(
                call.id,
                clEnqueueMapBuffer | clEnqueueMapImage | clEnqueueUnmapMemObject
            ),
            host: (call.thread.process.number, address),
            bytes,
            hash: hash.map(|it| it[1]),
            memory,
            offset,
            through: id_of(call, first_object(call)?),
        })
    }
}

/// What an upload's host memory has last got from a device.
pub enum Origin {
    /// Nothing since its last upload.
    Host,
    /// These very bytes.
    Unchanged(Transfer),
    /// Bytes that the host has since worked on, or may have.
    Device,
}

/// The latest download to each address.
#[derive(Default)]
pub struct Downloads {
    /// Each with the number of waits before it, if it did not block.
    all: BTreeMap<(u32, u64), (Transfer, Option<u64>)>,
    waits: u64,
}

impl Downloads {
    /// Takes the hash from an upload whose data may not have arrived when it was hashed.
    pub fn follow(&mut self, call: &Call, transfer: Option<&mut Transfer>) -> Origin {
        let origin = match transfer {
            Some(upload) if upload.is_upload => self.origin(upload),
            Some(download) => {
                if self.all.len() >= MOST_REMEMBERED {
                    self.all.clear();
                }
                let under_way = (!call.blocks()).then_some(self.waits);
                self.all
                    .insert(download.host, (download.clone(), under_way));
                Origin::Host
            }
            None => Origin::Host,
        };
        for &[address, hash] in &call.contents {
            let download = self.all.get_mut(&(call.thread.process.number, address));
            download.into_iter().for_each(|it| it.0.hash = Some(hash));
        }
        let tells_of_end = matches!(
            call.id,
            clFinish | clWaitForEvents | clGetEventInfo | clSetEventCallback
        );
        self.waits += u64::from(tells_of_end || call.is_command() && call.blocks());
        origin
    }

    fn origin(&mut self, upload: &mut Transfer) -> Origin {
        let (process, start) = upload.host;
        let before_end = (process, 0)..(process, start.saturating_add(upload.bytes).max(1));
        let last = self.all.range(before_end).next_back();
        let overlapping = last.filter(|(at, it)| at.1.saturating_add(it.0.bytes) > start);
        let Some((download, under_way)) = overlapping
            .map(|it| *it.0)
            .and_then(|it| self.all.remove(&it))
        else {
            return Origin::Host;
        };
        let is_whole = (download.host, download.bytes) == (upload.host, upload.bytes);
        let is_untouched = under_way == Some(self.waits) && download.through == upload.through;
        upload.hash = upload.hash.filter(|_| download.hash.is_some());
        let is_same = upload.hash.is_some() && upload.hash == download.hash;
        match is_whole && !upload.is_mapped && (is_untouched || is_same) {
            true => Origin::Unchanged(download),
            false => Origin::Device,
        }
    }
}
