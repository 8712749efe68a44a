//! A fault names the application's call, and a bad index its value and the length.

use anywarp::{ErrorKind::Fault, Result, prelude::*};

use crate::support::*;

/// Asserts a fault of the call `name` on `line`, whose message goes on with `cause`.
#[track_caller]
fn assert_names<T: std::fmt::Debug>(outcome: Result<T>, name: &str, line: u32, cause: &str) {
    assert_fails(outcome, Fault, &format!("`{name}` at {}:{line}: {cause}", file!()));
}

fn bad_index(index: impl std::fmt::Display, len: usize) -> String {
    format!("index out of range (the index is {index} and the length is {len})")
}

#[test]
fn gathers_and_scatters_name_the_index_and_the_length() {
    each_device(|device| {
        for wild in [5, -1, i64::MIN, 0x1234_5678_9abc_def0] {
            let (at, cause) = (device.upload(&[0, wild, 4])?, bad_index(wild, 5));
            let (mut x, ones) = (device.filled(5, 1u32)?, || device.repeat(1u32, 3));
            let (found, line) = (x.iter().gather(at.iter()).collect()?, line!());
            assert_names(found.iter().sum().wait(), "collect", line, &cause);

            let (_, line) = (ones().write_to(x.scatter(at.iter()))?, line!());
            assert_names(x.to_vec(), "write_to", line, &cause);

            x.fill(0)?;
            let (_, line) = (at.iter().zip(ones()).scatter_reduce(&mut x, Sum)?, line!());
            assert_names(x.to_vec(), "scatter_reduce", line, &cause);

            // Floats are summed in order, by several inner calls.
            let (mut y, pairs) = (device.filled(5, 0f32)?, at.iter().zip(device.repeat(1f32, 3)));
            let (_, line) = (pairs.scatter_reduce(&mut y, Sum)?, line!());
            assert_names(y.to_vec(), "scatter_reduce", line, &cause);

            let segments = device.range(0u32..10).rows(2);
            let found = segments.lower_bound(at.iter().zip(ones()))?.collect()?;
            assert_fails(found.to_vec(), Fault, &cause);
        }
        Ok(())
    });
}

#[test]
fn rows_are_counted_as_rows() {
    each_device(|device| {
        for (row, text) in [(4, "4"), (9, "9"), (-1, "negative or huge")] {
            let (mut x, at) = (device.filled(12, 1u32)?, device.upload(&[1, row])?);
            let cause = format!("(the index is {text} and there are 4 rows)");
            assert_fails(x.iter().rows(3).gather(at.iter()).collect()?.to_vec(), Fault, &cause);
            device.range(0u32..6).write_to(x.rows_mut(3).scatter(at.iter()))?;
            assert_fails(x.to_vec(), Fault, &cause);
        }
        Ok(())
    });
}

#[test]
fn a_length_past_32_bits_is_whole() {
    each_device(|device| {
        let at = device.upload(&[u64::MAX])?;
        let found = |len: u64| device.range(0..len).gather(at.iter()).sum().wait();
        assert_fails(found((1 << 40) + 3), Fault, &bad_index(u64::MAX, (1 << 40) + 3));
        assert_fails(found(1 << 60), Fault, "the length is at least");
        Ok(())
    });
}

#[test]
fn a_closure_names_its_index_or_the_bound_of_its_range() {
    each_device(|device| {
        let x = device.filled(5, 1u32)?;
        let closure_line = line!() + 1;
        let read = op!(|(how, a, b): (u8, usize, usize)| match how {
            0 => x[a],
            1 => [1, 2, 3][a],
            2 => x[a..b].len() as u32,
            3 => x[a..=b].len() as u32,
            _ => (0..2).map(|i| x[a + i]).sum::<u32>(),
        });
        for (case, cause) in [
            ((0, usize::MAX, 0), bad_index(usize::MAX, 5)),
            ((1, 3, 0), bad_index(3, 3)),
            ((2, 1, 6), bad_index(6, 5)),
            ((2, 7, 5), bad_index(7, 5)),
            ((2, 3, 2), "index out of range".to_owned()),
            ((3, 1, 5), bad_index(5, 5)),
            ((3, 0, usize::MAX), bad_index(usize::MAX, 5)),
            ((4, 4, 0), bad_index(5, 5)),
        ] {
            let (total, line) = (device.repeat(case, 1).map(read).sum(), line!());
            let cause = format!("{cause} in the closure at {}:{closure_line}", file!());
            assert_names(total.wait(), "sum", line, &cause);
        }
        Ok(())
    });
}

#[test]
fn of_many_bad_indices_one_is_named_with_its_own_length() {
    each_device(|device| {
        let (len, x) = (many(device), device.filled(1000, 1u32)?);
        let read = op!(|i: usize| x[..i % 1000][i % 1000 * 3 + 7]);
        for _ in 0..5 {
            let error = device.range(0..len).map(read).sum().wait().unwrap_err().to_string();
            assert!((0..1000).any(|n| error.contains(&bad_index(n * 3 + 7, n))), "{error}");
        }
        Ok(())
    });
}

#[test]
fn a_search_names_no_index_past_the_item_that_it_finds() {
    each_device(|device| {
        let (x, at) = (device.upload(&[1u32, 2])?, device.upload(&[0u32, 7, 1, 9])?);
        let find = |item: u32| x.iter().gather(at.iter()).position(op!(|x: u32| x == item)).wait();
        assert_eq!(find(1)?, Some(0));
        assert_fails(find(2), Fault, &bad_index(7, 2));
        Ok(())
    });
}

#[test]
fn a_graph_names_the_captured_call_at_each_launch() {
    each_device(|device| {
        let (x, mut at) = (device.filled(5, 1u32)?, device.filled(1, 0u32)?);
        let (graph, (total, line)) = device.capture(|| {
            _ = x.iter().gather(device.range(0..5)).sum();
            Ok((x.iter().gather(at.iter()).sum(), line!()))
        })?;
        for index in [8, 1, 6] {
            at.fill(index)?;
            graph.launch()?;
            match index {
                1 => assert_eq!(total.wait()?, 1),
                _ => assert_names(total.wait(), "sum", line, &bad_index(index, 5)),
            }
        }
        Ok(())
    });
}

#[test]
fn other_faults_name_their_calls_too() {
    each_device(|device| {
        let (x, offsets) = (device.upload(&[3u32, 1, 2])?, device.upload(&[2u32, 1])?);
        let (sums, line) = (x.iter().segments(offsets.iter()).sum()?, line!());
        assert_names(sums.to_vec(), "sum", line, "bad segment offsets");
        let (room, line) = (device.unfilled::<u32>(3)?, line!());
        assert_names(room.to_vec(), "unfilled", line, "these items");
        Ok(())
    });
}

/// A thread of rayon's that waits in one call, for `cpu` or a compile, runs the other's task meanwhile.
#[test]
fn tasks_that_share_threads_keep_their_own_lines() {
    use rayon::prelude::{IntoParallelIterator, ParallelIterator};
    each_device(|device| {
        let (x, len) = (device.filled(5, 1u32)?, many(device));
        let wild = || x.iter().gather(device.repeat(5u32, len));
        (0..24).into_par_iter().for_each(|task| {
            let (total, line) = match task % 2 {
                0 => (DeviceIterator::sum(wild()), line!()),
                _ => (DeviceIterator::sum(wild()), line!()),
            };
            assert_names(total.wait(), "sum", line, &bad_index(5, 5));
        });
        Ok(())
    });
}
