//! Brings the probe's ticks and each device's clock onto the run's own time.

/// Interpolates between the last two readings of both clocks.
#[derive(Default)]
pub struct HostClock {
    latest: Option<(u64, u64)>,
    nanoseconds_per_tick: f64,
}

impl HostClock {
    pub fn read(&mut self, ticks: u64, nanoseconds: u64) {
        if let Some(before) = self.latest.filter(|it| it.0 < ticks && it.1 < nanoseconds) {
            self.nanoseconds_per_tick = (nanoseconds - before.1) as f64 / (ticks - before.0) as f64;
        }
        self.latest = Some((ticks, nanoseconds));
    }

    /// The ticks and the time of the latest reading.
    pub fn latest(&self) -> (u64, u64) {
        self.latest.unwrap_or_default()
    }

    pub fn time(&self, ticks: u64) -> u64 {
        let (then, time) = self.latest();
        let elapsed = ticks.wrapping_sub(then) as i64 as f64 * self.nanoseconds_per_tick;
        time.saturating_add_signed(elapsed as i64)
    }
}

/// A device says when it queued a command, and that was during the command's call. So each command
/// bounds the distance between the clocks, and the estimate moves only as far as it must.
#[derive(Default)]
pub struct DeviceClock(Option<i128>);

impl DeviceClock {
    /// When a command was queued, whose call was with the driver from `earliest` to `latest`.
    pub fn place(&mut self, queued: u64, earliest: u64, latest: u64) -> u64 {
        let guess = (self.0).map_or(0, |distance| i128::from(queued) + distance);
        let time = guess.min(latest.into()).max(earliest.into());
        self.0 = Some(time - i128::from(queued));
        time as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn ticks_between_and_after_readings_get_their_time() {
        let mut clock = HostClock::default();
        clock.read(4000, 0);
        clock.read(8000, 1000);
        assert_eq!([0, 6000, 9000].map(|it| clock.time(it)), [0, 500, 1250]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), ..Default::default() })]

        #[test]
        fn a_device_is_never_further_off_than_its_tightest_call(
            epoch in 0..1u64 << 62,
            calls in proptest::collection::vec((0..9000u64, 0..9000u64), 1..30),
        ) {
            let (mut clock, mut tightest) = (DeviceClock::default(), u64::MAX);
            for (index, (before, after)) in (1..).zip(calls) {
                let truth = index * 20_000;
                tightest = tightest.min(before);
                let placed = clock.place(epoch + truth, truth - before, truth + after);
                prop_assert_eq!(placed, truth - tightest);
            }
        }
    }
}
