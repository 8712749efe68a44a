//! Captured memory in functions, structs, arrays and options.

use std::sync::atomic::{Ordering::AcqRel, fence};

use anywarp::{ErrorKind, Shared, SharedSlice, prelude::*};

use crate::support::*;

#[derive(Clone, Copy, Capture)]
struct Texts<'a> {
    offsets: DeviceSlice<'a, u32>,
    bytes: DeviceSlice<'a, u8>,
}

#[anywarp::function]
impl<'a> TextsView<'a> {
    fn get(&self, i: usize) -> &'a [u8] {
        &self.bytes[self.offsets[i] as usize..self.offsets[i + 1] as usize]
    }
}

#[derive(Capture)]
struct Table<'a, T: Number, const N: usize> {
    names: Texts<'a>,
    columns: [DeviceVec<T>; N],
    weights: Option<DeviceSlice<'a, T>>,
    offset: Pending<T>,
    scale: T,
}

#[anywarp::function]
impl<T: Number, const N: usize> TableView<'_, T, N> {
    fn score(&self, row: usize) -> T {
        let weight = self.weights.map_or(T::one(), |weights| weights[row]);
        self.columns.iter().map(|column| column[row]).sum::<T>() * weight * self.scale + self.offset
    }
}

impl<T: Number, const N: usize> Table<'_, T, N> {
    fn total_of_buildings(&self, device: &Device, rows: usize) -> anywarp::Result<T> {
        let buildings =
            device.range(0..rows).filter(op!(|row: usize| self.names.get(row) == b"BUILDING"));
        buildings.map(op!(|row: usize| self.score(row))).sum().wait()
    }
}

#[test]
fn a_struct_holds_device_memory_and_has_methods() {
    each_device(|device| {
        let (offsets, bytes) =
            (device.upload(&[0u32, 8, 8, 12, 20])?, device.upload(b"BUILDINGSHEDBUILDING")?);
        let weights = device.upload(&[2i64, 3, 4, 5])?;
        let mut table = Table {
            names: Texts { offsets: offsets.slice(..), bytes: bytes.slice(..) },
            columns: [device.upload(&[1i64, 2, 3, 4])?, device.upload(&[10, 20, 30, 40])?],
            weights: None,
            offset: weights.iter().sum(),
            scale: -1,
        };
        assert_eq!(table.total_of_buildings(device, 4)?, 2 * 14 - 11 - 44);
        table.weights = Some(weights.slice(..));
        assert_eq!(table.total_of_buildings(device, 4)?, 2 * 14 - 22 - 220);
        assert_fails(table.total_of_buildings(device, 5), ErrorKind::Fault, "out of range");

        let (sides, absent) =
            ([weights.slice(..1), weights.slice(1..)], None::<DeviceSlice<'_, u8>>);
        let lengths =
            op!(|i: usize| sides[i].len() as i64 * sides[i][0]
                + absent.map_or(100, |it| it[i] as i64));
        assert_eq!(device.range(0usize..2).map(lengths).collect()?.to_vec()?, [102, 109]);
        let scores = device.range(0usize..1).map(op!(move |row: usize| table.score(row)));
        assert_eq!(scores.sum().wait()?, 14 - 22);
        Ok(())
    });
    assert_eq!(TextsView { offsets: &[0, 1, 3], bytes: b"abc" }.get(1), b"bc");
}

#[derive(Clone, Copy, Debug, PartialEq, Item)]
struct Node {
    total: u64,
    arrivals: u32,
}

/// Adds up a complete binary tree from one leaf. Of two children, the later to arrive goes on.
#[anywarp::function]
fn climb(nodes: &[Shared<Node>], mut at: usize, mut total: u64) {
    loop {
        nodes[at].part(|node| &node.total).store(total);
        fence(AcqRel);
        if at == 1 || nodes[at / 2].part(|node| &node.arrivals).fetch_add(1) == 0 {
            return;
        }
        fence(AcqRel);
        (total, at) = (total + nodes[at ^ 1].load().total, at / 2);
    }
}

#[derive(Capture)]
struct Counter<'a> {
    counts: SharedSlice<'a, u32>,
}

#[anywarp::function]
impl CounterView<'_> {
    fn count(&self, x: usize) {
        self.counts[x % self.counts.len()].fetch_add(1);
    }
}

#[test]
fn functions_and_structs_write_shared_memory() {
    each_device(|device| {
        let leaves = many(device).next_power_of_two();
        let mut nodes = device.filled(2 * leaves, Node { total: 0, arrivals: 0 })?;
        device.range(0..leaves).for_each(op!(|i: usize| climb(
            &mut nodes,
            leaves + i,
            i as u64
        )))?;
        assert_eq!(nodes.to_vec()?[1], Node { total: (0..leaves as u64).sum(), arrivals: 2 });

        let mut counts = device.filled(4, 0u32)?;
        let shared = SharedSlice::new(&mut counts);
        let counter = Counter { counts: shared };
        device.range(0..leaves).for_each(op!(|i: usize| counter.count(i)))?;
        device.range(0usize..2).for_each(op!(|i: usize| shared[i] += shared[2 + i] + 1))?;
        device
            .range(3usize..4)
            .for_each(op!(|i: usize| CounterView { counts: &mut counts[i..] }.count(0)))?;
        let quarter = leaves as u32 / 4;
        assert_eq!(counts.to_vec()?, [2 * quarter + 1, 2 * quarter + 1, quarter, quarter + 1]);
        Ok(())
    });
}

#[anywarp::function]
fn report(i: u32, row: &[f32]) {
    println!("item {i:>2}: {:.1} {pair:?} {{}}", row[0], pair = (i > 0, [row.len(); 2]));
}

#[test]
fn device_code_prints() {
    if let Some([output, _]) = outputs_alone() {
        let lines =
            ["item  0: 1.5 (false, [2, 2]) {}\n", "item  1: -2.0 (true, [1, 1]) {}\n", "done\n"];
        for line in lines {
            assert_eq!(output.matches(line).count(), device_names().len(), "{line} in {output}");
        }
        return;
    }
    each_device(|device| {
        let rows = device.upload(&[1.5f32, -2.0])?;
        device.range(0u32..2).for_each(op!(|i| report(i, &rows[i as usize..])))?;
        device.range(0u32..1).for_each(op!(|_| println!("done")))?;
        device.wait()
    });
}
