//! Small inputs of the kinds that have broken other libraries, where no family's test has them.
#![allow(unsafe_code)] // Launches a test kernel.

use anywarp::{ErrorKind, Result, kernel::Program, prelude::*};

use crate::{primitives::each_kernel_device, support::*};

/// How often to repeat a call whose schedule varies.
fn repeats(device: &Device, on_hardware: usize) -> usize {
    if device.backend().is_gpu() && !is_emulated(device) { on_hardware } else { 3 }
}

#[test]
fn float_scans_by_key_and_by_closure_give_the_same_bits_every_time() {
    each_device(|device| {
        let len = many(device);
        let tenths = device.upload(&vec![0.3f64; len])?;
        let one_key = device.upload(&vec![7u16; len])?;
        let wild =
            device.upload(&Vec::from_iter((0..len).map(|i| [1e8, 1., -1e8, 0.1f32][i % 4])))?;
        let bits = || -> Result<Vec<u64>> {
            let by_key = tenths.iter().by_key(one_key.iter()).inclusive_scan(Sum).collect()?;
            assert!((by_key.get(len - 1)? / len as f64 - 0.3).abs() < 1e-9);
            let by_closure = wild.iter().inclusive_scan(op!(|a: f32, b: f32| a + b)).collect()?;
            let all = by_closure.to_vec()?.into_iter().map(f64::from).chain(by_key.to_vec()?);
            Ok(all.map(f64::to_bits).collect())
        };
        let first = bits()?;
        for _ in 1..repeats(device, 100) {
            assert_same(&bits()?, &first);
        }
        Ok(())
    });
}

#[test]
fn a_scan_never_comes_out_short() {
    each_device(|device| {
        let len = many(device);
        let (ones, expected) = (device.filled(len, 1u32)?, device.range(1..=len as u32).collect()?);
        for _ in 0..repeats(device, 1000) {
            let sums = ones.iter().inclusive_scan(Sum).collect()?;
            assert_eq!(sums.iter().mismatch(expected.iter()).wait()?, None);
        }
        Ok(())
    });
}

#[test]
fn a_lone_nan_is_one_run() {
    each_device(|device| {
        let x = device.upload(&[f32::NAN])?;
        assert_eq!(x.iter().run_lengths::<i32>().collect()?.1.to_vec()?, [1]);
        Ok(())
    });
}

/// Any other operand would index past the table.
#[test]
fn a_reduction_by_key_sees_real_items_only() {
    each_device(|device| {
        let cost = device.upload(&[5u32, 3, 4])?;
        let cheaper = op!(|a: u32, b: u32| {
            if cost[b as usize - 10] < cost[a as usize - 10] { b } else { a }
        });
        for runs in [1, many(device) / 3] {
            let keys = device.upload(&Vec::from_iter((0..3 * runs).map(|i| (i / 3) as u16)))?;
            let values = device.upload(&[12u32, 10, 11].repeat(runs))?;
            let (_, cheapest) = values.iter().by_key(keys.iter()).reduce(&cheaper).collect()?;
            assert_same(&cheapest.to_vec()?, &vec![11; runs]);
        }
        Ok(())
    });
}

#[test]
fn any_number_of_digits_ends_in_the_callers_buffer() {
    each_device(|device| {
        for len in [3, many(device) / 4] {
            let items: Vec<u32> = [3, 1, 2].into_iter().cycle().take(len).collect();
            let mut sorted = items.clone();
            sorted.sort_unstable();
            for bits in [0, 8, 16, 24, 32] {
                let mut keys = device.upload(&items)?;
                keys.by_bits(..bits).sort()?;
                assert_same(&keys.to_vec()?, if bits == 0 { &items } else { &sorted });
            }
        }
        Ok(())
    });
}

#[test]
fn a_search_reads_narrow_items_at_any_offset() {
    each_device(|device| {
        let (mut items, at) = (vec![0i16; many(device)], many(device) / 2 + 3);
        items[at] = 1;
        let x = device.upload(&items)?;
        for start in 0..9 {
            let found = x.slice(start..).iter().position(op!(|x: i16| x == 1));
            assert_eq!(found.wait()?, Some(at - start));
        }
        Ok(())
    });
}

#[test]
fn padded_pairs_scan_in_either_order_of_fields() {
    each_device(|device| {
        let copies = many(device) / 12;
        let items = [(1u64, true), (2, false), (3, true)].repeat(copies);
        let flag_last = op!(|a: (u64, bool), b: (u64, bool)| {
            (if b.1 { b.0 } else { a.0 + b.0 }, a.1 || b.1)
        });
        let sums = device.upload(&items)?.iter().inclusive_scan(flag_last).collect()?;
        assert_same(&sums.to_vec()?, &[(1, true), (3, true), (3, true)].repeat(copies));

        let items = [(true, 1u64), (false, 2), (true, 3)].repeat(copies);
        let flag_first = op!(|a: (bool, u64), b: (bool, u64)| {
            (a.0 || b.0, if b.0 { b.1 } else { a.1 + b.1 })
        });
        let sums = device.upload(&items)?.iter().inclusive_scan(flag_first).collect()?;
        assert_same(&sums.to_vec()?, &[(true, 1), (true, 3), (true, 3)].repeat(copies));
        Ok(())
    });
}

#[test]
fn a_blocks_padding_stays_behind_the_greatest_nan() {
    const SOURCE: &str = r#"
        #include "block/radix_sort.h"
        using namespace anywarp;
        __global__ void sort_three(const float* keys, int* order) {
          const int place = thread_id();
          float key[1] = {place < 3 ? keys[place] : 0};
          int value[1] = {place};
          BlockRadixSort<float, 4, 1, int, 4>::sort_pairs(key, value, SortOrder::ascending, 3);
          if (place < 3) order[place] = value[0];
        }"#;
    each_kernel_device(|device| {
        let kernel = Program::new("three.cu", SOURCE).compile_kernel(device, "sort_three")?;
        // All NaNs are equal, and equal to the padding.
        for greatest in [0x7fff_ffff, 0xff80_0001] {
            let keys =
                device.upload(&[greatest, 1f32.to_bits(), 0x7fc0_0000].map(f32::from_bits))?;
            let mut order = device.upload(&[9i32; 3])?;
            // SAFETY: the kernel takes these, and three items of each.
            unsafe { kernel.launch(1, 4).arg(&keys).arg(&mut order).run()? };
            assert_eq!(order.to_vec()?, [1, 0, 2]);
        }
        Ok(())
    });
}

#[test]
fn a_top_k_past_32_bits_is_refused_if_its_indices_or_the_memory_fall_short() {
    each_private_device(|device| {
        let best = || device.repeat(7u8, (1 << 32) + 8).top_k((1 << 32) + 4);
        device.set_memory_limit(1 << 20);
        assert_fails(best().write_to(discard::<(u32, u8)>()), ErrorKind::InvalidArgument, "`u32`");
        assert_fails(best().collect::<u64>(), ErrorKind::OutOfMemory, "limit");
        Ok(())
    });
}
