//! Reads the user's lines and names from a module's debug information.
//!
//! Whatever is missing or broken in it is taken as not known, and never refuses a kernel.

use super::{Id, Instruction, InstructionSet, Module, text};
use crate::ir::{Declaration, Place};
use rustc_hash::FxHashMap;
use spirv::Op;
use std::sync::Arc;

/// These have the same numbers in all the sets of debug instructions.
const GLOBAL_VARIABLE: u32 = 18;
const FUNCTION: u32 = 20;
const BLOCK: u32 = 21;
const DISCRIMINATOR: u32 = 22;
const SCOPE: u32 = 23;
const NO_SCOPE: u32 = 24;
const INLINED_AT: u32 = 25;
const LOCAL_VARIABLE: u32 = 26;
const DECLARE: u32 = 28;
const VALUE: u32 = 29;
const SOURCE: u32 = 35;
const LINE: u32 = 103;
const NO_LINE: u32 = 104;

/// Of the scopes and the inlined calls around an instruction.
const DEEPEST: usize = 256;
/// Parts of the paths of headers that are not the user's.
const LIBRARIES: [&str; 8] = [
    "/include/sycl/",
    "/include/CL/",
    "/include/oneapi/",
    "/include/c++/",
    "/usr/include/",
    "/lib/clang/",
    "/libdevice/",
    "/include/std/",
];

/// What the debug instructions so far say of the next instruction.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Position {
    /// The file, the line and the column.
    line: Option<(Id, u32, u32)>,
    scope: Option<Id>,
    inlined_at: Option<Id>,
}

/// A debug instruction.
struct Entry<'a> {
    kind: u32,
    operands: &'a [u32],
    has_ids: bool,
}

impl<'a> Module<'a> {
    fn as_entry(&self, it: Instruction<'a>) -> Option<Entry<'a>> {
        let has_ids = match (it.op()?, self.set_of(it)) {
            (Op::ExtInst, InstructionSet::Debug) => false,
            (Op::ExtInst, InstructionSet::DebugByIds) => true,
            _ => return None,
        };
        Some(Entry {
            kind: *it.operands.get(3)?,
            operands: it.operands.get(4..)?,
            has_ids,
        })
    }

    fn entry(&self, id: Id) -> Option<Entry<'a>> {
        self.as_entry(*self.definitions.get(&id)?)
    }

    fn number(&self, entry: &Entry, word: u32) -> u32 {
        match entry.has_ids {
            true => self.literal(word).unwrap_or(0) as u32,
            false => word,
        }
    }

    fn string(&self, id: Id) -> Option<String> {
        self.strings.get(&id).map(|it| text(it))
    }

    fn file(&self, id: Id) -> Option<String> {
        let source = self.entry(id).filter(|it| it.kind == SOURCE);
        self.string(*source.and_then(|it| it.operands.first()).unwrap_or(&id))
    }

    pub(super) fn describe_variables(&mut self) {
        let described = self.definitions.keys().filter_map(|id| {
            let entry = self.entry(*id).filter(|it| it.kind == GLOBAL_VARIABLE)?;
            Some((*entry.operands.get(7)?, *id))
        });
        self.described = described.collect();
    }

    /// Whether the instruction only tells of the source, or has no meaning for the kernel.
    pub fn follow(&self, it: Instruction<'a>, position: &mut Position) -> bool {
        match (it.op(), it.operands) {
            (Some(Op::Line), &[file, line, column]) => position.line = Some((file, line, column)),
            (Some(Op::NoLine), _) => position.line = None,
            (Some(Op::ExtInst), _) if self.set_of(it) == InstructionSet::NonSemantic => {}
            _ => match self.as_entry(it) {
                Some(entry) => self.follow_entry(&entry, position),
                None => return false,
            },
        }
        true
    }

    fn follow_entry(&self, entry: &Entry, position: &mut Position) {
        match (entry.kind, entry.operands) {
            (SCOPE, &[scope, ref rest @ ..]) => {
                (position.scope, position.inlined_at) = (Some(scope), rest.first().copied())
            }
            (NO_SCOPE, _) => (position.scope, position.inlined_at) = (None, None),
            (LINE, &[file, line, _, column, _]) => {
                position.line = Some((file, self.number(entry, line), self.number(entry, column)))
            }
            (NO_LINE, _) => position.line = None,
            _ => {}
        }
    }

    /// Its file, and the name of the function that it is in.
    fn scope(&self, mut id: Id) -> Option<(Id, Id)> {
        let mut file = None;
        for _ in 0..DEEPEST {
            let entry = self.entry(id)?;
            match (entry.kind, entry.operands) {
                (FUNCTION, &[name, _, source, ..]) => return Some((file.unwrap_or(source), name)),
                (BLOCK, &[source, _, _, parent, ..]) | (DISCRIMINATOR, &[source, _, parent]) => {
                    (file, id) = (file.or(Some(source)), parent)
                }
                _ => break,
            }
        }
        None
    }

    fn new_place(&self, (file, line, column): (Id, u32, u32), scope: Option<Id>) -> Option<Place> {
        let file = self.file(file)?;
        let function = scope.and_then(|it| self.string(self.scope(it)?.1));
        let with_slashes = file.replace('\\', "/");
        Some(Place {
            is_library: LIBRARIES.iter().any(|it| with_slashes.contains(it)),
            // A lambda has no name of its own.
            function: (function.filter(|it| !it.starts_with("operator") && !it.starts_with("_Z")))
                .unwrap_or_default(),
            file,
            line,
            column,
        })
    }

    /// The call that has been inlined, with what that was inlined at in turn.
    fn inlined_call(&self, id: Id) -> Option<Position> {
        let entry = self.entry(id).filter(|it| it.kind == INLINED_AT)?;
        let (&line, mut rest) = entry.operands.split_first()?;
        let mut column = 0;
        // Only the latest set has a column.
        if entry.has_ids && self.literal(*rest.first()?).is_some() {
            column = self.number(&entry, *rest.split_off_first()?);
        }
        let scope = *rest.first()?;
        Some(Position {
            line: Some((self.scope(scope)?.0, self.number(&entry, line), column)),
            scope: Some(scope),
            inlined_at: rest.get(1).copied(),
        })
    }

    /// The innermost line of the user's that leads to the position, in a function called at `caller`.
    pub fn place(&self, position: Position, caller: Option<&Arc<Place>>) -> Option<Arc<Place>> {
        let outward = |it: &Position| self.inlined_call(it.inlined_at?);
        let all = std::iter::successors(Some(position), outward).take(DEEPEST);
        let mut innermost = None;
        for place in all.filter_map(|it| self.new_place(it.line?, it.scope)) {
            if !place.is_library {
                return (place.line > 0).then(|| place.into());
            }
            innermost = innermost.or(Some(place).filter(|it| it.line > 0));
        }
        let own = caller.filter(|it| !it.is_library).cloned();
        own.or(innermost.map(Arc::new))
    }

    /// From the ids in a function to the variables that they are.
    pub fn variables_in(&self, body: &[Instruction<'a>]) -> FxHashMap<Id, Id> {
        let mut found = FxHashMap::default();
        for entry in body.iter().filter_map(|it| self.as_entry(*it)) {
            if let (DECLARE | VALUE, &[variable, id, ..]) = (entry.kind, entry.operands) {
                found.entry(id).or_insert(variable);
            }
        }
        // Without optimization, each parameter is first stored in its variable.
        for it in body.iter().filter(|it| it.op() == Some(Op::Store)) {
            if let &[pointer, stored, ..] = it.operands
                && let Some(&variable) = found.get(&pointer)
            {
                found.entry(stored).or_insert(variable);
            }
        }
        found
    }

    /// `own` are those of the function that the id is in.
    pub fn declaration(&self, id: Id, own: &FxHashMap<Id, Id>) -> Declaration {
        let described = || {
            let entry = self.entry(*own.get(&id).or(self.described.get(&id))?)?;
            let (LOCAL_VARIABLE | GLOBAL_VARIABLE, &[name, _, file, line, ..]) =
                (entry.kind, entry.operands)
            else {
                return None;
            };
            let place = self.new_place((file, self.number(&entry, line), 0), None);
            Some((self.string(name)?, place.filter(|it| it.line > 0)))
        };
        let named = || Some((self.name(id)?, None));
        let (name, place) = described().or_else(named).unwrap_or_default();
        let is_users = place.as_ref().is_none_or(|it| !it.is_library);
        Declaration {
            name: own_name(&name).filter(|_| is_users).unwrap_or("").into(),
            place: place.map(Arc::new),
        }
    }
}

/// Without what compilers add. None for a name that is all theirs.
fn own_name(name: &str) -> Option<&str> {
    // SYCL's captures begin so, and a variable in local memory has its kernel's name before it.
    let name = name.trim_start_matches("_arg_").trim_end_matches(".addr");
    let name = name.rsplit('.').next()?;
    let is_word = name.chars().all(|it| it.is_alphanumeric() || it == '_');
    let is_made = name.starts_with(|it: char| it == '_' || it.is_ascii_digit())
        || matches!(name, "KernelFunc" | "UserRange" | "this");
    (is_word && !is_made).then_some(name)
}
