//! What the program is told in place of the driver's answers.

use super::{launch, programs};
use crate::Check;
use crate::host::{LIMITS, RehearsedDevice, amend, decode, encode};
use crate::state::objects::Device;
use crate::track::holdings;
use clwhy_api::constants::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_DEFAULT};
use clwhy_api::param::Meaning;
use clwhy_api::queries::*;
use clwhy_api::{Address, CallId, Handle, Query, Words};

/// The calls that [`answer`] may have an answer to.
pub const ANSWERED: [CallId; 5] = [
    CallId::clGetPlatformInfo,
    CallId::clGetDeviceInfo,
    CallId::clGetProgramInfo,
    CallId::clGetProgramBuildInfo,
    CallId::clGetKernelWorkGroupInfo,
];

/// What a query gets in place of the driver's answer. None also for one that the driver refuses.
pub fn answer(check: &Check) -> Option<Vec<u8>> {
    let device = check
        .host
        .rehearsed()
        .filter(|_| ANSWERED.contains(&check.id))?;
    let position = check.id.spec().position(Meaning::QueryName)?;
    let (subject, query) = (&check.words[..position], check.words[position] as u32);
    Query::find(query).filter(|it| it.call == check.id)?;
    let real = || check.host.query(check.id, subject, query);
    let first = Handle(subject[0]);
    match query {
        CL_PROGRAM_SOURCE => programs::own_source(check),
        CL_PROGRAM_BUILD_LOG => real().and(programs::log_of_refusal(check)),
        CL_KERNEL_WORK_GROUP_SIZE => check.ask(first).on(Handle(subject[1])).bytes(query),
        CL_DEVICE_GLOBAL_FREE_MEMORY_AMD => {
            let account = holdings::account_of(check, check.get::<Device>(first)?);
            let size = device.number(CL_DEVICE_GLOBAL_MEM_SIZE)?;
            let free_kib = size.saturating_sub(account.committed.now()) / 1024;
            Some(amend(&real()?, |_, it| it.min(free_kib)))
        }
        _ if device.narrows(query) => device.answer(query, real),
        _ if is_presented(device, query) => present(device, query, &real()?),
        _ => None,
    }
}

/// Of a suggestion that the driver has made: where it lies, and what is to replace it.
pub fn suggested_group(check: &Check) -> Option<(Address, Vec<u8>)> {
    let device = check.host.rehearsed()?;
    (check.id.core() == CallId::clGetKernelSuggestedLocalWorkSize).then_some(())?;
    let group = launch::fitting_group(check, device)?;
    Some((Address(check.words[5]), encode(&group)))
}

/// Of a search by type that found nothing: the arguments of one that finds the stand-ins.
pub fn wider_search(check: &Check) -> Option<Words> {
    let position = match check.id {
        CallId::clGetDeviceIDs | CallId::clCreateContextFromType => 1,
        _ => return None,
    };
    let rehearsed = check.host.rehearsed()?.number(CL_DEVICE_TYPE)?;
    let mut words = *check.words;
    let wanted = std::mem::replace(&mut words[position], CL_DEVICE_TYPE_ALL);
    (wanted & rehearsed != 0).then_some(words)
}

fn is_presented(device: &RehearsedDevice, query: u32) -> bool {
    LIMITS.contains(&query)
        || device.ceiling(query).is_some()
        || matches!(query, CL_DEVICE_TYPE | CL_DEVICE_MEM_BASE_ADDR_ALIGN)
}

/// What keeps a program within both devices.
fn present(device: &RehearsedDevice, query: u32, real: &[u8]) -> Option<Vec<u8>> {
    let rehearsed = decode(&device.answer(query, || Some(real.to_vec()))?);
    Some(amend(real, |index, real| match rehearsed.get(index) {
        None => real,
        Some(&it) if query == CL_DEVICE_TYPE => it | real & CL_DEVICE_TYPE_DEFAULT,
        Some(&it) if query == CL_DEVICE_MEM_BASE_ADDR_ALIGN => it.max(real),
        Some(&it) => it.min(real),
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Fact;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn stating(query: u32, numbers: Vec<u64>, memory_limit: Option<u64>) -> RehearsedDevice {
        RehearsedDevice::new(Some([(query, Fact::Numbers(numbers))].into()), memory_limit).unwrap()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), ..Default::default() })]

        #[test]
        fn the_largest_allocation_is_the_least_of_all_that_is_stated(
            real in 1..1u64 << 40,
            dumped in prop_oneof![Just(0), 1..1u64 << 40],
            limit in proptest::option::of(1..1u64 << 40),
        ) {
            let query = CL_DEVICE_MAX_MEM_ALLOC_SIZE;
            let answer = present(&stating(query, vec![dumped], limit), query, &encode(&[real]));
            let stated = [real, dumped, limit.unwrap_or(0)].into_iter().filter(|it| *it != 0);
            prop_assert_eq!(answer, Some(encode(&[stated.min().unwrap()])));
        }

        #[test]
        fn an_answer_keeps_the_drivers_length_whatever_the_dump_says(
            dumped in proptest::collection::vec(any::<u64>(), 0..6),
            real in prop_oneof![Just(4usize), Just(8), Just(24)]
                .prop_flat_map(|length| proptest::collection::vec(any::<u8>(), length)),
            query in proptest::sample::select([&LIMITS[..], &[CL_DEVICE_MEM_BASE_ADDR_ALIGN]].concat()),
        ) {
            let answer = present(&stating(query, dumped, None), query, &real).unwrap();
            prop_assert_eq!(answer.len(), real.len());
            for (told, real) in decode(&answer).into_iter().zip(decode(&real)) {
                let is_alignment = query == CL_DEVICE_MEM_BASE_ADDR_ALIGN;
                prop_assert!(told == real || (told > real) == is_alignment);
            }
        }
    }
}
