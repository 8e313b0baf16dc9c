//! The keys under which private floats keep their origins.

use super::Writer;
use crate::instrument::source::path::{Path, Step};
use crate::instrument::source::read::{Id, Node};
use clwhy_launch::instrumented::Space;
use std::fmt::{self, Display};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// What a private value keeps its origin under.
#[derive(Clone, Copy)]
pub struct Key(u32);

impl Key {
    /// For arrays, and for variables whose address is taken.
    pub const MEMORY: Self = Self(0).shared();

    pub fn own(id: Id) -> Self {
        Self(id << 2)
    }

    /// For all members of this name, so that it stays with a struct through copies and pointers.
    pub fn member(name: &str) -> Self {
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(name);
        Self::own(hash as u32 | 1 << 29).shared()
    }

    pub const fn shared(self) -> Self {
        Self(self.0 | 2)
    }

    pub fn is_shared(self) -> bool {
        self.0 == self.shared().0
    }

    pub fn store(self, site: usize, place: &str) -> String {
        format!("clwhy_store(origins, {self}, {site}, {place});")
    }
}

impl Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}u", self.0)
    }
}

impl Writer<'_, '_> {
    /// The variable that the node reads, if it is one that only its name can change.
    pub(super) fn plain_variable(&self, node: &Node) -> Option<Id> {
        let lvalue = node
            .loaded()
            .filter(|it| it.ty.space == Some(Space::Private))?;
        lvalue
            .referent()
            .filter(|it| !self.program.exposed.contains_key(it))
    }

    pub(super) fn key_of_variable(&self, id: Id) -> Key {
        let is_number = self
            .program
            .variable(id)
            .is_some_and(|it| it.ty.number().is_some());
        match is_number && !self.program.exposed.contains_key(&id) {
            true => Key::own(id),
            false => Key::MEMORY,
        }
    }

    pub(super) fn key_of(&self, lvalue: &Node) -> Key {
        let Some(path) = Path::of(lvalue) else {
            return Key::MEMORY;
        };
        let member = path.steps.iter().rev().find_map(|it| match it {
            Step::Member(name) => Some(Key::member(name)),
            _ => None,
        });
        let variable = path
            .variable()
            .and_then(Node::referent)
            .map(|it| self.key_of_variable(it));
        let key = member.or(variable).unwrap_or(Key::MEMORY);
        if path.steps.is_empty() {
            key
        } else {
            key.shared()
        }
    }
}
