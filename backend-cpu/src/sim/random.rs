//! The randomness of a schedule.

/// SplitMix64. It is written out so that a seed means the same schedule whatever a dependency does.
pub(super) struct Random(u64);

impl Random {
    pub fn new(seed: u64, position: u64) -> Self {
        Self(Self(seed).next() ^ position)
    }

    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ z >> 31
    }

    pub fn below(&mut self, n: u64) -> u64 {
        ((u128::from(self.next()) * u128::from(n)) >> 64) as u64
    }

    pub fn one_in(&mut self, n: u64) -> bool {
        self.below(n) == 0
    }

    /// Each number below `n` once, in constant space: a random start and a stride coprime to `n`.
    pub fn permutation(&mut self, n: u64) -> impl Iterator<Item = u64> + use<> {
        let (start, mut stride) = (self.below(n), self.below(n));
        while gcd(stride, n) != 1 {
            stride += 1;
        }
        let step =
            move |i| (u128::from(i) * u128::from(stride) + u128::from(start)) % u128::from(n);
        (0..n).map(move |i| step(i) as u64)
    }
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

#[test]
fn a_permutation_has_each_number_once() {
    for n in 1..100 {
        let mut numbers: Vec<_> = Random::new(7, n).permutation(n).collect();
        numbers.sort_unstable();
        assert!(numbers.into_iter().eq(0..n));
    }
}
