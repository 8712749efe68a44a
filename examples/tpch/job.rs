//! The two queries on a device, which the benchmark also times.

use std::cmp::Reverse;

use anywarp::{Result, prelude::*};

/// Dates are days since 1992 began. As in Arrow, a discount is null unless its bit of `has_discount`
/// is set.
pub struct LineItems {
    pub order_key: DeviceVec<i32>,
    pub ship_date: DeviceVec<i32>,
    pub return_flag: DeviceVec<u8>,
    pub line_status: DeviceVec<u8>,
    pub quantity: DeviceVec<f64>,
    pub price: DeviceVec<f64>,
    pub discount: DeviceVec<f64>,
    pub has_discount: DeviceVec<u8>,
    pub tax: DeviceVec<f64>,
}

/// A customer's key is its row.
pub struct Orders {
    pub key: DeviceVec<i32>,
    pub customer: DeviceVec<i32>,
    pub date: DeviceVec<i32>,
}

/// Each customer's market segment, as strings.
pub struct Customers {
    pub segments: DeviceVec<u8>,
    pub offsets: DeviceVec<i32>,
}

pub const Q1_LAST_DATE: i32 = 2450;
pub const Q3_DATE: i32 = 1200;
pub const Q3_SEGMENT: &str = "BUILDING";

/// A group's return flag and line status; its sums of quantity, price, discounted price, charge and
/// discount; and its counts of discounts and of rows, by which the averages follow.
pub type Summary = ((u8, u8), ([f64; 5], u32, u32));

/// An order's key, its revenue and its date.
pub type Unshipped = (i32, f64, i32);

#[anywarp::function]
fn is_set(mask: &[u8], row: usize) -> bool {
    mask[row / 8] >> (row % 8) & 1 == 1
}

/// Q1, the pricing summary. As in SQL, a sum passes over what a null discount makes null.
pub fn pricing_summary(items: &LineItems) -> Result<Vec<Summary>> {
    let LineItems { ship_date, return_flag, line_status, has_discount, .. } = items;
    let amounts =
        zip((items.quantity.iter(), items.price.iter(), items.discount.iter(), items.tax.iter()));
    let rows = zip((ship_date.iter(), return_flag.iter().zip(line_status.iter()), amounts));
    let figures =
        op!(|(row, (date, key, amounts)): (usize, (i32, (u8, u8), (f64, f64, f64, f64)))| {
            let ((quantity, price, discount, tax), is_valid) =
                (amounts, is_set(&has_discount, row));
            let (discount, net) =
                if is_valid { (discount, price * (1.0 - discount)) } else { (0.0, 0.0) };
            let sums = [quantity, price, net, net * (1.0 + tax), discount];
            (date <= Q1_LAST_DATE).then_some((key, (sums, is_valid as u32, 1u32)))
        });
    let (keys, totals) = rows.enumerate().filter_map(figures).group_by_key().sum().collect()?;
    keys.iter().zip(totals.iter()).collect()?.to_vec()
}

/// Q3, the ten most valuable orders of one market segment that were open on a day.
pub fn shipping_priority(
    items: &LineItems,
    orders: &Orders,
    customers: &Customers,
) -> Result<Vec<Unshipped>> {
    let is_wanted = customers.segments.strings(&customers.offsets).equal_to(Q3_SEGMENT)?;
    let open = op!(|(key, customer, date): (i32, i32, i32)| {
        (date < Q3_DATE && is_wanted[customer as usize]).then_some((key, date))
    });
    let rows = zip((orders.key.iter(), orders.customer.iter(), orders.date.iter()));
    let (keys, dates) = rows.filter_map(open).unzip()?;
    let places = keys.iter().zip(keys.stream().range(0..keys.len() as u32)).collect_map()?;

    // The join has numbered the groups, so each row adds to its own. Any sum ends the minus of -0.0.
    let mut revenues = keys.stream().filled(keys.len(), -0.0f64)?;
    let LineItems { order_key, ship_date, price, discount, has_discount, .. } = items;
    let add = op!(|(row, (key, date)): (usize, (i32, i32))| {
        if date > Q3_DATE
            && let Some(place) = places.get(key)
            && is_set(&has_discount, row)
        {
            revenues[place as usize] += price[row] * (1.0 - discount[row]);
        }
    });
    order_key.iter().zip(ship_date.iter()).enumerate().for_each(add)?;

    let ranking = op!(|(revenue, date): (f64, i32)| (revenue, Reverse(date)));
    let (places, best) =
        revenues.iter().zip(dates.iter()).map(ranking).top_k(10).collect::<u32>()?;
    let best = keys.iter().gather(places.iter()).zip(best.iter()).collect()?.to_vec()?;
    let earning = best.into_iter().filter(|(_, (revenue, _))| revenue.is_sign_positive());
    Ok(earning.map(|(key, (revenue, date))| (key, revenue, date.0)).collect())
}
