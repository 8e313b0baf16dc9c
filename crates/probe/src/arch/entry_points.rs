//! The functions that lead into a processor's entry routine.

/// Makes the routine, the exports of route 0, and `stub(route, call)`, the address of a function
/// that makes that call along that route.
///
/// - `hooks` has a function for each call. It takes the caller, the call and the thread's state.
/// - `low_on_stack` holds the one that is taken instead where the stack may be short of room.
/// - `active` is the offset of a word in the thread's state. While that is the complement of a call's
///   number, the same call goes straight on to its function in `targets`, by route and call.
macro_rules! call_entry {
    (hooks: $hooks:path, low_on_stack: $low_on_stack:path, active: $active:expr, targets: $targets:path,
        routes: $routes:expr $(,)?) => {
        $crate::arch::entry_routines!($hooks, $low_on_stack, $active, $targets);

        pub fn stub(route: usize, call: clwhy_api::CallId) -> usize {
            const CALLS: usize = clwhy_api::CallId::ALL.len();
            $crate::arch::numbered_stub!($routes, CALLS, enter_route, route * CALLS + call as usize)
        }

        // A Windows program's imports name their library, so an export would take none of them.
        #[cfg(unix)]
        use $crate::arch::export_calls;
        #[cfg(unix)]
        clwhy_api::with_calls!(export_calls);
    };
}
pub(crate) use call_entry;

/// Exports each call that a loader exports.
#[cfg(unix)]
macro_rules! export_calls {
    ($($origin:literal $name:ident $(@$slot:literal)? ($($params:tt)*) -> $effect:ident $(($kind:ident))?;)*) => {
        $(export_calls!(@one $name $($slot)?);)*
    };
    (@one $name:ident) => {};
    (@one $name:ident $slot:literal) => {
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name() {
            $crate::arch::enter_with_selector!(enter, clwhy_api::CallId::$name as u32)
        }
    };
}
#[cfg(unix)]
pub(crate) use export_calls;

/// The return address that marks a hooked call on the stack.
pub fn return_from_hook() -> u64 {
    unsafe extern "C" {
        fn clwhy_return_from_hook();
    }
    clwhy_return_from_hook as *const () as u64
}
