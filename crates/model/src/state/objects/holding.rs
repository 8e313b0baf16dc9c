//! Keeps an allocation alive, whether a memory object or an SVM block has it.

use super::memory::Memory;
use super::table::Table;
use super::{Detail, Object};
use crate::state::holdings::Allocation;
use std::sync::Arc;

/// An allocation, with what keeps it in the model.
#[derive(Clone)]
pub enum Holding {
    /// One that has an allocation.
    Object(Arc<Object>),
    Block(Arc<Allocation>),
}

impl std::ops::Deref for Holding {
    type Target = Allocation;

    fn deref(&self) -> &Allocation {
        match self {
            Self::Object(object) => (object.typed::<Memory>())
                .and_then(|it| it.detail.allocation.as_ref())
                .expect("the object has an allocation"),
            Self::Block(allocation) => allocation,
        }
    }
}

/// All that takes up memory. This looks at every object.
pub fn allocations(objects: &Table) -> Vec<Holding> {
    let mut allocations = Vec::new();
    for object in objects.all() {
        match &object.detail {
            Detail::Memory(it) if object.is_held() && it.allocation.is_some() => {
                allocations.push(Holding::Object(object.clone()))
            }
            Detail::Context(it) => {
                allocations.extend(it.svm.allocations().into_iter().map(Holding::Block))
            }
            _ => {}
        }
    }
    allocations
}
