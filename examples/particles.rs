//! Particles in a box, which push their neighbours away. Each frame sorts them into cells as wide as
//! the force reaches, so that a particle has to look only at the cells around its own.
//!
//! The argument is the number of particles.

#[macro_use]
mod common;

use anywarp::{Random, Result, prelude::*};
use common::{Outcome, check, vector::Vec3};

const FRAMES: usize = 10;
const STEP: f32 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq, Item)]
#[repr(u32)]
enum Kind {
    Light,
    Heavy,
}

#[derive(Clone, Copy, Debug, PartialEq, Item)]
struct Particle {
    position: Vec3,
    velocity: Vec3,
    kind: Kind,
    name: u32,
}

#[anywarp::function]
impl Particle {
    fn mass(&self) -> f32 {
        match self.kind {
            Kind::Light => 1.0,
            Kind::Heavy => 3.0,
        }
    }

    /// Adds the push of each of `others` to `force`.
    fn feel(&self, others: &[Self], force: &mut Vec3) {
        let offsets = others.iter().map(|other| self.position - other.position);
        for offset in offsets.filter(|offset| offset.length_squared() < 1.0) {
            *force = *force + offset * (1.0 - offset.length_squared());
        }
    }

    fn pushed(self, force: Vec3, grid: Grid) -> Self {
        let velocity = self.velocity + force * (STEP / self.mass());
        Self { position: grid.confine(self.position + velocity * STEP), velocity, ..self }
    }
}

/// A cube of cells, each one unit wide.
#[derive(Clone, Copy, Item)]
struct Grid {
    side: u32,
}

#[anywarp::function]
impl Grid {
    fn confine(self, position: Vec3) -> Vec3 {
        position.max(Vec3::splat(0.0)).min(Vec3::splat(self.side as f32 - 0.01))
    }

    fn cell(self, [x, y, z]: [u32; 3]) -> u32 {
        (z * self.side + y) * self.side + x
    }

    /// The cells along one axis that are next to `at`, or hold it.
    fn around(self, at: f32) -> std::ops::Range<u32> {
        (at as u32).saturating_sub(1)..(at as u32 + 2).min(self.side)
    }
}

/// The particles in the order of their cells, and where each cell's start.
#[derive(Capture)]
struct Cells {
    grid: Grid,
    particles: DeviceVec<Particle>,
    starts: DeviceVec<u32>,
}

#[anywarp::function]
impl CellsView<'_> {
    fn force_on(&self, particle: &Particle) -> Vec3 {
        let (Vec3 { x, y, z }, mut force) = (particle.position, Vec3::default());
        let columns = self.grid.around(x);
        for z in self.grid.around(z) {
            for y in self.grid.around(y) {
                // Cells that are side by side have their particles side by side.
                let start = |x| self.starts[self.grid.cell([x, y, z]) as usize] as usize;
                particle
                    .feel(&self.particles[start(columns.start)..start(columns.end)], &mut force);
            }
        }
        force
    }
}

struct World {
    cells: Cells,
    keys: DeviceVec<u32>,
    next: DeviceVec<Particle>,
}

impl World {
    fn new(device: &Device, count: usize) -> Result<Self> {
        let grid = Grid { side: (count as f32 / 4.0).cbrt().ceil().max(1.0) as u32 };
        let scattered = device.range(0..count as u32).map(op!(|name: u32| {
            let position = Vec3::random(&mut Random::new(2, name.into())) * grid.side as f32;
            let kind = if name.is_multiple_of(2) { Kind::Light } else { Kind::Heavy };
            Particle { position: grid.confine(position), velocity: Vec3::default(), kind, name }
        }));
        let (particles, starts) =
            (scattered.collect()?, device.unfilled(grid.side.pow(3) as usize + 1)?);
        Ok(Self {
            cells: Cells { grid, particles, starts },
            keys: device.unfilled(count)?,
            next: device.unfilled(count)?,
        })
    }

    fn advance(&mut self) -> Result<()> {
        let (grid, Self { cells, keys, next }) = (self.cells.grid, self);
        let cell_of = op!(|it: Particle| grid.cell(it.position.to_array().map(|at| at as u32)));
        cells.particles.iter().map(cell_of).write_to(&mut *keys)?;
        keys.sort_pairs(&mut cells.particles)?;
        let starts = keys.iter().lower_bound(keys.stream().range(0..cells.starts.len() as u32));
        starts.map(op!(|start: usize| start as u32)).write_to(&mut cells.starts)?;

        let moved = op!(|it: Particle| it.pushed(cells.force_on(&it), grid));
        cells.particles.iter().map(moved).write_to(&mut *next)?;
        std::mem::swap(&mut cells.particles, next);
        Ok(())
    }
}

fn run() -> Outcome {
    let (device, count) = common::set_up(50_000)?;
    let mut world = World::new(&device, count)?;
    print!("{FRAMES} frames of {count} particles: ");
    common::run_twice(&device, || (0..FRAMES).try_for_each(|_| world.advance()))?;
    let momentum =
        world.cells.particles.iter().map(op!(|it: Particle| it.velocity * it.mass())).sum();
    println!("total momentum {:?}", momentum.wait()?.to_array());

    // The methods are plain Rust too. Without cells, a particle has to look at all the others.
    world.advance()?;
    let (before, after) = (world.next.to_vec()?, world.cells.particles.to_vec()?);
    let by_brute_force = |particle: &Particle| {
        let mut force = Vec3::default();
        particle.feel(&before, &mut force);
        particle.pushed(force, world.cells.grid)
    };
    let expected: Vec<_> = before.iter().step_by(count / 100 + 1).map(by_brute_force).collect();
    check(
        "the last frame",
        &Vec::from_iter(after.into_iter().step_by(count / 100 + 1)),
        &expected,
    )?;
    println!("plain Rust agrees");
    Ok(())
}

fn main() -> std::process::ExitCode {
    common::exit(run())
}
