//! Top-p (nucleus) sampling: draws one token from each row of logits, among the likeliest tokens
//! whose probabilities add up to `P`. Nothing waits until the tokens are read.
//!
//! `cargo run --release --example top_p [LOGITS]`

#[macro_use]
mod common;

use std::process::ExitCode;

use anywarp::prelude::*;
use common::Outcome;

const P: f64 = 0.9;
const TEMPERATURE: f32 = 0.8;
/// The weight of a row's likeliest token.
const FULL_WEIGHT: f32 = (1u64 << 32) as f32;
const VOCABULARY: usize = 32_000;

fn main() -> ExitCode {
    common::exit(run())
}

fn run() -> Outcome {
    let (device, len) = common::set_up(10_000_000)?;
    let width = VOCABULARY.min(len / 8).max(1);
    let rows = len / width;

    let logits = device.random::<f32>(rows * width, 1).map(op!(|x: f32| 12.0 * x * x)).collect()?;
    let draws = device.random::<f32>(rows, 2).collect()?;
    let tokens = common::run_twice(&device, || sample(&logits, width, &draws))?.to_vec()?;

    let (logits, draws) = (logits.to_vec()?, draws.to_vec()?);
    for (row, logits) in logits.chunks(width).enumerate() {
        let token = tokens[row] as usize;
        if !could_be_drawn(logits, draws[row], token) {
            return Err(format!("row {row} should not have drawn token {token}").into());
        }
    }
    println!("{rows} rows of {width} logits; the first tokens are {:?}", &tokens[..rows.min(8)]);
    Ok(())
}

/// For each row, the token that its draw from `0..1` lands on.
fn sample(
    logits: &DeviceVec<f32>,
    width: usize,
    draws: &DeviceVec<f32>,
) -> anywarp::Result<DeviceVec<u32>> {
    let device = logits.device();
    let places = || device.range(0..logits.len());

    let mut sorted = logits.try_clone()?;
    let mut tokens = places().map(op!(|i: usize| (i % width) as u32)).collect()?;
    sorted.rows_mut(width).descending().sort_pairs(&mut tokens)?;

    // The running weight of each row. Its greatest logit is now its first, and its total its last.
    // Weights are integers: a running sum of floats can move by a rounding error where the weight
    // is zero, and the sampler would then draw that token.
    let weight = op!(|i: usize| {
        (((sorted[i] - sorted[i - i % width]) / TEMPERATURE).exp() * FULL_WEIGHT) as u64
    });
    let running = places().map(weight).rows(width).inclusive_scan(Sum).collect()?;

    // The nucleus ends with the first token that takes the running weight to its share.
    let reaching = op!(|i: usize| {
        let total = running[i - i % width + width - 1];
        if running[i] as f64 >= P * total as f64 { running[i] } else { total }
    });
    let nucleus = places().map(reaching).rows(width).min()?;

    let is_passed = op!(|i: usize| {
        (running[i] <= (draws[i / width] as f64 * nucleus[i / width] as f64) as u64) as usize
    });
    let ranks = places().map(is_passed).rows(width).sum()?;
    let token = op!(|(row, rank): (usize, usize)| tokens[row * width + rank]);
    ranks.iter().enumerate().map(token).collect()
}

/// Whether `draw` lands on `token`, give or take the rounding of the weights.
fn could_be_drawn(logits: &[f32], draw: f32, token: usize) -> bool {
    const ROUNDING: f64 = 1e-4;
    let mut order: Vec<usize> = (0..logits.len()).collect();
    order.sort_by(|&a, &b| logits[b].total_cmp(&logits[a]));
    let mut running = vec![0.0];
    for &token in &order {
        let weight = f64::from((logits[token] - logits[order[0]]) / TEMPERATURE).exp();
        running.push(running[running.len() - 1] + weight);
    }
    let total = running[order.len()];
    let [least, most] = [1.0 - ROUNDING, 1.0 + ROUNDING].map(|error| {
        let nucleus = running[running.partition_point(|&sum| sum < P * total * error)];
        f64::from(draw) * nucleus * error
    });
    let rank = order.iter().position(|&other| other == token);
    rank.is_some_and(|rank| running[rank] <= most && least <= running[rank + 1])
}
