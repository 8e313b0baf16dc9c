//! Finds what C++ that is not rewritten may do, with all that it calls.

use super::Declarations;
use super::expressions::{
    core, is_call, is_construction, is_explicit_cast, is_object, is_unevaluated, is_variable,
};
use crate::clang::dump::Raw;
use crate::instrument::source::read::Reach;
use crate::syntax::builtins::BuiltIn;
use std::collections::HashMap;

pub struct Reaches<'a> {
    declarations: &'a Declarations<'a>,
    of_functions: HashMap<&'a str, Reach>,
}

impl<'a> Reaches<'a> {
    pub fn new(declarations: &'a Declarations<'a>) -> Self {
        Self {
            declarations,
            of_functions: HashMap::new(),
        }
    }

    /// What a function does through its references and its `this` counts where they are bound.
    pub fn of(&mut self, raw: &'a Raw<'a>) -> Reach {
        if is_unevaluated(raw) {
            return Reach::Variables;
        }
        let own = self.of_node(raw);
        (raw.inner.iter()).fold(own, |most, it| most.max(self.of(it)))
    }

    /// Without its operands.
    pub fn of_node(&mut self, raw: &'a Raw<'a>) -> Reach {
        let declarations = self.declarations;
        let is_this = |it: &Raw| core(it).kind == "CXXThisExpr";
        let is_pointer = raw.ty.resolved().contains('*');
        let memory_if = |holds| {
            if holds {
                Reach::Memory
            } else {
                Reach::Variables
            }
        };
        match raw.kind {
            _ if is_call(raw) => match declarations.callee(raw) {
                Some(function) => self.of_function(function).max(self.of_destruction(raw)),
                None => of_built_in(raw),
            },
            _ if is_construction(raw) => {
                let called = self.of_all(declarations.constructors(raw));
                called.max(self.of_destruction(raw))
            }
            "InitListExpr" => self.of_destruction(raw),
            "CXXInheritedCtorInitExpr" => self.of_kind("CXXConstructorDecl"),
            "CXXDefaultArgExpr" | "CXXDefaultInitExpr" => self.of_defaults(),
            "GCCAsmStmt" | "CXXNewExpr" | "BlockExpr" | "BuiltinBitCastExpr"
                if is_pointer || !raw.kind.contains("Cast") =>
            {
                Reach::Anything
            }
            _ if is_explicit_cast(raw)
                && raw.kind != "CXXStaticCastExpr"
                && (is_pointer || is_object(raw)) =>
            {
                Reach::Anything
            }
            "ArraySubscriptExpr" => {
                let is_array = raw.inner[0].cast_kind == "ArrayToPointerDecay";
                // The compiler copies an array by a loop of its own.
                let is_fixed = matches!(
                    core(&raw.inner[1]).kind,
                    "IntegerLiteral" | "ArrayInitIndexExpr"
                );
                memory_if(!(is_array && is_fixed))
            }
            "UnaryOperator" => memory_if(raw.opcode == "*" && !is_this(&raw.inner[0])),
            "MemberExpr" | "ExtVectorElementExpr" => {
                let is_through_pointer = raw.inner[0].value_category == "prvalue"
                    && raw.inner[0].ty.resolved().contains('*');
                memory_if(
                    is_through_pointer && !is_this(&raw.inner[0])
                        || declarations.is_reference_field(raw),
                )
            }
            "DeclRefExpr" => {
                let variable = raw.referenced_decl.as_ref().filter(|it| is_variable(it));
                memory_if(
                    variable.is_some() && !is_pointer && raw.ty.resolved().contains("__local"),
                )
            }
            _ => Reach::Variables,
        }
    }

    fn of_function(&mut self, function: &'a Raw<'a>) -> Reach {
        let Some(definition) = self.declarations.definition(function) else {
            // A trivial member has no body. Any other function lies in another unit.
            return match function.is_implicit || function.explicitly_defaulted.is_some() {
                true => Reach::Variables,
                false => Reach::Anything,
            };
        };
        let id = definition.raw.id;
        if !self.of_functions.contains_key(id) {
            self.of_functions.insert(id, Reach::Variables);
            let reach = self.of(definition.raw);
            self.of_functions.insert(id, reach);
        }
        self.of_functions[id]
    }

    /// An instance of a template that nothing calls has no body.
    fn of_all(&mut self, candidates: Vec<&'a Raw<'a>>) -> Reach {
        let is_defined = |it: &Raw| self.declarations.definition(it).is_some();
        let has_body = candidates.iter().any(|it| is_defined(it));
        let called: Vec<_> = candidates
            .into_iter()
            .filter(|it| is_defined(it) || !has_body)
            .collect();
        called
            .into_iter()
            .map(|it| self.of_function(it))
            .max()
            .unwrap_or_default()
    }

    fn of_kind(&mut self, kind: &str) -> Reach {
        let functions = self.declarations.functions.iter().map(|it| it.raw);
        self.of_all(functions.filter(|it| it.kind == kind).collect())
    }

    /// The tree shows no call of a destructor, so an object that needs one counts as running any.
    fn of_destruction(&mut self, made: &Raw) -> Reach {
        let classes = self.declarations.classes(made).iter();
        let is_needed = classes
            .filter_map(|it| it.definition_data)
            .any(|it| !it.dtor.trivial);
        match is_needed && !is_object(made) {
            true => self.of_kind("CXXDestructorDecl"),
            false => Reach::Variables,
        }
    }

    /// Nor does it show which default value is meant.
    fn of_defaults(&mut self) -> Reach {
        const KEY: &str = "defaults";
        if !self.of_functions.contains_key(KEY) {
            self.of_functions.insert(KEY, Reach::Variables);
            let declarations = self.declarations;
            let functions = declarations.functions.iter().map(|it| it.raw);
            let owners = functions
                .filter(|it| !it.mangled_name.is_empty())
                .chain(declarations.types.iter().copied());
            let parts = owners.flat_map(|it| &it.inner);
            let defaults = parts.filter(|it| matches!(it.kind, "ParmVarDecl" | "FieldDecl"));
            let reach = defaults.map(|it| self.of(it)).max().unwrap_or_default();
            self.of_functions.insert(KEY, reach);
        }
        self.of_functions[KEY]
    }
}

fn of_built_in(call: &Raw) -> Reach {
    let function = core(&call.inner[0]).referenced_decl.as_ref();
    let name = function.map_or("", |it| &it.name);
    match BuiltIn::named(name) {
        BuiltIn::Barrier | BuiltIn::Copy | BuiltIn::Collective | BuiltIn::SubGroup => {
            Reach::Anything
        }
        BuiltIn::Fence | BuiltIn::Atomic { .. } | BuiltIn::Print | BuiltIn::Outward => {
            Reach::Anything
        }
        BuiltIn::Image(_) => Reach::Memory,
        _ if call.inner[1..]
            .iter()
            .any(|it| it.ty.resolved().contains('*')) =>
        {
            Reach::Memory
        }
        _ => Reach::Variables,
    }
}
