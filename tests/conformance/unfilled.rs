//! Vectors whose items have not been written.

use std::fmt::Debug;

use anywarp::{ErrorKind, Result, prelude::*};

use crate::support::*;

#[track_caller]
fn assert_unwritten(outcome: Result<impl Debug>) {
    assert_fails(outcome, ErrorKind::Fault, "read before they were written");
}

#[test]
fn only_what_was_written_can_be_read() {
    each_device(|device| {
        for len in some_sizes(device) {
            let mut x = device.unfilled(len + 1)?;
            device.range(0..len as u32).write_to(&mut x)?;
            assert_same(&x.slice(..len).to_vec()?, &Vec::from_iter(0..len as u32));
            assert_unwritten(x.get(len));

            let mut odd = device.unfilled(len + 1)?;
            let count = x.slice(..len).iter().filter(op!(|x: u32| x % 2 == 1)).write_to(&mut odd);
            let expected = Vec::from_iter((1..len as u32).step_by(2));
            assert_same(&odd.prefix(&count).to_vec()?, &expected);
            assert_eq!(odd.prefix(&count).iter().max().wait()?, expected.last().copied());
            assert_unwritten(odd.get(expected.len()));
        }
        assert_eq!(device.unfilled::<u8>(0)?.to_vec()?, []);
        Ok(())
    });
}

#[test]
fn stale_memory_reaches_the_host_by_no_way() {
    each_private_device(|device| {
        drop(device.filled(100, 77u32)?);
        let mut x = device.unfilled::<u32>(100)?;
        let (mut host, mut pinned) = ([0; 100], device.pinned(100, 0)?);
        assert_unwritten(x.copy_to_host(&mut host));
        assert_eq!(host, [0; 100]);
        x.copy_to_pinned(&mut pinned)?;
        assert_unwritten(pinned.as_slice());
        assert_unwritten(x.iter().sum().wait());
        assert_unwritten(x.clone().to_vec());
        assert_unwritten(x.to_device(&open_private("cpu")?).and_then(|copy| copy.to_vec()));
        match device.range(0usize..1).map(op!(|i: usize| x[i])).sum().wait() {
            // Under `ANYWARP_CHECK=global` a simulator reports the read itself.
            Err(error) if error.to_string().starts_with("read of uninitialised global memory") => {}
            outcome => assert_unwritten(outcome),
        }
        device.range(0u32..1).write_to(x.scatter(device.range(0..1)))?;
        assert_unwritten(x.get(1));
        x.fill(5)?;
        assert_eq!(x.to_vec()?, [5; 100]);
        Ok(())
    });
}

#[test]
fn a_graph_writes_an_older_one_and_zeroes_its_own() {
    each_device(|device| {
        let mut older = device.unfilled(3)?;
        let (graph, own) = device.capture(|| {
            device.filled(2, 77u32)?.iter().write_to(&mut older)?;
            device.unfilled::<u32>(2)
        })?;
        assert_unwritten(older.get(0));
        graph.launch()?;
        assert_eq!((older.slice(..2).to_vec()?, own.to_vec()?), (vec![77, 77], vec![0, 0]));
        assert_unwritten(older.get(2));
        Ok(())
    });
}
