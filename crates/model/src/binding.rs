//! What is known of each binding: the libraries that only pass an OpenCL call on.

use crate::rules::kernels::{unwritten_value, work_item_race};
use crate::rules::order::command_race;
use crate::rules::programs::kernel_name;
use crate::rules::queries::{query_size, query_unavailable};
use crate::rules::resources::left_at_exit;
use crate::{Binding, FaultClass, Page, paths};

/// How to tell a binding's frames, and what it does of its own accord.
pub struct Traits {
    /// The terms that help is put in, if not C's.
    pub terms: Option<Binding>,
    /// Parts of the paths of its native modules.
    pub modules: &'static [&'static str],
    /// Whether those may hold a lock of their own while they call OpenCL.
    pub holds_locks: bool,
    /// Parts of the paths of its source files.
    pub sources: &'static [&'static str],
    /// Starts of its functions' names.
    pub names: &'static [&'static str],
    /// Parts of the paths of its scripts.
    pub scripts: &'static [&'static str],
    /// The name of its scripts' folder and a file in it, which tell a copy that is not installed.
    pub checkout: Option<(&'static str, &'static str)>,
    /// The variable and the value that turn off its cache of binaries.
    pub cache_switch: Option<(&'static str, &'static str)>,
    /// The first that applies counts.
    pub habits: &'static [Habit],
}

/// A fault that is not held against the binding's user.
pub struct Habit {
    pub rule: &'static Page,
    pub sign: Sign,
    /// The class that it gets, and why. None if it is not even worth a note.
    pub excuse: Option<(FaultClass, &'static str)>,
}

/// What tells a habit from the user's own mistake.
pub enum Sign {
    Always,
    /// More than one of the binding's script frames lead to the call.
    Indirect,
    /// The call passes through the script function of this name.
    Function(&'static str),
    /// The call passes through the script whose path ends so.
    Script(&'static str),
    /// The call asks for the kernel of this name.
    Kernel(&'static str),
    /// It is a note, and its rule has nothing that the binding's user could do about it.
    NoHelp,
}

const NONE: Traits = Traits {
    terms: None,
    modules: &[],
    holds_locks: false,
    sources: &[],
    names: &[],
    scripts: &[],
    checkout: None,
    cache_switch: None,
    habits: &[],
};

const IN_SCAN: Option<(FaultClass, &str)> = Some((
    FaultClass::Harmless,
    "this is in PyOpenCL's own scan, and needs no change of yours unless its input is unwritten",
));

pub static BINDINGS: [Traits; 5] = [
    Traits {
        terms: Some(Binding::PyOpenCl),
        modules: &["/pyopencl/_cl."],
        names: &["pyopencl::"],
        scripts: &["-packages/pyopencl/", "<pyopencl", "<generated"],
        // A checkout also holds examples and tests, which are a user's.
        checkout: Some(("pyopencl", "invoker.py")),
        cache_switch: Some(("PYOPENCL_NO_CACHE", "1")),
        habits: &[
            // A property that the user reads takes one frame.
            Habit {
                rule: &query_unavailable::PAGE,
                sign: Sign::Indirect,
                excuse: None,
            },
            Habit {
                rule: &query_size::PAGE,
                sign: Sign::Always,
                excuse: Some((
                    FaultClass::Harmless,
                    "PyOpenCL has chosen that size, not the script",
                )),
            },
            // It looks for this attribute, and a program takes any that it lacks for a kernel.
            Habit {
                rule: &kernel_name::PAGE,
                sign: Sign::Kernel("_source"),
                excuse: None,
            },
            Habit {
                rule: &kernel_name::PAGE,
                sign: Sign::Function("__getattr__"),
                excuse: Some((
                    FaultClass::Question,
                    "PyOpenCL takes each unknown attribute of a program for a kernel, and raises AttributeError",
                )),
            },
            Habit {
                rule: &work_item_race::PAGE,
                sign: Sign::Script("/scan.py"),
                excuse: IN_SCAN,
            },
            Habit {
                rule: &unwritten_value::PAGE,
                sign: Sign::Script("/scan.py"),
                excuse: IN_SCAN,
            },
        ],
        ..NONE
    },
    // DPC++ and AdaptiveCpp. They come before opencl.hpp, since SYCL once lay in its namespace.
    Traits {
        terms: Some(Binding::Sycl),
        modules: &[
            "/libsycl.so",
            "/libsycl-preview.so",
            "/libur_loader.so",
            "/libur_adapter_opencl.so",
            "/libpi_opencl.so",
            "/libDPCTLSyclInterface.so",
            "/libacpp-rt.so",
            "/librt-backend-ocl.so",
            "/sycl6.dll",
            "/sycl7.dll",
            "/sycl8.dll",
            "/sycl8d.dll",
            "/sycl8-preview.dll",
            "/sycl9.dll",
            "/sycl9d.dll",
            "/ur_loader.dll",
            "/ur_loaderd.dll",
            "/ur_adapter_opencl.dll",
            "/ur_adapter_opencld.dll",
            "/pi_opencl.dll",
            "/DPCTLSyclInterface.dll",
            "/acpp-rt.dll",
            "/rt-backend-ocl.dll",
        ],
        holds_locks: true,
        sources: &[
            "/include/sycl/",
            "/include/CL/sycl/",
            "/hipSYCL/sycl/",
            "/hipSYCL/glue/",
        ],
        names: &["sycl::", "cl::sycl::", "hipsycl::"],
        habits: &[
            Habit {
                rule: &left_at_exit::PAGE,
                sign: Sign::NoHelp,
                excuse: None,
            },
            Habit {
                rule: &command_race::PAGE,
                sign: Sign::NoHelp,
                excuse: None,
            },
        ],
        ..NONE
    },
    Traits {
        terms: Some(Binding::OpenClHpp),
        sources: &["/opencl.hpp", "/cl2.hpp", "/cl.hpp"],
        names: &["cl::"],
        ..NONE
    },
    Traits {
        sources: &["/boost/compute/"],
        names: &["boost::compute::"],
        ..NONE
    },
    Traits {
        names: &["opencl3::", "cl3::", "opencl_sys::", "ocl::", "ocl_core::"],
        ..NONE
    },
];

impl Traits {
    pub fn of_module(path: &str) -> Option<&'static Self> {
        let has_it = |it: &&Self| paths::has_any(path, it.modules);
        BINDINGS.iter().find(has_it)
    }

    pub fn of_function(name: &str) -> Option<&'static Self> {
        let has_it = |it: &&Self| it.names.iter().any(|start| name.starts_with(start));
        BINDINGS.iter().find(has_it)
    }
}
