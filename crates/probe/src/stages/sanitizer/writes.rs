//! The latest commands that have written each storage, for a NaN that arrives there to be traced to.

use clwhy_model::in_kernel::{EarlierWrite, Launching};
use clwhy_model::lock;
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex};

const MOST_OF_A_STORAGE: usize = 16;

/// The oldest first.
#[derive(Default)]
pub struct Writes(Mutex<FxHashMap<u64, Arc<[EarlierWrite]>>>);

impl Writes {
    pub fn forget(&self, storage: u64) {
        lock(&self.0).remove(&storage);
    }

    /// It replaces what it surely overwrites. A loop's writes from one call become one.
    pub fn add(&self, storage: u64, mut new: EarlierWrite) {
        let mut all = lock(&self.0);
        let (earlier, bytes) = (all.entry(storage).or_default(), new.bytes.clone());
        let mut kept = Vec::with_capacity(earlier.len() + 1);
        for it in earlier.iter() {
            let is_covered = bytes.start <= it.bytes.start && it.bytes.end <= bytes.end;
            if it.site == new.site {
                new.bytes = new.bytes.start.min(it.bytes.start)..new.bytes.end.max(it.bytes.end);
            } else if new.launch.is_some() || !is_covered {
                kept.push(it.clone());
            }
        }
        kept.push(new);
        *earlier = kept[kept.len().saturating_sub(MOST_OF_A_STORAGE)..].into();
    }

    /// Enters the launch for each argument that it `may_write`, and gives what came before for each.
    pub fn add_launch(
        &self,
        launching: &Launching,
        number: u64,
        may_write: impl Fn(usize) -> bool,
    ) -> Vec<Arc<[EarlierWrite]>> {
        let of = |storage| lock(&self.0).get(&storage).cloned();
        let before = launching.memory.iter().map(|it| {
            it.as_ref()
                .and_then(|it| of(it.storage))
                .unwrap_or_default()
        });
        let before = before.collect();
        for (index, memory) in launching.memory.iter().enumerate() {
            if let Some(memory) = memory
                .as_ref()
                .filter(|it| may_write(index) && !it.is_read_only())
            {
                let size = if memory.image.is_some() {
                    u64::MAX
                } else {
                    memory.size
                };
                let launch = Some((launching.launch.kernel.clone(), number));
                let bytes = memory.offset..memory.offset.saturating_add(size);
                self.add(
                    memory.storage,
                    EarlierWrite {
                        site: launching.site,
                        bytes,
                        launch,
                    },
                );
            }
        }
        before
    }
}
