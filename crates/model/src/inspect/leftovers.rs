//! Constants that clwhy does not know may be a vendor's, and devices may be close kin. They are
//! blamed last, when a refusal has no other cause.

use crate::Check;
use crate::rules::general::invalid_constant;
use crate::rules::general::property_list::{self, List};
use crate::rules::handles::Operand;
use crate::rules::handles::device_not_in_context::DeviceNotInContext;
use crate::state::objects::{Device, Kernel, Object, Program};
use clwhy_api::param::Meaning;
use clwhy_api::queries::CL_PROGRAM_DEVICES;
use clwhy_api::status::CL_INVALID_DEVICE;
use clwhy_api::{Address, Kind};

/// Goes on if none of them is to blame.
pub fn explain(check: &Check) -> Option<()> {
    if check.status().is_none_or(|it| it.is_resource_error()) {
        return Some(());
    }
    for position in 0..check.id.spec().params.len() {
        check.ensure(invalid_constant::check_parameter(
            check.id,
            position,
            check.words[position],
        ))?;
    }
    if let Some((list, position)) = List::taken_by(check.id) {
        let properties = check.memory().properties(Address(check.words[position]));
        let offers = |name: &str| check.devices().any(|device| device.offers(name));
        check.ensure(property_list::check_known(list, properties, offers))?;
    }
    if check.refused_with(CL_INVALID_DEVICE)
        && let Some(fault) = stranger(check)
    {
        check.raise(fault);
        return None;
    }
    Some(())
}

/// A device that is not the program's, or a sub-device that is not the context's.
fn stranger(check: &Check) -> Option<DeviceNotInContext> {
    let subject = check.subject()?;
    let program = match subject.typed::<Kernel>() {
        Some(_) => subject.owner_as::<Program>(),
        None => subject.typed::<Program>(),
    };
    let context = check.context()?;
    let members = match program {
        Some(program) => check.ask(program.handle()).handles(CL_PROGRAM_DEVICES),
        None => context.detail.devices.iter().map(|it| it.handle).collect(),
    };
    let mut named = check
        .operands
        .objects
        .iter()
        .filter_map(Object::typed::<Device>);
    let device = named.find(|device| !members.contains(&device.handle()))?;
    let position = |meaning| check.id.spec().position(meaning);
    let position =
        position(Meaning::Object(Kind::Device)).or(position(Meaning::Objects(Kind::Device)))?;
    let members = context
        .devices(check.host)
        .filter(|it| members.contains(&it.handle));
    Some(DeviceNotInContext {
        operand: Operand::new(check.id, position, Kind::Device),
        device: device.facts(check.host).name.clone(),
        is_sub_device: device.object.owner.is_some(),
        members: members.map(|it| it.name.clone()).collect(),
        owner: program.map_or_else(|| context.named(), |it| it.named()),
    })
}
