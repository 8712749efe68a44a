//! Queries 1 and 3 of TPC-H on Arrow arrays, in which some discounts are null. `job.rs` has the queries.
//!
//! The argument is the number of line items. The data is random, in the proportions of the benchmark.

#[path = "../common/mod.rs"]
#[macro_use]
mod common;
mod job;

use std::collections::{BTreeMap, HashMap};

use anywarp::{Result, prelude::*};
use arrow_array::{Array, Date32Array, Float64Array, Int32Array, StringArray, UInt8Array};
use common::{Outcome, check};
use job::{Customers, LineItems, Orders, Q1_LAST_DATE, Q3_DATE, Q3_SEGMENT, Summary, Unshipped};

struct Tables {
    order_key: Int32Array,
    ship_date: Date32Array,
    return_flag: UInt8Array,
    line_status: UInt8Array,
    quantity: Float64Array,
    price: Float64Array,
    discount: Float64Array,
    tax: Float64Array,
    key_of_order: Int32Array,
    customer_of_order: Int32Array,
    date_of_order: Date32Array,
    segment: StringArray,
}

fn generate(items: usize) -> Tables {
    const SEGMENTS: [&str; 5] = ["AUTOMOBILE", "BUILDING", "FURNITURE", "MACHINERY", "HOUSEHOLD"];
    let (orders, customers) = (items.div_ceil(4), items / 40 + 1);
    let key = |order: usize| (order as i32).wrapping_mul(0x61c8_8647);
    let mut rng = fastrand::Rng::with_seed(1);
    let discounts = (0..items + 3).map(|_| (rng.u8(..8) > 0).then(|| rng.f64() / 10.0));
    Tables {
        // A slice, whose mask starts in the middle of a byte.
        discount: Float64Array::from_iter(discounts).slice(3, items),
        order_key: (0..items).map(|row| key(row / 4)).collect(),
        ship_date: Date32Array::from_iter_values((0..items).map(|_| rng.i32(0..2500))),
        return_flag: (0..items).map(|_| b"ANR"[rng.usize(..3)]).collect(),
        line_status: (0..items).map(|_| b"FO"[rng.usize(..2)]).collect(),
        quantity: (0..items).map(|_| f64::from(rng.u8(1..=50))).collect(),
        price: (0..items).map(|_| rng.f64() * 1e4).collect(),
        tax: (0..items).map(|_| rng.f64() * 0.08).collect(),
        key_of_order: (0..orders).map(key).collect(),
        customer_of_order: (0..orders).map(|_| rng.i32(0..customers as i32)).collect(),
        date_of_order: Date32Array::from_iter_values((0..orders).map(|_| rng.i32(0..2500))),
        segment: StringArray::from_iter_values((0..customers).map(|_| SEGMENTS[rng.usize(..5)])),
    }
}

/// An array's validity bits, from bit zero. An array without nulls may have no mask.
fn upload_mask(device: &Device, array: &dyn Array) -> Result<DeviceVec<u8>> {
    match array.nulls() {
        Some(nulls) => device.upload(&nulls.inner().sliced()),
        None => device.filled(array.len().div_ceil(8), u8::MAX),
    }
}

/// Arrow's buffers go to the device as they are.
fn upload(device: &Device, tables: &Tables) -> Result<(LineItems, Orders, Customers)> {
    let items = LineItems {
        order_key: device.upload(tables.order_key.values())?,
        ship_date: device.upload(tables.ship_date.values())?,
        return_flag: device.upload(tables.return_flag.values())?,
        line_status: device.upload(tables.line_status.values())?,
        quantity: device.upload(tables.quantity.values())?,
        price: device.upload(tables.price.values())?,
        discount: device.upload(tables.discount.values())?,
        has_discount: upload_mask(device, &tables.discount)?,
        tax: device.upload(tables.tax.values())?,
    };
    let orders = Orders {
        key: device.upload(tables.key_of_order.values())?,
        customer: device.upload(tables.customer_of_order.values())?,
        date: device.upload(tables.date_of_order.values())?,
    };
    let customers = Customers {
        segments: device.upload(tables.segment.value_data())?,
        offsets: device.upload(tables.segment.value_offsets())?,
    };
    Ok((items, orders, customers))
}

fn summary_on_the_host(tables: &Tables) -> Vec<Summary> {
    let mut groups = BTreeMap::<_, ([f64; 5], u32, u32)>::new();
    let discounts = tables.discount.iter().enumerate();
    for (row, discount) in discounts.filter(|it| tables.ship_date.value(it.0) <= Q1_LAST_DATE) {
        let key = (tables.return_flag.value(row), tables.line_status.value(row));
        let (price, (sums, discounted, rows)) =
            (tables.price.value(row), groups.entry(key).or_default());
        let net = discount.map(|discount| price * (1.0 - discount));
        let charge = net.map(|net| net * (1.0 + tables.tax.value(row)));
        let terms = [Some(tables.quantity.value(row)), Some(price), net, charge, discount];
        sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term.unwrap_or(0.0));
        (*discounted, *rows) = (*discounted + u32::from(discount.is_some()), *rows + 1);
    }
    groups.into_iter().collect()
}

fn priority_on_the_host(tables: &Tables) -> Vec<Unshipped> {
    let mut open = HashMap::new();
    for (order, &date) in tables.date_of_order.values().iter().enumerate() {
        let segment = tables.segment.value(tables.customer_of_order.value(order) as usize);
        if date < Q3_DATE && segment == Q3_SEGMENT {
            open.insert(tables.key_of_order.value(order), (None, date));
        }
    }
    for (row, discount) in tables.discount.iter().enumerate() {
        if tables.ship_date.value(row) > Q3_DATE
            && let Some(discount) = discount
            && let Some((revenue, _)) = open.get_mut(&tables.order_key.value(row))
        {
            *revenue.get_or_insert(0.0) += tables.price.value(row) * (1.0 - discount);
        }
    }
    let earning = open.into_iter().filter_map(|(key, (revenue, date))| Some((key, revenue?, date)));
    let mut best: Vec<Unshipped> = earning.collect();
    best.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.2.cmp(&b.2)));
    best.truncate(10);
    best
}

/// Two orders of adding floats round differently.
fn check_sums(what: &str, found: &[f64], expected: &[f64]) -> Outcome {
    let snapped =
        found.iter().zip(expected).map(|(&a, &b)| if (a - b).abs() <= 1e-9 * b { b } else { a });
    check(what, &Vec::from_iter(snapped), expected)
}

fn run() -> Outcome {
    let (device, count) = common::set_up(6_000_000)?;
    let tables = generate(count);
    let (items, orders, customers) = upload(&device, &tables)?;

    print!("Q1: ");
    let summary = common::run_twice(&device, || job::pricing_summary(&items))?;
    for &((flag, status), ([quantity, _, _, charge, discount], discounted, rows)) in &summary {
        let (flag, status, mean) = (flag as char, status as char, discount / f64::from(discounted));
        println!(
            "  {flag} {status}  {rows} rows, quantity {quantity}, charge {charge:.2}, mean discount {mean:.4}"
        );
    }
    let [found, expected] = [summary, summary_on_the_host(&tables)].map(|groups| {
        let parts = groups
            .into_iter()
            .map(|(key, (sums, discounted, rows))| ((key, discounted, rows), sums));
        parts.unzip::<_, _, Vec<_>, Vec<_>>()
    });
    check("Q1's groups", &found.0, &expected.0)?;
    check_sums("Q1's sums", found.1.as_flattened(), expected.1.as_flattened())?;

    print!("Q3: ");
    let best = common::run_twice(&device, || job::shipping_priority(&items, &orders, &customers))?;
    for (key, revenue, date) in &best {
        println!("  order {key} of day {date}: {revenue:.2}");
    }
    let [found, expected] = [best, priority_on_the_host(&tables)].map(|orders| {
        orders
            .into_iter()
            .map(|(key, revenue, date)| ((key, date), revenue))
            .unzip::<_, _, Vec<_>, Vec<_>>()
    });
    check("Q3's orders", &found.0, &expected.0)?;
    check_sums("Q3's revenues", &found.1, &expected.1)?;
    println!("plain Rust agrees");
    Ok(())
}

fn main() -> std::process::ExitCode {
    common::exit(run())
}
