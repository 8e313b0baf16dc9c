//! Finds the declarations of a unit of C++, wherever in namespaces, classes and templates they are.

use super::expressions::{
    body, core, is_call, is_concrete, is_object, is_reference, is_variable, names_reference,
};
use crate::clang::dump::{Class, Raw};
use crate::instrument::source::read::Text;
use crate::syntax::lexer::{is_word, words};
use crate::syntax::parameter::without_template_arguments;
use itertools::Itertools;
use std::collections::HashMap;
use std::iter::successors;

pub struct Declarations<'a> {
    pub text: &'a Text,
    /// The program's own, in order, with the patterns of templates and their instances.
    pub functions: Vec<Definition<'a>>,
    /// Classes, typedefs and enumerations, each after those within it. Patterns are left out.
    pub types: Vec<&'a Raw<'a>>,
    /// Those outside functions.
    pub variables: Vec<&'a Raw<'a>>,
    by_id: HashMap<&'a str, &'a Raw<'a>>,
    /// Functions with a body, by their ids and by their mangled names.
    bodies: HashMap<&'a str, Definition<'a>>,
    /// Those of templates, by where their bodies begin.
    patterns: HashMap<usize, &'a Raw<'a>>,
    /// By their names without template arguments.
    classes: HashMap<&'a str, Vec<&'a Raw<'a>>>,
}

#[derive(Clone, Copy)]
pub struct Definition<'a> {
    pub raw: &'a Raw<'a>,
    /// Whether it lies in another function.
    pub is_local: bool,
    pub is_lambda: bool,
}

#[derive(Clone, Copy, Default)]
struct Scope {
    is_pattern: bool,
    is_local: bool,
    is_closure: bool,
}

impl<'a> Declarations<'a> {
    pub fn of(unit: &'a Raw<'a>, text: &'a Text) -> Self {
        let mut all = Self {
            text,
            functions: Vec::new(),
            types: Vec::new(),
            variables: Vec::new(),
            by_id: HashMap::new(),
            bodies: HashMap::new(),
            patterns: HashMap::new(),
            classes: HashMap::new(),
        };
        all.visit(unit, Scope::default());
        all
    }

    fn visit(&mut self, raw: &'a Raw<'a>, mut scope: Scope) {
        let is_own = self.text.name_of(raw).is_some();
        let is_function = matches!(raw.kind, "FunctionDecl" | "CXXMethodDecl")
            || matches!(
                raw.kind,
                "CXXConversionDecl" | "CXXConstructorDecl" | "CXXDestructorDecl"
            );
        if is_function {
            // Clang declares each built-in function where it is first used.
            if !is_own || raw.kind == "FunctionDecl" && raw.is_implicit {
                return;
            }
            self.add_function(raw, scope);
            scope = Scope {
                is_pattern: !is_concrete(raw),
                is_local: true,
                is_closure: false,
            };
        } else if is_own && (is_variable(raw) || raw.kind == "FieldDecl") {
            self.by_id.insert(raw.id, raw);
            if is_variable(raw) && !scope.is_local && !scope.is_pattern && is_concrete(raw) {
                self.variables.push(raw);
            }
        }
        scope.is_pattern |= raw.kind == "ClassTemplatePartialSpecializationDecl";
        scope.is_closure |= raw.kind == "LambdaExpr";
        for child in &raw.inner {
            let is_pattern = raw.kind == "TypeAliasTemplateDecl"
                || raw.kind == "ClassTemplateDecl" && child.kind == "CXXRecordDecl";
            let is_pattern = is_pattern || scope.is_pattern;
            // A lambda has its body a second time.
            if raw.kind != "LambdaExpr" || child.kind != "CompoundStmt" {
                self.visit(
                    child,
                    Scope {
                        is_pattern,
                        ..scope
                    },
                );
            }
        }
        let is_class = raw.definition_data.is_some();
        if !scope.is_pattern && is_class {
            self.classes.entry(&raw.name).or_default().push(raw);
        }
        let is_type = matches!(raw.kind, "TypedefDecl" | "TypeAliasDecl" | "EnumDecl");
        if !scope.is_pattern && !scope.is_closure && (is_type || is_class && is_own) {
            self.types.push(raw);
        }
    }

    fn add_function(&mut self, raw: &'a Raw<'a>, scope: Scope) {
        let definition = Definition {
            raw,
            is_local: scope.is_local,
            is_lambda: scope.is_closure,
        };
        if self.by_id.insert(raw.id, raw).is_none() {
            self.functions.push(definition);
        }
        match body(raw) {
            Some(_) if is_concrete(raw) => self
                .bodies
                .extend([raw.id, &raw.mangled_name].map(|it| (it, definition))),
            Some(body) => {
                _ = self
                    .patterns
                    .entry(self.text.range_of(body).start)
                    .or_insert(raw)
            }
            None => {}
        }
    }

    /// The program's own variable, field or function that a name or a member refers to.
    pub fn referent(&self, raw: &Raw) -> Option<&'a Raw<'a>> {
        let named = raw.referenced_decl.as_ref();
        let id = named.map_or(raw.referenced_member_decl, |it| it.id);
        self.by_id.get(id).copied()
    }

    pub fn is_reference_field(&self, raw: &Raw) -> bool {
        raw.kind == "MemberExpr"
            && self
                .referent(raw)
                .is_some_and(|it| is_reference(&it.ty) && it.kind == "FieldDecl")
    }

    /// None for a built-in function.
    pub fn callee(&self, call: &Raw) -> Option<&'a Raw<'a>> {
        self.referent(core(call.inner.first()?))
    }

    pub fn definition(&self, function: &Raw) -> Option<Definition<'a>> {
        let named = || self.bodies.get(&*function.mangled_name);
        self.bodies.get(function.id).or_else(named).copied()
    }

    fn first(&self, function: &'a Raw<'a>) -> &'a Raw<'a> {
        let earlier = successors(Some(function), |it| {
            self.by_id.get(it.previous_decl).copied()
        });
        earlier.last().unwrap_or(function)
    }

    /// Only its declaration in its class says that a method is static.
    pub fn takes_object(&self, function: &'a Raw<'a>) -> bool {
        matches!(function.kind, "CXXMethodDecl" | "CXXConversionDecl")
            && self.first(function).storage_class != "static"
    }

    /// The declaration in the source that has this one's body. For an instance it is the pattern.
    pub fn as_written(&self, function: &'a Raw<'a>) -> &'a Raw<'a> {
        let pattern =
            body(function).and_then(|it| self.patterns.get(&self.text.range_of(it).start));
        pattern.unwrap_or(&function)
    }

    /// That one, and then its other declarations.
    pub fn in_source(&self, function: &'a Raw<'a>) -> Vec<&'a Raw<'a>> {
        let definition = self.as_written(function);
        let first = |raw| self.first(raw).id;
        let same = self
            .functions
            .iter()
            .map(|it| it.raw)
            .filter(|it| first(it) == first(definition));
        let all = [definition].into_iter().chain(same);
        all.unique_by(|it| self.text.name_of(it)).collect()
    }

    /// Those that the type of this object may be. Clang's tree names it, and no more.
    pub fn classes(&self, object: &Raw) -> &[&'a Raw<'a>] {
        let words: Vec<_> = words(object.ty.resolved()).collect();
        let outer = without_template_arguments(&words);
        let name = outer
            .iter()
            .rfind(|it| is_word(it) && !it.starts_with("__"));
        // A class without a name goes by that of its typedef, or by its place.
        let named = name.filter(|_| !outer.ends_with(&[")"]));
        let named = named.and_then(|it| self.classes.get(*it));
        named.or(self.classes.get("")).map_or(&[], Vec::as_slice)
    }

    pub fn is_class_that(&self, object: &Raw, holds: impl Fn(Class) -> bool) -> bool {
        let mut classes = self.classes(object).iter();
        classes.len() > 0 && classes.all(|it| it.definition_data.is_some_and(&holds))
    }

    /// Those that a construction may call.
    pub fn constructors(&self, construction: &Raw) -> Vec<&'a Raw<'a>> {
        let wanted = construction.ctor_type.as_ref().map(|it| &it.qual_type);
        let members = self.classes(construction).iter().flat_map(|it| &it.inner);
        let all = members.flat_map(|it| [it].into_iter().chain(&it.inner));
        all.filter(|it| it.kind == "CXXConstructorDecl" && Some(&it.ty.qual_type) == wanted)
            .collect()
    }

    /// Whether a construction or an assignment only copies the bytes of its last operand.
    pub fn is_plain_copy(&self, raw: &Raw) -> bool {
        let functions = match &raw.inner[..] {
            [_, _, _] if raw.kind == "CXXOperatorCallExpr" => {
                Vec::from_iter(self.callee(raw).filter(|it| it.name == "operator="))
            }
            [source] if raw.ctor_type.is_some() && is_object(source) => self.constructors(raw),
            _ => return false,
        };
        !functions.is_empty()
            && functions.iter().all(|it| it.explicitly_defaulted.is_some())
            && self.is_class_that(raw, |it| it.is_trivially_copyable)
    }

    /// Whether the compiler can work it out. It may then stand where only a constant can.
    pub fn is_constant(&self, raw: &Raw) -> bool {
        let is_constexpr = |it: Option<&Raw>| it.is_some_and(|it| it.is_constexpr);
        match raw.kind {
            _ if names_reference(raw) => false,
            _ if raw.non_odr_use_reason.is_some() => true,
            "CXXThisExpr" | "LambdaExpr" | "StmtExpr" => false,
            "DeclRefExpr" => {
                let declaration = raw.referenced_decl.as_ref();
                declaration.is_some_and(|it| {
                    it.kind == "EnumConstantDecl" || it.name.starts_with("__builtin_")
                }) || is_constexpr(self.referent(raw))
            }
            _ if is_call(raw) && self.callee(raw).is_some_and(|it| !it.is_constexpr) => false,
            _ if raw.ctor_type.is_some()
                && !self.constructors(raw).iter().all(|it| it.is_constexpr) =>
            {
                false
            }
            _ => raw.inner.iter().all(|it| self.is_constant(it)),
        }
    }
}
