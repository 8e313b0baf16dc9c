//! A command's target, as a window on the contents that it shares with others.

use super::{Context, Memory, Target};
use crate::Site;
use crate::geometry::{Extent, Rect};
use crate::state::block_kind::BlockKind;
use crate::state::contents::{Contents, Runs};
use clwhy_api::constants::CL_MEM_ALLOC_HOST_PTR;
use std::ops::{Deref, Range};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

pub struct ContentsWindow<'a> {
    /// It has one of these two.
    pub memory: Option<&'a Memory>,
    pub block: Option<BlockKind>,
    pub born: Site,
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
    /// None if all of the target counts as written. `context` is asked for only of an SVM block.
    #[inline(always)]
    pub fn of<'c>(
        target: &'a Target,
        context: impl FnOnce() -> Option<&'c Context>,
    ) -> Option<Self> {
        let (contents, start, memory, born) = match target {
            Target::Memory(object) => {
                let memory = object.typed::<Memory>()?;
                let (storage, start) = memory.storage();
                let contents = storage.typed::<Memory>()?.detail.contents.as_ref()?;
                let memory = Some(memory.detail);
                (ContentsRef::OfObject(contents), start, memory, object.born)
            }
            Target::Svm(block) => {
                let context =
                    context().filter(|it| !it.contents.reaches_svm_unseen.load(Relaxed))?;
                let contents = context.svm.contents(block.start)?;
                (ContentsRef::OfBlock(contents), 0, None, block.born)
            }
            Target::Host(_) => return None,
        };
        if contents.is_settled() {
            return None;
        }
        let size = memory.and_then(Memory::buffer_size);
        let range = start..start.saturating_add(size.unwrap_or(contents.size));
        Some(Self {
            memory,
            block: match target {
                Target::Svm(block) => Some(block.kind),
                _ => None,
            },
            born,
            contents,
            range,
        })
    }

    pub fn is_pinned(&self) -> bool {
        (self.memory).is_some_and(|it| it.flags & CL_MEM_ALLOC_HOST_PTR != 0)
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
}
