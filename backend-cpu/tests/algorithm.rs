//! The host algorithms against plain loops, in pools of every temper.

use std::panic::catch_unwind;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::sync::{Barrier, RwLock};

use anywarp_cpu::algorithm::{
    ScanKind, compact, for_each, histogram, position, reduce, reduce_sparse, scan,
};
use rayon::prelude::*;

const SIZES: [usize; 12] = [0, 1, 2, 5, 31, 32, 33, 1000, 16383, 16384, 16385, 100_003];

fn item(index: usize) -> u32 {
    ((index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 29) as u32 | 1 << 16
}

/// Composes affine maps, packed as a factor above an offset: associative, not commutative.
fn compose(f: u32, g: u32) -> u32 {
    ((f >> 16) * (g >> 16)) << 16 | ((f & 0xffff) * (g >> 16) + (g & 0xffff)) & 0xffff
}

fn cells(len: usize) -> Vec<AtomicU32> {
    (0..len).map(|index| AtomicU32::new(item(index))).collect()
}

fn values(cells: Vec<AtomicU32>) -> Vec<u32> {
    cells.into_iter().map(AtomicU32::into_inner).collect()
}

fn pool(threads: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

fn check_scan_in_place(len: usize, initial: Option<u32>, kind: ScanKind) {
    let (data, reads) = (cells(len), AtomicUsize::new(0));
    let get = |i: usize| {
        reads.fetch_add(1, Relaxed);
        data[i].load(Relaxed)
    };
    scan(len, get, initial, kind, compose, |i, total| data[i].store(total, Relaxed), |_| ());
    let mut total = initial;
    let expected = (0..len).map(|i| {
        let before = total.unwrap_or(item(i));
        let after = total.map_or(item(i), |total| compose(total, item(i)));
        total = Some(after);
        if kind == ScanKind::Inclusive { after } else { before }
    });
    assert!(values(data).into_iter().eq(expected), "{len} items, {initial:?}, {kind:?}");
    assert_eq!(reads.into_inner(), len);
}

#[test]
fn for_each_visits_each_index_once() {
    for len in SIZES {
        let data = cells(len);
        for_each(len, |i| _ = data[i].fetch_add(1, Relaxed));
        assert!(values(data).into_iter().eq((0..len).map(|i| item(i).wrapping_add(1))));
    }
}

#[test]
#[allow(unsafe_code)]
fn copy_bytes_stops_at_the_last_byte() {
    for len in [0, 1, 7, 65536, 300_001] {
        let from: Vec<u8> = (0..len + 1).map(|i| item(i) as u8 | 1).collect();
        let mut to = vec![0; len + 1];
        // SAFETY: two separate vectors, both longer than `len`.
        unsafe { anywarp_cpu::algorithm::copy_bytes(from.as_ptr(), to.as_mut_ptr(), len) };
        assert_eq!((&to[..len], to[len]), (&from[..len], 0));
    }
}

#[test]
fn reductions_match_a_loop() {
    for len in SIZES {
        assert_eq!(reduce::<_, false>(len, item, compose), (0..len).map(item).reduce(compose));
        let sum = (0..len).map(item).reduce(u32::wrapping_add);
        assert_eq!(reduce::<_, true>(len, item, u32::wrapping_add), sum);
        let sum = (len > 0).then(|| len * (len - 1) / 2);
        assert_eq!(reduce::<_, true>(len, |i| i, |a, b| a + b), sum);
        for every in [1, 3, 40_000] {
            let get = |i| (i % every == every - 1).then(|| item(i));
            assert_eq!(reduce_sparse(len, get, compose), (0..len).filter_map(get).reduce(compose));
        }
    }
}

#[test]
fn scans_match_a_loop() {
    for len in SIZES {
        for kind in [ScanKind::Inclusive, ScanKind::Exclusive] {
            check_scan_in_place(len, None, kind);
            check_scan_in_place(len, Some(0x0003_0005), kind);
        }
    }
}

#[test]
fn compaction_in_place_is_stable_and_writes_nothing_else() {
    for len in SIZES {
        for every in [1, 2, 50_000] {
            let keep = |x: &u32| x.is_multiple_of(every);
            let data = cells(len);
            let get = |i: usize| Some(data[i].load(Relaxed)).filter(keep);
            let get = |i| get(i).map(|x| (0, x));
            let [kept] = compact::<_, 1, true>(len, get, |_, j, x| data[j].store(x, Relaxed));
            let mut expected: Vec<u32> = (0..len).map(item).filter(keep).collect();
            assert_eq!(kept, expected.len());
            expected.extend((kept..len).map(item));
            assert_eq!(values(data), expected);
        }
    }
}

#[test]
fn position_finds_the_first_match_and_stops() {
    for len in SIZES {
        assert_eq!(position(len, |_| false), None);
        assert_eq!(position(len, |i| i + 1 == len), len.checked_sub(1));
    }
    for first in [0, 32767, 32768, 200_000] {
        assert_eq!(position(usize::MAX, |i| i >= first), Some(first));
    }
}

#[test]
fn float_results_do_not_depend_on_the_thread_count() {
    let len = 200_000;
    let results = [1, 2, 5].map(|threads| {
        let (get, out) = (|i| item(i) as f32 - 2e9, cells(len));
        let put = |i: usize, total: f32| out[i].store(total.to_bits(), Relaxed);
        let sum = pool(threads).install(|| {
            scan(len, get, None, ScanKind::Inclusive, |a, b| a + b, put, |_| ());
            reduce::<_, true>(len, get, |a, b| a + b)
        });
        (sum, values(out))
    });
    assert!(results.iter().all(|result| *result == results[0]));
}

#[test]
fn a_scan_finishes_when_every_other_thread_is_blocked() {
    let (gate, arrived) = (RwLock::new(()), Barrier::new(3));
    pool(3).scope(|scope| {
        let _closed = gate.write();
        for _ in 0..2 {
            scope.spawn(|_| {
                arrived.wait();
                drop(gate.read());
            });
        }
        arrived.wait();
        check_scan_in_place(100_003, None, ScanKind::Inclusive);
    });
}

#[test]
fn scans_nest_in_rayon_and_rayon_nests_in_scans() {
    pool(4).install(|| {
        (0..8).into_par_iter().for_each(|_| {
            let get = |i| {
                if i % 5000 == 0 {
                    rayon::yield_now();
                }
                i
            };
            let check = |i, total| assert_eq!(total, i * (i + 1) / 2);
            scan(100_000, get, None, ScanKind::Inclusive, |a, b| a + b, check, |_| ());
        });
    });
}

#[test]
fn a_panic_in_one_chunk_reaches_the_caller() {
    let get = |i| if i == 70_000 { panic!("item 70000") } else { Some(i) };
    let payload = pool(4).install(|| {
        catch_unwind(|| compact::<_, 1, false>(200_000, |i| get(i).map(|x| (0, x)), |_, _, _| ()))
    });
    assert_eq!(payload.unwrap_err().downcast_ref(), Some(&"item 70000"));
}

#[test]
fn histograms_match_a_loop_with_tables_and_with_queues() {
    for (len, bins) in [(0, 3), (1000, 7), (100_003, 1), (100_003, 999), (100_003, 300_001)] {
        let bin = |i| item(i) as usize % (bins + 2);
        let (mut totals, mut expected) = (vec![7; bins], vec![7; bins + 2]);
        (0..len).for_each(|i| expected[bin(i)] += i);
        pool(3).install(|| {
            histogram(len, |i, tally| tally.add(bin(i), i), (0, |a, b| a + b), &mut totals)
        });
        assert_eq!(totals, expected[..bins]);
    }
}
