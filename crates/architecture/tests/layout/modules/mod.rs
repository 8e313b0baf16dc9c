//! A crate's modules, and where each name that they use is defined. Test code is left out.

mod departures;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use syn::{Item, Type, UseTree};

/// The segments of a path, as written or from the crate's root.
type Names = Vec<String>;

/// Imports that lead in a circle end here.
const MOST_STEPS: u32 = 8;

pub struct Crate(BTreeMap<Names, Module>);

#[derive(Default)]
struct Module {
    defines: BTreeSet<String>,
    imports: BTreeMap<String, Names>,
    globs: Vec<Names>,
    /// Every path in its text, those in macros too.
    paths: BTreeSet<Names>,
    /// The types that it has an `impl` without a trait for.
    extends: Vec<Names>,
}

/// A module, or the item in it that a path leads to.
type Target<'a> = (&'a [String], Option<&'a str>);

impl Crate {
    /// `root` is its `lib.rs` or `main.rs`.
    pub fn read(root: &Path) -> Self {
        let mut all = Self(BTreeMap::new());
        all.add(Names::new(), root.parent().unwrap(), items_of(root));
        all
    }

    fn add(&mut self, name: Names, folder: &Path, items: Vec<Item>) {
        let mut module = Module::default();
        for item in items {
            let tokens = item.to_token_stream();
            match item {
                Item::Mod(it) if it.attrs.iter().any(is_test_only) => {}
                Item::Mod(it) => {
                    let folder = folder.join(it.ident.to_string());
                    let items = match it.content {
                        Some((_, items)) => items,
                        None if folder.join("mod.rs").exists() => items_of(&folder.join("mod.rs")),
                        None => items_of(&folder.with_extension("rs")),
                    };
                    self.add(
                        [&name[..], &[it.ident.to_string()]].concat(),
                        &folder,
                        items,
                    );
                }
                Item::Use(it) => module.import(Names::new(), it.tree),
                _ => {
                    module.define(item);
                    module.scan(tokens);
                }
            }
        }
        self.0.insert(name, module);
    }

    fn top_modules(&self) -> impl Iterator<Item = &String> {
        self.0.keys().filter(|it| it.len() == 1).map(|it| &it[0])
    }

    /// Each module with each path that it spells.
    fn paths(&self) -> impl Iterator<Item = (&[String], &[String])> {
        let modules = self.0.iter();
        modules.flat_map(|(name, module)| module.paths.iter().map(move |it| (&name[..], &it[..])))
    }

    /// The module that uses a name, the one that defines it, and the name.
    fn uses(&self) -> impl Iterator<Item = (&[String], &[String], &str)> {
        let uses = self.paths().filter_map(|(user, path)| {
            match self.resolve(user, path, MOST_STEPS)? {
                (owner, Some(item)) => Some((user, owner, item)),
                // A word by itself is a variable, even if a module has that name.
                (_, None) if path.len() == 1 => None,
                (owner, None) => Some((user, owner, owner.last()?.as_str())),
            }
        });
        BTreeSet::from_iter(uses).into_iter()
    }

    /// The module of an `impl` without a trait, that of its type, and the type.
    fn inherent_impls(&self) -> impl Iterator<Item = (&[String], &[String], &str)> {
        self.0.iter().flat_map(move |(name, module)| {
            module.extends.iter().filter_map(move |path| {
                let (owner, item) = self.resolve(name, path, MOST_STEPS)?;
                Some((&name[..], owner, item?))
            })
        })
    }

    fn resolve(&self, from: &[String], path: &[String], steps: u32) -> Option<Target<'_>> {
        let (here, module) = self.0.get_key_value(from)?;
        let Some((first, rest)) = path.split_first() else {
            return Some((here, None));
        };
        let child = [here, &path[..1]].concat();
        let imported = |source: &[String], rest: &[String]| {
            self.resolve(here, &[source, rest].concat(), steps.checked_sub(1)?)
        };
        match first.as_str() {
            "crate" => self.resolve(&[], rest, steps),
            "self" => self.resolve(here, rest, steps),
            "super" => self.resolve(here.split_last()?.1, rest, steps),
            _ if self.0.contains_key(&child) && !(rest.is_empty() && module.has(first)) => {
                // What a macro defines there is not known by name.
                let itself = || self.resolve(&child, &[], steps);
                self.resolve(&child, rest, steps).or_else(itself)
            }
            _ => match (module.defines.get(first), module.imports.get(first)) {
                (Some(item), _) => Some((here, Some(item))),
                (_, Some(source)) => imported(source, rest),
                _ => module.globs.iter().find_map(|glob| {
                    let steps = steps.checked_sub(MOST_STEPS / 2)?;
                    let (source, _) = self.resolve(here, glob, steps)?;
                    self.resolve(source, path, steps)
                }),
            },
        }
    }
}

impl Module {
    fn has(&self, name: &str) -> bool {
        self.defines.contains(name) || self.imports.contains_key(name)
    }

    fn import(&mut self, mut path: Names, tree: UseTree) {
        let (source, name) = match tree {
            UseTree::Path(it) => {
                path.push(it.ident.to_string());
                return self.import(path, *it.tree);
            }
            UseTree::Group(group) => {
                return (group.items.into_iter()).for_each(|it| self.import(path.clone(), it));
            }
            UseTree::Glob(_) => {
                self.paths.insert(path.clone());
                return self.globs.push(path);
            }
            UseTree::Name(it) => (it.ident, None),
            UseTree::Rename(it) => (it.ident, Some(it.rename.to_string())),
        };
        path.extend((source != "self").then(|| source.to_string()));
        let name = name.unwrap_or_else(|| path[path.len() - 1].clone());
        self.paths.insert(path.clone());
        self.imports.insert(name, path);
    }

    fn define(&mut self, item: Item) {
        let name = match item {
            Item::Const(it) => Some(it.ident),
            Item::Enum(it) => Some(it.ident),
            Item::Fn(it) => Some(it.sig.ident),
            Item::Macro(it) => it.ident,
            Item::Static(it) => Some(it.ident),
            Item::Struct(it) => Some(it.ident),
            Item::Trait(it) => Some(it.ident),
            Item::Type(it) => Some(it.ident),
            Item::Impl(it) => {
                if let (None, Type::Path(ty)) = (it.trait_, *it.self_ty) {
                    let names = ty.path.segments.iter().map(|it| it.ident.to_string());
                    self.extends.push(names.collect());
                }
                None
            }
            _ => None,
        };
        self.defines.extend(name.map(|it| it.to_string()));
    }

    fn scan(&mut self, tokens: TokenStream) {
        let (mut path, mut colons) = (Names::new(), 0);
        for token in tokens {
            if matches!(&token, TokenTree::Punct(it) if it.as_char() == ':') {
                colons += 1;
                continue;
            }
            let is_joined = std::mem::take(&mut colons) == 2;
            match token {
                TokenTree::Ident(it) if is_joined => path.push(it.to_string()),
                TokenTree::Ident(it) => {
                    self.note(std::mem::replace(&mut path, vec![it.to_string()]))
                }
                TokenTree::Group(it) => self.scan(it.stream()),
                _ => self.note(std::mem::take(&mut path)),
            }
        }
        self.note(path);
    }

    fn note(&mut self, path: Names) {
        if !path.is_empty() {
            self.paths.insert(path);
        }
    }
}

fn is_test_only(attribute: &syn::Attribute) -> bool {
    attribute.meta.to_token_stream().to_string() == "cfg (test)"
}

fn items_of(file: &Path) -> Vec<Item> {
    let text = std::fs::read_to_string(file).unwrap_or_else(|error| panic!("{file:?}: {error}"));
    let parsed = syn::parse_file(&text).unwrap_or_else(|error| panic!("{file:?}: {error}"));
    parsed.items
}
