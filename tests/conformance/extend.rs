//! Appending to a vector.

use anywarp::{ErrorKind, prelude::*};

use crate::support::*;

#[test]
fn appends_from_iterators_slices_and_the_host() {
    each_device(|device| {
        let (mut x, mut expected) = (device.upload::<u32>(&[])?, Vec::new());
        let (side, cpu) = (device.create_stream()?, Device::open("cpu")?);
        for len in some_sizes(device).into_iter().chain([1, 0]) {
            let items = random(len, |bits| bits as u32);
            let (new, half) = (side.upload(&items)?, device.repeat(1usize, len / 2).sum());
            x.extend(new.iter().rev())?;
            expected.extend(items.iter().rev());
            x.extend(new.prefix(&half).iter())?;
            expected.extend(&items[..len / 2]);
            x.extend(new.iter().filter(op!(|x: u32| x % 3 == 0)))?;
            expected.extend(items.iter().filter(|&x| x % 3 == 0));
            x.extend_from_slice(new.slice(len / 3..))?;
            expected.extend(&items[len / 3..]);
            x.extend_from_slice(cpu.upload(&items)?.as_slice())?;
            x.extend_from_host(&items)?;
            expected.extend([&items[..], &items].concat());
            assert_same(&x.to_vec()?, &expected);
        }
        Ok(())
    });
}

#[test]
fn an_error_leaves_it_as_it_was() {
    each_device(|device| {
        let (mut x, shares) = (device.upload(&[1u32, 2])?, op!(|x: u32| 6 / x));
        let numbers = || device.range(0u32..3);
        assert_fails(x.extend(numbers().step_by(0)), ErrorKind::InvalidArgument, "step_by");
        assert_fails(x.extend(device.repeat(0, 1 << 60)), ErrorKind::OutOfMemory, "memory");
        let faulty = numbers().map(shares).filter(op!(|x: u32| x > 0));
        assert_fails(x.extend(faulty), ErrorKind::Fault, "zero");
        let other = open_private("cpu")?.upload(&[3u32])?;
        assert_fails(x.extend(other.iter()), ErrorKind::InvalidArgument, "another device");
        let captured = device.capture(|| x.extend(numbers())).map(drop);
        assert_fails(captured, ErrorKind::InvalidArgument, "lengthening");
        let mut void = numbers().map(shares).collect()?;
        void.truncate(0);
        assert_fails(x.extend(void.iter()), ErrorKind::Fault, "zero");
        assert_eq!(x.to_vec()?, [1, 2]);

        // A fault that comes later voids only the new items.
        x.extend(numbers().map(shares))?;
        assert_fails(x.get(2), ErrorKind::Fault, "zero");
        assert_eq!(x.slice(..2).to_vec()?, [1, 2]);
        Ok(())
    });
}

#[test]
fn a_graph_extends_its_own_vectors() {
    each_device(|device| {
        let mut x = device.upload(&[1u32, 2])?;
        let (graph, twice) = device.capture(|| {
            let mut twice = x.try_clone()?;
            twice.extend(x.iter().rev())?;
            twice.extend(x.iter().take(0)).map(|()| twice)
        })?;
        x.set(0, 5)?;
        graph.launch()?;
        assert_eq!(twice.to_vec()?, [5, 2, 2, 5]);
        Ok(())
    });
}
