//! The memory that a program holds, and what must happen before a command may touch it.

use super::order::{Access, Order};
use std::ops::Range;

/// Images are RGBA, a byte each.
pub const PIXEL: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Buffer,
    SubBuffer,
    Image { width: usize },
    Svm,
}

#[derive(Clone)]
pub struct Memory {
    pub name: String,
    pub kind: Kind,
    pub storage: usize,
    /// Within the storage.
    pub bytes: Range<usize>,
    pub flags: String,
    pub references: usize,
}

struct Mapping {
    of: Memory,
    pointer: String,
    /// What the host may use.
    part: Part,
    writes: bool,
    command: usize,
}

/// Rows of bytes within a memory object.
#[derive(Clone, Copy)]
pub struct Part {
    pub offset: usize,
    pub width: usize,
    pub rows: usize,
    pub pitch: usize,
}

#[derive(Default)]
pub struct Heap {
    pub order: Order,
    pub live: Vec<Memory>,
    /// For each storage, which bytes have been written.
    pub written: Vec<Vec<bool>>,
    mappings: Vec<Mapping>,
}

impl Part {
    pub fn line(offset: usize, width: usize) -> Self {
        Self {
            offset,
            width,
            rows: 1,
            pitch: width,
        }
    }

    pub fn size(self) -> usize {
        self.width * self.rows
    }

    fn end(self) -> usize {
        self.offset + (self.rows - 1) * self.pitch + self.width
    }

    fn bytes(self, of: &Memory) -> impl Iterator<Item = usize> {
        let starts = (0..self.rows).map(move |row| of.bytes.start + self.offset + row * self.pitch);
        starts.flat_map(move |start| start..start + self.width)
    }

    /// As an origin and a region, counted in items of `unit` bytes.
    pub fn corners(self, unit: usize) -> (String, String) {
        let (x, y) = (self.offset % self.pitch / unit, self.offset / self.pitch);
        let (width, rows) = (self.width / unit, self.rows);
        (
            format!("(size_t[]){{{x}, {y}, 0}}"),
            format!("(size_t[]){{{width}, {rows}, 1}}"),
        )
    }
}

impl Memory {
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    pub fn is_buffer(&self) -> bool {
        matches!(self.kind, Kind::Buffer | Kind::SubBuffer)
    }

    pub fn lets_host(&self, write: bool) -> bool {
        let forbidding = if write {
            "HOST_READ_ONLY"
        } else {
            "HOST_WRITE_ONLY"
        };
        !self.flags.contains(forbidding) && !self.flags.contains("HOST_NO_ACCESS")
    }
}

impl Heap {
    pub fn add(&mut self, name: String, kind: Kind, size: usize, flags: String) {
        let is_written = flags.contains("COPY_HOST_PTR") || flags.contains("USE_HOST_PTR");
        let storage = self.written.len();
        self.written.push(vec![is_written; size]);
        self.live.push(Memory {
            name,
            kind,
            storage,
            bytes: 0..size,
            flags,
            references: 1,
        });
    }

    pub fn pick(&mut self, wanted: impl Fn(&Memory) -> bool) -> Option<Memory> {
        self.order
            .script
            .pick(self.live.iter().filter(|it| wanted(it)))
            .cloned()
    }

    pub fn whole(&self, memory: &Memory, writes: bool) -> Access {
        let storage = memory.storage;
        Access {
            storage,
            bytes: 0..self.written[storage].len(),
            writes,
        }
    }

    /// Ends the mappings that stand in the way, and gives a read something to read.
    pub fn prepare(&mut self, memory: &Memory, part: Part, writes: bool) -> Access {
        if !writes {
            self.initialize(memory, part);
        }
        self.unmap_where(|it| it.of.storage == memory.storage && (writes || it.writes));
        if writes {
            self.note_written(memory, part);
        }
        // A buffer and its sub-buffer may not be in use at once, even in different bytes.
        let is_shared = |it: &Memory| it.storage == memory.storage && it.kind == Kind::SubBuffer;
        let start = memory.bytes.start;
        let bytes = match self.live.iter().any(is_shared) {
            true => memory.bytes.clone(),
            false => start + part.offset..start + part.end(),
        };
        Access {
            storage: memory.storage,
            bytes,
            writes,
        }
    }

    fn note_written(&mut self, memory: &Memory, part: Part) {
        part.bytes(memory)
            .for_each(|it| self.written[memory.storage][it] = true);
    }

    fn initialize(&mut self, memory: &Memory, part: Part) {
        if !part
            .bytes(memory)
            .all(|it| self.written[memory.storage][it])
        {
            self.fill(memory, part);
        }
    }

    /// Fills at least this part.
    pub fn fill(&mut self, memory: &Memory, part: Part) {
        let (name, offset, size) = (&memory.name, part.offset, part.end() - part.offset);
        let (origin, region) = part.corners(PIXEL);
        let pattern = "host; 1 ~ 3 @ fill-pattern";
        let line = Part::line(offset, size);
        let (function, arguments, part) = match memory.kind {
            Kind::Image { .. } => (
                "clEnqueueFillImage",
                format!(
                    "{name}; (float[4]){{0}}; {origin} ~ (size_t[]){{0, 9999, 0}} @ image-region; {region}"
                ),
                part,
            ),
            Kind::Svm => (
                "clEnqueueSVMMemFill",
                format!("{name} + {offset}; {pattern}; {size}"),
                line,
            ),
            _ => (
                "clEnqueueFillBuffer",
                format!(
                    "{name}; {pattern}; {offset}; {size} ~ {} @ buffer-range",
                    memory.size() - offset + 1
                ),
                line,
            ),
        };
        let access = self.prepare(memory, part, true);
        self.order.enqueue(function, &arguments, vec![access], None);
    }

    pub fn map(&mut self, memory: &Memory, part: Part, writes: bool) {
        if !writes {
            self.initialize(memory, part);
        }
        // Parts of one buffer may be mapped side by side. SVM tells mappings by their pointers.
        let is_apart = |it: &Mapping| {
            it.of.name == memory.name
                && (it.part.end() <= part.offset || part.end() <= it.part.offset)
        };
        self.unmap_where(|it| it.of.storage == memory.storage && !is_apart(it));
        let script = &mut self.order.script;
        let flags = match writes {
            false => "CL_MAP_READ",
            true => script
                .pick(["CL_MAP_WRITE", "CL_MAP_WRITE_INVALIDATE_REGION"])
                .unwrap(),
        };
        let (name, offset, size) = (&memory.name, part.offset, part.width);
        let start = if memory.kind == Kind::Svm {
            format!("{name} + {offset}")
        } else {
            "NULL".into()
        };
        let pointer = script.variable("char *p", &start);
        script.plain(format!("size_t {pointer}_pitch = 0;"));
        let (origin, region) = part.corners(PIXEL);
        let (head, arguments) = match memory.kind {
            Kind::Svm => (
                "clEnqueueSVMMap".into(),
                format!("BLOCKING; {flags}; {pointer}; {size} ~ 0 @ zero-size"),
            ),
            Kind::Image { .. } => (
                format!("{pointer} = clEnqueueMapImage"),
                format!(
                    "{name}; BLOCKING; {flags}; {origin} ~ (size_t[]){{9999, 0, 0}} @ image-region; {region}; &{pointer}_pitch; NULL"
                ),
            ),
            _ => (
                format!("{pointer} = clEnqueueMapBuffer"),
                format!(
                    "{name}; BLOCKING; {flags}; {offset} ~ {} @ buffer-range; {size}",
                    memory.size() - size + 1
                ),
            ),
        };
        let accesses = vec![self.whole(memory, writes)];
        let command = self.order.enqueue(&head, &arguments, accesses, None);
        self.mappings.push(Mapping {
            of: memory.clone(),
            pointer,
            part,
            writes,
            command,
        });
    }

    pub fn unmap(&mut self, storage: usize) {
        self.unmap_where(|it| it.of.storage == storage);
    }

    fn unmap_where(&mut self, wanted: impl Fn(&Mapping) -> bool) {
        let ended: Vec<_> = self.mappings.extract_if(.., |it| wanted(it)).collect();
        for Mapping {
            of,
            pointer,
            part,
            writes,
            command,
        } in ended
        {
            self.order.wait_for(command);
            if writes {
                let Part { rows, width, .. } = part;
                self.order.script.plain(format!(
                    "for (int y = 0; y < {rows}; y++) memset({pointer} + y * {pointer}_pitch, 3, {width});"
                ));
                self.note_written(&of, part);
            }
            let (function, arguments) = match of.kind {
                Kind::Svm => ("clEnqueueSVMUnmap", pointer),
                _ => (
                    "clEnqueueUnmapMemObject",
                    format!("{}; {pointer} ~ host @ unmap-pointer", of.name),
                ),
            };
            let accesses = vec![self.whole(&of, writes)];
            self.order.enqueue(function, &arguments, accesses, None);
        }
    }
}
