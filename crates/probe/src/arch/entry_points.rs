//! The functions that lead into a processor's entry routine.

/// Makes `stub(route, call)`, which leads to `$enter_route`, and the exports, which lead to `enter`.
macro_rules! entry_points {
    ($enter_route:path, $routes:expr) => {
        pub fn stub(route: usize, call: clwhy_api::CallId) -> usize {
            const CALLS: usize = clwhy_api::CallId::ALL.len();
            $crate::arch::numbered_stub!(
                $routes,
                CALLS,
                $enter_route,
                route * CALLS + call as usize
            )
        }

        use $crate::arch::export_calls;
        clwhy_api::with_calls!(export_calls);
    };
}
pub(crate) use entry_points;

/// Exports each call that a loader exports.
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
pub(crate) use export_calls;

/// The return address that marks a hooked call on the stack.
pub fn return_from_hook() -> u64 {
    unsafe extern "C" {
        fn clwhy_return_from_hook();
    }
    clwhy_return_from_hook as *const () as u64
}
