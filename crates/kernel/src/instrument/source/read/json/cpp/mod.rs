//! Makes the tree of OpenCL C from that of [lowered](crate::instrument::source::read::cpp) C++.

mod calls;
mod objects;

use super::Converter;
use crate::Error;
use crate::clang::dump::{Access, Raw};
use crate::instrument::source::read::cpp::expressions::{
    body, initializer, is_concrete, is_reference, parameters,
};
use crate::instrument::source::read::cpp::reach::Reaches;
use crate::instrument::source::read::cpp::{COPY, Declarations};
use crate::instrument::source::read::tree::Symbol;
use crate::instrument::source::read::types::Types;
use crate::instrument::source::read::{HAS_GLOBALS, Id, Kind, Node, Shape, Type};
use clwhy_launch::instrumented::Space;
use itertools::Itertools;
use std::rc::Rc;

pub struct Reading<'a> {
    declarations: &'a Declarations<'a>,
    reaches: Reaches<'a>,
    /// The parameter that stands for `this` in the function at hand.
    this: Option<Id>,
    /// A lambda's function comes before the one that holds it.
    items: Vec<Node>,
    /// Why the unit cannot be rewritten.
    obstacle: Option<&'static str>,
}

impl<'a> Reading<'a> {
    pub fn new(declarations: &'a Declarations<'a>) -> Self {
        Self {
            declarations,
            reaches: Reaches::new(declarations),
            this: None,
            items: Vec::new(),
            obstacle: None,
        }
    }
}

fn is_rewritten(function: &Raw) -> bool {
    function.is_kernel() || function.name.starts_with(COPY)
}

impl<'a> Converter<'a> {
    fn reading(&mut self) -> &mut Reading<'a> {
        self.cpp.as_mut().expect("only C++ comes here")
    }

    /// Classes, variables, kernels and the copies of functions, out of their namespaces and classes.
    pub(super) fn cpp_items(
        mut self,
        declarations: &'a Declarations<'a>,
    ) -> Result<Vec<Node>, Error> {
        self.types = Types::of_cpp();
        for raw in &declarations.types {
            match raw.kind {
                "TypedefDecl" | "TypeAliasDecl" => self.define_type(raw),
                "EnumDecl" => {
                    self.enumerate(raw);
                    self.types.define_class(&raw.name, [].into(), false);
                }
                _ => self.class(raw),
            }
        }
        for raw in &declarations.variables {
            let variable = self.node(raw);
            self.reading().items.push(variable);
        }
        let functions = declarations.functions.iter().map(|it| it.raw);
        let by_place = functions
            .filter(|it| is_rewritten(it))
            .into_group_map_by(|it| self.text.name_of(declarations.as_written(it)));
        for (_, all) in by_place.into_iter().sorted_by_key(|it| it.0) {
            let mut instances = all
                .iter()
                .filter(|it| is_concrete(it) && body(it).is_some());
            let raw = match (instances.next(), instances.next()) {
                (Some(_), Some(_)) => {
                    return Err(Error::Unsuited(
                        "it uses a template with a local type in a way that clwhy cannot follow",
                    ));
                }
                (None, _) if all.iter().any(|it| body(it).is_some()) => continue,
                (instance, _) => instance.unwrap_or(&all[0]),
            };
            let function = self.function(raw, false);
            self.reading().items.push(function);
        }
        match self.reading().obstacle {
            Some(reason) => Err(Error::Unsuited(reason)),
            None => Ok(std::mem::take(&mut self.reading().items)),
        }
    }

    fn class(&mut self, raw: &'a Raw<'a>) {
        let fields = raw.inner.iter().filter(|it| it.kind == "FieldDecl");
        let children: Vec<_> = fields
            .map(|it| Node {
                name: it.name.to_string(),
                ..self.made(Kind::Field, it, Vec::new())
            })
            .collect();
        let bases = raw
            .bases
            .iter()
            .map(|it| (String::new(), self.types.read(it.ty.resolved())));
        let parts = bases
            .chain(children.iter().map(|it| (it.name.clone(), it.ty.clone())))
            .collect();
        let is_open = raw.tag_used == "struct"
            && !raw
                .inner
                .iter()
                .any(|it| it.access == Some(Access::Restricted));
        self.types.define_class(&raw.name, parts, is_open);
        let is_union = raw.tag_used == "union";
        let class = self.made(Kind::Record { is_union }, raw, children);
        self.reading().items.push(class);
    }

    pub(super) fn type_of(&mut self, raw: &Raw<'a>) -> Rc<Type> {
        let ty = self.types.read(raw.ty.resolved());
        let Some(reading) = self.cpp.as_ref().filter(|_| ty.is_array()) else {
            return ty;
        };
        let is_value = |it: &Raw| {
            let makes_array = matches!(
                it.kind,
                "InitListExpr" | "ImplicitValueInitExpr" | "ArrayInitLoopExpr"
            );
            it.value_category == "prvalue" && !makes_array
        };
        let declaration = reading.declarations.referent(raw).unwrap_or(raw);
        let is_no_array = is_value(raw)
            || declaration.kind == "ParmVarDecl"
            || declaration.kind == "VarDecl" && initializer(declaration).is_some_and(is_value);
        let is_reference = raw.kind == "DeclRefExpr" && is_reference(&declaration.ty);
        let pointer = ty
            .as_pointer_to_array()
            .filter(|_| is_no_array && !is_reference);
        pointer.map_or(ty, Rc::new)
    }

    /// A node with the place and the type of clang's.
    fn made(&mut self, kind: Kind, raw: &Raw<'a>, children: Vec<Node>) -> Node {
        Node {
            id: self.fresh_id(),
            kind,
            range: self.text.range_of(raw),
            ty: self.type_of(raw),
            spelled: self.spelling(&raw.ty.qual_type),
            name: String::new(),
            children,
        }
    }

    fn function(&mut self, raw: &'a Raw<'a>, is_lambda: bool) -> Node {
        let mut children = Vec::new();
        let declarations = self.reading().declarations;
        if !is_lambda && declarations.takes_object(raw) {
            let this = raw.descendants().find(|it| it.kind == "CXXThisExpr");
            let ty = self
                .types
                .read(this.map_or("void *", |it| it.ty.resolved()));
            let id = self.fresh_id();
            self.reading().this = Some(id);
            children.push(Node {
                id,
                kind: Kind::Parameter,
                ty: in_private(&ty),
                name: "this".into(),
                ..Node::default()
            });
        }
        for parameter in parameters(raw) {
            children.push(self.variable(parameter, Kind::Parameter, Vec::new()));
        }
        children.extend(body(raw).map(|it| self.node(it)));
        let kind = Kind::Function(Symbol {
            name_at: self
                .text
                .name_of(declarations.as_written(raw))
                .unwrap_or_default(),
            // Each copy has a name of its own.
            mangled: if is_lambda { raw.id } else { &raw.name }.to_string(),
            is_kernel: raw.is_kernel(),
            is_static: !raw.is_kernel(),
            is_lambda,
        });
        Node {
            id: self.declaration_id(raw),
            name: raw.name.to_string(),
            ty: Rc::default(),
            ..self.made(kind, raw, children)
        }
    }

    fn variable(&mut self, raw: &Raw<'a>, kind: Kind, children: Vec<Node>) -> Node {
        let node = self.made(kind, raw, children);
        Node {
            id: self.declaration_id(raw),
            name: raw.name.to_string(),
            ty: if node.ty.space.is_none() {
                in_private(&node.ty)
            } else {
                node.ty.clone()
            },
            ..node
        }
    }

    fn declared_variable(&mut self, raw: &'a Raw<'a>) -> Node {
        let is_static = matches!(raw.storage_class, "static" | "extern");
        let ty = self.type_of(raw);
        let declarations = self.reading().declarations;
        let is_fixed =
            raw.is_constexpr || is_static || !matches!(ty.space, None | Some(Space::Private));
        let value = initializer(raw).filter(|it| !self.leaves_unset(it));
        let is_number = |it: &Raw| {
            matches!(
                it.kind,
                "IntegerLiteral"
                    | "ImplicitCastExpr"
                    | "ParenExpr"
                    | "BinaryOperator"
                    | "UnaryOperator"
                    | "InitListExpr"
            ) || matches!(
                it.kind,
                "SubstNonTypeTemplateParmExpr" | "NonTypeTemplateParmDecl"
            )
        };
        // No check may go into the value of a constant.
        let child = value.map(|value| match value {
            _ if is_fixed && ty.shape != Shape::Sampler && !value.descendants().all(is_number) => {
                self.made(Kind::Unevaluated, value, Vec::new())
            }
            _ if is_reference(&raw.ty) => self.bound(value),
            _ => self.node(value),
        });
        let is_computed = ty.shape != Shape::Sampler
            && value.is_some_and(|it| !raw.is_constexpr && !declarations.is_constant(it));
        if ty.space == Some(Space::Global) && is_computed {
            self.reading().obstacle = Some(HAS_GLOBALS);
        }
        self.variable(raw, Kind::Variable { is_static }, Vec::from_iter(child))
    }

    /// Whether it is the construction that C would not show.
    fn leaves_unset(&mut self, value: &Raw) -> bool {
        let declarations = self.reading().declarations;
        value.ctor_type.is_some()
            && value.inner.is_empty()
            && !value.zeroing
            && declarations.is_class_that(value, |it| it.default_ctor.trivial && it.dtor.trivial)
    }

    /// None for what is the same as in C.
    pub(super) fn cpp_node(&mut self, raw: &'a Raw<'a>) -> Option<Node> {
        self.cpp.as_ref()?;
        let has_variable =
            raw.has_var || raw.has_init || raw.kind == "ForStmt" && !raw.inner[1].kind.is_empty();
        match raw.kind {
            "VarDecl" | "VarTemplateSpecializationDecl" => Some(self.declared_variable(raw)),
            "DecompositionDecl" => Some(self.unseen(raw, initializer(raw))),
            kind if kind.ends_with("Decl") => Some(Node::default()),
            _ if has_variable || raw.kind == "CXXForRangeStmt" => {
                self.reading().obstacle = Some("it declares a variable in the condition of a loop");
                Some(Node::default())
            }
            kind if kind.is_empty() || kind.ends_with("Stmt") => None,
            _ => self.expression(raw),
        }
    }
}

fn in_private(ty: &Type) -> Rc<Type> {
    let mut ty = ty.clone();
    ty.space = Some(Space::Private);
    Rc::new(ty)
}
