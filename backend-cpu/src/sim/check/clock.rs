//! Vector clocks with an entry for any thread of a grid.
//!
//! Where every block passes through one counter, each gets a clock with an entry for all the blocks
//! before it. So a clock is an immutable trie, and a join visits only the nodes that the two do not
//! share.

use std::{array, rc::Rc};

const DIGIT_BITS: u32 = 3;

/// A time for each key, which is zero unless it was raised.
#[derive(Clone, Default)]
pub(super) struct Clock(Option<Rc<Node>>);

enum Node {
    Leaf { key: u64, time: u64 },
    Branch([Clock; 1 << DIGIT_BITS]),
}

/// The child that holds `key`. The multiplication spreads keys, and keeps them distinct.
fn digit(key: u64, depth: u32) -> usize {
    (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) << (depth * DIGIT_BITS) >> (64 - DIGIT_BITS)) as usize
}

impl Clock {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn get(&self, wanted: u64) -> u64 {
        let (mut clock, mut depth) = (self, 0);
        loop {
            match clock.0.as_deref() {
                Some(Node::Branch(children)) => clock = &children[digit(wanted, depth)],
                Some(&Node::Leaf { key, time }) if key == wanted => return time,
                _ => return 0,
            }
            depth += 1;
        }
    }

    pub fn raise(&mut self, key: u64, time: u64) {
        if time > self.get(key) {
            *self = self.join(&Self(Some(Rc::new(Node::Leaf { key, time }))));
        }
    }

    /// The later time for each key. Where the two agree, it shares the nodes of `self`.
    pub fn join(&self, other: &Self) -> Self {
        join(Some(self), Some(other), 0)
    }

    fn is(&self, other: &Self) -> bool {
        self.0.as_ref().map(Rc::as_ptr) == other.0.as_ref().map(Rc::as_ptr)
    }

    /// A leaf counts as a branch that has it for its only child.
    fn child(&self, index: usize, depth: u32) -> Option<&Self> {
        match self.0.as_deref()? {
            Node::Branch(children) => Some(&children[index]),
            Node::Leaf { key, .. } => (digit(*key, depth) == index).then_some(self),
        }
    }
}

fn join(a: Option<&Clock>, b: Option<&Clock>, depth: u32) -> Clock {
    let (a, b) = match [a, b].map(|clock| clock.filter(|clock| !clock.is_empty())) {
        [Some(a), Some(b)] if !a.is(b) => (a, b),
        [a, b] => return a.or(b).cloned().unwrap_or_default(),
    };
    if let (Some(Node::Leaf { key, time }), Some(Node::Leaf { key: other, time: then })) =
        (a.0.as_deref(), b.0.as_deref())
        && key == other
    {
        return if time >= then { a } else { b }.clone();
    }
    let joined = array::from_fn(|i| join(a.child(i, depth), b.child(i, depth), depth + 1));
    let is_unchanged = |clock: &&Clock| match clock.0.as_deref() {
        Some(Node::Branch(children)) => children.iter().zip(&joined).all(|(old, new)| old.is(new)),
        _ => false,
    };
    let unchanged = [a, b].into_iter().find(is_unchanged).cloned();
    unchanged.unwrap_or_else(|| Clock(Some(Rc::new(Node::Branch(joined)))))
}

#[test]
fn clocks_agree_with_plain_vectors() {
    let mut random = crate::sim::random::Random::new(1, 0);
    let mut clocks = vec![(Clock::default(), [0; 200]); 8];
    for _ in 0..2000 {
        let (other, other_times) = clocks[random.below(8) as usize].clone();
        let (clock, times) = &mut clocks[random.below(8) as usize];
        let (key, time) = (random.below(200), random.below(1000));
        *clock = clock.join(&other);
        clock.raise(key << 12, time);
        *times = array::from_fn(|i| times[i].max(other_times[i]));
        times[key as usize] = times[key as usize].max(time);
        assert!((0..200).all(|key| clock.get(key << 12) == times[key as usize]));
    }
}
