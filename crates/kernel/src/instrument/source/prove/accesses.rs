//! States what must hold of an access for its checks to pass.

use super::terms::ZERO;
use super::{GaveUp, Prover, Value};
use crate::instrument::source::path::{Path, Root, Step};
use crate::instrument::source::read::{Element, Node, Shape};
use crate::syntax::builtins::BuiltIn;
use clwhy_launch::instrumented::Operation::Add;
use clwhy_launch::instrumented::{Action, Bounds, Claim, Space};

/// Where an lvalue lies.
pub struct Location {
    pub address: Value,
    /// One for its pointer and one for each subscript.
    needs: Vec<Need>,
}

/// An address, and the bytes there that must lie within its pointer's object.
type Need = (Value, Option<Element>);

/// None is the generic space.
fn may_be_buffer(space: Option<Space>) -> bool {
    matches!(space, None | Some(Space::Global))
}

fn subscript(index: Value, length: Option<u64>) -> Need {
    let (Value::Integer(index), Some(length)) = (index, length) else {
        return (Value::Unknown, None);
    };
    let (at, bytes, alignment) = (Value::Pointer(Bounds::Bytes(length), index), 1, 1);
    (at, Some(Element { bytes, alignment }))
}

impl<'a> Prover<'a> {
    pub(super) fn access(&mut self, lvalue: &'a Node, writes: bool) -> Result<(), GaveUp> {
        let space = Path::of(lvalue).and_then(|it| it.space());
        for need in self.locate(lvalue)?.needs {
            self.claim(lvalue, need, writes, space);
        }
        Ok(())
    }

    pub(super) fn locate(&mut self, lvalue: &'a Node) -> Result<Location, GaveUp> {
        let (mut address, mut needs) = (Value::Unknown, Vec::new());
        let Some(path) = Path::of(lvalue) else {
            self.visit(lvalue)?;
            return Ok(Location { address, needs });
        };
        match path.root {
            Root::Variable(variable) => {
                let size = self.size(variable);
                address = size.map_or(address, |it| Value::Pointer(Bounds::Bytes(it), ZERO));
            }
            Root::Pointer { base, index } => {
                address = self.visit(base)?;
                if let Some(index) = index {
                    let index = self.visit(index)?;
                    address = self.moved(address, Add, index, self.stride(base));
                }
                needs.push((address, self.element(base)));
            }
        }
        for step in path.steps {
            let (index, length, stride) = match step {
                Step::Index(array, index) => {
                    let stride = self.stride(array);
                    let length = self.size(array).zip(stride).map(|(all, one)| all / one);
                    (self.visit(index)?, length, stride)
                }
                Step::Lane(index, lanes) => (self.visit(index)?, Some(lanes.into()), None),
                Step::Member(_) | Step::Swizzle(_) => {
                    address = Value::Unknown;
                    continue;
                }
            };
            needs.push(subscript(index, length));
            address = self.moved(address, Add, index, stride);
        }
        Ok(Location { address, needs })
    }

    /// None where the device's compiler may lay it out otherwise than clang.
    fn size(&self, lvalue: &Node) -> Option<u64> {
        let is_portable = !lvalue.ty.may_hold_pointer(self.program.fields_point);
        self.sizes.bytes(lvalue).filter(|_| is_portable)
    }

    fn element(&self, pointer: &Node) -> Option<Element> {
        let (Shape::Pointer(element) | Shape::Array(element, _)) = &pointer.as_written().ty.shape
        else {
            return None;
        };
        let is_portable = !element.may_hold_pointer(self.program.fields_point);
        self.sizes.element(pointer).filter(|_| is_portable)
    }

    /// The bytes from one element of a pointer or an array to the next.
    pub(super) fn stride(&self, pointer: &Node) -> Option<u64> {
        self.element(pointer).map(|it| it.bytes)
    }

    /// For a built-in function that is called with these values.
    pub(super) fn pass_pointer(&mut self, call: &'a Node, built_in: BuiltIn, values: &[Value]) {
        let element = |index: usize| (values[index], self.element(&call.arguments()[index]));
        let pointers = call
            .arguments()
            .iter()
            .map(|it| &it.as_written().ty)
            .filter(|it| it.is_pointer());
        let mut spaces = pointers.map(|it| it.pointee_space());
        let (need, action) = match (built_in, values) {
            (BuiltIn::Atomic { action, .. }, [_, ..]) => (element(0), action),
            (BuiltIn::SecondResult, [_, ..]) => (element(values.len() - 1), Action::Write),
            (BuiltIn::Vector(vector), &[.., offset, _]) => {
                let (first, one) = element(values.len() - 1);
                let times = |count: u8| one.map(|it| it.bytes * u64::from(count));
                let at = self.moved(first, Add, offset, times(vector.stride));
                let alignment = times(if vector.is_aligned { vector.stride } else { 1 });
                let extent = times(vector.lanes).zip(alignment);
                let extent = extent.map(|(bytes, alignment)| Element { bytes, alignment });
                ((at, extent), vector.action)
            }
            _ => {
                self.has_unclaimed |= spaces.any(may_be_buffer);
                return;
            }
        };
        let space = spaces.next().flatten();
        self.has_unclaimed |= spaces.any(may_be_buffer);
        self.claim(call, need, action != Action::Read, space);
    }

    /// A driver may align a local argument for no more than its own type.
    fn starts_aligned(&self, object: Bounds, alignment: u64) -> bool {
        let Bounds::Argument(index) = object else {
            return true;
        };
        let sizes = &self.program.units[self.kernel.unit].sizes;
        let parameter = self.kernel.node.parameters().nth(index as usize);
        parameter.is_some_and(|it| {
            let own = sizes.element_of_parameter(it).map(|it| it.alignment);
            it.ty.pointee_space() != Some(Space::Local) || own >= Some(alignment)
        })
    }

    pub(super) fn claim_index(&mut self, node: &Node, index: Value, length: u64) {
        self.claim(
            node,
            subscript(index, Some(length)),
            false,
            Some(Space::Private),
        );
    }

    fn claim(&mut self, node: &Node, need: Need, writes: bool, space: Option<Space>) {
        let site = self.sites.get(&node.id).copied();
        match (need, site) {
            _ if self.is_rehearsing => {}
            ((Value::Pointer(object, offset), Some(Element { bytes, alignment })), Some(site))
                if self.starts_aligned(object, alignment) =>
            {
                let offset = self.refined(offset);
                self.claims.push(Claim {
                    site,
                    object,
                    offset,
                    bytes,
                    alignment,
                    writes,
                });
            }
            _ => {
                self.unprovable.extend(site);
                self.has_unclaimed |= may_be_buffer(space);
            }
        }
    }
}
