//! What a call's handles stand for, and what the call does to the objects and to memory.

use super::programs;
use crate::objects::{self, CallLine, Detail, Memory, Named, Object, Objects, Processor, Queue};
use crate::observer::Call;
use crate::plan::{AnswerWords, IMAGE_PARENT};
use clwhy_api::constants::CL_MAP_READ;
use clwhy_api::param::Meaning;
use clwhy_api::{Answer, CallId, Effect, Kind};
use clwhy_channel::trace::pointee::Shape;
use clwhy_channel::trace::record::Fact;
use std::cell::Cell;
use std::rc::Rc;

/// No allocation is larger, whatever a driver has accepted, and sums of these do not overflow.
const LARGEST_ALLOCATION: u64 = 1 << 48;

/// At the call's start, since another thread may be given a released handle before it returns.
pub fn name_arguments(objects: &Objects, call: &mut Call) {
    let mut used = std::mem::take(&mut call.rows.used);
    let params = call.id.spec().params.iter().zip(&call.plan().pointees);
    for (position, (&(name, meaning), pointee)) in params.enumerate() {
        let word = call.rows.given[position];
        let words = || call.given_item(position).map_or(&[][..], |it| it.words);
        let handle = |word: &u64| objects.find(*word);
        match (meaning, pointee.map(|it| it.shape)) {
            _ if word == 0 => {}
            (Meaning::Object(_), _) => used.extend(handle(&word)),
            (Meaning::Pointer, None) if name == "mapped_ptr" || name.starts_with("word_") => {
                used.extend(handle(&word));
            }
            (Meaning::Pointer, None) => used.extend(objects.find_allocation(word)),
            (_, Some(Shape::Pointers)) => {
                used.extend(words().iter().filter_map(|it| objects.find_allocation(*it)));
            }
            (_, Some(Shape::Handles(_) | Shape::Properties | Shape::Argument)) => {
                used.extend(words().iter().filter_map(handle));
            }
            (_, Some(Shape::ImageDescription)) => {
                used.extend(words().get(IMAGE_PARENT).and_then(handle));
            }
            _ => {}
        }
    }
    call.rows.used = used;
}

pub struct CallEffects<'a> {
    pub objects: &'a mut Objects,
    /// On the objects that the call has created.
    pub facts: Vec<Fact>,
    /// Hears of memory that is created or freed, and where it was created.
    pub account: &'a mut dyn FnMut(&Rc<CallLine>, i64),
}

impl CallEffects<'_> {
    pub fn of_returned(&mut self, call: &mut Call) {
        let mut made = std::mem::take(&mut call.rows.made);
        let (effect, result) = (call.id.spec().effect, call.result());
        // A link that fails may still return a program, for its log.
        if let (Effect::Creates(kind), 1..) = (effect, result) {
            made.push(self.create(call, kind, result));
        }
        if call.has_succeeded() {
            self.adopt_arguments(call);
            self.name_results(call, &mut made);
            match (effect, call.rows.used.first()) {
                (Effect::Retains, Some(it)) => retain(&it.object),
                (Effect::Releases, Some(it)) => self.release(&it.object),
                (Effect::Pointer, _) => made.extend(self.allocate_or_map(call, result)),
                _ => self.free_or_unmap(call),
            }
        }
        call.rows.made = made;
        if call.has_succeeded() {
            super::arguments::follow(call);
            programs::follow(call, &self.facts);
        }
    }

    /// Objects from before a fork, or from an extension that clwhy does not know.
    fn adopt_arguments(&mut self, call: &mut Call) {
        for (position, (_, meaning)) in call.id.spec().params.iter().enumerate() {
            let word = call.rows.given[position];
            if let (Meaning::Object(kind), 1.., None) = (meaning, word, call.used(word)) {
                call.rows.used.push(self.objects.find_or_add(word, *kind));
            }
        }
    }

    fn name_results(&mut self, call: &Call, made: &mut Vec<Named>) {
        let results = call.plan().pointees.iter().flatten();
        for pointee in results.filter(|it| it.is_result) {
            let item = call.returned_item(pointee.position);
            let words = item.iter().flat_map(|it| it.words).filter(|it| **it != 0);
            let lists_what_exists =
                matches!(call.id, CallId::clGetPlatformIDs | CallId::clGetDeviceIDs);
            for &word in words {
                made.extend(match pointee.shape {
                    Shape::Handles(kind) if lists_what_exists => {
                        Some(self.objects.find_or_add(word, kind))
                    }
                    Shape::Handle(kind) | Shape::Handles(kind) => {
                        Some(self.create(call, kind, word))
                    }
                    Shape::Answer => self.name_in_answer(call, word),
                    _ => break,
                });
            }
        }
    }

    fn name_in_answer(&mut self, call: &Call, word: u64) -> Option<Named> {
        let query = call.query()?;
        let mut named = match (query.answer, AnswerWords::of(query)) {
            (Answer::Object(kind), _) | (_, AnswerWords::Handles(kind)) => {
                self.objects.find_or_add(word, kind)
            }
            (Answer::Words, _) => self.objects.find(word)?,
            (Answer::Pointer, _) => self.objects.find_allocation(word)?,
            _ => return None,
        };
        named.was_released = false;
        Some(named)
    }

    fn create(&mut self, call: &Call, kind: Kind, handle: u64) -> Named {
        let is_about_it = |fact: &Fact| match fact {
            Fact::Kernel { handle: other, .. } => *other == handle,
            _ => true,
        };
        let fact = self.facts.iter().position(is_about_it);
        let mut noun = objects::noun(kind);
        let detail = match (kind, fact.map(|it| self.facts.swap_remove(it))) {
            (Kind::Mem, Some(Fact::Image { bytes, pixel_size })) => {
                noun = "image";
                Detail::Memory(self.memory(call, bytes, Some(pixel_size)))
            }
            (Kind::Mem, _) if call.id == CallId::clCreatePipe => {
                noun = "pipe";
                let bytes = call.words()[2..4].iter().map(|it| u64::from(*it as u32));
                Detail::Memory(self.memory(call, bytes.product(), None))
            }
            (Kind::Mem, _) => {
                Detail::Memory(self.memory(call, call.word("size").unwrap_or(0), None))
            }
            (
                _,
                Some(Fact::Kernel {
                    name, parameters, ..
                }),
            ) => Detail::Kernel {
                readable_name: clwhy_report::kernel_name::readable(&name).into_owned(),
                name,
                parameters,
                arguments: Default::default(),
                program: call
                    .rows
                    .used
                    .first()
                    .and_then(|it| it.object.program_object().cloned()),
            },
            (
                _,
                Some(Fact::Queue {
                    device,
                    device_name,
                    in_order,
                }),
            ) => Detail::Queue(Queue {
                device,
                device_name,
                processor: self.facts.iter().find_map(|it| match *it {
                    Fact::Device {
                        is_cpu,
                        compute_units,
                    } => Some(Processor {
                        is_cpu,
                        compute_units,
                    }),
                    _ => None,
                }),
                in_order,
                lanes: Default::default(),
            }),
            (Kind::Context, _) => Detail::Context(programs::devices(call)),
            (Kind::Program, _) => Detail::Program(programs::created(call)),
            (Kind::Platform | Kind::Device, _) => Detail::Lasting,
            _ => Detail::Plain,
        };
        self.objects.add(handle, noun, detail)
    }

    fn memory(&mut self, call: &Call, bytes: u64, pixel_size: Option<u64>) -> Memory {
        let mut arguments = call.rows.used.iter();
        let root = arguments.find_map(|it| {
            let root = it.object.as_memory()?.root.as_ref();
            Some(root.unwrap_or(&it.object).clone())
        });
        let held = root.as_ref().and_then(|it| it.as_memory());
        let root = held.is_some_and(hold).then_some(root).flatten();
        let is_borrowed = root.is_some() || call.id.name().starts_with("clCreateFrom");
        let bytes = match is_borrowed {
            true => 0,
            false => bytes.min(LARGEST_ALLOCATION),
        };
        (self.account)(&call.place, bytes as i64);
        Memory {
            bytes,
            pixel_size,
            flags: call.word("flags").unwrap_or(0),
            place: call.place.clone(),
            root,
            holders: Cell::new(1),
        }
    }

    fn allocate_or_map(&mut self, call: &Call, pointer: u64) -> Option<Named> {
        if let Some(flags) = call.word("map_flags") {
            // A driver may return one pointer for several mappings.
            let is_open =
                |it: &Named| !it.was_released && matches!(it.object.detail, Detail::Mapping { .. });
            let open = self.objects.find(pointer).filter(is_open);
            let written = super::commands::bytes_of(call).filter(|_| flags != CL_MAP_READ);
            let new = || (self.objects).add(pointer, "mapping", Detail::Mapping { written });
            return Some(open.inspect(|it| retain(&it.object)).unwrap_or_else(new));
        }
        let memory = self.memory(call, call.word("size")?, None);
        let noun = match call.id {
            CallId::clSVMAlloc => "svm",
            _ => "usm",
        };
        Some(self.objects.add_allocation(pointer, noun, memory))
    }

    fn free_or_unmap(&mut self, call: &Call) {
        use CallId::*;
        match call.id.core() {
            clSVMFree | clMemBlockingFreeINTEL | clEnqueueSVMFree => {
                let is_start = |it: &&Named| it.object.as_memory().is_some() && it.offset == 0;
                for freed in call.rows.used.iter().filter(is_start) {
                    self.objects.remove_allocation(freed);
                    self.release(&freed.object);
                }
            }
            clEnqueueUnmapMemObject => {
                let mapping = call.used(call.words()[2]).map(|it| &it.object);
                let is_mapping = |it: &&Rc<Object>| matches!(it.detail, Detail::Mapping { .. });
                mapping.filter(is_mapping).inspect(|it| self.release(it));
            }
            _ => {}
        }
    }

    fn release(&mut self, object: &Object) {
        let Some(left) = object.references.get().checked_sub(1) else {
            return;
        };
        if !matches!(object.detail, Detail::Lasting) {
            object.references.set(left);
        }
        let mut next = object.as_memory().filter(|_| left == 0);
        while let Some(memory) = next.take() {
            let holders = memory.holders.get();
            memory.holders.set(holders.saturating_sub(1));
            if holders == 1 {
                (self.account)(&memory.place, -(memory.bytes as i64));
                next = memory.root.as_ref().and_then(|it| it.as_memory());
            }
        }
    }
}

fn retain(object: &Object) {
    if object.references.replace(object.references.get() + 1) == 0 {
        object.as_memory().map(hold);
    }
}

/// False if it has been freed.
fn hold(memory: &Memory) -> bool {
    let holders = memory.holders.get();
    memory.holders.set(holders + u64::from(holders > 0));
    holders > 0
}
