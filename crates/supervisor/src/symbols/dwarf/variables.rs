//! Static variables, with the sizes of their types. One whose size is in doubt is left out.

use super::Bytes;
use crate::symbols::table::Named;
use gimli::{AttributeValue, DwAt, Operation, Reader, constants as dw};

type Unit<'a> = gimli::UnitRef<'a, Bytes>;
type Entry = gimli::DebuggingInformationEntry<Bytes>;

/// The types of a damaged file may lead in a circle.
const DEEPEST: u32 = 32;

pub fn all(dwarf: &gimli::Dwarf<Bytes>, base: u64) -> Vec<Named> {
    let (mut variables, mut headers) = (Vec::new(), dwarf.units());
    while let Ok(Some(header)) = headers.next() {
        let Ok(unit) = dwarf.unit(header) else {
            continue;
        };
        let mut entries = unit.entries();
        while let Ok(Some(entry)) = entries.next_dfs() {
            if entry.tag() == dw::DW_TAG_variable {
                variables.extend(variable(unit.unit_ref(dwarf), entry, base));
            }
        }
    }
    variables
}

fn variable(unit: Unit, entry: &Entry, base: u64) -> Option<Named> {
    // What the linker discarded has an address below the base.
    let start = address(unit, entry)?.checked_sub(base)?;
    let declaration = referent(unit, entry, dw::DW_AT_specification)
        .or_else(|| referent(unit, entry, dw::DW_AT_abstract_origin));
    let mut both = std::iter::once(entry).chain(&declaration);
    let ty = (both.clone()).find_map(|it| referent(unit, it, dw::DW_AT_type))?;
    let name = both.find_map(|it| it.attr_value(dw::DW_AT_name))?;
    let name = unit.attr_string(name).ok()?.bytes().to_vec();
    Some((start..start.checked_add(size(unit, &ty, DEEPEST)?)?, name))
}

/// None unless the whole variable lies at one fixed address.
fn address(unit: Unit, entry: &Entry) -> Option<u64> {
    let mut location = entry.attr_value(dw::DW_AT_location)?.exprloc_value()?.0;
    let address = match Operation::parse(&mut location, unit.encoding()).ok()? {
        Operation::Address { address } => address,
        Operation::AddressIndex { index } => unit.address(index).ok()?,
        _ => return None,
    };
    location.is_empty().then_some(address)
}

fn referent(unit: Unit, entry: &Entry, attribute: DwAt) -> Option<Entry> {
    match entry.attr_value(attribute)? {
        AttributeValue::UnitRef(offset) => unit.entry(offset).ok(),
        _ => None,
    }
}

fn size(unit: Unit, ty: &Entry, depth: u32) -> Option<u64> {
    let depth = depth.checked_sub(1)?;
    let stated = number(ty, dw::DW_AT_byte_size);
    let inner = |of: &Entry| size(unit, &referent(unit, of, dw::DW_AT_type)?, depth);
    match ty.tag() {
        dw::DW_TAG_array_type => stated.or_else(|| {
            let dimensions = children(unit, ty, dw::DW_TAG_subrange_type)?;
            let mut lengths = dimensions.iter().map(length);
            let first = inner(ty)?.checked_mul(lengths.next()??)?;
            lengths.try_fold(first, |size, length| size.checked_mul(length?))
        }),
        dw::DW_TAG_structure_type | dw::DW_TAG_class_type => {
            // An initializer may give a last member such as `float values[]` any length.
            let members = children(unit, ty, dw::DW_TAG_member)?;
            let is_stored = |it: &&Entry| it.attr_value(dw::DW_AT_declaration).is_none();
            let last = members.iter().rfind(is_stored);
            stated.filter(|_| last.is_none_or(|it| inner(it).is_some_and(|size| size > 0)))
        }
        dw::DW_TAG_pointer_type | dw::DW_TAG_reference_type => {
            stated.or(Some(unit.encoding().address_size.into()))
        }
        dw::DW_TAG_typedef | dw::DW_TAG_const_type | dw::DW_TAG_volatile_type => inner(ty),
        _ => stated,
    }
}

fn length(dimension: &Entry) -> Option<u64> {
    // Fortran counts from 1, which makes this too large and so harmless.
    let from_bound = || number(dimension, dw::DW_AT_upper_bound)?.checked_add(1);
    let starts_elsewhere = dimension.attr_value(dw::DW_AT_lower_bound).is_some();
    number(dimension, dw::DW_AT_count).or_else(|| from_bound().filter(|_| !starts_elsewhere))
}

fn number(entry: &Entry, attribute: DwAt) -> Option<u64> {
    entry.attr_value(attribute)?.udata_value()
}

fn children(unit: Unit, parent: &Entry, tag: gimli::DwTag) -> Option<Vec<Entry>> {
    let mut tree = unit.entries_tree(Some(parent.offset())).ok()?;
    let (mut children, mut found) = (tree.root().ok()?.children(), Vec::new());
    while let Some(child) = children.next().ok()? {
        found.extend((child.entry().tag() == tag).then(|| child.entry().clone()));
    }
    Some(found)
}
