//! What an ELF file says outside its DWARF: its symbols, and where its debug information went.

use object::elf::{FileHeader64, STT_FUNC, STT_OBJECT};
use object::read::elf::{ElfFile64, Sym, SymbolTable};
use object::{Endianness, Object, ObjectSection, ReadCache};
use std::borrow::Cow;
use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};

type Data<'a> = &'a ReadCache<File>;

pub struct Elf {
    /// With symbolic links resolved, since debug files are found from the real file's folder.
    pub path: PathBuf,
    pub entry: u64,
    pub has_dwarf: bool,
    pub is_rust: bool,
    pub build_id: Option<Vec<u8>>,
    /// The name and CRC-32 of a separate debug file.
    pub debug_link: Option<(PathBuf, u32)>,
    /// The path and build ID of a file in which dwz put what several debug files share.
    pub alt_link: Option<(PathBuf, Vec<u8>)>,
    symbols: Symbols,
}

/// Addresses and the start of a name, in order of address.
type Spans = Vec<(Range<u64>, usize)>;

#[derive(Default)]
struct Symbols {
    functions: Spans,
    /// Those that overlap count as one, under the name of the first.
    variables: Spans,
    names: Vec<u8>,
}

impl Elf {
    pub fn read(path: &Path) -> Option<Self> {
        let path = path.canonicalize().ok().filter(|path| path.is_file())?;
        let data = ReadCache::new(File::open(&path).ok()?);
        let file = ElfFile64::<Endianness, _>::parse(&data).ok()?;
        let as_path = clwhy_sys::paths::from_bytes;
        let comment = file.section_by_name(".comment");
        let compilers = comment.and_then(|section| section.data().ok());
        let table = match file.elf_symbol_table() {
            full if full.is_empty() => file.elf_dynamic_symbol_table(),
            full => full,
        };
        Some(Self {
            path,
            entry: file.entry(),
            has_dwarf: file.has_debug_symbols(),
            is_rust: String::from_utf8_lossy(compilers.unwrap_or_default()).contains("rustc "),
            build_id: file.build_id().ok().flatten().map(Vec::from),
            debug_link: (file.gnu_debuglink().ok().flatten())
                .map(|(name, crc)| (as_path(name), crc)),
            alt_link: (file.gnu_debugaltlink().ok().flatten())
                .map(|(name, id)| (as_path(name), id.to_vec())),
            symbols: Symbols::read(&file, table).unwrap_or_default(),
        })
    }

    /// The function that contains `address`. In a stripped file the nearest symbol before an
    /// address is seldom that.
    pub fn symbol_at(&self, address: u64) -> Option<Cow<'_, str>> {
        let spans = &self.symbols.functions;
        let after = spans.partition_point(|(span, _)| span.start <= address);
        let (span, name) = spans[..after].last()?;
        self.symbols.name(*name).filter(|_| span.contains(&address))
    }

    /// The variable that contains `address`, or else the gap between two.
    pub fn variable_at(&self, address: u64) -> (Range<u64>, Option<Cow<'_, str>>) {
        let spans = &self.symbols.variables;
        let (before, after) = spans.split_at(spans.partition_point(|it| it.0.start <= address));
        match before.last() {
            Some((span, name)) if span.contains(&address) => {
                (span.clone(), self.symbols.name(*name))
            }
            last => {
                let end = after.first().map_or(u64::MAX, |it| it.0.start);
                (last.map_or(0, |it| it.0.end)..end, None)
            }
        }
    }
}

impl Symbols {
    fn name(&self, start: usize) -> Option<Cow<'_, str>> {
        let name = self.names.get(start..)?.split(|&byte| byte == 0).next()?;
        (!name.is_empty()).then(|| String::from_utf8_lossy(name))
    }

    fn read<'a>(
        file: &ElfFile64<'a, Endianness, Data<'a>>,
        table: &SymbolTable<'a, FileHeader64<Endianness>, Data<'a>>,
    ) -> Option<Self> {
        let endian = file.endian();
        let spans = |kind| {
            let mut spans: Spans = (table.iter())
                .filter(|symbol| symbol.st_type() == kind && !symbol.is_undefined(endian))
                .map(|symbol| {
                    let start = symbol.st_value(endian);
                    let end = start.saturating_add(symbol.st_size(endian));
                    (start..end, symbol.st_name(endian) as usize)
                })
                .filter(|(span, _)| !span.is_empty())
                .collect();
            spans.sort_unstable_by_key(|(span, name)| (span.start, span.end, *name));
            spans
        };
        let mut variables = spans(STT_OBJECT);
        variables.dedup_by(|(later, _), (earlier, _)| {
            let overlaps = later.start < earlier.end;
            if overlaps {
                earlier.end = earlier.end.max(later.end);
            }
            overlaps
        });
        let names = file.section_by_index(table.string_section()).ok()?;
        let names = names.data().ok()?.to_vec();
        Some(Self {
            functions: spans(STT_FUNC),
            variables,
            names,
        })
    }
}
