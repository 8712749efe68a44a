//! Sources, adaptors and outputs.

use anywarp::{ErrorKind, Result, prelude::*};

use crate::{edges::edge_sizes, for_types, support::*};

#[test]
fn saxpy_at_every_edge_and_offset() {
    each_device(|device| {
        for (turn, len) in edge_sizes(device).into_iter().enumerate() {
            let (a, from) = (turn as f32, turn % 4);
            let (xs, ys) = (random(len + from, number::<f32>), random(len, number::<f32>));
            let expected: Vec<f32> = xs[from..].iter().zip(&ys).map(|(x, y)| a * x + y).collect();
            let (x, mut y) = (device.upload(&xs)?, device.upload(&ys)?);
            let pairs = x.slice(from..).iter().zip(y.iter());
            let z = pairs.map(op!(|(x, y): (f32, f32)| a * x + y)).collect()?;
            assert_same(&z.to_vec()?, &expected);
            y.zip_in_place(x.slice(from..).iter(), op!(|y: f32, x: f32| a * x + y))?;
            assert_same(&y.to_vec()?, &expected);
        }
        Ok(())
    });
}

fn maps_in_place<T: Number>(device: &Device) -> Result<()> {
    let items = random(many(device), number::<T>);
    let mut x = device.upload(&items)?;
    x.slice_mut(1..).map_in_place(op!(|x: T| x * x))?;
    let squares = items[1..].iter().map(|&x| T::times(x, x));
    assert_same(&x.to_vec()?, &[items[0]].into_iter().chain(squares).collect::<Vec<T>>());
    Ok(())
}
for_types!(maps_in_place: u8, i16, i32, u64);

#[test]
fn ranges_have_rusts_ends() {
    each_device(|device| {
        let all: Vec<i8> = (i8::MIN..=i8::MAX).collect();
        assert_eq!(device.range(i8::MIN..=i8::MAX).collect()?.to_vec()?, all);
        assert_eq!(device.range(-2i8..1).collect()?.to_vec()?, [-2, -1, 0]);
        let (high, low) = (5i8, 4);
        assert!(device.range(high..low).collect()?.is_empty());
        assert_fails(device.range(0i8..).collect(), ErrorKind::InvalidArgument, "both ends");
        assert_fails(device.range(0..u64::MAX).collect(), ErrorKind::Unsupported, "at most");
        Ok(())
    });
}

#[test]
fn adaptors_compose_as_the_standard_ones_do() {
    each_device(|device| {
        let mut rng = Rng::new(0);
        for len in some_sizes(device).into_iter().chain([2048, 4099]) {
            let items = random(len, |bits| bits as u16);
            let x = device.upload(&items)?;
            let [skip, take, step] = [len / 8 + 2, 2 * len + 1, 3].map(|bound| rng.below(bound));

            let found = x.iter().skip(skip).rev().take(take).enumerate().collect()?;
            let expected = items.iter().copied().skip(skip).rev().take(take).enumerate();
            assert_same(&found.to_vec()?, &expected.collect::<Vec<_>>());

            let found = x.iter().step_by(step + 1).chain(device.range(0u16..9)).collect()?;
            let expected = items.iter().copied().step_by(step + 1).chain(0..9);
            assert_same(&found.to_vec()?, &expected.collect::<Vec<_>>());
        }
        assert_fails(
            device.range(0u16..9).step_by(0).collect(),
            ErrorKind::InvalidArgument,
            "step",
        );
        Ok(())
    });
}

#[test]
fn adaptors_follow_a_length_on_the_device() {
    each_device(|device| {
        let x = device.range(0u16..5000).collect()?;
        let count = device.repeat(1u32, 3000).count();
        let found = x.prefix(&count).iter().skip(7).rev().take(2999).enumerate().collect()?;
        assert_same(&found.to_vec()?, &(7..3000).rev().enumerate().collect::<Vec<_>>());
        let found = x.prefix(&count).iter().step_by(7).chain(device.range(0u16..9)).collect()?;
        assert_same(&found.to_vec()?, &(0..3000).step_by(7).chain(0..9).collect::<Vec<_>>());
        Ok(())
    });
}

#[test]
fn nine_columns_zip_and_unzip() {
    each_device(|device| {
        let len = 2051;
        let bytes = random(len, |bits| bits as u8);
        let (a, b) = (device.upload(&bytes)?, device.range(0..len as u64).collect()?);
        let (a, b, c) = (a.iter(), b.iter(), device.repeat(0.5f32, len));
        let rows = zip((a, b, &c, a, a, b, &c, b, a));
        let mut first = device.filled(len, 0u8)?;
        let mut eighth = device.filled(len + 1, 0u64)?;
        let mut third = device.filled(len, 0.0f32)?;
        let (d8, d64, d32) = (discard(), discard(), discard());
        rows.write_to((&mut first, d64, &mut third, d8, d8, d64, d32, &mut eighth, d8))?;
        assert_same(&first.to_vec()?, &bytes);
        assert_same(&third.to_vec()?, &vec![0.5; len]);
        assert_same(&eighth.to_vec()?, &(0..len as u64).chain([0]).collect::<Vec<_>>());
        Ok(())
    });
}

#[test]
fn zipping_different_lengths_fails() {
    each_device(|device| {
        let x = device.filled(10, 1.0f32)?;
        let refused = x.iter().zip(x.slice(1..).iter()).collect();
        assert_fails(refused, ErrorKind::InvalidArgument, "10 items with 9");
        let [none, nine] = [0, 9].map(|len| device.repeat(1u32, len).count());
        assert_eq!(x.prefix(&nine).iter().zip(x.slice(1..).iter()).count().wait()?, 9);
        for count in [&none, &nine] {
            let faulted = x.prefix(count).iter().zip(x.iter()).count();
            assert_fails(faulted.wait(), ErrorKind::Fault, "lengths");
        }
        Ok(())
    });
}

#[test]
fn scatter_undoes_gather() {
    each_device(|device| {
        let len = many(device);
        let items = random(len, |bits| bits as u32);
        let order: Vec<i32> = (0..len).map(|i| (i * 7919 % len) as i32).collect();
        let (x, at) = (device.upload(&items)?, device.upload(&order)?);
        let gathered = x.iter().gather(at.iter()).collect()?;
        let expected: Vec<u32> = order.iter().map(|&i| items[i as usize]).collect();
        assert_same(&gathered.to_vec()?, &expected);
        let mut back = device.filled(len, 0u32)?;
        gathered.iter().write_to(back.scatter(at.iter()))?;
        assert_same(&back.to_vec()?, &items);
        Ok(())
    });
}

#[test]
fn wild_indices_are_faults() {
    each_device(|device| {
        for wild in [3, -1, i32::MAX, i32::MIN] {
            let (mut x, at) = (device.filled(4, 1u32)?, device.upload(&[0, wild])?);
            let gathered = x.slice(..3).iter().gather(at.iter()).collect()?;
            assert_fails(gathered.to_vec(), ErrorKind::Fault, "index out of range");
            device.filled(2, 9u32)?.iter().write_to(x.slice_mut(..3).scatter(at.iter()))?;
            assert_fails(x.to_vec(), ErrorKind::Fault, "index out of range");
            assert_eq!(x.get(3)?, 1);
        }
        Ok(())
    });
}

#[test]
fn one_whole_item_wins_a_scatter() {
    each_device(|device| {
        let len = many(device) as u64;
        let mut places = device.filled(3, [0u64; 5])?;
        let at = device.range(0..len).map(op!(|i: u64| i % 3));
        device.range(0..len).map(op!(|i: u64| [i; 5])).write_to(places.scatter(at))?;
        for (place, item) in (0..).zip(places.to_vec()?) {
            assert_eq!((item, item[0] % 3), ([item[0]; 5], place));
        }
        Ok(())
    });
}

#[test]
fn for_each_visits_each_item_once() {
    each_device(|device| {
        let len = many(device);
        let mut visits = device.filled(len, 0u32)?;
        let even = device.range(0..len).filter(op!(|i: usize| i % 2 == 0));
        even.for_each(op!(|i: usize| visits[i].fetch_add(1)))?;
        assert_same(
            &visits.to_vec()?,
            &(0..len).map(|i| u32::from(i % 2 == 0)).collect::<Vec<_>>(),
        );
        Ok(())
    });
}
