//! The Python line behind a call, from the interpreter's public C API (Python 3.9 and later).

use crate::os;
use clwhy_channel::ScriptFrame;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::OnceLock;

const MOST_FRAMES: usize = 16;

type PyObject = *mut c_void;

macro_rules! api {
    ($($field:ident = $($name:literal)|+: fn($($param:ty),*) $(-> $result:ty)?;)*) => {
        struct Api {
            $($field: unsafe extern "C" fn($($param),*) $(-> $result)?,)*
        }

        impl Api {
            fn find() -> Option<Self> {
                Some(Self {
                    $($field: {
                        let found = [$($name),+].into_iter().map(os::global_symbol).find(|it| *it != 0)?;
                        // SAFETY: the interpreter's function of this name has this type.
                        unsafe { std::mem::transmute::<usize, unsafe extern "C" fn($($param),*) $(-> $result)?>(found) }
                    },)*
                })
            }
        }
    };
}

api! {
    is_initialized = c"Py_IsInitialized": fn() -> c_int;
    is_finalizing = c"Py_IsFinalizing" | c"_Py_IsFinalizing": fn() -> c_int;
    own_state = c"PyGILState_GetThisThreadState": fn() -> PyObject;
    running_state = c"PyThreadState_GetUnchecked" | c"_PyThreadState_UncheckedGet": fn() -> PyObject;
    first_state = c"PyInterpreterState_ThreadHead": fn(PyObject) -> PyObject;
    next_state = c"PyThreadState_Next": fn(PyObject) -> PyObject;
    interpreter = c"PyThreadState_GetInterpreter": fn(PyObject) -> PyObject;
    take_lock = c"PyGILState_Ensure": fn() -> c_int;
    return_lock = c"PyGILState_Release": fn(c_int);
    fetch_error = c"PyErr_Fetch": fn(*mut PyObject, *mut PyObject, *mut PyObject);
    restore_error = c"PyErr_Restore": fn(PyObject, PyObject, PyObject);
    top_frame = c"PyThreadState_GetFrame": fn(PyObject) -> PyObject;
    calling_frame = c"PyFrame_GetBack": fn(PyObject) -> PyObject;
    code = c"PyFrame_GetCode": fn(PyObject) -> PyObject;
    // A line takes long to find, so the instruction stands for it where the interpreter tells that.
    step = c"PyFrame_GetLasti" | c"PyFrame_GetLineNumber": fn(PyObject) -> c_int;
    line = c"PyFrame_GetLineNumber": fn(PyObject) -> c_int;
    attribute = c"PyObject_GetAttrString": fn(PyObject, *const c_char) -> PyObject;
    utf8 = c"PyUnicode_AsUTF8": fn(PyObject) -> *const c_char;
    keep = c"Py_IncRef": fn(PyObject);
    drop = c"Py_DecRef": fn(PyObject);
}

/// A code object, and a line or an instruction in it.
pub type CodePosition = [u64; 2];

/// This thread's hold on the interpreter.
pub struct Python {
    api: &'static Api,
    state: PyObject,
    /// What `PyGILState_Ensure` returned, if the lock was taken here.
    taken: Option<c_int>,
    /// An exception that is on its way up while a destructor makes the call.
    error: [PyObject; 3],
}

static API: OnceLock<Option<Api>> = OnceLock::new();

impl Python {
    #[inline(always)]
    pub fn may_exist() -> bool {
        !matches!(API.get(), Some(None))
    }

    #[inline]
    fn own_state() -> Option<(&'static Api, PyObject)> {
        let api = API.get_or_init(Api::find).as_ref()?;
        // SAFETY: these functions need no lock.
        unsafe {
            if (api.is_initialized)() == 0 || (api.is_finalizing)() != 0 {
                return None;
            }
            Some((api, (api.own_state)())).filter(|(_, state)| !state.is_null())
        }
    }

    /// Whether the interpreter has no other thread, which could hold its lock and wait for this one.
    pub fn is_alone() -> bool {
        // SAFETY: each reads one field of this thread's own state or of its interpreter.
        Self::own_state().is_some_and(|(api, state)| unsafe {
            // Otherwise this thread may be holding the lock for another interpreter.
            (api.running_state)().is_null()
                && (api.first_state)((api.interpreter)(state)) == state
                && (api.next_state)(state).is_null()
        })
    }

    /// This thread's frames as `faulthandler` reads them, without the interpreter's lock. They hold
    /// still while the thread is here. Only some releases export the function.
    #[cold]
    pub fn traceback() -> Option<Vec<ScriptFrame>> {
        static DUMP: OnceLock<usize> = OnceLock::new();
        let (_, state) = Self::own_state()?;
        let dump = DUMP.get_or_init(|| os::global_symbol(c"_Py_DumpTraceback"));
        let dump = Some(*dump).filter(|it| *it != 0)?;
        type Dump = unsafe extern "C" fn(c_int, PyObject);
        // SAFETY: the function has this type, takes no lock, and only reads this thread's state.
        let write = |file| unsafe { std::mem::transmute::<usize, Dump>(dump)(file, state) };
        let text = os::output_of(write)?;
        let frames = text.lines().filter_map(frame_in);
        Some(frames.take(MOST_FRAMES).collect())
    }

    /// None outside a Python thread. Waiting for the interpreter's lock could deadlock with locks
    /// that the caller holds, so `may_wait` decides whether that is safe.
    #[inline]
    pub fn enter(may_wait: impl FnOnce() -> bool) -> Option<Self> {
        let (api, state) = Self::own_state()?;
        // SAFETY: the first function needs no lock, and the last is called with it.
        unsafe {
            let taken = match (api.running_state)() == state {
                true => None,
                false => Some(may_wait().then(|| (api.take_lock)())?),
            };
            let [mut kind, mut value, mut traceback] = [null_mut(); 3];
            (api.fetch_error)(&raw mut kind, &raw mut value, &raw mut traceback);
            Some(Self {
                api,
                state,
                taken,
                error: [kind, value, traceback],
            })
        }
    }

    /// Tells stacks apart as [`Self::lines`] does, or more finely, and takes less time.
    pub fn steps(&self, visit: impl FnMut(CodePosition)) {
        self.walk(self.api.step, visit);
    }

    /// Innermost first.
    pub fn lines(&self) -> Vec<CodePosition> {
        let mut lines = Vec::new();
        self.walk(self.api.line, |it| lines.push(it));
        lines
    }

    fn walk(
        &self,
        place: unsafe extern "C" fn(PyObject) -> c_int,
        mut visit: impl FnMut(CodePosition),
    ) {
        let api = self.api;
        // SAFETY: the lock is held, and each new reference is dropped once. A running frame keeps
        // its code alive.
        unsafe {
            let mut frame = (api.top_frame)(self.state);
            for _ in 0..MOST_FRAMES {
                if frame.is_null() {
                    break;
                }
                let code = (api.code)(frame);
                visit([code as u64, place(frame).max(0) as u64]);
                (api.drop)(code);
                let caller = (api.calling_frame)(frame);
                (api.drop)(std::mem::replace(&mut frame, caller));
            }
            (api.drop)(frame);
        }
    }

    /// The code objects are kept for ever, so that their addresses go on naming them.
    pub fn describe(&self, lines: &[CodePosition]) -> Vec<ScriptFrame> {
        let frame = |&[code, line]: &CodePosition| {
            // SAFETY: the lock is held, and the code is running.
            unsafe { (self.api.keep)(code as PyObject) };
            let text = |name| self.text_of(code as PyObject, name);
            ScriptFrame {
                function: text(c"co_name"),
                file: text(c"co_filename"),
                line: line as u32,
            }
        };
        lines.iter().map(frame).collect()
    }

    fn text_of(&self, code: PyObject, name: &CStr) -> String {
        // SAFETY: the lock is held, each result is checked, and the text is copied before its
        // object is dropped.
        unsafe {
            let value = (self.api.attribute)(code, name.as_ptr());
            let text = (!value.is_null()).then(|| (self.api.utf8)(value));
            let text = text.filter(|it| !it.is_null()).map(|it| CStr::from_ptr(it));
            let text = text.map(|it| it.to_string_lossy().into_owned());
            (self.api.drop)(value);
            text.unwrap_or_default()
        }
    }
}

/// Reads `  File "app.py", line 3 in main`.
fn frame_in(line: &str) -> Option<ScriptFrame> {
    let (file, rest) = line.strip_prefix("  File \"")?.rsplit_once("\", line ")?;
    let (line, function) = rest.split_once(" in ")?;
    Some(ScriptFrame {
        function: unescaped(function),
        file: unescaped(file),
        line: line.parse().ok()?,
    })
}

/// A traceback spells all but ASCII as `\xe9`, `\u20ac` or `\U0001f600`.
fn unescaped(text: &str) -> String {
    let mut pieces = text.split('\\');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let escapes = [('x', 2), ('u', 4), ('U', 8)];
        let decoded = escapes.into_iter().find_map(|(letter, length)| {
            let (digits, rest) = piece.strip_prefix(letter)?.split_at_checked(length)?;
            Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, rest))
        });
        let (first, rest) = decoded.unwrap_or(('\\', piece));
        plain.push(first);
        plain.push_str(rest);
    }
    plain
}

impl Drop for Python {
    fn drop(&mut self) {
        let [kind, value, traceback] = self.error;
        // SAFETY: this undoes `enter`, and clears any error of the probe's own making.
        unsafe {
            (self.api.restore_error)(kind, value, traceback);
            if let Some(taken) = self.taken {
                (self.api.return_lock)(taken);
            }
        }
    }
}
