//! Static variables, with the sizes of their types. One whose size is in doubt is left out.

use super::Contents;
use crate::symbols::table::Named;
use pdb_addr2line::TypeFormatter;
use pdb_addr2line::pdb::{
    self, FallibleIterator, PDB, RawString, SourceLanguage, SymbolData, SymbolIter, TypeData,
    TypeFinder, TypeIndex, TypeInformation,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// The types of a damaged file may lead in a circle.
const DEEPEST: u32 = 32;

pub fn all(mut pdb: PDB<'static, Contents>, formatter: &TypeFormatter) -> pdb::Result<Vec<Named>> {
    let (information, addresses) = (pdb.type_information()?, pdb.address_map()?);
    let types = Types::read(&information, formatter)?;
    let mut variables = Vec::new();
    let mut gather = |mut symbols: SymbolIter| {
        while let Ok(Some(symbol)) = symbols.next() {
            if let Ok(SymbolData::Data(it)) = symbol.parse()
                && let Some(start) = it.offset.to_rva(&addresses).map(|it| u64::from(it.0))
                && let Some(size) = types.size(it.type_index, DEEPEST)
            {
                let span = start..start.saturating_add(size);
                variables.push((span, it.name.as_bytes().to_vec()));
            }
        }
    };
    gather(pdb.global_symbols()?.iter());
    // A function's static variables are listed only with its object file.
    let mut assembled = FxHashSet::default();
    for (index, module) in formatter.modules().iter().enumerate() {
        if let Some(module) = pdb.module_info(module)? {
            gather(module.symbols()?);
            assembled.extend(is_assembled(module.symbols()?).then_some(index));
        }
    }
    // An assembler gives a table the type of its first element.
    let linked = pdb.debug_information()?;
    let mut parts = linked.section_contributions()?;
    let mut tables = Vec::new();
    while let Some(part) = parts.next()? {
        let start = (part.offset.to_rva(&addresses)).filter(|_| assembled.contains(&part.module));
        tables.extend(start.map(|it| u64::from(it.0)..u64::from(it.0) + u64::from(part.size)));
    }
    variables.retain(|(span, _)| !tables.iter().any(|it| it.contains(&span.start)));
    Ok(variables)
}

fn is_assembled(mut symbols: SymbolIter) -> bool {
    let language = symbols.find_map(|symbol| match symbol.parse() {
        Ok(SymbolData::CompileFlags(flags)) => Ok(Some(flags.language)),
        _ => Ok(None),
    });
    matches!(language, Ok(None | Some(SourceLanguage::Masm)))
}

struct Types<'a, 'f, 's> {
    finder: TypeFinder<'a>,
    /// For references by name. In C, several files may each have a struct of one name.
    definitions: FxHashMap<RawString<'a>, Vec<TypeIndex>>,
    formatter: &'a TypeFormatter<'f, 's>,
}

impl<'a, 'f, 's> Types<'a, 'f, 's> {
    fn read(all: &'a TypeInformation, formatter: &'a TypeFormatter<'f, 's>) -> pdb::Result<Self> {
        let (mut finder, mut types) = (all.finder(), all.iter());
        let mut definitions = FxHashMap::<_, Vec<_>>::default();
        while let Some(ty) = types.next()? {
            finder.update(&types);
            if let Some((name, false)) = ty.parse().ok().as_ref().and_then(named) {
                definitions.entry(name).or_default().push(ty.index());
            }
        }
        Ok(Self {
            finder,
            definitions,
            formatter,
        })
    }

    fn parse(&self, index: TypeIndex) -> Option<TypeData<'a>> {
        self.finder.find(index).ok()?.parse().ok()
    }

    fn size(&self, index: TypeIndex, depth: u32) -> Option<u64> {
        let (ty, depth) = (self.parse(index)?, depth.checked_sub(1)?);
        if let Some((name, true)) = named(&ty) {
            let mut definitions = self.definitions.get(&name)?.iter();
            return definitions.try_fold(0, |most, it| Some(self.size(*it, depth)?.max(most)));
        }
        match ty {
            TypeData::Modifier(it) => self.size(it.underlying_type, depth),
            TypeData::Class(class) => {
                // An initializer may give a last member such as `float values[]` any length.
                let last = class.fields.and_then(|it| self.last_member(it, depth));
                let is_closed = last.is_none_or(|it| self.size(it, depth).is_some());
                is_closed.then_some(class.size)
            }
            _ => Some(self.formatter.get_type_size(0, index)).filter(|size| *size > 0),
        }
    }

    fn last_member(&self, fields: TypeIndex, depth: u32) -> Option<TypeIndex> {
        let TypeData::FieldList(list) = self.parse(fields)? else {
            return None;
        };
        let later = (list.continuation).and_then(|it| self.last_member(it, depth.checked_sub(1)?));
        later.or(list.fields.iter().rev().find_map(|field| match field {
            TypeData::Member(member) => Some(member.field_type),
            _ => None,
        }))
    }
}

/// The name of a struct or union, and whether this only refers to its definition.
fn named<'a>(ty: &TypeData<'a>) -> Option<(RawString<'a>, bool)> {
    let (unique, name, properties) = match ty {
        TypeData::Class(it) => (it.unique_name, it.name, it.properties),
        TypeData::Union(it) => (it.unique_name, it.name, it.properties),
        _ => return None,
    };
    Some((unique.unwrap_or(name), properties.forward_reference()))
}
