//! `{:?}` of vectors and their views.

use std::{cmp::Reverse, fmt::Debug, marker::PhantomData};

use anywarp::{Nullable, prelude::*};

use crate::support::*;

#[track_caller]
fn assert_shows(buffer: impl Debug, words: &str) {
    let text = format!("{buffer:?}");
    assert!(text.contains(words), "{words:?} is not in: {text}");
}

#[test]
fn a_buffer_shows_its_first_and_last_items() {
    each_device(|device| {
        for len in 0..=8 {
            let items = Vec::from_iter(0..len);
            assert_shows(
                device.upload(&items)?,
                &format!("DeviceVec {{ len: {len}, items: {items:?}, "),
            );
        }
        let mut x = device.range(0u32..1000).collect()?;
        assert_shows(&x, "len: 1000, items: [0, 1, 2, 3, .., 996, 997, 998, 999], stream: ");
        assert_shows(x.slice_mut(1..10), "len: 9, items: [1, 2, 3, 4, .., 6, 7, 8, 9]");
        assert_shows(x.prefix(&device.range(0..3).count()), "Prefix { len: 3, items: [0, 1, 2]");
        assert_shows(x.slice_mut(..4).as_arrays::<2>()?, "items: [[0, 1], [2, 3]]");
        assert!(format!("{:.1?}", device.upload(&[0.26f32])?).contains("[0.3]"));
        Ok(())
    });
}

#[test]
fn an_item_shows_as_its_derived_debug_would_even_without_one() {
    #[derive(Clone, Copy, Debug, Item)]
    struct Named<T> {
        r#type: (bool, [i8; 2]),
        unit: PhantomData<T>,
    }
    #[derive(Clone, Copy, Debug, Item)]
    #[repr(u8)]
    enum Shape {
        Point,
        Circle(f64),
        Square { side: u128 },
    }
    #[derive(Clone, Copy, Item)]
    struct NoDebug(u16);

    each_device(|device| {
        let named = Named::<u8> { r#type: (true, [-1, 2]), unit: PhantomData };
        let items = [Shape::Point, Shape::Circle(0.5), Shape::Square { side: 3 }]
            .map(|shape| (shape, named, Reverse(1u8), Nullable::Valid((2u8,))));
        assert_shows(device.upload(&items)?, &format!("{items:?}"));
        assert_shows(device.upload(&[NoDebug(7)])?, "items: [NoDebug(7)]");
        Ok(())
    });
}

#[test]
fn a_buffer_that_cannot_be_read_shows_why_and_harms_nothing() {
    each_device(|device| {
        let mut x = device.filled(100, 1u32)?;
        device.range(0u32..2).map(op!(|x: u32| 1 / x)).write_to(x.slice_mut(50..))?;
        assert_shows(&x, "len: 100, error: Fault: ");
        assert_shows(x.slice(..2), "items: [1, 1]");

        let (graph, total) = device.capture(|| {
            assert_shows(&x, "while a graph is captured");
            Ok(x.slice(..50).iter().sum())
        })?;
        graph.launch()?;
        assert_eq!(total.wait()?, 50);
        Ok(())
    });
}
