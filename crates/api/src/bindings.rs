//! Typed calls to OpenCL, generated from the call table, for anything that can find a function.
//!
//! A typed call has its C function's name and parameters, except that:
//! - a list of handles and its length are one slice, and a text is a `&CStr`;
//! - the status, whether it is returned or goes to `errcode_ret`, becomes a `Result`;
//! - a query, or a call that fills a list, lacks its last three parameters and gives a [`Question`].

use crate::param::{self, Param};
use crate::status::{CL_INVALID_OPERATION, CL_SUCCESS};
use crate::{Address, CallId, Effect, Handle, Status, Words};
use std::ffi::CStr;
use std::fmt;

/// More than any real answer holds. They keep a broken driver's count from exhausting memory.
const MOST_BYTES: u64 = 1 << 26;
const MOST_ENTRIES: u64 = 4096;

/// A call that did not succeed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallError {
    pub call: CallId,
    /// `CL_SUCCESS` where a call has returned NULL and given no reason.
    pub status: Status,
    /// The function is not there at all, and `status` is only a stand-in.
    pub is_absent: bool,
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.is_absent {
            true => write!(f, "{} is not implemented", self.call),
            false => write!(f, "{} answered {}", self.call, self.status),
        }
    }
}

impl std::error::Error for CallError {}

/// Calls the C function at `address` with these words, and returns its result register.
///
/// # Safety
/// The function must take these arguments, or only the first of them.
#[inline(always)]
pub unsafe fn call_function(address: usize, words: &[u64]) -> u64 {
    type W = u64;
    type Short = unsafe extern "C-unwind" fn(W, W, W, W, W, W) -> W;
    type Medium = unsafe extern "C-unwind" fn(W, W, W, W, W, W, W, W, W) -> W;
    type Long = unsafe extern "C-unwind" fn(W, W, W, W, W, W, W, W, W, W, W, W, W, W, W, W) -> W;
    let w = |index: usize| words.get(index).copied().unwrap_or(0);
    macro_rules! call {
        ($type:ty: $($index:literal)*) => { std::mem::transmute::<usize, $type>(address)($(w($index)),*) };
    }
    // SAFETY: in the 64-bit calling conventions of Linux and Windows each argument takes a word, a
    // function ignores those beyond its own, and the caller removes them.
    unsafe {
        match words.len() {
            ..=6 => call!(Short: 0 1 2 3 4 5),
            // Launches and transfers.
            9 => call!(Medium: 0 1 2 3 4 5 6 7 8),
            _ => call!(Long: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15),
        }
    }
}

/// The length and the array of a list, as calls take them.
pub fn counted<T>(list: &[T]) -> [u64; 2] {
    match list {
        [] => [0, 0],
        _ => [list.len() as u64, Address::of(list).0],
    }
}

/// Goes through a row of the table, gathering the method's parameters and the words that they become.
macro_rules! method {
    ($name:ident $effect:ident [$($params:tt)*] [$($words:tt)*] $(errcode_ret: StatusOut,)?) => {
        unsafe fn $name(&self, $($params)*) -> Result<method!(@type $effect), CallError> {
            // SAFETY: the caller vouches for the arguments.
            unsafe { self.invoke(CallId::$name, &[$($words)*]) }.map(method!(@value $effect))
        }
    };
    ($name:ident Answers $params:tt $words:tt $a:ident: Size, $b:ident: Pointer, $c:ident: Pointer,) => {
        method!(@question $name $params $words);
    };
    ($name:ident Status $params:tt $words:tt $a:ident: Uint, $b:ident: Pointer, $c:ident: CountOut,) => {
        method!(@question $name $params $words);
    };
    ($name:ident $effect:ident [$($params:tt)*] [$($words:tt)*] $param:ident: Text, $($rest:tt)*) => {
        method!($name $effect [$($params)* $param: &CStr,] [$($words)* Address::of($param).0,] $($rest)*);
    };
    ($name:ident $effect:ident $params:tt $words:tt $count:ident: WaitCount, $list:ident: WaitList, $($rest:tt)*) => {
        method!(@list $name $effect $params $words $list $($rest)*);
    };
    ($name:ident $effect:ident $params:tt $words:tt $count:ident: Uint, $list:ident: DeviceList, $($rest:tt)*) => {
        method!(@list $name $effect $params $words $list $($rest)*);
    };
    ($name:ident $effect:ident $params:tt $words:tt $count:ident: Uint, $list:ident: MemList, $($rest:tt)*) => {
        method!(@list $name $effect $params $words $list $($rest)*);
    };
    ($name:ident $effect:ident $params:tt $words:tt $count:ident: Uint, $list:ident: ProgramList, $($rest:tt)*) => {
        method!(@list $name $effect $params $words $list $($rest)*);
    };
    ($name:ident $effect:ident $params:tt $words:tt $count:ident: Uint, $list:ident: QueueList, $($rest:tt)*) => {
        method!(@list $name $effect $params $words $list $($rest)*);
    };
    ($name:ident $effect:ident [$($params:tt)*] [$($words:tt)*] $param:ident: $type:ident, $($rest:tt)*) => {
        method!($name $effect [$($params)* $param: <param::$type as Param>::Value,]
            [$($words)* param::$type::encode($param),] $($rest)*);
    };
    (@list $name:ident $effect:ident [$($params:tt)*] [$($words:tt)*] $list:ident $($rest:tt)*) => {
        method!($name $effect [$($params)* $list: &[Handle],]
            [$($words)* counted($list)[0], counted($list)[1],] $($rest)*);
    };
    (@question $name:ident [$($params:tt)*] [$($words:tt)*]) => {
        unsafe fn $name(&self, $($params)*) -> Question<'_, Self> {
            // SAFETY: the caller vouches for the arguments.
            unsafe { self.question(CallId::$name, &[$($words)*]) }
        }
    };
    (@type Creates) => { Handle };
    (@type Pointer) => { Address };
    (@type $effect:ident) => { () };
    (@value Creates) => { Handle };
    (@value Pointer) => { Address };
    (@value $effect:ident) => { drop };
}

macro_rules! methods {
    ($($origin:literal $name:ident $(@$slot:literal)? ($($param:ident: $type:ident),*)
        -> $effect:ident $(($kind:ident))?;)*) => {
        $(method!($name $effect [] [] $($param: $type,)*);)*
    };
}

/// A way to OpenCL's functions: a loader's exports, a dispatch table, or a route of the probe's.
///
/// The arguments of each unsafe method must be fit for its call, as they must be in C.
#[allow(non_snake_case, clippy::missing_safety_doc, clippy::too_many_arguments)]
pub trait Functions: Sized {
    /// The address of this call's function, if there is one.
    fn find(&self, call: CallId) -> Option<usize>;

    /// Every call passes through here. `words` has one word for each parameter.
    #[inline(always)]
    unsafe fn enter(&self, function: usize, words: &[u64]) -> u64 {
        // SAFETY: the caller vouches for both.
        unsafe { call_function(function, words) }
    }

    /// For a call that is chosen at run time. Missing arguments at the end are 0, and `errcode_ret`
    /// is supplied unless it is given. The value means something only if it is an object or a pointer.
    #[inline]
    unsafe fn invoke(&self, call: CallId, arguments: &[u64]) -> Result<u64, CallError> {
        let error = |status, is_absent| CallError {
            call,
            status,
            is_absent,
        };
        let function = self.find(call).ok_or(error(CL_INVALID_OPERATION, true))?;
        let (spec, mut words, mut status) = (call.spec(), Words::default(), CL_SUCCESS);
        words[..arguments.len()].copy_from_slice(arguments);
        if spec.has_status_out() && words[spec.params.len() - 1] == 0 {
            words[spec.params.len() - 1] = Address::of_mut(&mut status.0).0;
        }
        // SAFETY: the function is this call's, and the caller vouches for the arguments.
        let returned = unsafe { self.enter(function, &words[..spec.params.len()]) };
        match spec.effect {
            Effect::Creates(_) | Effect::Pointer if returned == 0 => {
                return Err(error(status, false));
            }
            Effect::Creates(_) | Effect::Pointer | Effect::Nothing => {}
            _ => status = Status(returned as i32),
        }
        match status {
            CL_SUCCESS => Ok(returned),
            _ => Err(error(status, false)),
        }
    }

    /// For a call that is chosen at run time. `leading` are its arguments but the last three.
    #[inline]
    unsafe fn question(&self, call: CallId, leading: &[u64]) -> Question<'_, Self> {
        let mut words = Words::default();
        words[..leading.len()].copy_from_slice(leading);
        Question {
            functions: self,
            call,
            words,
            room_at: leading.len(),
        }
    }

    crate::with_calls!(methods);
}

/// A call that ends with the room for an answer, the answer's place, and where its size goes. Each
/// method makes the call. Sizes count bytes for a query, and 8-byte entries for a list.
#[must_use]
pub struct Question<'a, F> {
    functions: &'a F,
    call: CallId,
    words: Words,
    room_at: usize,
}

impl<F: Functions> Question<'_, F> {
    /// The bytes in a unit of size, and the most units that are believed.
    #[inline]
    fn unit(&self) -> (u64, u64) {
        match self.call.spec().effect {
            Effect::Answers => (1, MOST_BYTES),
            _ => (8, MOST_ENTRIES),
        }
    }

    #[inline]
    fn ask(&self, ending: [u64; 3]) -> Result<(), CallError> {
        let mut words = self.words;
        words[self.room_at..][..3].copy_from_slice(&ending);
        // SAFETY: whoever made the question vouched for the leading arguments, and each caller here
        // passes as much room as it states.
        unsafe { self.functions.invoke(self.call, &words) }.map(drop)
    }

    pub fn size(&self) -> Result<u64, CallError> {
        let mut size = 0u64;
        self.ask([0, 0, Address::of_mut(&mut size).0])?;
        Ok(size)
    }

    /// Has the driver write its answer into `room`, which holds integers.
    #[inline]
    pub fn fill<T: Copy + Into<i128>>(&self, room: &mut [T]) -> Result<(), CallError> {
        let size = size_of_val(room) as u64 / self.unit().0;
        self.ask([size, Address::of_mut(room).0, 0])
    }

    /// An answer that fits a `T`, in one call.
    #[inline]
    pub fn number<T: Copy + Default + Into<i128>>(&self) -> Result<T, CallError> {
        let mut answer = [T::default()];
        self.fill(&mut answer).map(|()| answer[0])
    }

    /// Asks for the size of the answer, and then for the answer.
    pub fn bytes(&self) -> Result<Vec<u8>, CallError> {
        let (unit, most) = self.unit();
        let (room, mut size) = (self.size()?.min(most), 0u64);
        let mut bytes = vec![0u8; (room * unit) as usize];
        if room > 0 {
            let place = Address::of_mut(&mut bytes[..]);
            self.ask([room, place.0, Address::of_mut(&mut size).0])?;
        }
        Ok(bytes)
    }

    pub fn words(&self) -> Result<Vec<u64>, CallError> {
        let bytes = self.bytes()?;
        let (words, _) = bytes.as_chunks();
        Ok(words.iter().copied().map(u64::from_ne_bytes).collect())
    }

    /// Without any that is NULL.
    pub fn handles(&self) -> Result<Vec<Handle>, CallError> {
        let handles = self.words()?.into_iter().map(Handle);
        Ok(handles.filter(|it| !it.is_null()).collect())
    }

    /// Up to the first zero.
    pub fn text_bytes(&self) -> Result<Vec<u8>, CallError> {
        let mut text = self.bytes()?;
        text.truncate(text.iter().position(|it| *it == 0).unwrap_or(text.len()));
        Ok(text)
    }

    pub fn text(&self) -> Result<String, CallError> {
        Ok(String::from_utf8_lossy(&self.text_bytes()?).into_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::status::CL_INVALID_BUFFER_SIZE;

    struct Fake;

    extern "C" fn create_buffer(_: u64, _: u64, size: u64, _: u64, status: &mut i32) -> u64 {
        *status = if size == 0 {
            CL_INVALID_BUFFER_SIZE.0
        } else {
            0
        };
        size
    }

    /// It claims more platforms than there can be, and names one.
    extern "C" fn platforms(_: u32, first: Option<&mut u64>, count: &mut u32) -> i32 {
        *count = u32::MAX;
        first.into_iter().for_each(|it| *it = 7);
        0
    }

    extern "C" fn wait(count: u32, events: Option<&i32>) -> i32 {
        events.map_or(0, |first| -first * count as i32)
    }

    impl Functions for Fake {
        fn find(&self, call: CallId) -> Option<usize> {
            Some(match call {
                CallId::clCreateBuffer => create_buffer as *const (),
                CallId::clGetPlatformIDs => platforms as *const (),
                CallId::clWaitForEvents => wait as *const (),
                _ => return None,
            } as usize)
        }
    }

    #[test]
    fn a_status_becomes_a_result_wherever_the_call_puts_it() {
        // SAFETY: the fakes read only what they are given.
        unsafe {
            let create = |size| Fake.clCreateBuffer(Handle(1), 0, size, Address::NULL);
            assert_eq!(create(5), Ok(Handle(5)));
            assert_eq!(create(0).unwrap_err().status, CL_INVALID_BUFFER_SIZE);
            assert_eq!(Fake.clWaitForEvents(&[]), Ok(()));
            let refused = Fake.clWaitForEvents(&[Handle(3), Handle(4)]);
            assert_eq!(refused.unwrap_err().status, Status(-6));
            let absent = Fake.clFinish(Handle(1)).unwrap_err();
            assert_eq!(absent.to_string(), "clFinish is not implemented");
        }
    }

    #[test]
    fn an_absurd_count_is_not_believed() {
        // SAFETY: as above.
        let platforms = unsafe { Fake.clGetPlatformIDs() };
        assert_eq!(platforms.handles(), Ok(vec![Handle(7)]));
    }
}
