//! The table of abstractions: device code with methods, enums and iterators, beside the same work
//! written out in loops and indices.

use std::ops::{Add, Mul};

use anyhow::{Result, ensure};
use anywarp::prelude::*;

use crate::bench::Bench;
use crate::case::{Case, Purpose};
use crate::table;

/// The most that an abstraction may take, as a share of the time without it.
const LIMIT: f64 = 1.03;

#[derive(Clone, Copy, Item)]
struct Complex(f32, f32);

#[anywarp::function]
impl Add for Complex {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1)
    }
}

#[anywarp::function]
impl Mul for Complex {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self(self.0 * other.0 - self.1 * other.1, self.0 * other.1 + self.1 * other.0)
    }
}

#[derive(Clone, Copy, Item)]
#[repr(u32)]
enum Shape {
    Point,
    Circle(f32),
    Box(f32, f32),
}

#[anywarp::function]
impl Shape {
    fn area(&self) -> Option<f32> {
        match self {
            Self::Point => None,
            Self::Circle(radius) => Some(3.0 * radius * radius),
            Self::Box(width, height) => Some(width * height),
        }
    }
}

#[derive(Capture)]
struct Rows<'a> {
    items: DeviceSlice<'a, f32>,
    width: usize,
}

#[anywarp::function]
impl RowsView<'_> {
    fn row(&self, i: usize) -> &[f32] {
        &self.items[i * self.width..][..self.width]
    }
}

/// Times both ways to turn the indices below `len` into floats, which must agree.
fn compare(
    (bench, len): (&Bench, usize),
    name: &str,
    ordinary: impl Op<(usize,), Output = f32>,
    written_out: impl Op<(usize,), Output = f32>,
) -> Result<()> {
    fn time(
        bench: &Bench,
        len: usize,
        op: impl Op<(usize,), Output = f32>,
    ) -> Result<(f64, Vec<f32>)> {
        let mut case = Case::new(bench, &crate::rows::copy(), len, Purpose::Measure)?;
        let (stream, mut out) = (case.stream.clone(), case.stream.unfilled(len)?);
        case.ours(|| stream.range(0..len).map(&op).write_to(&mut out))?;
        Ok((case.finish()?.ours.device.as_secs_f64() * 1e6, out.to_vec()?))
    }
    let ((ordinary, found), (written_out, expected)) =
        (time(bench, len, ordinary)?, time(bench, len, written_out)?);
    ensure!(found == expected, "the two forms of `{name}` differ");
    let ratio =
        table::judged(format!("{:.2}", ordinary / written_out), ordinary <= LIMIT * written_out);
    table::line(&[name, &format!("{ordinary:.1}"), &format!("{written_out:.1}"), &ratio]);
    Ok(())
}

pub fn print(bench: &Bench, len: usize) -> Result<()> {
    table::header(&["Abstraction", "With it, µs", "Written out, µs", "Ratio"]);
    let (on, device) = ((bench, len), &bench.device);
    let x = device.random::<f32>(len + 64, 1).collect()?;

    let with_operators = op!(|i: usize| {
        let c = Complex(x[i], 0.1);
        (0..32).fold(c, |z, _| z * z * Complex(0.1, 0.0) + c).0
    });
    let with_numbers = op!(|i: usize| {
        let (start, mut re, mut im) = (x[i], x[i], 0.1f32);
        for _ in 0..32 {
            let (a, b) = (re * re - im * im, re * im + im * re);
            (re, im) = (a * 0.1 - b * 0.0 + start, a * 0.0 + b * 0.1 + 0.1);
        }
        re
    });
    compare(on, "Operators of a struct, in a `fold`", with_operators, with_numbers)?;

    let tagged = x.iter().map(op!(|x: f32| ((x * 3e3) as u32 % 3, x, 1.0 - x))).collect()?;
    let as_enum =
        op!(|(tag, a, b): (u32, f32, f32)| [Shape::Point, Shape::Circle(a), Shape::Box(a, b)]
            [tag as usize]);
    let shapes = tagged.iter().map(as_enum).collect()?;
    let with_tags = op!(|i: usize| {
        let (tag, a, b) = tagged[i];
        if tag == 1 {
            3.0 * a * a
        } else if tag == 2 {
            a * b
        } else {
            -1.0
        }
    });
    compare(
        on,
        "An enum and an `Option`",
        op!(|i: usize| shapes[i].area().unwrap_or(-1.0)),
        with_tags,
    )?;

    let (width, count) = (24, 64.min(len / 24));
    let rows = Rows { items: x.slice(..), width };
    let with_iterators = op!(|i: usize| rows
        .row(i / 32 % count)
        .iter()
        .zip(&x[i..])
        .map(|(a, b)| a * b)
        .sum::<f32>());
    let with_indices = op!(|i: usize| {
        let (first, mut sum, mut j) = (i / 32 % count * width, -0.0, 0);
        while j < width {
            sum += x[first + j] * x[i + j];
            j += 1;
        }
        sum
    });
    compare(on, "A captured struct, slices and `zip`", with_iterators, with_indices)?;

    let edges = device.sequence(0.0f32, 1.0 / 4096.0, 4096).collect()?;
    let with_method = op!(|i: usize| {
        let wanted = x[i];
        edges.partition_point(|edge| *edge < wanted) as f32
    });
    let with_loop = op!(|i: usize| {
        let (wanted, mut low, mut high) = (x[i], 0, edges.len());
        while low < high {
            let middle = low + (high - low) / 2;
            if edges[middle] < wanted { low = middle + 1 } else { high = middle }
        }
        low as f32
    });
    compare(on, "`partition_point`", with_method, with_loop)?;

    let (arrays, wrap) = (x.slice(..len / 64 * 64).as_arrays::<64>()?, len / 64 - 1);
    let with_place = op!(|i: usize| arrays[i & wrap][i >> 20 & 63]);
    compare(
        on,
        "One element of a 256-byte item",
        with_place,
        op!(|i: usize| x[(i & wrap) * 64 + (i >> 20 & 63)]),
    )?;
    println!();
    Ok(())
}
