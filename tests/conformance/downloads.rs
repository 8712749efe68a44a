//! Downloads that are awaited.

use std::{
    pin::pin,
    task::{Context, Waker},
};

use anywarp::{ErrorKind, prelude::*};

use crate::support::*;

#[test]
fn give_the_items_of_vectors_slices_and_prefixes() {
    each_device(|device| {
        let side = device.create_stream()?;
        for len in some_sizes(device) {
            let items = random(len, |bits| (bits as u16, bits >> 63 == 1));
            let (x, count) = (side.upload(&items)?, side.repeat(1usize, len / 2).sum());
            assert_same(&block_on(x.iter().collect()?.to_vec_async())?, &items);
            assert_same(&block_on(x.slice(len / 3..).to_vec_async())?, &items[len / 3..]);
            assert_same(&block_on(x.prefix(&count).to_vec_async())?, &items[..len / 2]);
        }
        Ok(())
    });
}

#[test]
fn a_long_one_goes_in_pieces_and_may_be_dropped() {
    each_device(|device| {
        let items = Vec::from_iter(0..(41u64 << 17) + 1);
        let mut x = device.upload(&items)?;
        device.wait()?;
        drop(pin!(x.to_vec_async()).poll(&mut Context::from_waker(Waker::noop())));
        x.set(0, 0)?;
        assert!(block_on(x.to_vec_async())? == items);
        Ok(())
    });
}

#[test]
fn yield_until_the_writer_has_run() {
    each_gated_device(|device| {
        let stream = device.create_stream()?;
        let mut x = stream.filled(3, 1u32)?;
        x.to_vec()?;
        let gate = stream.gate()?;
        x.fill(2)?;
        let mut download = pin!(x.to_vec_async());
        assert!(download.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
        gate.open();
        assert_eq!(block_on(download)?, [2; 3]);
        Ok(())
    });
}

#[test]
fn report_faults_and_are_no_part_of_a_graph() {
    each_device(|device| {
        let void = device.range(0u32..3).map(op!(|x: u32| 6 / x)).collect()?;
        assert_fails(block_on(void.to_vec_async()), ErrorKind::Fault, "zero");
        let x = device.upload(&[1u8])?;
        let captured = device.capture(|| block_on(x.to_vec_async())).map(drop);
        assert_fails(captured, ErrorKind::InvalidArgument, "cannot be captured");
        Ok(())
    });
}
