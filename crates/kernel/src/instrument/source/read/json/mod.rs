//! Makes the rewriter's tree from clang's.

mod cpp;

use super::cpp::Declarations;
use super::tree::Symbol;
use super::types::Types;
use super::{Cast, Id, Kind, Node, Text};
use crate::Error;
use crate::clang::dump::{self, Raw};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

/// The file-scope declarations of the text.
pub fn items(dump: &str, text: &Text, is_cpp: bool, next_id: &mut Id) -> Result<Vec<Node>, Error> {
    let root = dump::unit(dump)?;
    let declarations = is_cpp.then(|| Declarations::of(&root, text));
    let mut converter = Converter {
        text,
        next_id,
        ids: HashMap::new(),
        enumerators: HashMap::new(),
        types: Types::default(),
        spellings: HashSet::new(),
        cpp: declarations.as_ref().map(cpp::Reading::new),
    };
    if let Some(declarations) = &declarations {
        return converter.cpp_items(declarations);
    }
    let is_own = |raw: &Raw| text.name_of(raw).is_some() && !raw.is_implicit;
    let items = (root.inner.iter()).filter(|raw| is_own(raw) || raw.kind == "TypedefDecl");
    Ok(items.map(|raw| converter.node(raw)).collect())
}

struct Converter<'a> {
    text: &'a Text,
    next_id: &'a mut Id,
    /// Of declarations.
    ids: HashMap<&'a str, Id>,
    enumerators: HashMap<&'a str, i128>,
    types: Types,
    spellings: HashSet<Rc<str>>,
    cpp: Option<cpp::Reading<'a>>,
}

impl<'a> Converter<'a> {
    fn fresh_id(&mut self) -> Id {
        *self.next_id += 1;
        *self.next_id - 1
    }

    fn spelling(&mut self, spelled: &str) -> Rc<str> {
        self.spellings.get(spelled).cloned().unwrap_or_else(|| {
            let new = Rc::<str>::from(spelled);
            self.spellings.insert(new.clone());
            new
        })
    }

    fn declaration_id(&mut self, raw: &Raw<'a>) -> Id {
        let fresh = self.fresh_id();
        *self.ids.entry(raw.id).or_insert(fresh)
    }

    fn define_type(&mut self, typedef: &Raw) {
        // A record without a name resolves to the typedef that is being defined.
        let resolved = Some(typedef.ty.resolved()).filter(|it| *it != typedef.name);
        (self.types).define(&typedef.name, resolved.unwrap_or(&typedef.ty.qual_type));
    }

    fn node(&mut self, raw: &'a Raw<'a>) -> Node {
        if let Some(node) = self.cpp_node(raw) {
            return node;
        }
        if raw.kind == "TypedefDecl" {
            self.define_type(raw);
            return Node::default();
        }
        if raw.kind == "EnumDecl" {
            self.enumerate(raw);
        }
        let kind = self.kind(raw);
        let name = match (&raw.referenced_decl, raw.value.as_str()) {
            (Some(declaration), _) => &declaration.name,
            (_, Some(digits)) if kind == Kind::Integer => digits,
            _ if kind == Kind::Other => raw.kind,
            _ if raw.opcode.is_empty() => &raw.name,
            _ => raw.opcode,
        };
        let mut node = Node {
            id: match raw.kind.ends_with("Decl") {
                true => self.declaration_id(raw),
                false => self.fresh_id(),
            },
            range: self.text.range_of(raw),
            ty: self.type_of(raw),
            name: name.to_owned(),
            children: Vec::new(),
            spelled: self.spelling(&raw.ty.qual_type),
            kind,
        };
        let referent = raw.referenced_decl.as_ref();
        if let Some(value) = referent.and_then(|it| self.enumerators.get(it.id)) {
            (node.kind, node.name) = (Kind::Integer, value.to_string());
        } else if node.kind != Kind::Unevaluated {
            let inner = raw.inner.iter().filter(|it| !it.kind.ends_with("Attr"));
            let inner = inner.filter(|it| !it.kind.ends_with("Comment"));
            node.children = inner.map(|child| self.operand(raw, child)).collect();
        }
        self.mend_start(&mut node);
        if let Kind::Record { is_union } = node.kind {
            let fields = node.children.iter().filter(|it| it.kind == Kind::Field);
            let fields = fields.map(|it| (it.name.clone(), it.ty.clone())).collect();
            (self.types).define_record(&node.name, fields, is_union);
        }
        self.complete_statements(&mut node, raw.kind);
        node
    }

    fn enumerate(&mut self, declaration: &Raw<'a>) {
        let mut next = Some(0);
        for enumerator in (declaration.inner.iter()).filter(|it| it.kind == "EnumConstantDecl") {
            let value = match enumerator.inner.first() {
                Some(given) => given.value.as_str().and_then(|it| it.parse().ok()),
                None => next,
            };
            self.enumerators.extend(value.map(|it| (enumerator.id, it)));
            next = value.map(|it| it + 1);
        }
    }

    /// Clang loses the place of some built-in functions' names, such as `to_global`, and so the
    /// start of whatever begins with them.
    fn mend_start(&self, node: &mut Node) {
        node.range.start = match &node.children[..] {
            [function, first, ..] if node.kind == Kind::Call && function.range.is_empty() => {
                self.text.name_of_call(first.range.start)
            }
            [first, ..] if !first.range.is_empty() => node.range.start.min(first.range.start),
            _ => node.range.start,
        };
    }

    /// Clang knows no statement that is an expression, and ends most others before the semicolon.
    fn complete_statements(&mut self, node: &mut Node, kind: &str) {
        let count = node.children.len();
        if node.kind == Kind::For && count == 5 {
            // A variable of the condition, as in C++.
            node.children.remove(1);
        }
        let statements = match node.kind {
            Kind::Block => 0..count,
            Kind::If => 1..count,
            Kind::Do => 0..1,
            Kind::For | Kind::While | Kind::Switch | Kind::Case | Kind::Label => {
                node.children.len() - 1..node.children.len()
            }
            Kind::Attributed => count - 1..count,
            _ => 0..0,
        };
        let statements = &mut node.children[statements];
        for child in statements.iter_mut().filter(|it| is_expression(it)) {
            *child = Node {
                id: self.fresh_id(),
                kind: Kind::Statement,
                range: child.range.start..self.text.past_semicolon(child.range.end),
                children: vec![std::mem::take(child)],
                ..Node::default()
            };
        }
        match (&node.kind, statements.last()) {
            (Kind::Block, _) => {}
            (Kind::Do | Kind::Return | Kind::Break | Kind::Continue | Kind::Goto, _)
            | (Kind::Assembly, _) => node.range.end = self.text.past_semicolon(node.range.end),
            (_, Some(last)) => node.range.end = last.range.end,
            _ if kind == "NullStmt" => node.kind = Kind::Statement,
            _ => {}
        }
        if node.is_loop() {
            node.range.start = self.text.before_hints(node.range.start);
        }
    }

    fn kind(&mut self, raw: &Raw<'a>) -> Kind {
        match raw.kind {
            "FunctionDecl" => Kind::Function(Symbol {
                name_at: self.text.name_of(raw).unwrap_or_default(),
                mangled: raw.mangled_name.to_string(),
                is_kernel: raw.is_kernel(),
                is_static: raw.storage_class == "static",
                is_lambda: false,
            }),
            "ParmVarDecl" => Kind::Parameter,
            "VarDecl" => Kind::Variable {
                is_static: matches!(raw.storage_class, "static" | "extern"),
            },
            "RecordDecl" => Kind::Record {
                is_union: raw.tag_used == "union",
            },
            "FieldDecl" => Kind::Field,
            "CompoundStmt" => Kind::Block,
            "DeclStmt" => Kind::Declarations,
            "IfStmt" => Kind::If,
            "ForStmt" => Kind::For,
            "WhileStmt" => Kind::While,
            "DoStmt" => Kind::Do,
            "SwitchStmt" => Kind::Switch,
            "CaseStmt" | "DefaultStmt" => Kind::Case,
            "LabelStmt" => Kind::Label,
            "AttributedStmt" => Kind::Attributed,
            "ReturnStmt" => Kind::Return,
            "BreakStmt" => Kind::Break,
            "ContinueStmt" => Kind::Continue,
            "GotoStmt" | "IndirectGotoStmt" => Kind::Goto,
            "GCCAsmStmt" => Kind::Assembly,
            "DeclRefExpr" => match &raw.referenced_decl {
                Some(declaration) => Kind::Reference(self.declaration_id(declaration)),
                None => Kind::Other,
            },
            "IntegerLiteral" => Kind::Integer,
            "ParenExpr" => Kind::Parentheses,
            "ImplicitCastExpr" | "CStyleCastExpr" => Kind::Cast(cast(raw.cast_kind)),
            "UnaryOperator" => Kind::Unary {
                is_postfix: raw.is_postfix,
            },
            "BinaryOperator" if raw.opcode != "=" => Kind::Binary,
            "BinaryOperator" | "CompoundAssignOperator" => Kind::Assignment,
            "ConditionalOperator" => Kind::Conditional,
            "ArraySubscriptExpr" => Kind::Subscript,
            "MemberExpr" => Kind::Member {
                is_arrow: raw.is_arrow,
            },
            "ExtVectorElementExpr" => Kind::Swizzle,
            "CallExpr" => Kind::Call,
            "InitListExpr" => Kind::List,
            "StringLiteral" | "CompoundLiteralExpr" | "PredefinedExpr" => Kind::Unnamed,
            "UnaryExprOrTypeTraitExpr" | "OffsetOfExpr" | "ConstantExpr" => Kind::Unevaluated,
            "OpaqueValueExpr" | "EnumDecl" | "StaticAssertDecl" => Kind::Unevaluated,
            "BlockExpr" | "GenericSelectionExpr" | "ChooseExpr" => Kind::Sealed,
            "" => Kind::Absent,
            _ => Kind::Other,
        }
    }
}

fn is_expression(node: &Node) -> bool {
    use Kind::*;
    let is_jump = matches!(node.kind, Return | Break | Continue | Goto);
    let is_labelled = matches!(node.kind, Case | Label | Attributed);
    let is_simple = matches!(node.kind, Declarations | Statement | Assembly);
    let is_compound = node.is_loop() || matches!(node.kind, Block | If | Switch);
    !(is_jump || is_labelled || is_simple || is_compound)
}

fn cast(kind: &str) -> Cast {
    match kind {
        "LValueToRValue" => Cast::Load,
        "ArrayToPointerDecay" => Cast::Decay,
        "NullToPointer" => Cast::Null,
        "BitCast" | "NoOp" | "BaseToDerived" | "LValueBitCast" => Cast::Reinterpret,
        "AddressSpaceConversion" => Cast::ChangeSpace,
        "DerivedToBase" | "UncheckedDerivedToBase" => Cast::ToBase,
        "IntegralToPointer" => Cast::FromInteger,
        "PointerToIntegral" => Cast::ToInteger,
        "IntegralCast" => Cast::Resize,
        _ => Cast::Other,
    }
}
