//! Closures that are too long to unroll: kernels call one copy of them, or run them in a rolled loop.
//! `.ci/compile-checks` holds these recipes to the same budgets of code as light ones.

use anywarp::prelude::*;

use crate::support::*;

/// A loop of unknown length.
#[anywarp::function]
fn digit_sum(x: u32) -> u32 {
    let (mut left, mut sum) = (x, 0u32);
    while left > 0 {
        sum += left % 10;
        left /= 10;
    }
    sum
}

/// Associative, though not to look at.
#[anywarp::function]
fn later_of_the_greater(a: u32, b: u32) -> u32 {
    if digit_sum(b) >= digit_sum(a) { b } else { a }
}

#[test]
fn readers_give_the_same_items_in_every_kernel() {
    each_device(|device| {
        // One is read an item at a time, and the other a few.
        let (looping, three, seven) = (op!(|x: u32| digit_sum(x)), 3u32, 7u32);
        let dividing = op!(|x: u32| {
            // Dividing by a capture itself is light.
            let (first, second) = (three, seven);
            (x / first % second) as f32
        });
        for len in some_sizes(device) {
            let items = random(len, |bits| bits as u32);
            let x = device.upload(&items)?;
            let sums: Vec<_> = items.iter().map(|&x| digit_sum(x)).collect();
            let parts: Vec<_> = items.iter().map(|&x| (x / 3 % 7) as f32).collect();
            let (heavy, medium) = (x.iter().map(&looping), x.iter().map(&dividing));

            assert_same(&heavy.collect()?.to_vec()?, &sums);
            assert_eq!(heavy.sum().wait()?, sums.iter().sum::<u32>());
            assert_eq!(medium.sum().wait()?, parts.iter().sum::<f32>());
            let running = heavy.inclusive_scan(Sum).collect()?;
            assert_same(&running.to_vec()?, &scanned(&sums, |a, b| a + b));
            let running = medium.inclusive_scan(Sum).collect()?;
            assert_same(&running.to_vec()?, &scanned(&parts, |a, b| a + b));

            let odd: Vec<_> = sums.iter().copied().filter(|sum| sum % 2 == 1).collect();
            assert_same(&heavy.filter(op!(|sum: u32| sum % 2 == 1)).collect()?.to_vec()?, &odd);
            let high = heavy.position(op!(|sum: u32| sum > 60)).wait()?;
            assert_eq!(high, sums.iter().position(|&sum| sum > 60));

            let runs: Vec<_> = parts.chunk_by(|a, b| a == b).map(|run| run.len() as u32).collect();
            assert_same(&medium.run_lengths::<u32>().collect()?.1.to_vec()?, &runs);
            let rows: Vec<f32> = parts.chunks_exact(67).map(|row| row.iter().sum()).collect();
            assert_same(&medium.take(rows.len() * 67).rows(67).sum()?.to_vec()?, &rows);

            let mut counts = vec![0; 100];
            sums.iter().for_each(|&sum| counts[sum as usize] += 1);
            assert_same(&heavy.bincount(100)?.to_vec()?, &counts);
            let mut greatest = sums.clone();
            greatest.sort_by(|a, b| b.cmp(a));
            assert_same(&heavy.top_k(5).collect::<u32>()?.1.to_vec()?, &greatest[..len.min(5)]);
        }
        Ok(())
    });
}

#[test]
fn operators_and_comparators_are_called_in_order() {
    each_device(|device| {
        let later = op!(|a: u32, b: u32| later_of_the_greater(a, b));
        let by_digits = op!(|a: u32, b: u32| digit_sum(a).cmp(&digit_sum(b)));
        for len in some_sizes(device) {
            let mut items = random(len, |bits| bits as u32);
            let mut x = device.upload(&items)?;
            let running = scanned(&items, later_of_the_greater);
            assert_eq!(x.iter().reduce(&later).wait()?, running.last().copied());
            assert_same(&x.iter().inclusive_scan(&later).collect()?.to_vec()?, &running);

            let (odd, _) = x.iter().partition(op!(|x: u32| digit_sum(x) % 2 == 1)).collect()?;
            let expected: Vec<_> =
                items.iter().copied().filter(|&x| digit_sum(x) % 2 == 1).collect();
            assert_same(&odd.to_vec()?, &expected);

            x.sort_by(by_digits)?;
            items.sort_by_key(|&x| digit_sum(x));
            assert_same(&x.to_vec()?, &items);
            let both = x.iter().union(x.iter()).by(&by_digits).collect()?;
            assert_same(&both.to_vec()?, &items);
        }
        Ok(())
    });
}

#[test]
fn their_faults_are_reported() {
    each_device(|device| {
        let (x, table) = (device.range(0..1025u32), device.upload(&[1u32; 9])?);
        let read = x.clone().map(op!(|x: u32| table[digit_sum(x) as usize] as f32)).sum();
        assert_fails(read.wait(), anywarp::ErrorKind::Fault, "index out of range");
        let added = x.reduce(op!(|a: u32, b: u32| a.max(b) * table[digit_sum(b) as usize]));
        assert_fails(added.wait(), anywarp::ErrorKind::Fault, "index out of range");
        Ok(())
    });
}
