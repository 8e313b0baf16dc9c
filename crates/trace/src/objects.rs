//! The objects of one process, named in the order of their creation.

use clwhy_api::{CallId, Kind};
use clwhy_channel::trace::record::Parameter;
use clwhy_report::Frame;
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

/// At least so many released objects keep their names, for a late use to show.
const REMEMBERED: usize = 1 << 16;

/// Two are equal if they have the same line and the same caller.
#[derive(Clone, Default)]
pub struct CallLine {
    /// `main.c:12`.
    pub line: String,
    pub caller: Option<String>,
    /// As many as the trace has stored, from the user's own line outwards.
    pub frames: Vec<Frame>,
}

impl PartialEq for CallLine {
    fn eq(&self, other: &Self) -> bool {
        self.line == other.line && self.caller == other.caller
    }
}

impl Eq for CallLine {}

impl Hash for CallLine {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.line, &self.caller).hash(state);
    }
}

/// By index. The list ends with the last that has been set.
pub type Arguments = Rc<Vec<Argument>>;

/// What one parameter of a kernel has been given.
#[derive(Clone, PartialEq)]
pub enum Argument {
    Unset,
    Value {
        bytes: Vec<u8>,
        /// It was longer than a trace keeps.
        is_partial: bool,
    },
    /// A size without a value. That is also one way to pass a null buffer.
    Local(u64),
    Memory {
        object: Rc<Object>,
        /// Of a pointer into shared virtual memory.
        offset: u64,
    },
    /// A sampler or a queue.
    Handle(Rc<Object>),
    /// NULL, or a pointer into no memory that the trace knows.
    Address(u64),
}

pub struct Object {
    pub noun: &'static str,
    pub number: u64,
    pub detail: Detail,
    /// The program's own.
    pub references: Cell<u64>,
}

pub enum Detail {
    Plain,
    /// Releases do not end a platform or a root device.
    Lasting,
    Kernel {
        name: String,
        readable_name: String,
        parameters: Vec<Parameter>,
        arguments: RefCell<Arguments>,
        program: Option<Rc<Object>>,
    },
    /// With a hash of its devices.
    Context(u64),
    Program(Program),
    Queue(Queue),
    Memory(Memory),
    Mapping {
        /// What an unmap moves.
        written: Option<u64>,
    },
}

pub struct Program {
    /// A hash of what it is made from, and of its context's devices. None where that is not known.
    pub code: Cell<Option<u64>>,
    pub context: Option<Rc<Object>>,
    /// The latest that has succeeded.
    pub build: RefCell<Option<Build>>,
}

#[derive(Clone)]
pub struct Build {
    pub call: CallId,
    pub place: Rc<CallLine>,
    pub options: String,
    /// The same for builds that must give the same result.
    pub identity: Option<u64>,
    /// Of a link: the compilations that went into it.
    pub units: Vec<Build>,
}

#[derive(Clone, Copy)]
pub struct Processor {
    pub is_cpu: bool,
    pub compute_units: u64,
}

pub struct Queue {
    pub device: u64,
    pub device_name: String,
    /// Traces of version 1 lack it.
    pub processor: Option<Processor>,
    pub in_order: bool,
    /// When the last command in each lane ended.
    pub lanes: RefCell<Vec<u64>>,
}

pub struct Memory {
    /// 0 for a view of other memory.
    pub bytes: u64,
    pub pixel_size: Option<u64>,
    /// Those of its creation.
    pub flags: u64,
    pub place: Rc<CallLine>,
    /// The object whose memory it is a view of.
    pub root: Option<Rc<Object>>,
    /// The program as one, and each view.
    pub holders: Cell<u64>,
}

impl Object {
    pub fn kernel_name(&self) -> Option<&str> {
        match &self.detail {
            Detail::Kernel { name, .. } => Some(name),
            _ => None,
        }
    }

    pub fn readable_kernel_name(&self) -> Option<&str> {
        match &self.detail {
            Detail::Kernel { readable_name, .. } => Some(readable_name),
            _ => None,
        }
    }

    pub fn parameter(&self, index: u64) -> Option<&Parameter> {
        match &self.detail {
            Detail::Kernel { parameters, .. } => parameters.get(index as u32 as usize),
            _ => None,
        }
    }

    /// Of a kernel.
    pub fn arguments(&self) -> Option<&RefCell<Arguments>> {
        match &self.detail {
            Detail::Kernel { arguments, .. } => Some(arguments),
            _ => None,
        }
    }

    /// A program itself, or that of a kernel.
    pub fn program_object(self: &Rc<Self>) -> Option<&Rc<Self>> {
        match &self.detail {
            Detail::Program(_) => Some(self),
            Detail::Kernel { program, .. } => program.as_ref(),
            _ => None,
        }
    }

    /// Of a program, or of a kernel's.
    pub fn program(&self) -> Option<&Program> {
        match &self.detail {
            Detail::Program(program) => Some(program),
            Detail::Kernel { program, .. } => program.as_ref()?.program(),
            _ => None,
        }
    }

    pub fn as_queue(&self) -> Option<&Queue> {
        match &self.detail {
            Detail::Queue(queue) => Some(queue),
            _ => None,
        }
    }

    pub fn as_memory(&self) -> Option<&Memory> {
        match &self.detail {
            Detail::Memory(memory) => Some(memory),
            _ => None,
        }
    }
}

/// An object is equal only to itself.
impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}#{}", self.noun, self.number)?;
        self.readable_kernel_name()
            .map_or(Ok(()), |it| write!(f, " {it:?}"))
    }
}

/// What a handle or a pointer stood for at one time.
#[derive(Clone)]
pub struct Named {
    pub word: u64,
    pub object: Rc<Object>,
    /// Of a pointer into shared virtual memory.
    pub offset: u64,
    pub was_released: bool,
}

impl PartialEq for Named {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.object, &other.object)
            && (self.word, self.was_released) == (other.word, other.was_released)
    }
}

impl Named {
    fn new(word: u64, object: &Rc<Object>, offset: u64) -> Self {
        Self {
            word,
            object: object.clone(),
            offset,
            was_released: object.references.get() == 0,
        }
    }
}

impl fmt::Display for Named {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.object.fmt(f)?;
        if self.offset > 0 {
            write!(f, "+{}", self.offset)?;
        }
        f.write_str(if self.was_released { " (released)" } else { "" })
    }
}

pub fn noun(kind: Kind) -> &'static str {
    match kind {
        Kind::Queue => "queue",
        Kind::Mem => "buffer",
        Kind::CommandBuffer => "command-buffer",
        _ => kind.noun(),
    }
}

#[derive(Default)]
pub struct Objects {
    by_handle: FxHashMap<u64, Rc<Object>>,
    /// Shared virtual memory, by its start.
    by_address: BTreeMap<u64, Rc<Object>>,
    counts: FxHashMap<&'static str, u64>,
    forget_at: usize,
}

impl Objects {
    fn make(&mut self, noun: &'static str, detail: Detail) -> Rc<Object> {
        let count = self.counts.entry(noun).or_default();
        *count += 1;
        Rc::new(Object {
            noun,
            number: *count,
            detail,
            references: Cell::new(1),
        })
    }

    pub fn add(&mut self, handle: u64, noun: &'static str, detail: Detail) -> Named {
        if self.by_handle.len() >= self.forget_at {
            self.forget_released();
        }
        let object = self.make(noun, detail);
        self.by_handle.insert(handle, object.clone());
        Named::new(handle, &object, 0)
    }

    fn forget_released(&mut self) {
        let is_held = |it: &Object| it.as_memory().is_some_and(|it| it.holders.get() > 0);
        (self.by_handle).retain(|_, it| it.references.get() > 0 || is_held(it));
        self.forget_at = self.by_handle.len() * 2 + REMEMBERED;
    }

    pub fn find(&self, handle: u64) -> Option<Named> {
        Some(Named::new(handle, self.by_handle.get(&handle)?, 0))
    }

    /// For a handle that the driver vouches for, though no call may have been seen to create it.
    pub fn find_or_add(&mut self, handle: u64, kind: Kind) -> Named {
        let detail = match kind {
            Kind::Platform | Kind::Device => Detail::Lasting,
            _ => Detail::Plain,
        };
        (self.find(handle)).unwrap_or_else(|| self.add(handle, noun(kind), detail))
    }

    pub fn add_allocation(&mut self, start: u64, noun: &'static str, memory: Memory) -> Named {
        let object = self.make(noun, Detail::Memory(memory));
        self.by_address.insert(start, object.clone());
        Named::new(start, &object, 0)
    }

    pub fn find_allocation(&self, address: u64) -> Option<Named> {
        let (start, object) = self.by_address.range(..=address).next_back()?;
        let offset = address - start;
        (offset < object.as_memory()?.bytes).then(|| Named::new(address, object, offset))
    }

    /// Another thread may have been given the address while the free was under way.
    pub fn remove_allocation(&mut self, freed: &Named) {
        let is_same = |it: &Rc<Object>| Rc::ptr_eq(it, &freed.object);
        if self.by_address.get(&freed.word).is_some_and(is_same) {
            self.by_address.remove(&freed.word);
        }
    }

    pub fn memory_in_use(&self) -> impl Iterator<Item = &Memory> {
        let all = self.by_handle.values().chain(self.by_address.values());
        all.filter_map(|it| it.as_memory().filter(|it| it.holders.get() > 0))
    }
}
