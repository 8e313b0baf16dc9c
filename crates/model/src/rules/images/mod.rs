//! Images and samplers.

pub mod image_description;
pub mod image_format;
pub mod image_format_mismatch;
pub mod image_format_unsupported;
pub mod image_pitch;
pub mod image_region;
pub mod image_size;
pub mod sampler_mode;
pub mod yuv_image;

use clwhy_api::additions::ADDED_CHANNELS;
use clwhy_api::constants::{CHANNEL_ORDERS, CHANNEL_TYPES};

/// `{CL_RGBA, CL_FLOAT}`.
fn spell_format([order, kind]: [u32; 2]) -> String {
    format!("{{{}, {}}}", spell_channel(order), spell_channel(kind))
}

/// A channel order or a channel type.
fn spell_channel(value: u32) -> String {
    let added = ADDED_CHANNELS.find(value.into()).map(|it| it.name);
    let name = added.or(CHANNEL_TYPES.name(value.into()));
    name.map_or_else(|| CHANNEL_ORDERS.spell(value.into()), str::to_owned)
}
