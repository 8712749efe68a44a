//! Builds a tree of boxes over spheres, and uses it to count the spheres that each one touches.
//!
//! The spheres are sorted along a Morton curve. Each branch then finds its own children from the sorted
//! codes (Karras, 2012), and boxes are merged upwards from the leaves.
//!
//! The argument is the number of spheres.

#[macro_use]
mod common;

use std::sync::atomic::{Ordering::AcqRel, fence};

use anywarp::{Random, Result, Shared, Value, prelude::*};
use common::{Outcome, check, vector::Vec3};

#[derive(Clone, Copy, Item)]
struct Sphere {
    centre: Vec3,
    radius: f32,
}

#[derive(Clone, Copy, Default, Item)]
struct Bounds {
    low: Vec3,
    high: Vec3,
}

#[anywarp::function]
impl Sphere {
    fn bounds(&self) -> Bounds {
        let reach = Vec3::splat(self.radius);
        Bounds { low: self.centre - reach, high: self.centre + reach }
    }

    fn touches(&self, other: &Self) -> bool {
        (self.centre - other.centre).length_squared() < (self.radius + other.radius).powi(2)
    }

    /// Ten bits of each coordinate in turn. The centre is in the unit cube.
    fn morton_code(&self) -> u32 {
        let cell = self.centre.to_array().map(|at| (at * 1024.0) as u32);
        (0..30).rev().fold(0, |code, bit| code << 1 | cell[bit % 3] >> (bit / 3) & 1)
    }
}

#[anywarp::function]
impl Bounds {
    fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    fn meets(&self, other: &Self) -> bool {
        let extent = self.high.min(other.high) - self.low.max(other.low);
        extent.to_array().iter().all(|&side| side >= 0.0)
    }
}

#[derive(Clone, Copy, Item)]
#[repr(u32)]
enum Node {
    Leaf(u32),
    Branch(u32),
}

/// The two children of branch `branch`, of which the first is the root.
#[anywarp::function]
fn children(codes: &[u32], branch: u32) -> [Node; 2] {
    // How many leading bits leaf `other` shares with the leaf of this number. Indices break ties.
    let key = |leaf: i64| Some((*codes.get(leaf as usize)? as u64) << 32 | leaf as u64);
    let own = branch as i64;
    let shared =
        |other| key(own).zip(key(other)).map_or(-1, |(a, b)| (a ^ b).leading_zeros() as i32);

    // Its leaves lie to one side of that leaf. This finds how far they share more than `bits`.
    let side = (shared(own + 1) - shared(own - 1)).signum() as i64;
    let reach = |bits: i32| {
        let is_within = |steps: i64| shared(own + side * steps) > bits;
        let levels = (0..).find(|&level| !is_within(1 << level)).unwrap_or(0);
        (0..levels)
            .rev()
            .fold(0, |steps, level| steps | (is_within(steps | 1 << level) as i64) << level)
    };
    let other_end = own + side * reach(shared(own - side));
    let split = own + side * reach(shared(other_end)) + side.min(0);
    let node =
        |at: i64, end: i64| if at == end { Node::Leaf(at as u32) } else { Node::Branch(at as u32) };
    [node(split, own.min(other_end)), node(split + 1, own.max(other_end))]
}

/// A branch's parent, and its children's boxes as they arrive.
#[derive(Clone, Copy, Default, Item)]
struct Meeting {
    parent: Slot,
    boxes: [Bounds; 2],
    arrivals: u32,
}

/// A branch, and one of its two children.
#[derive(Clone, Copy, Default, Item)]
struct Slot(u32, u32);

/// Carries `bounds` up from a leaf. Of two children, the later to arrive goes on with both boxes.
#[anywarp::function]
fn climb(meetings: &[Shared<Meeting>], mut slot: Slot, mut bounds: Bounds) {
    loop {
        let (meeting, side) = (&meetings[slot.0 as usize], slot.1 as usize);
        meeting.part(|it| &it.boxes[side]).store(bounds);
        fence(AcqRel);
        if meeting.part(|it| &it.arrivals).fetch_add(1) == 0 || slot.0 == 0 {
            return;
        }
        fence(AcqRel);
        bounds = bounds.union(meeting.part(|it| &it.boxes[1 - side]).load());
        slot = meeting.part(|it| &it.parent).load();
    }
}

#[derive(Capture)]
struct Tree {
    spheres: DeviceVec<Sphere>,
    children: DeviceVec<[Node; 2]>,
    meetings: DeviceVec<Meeting>,
}

impl Tree {
    /// There are at least two spheres.
    fn new(device: &Device, mut spheres: DeviceVec<Sphere>) -> Result<Self> {
        let (leaves, branches) = (spheres.len(), spheres.len() as u32 - 1);
        let mut codes = spheres.iter().map(op!(|sphere: Sphere| sphere.morton_code())).collect()?;
        codes.sort_pairs(&mut spheres)?;
        let children =
            device.range(0..branches).map(op!(|branch| children(&codes, branch))).collect()?;

        let mut slots = device.filled(leaves, Slot::default())?;
        let mut meetings = device.filled(leaves - 1, Meeting::default())?;
        device.range(0..branches).for_each(op!(|branch: u32| {
            for (child, side) in children[branch as usize].into_iter().zip(0..) {
                match child {
                    Node::Leaf(leaf) => slots[leaf as usize] = Slot(branch, side),
                    Node::Branch(below) => meetings[below as usize].parent = Slot(branch, side),
                }
            }
        }))?;
        let climbing =
            op!(|(slot, sphere): (Slot, Sphere)| climb(&mut meetings, slot, sphere.bounds()));
        slots.iter().zip(spheres.iter()).for_each(climbing)?;
        Ok(Self { spheres, children, meetings })
    }
}

/// The spheres whose boxes meet one box. A key has 64 bits, so no path is longer than the stack.
#[derive(Value)]
struct Candidates<'a> {
    tree: TreeView<'a>,
    wanted: Bounds,
    stack: [Node; 64],
    depth: usize,
}

#[anywarp::function]
impl<'a> Iterator for Candidates<'a> {
    type Item = &'a Sphere;

    fn next(&mut self) -> Option<&'a Sphere> {
        loop {
            self.depth = self.depth.checked_sub(1)?;
            let branch = match self.stack[self.depth] {
                Node::Leaf(leaf) => return Some(&self.tree.spheres[leaf as usize]),
                Node::Branch(branch) => branch as usize,
            };
            for (child, bounds) in
                self.tree.children[branch].into_iter().zip(&self.tree.meetings[branch].boxes)
            {
                if bounds.meets(&self.wanted) {
                    self.stack[self.depth] = child;
                    self.depth += 1;
                }
            }
        }
    }
}

#[anywarp::function]
impl<'a> TreeView<'a> {
    fn near(self, wanted: Bounds) -> Candidates<'a> {
        Candidates { tree: self, wanted, stack: [Node::Branch(0); 64], depth: 1 }
    }
}

fn run() -> Outcome {
    let (device, count) = common::set_up(500_000)?;
    let count = count.max(2);
    let largest = 0.5 / (count as f32).cbrt();
    let scattered = device.range(0..count as u64).map(op!(|name| {
        let mut random = Random::new(3, name);
        Sphere { centre: Vec3::random(&mut random), radius: largest * random.f32() }
    }));

    print!("building: ");
    let tree = common::run_twice(&device, || Tree::new(&device, scattered.clone().collect()?))?;
    print!("querying: ");
    let touching = op!(|sphere: Sphere| tree
        .near(sphere.bounds())
        .filter(|other| sphere.touches(other))
        .count());
    let counts = common::run_twice(&device, || tree.spheres.iter().map(touching).collect())?;
    // A sphere touches itself.
    println!("of {count} spheres, {} pairs touch", (counts.iter().sum().wait()? - count) / 2);

    let (spheres, step) = (tree.spheres.to_vec()?, count / 100 + 1);
    let by_brute_force =
        |sphere: &Sphere| spheres.iter().filter(|other| sphere.touches(other)).count();
    let expected: Vec<_> = spheres.iter().step_by(step).map(by_brute_force).collect();
    check("the counts", &Vec::from_iter(counts.to_vec()?.into_iter().step_by(step)), &expected)?;
    println!("plain Rust agrees");
    Ok(())
}

fn main() -> std::process::ExitCode {
    common::exit(run())
}
