//! A command's target, as a window on the contents that it shares with others.

use crate::geometry::{Extent, Rect};
use crate::rules::contents::record::{ContentsReport, ReportedUse};
use crate::state::contents::{Contents, Runs, WriteHistory};
use crate::state::objects::{Memory, Target};
use crate::{Check, Site};
use rustc_hash::FxHasher;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, Range};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

pub struct ContentsWindow<'a> {
    /// None for an SVM block.
    pub memory: Option<&'a Memory>,
    born: Site,
    pub contents: ContentsRef<'a>,
    pub range: Range<u64>,
}

pub enum ContentsRef<'a> {
    OfObject(&'a Contents),
    OfBlock(Arc<Contents>),
}

impl Deref for ContentsRef<'_> {
    type Target = Contents;

    #[inline]
    fn deref(&self) -> &Contents {
        match self {
            Self::OfObject(contents) => contents,
            Self::OfBlock(contents) => contents,
        }
    }
}

impl<'a> ContentsWindow<'a> {
    /// None if there is nothing more to learn about the target.
    #[inline]
    pub fn of(check: &Check, target: &'a Target) -> Option<Self> {
        let (contents, start, memory, born) = match target {
            Target::Memory(object) => {
                let memory = object.typed::<Memory>()?;
                let (storage, start) = memory.storage();
                let contents = storage.typed::<Memory>()?.detail.contents.as_ref();
                (
                    ContentsRef::OfObject(contents.filter(|it| !it.is_settled())?),
                    start,
                    Some(memory.detail),
                    object.born,
                )
            }
            Target::Svm(block) => {
                let context = check
                    .context()
                    .filter(|it| !it.contents.reaches_svm_unseen.load(Relaxed))?;
                let contents = context.svm.contents(block.start);
                (
                    ContentsRef::OfBlock(contents.filter(|it| !it.is_settled())?),
                    0,
                    None,
                    block.born,
                )
            }
            Target::Host(_) => return None,
        };
        if contents.unseen_writes != check.model.unseen_writes.load(Relaxed)
            || !check.model.sees_writes()
        {
            contents.settle();
            return None;
        }
        let range = start
            ..start.saturating_add(
                memory
                    .and_then(Memory::buffer_size)
                    .unwrap_or(contents.size),
            );
        Some(Self {
            memory,
            born,
            contents,
            range,
        })
    }

    pub fn runs(&self, extent: Extent) -> Runs {
        let rect = match extent {
            Extent::Any => return Runs::one(self.range.clone()),
            Extent::Bytes(span) => Some(Rect::new([span.offset, 0, 0], [span.size, 1, 1], [0; 2])),
            Extent::Rect(rect) => Some(rect),
            Extent::Pixels { origin, region } => self.memory.and_then(Memory::image).map(|image| {
                let [width, height, _] = image.extent;
                Rect::new(origin, region, [width, width.saturating_mul(height)])
            }),
        };
        let runs = rect.and_then(|rect| Runs::of(&rect, self.range.start));
        runs.unwrap_or_else(|| Runs {
            exact: false,
            ..Runs::one(self.range.clone())
        })
    }

    /// Its history for a fault, with the kernels that may have written `range`.
    pub fn record(&self, range: &Range<u64>) -> ContentsReport {
        let history = self.contents.history();
        let kernel_uses = history.kernel_uses_of(range).map(|it| ReportedUse {
            site: it.site,
            argument: it.kernel.use_of(it.index),
        });
        ContentsReport {
            noun: self.memory.map_or("SVM block", Memory::noun).into(),
            born: self.born,
            size: self.range.end - self.range.start,
            image: self
                .memory
                .and_then(Memory::image)
                .map(|it| it.sizes().into()),
            is_svm: self.memory.is_none(),
            written: history.written.within(&self.range),
            last_write: history.last_write,
            kernel_uses: kernel_uses.collect(),
        }
    }
}

/// Stands for the kernel arguments that may have written `range`. None if there are none.
pub fn kernel_uses_key(history: &WriteHistory, range: &Range<u64>) -> Option<u64> {
    let mut hasher = None;
    for kernel_use in history.kernel_uses_of(range) {
        (kernel_use.kernel.identity, kernel_use.index)
            .hash(hasher.get_or_insert_with(FxHasher::default));
    }
    hasher.map(|it| it.finish())
}
