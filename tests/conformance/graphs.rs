//! Capture and replay.

use std::{thread, time::Duration};

use anywarp::{ErrorKind, prelude::*};

use crate::support::*;

#[test]
fn a_pipeline_replays_on_new_data() {
    each_device(|device| {
        let len = many(device);
        let (mut x, mut kept) = (device.filled(len, 0u32)?, device.filled(len, 0u32)?);
        let (graph, (count, total)) = device.capture(|| {
            let count = x.clone().iter().filter(op!(|x: u32| x < 50)).write_to(&mut kept);
            kept.prefix_mut(&count).inclusive_scan_in_place(Sum)?;
            let total = kept.prefix(&count).iter().sum();
            Ok((count, total))
        })?;
        assert_fails(total.wait(), ErrorKind::InvalidArgument, "not been launched");

        let side = device.create_stream()?;
        for (turn, stream) in [device.default_stream(), &side, &side].into_iter().enumerate() {
            let mut items = random(len + turn, |bits| bits as u32 % 100)[..len].to_vec();
            x.copy_from_host(&items)?;
            graph.launch_on(stream)?;
            items.retain(|&x| x < 50);
            let sums = scanned(&items, u32::wrapping_add);
            assert_same(&kept.prefix(&count).to_vec()?, &sums);
            assert_eq!(total.wait()?, sums.into_iter().fold(0, u32::wrapping_add));
        }
        Ok(())
    });
}

#[test]
fn a_capture_runs_nothing_and_leaves_no_trace() {
    each_device(|device| {
        let mut x = device.upload(&[1u32, 2])?;
        let (graph, ()) = device.capture(|| x.fill(9))?;
        drop(graph);
        assert_eq!(x.iter().sum().wait()?, 3);

        let (graph, ()) = device.capture(|| x.fill(9))?;
        drop(x);
        let fresh = device.upload(&[1u32, 2])?;
        graph.launch()?;
        drop(graph);
        assert_eq!(fresh.iter().sum().wait()?, 3);
        Ok(())
    });
}

#[test]
fn what_cannot_be_captured_voids_the_capture() {
    each_device(|device| {
        let x = device.upload(&[1u32, 2])?;
        let (stream, mut pinned) = (device.default_stream(), device.pinned(2, 0u32)?);
        let attempts: [&mut dyn FnMut() -> bool; 7] = [
            &mut || x.to_vec().is_ok(),
            &mut || x.iter().sum().wait().is_ok(),
            &mut || device.upload(&[1u8]).is_ok(),
            &mut || x.copy_to_pinned(&mut pinned).is_ok(),
            &mut || stream.record().is_ok(),
            &mut || device.wait().is_ok(),
            &mut || device.capture(|| Ok(())).is_ok(),
        ];
        for attempt in attempts {
            let ignoring_the_error = device.capture(|| Ok(attempt()));
            assert_fails(ignoring_the_error, ErrorKind::InvalidArgument, "cannot be captured");
        }
        assert_eq!(x.iter().sum().wait()?, 3);
        Ok(())
    });
}

#[test]
fn a_fault_belongs_to_one_launch() {
    each_device(|device| {
        let mut x = device.upload(&[1u32, 0])?;
        let (graph, sum) =
            device.capture(|| Ok(x.iter().map(op!(|x: u32| 60 / x)).collect()?.iter().sum()))?;
        graph.launch()?;
        let kept = sum.as_slice()?.try_clone()?;
        x.set(1, 2)?;
        graph.launch()?;
        assert_eq!(sum.wait()?, 90);
        assert_fails(kept.to_vec(), ErrorKind::Fault, "division by zero");
        Ok(())
    });
}

#[test]
fn each_filter_of_a_graph_mends_as_many_void_items_as_it_writes() {
    each_device(|device| {
        let zeros = device.filled(4, 0u32)?;
        let void = || zeros.iter().map(op!(|x: u32| 60 / x)).collect();
        let (x, mut few, mut many) = (device.upload(&[1u32, 2, 3, 4])?, void()?, void()?);
        let (graph, ()) = device.capture(|| {
            drop(x.iter().filter(op!(|x: u32| x < 2)).write_to(&mut few));
            drop(x.iter().filter(op!(|x: u32| x < 4)).write_to(&mut many));
            Ok(())
        })?;
        graph.launch()?;
        assert_eq!(few.slice(..1).to_vec()?, [1]);
        assert_fails(few.slice(1..2).to_vec(), ErrorKind::Fault, "division by zero");
        assert_eq!(many.slice(..3).to_vec()?, [1, 2, 3]);
        Ok(())
    });
}

#[test]
fn a_launch_is_refused_once_a_vector_has_moved() {
    each_device(|device| {
        let mut x = device.upload(&[1u32, 2, 3])?;
        let (graph, _sum) = device.capture(|| Ok(x.iter().sum()))?;
        x.resize(4, 0)?;
        assert_fails(graph.launch(), ErrorKind::InvalidArgument, "has moved");
        Ok(())
    });
}

#[test]
fn only_a_graphs_own_vectors_grow_in_a_capture() {
    each_device(|device| {
        let mut x = device.upload(&[1u32, 2, 3])?;
        x.truncate(2);
        for len in [3, 4] {
            assert_fails(
                device.capture(|| x.resize(len, 0)),
                ErrorKind::InvalidArgument,
                "lengthening",
            );
            assert_eq!(x.to_vec()?, [1, 2]);
        }
        let (graph, longer) = device.capture(|| {
            let mut copy = x.try_clone()?;
            copy.resize(3, 9).map(|()| copy)
        })?;
        graph.launch()?;
        assert_eq!(longer.to_vec()?, [1, 2, 9]);
        Ok(())
    });
}

#[test]
fn a_graph_that_rewrites_offsets_cannot_make_a_sort_leave_its_slice() {
    each_device(|device| {
        let mut offsets = device.upload(&[0u32, 50, 100])?;
        let toggle = op!(|end: u32| if end == 100 { 150 } else { 100 });
        let (graph, ()) = device.capture(|| offsets.slice_mut(2..).map_in_place(toggle))?;
        let items = random(200, |bits| bits as u32);
        let mut x = device.upload(&items)?;
        thread::scope(|scope| {
            let launcher =
                scope.spawn(|| (0..300).try_for_each(|_| graph.launch().and(device.wait())));
            let (mut lent, neighbour) = x.split_at_mut(100);
            while !launcher.is_finished() {
                lent.segments_mut(&offsets).sort()?;
                assert_same(&neighbour.to_vec()?, &items[100..]);
            }
            launcher.join().unwrap()
        })
    });
}

#[test]
fn a_gate_holds_up_no_read_of_another_graphs_vector() {
    each_gated_device(|device| {
        let (mut a, mut b) = (device.filled(10, 1u32)?, device.filled(10, 1u32)?);
        let _graphs = (device.capture(|| a.fill(2))?, device.capture(|| b.fill(2))?);
        a.iter().sum().wait()?;
        let held = device.create_stream()?;
        let gate = held.gate()?;
        a.on(&held).fill(3)?;
        thread::scope(|scope| {
            let waiter = scope.spawn(|| a.iter().sum().wait());
            thread::sleep(Duration::from_millis(100));
            assert_eq!(b.to_vec()?, [1; 10]);
            gate.open();
            assert_eq!(waiter.join().unwrap()?, 30);
            Ok(())
        })
    });
}
