//! What has happened to memory that is partly unwritten, and the words for it.

use crate::rules::prelude::*;
use crate::state::block_kind::BlockKind;
use crate::state::contents::Ranges;
use crate::state::objects::ContentsWindow;
use std::ops::Range;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ContentsReport {
    pub noun: String,
    pub born: Site,
    /// Bytes, or the pixels of an image.
    pub size: u64,
    pub image: Option<Vec<u64>>,
    pub block: Option<BlockKind>,
    pub written: Ranges,
    pub last_write: Option<Site>,
    pub kernel_uses: Vec<ReportedUse>,
}

/// A launch that was given the memory.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReportedUse {
    pub site: Site,
    pub argument: ArgumentUse,
}

/// Whether just as many bytes are written as `size` bytes have elements of this size.
pub fn counts_elements(written: &Ranges, size: u64, element: u64) -> bool {
    matches!(written.all(), [only] if only.start == 0 && only.end.checked_mul(element) == Some(size))
}

impl ContentsReport {
    /// With the kernels that may have written `range`.
    pub fn new(window: &ContentsWindow, range: &Range<u64>) -> Self {
        let (memory, history) = (window.memory, window.contents.history());
        let kernel_uses = history.kernel_uses_of(range).map(|it| ReportedUse {
            site: it.site,
            argument: it.kernel.use_of(it.index),
        });
        let block = window.block;
        let noun = memory.map(Memory::noun).or(block.map(BlockKind::noun));
        Self {
            noun: noun.unwrap_or_default().into(),
            born: window.born,
            size: window.range.end - window.range.start,
            image: memory.and_then(Memory::image).map(|it| it.sizes().into()),
            block,
            written: history.written.within(&window.range),
            last_write: history.last_write,
            kernel_uses: kernel_uses.collect(),
        }
    }

    pub fn uses(&mut self) -> impl Iterator<Item = &mut ArgumentUse> {
        self.kernel_uses.iter_mut().map(|it| &mut it.argument)
    }

    pub fn no_kernel_writes(&self) -> bool {
        let mut uses = self.kernel_uses.iter();
        uses.all(|it| it.argument.writes() == Some(false))
    }

    pub fn is_blank(&self) -> bool {
        self.written.all().is_empty()
    }

    /// What has just the size of all that was written, in memory that is far larger.
    pub fn mistaken_size(&self) -> Option<&'static str> {
        match self.written.all() {
            _ if self.image.is_some() || self.size < 256 => None,
            [only] if *only == (0..8) => Some("a pointer"),
            [only] if *only == (0..24) => Some("a std::vector"),
            _ => None,
        }
    }

    fn state(&self) -> String {
        let noun = &self.noun;
        let ranges = self.written.all().iter();
        match (&self.image, self.is_blank()) {
            (Some(_), true) => format!("no pixel of the {noun} has been written"),
            (None, true) => format!("none of the {noun}'s {} has been written", bytes(self.size)),
            (Some(_), false) => format!("only a part of the {noun} has been written"),
            (None, false) => format!(
                "of the {noun}'s {}, only bytes {} have been written",
                bytes(self.size),
                list(ranges.map(|it| format!("{}..{}", it.start, it.end)), "and")
            ),
        }
    }

    /// Adds where the memory was created and used, and how to fill it. `element` is the size of
    /// what a write has likely counted instead of bytes.
    pub fn explain(&self, diagnosis: Diagnosis, element: Option<u64>) -> Diagnosis {
        let pixels = (self.image.as_ref()).map(|it| format!("{} pixels", shape(it)));
        let (noun, size) = (&self.noun, pixels.unwrap_or(bytes(self.size)));
        let svm = "the host can write this kind of memory only through a command or inside a map";
        let created = format!("{noun} created here, with {size} and no contents");
        let mut diagnosis = diagnosis
            .note(self.state())
            .note_if(self.block == Some(BlockKind::Svm), svm)
            .at(self.born, created)
            .at_each(self.last_write.map(|it| (it, "last written here")));
        for ReportedUse { site, argument } in &self.kernel_uses {
            let action = match argument.reads() {
                Some(true) => "only reads it",
                _ => "does not use it",
            };
            let remark = format!("launched here as {}, which {action}", argument.argument);
            diagnosis = diagnosis.at(*site, remark);
        }
        if self.is_blank() && self.kernel_uses.is_empty() && self.block.is_none() {
            diagnosis = diagnosis.in_python("new memory is not zeroed: create it with COPY_HOST_PTR and hostbuf, or copy to it first; the order is enqueue_copy(queue, destination, source)");
        }
        diagnosis.help(match element {
            Some(element) => format!("the write's size likely counts elements; it is in bytes, so multiply it by {element}"),
            None if let Some(what) = self.mistaken_size() => format!("the write's size is likely sizeof of {what} itself: pass the bytes of its elements"),
            None if !self.kernel_uses.is_empty() => "if a kernel was to fill it, check the order of that kernel's arguments; otherwise write or fill it first".into(),
            None if !self.is_blank() => "check the offset and size of the write, or fill the rest first".into(),
            None if self.block.is_some_and(BlockKind::is_usm) => "new memory is not zeroed: copy to it or fill it first".into(),
            None if self.block.is_some() => "new memory is not zeroed: map it for writing, copy to it or fill it first".into(),
            None => "new memory is not zeroed: create it with CL_MEM_COPY_HOST_PTR, or write or fill it first".into(),
        })
    }
}
