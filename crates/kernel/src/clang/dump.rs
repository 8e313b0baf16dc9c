//! The nodes of clang's `-ast-dump=json`.

use crate::Error;
use crate::syntax::lexer::words;
use crate::syntax::parameter::keyword;
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::borrow::Cow;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Raw<'a> {
    pub id: &'a str,
    pub kind: &'a str,
    pub loc: Location,
    pub range: Extent,
    #[serde(rename = "type", borrow)]
    pub ty: Spelling<'a>,
    pub name: Cow<'a, str>,
    pub mangled_name: Cow<'a, str>,
    pub opcode: &'a str,
    pub cast_kind: &'a str,
    pub storage_class: &'a str,
    pub tag_used: &'a str,
    pub value: serde_json::Value,
    pub is_arrow: bool,
    pub is_postfix: bool,
    pub is_implicit: bool,
    pub is_invalid: bool,
    pub referenced_decl: Option<Box<Raw<'a>>>,

    // These serve C++.
    pub value_category: &'a str,
    pub referenced_member_decl: &'a str,
    pub found_referenced_decl: Option<Box<Raw<'a>>>,
    pub previous_decl: &'a str,
    pub non_odr_use_reason: Option<IgnoredAny>,
    pub explicitly_defaulted: Option<IgnoredAny>,
    pub access: Option<Access>,
    /// A function, a variable or an `if`.
    #[serde(alias = "constexpr")]
    pub is_constexpr: bool,
    /// A `this` that is not written.
    #[serde(rename = "implicit")]
    pub is_implied: bool,
    pub is_part_of_explicit_cast: bool,
    pub has_init: bool,
    pub has_var: bool,
    pub zeroing: bool,
    #[serde(borrow)]
    pub ctor_type: Option<Box<Spelling<'a>>>,
    pub definition_data: Option<Class>,
    pub bases: Vec<Raw<'a>>,

    /// A list that leaves elements out has its children under the other name.
    #[serde(alias = "array_filler")]
    pub inner: Vec<Raw<'a>>,
}

impl Raw<'_> {
    pub fn find(&self, name: &str) -> Option<&Self> {
        if self.name == name && !self.is_invalid {
            return Some(self);
        }
        self.inner.iter().find_map(|inner| inner.find(name))
    }

    /// Itself and all below it, parents first.
    pub fn descendants(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let raw = pending.pop()?;
            pending.extend(raw.inner.iter().rev());
            Some(raw)
        })
    }

    pub fn is_kernel(&self) -> bool {
        (self.inner.iter()).any(|it| matches!(it.kind, "OpenCLKernelAttr" | "DeviceKernelAttr"))
    }

    pub fn constant(&self) -> Option<u64> {
        let own = self.value.as_str().and_then(|text| text.parse().ok());
        own.or_else(|| self.inner.first()?.constant())
    }

    pub fn type_words(&self) -> Vec<&str> {
        words(self.ty.resolved()).map(keyword).collect()
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Access {
    Public,
    #[serde(other)]
    Restricted,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Class {
    pub is_trivially_copyable: bool,
    pub is_empty: bool,
    pub default_ctor: SpecialMember,
    pub dtor: SpecialMember,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct SpecialMember {
    pub trivial: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spelling<'a> {
    #[serde(borrow)]
    pub qual_type: Cow<'a, str>,
    desugared_qual_type: Option<String>,
}

impl Spelling<'_> {
    /// With its outermost typedefs resolved by clang.
    pub fn resolved(&self) -> &str {
        let desugared = self.desugared_qual_type.as_deref();
        desugared.unwrap_or(&self.qual_type)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Extent {
    pub begin: Location,
    pub end: Location,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Location {
    offset: Option<usize>,
    tok_len: usize,
    included_from: Option<IgnoredAny>,
    expansion_loc: Option<Box<Location>>,
}

impl Location {
    /// The first and the last byte of its token. None outside the unit's own text.
    pub fn token(&self) -> Option<(usize, usize)> {
        let place = self.expansion_loc.as_deref().unwrap_or(self);
        let offset = place.offset.filter(|_| place.included_from.is_none())?;
        Some((offset, offset + place.tok_len.saturating_sub(1)))
    }
}

/// With `-ast-dump-filter`, clang writes one tree after another.
pub fn trees(dump: &str) -> impl Iterator<Item = serde_json::Result<Raw<'_>>> {
    serde_json::Deserializer::from_str(dump).into_iter()
}

/// The most levels of a whole unit's tree.
const DEEPEST: usize = 2000;
const INDENT_PER_LEVEL: usize = 4;

/// The tree of a whole unit. It needs a large stack.
pub fn unit(dump: &str) -> Result<Raw<'_>, Error> {
    let indent = |line: &str| line.len() - line.trim_ascii_start().len();
    if (dump.lines()).any(|line| indent(line) > DEEPEST * INDENT_PER_LEVEL) {
        return Err(Error::Unsuited("its expressions nest too deeply"));
    }
    let mut deserializer = serde_json::Deserializer::from_str(dump);
    deserializer.disable_recursion_limit();
    Raw::deserialize(&mut deserializer).map_err(|it| Error::Failed(it.to_string()))
}
