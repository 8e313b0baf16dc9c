//! States what must hold of an access for its checks to pass.

use super::terms::ZERO;
use super::{GaveUp, Prover, Value};
use crate::instrument::builtins::BuiltIn;
use crate::instrument::path::{Path, Root, Step};
use crate::instrument::read::{Node, Shape, Type};
use clwhy_api::twin::Operation::Add;
use clwhy_api::twin::{Action, Claim, Object, Space};

/// Where an lvalue lies.
pub struct Location {
    pub address: Value,
    /// One for its pointer and one for each subscript.
    needs: Vec<Need>,
}

/// Some bytes that must lie within the object of a pointer.
struct Need {
    at: Value,
    bytes: Option<u64>,
    alignment: Option<u64>,
}

impl Need {
    fn element(at: Value, ty: Option<&Type>) -> Self {
        Self {
            at,
            bytes: ty.and_then(Type::bytes),
            alignment: ty.and_then(|it| it.innermost().bytes()),
        }
    }

    fn subscript(index: Value, length: Option<u64>) -> Self {
        let at = match (index, length) {
            (Value::Integer(index), Some(length)) => Value::Pointer(Object::Bytes(length), index),
            _ => Value::Unknown,
        };
        Self {
            at,
            bytes: Some(1),
            alignment: Some(1),
        }
    }
}

impl<'a> Prover<'a> {
    pub(super) fn access(&mut self, lvalue: &'a Node, writes: bool) -> Result<(), GaveUp> {
        for need in self.locate(lvalue)?.needs {
            self.claim(lvalue, &need, writes);
        }
        Ok(())
    }

    pub(super) fn locate(&mut self, lvalue: &'a Node) -> Result<Location, GaveUp> {
        let (mut address, mut needs) = (Value::Unknown, Vec::new());
        let Some(path) = Path::of(lvalue) else {
            self.visit(lvalue)?;
            return Ok(Location { address, needs });
        };
        let mut ty = match path.root {
            Root::Variable(variable) => {
                let size = variable.ty.bytes();
                address = size.map_or(address, |it| Value::Pointer(Object::Bytes(it), ZERO));
                Some(&*variable.ty)
            }
            Root::Pointer { base, index } => {
                let element = base.ty.pointee();
                address = self.visit(base)?;
                if let Some(index) = index {
                    let index = self.visit(index)?;
                    address = self.moved(address, Add, index, element.and_then(Type::bytes));
                }
                needs.push(Need::element(address, element));
                element
            }
        };
        for step in path.steps {
            ty = match ty.map(|it| &it.shape) {
                Some(Shape::Array(element, _)) => Some(&**element),
                _ => None,
            };
            let (index, length) = match step {
                Step::Index { index, length } => (self.visit(index)?, length),
                Step::Lane { index, lanes } => (self.visit(index)?, Some(lanes.into())),
                Step::Member(_) | Step::Swizzle(_) => {
                    address = Value::Unknown;
                    continue;
                }
            };
            needs.push(Need::subscript(index, length));
            address = self.moved(address, Add, index, ty.and_then(Type::bytes));
        }
        Ok(Location { address, needs })
    }

    /// For a built-in function that is called with these values.
    pub(super) fn pass_pointer(&mut self, call: &'a Node, built_in: BuiltIn, values: &[Value]) {
        let element = |index: usize| {
            let pointer = call.arguments()[index].as_written();
            Need::element(values[index], pointer.ty.pointee())
        };
        let (need, action) = match (built_in, values) {
            (BuiltIn::Atomic { action, .. }, [_, ..]) => (element(0), action),
            (BuiltIn::SecondResult, [_, ..]) => (element(values.len() - 1), Action::Write),
            (
                BuiltIn::Vector {
                    action,
                    lanes,
                    stride,
                    is_aligned,
                },
                &[.., offset, _],
            ) => {
                let first = element(values.len() - 1);
                let bytes = |count: u8| first.bytes.map(|it| it * u64::from(count));
                let need = Need {
                    at: self.moved(first.at, Add, offset, bytes(stride)),
                    bytes: bytes(lanes),
                    alignment: bytes(if is_aligned { stride } else { 1 }),
                };
                (need, action)
            }
            _ => return,
        };
        self.claim(call, &need, action != Action::Read);
    }

    /// A driver may align a local argument for no more than its own type.
    fn starts_aligned(&self, object: Object, alignment: u64) -> bool {
        let Object::Argument(index) = object else {
            return true;
        };
        let parameter = self.kernel.parameters().nth(index as usize);
        parameter.and_then(|it| it.ty.pointee()).is_some_and(|it| {
            it.space != Some(Space::Local) || it.innermost().bytes() >= Some(alignment)
        })
    }

    fn claim(&mut self, node: &Node, need: &Need, writes: bool) {
        let Some(&site) = self.sites.get(&node.id).filter(|_| !self.is_rehearsing) else {
            return;
        };
        match (need.at, need.bytes, need.alignment) {
            (Value::Pointer(object, offset), Some(bytes), Some(alignment))
                if self.starts_aligned(object, alignment) =>
            {
                self.claims.push(Claim {
                    site,
                    object,
                    offset,
                    bytes,
                    alignment,
                    writes,
                });
            }
            _ => _ = self.doubted.insert(site),
        }
    }
}
