//! Tells quickly what sort of value a kernel argument is given.

use super::{Absent, Lookups, Table};
use crate::state::kernel_facts::Shape;
use crate::state::objects::{Kernel, Object, Ref};
use crate::state::setting::Setting;
use clwhy_api::{Address, Handle, args};
use std::sync::Arc;

pub struct Classified {
    pub shape: Shape,
    pub setting: Setting,
    /// NULL unless it is an object.
    pub context: Handle,
}

impl Classified {
    /// Whether such a value has been found to be in order for this argument before.
    #[inline(always)]
    pub fn is_vetted(&self, kernel: Ref<Kernel>, index: u32) -> bool {
        kernel.facts.is_vetted(index, self.shape)
            && (self.context.is_null() || self.context == kernel.object.context_handle)
    }
}

impl Table {
    /// Hands the argument on, or returns the default if it needs a closer look. Each sort has a call
    /// of its own, so that `then` is compiled for that sort.
    #[inline(always)]
    pub(crate) fn classify<R: Default>(
        &self,
        cache: &Lookups,
        may_search: bool,
        read: impl Fn(Address, &mut [u8]) -> bool,
        call: args::clSetKernelArg,
        then: impl Fn(Classified) -> R,
    ) -> R {
        let size = call.arg_size;
        let plain = |shape, setting| Classified {
            shape,
            setting,
            context: Handle::NULL,
        };
        let value = |setting| plain(Shape::bytes(size), setting);
        match size {
            _ if (size as i64) < 0 => return R::default(),
            _ if call.arg_value.is_null() => {
                return then(plain(Shape::null(size), Setting::Null { size }));
            }
            8 => {}
            4 => {
                let mut bits = [0; 4];
                if !read(call.arg_value, &mut bits) {
                    return R::default();
                }
                let bits = u32::from_ne_bytes(bits).into();
                return then(value(Setting::Bits { bits, size: 4 }));
            }
            _ => {
                if !read(call.arg_value, &mut [0]) {
                    return R::default();
                }
                return then(value(Setting::Value));
            }
        }
        let mut word = [0; 8];
        if !read(call.arg_value, &mut word) {
            return R::default();
        }
        let handle = Handle(u64::from_ne_bytes(word));
        if handle.is_null() {
            return then(plain(Shape::ZERO_WORD, Setting::word(0)));
        }
        let describe = |found: Result<&Arc<Object>, Absent>| {
            let object = found?;
            object.note_use_as_argument();
            Ok((object.shape, object.serial, object.context_handle))
        };
        match self.with_cached(cache, handle, may_search, describe) {
            Ok((Some(shape), serial, context)) => then(Classified {
                shape,
                setting: Setting::Object { handle, serial },
                context,
            }),
            Err(Absent::Unknown) => then(value(Setting::word(handle.0))),
            Ok((None, ..)) | Err(Absent::Released) => R::default(),
        }
    }
}
