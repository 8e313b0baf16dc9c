//! The objects that a call names. The call table tells where they are, so every call is covered.

use super::Check;
use crate::failures::Leftover;
use crate::objects::{Context, Device, Object, Ref, Typed};
use crate::rules::events::wait_list;
use crate::rules::general::{bad_pointer::BadPointer, list_count};
use crate::rules::handles::context_mismatch;
use crate::rules::handles::device_not_in_context::DeviceNotInContext;
use crate::rules::handles::null_handle::NullHandle;
use crate::rules::handles::released_object::ReleasedObject;
use crate::rules::handles::unknown_handle::UnknownHandle;
use crate::rules::handles::wrong_handle_kind::WrongHandleKind;
use crate::rules::handles::{Operand, invalid_status};
use crate::{Fault, FaultClass};
use clwhy_api::param::Meaning;
use clwhy_api::status::CL_INVALID_EVENT_WAIT_LIST;
use clwhy_api::{Address, CallId, Effect, Handle, Kind};
use smallvec::SmallVec;
use std::sync::Arc;

/// The objects that are fit to use. One that is missing was reported, or is unknown to the model.
#[derive(Default)]
pub struct Operands {
    pub objects: SmallVec<[Arc<Object>; 4]>,
    pub waits: SmallVec<[Arc<Object>; 4]>,
}

impl Check<'_> {
    pub(crate) fn get<T: Typed>(&self, handle: Handle) -> Option<Ref<'_, T>> {
        let mut objects = self.operands.objects.iter();
        objects.find(|object| object.handle == handle)?.typed()
    }

    /// The object that the call is made on, such as its queue.
    #[inline]
    pub(crate) fn subject(&self) -> Option<&Arc<Object>> {
        let first = self.operands.objects.first()?;
        match self.id {
            _ if first.handle.0 == self.words[0] => Some(first),
            // These begin with a list of queues, which the second may leave to the buffer.
            CallId::clCreateCommandBufferKHR | CallId::clEnqueueCommandBufferKHR => {
                match first.kind() {
                    Kind::Queue => Some(first),
                    _ => first.owner.as_ref(),
                }
            }
            _ => None,
        }
    }

    pub(crate) fn context(&self) -> Option<Ref<'_, Context>> {
        let Operands { objects, waits } = &self.operands;
        objects.iter().chain(waits).find_map(Object::context)
    }

    pub(super) fn resolve_operands(&self) -> Operands {
        self.resolve_operands_from(0, Operands::default())
    }

    #[inline]
    pub(super) fn resolve_operands_from(&self, first: usize, mut operands: Operands) -> Operands {
        for (position, &(_, meaning)) in self.id.spec().params.iter().enumerate().skip(first) {
            match meaning {
                Meaning::Object(kind) => {
                    let operand = Operand::new(self.id, position, kind);
                    self.admit(&mut operands, operand, Handle(self.words[position]));
                }
                Meaning::Objects(kind) => self.admit_list(&mut operands, position, kind),
                Meaning::WaitList => self.admit_list(&mut operands, position, Kind::Event),
                _ => {}
            }
        }
        operands
    }

    /// For a call whose other operands are known.
    pub(super) fn resolve_wait_list(&mut self) {
        let mut operands = std::mem::take(&mut self.operands);
        if let Some(position) = self.id.spec().position(Meaning::WaitList) {
            self.admit_list(&mut operands, position, Kind::Event);
        }
        self.operands = operands;
    }

    fn admit_list(&self, operands: &mut Operands, position: usize, kind: Kind) {
        let (count, list) = (
            self.words[position - 1] as u32,
            Address(self.words[position]),
        );
        let agree = match kind {
            Kind::Event => self.require(wait_list::check(self.id, position, count, list)),
            _ => self.require(list_count::check_input(self.id, position, count, list)),
        };
        if !agree || count == 0 {
            return;
        }
        let operand = Operand::new(self.id, position, kind);
        if let Some(object) = self.model.objects.get(self.cache, Handle(list.0))
            && object.is_live()
        {
            return self.raise(BadPointer::HandleForAddress {
                name: operand.to_string(),
                object: object.named(),
            });
        }
        for index in 0..count {
            let Some(word) = self.host.element(list, index.into()) else {
                return self.raise(BadPointer::new(&operand.to_string(), list));
            };
            // What lies past a wrong element may be no part of the list at all.
            if !self.admit(operands, operand.element(index), Handle(word)) && self.found_fault() {
                return;
            }
        }
    }

    fn admit(&self, operands: &mut Operands, operand: Operand, handle: Handle) -> bool {
        let Some(object) = self.usable(operand, handle) else {
            return false;
        };
        let first = operands.objects.first().or(operands.waits.first());
        if let Some(first) = first {
            self.check_same_context(first, operand, &object);
        }
        match operand.meaning() {
            Meaning::WaitList => operands.waits.push(object),
            _ => operands.objects.push(object),
        }
        true
    }

    #[inline]
    fn usable(&self, operand: Operand, handle: Handle) -> Option<Arc<Object>> {
        match self.model.objects.get(self.cache, handle) {
            Some(object) if object.kind() == operand.kind && object.is_live() => Some(object),
            other => self.report_unusable(operand, handle, other),
        }
    }

    #[cold]
    fn report_unusable(
        &self,
        operand: Operand,
        handle: Handle,
        object: Option<Arc<Object>>,
    ) -> Option<Arc<Object>> {
        let releases = self.id.spec().effect == Effect::Releases;
        let blamed = self.refused_with(invalid_status(operand.kind))
            || (operand.kind == Kind::Event && self.refused_with(CL_INVALID_EVENT_WAIT_LIST));
        let borrowed = |it: &Object| it.kind() == operand.kind && it.is_borrowable();
        if !releases && !blamed && object.as_deref().is_some_and(borrowed) {
            return object;
        }
        // Loaders refuse a NULL handle safely where it comes first, and a few parameters allow one.
        let unharmed = !self.refused() && operand.is_first();
        let may_be_null = operand.index.is_none() && (unharmed || self.allows_null(operand));
        if (handle.is_null() && may_be_null && !blamed)
            || self.follow_leftover(Leftover::Handle(operand.kind, handle))
        {
            return None;
        }
        let sure = self.model.sees_all() || blamed;
        match object {
            _ if handle.is_null() => {
                let sure = self.refused() || operand.index.is_some();
                let (failures, null) =
                    (&self.model.failures, Leftover::Handle(operand.kind, handle));
                let failed = failures.past_failure(null);
                self.raise_unless_unsure(
                    sure,
                    NullHandle {
                        operand,
                        releases,
                        failed,
                    }
                    .into(),
                );
                if let Some(root) = self
                    .root()
                    .filter(|_| failed.is_some() && sure && !releases)
                {
                    failures.trace_to(null, root);
                }
            }
            Some(object) if object.kind() == operand.kind => {
                let fault = ReleasedObject::new(operand.to_string(), &object, releases);
                self.raise_unless_unsure(sure, fault.into());
                return object.is_held().then_some(object);
            }
            Some(object) if object.is_live() => {
                self.raise(WrongHandleKind {
                    operand,
                    given: object.named(),
                });
            }
            _ if sure => self.raise(UnknownHandle {
                operand,
                handle,
                points_to: self.object_behind(Address(handle.0)).map(|it| it.named()),
            }),
            _ => {}
        }
        None
    }

    pub(crate) fn raise_unless_unsure(&self, sure: bool, fault: Fault) {
        self.raise_as(
            if sure {
                fault.class()
            } else {
                FaultClass::Suspect
            },
            fault,
        );
    }

    /// The live object whose handle is stored at this address.
    pub(crate) fn object_behind(&self, address: Address) -> Option<Arc<Object>> {
        self.host.is_mapped(address).then_some(())?;
        let handle = Handle(self.host.word(address)?);
        let object = self.model.objects.get(self.cache, handle);
        object.filter(|object| object.is_live())
    }

    fn allows_null(&self, operand: Operand) -> bool {
        use CallId::*;
        match operand.kind {
            Kind::Platform => true,
            Kind::Device => matches!(
                self.id.core(),
                clGetKernelWorkGroupInfo | clGetKernelSubGroupInfo | clSharedMemAllocINTEL
            ),
            Kind::Queue => self.id.recorded().is_some(),
            _ => false,
        }
    }

    fn check_same_context(&self, first: &Arc<Object>, operand: Operand, object: &Arc<Object>) {
        let Some(context) = first.context() else {
            return;
        };
        let Some(device) = object.typed::<Device>() else {
            self.require(context_mismatch::check(first, object, || {
                operand.to_string()
            }));
            return;
        };
        // Drivers differ on whether a sub-device counts as its parent.
        let is_member = || {
            context
                .detail
                .devices
                .iter()
                .any(|it| it.handle == object.handle)
        };
        let all_whole = || context.detail.devices.iter().all(|it| it.owner.is_none());
        if object.owner.is_none()
            && !is_member()
            && (self.refused() || (all_whole() && self.model.sees_all()))
        {
            self.raise(DeviceNotInContext {
                operand,
                device: device.facts(self.host).name.clone(),
                is_sub_device: false,
                members: context
                    .devices(self.host)
                    .map(|it| it.name.clone())
                    .collect(),
                owner: context.named(),
            });
        }
    }
}
