//! Follows what each program is made from, and how it is built.

use crate::objects::{Build, Detail, Program};
use crate::observer::Call;
use clwhy_api::CallId::*;
use clwhy_channel::trace::record::Fact;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

/// Links of links could otherwise double them again and again.
const MOST_UNITS: usize = 256;

fn list<'a>(call: &'a Call, name: &str) -> Option<&'a [u64]> {
    Some(call.given_item(call.position(name)?)?.words)
}

/// A hash of those of a new context.
pub fn devices(call: &Call) -> u64 {
    let of_type = call
        .word("device_type")
        .map(|it| (it, list(call, "properties")));
    FxBuildHasher.hash_one((list(call, "devices"), of_type))
}

/// Of the programs among a call's arguments. None if one is not known.
fn identities(call: &Call, identity: impl Fn(&Program) -> Option<u64>) -> Option<Vec<u64>> {
    let programs = call.rows.used.iter().filter_map(|it| it.object.program());
    programs.map(identity).collect()
}

fn build(call: &Call, inputs: Option<Vec<u64>>) -> Build {
    let options = call.position("options").and_then(|it| call.given_item(it));
    let inputs = inputs.filter(|_| options.is_none_or(|it| !it.is_partial));
    let options = String::from_utf8_lossy(&options.map(|it| it.bytes()).unwrap_or_default()).into();
    let identity = |it| FxBuildHasher.hash_one((call.id, it, &options, list(call, "device_list")));
    Build {
        call: call.id,
        place: call.place.clone(),
        identity: inputs.map(identity),
        options,
        units: Vec::new(),
    }
}

pub fn created(call: &Call) -> Program {
    let context = call.used(call.words()[0]).map(|it| it.object.clone());
    let source = call.position("strings").and_then(|it| call.given_item(it));
    let source = source.filter(|it| !it.is_partial);
    let text = source.and_then(|it| it.words.get(1));
    let code = match context.as_ref().map(|it| &it.detail) {
        Some(Detail::Context(devices)) => (text.or(call.contents.first().map(|it| &it[1])))
            .map(|it| FxBuildHasher.hash_one((it, devices))),
        _ => None,
    };
    let inputs = || identities(call, |it| it.build.borrow().as_ref()?.identity);
    let link = (call.id == clLinkProgram).then(|| {
        let linked = call
            .rows
            .used
            .iter()
            .filter_map(|it| it.object.program()?.build.borrow().clone());
        let units = |it: Build| {
            if it.units.is_empty() {
                vec![it]
            } else {
                it.units
            }
        };
        Build {
            units: linked.flat_map(units).take(MOST_UNITS).collect(),
            ..build(call, inputs())
        }
    });
    Program {
        code: code.into(),
        context,
        build: link.into(),
    }
}

/// For a call that has succeeded.
pub fn follow(call: &Call, facts: &[Fact]) -> Option<()> {
    let program = || call.used(call.words()[0])?.object.program();
    match call.id.core() {
        clBuildProgram | clCompileProgram => {
            let inputs = match (identities(call, |it| it.code.get()), facts) {
                (Some(code), &[Fact::Includes(files)]) => Some([code, vec![files]].concat()),
                _ => None,
            };
            let build = build(call, inputs);
            program()?.build.replace(Some(build));
        }
        clSetProgramSpecializationConstant => program()?.code.set(None),
        _ => {}
    }
    Some(())
}
