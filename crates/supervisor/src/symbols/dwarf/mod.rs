//! Lines and inlined functions from DWARF.

mod variables;

use super::binary::{Binary, Format};
use super::table::Named;
use addr2line::{Context, FrameIter, Loader};
use clwhy_report::Frame;
use gimli::{EndianArcSlice, LittleEndian};
use object::{Object, ObjectSection, ReadCache};
use std::path::{Path, PathBuf};
use std::sync::Arc;

type Bytes = EndianArcSlice<LittleEndian>;

pub enum Dwarf {
    Mapped(Box<Loader>),
    /// Windows lets no linker write to a file that is mapped, and a run may rebuild its program.
    Copied {
        sections: Arc<gimli::Dwarf<Bytes>>,
        context: Box<Context<Bytes>>,
        /// The address that the module was linked for.
        base: u64,
    },
}

impl Dwarf {
    pub fn load(holder: &Binary, shared: Option<PathBuf>) -> Option<Self> {
        if holder.format == Format::Pe {
            return Self::copy(&holder.path);
        }
        let loader = Loader::new_with_sup(&holder.path, shared).ok()?;
        Some(Self::Mapped(Box::new(loader)))
    }

    fn copy(path: &Path) -> Option<Self> {
        let data = ReadCache::new(std::fs::File::open(path).ok()?);
        let file = object::read::pe::PeFile64::parse(&data).ok()?;
        let sections = gimli::Dwarf::load(|id| {
            let bytes = (file.section_by_name(id.name())).map_or(Ok(&[][..]), |it| it.data());
            bytes.map(|it| Bytes::new(it.into(), LittleEndian))
        });
        let sections = Arc::new(sections.ok()?);
        Some(Self::Copied {
            context: Box::new(Context::from_arc_dwarf(sections.clone()).ok()?),
            sections,
            base: file.relative_address_base(),
        })
    }

    /// The functions' names are still mangled.
    pub fn frames(&self, address: u64) -> Vec<Frame> {
        let (mut frames, line) = match self {
            Self::Mapped(loader) => (
                frames(loader.find_frames(address).ok()),
                loader.find_location(address).ok(),
            ),
            Self::Copied { context, base, .. } => {
                let address = address.wrapping_add(*base);
                let found = context.find_frames(address).skip_all_loads();
                (frames(found.ok()), context.find_location(address).ok())
            }
        };
        if frames.is_empty() {
            // The line table may be whole where the description of the functions is not.
            frames.extend(line.flatten().map(place));
        }
        frames
    }

    /// None for ELF, whose symbols tell the same.
    pub fn variables(&self) -> Vec<Named> {
        match self {
            Self::Mapped(_) => Vec::new(),
            Self::Copied { sections, base, .. } => variables::all(sections, *base),
        }
    }
}

fn frames(found: Option<FrameIter<impl gimli::Reader>>) -> Vec<Frame> {
    let mut frames = Vec::new();
    if let Some(mut found) = found {
        while let Ok(Some(frame)) = found.next() {
            let function = frame.function.as_ref().and_then(|f| f.raw_name().ok());
            frames.push(Frame {
                function: function.map(|name| name.into_owned()),
                ..frame.location.map(place).unwrap_or_default()
            });
        }
    }
    frames
}

fn place(location: addr2line::Location) -> Frame {
    Frame {
        file: location.file.map(str::to_owned),
        line: location.line.filter(|&line| line > 0),
        column: location.column.filter(|&column| column > 0),
        ..Frame::default()
    }
}
