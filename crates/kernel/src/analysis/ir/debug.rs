//! The debug information of LLVM IR: the names, types, lines and scopes of variables.

use super::INCLUDED_LINES;
use super::syntax::tokens;
use clwhy_launch::footprint::{DeclaredAt, Member, Variable};
use clwhy_launch::number::{NumberKind, Scalar};
use clwhy_launch::saving::{self, Structure};
use itertools::Itertools;
use std::collections::HashMap;
use std::iter::successors;

/// Chains of nodes end long before this, unless they are circular.
const LONGEST_CHAIN: usize = 1024;

/// The blocks around a place in a function, outermost first. Each is a scope, and the call that it
/// was inlined at.
pub type Blocks<'a> = Vec<(&'a str, &'a str)>;

/// Each node's text, by its `!7`.
#[derive(Default)]
pub struct Debug<'a>(HashMap<&'a str, &'a str>);

/// LLVM writes a byte outside ASCII as `\C3`.
pub fn unquote(quoted: &str) -> String {
    let mut pieces = quoted.trim_matches('"').split('\\');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(2).unwrap_or(("", piece));
        bytes.extend(u8::from_str_radix(digits, 16));
        bytes.extend(rest.bytes());
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn is_record(tag: Option<&str>) -> bool {
    matches!(
        tag,
        Some("DW_TAG_structure_type" | "DW_TAG_class_type" | "DW_TAG_union_type")
    )
}

impl<'a> Debug<'a> {
    pub fn define(&mut self, line: &'a str) {
        self.0.extend(line.split_once(" = "));
    }

    pub fn is(&self, node: &str, kind: &str) -> bool {
        let text = self.0.get(node);
        text.is_some_and(|text| text.trim_start_matches("distinct ").starts_with(kind))
    }

    pub fn field(&self, node: &str, name: &str) -> Option<&'a str> {
        let words = tokens(self.0.get(node)?);
        let found = words.windows(3).find(|it| it[..2] == [name, ":"]);
        found.map(|it| it[2]).filter(|value| *value != "null")
    }

    fn number(&self, node: &str, name: &str) -> Option<u64> {
        self.field(node, name)?.parse().ok()
    }

    fn name(&self, node: &str) -> Option<String> {
        self.field(node, "name").map(unquote)
    }

    /// The words of a list such as `!{i32 8, i32 1}`.
    fn words(&self, list: Option<&str>) -> Vec<&'a str> {
        let text = list.and_then(|list| self.0.get(list));
        tokens(text.unwrap_or(&""))
    }

    pub fn numbers(&self, list: Option<&str>) -> Vec<u64> {
        let words = self.words(list);
        words.iter().filter_map(|word| word.parse().ok()).collect()
    }

    fn elements(&self, node: &str) -> impl Iterator<Item = &'a str> {
        let words = self.words(self.field(node, "elements")).into_iter();
        words.filter(|word| self.0.contains_key(word))
    }

    /// The members and the bases that take room in a record.
    fn parts(&self, record: &str) -> impl Iterator<Item = &'a str> {
        self.elements(record).filter(|it| {
            let tag = self.field(it, "tag");
            matches!(tag, Some("DW_TAG_member" | "DW_TAG_inheritance"))
                && !self.0[it].contains("DIFlagStaticMember")
        })
    }

    fn chain(&self, first: Option<&'a str>, link: &str) -> impl Iterator<Item = &'a str> {
        successors(first, move |node| self.field(node, link)).take(LONGEST_CHAIN)
    }

    pub fn blocks(&self, location: Option<&'a str>) -> Blocks<'a> {
        let mut blocks = Vec::new();
        for location in self.chain(location, "inlinedAt") {
            let call = self.field(location, "inlinedAt").unwrap_or_default();
            let scopes = self.chain(self.field(location, "scope"), "scope");
            let is_block =
                |it: &&str| self.is(it, "!DILexicalBlock(") || self.is(it, "!DISubprogram");
            blocks.extend(scopes.filter(is_block).map(|scope| (scope, call)));
        }
        blocks.reverse();
        blocks
    }

    /// The function that a variable or a location lies in.
    pub fn function(&self, node: &str) -> Option<String> {
        let mut scopes = self.chain(self.field(node, "scope"), "scope");
        let name = self.name(scopes.find(|it| self.is(it, "!DISubprogram"))?)?;
        // Since version 21, clang puts a kernel's body in a function of its own.
        Some(name.trim_start_matches("__clang_ocl_kern_imp_").to_owned())
    }

    /// Its text is left empty.
    pub fn place(&self, node: &'a str) -> Option<DeclaredAt> {
        let line = u32::try_from(self.number(node, "line")?).ok()?;
        let file = || {
            let mut scopes = self.chain(Some(node), "scope");
            let file = scopes.find_map(|it| self.field(it, "file"))?;
            self.field(file, "filename").map(unquote)
        };
        let (header, line) = match line.checked_sub(INCLUDED_LINES) {
            Some(line) => (Some(file()?), line),
            None => (None, line),
        };
        let text = String::new();
        (line > 0).then_some(DeclaredAt { header, line, text })
    }

    pub fn variable(&self, node: &'a str, bytes: u64) -> Variable {
        Variable {
            name: self.name(node).unwrap_or_default(),
            declared: self.declaration(node, "type"),
            bytes,
            function: self.function(node),
            place: self.place(node),
            member: self.largest_member(node).filter(|it| it.bytes <= bytes),
        }
    }

    fn declaration(&self, node: &str, link: &str) -> String {
        let (mut base, mut stars, mut bounds) = (String::new(), String::new(), String::new());
        for kind in self.chain(self.field(node, link), "baseType") {
            let named = |keyword| format!("{keyword}{}", self.name(kind).unwrap_or_default());
            base = match self.field(kind, "tag") {
                Some("DW_TAG_array_type") => {
                    let counts = self.elements(kind).map(|it| self.number(it, "count"));
                    bounds.extend(counts.map(|count| format!("[{}]", count.unwrap_or(0))));
                    continue;
                }
                Some("DW_TAG_pointer_type") => {
                    stars.push('*');
                    named("void")
                }
                Some("DW_TAG_structure_type") => named("struct "),
                Some("DW_TAG_class_type") => named("class "),
                Some("DW_TAG_union_type") => named("union "),
                Some("DW_TAG_enumeration_type") => named("enum "),
                None | Some("DW_TAG_typedef") => named(""),
                Some(_) => continue,
            };
            if self.field(kind, "tag") != Some("DW_TAG_pointer_type") {
                break;
            }
        }
        let name = self.name(node).unwrap_or_default();
        format!("{} {stars}{name}{bounds}", base.trim_end())
    }

    /// Of the struct or union that the variable of this name points to.
    pub fn structure_behind(&self, pointer: &str) -> Option<Structure> {
        let is_it = |node: &&&str| {
            self.is(node, "!DILocalVariable") && self.name(node).as_deref() == Some(pointer)
        };
        let pointer = self.sized(self.field(self.0.keys().find(is_it)?, "type"))?;
        let (ty, size) = self.base(pointer.0)?;
        let mut structure = Structure {
            size,
            members: Vec::new(),
        };
        is_record(self.field(ty, "tag"))
            .then(|| self.add_members(ty, (String::new(), 0), &mut structure.members))??;
        structure.owners().and(Some(structure))
    }

    /// The type behind typedefs and qualifiers, with its bytes.
    fn sized(&self, ty: Option<&'a str>) -> Option<(&'a str, usize)> {
        let mut chain = self.chain(ty, "baseType");
        chain.find_map(|it| Some((it, usize::try_from(self.number(it, "size")? / 8).ok()?)))
    }

    fn base(&self, node: &str) -> Option<(&'a str, usize)> {
        self.sized(self.field(node, "baseType"))
    }

    fn add_members(
        &self,
        ty: &'a str,
        (path, offset): (String, usize),
        all: &mut Vec<saving::Member>,
    ) -> Option<()> {
        if all.len().max(offset).max(path.len()) > Structure::LARGEST {
            return None;
        }
        match self.field(ty, "tag") {
            Some("DW_TAG_array_type") => {
                let (element, size) = self.base(ty).filter(|it| it.1 > 0)?;
                let counts = self
                    .elements(ty)
                    .map(|it| Some(0..self.number(it, "count")?));
                let counts: Vec<_> = counts.collect::<Option<_>>()?;
                let is_vector = self.field(ty, "flags") == Some("DIFlagVector");
                for (number, indices) in
                    counts.iter().cloned().multi_cartesian_product().enumerate()
                {
                    let step = match is_vector {
                        true if counts[0].end <= 4 => format!(".{}", ['x', 'y', 'z', 'w'][number]),
                        true => format!(".s{number:x}"),
                        false => format!("[{}]", indices.iter().join("][")),
                    };
                    self.add_members(element, (path.clone() + &step, offset + number * size), all)?;
                }
            }
            tag if is_record(tag) => {
                for member in self.parts(ty) {
                    let step = String::from_iter(self.name(member).map(|it| format!(".{it}")));
                    let start = offset + self.number(member, "offset").unwrap_or(0) as usize / 8;
                    self.add_members(self.base(member)?.0, (path.clone() + &step, start), all)?;
                }
            }
            _ => {
                let kind = match self.field(ty, "encoding") {
                    Some("DW_ATE_float") => NumberKind::Float,
                    Some("DW_ATE_signed" | "DW_ATE_signed_char") => NumberKind::Signed,
                    _ => NumberKind::Unsigned,
                };
                let scalar = Scalar::new(kind, self.sized(Some(ty))?.1.try_into().ok()?);
                all.push(saving::Member {
                    path,
                    offset,
                    element: scalar.name()?.into(),
                });
            }
        }
        Some(())
    }

    /// Descends through structs within structs.
    fn largest_member(&self, variable: &str) -> Option<Member> {
        let within = |node: &str, link| {
            let kinds = self.chain(self.field(node, link), "baseType");
            let record = kinds
                .map(|kind| (kind, self.field(kind, "tag")))
                .take_while(|(_, tag)| *tag != Some("DW_TAG_pointer_type"))
                .find(|it| is_record(it.1))?;
            let members = self.parts(record.0);
            members.max_by_key(|member| self.number(member, "size"))
        };
        let nested = successors(within(variable, "type"), |it| within(it, "baseType"));
        let member = nested.take(LONGEST_CHAIN).last()?;
        Some(Member {
            declared: self.declaration(member, "baseType"),
            bytes: self.number(member, "size")? / 8,
        })
    }
}
