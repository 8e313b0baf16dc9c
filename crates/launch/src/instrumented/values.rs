//! Arithmetic on sets of integers. A result holds every value that the operation can give.

/// Far beyond any integer of 64 bits.
const LIMIT: i128 = 1 << 80;

/// From `low` to `high` in equal steps. The step of a single value is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Values {
    pub low: i128,
    pub high: i128,
    step: i128,
}

impl Values {
    pub const ANY: Self = Self {
        low: -LIMIT,
        high: LIMIT,
        step: 1,
    };

    pub fn only(value: i128) -> Self {
        Self::between(value, value)
    }

    pub fn between(low: i128, high: i128) -> Self {
        Self::stepping(low, high, 1)
    }

    fn stepping(low: i128, high: i128, step: i128) -> Self {
        if low < -LIMIT || high > LIMIT {
            return Self::ANY;
        }
        let step = if low == high { 0 } else { step };
        Self { low, high, step }
    }

    /// For an operation that rises or falls with each operand.
    fn corners(self, other: Self, step: i128, operation: fn(i128, i128) -> i128) -> Self {
        let all = [self.low, self.high].map(|a| [other.low, other.high].map(|b| operation(a, b)));
        let [[a, b], [c, d]] = all;
        Self::stepping(a.min(b).min(c).min(d), a.max(b).max(c).max(d), step)
    }

    pub fn step(self) -> i128 {
        self.step
    }

    pub fn count(self) -> i128 {
        (self.high - self.low) / self.step.max(1) + 1
    }

    pub fn only_one(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn are_multiples_of(self, factor: i128) -> bool {
        self.low % factor == 0 && self.step % factor == 0
    }

    pub fn holds(self, other: Self) -> bool {
        self.union(other) == self
    }

    pub fn union(self, other: Self) -> Self {
        let step = gcd(gcd(self.step, other.step), self.low - other.low);
        Self::stepping(self.low.min(other.low), self.high.max(other.high), step)
    }

    pub fn at_most(self, most: i128) -> Option<Self> {
        let room = most.min(self.high) - self.low;
        let high = self.low + room - if self.step > 1 { room % self.step } else { 0 };
        (room >= 0).then(|| Self::stepping(self.low, high, self.step))
    }

    pub fn at_least(self, least: i128) -> Option<Self> {
        Some(self.negated().at_most(-least)?.negated())
    }

    /// Those that can differ from a value of the other.
    pub fn unlike(self, other: Self) -> Option<Self> {
        match other.step {
            0 if other.low == self.low => self.at_least(self.low + 1),
            0 if other.low == self.high => self.at_most(self.high - 1),
            _ => Some(self),
        }
    }

    /// A guess at all that a counter comes to, from where it starts and its first move. One that is
    /// multiplied or divided keeps its sign, but not its step.
    pub fn extended(self, next: Self, by_adding: bool) -> Self {
        let both = self.union(next);
        let step = if by_adding { both.step.max(1) } else { 1 };
        let floor = if by_adding || both.low < 0 { -LIMIT } else { 0 };
        let down = i128::from(next.low < self.low) * ((both.low - floor) / step);
        let up = i128::from(next.high > self.high) * ((LIMIT - both.high) / step);
        Self::stepping(both.low - down * step, both.high + up * step, step)
    }

    /// Converted to a type of this many bits.
    pub fn wrapped(self, bits: u8, signed: bool) -> Self {
        let size = 1 << bits;
        let least = if signed { -size / 2 } else { 0 };
        let turns = (self.low - least) >> bits;
        match turns == (self.high - least) >> bits {
            true => self.plus(Self::only(-turns * size)),
            false => Self::between(least, least + size - 1),
        }
    }

    /// Itself, if a type of this many bits can hold it all.
    pub fn unwrapped(self, bits: u8, signed: bool) -> Self {
        match self.wrapped(bits, signed) == self {
            true => self,
            false => Self::ANY,
        }
    }

    /// How many moves can have brought a counter this far, if each goes the same way.
    pub fn moves(self, each: Self) -> Self {
        match each {
            _ if self == Self::ANY => Self::between(0, LIMIT),
            Self { low: 1.., .. } => Self::between(0, self.high.max(0) / each.low),
            Self { high: ..0, .. } => self.negated().moves(each.negated()),
            _ => Self::between(0, LIMIT),
        }
    }

    pub fn negated(self) -> Self {
        Self::stepping(-self.high, -self.low, self.step)
    }

    pub fn plus(self, other: Self) -> Self {
        let step = gcd(self.step, other.step);
        Self::stepping(self.low + other.low, self.high + other.high, step)
    }

    pub fn times(self, other: Self) -> Self {
        let size = |it: Self| it.high.max(-it.low);
        if size(self).saturating_mul(size(other)) > LIMIT {
            return Self::ANY;
        }
        let step = gcd(self.low * other.step, other.low * self.step);
        self.corners(other, gcd(step, self.step * other.step), |a, b| a * b)
    }

    pub fn over(self, divisor: Self) -> Self {
        if divisor.low <= 0 {
            return Self::ANY;
        }
        let is_exact = divisor.step == 0 && self.are_multiples_of(divisor.low);
        let step = if is_exact { self.step / divisor.low } else { 1 };
        self.corners(divisor, step, |a, b| a / b)
    }

    pub fn remainder(self, divisor: Self) -> Self {
        match divisor.high - 1 {
            _ if divisor.low <= 0 => Self::ANY,
            _ if self.low >= 0 && self.high < divisor.low => self,
            _ if divisor.step == 0
                && self.low >= 0
                && self.low / divisor.low == self.high / divisor.low =>
            {
                self.plus(Self::only(self.low % divisor.low - self.low))
            }
            most => Self::between(self.low.clamp(-most, 0), self.high.clamp(0, most)),
        }
    }

    /// 2 to the power of each.
    pub fn powers(self) -> Self {
        match (self.low, self.high) {
            (low @ 0.., high @ ..64) => Self::stepping(1 << low, 1 << high, 1 << low),
            _ => Self::ANY,
        }
    }

    pub fn shifted_right(self, count: Self) -> Self {
        match (count.low, count.high) {
            (0.., ..64) => self.corners(count, 1, |a, b| a >> b),
            _ => Self::ANY,
        }
    }

    pub fn and(self, mask: Self) -> Self {
        let is_all_ones = mask.step == 0 && mask.low & (mask.low + 1) == 0;
        match (self.low, mask.low) {
            _ if self.step == 0 && mask.step == 0 => Self::only(self.low & mask.low),
            (0.., 0..) if is_all_ones && self.high <= mask.low => self,
            (0.., 0..) => Self::between(0, self.high.min(mask.high)),
            (0.., _) => Self::between(0, self.high),
            (_, 0..) => Self::between(0, mask.high),
            _ => Self::ANY,
        }
    }

    /// By `|` or `^`.
    pub fn mixed(self, other: Self) -> Self {
        let bits = 128 - (self.high | other.high).leading_zeros();
        match (self.low, other.low) {
            (0.., 0..) => Self::between(0, (1 << bits) - 1),
            _ => Self::ANY,
        }
    }

    pub fn least(self, other: Self) -> Self {
        self.corners(other, self.union(other).step, i128::min)
    }
}

fn gcd(a: i128, b: i128) -> i128 {
    match (a.abs(), b.abs()) {
        (1, _) | (_, 1) => 1,
        (0, it) | (it, 0) => it,
        (a, b) => gcd(b, a % b),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    /// A set and one of its values.
    fn member() -> impl Strategy<Value = (Values, i128)> {
        let low = prop_oneof![
            -9..9_i128,
            -300..300_i128,
            any::<i64>().prop_map(i128::from)
        ];
        (low, 1..20_i128, 0..4_i128, 0..4_i128).prop_map(|(low, step, before, after)| {
            let value = low + before * step;
            (Values::stepping(low, value + after * step, step), value)
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), cases: 5000, ..Default::default()
        })]

        #[test]
        fn a_result_holds_what_its_operands_give((a, x) in member(), (b, y) in member()) {
            let count = (0..64).contains(&y).then_some(y);
            let cases = [
                (Some(a.plus(b.negated())), Some(x - y)),
                (Some(a.times(b).wrapped(64, true)), Some((x.wrapping_mul(y) as i64).into())),
                (Some(a.over(b)), x.checked_div(y)),
                (Some(a.remainder(b)), x.checked_rem(y)),
                (Some(b.powers()), count.map(|count| 1 << count)),
                (Some(a.shifted_right(b)), count.map(|count| x >> count)),
                (Some(a.and(b)), Some(x & y)),
                (Some(a.mixed(b)), Some(x | y)),
                (Some(a.mixed(b)), Some(x ^ y)),
                (Some(a.least(b)), Some(x.min(y))),
                (Some(a.union(b)), Some(y)),
                (Some(a.extended(b, true)), Some(x)),
                (Some(a.extended(b, false)), Some(x)),
                (Some(a.wrapped(8, true)), Some((x as i8).into())),
                (Some(a.wrapped(32, false)), Some((x as u32).into())),
                (Some(a.unwrapped(8, true)), Some(x)),
                (Some(a.times(b).moves(b)), (x >= 0 && x.checked_mul(y).is_some_and(|it| it.abs() < LIMIT)).then_some(x)),
                (a.at_most(b.high), (x <= y).then_some(x)),
                (a.at_least(b.low), (x >= y).then_some(x)),
                (a.unlike(b), (x != y).then_some(x)),
            ];
            for (index, (set, value)) in cases.into_iter().enumerate() {
                let Some(value) = value else { continue };
                let has = |it: Values| {
                    let is_on_step = |value: i128| (value - it.low) % it.step.max(1) == 0;
                    (it.low..=it.high).contains(&value) && is_on_step(value) && is_on_step(it.high)
                };
                prop_assert!(set.is_some_and(has), "case {}: {} is not in {:?}", index, value, set);
            }
        }
    }
}
