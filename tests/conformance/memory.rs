//! Memory follows what is in use, and time the number of calls.

use std::{thread, time::Instant};

use anywarp::{ErrorKind, Result, prelude::*};

use crate::support::*;

#[test]
fn collecting_takes_room_for_the_result_and_not_for_the_input() {
    each_private_device(|device| {
        // Where kernels run in software, a limit stands in for a long input.
        let len = if is_emulated(device) { 20_000u64 } else { 20_000_000 };
        device.set_memory_limit(if is_emulated(device) { 100_000 } else { usize::MAX });
        let items = || device.range(0..len);
        let rare = items().filter(op!(|x: u64| x % 7919 == 5)).collect()?;
        assert_same(&rare.to_vec()?, &Vec::from_iter((5..len).step_by(7919)));
        let (first, rest) =
            items().filter(op!(|x: u64| x < 9)).partition(op!(|x: u64| x < 2)).collect()?;
        assert_eq!((first.to_vec()?, rest.len()), (vec![0, 1], 7));
        let half = len / 2;
        let (keys, lengths) = items().map(op!(|x: u64| x / half)).run_lengths::<u64>().collect()?;
        assert_eq!((keys.to_vec()?, lengths.to_vec()?), (vec![0, 1], vec![half; 2]));
        assert!(device.memory_use().peak < len as usize, "{:?}", device.memory_use());

        device.set_memory_limit(5 * len as usize);
        assert_eq!(
            items().intersection(device.range(len - 2..2 * len)).collect()?.to_vec()?,
            [len - 2, len - 1]
        );
        Ok(())
    });
}

#[test]
fn collecting_survives_a_sample_that_misleads() {
    each_device(|device| {
        if is_emulated(device) {
            skipped("a sample, which only a long input gets, on an emulated device");
            return Ok(());
        }
        // The sample of so many items takes every 101st.
        let len = 100u64 << 16;
        let kept = device.range(0..len).filter(op!(|x: u64| x % 101 > 0)).collect()?;
        assert_same(&kept.to_vec()?, &Vec::from_iter((0..len).filter(|x| x % 101 > 0)));
        let faulty = device.range(0..len).filter(op!(|x: u64| 7 / (x ^ 1000) > 0)).collect();
        assert_fails(faulty, ErrorKind::Fault, "division by zero");
        Ok(())
    });
}

#[test]
fn threads_under_a_limit_do_not_run_out_while_there_is_room() {
    each_private_device(|device| {
        const THREADS: usize = 4;
        let (len, rounds) = if is_emulated(device) { (2000, 30) } else { (1 << 20, 200) };
        device.set_memory_limit(THREADS * len * 5);
        let work = |thread: usize| -> Result<()> {
            let (stream, mut rng) = (device.create_stream()?, Rng::new(thread));
            (0..rounds)
                .try_for_each(|_| stream.filled(len / 8 + rng.below(len / 8 * 7), 1u32).map(drop))
        };
        thread::scope(|scope| {
            let threads: [_; THREADS] =
                std::array::from_fn(|thread| scope.spawn(move || work(thread)));
            threads.into_iter().try_for_each(|thread| thread.join().unwrap())
        })
    });
}

#[test]
fn a_graph_shares_scratch_and_temporaries_among_its_calls() {
    each_private_device(|device| {
        let items = random(many(device), |bits| bits as u32);
        let (mut x, mut order) = (device.upload(&items)?, device.filled(items.len(), 0u32)?);
        let mut steps = |count| {
            (0..count).try_for_each(|_| x.iter().argsort().write_to(&mut order).and(x.sort()))
        };
        let before = device.memory_use().in_use;
        let one = device.capture(|| steps(1))?;
        let for_one = device.memory_use().in_use - before;
        let (graph, ()) = device.capture(|| steps(8))?;
        assert!(device.memory_use().in_use - before - for_one < for_one * 3 / 2);
        drop(one);
        graph.launch()?;
        assert!(x.to_vec()?.is_sorted() && order.to_vec()?.into_iter().eq(0..items.len() as u32));
        Ok(())
    });
}

#[test]
fn an_item_past_the_limit_is_refused_on_every_backend() {
    each_device(|device| {
        let refused = |outcome: Result<()>| {
            assert_fails(outcome, ErrorKind::Unsupported, "at most 1024 bytes")
        };
        refused(device.upload(&[[0u8; 1025]]).map(drop));
        refused(device.pinned(1, [0u8; 1025]).map(drop));
        refused(device.repeat([0u8; 1025], 1).count().wait().map(drop));
        refused(
            device
                .range(0u32..2)
                .map(op!(|x: u32| [x; 2000]))
                .reduce(anywarp::ops::First)
                .wait()
                .map(drop),
        );
        assert_eq!(device.upload(&[[7u8; 1024]])?.get(0)?, [7; 1024]);
        Ok(())
    });
}

/// Fails if `work` on ten times as much takes over forty times as long, on each of three tries.
fn assert_linear(work: impl Fn(usize) -> Result<()>) -> Result<()> {
    let time = |count| {
        let start = Instant::now();
        work(count).map(|()| start.elapsed())
    };
    for _ in 0..3 {
        if time(20_000)? < 40 * time(2_000)? {
            return Ok(());
        }
    }
    panic!("the time grows faster than the number of calls");
}

#[test]
fn many_calls_on_slices_of_one_vector_take_linear_time() -> Result<()> {
    let cpu = open_private("cpu")?;
    let (x, side) = (cpu.upload(&[1u32])?, cpu.create_stream()?);
    assert_linear(|count| {
        let mut out = cpu.filled(count, 0u32)?;
        let ninths = x.iter().on(&side).map(op!(|x: u32| 9 / x));
        let mut calls = || (0..count).try_for_each(|i| (&ninths).write_to(out.slice_mut(i..=i)));
        let gate = side.gate()?;
        calls()?;
        gate.open();
        cpu.capture(calls)?.0.launch()?;
        assert_eq!(out.iter().sum().wait()? as usize, 9 * count);
        Ok(())
    })
}

#[test]
fn a_miss_in_the_pool_does_not_walk_its_idle_blocks() -> Result<()> {
    assert_linear(|count| {
        let cpu = open_private("cpu")?;
        let vectors = |len| (0..count).map(|_| cpu.filled(len, 1u32)).collect::<Result<Vec<_>>>();
        drop(vectors(16)?);
        vectors(100).map(drop)
    })
}
