//! Enums, as items and in patterns.

use anywarp::{Nullable, interop::Borrowed, prelude::*};

use self::Shape::Circle as Round;
use crate::support::*;

#[anywarp::function]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Item)]
#[repr(i16)]
enum Mode {
    Fast = 7,
    #[default]
    Slow,
    None = -2,
}

#[anywarp::function]
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Item)]
#[repr(u8)]
enum Shape {
    Circle(f32) = 3,
    Point,
    Box { filled: bool, size: [f64; 2], mode: Mode },
    Pair(u8, u8),
}

const UNIT: Shape = Shape::Circle(1.0);
const BOX: Shape = Shape::Box { filled: true, size: [1.0, -2.0], mode: Mode::None };
const SHAPES: [Shape; 6] =
    [UNIT, Shape::Circle(-0.5), Shape::Point, BOX, Shape::Pair(0, 9), Shape::Pair(4, 0)];

#[anywarp::function]
impl Shape {
    fn grow(&mut self) {
        match self {
            Self::Circle(radius) => *radius *= 2.0,
            Self::Box { size: [width, _], mode: mode @ Mode::None, .. } => {
                (*width, *mode) = (5.0, Mode::Fast)
            }
            Self::Pair(0, other) | Self::Pair(other, 0) => *other += 1,
            _ => *self = Self::Pair(1, 2),
        }
    }

    fn reach(&self) -> Option<f32> {
        match *self {
            Round(radius) => Some(radius),
            _ => None,
        }
    }
}

#[test]
fn variants_are_made_matched_and_changed() {
    assert_like_rust!(SHAPES, |shape: Shape| {
        let mut grown = shape;
        grown.grow();
        if let Shape::Pair(ref mut a, b) = grown {
            *a += b;
        }
        let kind = match shape {
            UNIT => 0,
            Round(-1.0..0.0) => 1,
            Shape::Box { filled: true, mode, .. } => mode as i32,
            Shape::Pair(a, b) if a < b => SHAPES[a as usize].reach().unwrap() as i32,
            _ => Mode::default() as i32,
        };
        let made = Shape::Box { mode: Mode::Slow, size: [0.0, kind as f64], filled: shape == BOX };
        (
            grown,
            kind,
            made,
            shape < Shape::Pair(2, 2),
            Mode::None < Mode::Fast,
            shape.reach().unwrap_or(9.0),
        )
    });
}

#[test]
fn enums_are_moved_and_grouped() {
    each_device(|device| {
        let items = random(many(device), |bits| SHAPES[(bits % 6) as usize]);
        let shapes = device.upload(&items)?;
        let reaches: Vec<_> = items.iter().filter_map(Shape::reach).collect();
        assert_same(
            &shapes.iter().filter_map(op!(|s: Shape| s.reach())).collect()?.to_vec()?,
            &reaches,
        );
        let firsts: Vec<_> = items.chunk_by(|a, b| a == b).map(|run| run[0]).collect();
        assert_same(&shapes.iter().dedup().collect()?.to_vec()?, &firsts);

        // No variant's tag is zero.
        let mut out = device.filled(items.len(), Shape::Point)?;
        device.range(0..items.len()).for_each(op!(
            |i: usize| out[i] = if shapes[i].reach().is_some() { out[i] } else { shapes[i] }
        ))?;
        let kept =
            items.iter().map(|&shape| if shape.reach().is_some() { Shape::Point } else { shape });
        assert_same(&out.to_vec()?, &Vec::from_iter(kept));
        assert_eq!(shapes.slice(..0).iter().reduce(anywarp::ops::First).wait()?, None);
        Ok(())
    });
}

#[test]
fn a_column_can_have_nulls() {
    let column = [Some(3u64), None, Some(0)].map(Nullable::from);
    assert_like_rust!(column, |value: Nullable<u64>| {
        let less: Nullable<u64> = value.get().and_then(|x| x.checked_sub(1)).into();
        (less, value == Nullable::Null, matches!(value, Nullable::Valid(1..)))
    });
}

/// Another library can write any bytes.
#[test]
#[allow(unsafe_code)]
fn an_unknown_tag_is_the_first_variant() {
    each_device(|device| {
        let (stream, bytes) = (device.default_stream(), device.upload(&[8i16, 0, -2, 300])?);
        let lease = bytes.into_lease(stream)?;
        // SAFETY: the lease outlives the view, and is not used meanwhile.
        let borrowed =
            unsafe { Borrowed::from_raw_parts(stream, lease.as_ptr().cast::<Mode>(), 4)? };
        let modes = borrowed.as_slice();
        let expected = [Mode::Slow, Mode::Fast, Mode::None, Mode::Fast];
        assert_eq!(modes.to_vec()?, expected);
        let tags = modes
            .iter()
            .enumerate()
            .map(op!(|(i, mode): (usize, Mode)| (mode as i16, modes[i] == Mode::Fast)));
        assert_eq!(
            tags.collect()?.to_vec()?,
            expected.map(|mode| (mode as i16, mode == Mode::Fast))
        );
        Ok(())
    });
}
