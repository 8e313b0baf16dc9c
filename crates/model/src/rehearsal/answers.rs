//! What the program is told in place of the driver's answers.

use super::launch;
use crate::Check;
use crate::host::{LIMITS, RehearsedDevice, decode, encode};
use crate::state::objects::Device;
use crate::track::holdings;
use clwhy_api::constants::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_DEFAULT};
use clwhy_api::param::Meaning;
use clwhy_api::queries::*;
use clwhy_api::{Address, CallId, Handle, Words};

/// Of a query that the driver has answered: where the answer lies, and what is to replace it.
pub fn answer(check: &Check) -> Option<(Address, Vec<u8>)> {
    let device = check.host.rehearsed()?;
    match check.id.core() {
        CallId::clGetDeviceInfo | CallId::clGetKernelWorkGroupInfo => {}
        CallId::clGetKernelSuggestedLocalWorkSize => {
            let group = launch::fitting_group(check, device)?;
            return Some((Address(check.words[5]), encode(&group)));
        }
        _ => return None,
    }
    let position = check.id.spec().position(Meaning::QueryName)?;
    let (subject, &[query, room, destination, ..]) = check.words.split_at(position) else {
        return None;
    };
    let query = query as u32;
    if destination == 0 || !is_presented(device, query) {
        return None;
    }
    let real = check.host.query(check.id, subject, query)?;
    let answer = match query {
        CL_DEVICE_GLOBAL_FREE_MEMORY_AMD => {
            let account = holdings::account_of(check, check.get::<Device>(Handle(subject[0]))?);
            let size = device.number(CL_DEVICE_GLOBAL_MEM_SIZE)?;
            let free_kib = size.saturating_sub(account.committed.now()) / 1024;
            amend(&real, |_, it| it.min(free_kib))
        }
        _ => present(device, query, &real)?,
    };
    (answer.len() as u64 <= room).then_some((Address(destination), answer))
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
        || matches!(
            query,
            CL_DEVICE_TYPE | CL_DEVICE_MEM_BASE_ADDR_ALIGN | CL_DEVICE_GLOBAL_FREE_MEMORY_AMD
        )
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

/// Changes each number of an answer, and keeps its width.
fn amend(answer: &[u8], change: impl Fn(usize, u64) -> u64) -> Vec<u8> {
    let numbers = decode(answer).into_iter().enumerate();
    let numbers: Vec<_> = numbers.map(|(index, it)| change(index, it)).collect();
    match u32::try_from(numbers.first().copied().unwrap_or_default()) {
        _ if answer.len() != 4 => encode(&numbers),
        Ok(short) => short.to_ne_bytes().into(),
        Err(_) => answer.into(),
    }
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
