//! Images and samplers.

pub mod image_description;
pub mod image_format;
pub mod image_format_mismatch;
pub mod image_format_unsupported;
pub mod image_pitch;
pub mod image_region;
pub mod image_size;
pub mod sampler_mode;

use clwhy_api::constants::{CHANNEL_ORDERS, CHANNEL_TYPES};

/// `{CL_RGBA, CL_FLOAT}`.
fn spell_format([order, kind]: [u32; 2]) -> String {
    let order = CHANNEL_ORDERS.spell(order.into());
    format!("{{{order}, {}}}", CHANNEL_TYPES.spell(kind.into()))
}
