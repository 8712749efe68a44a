//! Breadth-first search by frontiers. Each level expands the frontier into its edges, so that work
//! is even whatever the degrees, and keeps the vertices that it is first to reach.
//!
//! The argument is roughly the number of edges.

#[macro_use]
mod common;

use std::collections::VecDeque;

use anywarp::{Result, prelude::*};
use common::Outcome;

const UNREACHED: u32 = u32::MAX;

/// The edges of vertex `v` lead to `targets[offsets[v]..offsets[v + 1]]`.
struct Graph {
    offsets: DeviceVec<usize>,
    targets: DeviceVec<u32>,
}

/// Each vertex's distance from `source`.
fn search(Graph { offsets, targets }: &Graph, source: u32) -> Result<DeviceVec<u32>> {
    let stream = offsets.stream();
    let mut distances = stream.filled(offsets.len() - 1, UNREACHED)?;
    distances.set(source as usize, 0)?;
    let (mut frontier, mut distance) = (stream.upload(&[source])?, 0u32);
    while !frontier.is_empty() {
        distance += 1;
        let degree = op!(|v: u32| offsets[v as usize + 1] - offsets[v as usize]);
        let target = op!(|(v, edge): (u32, usize)| targets[offsets[v as usize] + edge]);
        let is_first = op!(|v: u32| distances[v as usize].fetch_min(distance) == UNREACHED);
        let edges = frontier.iter().expand(frontier.iter().map(degree))?;
        frontier = edges.map(target).filter(is_first).collect()?;
    }
    Ok(distances)
}

fn search_on_the_host(offsets: &[usize], targets: &[u32], source: usize) -> Vec<u32> {
    let mut distances = vec![UNREACHED; offsets.len() - 1];
    distances[source] = 0;
    let mut queue = VecDeque::from([source]);
    while let Some(from) = queue.pop_front() {
        for &to in &targets[offsets[from]..offsets[from + 1]] {
            if distances[to as usize] == UNREACHED {
                distances[to as usize] = distances[from] + 1;
                queue.push_back(to as usize);
            }
        }
    }
    distances
}

/// A random graph whose degrees follow a power law from 2 to 2000, and average about 4.
fn generate(device: &Device, edges: usize) -> Result<Graph> {
    let vertices = edges / 4 + 1;
    let degree = op!(|x: f32| (2.25 / (x + 1.25e-6).sqrt()) as usize);
    let offsets = device.random(vertices + 1, 1).map(degree).exclusive_scan(0, Sum).collect()?;
    let targets = device.random(offsets.get(vertices)?, 2).map(op!(|x: u32| x % vertices as u32));
    Ok(Graph { targets: targets.collect()?, offsets })
}

fn run() -> Outcome {
    let (device, count) = common::set_up(10_000_000)?;
    let graph = generate(&device, count)?;
    let distances = common::run_twice(&device, || search(&graph, 0))?;
    let reached = distances.iter().filter(op!(|distance: u32| distance != UNREACHED));
    let (within, farthest) = (reached.count().wait()?, reached.max().wait()?.unwrap_or(0));
    let (vertices, edges) = (distances.len(), graph.targets.len());
    println!("{vertices} vertices, {edges} edges: {within} reached in {farthest} steps");

    let expected = search_on_the_host(&graph.offsets.to_vec()?, &graph.targets.to_vec()?, 0);
    common::check("the distances", &distances.to_vec()?, &expected)?;
    println!("plain Rust agrees");
    Ok(())
}

fn main() -> std::process::ExitCode {
    common::exit(run())
}
