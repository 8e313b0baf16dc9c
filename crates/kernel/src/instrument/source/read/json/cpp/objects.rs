//! Expressions. A reference becomes a pointer, and only what C has as an lvalue stays one.

use super::in_private;
use crate::clang::dump::Raw;
use crate::instrument::source::read::cpp::expressions::{
    bare, behind, core, is_call, is_construction, is_explicit_cast, is_object,
    is_object_only_in_cpp, is_temporary, is_unevaluated, is_variable, names_reference, whole,
};
use crate::instrument::source::read::json::{Converter, cast};
use crate::instrument::source::read::{Cast, Kind, Node, Reach, Type};

/// Clang's names for those that are the same as in C.
const AS_IN_C: &str = "IntegerLiteral FloatingLiteral CharacterLiteral CXXBoolLiteralExpr StringLiteral \
    PredefinedExpr CompoundLiteralExpr ImplicitValueInitExpr UnaryOperator BinaryOperator \
    CompoundAssignOperator ConditionalOperator ArraySubscriptExpr ExtVectorElementExpr AsTypeExpr \
    ImplicitCastExpr StmtExpr UnaryExprOrTypeTraitExpr";

impl<'a> Converter<'a> {
    pub(super) fn expression(&mut self, raw: &'a Raw<'a>) -> Option<Node> {
        let first = raw.inner.first();
        Some(match raw.kind {
            _ if let Some(inner) = behind(raw) => self.node(inner),
            "MaterializeTemporaryExpr" => self.node(first?),
            "SubstNonTypeTemplateParmExpr" => Node {
                range: self.text.range_of(raw),
                ..self.node(raw.inner.last()?)
            },
            _ if is_call(raw) => return self.call(raw),
            _ if is_construction(raw) => self.construction(raw),
            "ParenExpr" => {
                let inner = self.node(first?);
                Node {
                    ty: inner.ty.clone(),
                    ..self.made(Kind::Parentheses, raw, vec![inner])
                }
            }
            "LambdaExpr" => self.lambda(raw),
            "InitListExpr" => self.list(raw),
            "CXXThisExpr" if !raw.is_implied => {
                let kind = Kind::Reference(self.reading().this.unwrap_or_default());
                let mut this = self.made(kind, raw, Vec::new());
                (this.name, this.ty) = ("this".into(), in_private(&this.ty));
                self.made(Kind::Cast(Cast::Load), raw, vec![this])
            }
            "DeclRefExpr"
                if names_reference(raw) || raw.referenced_decl.as_ref()?.kind == "BindingDecl" =>
            {
                self.sealed(raw)
            }
            "DeclRefExpr" => return None,
            "MemberExpr" => self.member(raw)?,
            "UnaryOperator" if raw.opcode == "&" => self.address(raw, first?),
            "ImplicitCastExpr" if raw.cast_kind == "LValueToRValue" => self.value(first?),
            _ if matches!(
                raw.cast_kind,
                "UserDefinedConversion" | "ConstructorConversion"
            ) =>
            {
                self.with_parentheses(raw, first?)
            }
            _ if is_explicit_cast(raw) && !is_object(raw) => self.explicit_cast(raw),
            kind if AS_IN_C.split_whitespace().any(|it| it == kind) => return None,
            _ if is_unevaluated(raw) => self.made(Kind::Unevaluated, raw, Vec::new()),
            _ => self.sealed(raw),
        })
    }

    /// The operand, with the place of what is around it.
    fn with_parentheses(&mut self, raw: &'a Raw<'a>, operand: &'a Raw<'a>) -> Node {
        let operand = self.node(operand);
        match operand.range == self.text.range_of(raw) {
            true => operand,
            false => self.made(Kind::Parentheses, raw, vec![operand]),
        }
    }

    /// A child of a node that is the same as in C.
    pub(in crate::instrument::source::read::json) fn operand(
        &mut self,
        parent: &Raw,
        child: &'a Raw<'a>,
    ) -> Node {
        let is_first = parent
            .inner
            .first()
            .is_some_and(|it| std::ptr::eq(it, child));
        let needs_object = match parent.kind {
            "UnaryOperator" | "ArraySubscriptExpr" | "ExtVectorElementExpr" => true,
            "ImplicitCastExpr" => parent.cast_kind == "ArrayToPointerDecay",
            "BinaryOperator" => is_first && parent.opcode == "=",
            kind => is_first && kind == "CompoundAssignOperator",
        };
        match self.cpp {
            Some(_) if needs_object => self.object(child),
            Some(_) if parent.kind == "ReturnStmt" && is_object(child) => self.bound(child),
            _ => self.node(child),
        }
    }

    /// For an operand that has to stay an object if it is one. A check would make a value of some.
    pub(super) fn object(&mut self, raw: &'a Raw<'a>) -> Node {
        let is_copy = bare(raw).kind == "CXXOperatorCallExpr"
            && self.reading().declarations.is_plain_copy(bare(raw));
        match is_copy || is_object_only_in_cpp(raw) {
            true => self.sealed(raw),
            false => self.node(raw),
        }
    }

    /// What reading an object gives.
    pub(super) fn value(&mut self, raw: &'a Raw<'a>) -> Node {
        let (kind, children) = match (raw.kind, &raw.inner[..]) {
            _ if let Some(inner) = behind(raw) => return self.value(inner),
            ("MaterializeTemporaryExpr", _) => return self.node(raw),
            ("ParenExpr", [inner]) if is_object_only_in_cpp(inner) => {
                (Kind::Parentheses, vec![self.value(inner)])
            }
            ("ConditionalOperator", [condition, first, second]) => (
                Kind::Conditional,
                vec![self.node(condition), self.value(first), self.value(second)],
            ),
            ("BinaryOperator", [first, second]) if raw.opcode == "," => {
                (Kind::Binary, vec![self.node(first), self.value(second)])
            }
            _ => match self.node(raw) {
                changed if changed.bare().modified().is_some() => return changed,
                object => (Kind::Cast(Cast::Load), vec![object]),
            },
        };
        let name = if kind == Kind::Binary { "," } else { "" }.to_owned();
        let mut node = Node {
            name,
            ..self.made(kind, raw, children)
        };
        self.mend_start(&mut node);
        node
    }

    /// The same node, as a pointer to its object.
    pub(super) fn as_pointer(node: Node) -> Node {
        Node {
            ty: Type::pointer_to(node.ty.clone()),
            spelled: format!("{} *", node.spelled).into(),
            ..node
        }
    }

    /// The pointer that a reference gets from this object.
    pub(super) fn bound(&mut self, raw: &'a Raw<'a>) -> Node {
        let object = bare(raw);
        if object.kind != "UnaryOperator" || object.opcode != "*" {
            let is_whole =
                is_temporary(raw) || object.kind == "DeclRefExpr" && !names_reference(object);
            let children = vec![self.object(raw)];
            return Self::as_pointer(self.made(Kind::Bound { is_whole }, raw, children));
        }
        let Some(inner) = raw.inner.first().filter(|_| !std::ptr::eq(raw, object)) else {
            return self.node(&object.inner[0]);
        };
        let pointer = self.bound(inner);
        match cast(raw.cast_kind) {
            cast @ (Cast::ChangeSpace | Cast::ToBase) => Node {
                range: pointer.range.clone(),
                ..Self::as_pointer(self.made(Kind::Cast(cast), raw, vec![pointer]))
            },
            _ => pointer,
        }
    }

    /// The lowering puts one before each reference, and before each call or cast that gives one.
    fn address(&mut self, raw: &'a Raw<'a>, mut operand: &'a Raw<'a>) -> Node {
        if let [added, variable] = &bare(operand).inner[..]
            && bare(operand).opcode == ","
            && self.text.is_added(self.text.range_of(added).start)
        {
            operand = variable;
        }
        let declarations = self.reading().declarations;
        let (kind, children) = match operand {
            _ if names_reference(operand) => (
                Kind::Cast(Cast::Load),
                Vec::from_iter(self.named_variable(operand)),
            ),
            _ if declarations.is_reference_field(operand) => {
                (Kind::Other, vec![self.object(&operand.inner[0])])
            }
            _ if is_explicit_cast(operand) => (
                Kind::Cast(explicit_kind(operand)),
                vec![self.bound(explicit_operand(operand))],
            ),
            _ if is_call(operand)
                && let Some(call) = self.own_call(operand) =>
            {
                (call.kind, call.children)
            }
            _ => (
                Kind::Unary { is_postfix: false },
                vec![self.object(operand)],
            ),
        };
        let name = String::from(if matches!(kind, Kind::Unary { .. }) {
            "&"
        } else {
            ""
        });
        // Clang resolves the type of an object, and not that behind a pointer.
        let pointer = Self::as_pointer(self.made(kind, operand, children));
        Node {
            name,
            range: self.text.range_of(raw),
            ..pointer
        }
    }

    /// With the type of its declaration, which is a pointer's for a reference.
    pub(super) fn named_variable(&mut self, raw: &Raw<'a>) -> Option<Node> {
        let declaration = raw.referenced_decl.as_ref().filter(|it| is_variable(it))?;
        let id = self.declaration_id(declaration);
        Some(Node {
            name: declaration.name.to_string(),
            ty: in_private(&self.types.read(declaration.ty.resolved())),
            ..self.made(Kind::Reference(id), raw, Vec::new())
        })
    }

    fn member(&mut self, raw: &'a Raw<'a>) -> Option<Node> {
        let (declarations, owner) = (self.reading().declarations, raw.inner.first()?);
        let declaration = declarations.referent(raw);
        let is_implied = core(owner).is_implied;
        Some(match declaration {
            Some(shared)
                if is_variable(shared) && self.reading().reaches.of(owner) == Reach::Variables =>
            {
                let id = self.declaration_id(shared);
                Node {
                    name: raw.name.to_string(),
                    ..self.made(Kind::Reference(id), raw, Vec::new())
                }
            }
            _ if is_implied
                || declarations.is_reference_field(raw)
                || declaration.is_none_or(|it| it.kind != "FieldDecl") =>
            {
                self.sealed(raw)
            }
            _ => {
                let (owner, is_arrow) = (self.object(owner), raw.is_arrow);
                let rest = self
                    .text
                    .code
                    .get(owner.range.end..self.text.range_of(raw).end);
                // `Base::x` may be another member than `x`.
                let qualified = rest.filter(|it| it.contains("::") && !raw.name.is_empty());
                let name = qualified
                    .map_or(&*raw.name, |it| {
                        it.trim_start_matches([' ', '\n', '.', '-', '>'])
                    })
                    .to_owned();
                let mut node = Node {
                    name,
                    ..self.made(Kind::Member { is_arrow }, raw, vec![owner])
                };
                self.mend_start(&mut node);
                node
            }
        })
    }

    fn explicit_cast(&mut self, raw: &'a Raw<'a>) -> Node {
        let operand = self.node(explicit_operand(raw));
        // `T{a, b}` is what C calls a compound literal.
        let is_literal = raw.inner[0].kind == "InitListExpr" && operand.kind == Kind::List;
        let kind = if is_literal {
            Kind::Unnamed
        } else {
            Kind::Cast(explicit_kind(raw))
        };
        self.made(kind, raw, vec![operand])
    }

    fn list(&mut self, raw: &'a Raw<'a>) -> Node {
        let ty = self.types.read(raw.ty.resolved());
        let is_scalar = ty.is_pointer()
            || ty.lane_bytes().is_some() && ty.number().is_none_or(|it| it.lanes == 1);
        match &raw.inner[..] {
            [only] if is_scalar || is_object(raw) => self.node(only),
            // It binds references, or makes what has to be destroyed.
            all if all.iter().any(is_object)
                || self.reading().reaches.of_node(raw) > Reach::Variables =>
            {
                self.unseen(raw, all)
            }
            all => {
                let children = all.iter().map(|it| self.node(it)).collect();
                self.made(Kind::List, raw, children)
            }
        }
    }

    /// For code that is not rewritten, though its operands are.
    pub(super) fn unseen(
        &mut self,
        raw: &'a Raw<'a>,
        operands: impl IntoIterator<Item = &'a Raw<'a>>,
    ) -> Node {
        let (mut reach, mut children) = (self.reading().reaches.of_node(raw), Vec::new());
        for operand in operands {
            let is_in_variable = whole(operand).kind == "DeclRefExpr"
                && !names_reference(whole(operand))
                && !operand
                    .descendants()
                    .any(|it| it.ty.resolved().starts_with("__local"));
            let is_from_unseen = is_call(whole(operand));
            if is_object(operand) && !(is_in_variable || is_from_unseen || is_temporary(operand)) {
                reach = reach.max(Reach::Memory);
            }
            children.push(self.object(operand));
        }
        self.made(Kind::Unseen(reach), raw, children)
    }

    /// For code that stays as it is, with all its operands.
    pub(super) fn sealed(&mut self, raw: &'a Raw<'a>) -> Node {
        let mut reach = self.reading().reaches.of(raw);
        if raw
            .descendants()
            .any(|it| names_reference(it) || it.kind == "CXXThisExpr")
        {
            reach = reach.max(Reach::Memory);
        }
        let children = self.stand_ins(raw.descendants());
        self.made(Kind::Unseen(reach), raw, children)
    }

    /// For the variables that these nodes name. They have no text, so that nothing is put there.
    pub(super) fn stand_ins(&mut self, all: impl Iterator<Item = &'a Raw<'a>>) -> Vec<Node> {
        let variables = all.filter_map(|it| self.named_variable(it));
        variables.map(|it| Node { range: 0..0, ..it }).collect()
    }
}

/// Clang makes most explicit casts of an implicit one, and of one that does nothing.
fn conversion<'r, 'a>(explicit: &'r Raw<'a>) -> &'r Raw<'a> {
    let inner = &explicit.inner[0];
    let converts = inner.is_part_of_explicit_cast
        && !matches!(
            inner.cast_kind,
            "LValueToRValue"
                | "ArrayToPointerDecay"
                | "UserDefinedConversion"
                | "ConstructorConversion"
        );
    if explicit.cast_kind == "NoOp" && converts {
        inner
    } else {
        explicit
    }
}

fn explicit_kind(explicit: &Raw) -> Cast {
    cast(conversion(explicit).cast_kind)
}

fn explicit_operand<'r, 'a>(explicit: &'r Raw<'a>) -> &'r Raw<'a> {
    &conversion(explicit).inner[0]
}
