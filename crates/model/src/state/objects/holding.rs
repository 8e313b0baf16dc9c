//! Keeps an allocation alive, whether a memory object or an SVM block has it.

use super::memory::Memory;
use super::table::Table;
use super::{Detail, Object};
use crate::state::holdings::Allocation;
use std::sync::Arc;

/// An allocation, with what keeps it in the model.
#[derive(Clone)]
pub struct Holding(AllocationOwner);

#[derive(Clone)]
enum AllocationOwner {
    Object(Arc<Object>),
    Block(Arc<Allocation>),
}

impl Holding {
    /// None if its bytes are not its own.
    pub fn of_object(object: &Arc<Object>) -> Option<Self> {
        object.typed::<Memory>()?.allocation.as_ref()?;
        Some(Self(AllocationOwner::Object(object.clone())))
    }

    pub fn of_block(allocation: Arc<Allocation>) -> Self {
        Self(AllocationOwner::Block(allocation))
    }
}

impl std::ops::Deref for Holding {
    type Target = Allocation;

    fn deref(&self) -> &Allocation {
        match &self.0 {
            AllocationOwner::Object(object) => (object.typed::<Memory>())
                .and_then(|it| it.detail.allocation.as_ref())
                .expect("`of_object` has found one"),
            AllocationOwner::Block(allocation) => allocation,
        }
    }
}

/// All that takes up memory. This looks at every object.
pub fn allocations(objects: &Table) -> Vec<Holding> {
    let mut allocations = Vec::new();
    for object in objects.all() {
        match &object.detail {
            Detail::Memory(_) if object.is_held() => {
                allocations.extend(Holding::of_object(&object))
            }
            Detail::Context(it) => {
                allocations.extend(it.svm.allocations().into_iter().map(Holding::of_block))
            }
            _ => {}
        }
    }
    allocations
}
