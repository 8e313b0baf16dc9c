//! Which queries a profile holds, and the shape of each one's value.

use clwhy_api::constants::*;
use clwhy_api::queries::*;
use clwhy_api::{Answer, CallId, Family, Origin, Query};
use std::collections::HashMap;
use std::sync::LazyLock;

#[derive(Debug)]
pub struct Property {
    pub query: &'static Query,
    /// The oldest origin among the names of this code.
    pub origin: Origin,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Bool,
    Number,
    Numbers,
    Text,
    Version,
    Enum(&'static Family),
    /// With the bits that mean something for this query.
    Flags(&'static Family, u64),
    /// One string that holds a list.
    Names,
    NamedVersions,
    Partitions,
}

/// These come first wherever a device is listed; the rest follow by name.
const IDENTITY: [u32; 7] = [
    CL_DEVICE_NAME,
    CL_DEVICE_TYPE,
    CL_DEVICE_VENDOR,
    CL_DEVICE_VERSION,
    CL_DRIVER_VERSION,
    CL_PLATFORM_NAME,
    CL_PLATFORM_VERSION,
];

static ALL_PROPERTIES: LazyLock<Vec<Property>> = LazyLock::new(|| {
    let mut all: Vec<Property> = Vec::new();
    for query in Query::of(CallId::clGetDeviceInfo).chain(Query::of(CallId::clGetPlatformInfo)) {
        if let Some(renamed) = all.iter_mut().find(|known| known.code() == query.code) {
            if matches!((query.origin, renamed.origin), (Origin::Core(a), Origin::Core(b)) if a < b)
            {
                renamed.origin = query.origin;
            }
        } else if let Some(shape) = shape(query) {
            let origin = query.origin;
            all.push(Property {
                query,
                origin,
                shape,
            });
        }
    }
    all.sort_by_key(|property| {
        let rank = IDENTITY.iter().position(|&code| code == property.code());
        (rank.unwrap_or(IDENTITY.len()), property.name())
    });
    all
});

/// None for what describes a handle and not the device, or tells one card from its like.
fn shape(query: &Query) -> Option<Shape> {
    Some(match (query.code, query.answer) {
        (CL_DEVICE_REFERENCE_COUNT | CL_DEVICE_LUID_VALID | CL_DEVICE_NODE_MASK, _) => return None,
        (CL_DEVICE_PARTITION_PROPERTIES, _) => Shape::Partitions,
        (
            CL_DEVICE_EXTENSIONS
            | CL_PLATFORM_EXTENSIONS
            | CL_DEVICE_BUILT_IN_KERNELS
            | CL_DEVICE_IL_VERSION
            | CL_DEVICE_SPIR_VERSIONS,
            _,
        ) => Shape::Names,
        (_, Answer::Bool) => Shape::Bool,
        (_, Answer::Uint | Answer::Ulong | Answer::Size) => Shape::Number,
        (_, Answer::Sizes) => Shape::Numbers,
        (_, Answer::Text) => Shape::Text,
        (_, Answer::Version) => Shape::Version,
        (_, Answer::Enum(family)) => Shape::Enum(family),
        (code, Answer::Flags(family)) => {
            let named = !family.unknown_bits(u64::MAX);
            Shape::Flags(family, named & !meaningless_bits(code))
        }
        (_, Answer::NamedVersions) => Shape::NamedVersions,
        _ => return None,
    })
}

/// Bits that some drivers set, and some tools show, although the query does not define them.
fn meaningless_bits(code: u32) -> u64 {
    match code {
        CL_DEVICE_TYPE => CL_DEVICE_TYPE_DEFAULT,
        CL_DEVICE_HALF_FP_CONFIG | CL_DEVICE_DOUBLE_FP_CONFIG => {
            CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
        }
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES | CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES => {
            CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT
        }
        _ => 0,
    }
}

impl Property {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        ALL_PROPERTIES.iter()
    }

    pub fn of(code: u32) -> Option<&'static Self> {
        static BY_CODE: LazyLock<HashMap<u32, &Property>> =
            LazyLock::new(|| Property::all().map(|it| (it.code(), it)).collect());
        BY_CODE.get(&code).copied()
    }

    /// By any of its names, in any letter case.
    pub fn named(name: &str) -> Option<&'static Self> {
        static CODES: LazyLock<HashMap<&str, u32>> =
            LazyLock::new(|| ALL.iter().map(|query| (query.name, query.code)).collect());
        Self::of(*CODES.get(name.to_ascii_uppercase().as_str())?)
    }

    pub fn code(&self) -> u32 {
        self.query.code
    }

    pub fn name(&self) -> &'static str {
        self.query.name
    }

    pub fn is_of_platform(&self) -> bool {
        self.query.call == CallId::clGetPlatformInfo
    }

    pub fn needs_extension(&self) -> bool {
        matches!(self.origin, Origin::Extension(_)) && !self.is_of_platform()
    }

    pub fn flag_names(&self, bits: u64) -> Vec<String> {
        match self.shape {
            Shape::Flags(family, _) => family.flag_names(bits).map(Into::into).collect(),
            _ => Vec::new(),
        }
    }

    pub fn counts_bytes(&self) -> bool {
        matches!(
            self.code(),
            CL_DEVICE_GLOBAL_MEM_SIZE
                | CL_DEVICE_MAX_MEM_ALLOC_SIZE
                | CL_DEVICE_LOCAL_MEM_SIZE
                | CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE
                | CL_DEVICE_GLOBAL_MEM_CACHE_SIZE
                | CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE
                | CL_DEVICE_MAX_PARAMETER_SIZE
                | CL_DEVICE_PRINTF_BUFFER_SIZE
                | CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE
                | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE
                | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
                | CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
                | CL_DEVICE_PIPE_MAX_PACKET_SIZE
                | CL_DEVICE_LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD
                | CL_DEVICE_PREFERRED_CONSTANT_BUFFER_SIZE_AMD
        )
    }
}
