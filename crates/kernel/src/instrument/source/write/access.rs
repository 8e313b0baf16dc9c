//! Checks the reads and writes of lvalues.

use super::Writer;
use super::spans::{ANYWHERE, Span, is_holder};
use super::splice::{type_of, zero};
use crate::instrument::source::path::{Path, Root, Step, swizzle};
use crate::instrument::source::read::{Kind, Node, Shape, Type};
use clwhy_launch::instrumented::{Action, Space, WhyUnchecked};
use itertools::Itertools;

/// The most bytes of a value that tell it from another that is written to the same place.
const MOST_HASHED: u8 = 16;

/// Some bytes that a site touches, as expressions without effects.
#[derive(Clone)]
pub struct Touch {
    pub site: usize,
    pub span: String,
    pub at: String,
    pub bytes: String,
    /// The size of what the pointer points to.
    pub element: String,
    pub alignment: String,
    /// Whether the span may be unknown, and the memory the program's own.
    pub may_stray: bool,
    /// Whether no other access can race with it.
    pub is_quiet: bool,
    /// None for the generic one.
    pub space: Option<Space>,
}

impl Touch {
    pub fn is_admitted(&self, action: Action) -> String {
        let Self {
            site,
            span,
            at,
            bytes,
            element,
            alignment,
            ..
        } = self;
        let writes = action != Action::Read;
        let admits = format!(
            "clwhy_admits(clwhy, {site}, {span}, {at}, {bytes}, {element}, {alignment}, {writes})"
        );
        match self.may_stray {
            true => format!("(clwhy_stays(clwhy, {}) && {admits})", self.span),
            false => admits,
        }
    }

    /// The same, for a part of the element with this index from this pointer. The test for the whole
    /// element is cheaper, and is the same for all its members.
    fn is_admitted_in_element(
        &self,
        action: Action,
        (base, index): (&str, &str),
        steps: &Steps,
    ) -> String {
        let (span, alignment, writes) = (&self.span, &self.alignment, action != Action::Read);
        let room =
            format!("clwhy_room({span}, CLWHY_AT({base}), sizeof *{base}, {alignment}, {writes})");
        let tests = [format!("((uint){index} < {room})")]
            .into_iter()
            .chain(steps.indices.iter().map(in_range))
            .join(" & ");
        format!("(CLWHY_LIKELY({tests}) || {})", self.is_admitted(action))
    }

    /// `more` has further flags, each after a `|`.
    pub fn watch(&self, action: Action, more: &str) -> String {
        let Self {
            site,
            span,
            at,
            bytes,
            element,
            ..
        } = self;
        let (function, take) = match self.space {
            _ if self.is_quiet && is_holder(span) => ("clwhy_watch_quietly", "&"),
            Some(Space::Private) => ("clwhy_watch_private", ""),
            Some(_) => ("clwhy_watch", ""),
            None => ("clwhy_watch_generic", ""),
        };
        format!(
            "{function}(clwhy, {site}, {take}{span}, {at}, {bytes}, {element}, {}{more})",
            how(action)
        )
    }
}

pub fn how(action: Action) -> &'static str {
    match action {
        Action::Read => "CLWHY_READS",
        Action::Write => "CLWHY_WRITES",
        _ => "CLWHY_READS | CLWHY_WRITES",
    }
}

/// An lvalue whose operands are evaluated once, into variables.
#[derive(Default)]
struct Accessed {
    declarations: String,
    /// The statements that set those variables.
    setup: String,
    /// It has no effects.
    lvalue: String,
    /// The variables of a pointer that never changes and of its narrow index, if it begins so.
    indexed: Option<(String, String)>,
    /// Whether to perform the access.
    condition: String,
    /// What a deep instrumented kernel watches.
    watched: Vec<Touch>,
}

impl Accessed {
    /// The calls that watch it, each followed by `end`.
    fn watches(&self, action: Action, flags: &str, end: &str) -> String {
        let watched = self.watched.iter();
        watched.map(|it| it.watch(action, flags) + end).collect()
    }
}

/// What the steps of a path add up to.
#[derive(Default)]
struct Steps {
    /// The lvalue without its choice of lanes.
    object: String,
    /// The lvalue up to its first member, whose size an index counts in.
    element: String,
    /// Each variable that holds an index, with its limit.
    indices: Vec<(String, u64)>,
    /// The same, where checking the region would not find them out.
    inner_indices: Vec<(String, u64)>,
    lane_indices: Vec<(String, u64)>,
    /// Whether an array may be longer than it is declared.
    is_open_ended: bool,
    /// The numbers of the lanes, if only some are touched.
    lanes: Option<Vec<String>>,
}

impl<'a> Writer<'a, '_> {
    pub(super) fn read(&mut self, lvalue: &'a Node) -> Option<String> {
        let followed = self.follow_read(lvalue, "clwhy_read");
        let target = self.target(lvalue, Action::Read)?;
        let (declarations, setup) = (&target.declarations, &target.setup);
        let (condition, value) = (&target.condition, &target.lvalue);
        let watches = target.watches(Action::Read, "", ", ");
        let ty = type_of(value);
        let zero = zero(&lvalue.ty, &ty);
        Some(format!(
            "({{ {declarations}{setup}{ty} clwhy_read = {condition} ? ({watches}CLWHY_VALUE(({value}))) : {zero}; \
             CLWHY_JOIN {followed}clwhy_read; }})"
        ))
    }

    /// The operator works on a copy, so it is evaluated, and contracted, as in the original. As
    /// clang has it, the right operand comes first.
    pub(super) fn write(&mut self, node: &'a Node) -> Option<String> {
        let (lvalue, operator) = (node.modified()?, &node.name);
        let action = match &operator[..] {
            "=" => Action::Write,
            _ => Action::Update,
        };
        let [old, copy, admitted] =
            ["old", "copy", "admitted"].map(|it| format!("clwhy_{it}{}", node.id));
        let (leaves, followed) = self.follow_write(node, [&old, &copy]).unzip();
        let (stepped, checked) = (self.step_of_write(lvalue, &copy), self.check_operator(node));
        let after = String::from_iter(stepped.into_iter().chain(followed));
        let target = self.target(lvalue, action);
        let target = target.or_else(|| {
            self.as_it_is(lvalue)
                .filter(|_| !after.is_empty() || checked.is_some())
        });
        let leaves = leaves.unwrap_or_default();
        let Some(target) = target else {
            return (!leaves.is_empty())
                .then(|| format!("({{ {leaves}{}; }})", self.text_within(node)));
        };
        let (declarations, setup) = (leaves + &target.declarations, &target.setup);
        let (condition, place) = (&target.condition, &target.lvalue);
        let (ty, hash) = (type_of(place), self.hash(&copy, &lvalue.ty));
        let watches = target.watches(action, &hash, "; ");
        let store = format!("{{ {watches}{place} = {copy}; }} CLWHY_JOIN {after}");
        let operand = node.children.get(1).map(|operand| self.text(operand));
        if let (Action::Write, Some(operand)) = (action, &operand) {
            return Some(format!(
                "({{ {declarations}{ty} {copy} = {operand}; {setup}if ({condition}) {store}{copy}; }})"
            ));
        }
        let zero = zero(&lvalue.ty, &ty);
        let load = format!(
            "{setup}{admitted} = {condition}; {old} = {copy} = {admitted} ? {place} : {zero};"
        );
        let update = |loaded: &str, operand: Option<&str>| match (&node.kind, operand) {
            (_, Some(operand)) => format!("{loaded} {operator} {operand}"),
            (Kind::Unary { is_postfix: true }, _) => format!("{loaded}{operator}"),
            _ => format!("{operator}{loaded}"),
        };
        let update = match checked {
            None => update(&format!("(*({{ {load} &{copy}; }}))"), operand.as_deref()),
            Some((number, test)) => format!(
                "{{ {number} clwhy_amount{0} = ({1}); {load} {number} clwhy_left = {copy}, clwhy_right = clwhy_amount{0}; {test}{2}; }}",
                node.id,
                operand.as_deref().unwrap_or("1"),
                update(&copy, operand.as_ref().map(|_| "clwhy_right"))
            ),
        };
        let result = format!("clwhy_result{}", node.id);
        Some(format!(
            "({{ {declarations}bool {admitted}; {ty} {old}, {copy}; {ty} {result} = ({update}); \
             if ({admitted}) {store}{result}; }})"
        ))
    }

    /// For a part of a variable that needs no check of its own.
    fn as_it_is(&self, lvalue: &Node) -> Option<Accessed> {
        let is_fixed = Path::of(lvalue)?.variable().is_some()
            && lvalue
                .descendants()
                .all(|it| it.loaded().is_none() && it.kind != Kind::Call);
        is_fixed.then(|| Accessed {
            lvalue: self.plain(lvalue).to_owned(),
            condition: "true".to_owned(),
            ..Accessed::default()
        })
    }

    /// A flag for [`Touch::watch`]. It leaves out padding, which may hold anything.
    pub(super) fn hash(&self, variable: &str, ty: &Type) -> String {
        let bytes = match ty.shape {
            Shape::Vector { lane_bytes, lanes } => lane_bytes.saturating_mul(lanes),
            _ => ty.lane_bytes().unwrap_or(self.program.grain(ty)),
        };
        let bytes = bytes.min(MOST_HASHED);
        format!(" | clwhy_hash(&{variable}, sizeof {variable}, {bytes})")
    }

    /// Counts an access through this span to memory of this type. None if it needs no code, and
    /// else whether it is a write that may stray from the copies of the program's memory.
    pub(super) fn count(&mut self, span: &Span, ty: &Type, action: Action) -> Option<bool> {
        match span.is_sure {
            true => self.body.checked += 1,
            false => self.add_gap(WhyUnchecked::UnknownPointer),
        }
        self.body.watches += u32::from(!matches!(ty.space, Some(Space::Private | Space::Constant)));
        let may_be_foreign = !span.is_sure && self.program.has_foreign_pointers;
        let may_stray = may_be_foreign
            && action != Action::Read
            && matches!(ty.space, None | Some(Space::Global));
        (may_stray || span.text != ANYWHERE).then_some(may_stray)
    }

    /// Whether a deep instrumented kernel watches this access.
    fn is_watched(&self, lvalue: &Node, path: &Path, action: Action) -> bool {
        let is_watched = |variable: &Node| {
            let is_marked = (variable.referent()).is_some_and(|id| self.marked.contains(&id));
            // Correct code often copies a scalar that it has not set, and never uses the copy.
            let matters = variable.ty.is_array()
                || action != Action::Read
                || self.decisive.contains_key(&lvalue.id);
            variable.ty.space == Some(Space::Local) || is_marked && matters
        };
        self.pass.checks.deep && path.variable().is_none_or(is_watched)
    }

    /// None if the access stays as it is.
    fn target(&mut self, lvalue: &'a Node, action: Action) -> Option<Accessed> {
        let path = Path::of(lvalue).filter(|_| lvalue.ty.shape != Shape::Opaque)?;
        let is_watched = self.is_watched(lvalue, &path, action);
        let indices: Vec<_> = path.steps.iter().filter_map(is_in_range).collect();
        if path.variable().is_some() && !is_watched && !indices.contains(&false) {
            self.body.checked += u32::from(!indices.is_empty());
            return None;
        }
        let span = self.span_of_root(path.root);
        let may_stray = self.count(&span, &lvalue.ty, action)?;
        let (Root::Variable(named) | Root::Pointer { base: named, .. }) = path.root;
        let site = self.pass.add_site(self.index, lvalue, action, Some(named));
        let mut target = Accessed::default();
        let alignment = self.bind_root(path.root, &mut target);
        let steps = self.bind_steps(&path, &mut target);
        let touch = Touch {
            site,
            span: span.text,
            at: format!("CLWHY_AT(&CLWHY_OBJECT(({})))", steps.object),
            bytes: format!("sizeof({})", steps.object),
            element: format!("sizeof({})", steps.element),
            alignment,
            may_stray,
            is_quiet: self.pass.quiet.contains(&lvalue.id),
            space: path.space(),
        };
        target.setup += &self.keep_place(lvalue, &touch, "; ");
        let element = match (&target.indexed, path.root, path.steps.first()) {
            (Some((base, index)), ..) => Some((base.clone(), &index[..])),
            (_, Root::Pointer { base, .. }, Some(Step::Member(_))) if self.has_size(base) => {
                Some((pointer_to(base), "0"))
            }
            _ => None,
        };
        let admitted = match element.filter(|_| !may_stray && !steps.is_open_ended) {
            Some((base, index)) => touch.is_admitted_in_element(action, (&base, index), &steps),
            None => touch.is_admitted(action),
        };
        let check = condition(&touch, admitted, &steps, path.variable().is_some());
        target.condition = self.unless_proved(lvalue, site, &check);
        let bytes = lvalue.ty.lane_bytes().unwrap_or(1);
        target.watched = match steps.lanes {
            _ if !is_watched => Vec::new(),
            None => vec![touch],
            Some(lanes) => (lanes.iter())
                .map(|lane| Touch {
                    at: format!("{} + {lane} * {bytes}", touch.at),
                    bytes: bytes.to_string(),
                    ..touch.clone()
                })
                .collect(),
        };
        Some(target)
    }

    /// Whether what it points to takes room.
    fn has_size(&self, pointer: &Node) -> bool {
        self.program.units[self.function.unit]
            .sizes
            .element(pointer)
            .is_some()
    }

    /// Gives the alignment to check.
    fn bind_root(&mut self, root: Root<'a>, target: &mut Accessed) -> String {
        let (base, index) = match root {
            Root::Pointer { base, index } => (base, index),
            Root::Variable(variable) => {
                target.lvalue = self.plain(variable).to_owned();
                return "1".to_owned();
            }
        };
        let pointer = pointer_to(base);
        let start = self.text(base);
        target.declarations = format!("{} {pointer}; ", type_of(self.plain(base)));
        let variable = base.bare().loaded().and_then(|it| self.program.tracked(it));
        let is_fixed = variable.is_some_and(|it| self.program.is_fixed(it));
        let offset = match index {
            Some(index)
                if is_fixed
                    && self.has_size(base)
                    && index.ty.bytes().is_some_and(|it| it <= 4) =>
            {
                let name = self.bind_index(index, target);
                target.indexed = Some((format!("({})", self.plain(base)), name.clone()));
                format!(" + {name}")
            }
            Some(index) => format!(" + ({})", self.text(index)),
            None => String::new(),
        };
        target.setup += &format!("{pointer} = ({start}){offset}; ");
        target.lvalue = format!("(*{pointer})");
        let is_number = base.ty.pointee().and_then(Type::lane_bytes).is_some();
        match self.program.recasts && is_number {
            true => format!("__alignof__(__typeof__(*{pointer}))"),
            false => "1".to_owned(),
        }
    }

    fn bind_steps(&mut self, path: &Path<'a>, target: &mut Accessed) -> Steps {
        let mut steps = Steps {
            object: target.lvalue.clone(),
            element: target.lvalue.clone(),
            ..Steps::default()
        };
        let mut picked: Option<Vec<u8>> = None;
        for (position, step) in path.steps.iter().enumerate() {
            let is_leading = steps.element == target.lvalue;
            match *step {
                Step::Member("") => {}
                Step::Member(name) => target.lvalue += &format!(".{name}"),
                Step::Index(array, index) => {
                    let name = self.bind_index(index, target);
                    let is_whole = position == 0 && path.variable().is_some();
                    // A struct may end in an array that stands for as many elements as follow.
                    let length = array.ty.length().filter(|&length| length > 1 || is_leading);
                    steps.is_open_ended |= length.is_none();
                    let limit = length.filter(|_| is_in_range(step) == Some(false));
                    let limit = limit.map(|limit| (name, limit));
                    (steps.inner_indices).extend(limit.clone().filter(|_| !is_whole));
                    steps.indices.extend(limit);
                    if is_leading {
                        steps.element.clone_from(&target.lvalue);
                    }
                }
                Step::Lane(index, lanes) => {
                    let name = self.bind_index(index, target);
                    steps.lane_indices.push((name.clone(), lanes.into()));
                    steps.lanes = Some(picked.is_none().then_some(name).into_iter().collect());
                    continue;
                }
                Step::Swizzle(node) => {
                    let mut parts = self.plain(node).rsplit(['.', '>']);
                    let accessor = parts.next().unwrap_or_default();
                    let vector = &node.children[0].ty;
                    let all = match vector.pointee().unwrap_or(vector).shape {
                        Shape::Vector { lanes, .. } => (0..lanes).collect(),
                        _ => Vec::new(),
                    };
                    let lanes = swizzle(&picked.unwrap_or(all), accessor.trim());
                    steps.lanes = Some(lanes.iter().map(u8::to_string).collect());
                    picked = Some(lanes);
                    target.lvalue += &format!(".{accessor}");
                    continue;
                }
            }
            steps.object.clone_from(&target.lvalue);
        }
        steps
    }

    /// Subscripts the target with a variable, and gives its name.
    fn bind_index(&mut self, index: &'a Node, target: &mut Accessed) -> String {
        let name = format!("clwhy_index{}", index.id);
        target.declarations +=
            &format!("{} {name}; ", type_of(&format!("+({})", self.plain(index))));
        target.setup += &format!("{name} = ({}); ", self.text(index));
        target.lvalue += &format!("[{name}]");
        name
    }
}

/// The variable that holds the address of the element which an access from this base is in.
fn pointer_to(base: &Node) -> String {
    format!("clwhy_pointer{}", base.id)
}

fn in_range((index, limit): &(String, u64)) -> String {
    format!("((ulong){index} < {limit})")
}

/// None unless the step is a subscript.
fn is_in_range(step: &Step) -> Option<bool> {
    let (index, length) = match *step {
        Step::Index(array, index) => (index.bare(), array.ty.length().unwrap_or(0)),
        Step::Lane(index, lanes) => (index.bare(), lanes.into()),
        _ => return None,
    };
    Some(index.kind == Kind::Integer && index.name.parse().is_ok_and(|it: u64| it < length))
}

fn condition(touch: &Touch, mut condition: String, steps: &Steps, is_variable: bool) -> String {
    let (site, span) = (touch.site, &touch.span);
    let indexes = |(index, limit): &(String, u64)| {
        format!("clwhy_indexes(clwhy, {site}, {span}.region, {index}, {limit})")
    };
    for index in &steps.inner_indices {
        condition += &format!(" && ({}, true)", indexes(index));
    }
    // Indices alone leave the variable free to stay in registers.
    if is_variable && !steps.is_open_ended {
        condition = match steps.indices.iter().map(in_range).join(" & ") {
            all if all.is_empty() => "true".to_owned(),
            all => format!("(CLWHY_LIKELY({all}) || ({condition}))"),
        };
    }
    for index in &steps.lane_indices {
        condition += &format!(" && {}", indexes(index));
    }
    format!("({condition})")
}
