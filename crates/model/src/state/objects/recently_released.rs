//! What is known of a kernel's argument once a newer object has taken its handle.

use super::{Detail, Object};
use crate::ids::Named;
use crate::{Site, lock};
use clwhy_api::CallId;
use std::collections::VecDeque;
use std::sync::Mutex;

const MOST_KEPT: usize = 256;

struct ReleaseRecord {
    serial: u64,
    noun: &'static str,
    size: Option<u64>,
    born: Site,
    released: Site,
}

/// The memory objects and samplers of a context that were released last.
#[derive(Default)]
pub struct RecentlyReleased(Mutex<VecDeque<ReleaseRecord>>);

impl RecentlyReleased {
    pub fn note(&self, object: &Object, call: CallId) {
        let (noun, size) = match &object.detail {
            Detail::Memory(memory) => (memory.noun(), memory.buffer_size()),
            _ => (object.kind().noun(), None),
        };
        let stack = object.last_release();
        let mut records = lock(&self.0);
        if records.len() == MOST_KEPT {
            records.pop_front();
        }
        records.push_back(ReleaseRecord {
            serial: object.serial,
            noun,
            size,
            born: object.born,
            released: Site { call, stack },
        });
    }

    /// The object, and its last release.
    pub fn find(&self, serial: u64) -> Option<(Named, Site)> {
        let records = lock(&self.0);
        let it = records.iter().rfind(|it| it.serial == serial)?;
        let (what, born, size) = (it.noun.into(), it.born, it.size);
        Some((Named { what, born, size }, it.released))
    }
}
