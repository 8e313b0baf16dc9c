//! The types of LLVM IR, laid out as on SPIR.

use super::syntax::{bracketed, pieces, tokens};
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

const DEEPEST: u32 = 64;

/// With its width in bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    Integer(u32),
    Float(u32),
    Pointer,
    /// A vector, an array or a struct.
    Not,
}

pub struct Type {
    pub scalar: Scalar,
    pub size: u64,
    align: u64,
    pub parts: Parts,
}

pub enum Parts {
    None,
    Elements(Rc<Type>, u64),
    /// Each with its offset.
    Fields(Vec<(u64, Rc<Type>)>),
}

#[derive(Default)]
pub struct Types {
    pointer_size: u64,
    definitions: HashMap<String, String>,
    resolved: RefCell<HashMap<String, Option<Rc<Type>>>>,
}

fn laid_out(scalar: Scalar, size: u64, align: u64, parts: Parts) -> Option<Rc<Type>> {
    Some(Rc::new(Type {
        scalar,
        size,
        align,
        parts,
    }))
}

fn plain(scalar: Scalar, size: u64) -> Option<Rc<Type>> {
    laid_out(scalar, size, size.max(1), Parts::None)
}

impl Type {
    /// Without the padding of a vector of three.
    pub fn packed_size(&self) -> u64 {
        match &self.parts {
            Parts::Elements(element, count) => element.size * count,
            _ => self.size,
        }
    }
}

impl Types {
    pub fn new(address_bits: u32) -> Self {
        Self {
            pointer_size: if address_bits == 32 { 4 } else { 8 },
            ..Self::default()
        }
    }

    pub fn define(&mut self, line: &str) {
        if let Some((name, body)) = line.split_once(" = type ") {
            self.definitions.insert(name.to_owned(), body.to_owned());
        }
    }

    /// The first type among the tokens, which may begin with flags.
    pub fn first(&self, tokens: &[&str]) -> Option<Rc<Type>> {
        let begins_type = |token: &&str| {
            token.starts_with(['%', '<', '[', '{'])
                || matches!(*token, "ptr" | "target" | "half" | "float" | "double")
                || integer_width(token).is_some()
        };
        self.parse(&tokens[tokens.iter().position(begins_type)?..], 0)
    }

    fn parse(&self, words: &[&str], depth: u32) -> Option<Rc<Type>> {
        let (first, rest) = words.split_first().filter(|_| depth < DEEPEST)?;
        let (inside, rest) = bracketed(words).unwrap_or((&[], rest));
        if matches!(*first, "ptr" | "target") || matches!(rest.first(), Some(&("*" | "addrspace")))
        {
            return plain(Scalar::Pointer, self.pointer_size);
        }
        match (*first, inside) {
            ("half", _) => plain(Scalar::Float(16), 2),
            ("float", _) => plain(Scalar::Float(32), 4),
            ("double", _) => plain(Scalar::Float(64), 8),
            ("{", fields) => self.record(fields, false, depth),
            ("<", ["{", fields @ .., "}"]) => self.record(fields, true, depth),
            ("<" | "[", [count, "x", element @ ..]) => {
                let (count, element) = (count.parse().ok()?, self.parse(element, depth + 1)?);
                let (mut size, mut align) = (element.size.checked_mul(count)?, element.align);
                if *first == "<" {
                    size = size.checked_next_power_of_two()?;
                    align = size;
                }
                laid_out(Scalar::Not, size, align, Parts::Elements(element, count))
            }
            (name, _) if name.starts_with('%') => self.named(name, depth),
            (name, _) => {
                let bits = integer_width(name).filter(|bits| (1..=64).contains(bits))?;
                let bytes = bits.div_ceil(8).next_power_of_two();
                plain(Scalar::Integer(bits), bytes.into())
            }
        }
    }

    fn named(&self, name: &str, depth: u32) -> Option<Rc<Type>> {
        if let Some(known) = self.resolved.borrow().get(name) {
            return known.clone();
        }
        let found = self.parse(&tokens(self.definitions.get(name)?), depth + 1);
        let mut resolved = self.resolved.borrow_mut();
        resolved.insert(name.to_owned(), found.clone());
        found
    }

    fn record(&self, words: &[&str], packed: bool, depth: u32) -> Option<Rc<Type>> {
        let (mut fields, mut size, mut align) = (Vec::new(), 0_u64, 1);
        for piece in pieces(words) {
            let field = self.parse(piece, depth + 1)?;
            let needed = if packed { 1 } else { field.align };
            let offset = size.checked_next_multiple_of(needed)?;
            (size, align) = (offset.checked_add(field.size)?, align.max(needed));
            fields.push((offset, field));
        }
        let size = size.checked_next_multiple_of(align)?;
        laid_out(Scalar::Not, size, align, Parts::Fields(fields))
    }
}

fn integer_width(token: &str) -> Option<u32> {
    token.strip_prefix('i')?.parse().ok()
}
