//! glam's vectors give the bits on a device that they give on the host.

use anywarp::{Result, prelude::*};
use glam::{DVec4, IVec3, UVec2, Vec2, Vec3};

/// Compares by `Debug`, which tells the zeros apart and takes all NaNs for one.
macro_rules! assert_like_glam {
    ($items:expr, $closure:expr) => {{
        let expected: Vec<_> = $items.iter().copied().map($closure).collect();
        for name in ["cpu", "sim32", "sim64", "cuda", "hip"] {
            let Ok(device) = Device::open(name) else {
                eprintln!("SKIPPED: {name}, which this machine lacks");
                continue;
            };
            let found = device.upload(&$items)?.iter().map(op!($closure)).collect()?.to_vec()?;
            assert_eq!(format!("{found:?}"), format!("{expected:?}"), "on {name}");
        }
    }};
}

#[derive(Clone, Copy, Debug, Item)]
struct Ray {
    origin: Vec3,
    direction: Vec3,
}

fn rays() -> Vec<Ray> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut vector = || Vec3::from_array([(); 3].map(|()| random.f32() * 20.0 - 10.0));
    let odd = [Vec3::ZERO, Vec3::new(f32::NAN, -0.0, 1.0), Vec3::new(2.0, f32::INFINITY, f32::NAN)];
    let mut rays: Vec<_> =
        (0..100).map(|_| Ray { origin: vector(), direction: vector() }).collect();
    rays.extend(odd.iter().flat_map(|&origin| odd.map(|direction| Ray { origin, direction })));
    rays
}

#[test]
fn floats() -> Result<()> {
    let wind = Vec3::new(0.5, -1.0, 3.0);
    assert_like_glam!(rays(), |Ray { origin: a, direction: b }: Ray| {
        let mut moved = a + b * 0.25 - 2.0 * wind / b;
        moved += -a;
        moved *= 1.5;
        moved.y /= 3.0;
        let vectors = [
            moved,
            a.cross(b),
            a.normalize(),
            a.normalize_or_zero(),
            a.lerp(b, 0.3),
            a.mul_add(b, wind),
        ];
        let more = [
            a.min(b),
            a.max(b),
            a.clamp(Vec3::NEG_ONE, Vec3::splat(2.0)),
            a.abs().floor().recip(),
            b.ceil(),
        ];
        let numbers = [
            a.dot(b),
            a.length(),
            a.distance(b),
            a.distance_squared(b),
            a.min_element(),
            b.max_element(),
        ];
        let flat = Vec2::new(a.x, b.to_array()[2]).normalize();
        let wide = DVec4::new(a.x as f64, a.y as f64, a.z as f64, b.x as f64);
        let total: Vec3 = [a, b, wind].into_iter().sum();
        (
            vectors,
            more,
            numbers,
            flat,
            (wide * wide.length()).max_element(),
            total,
            a == b,
            a.is_finite(),
        )
    });
    Ok(())
}

#[test]
fn integers() -> Result<()> {
    assert_like_glam!(rays()[..100], |ray: Ray| {
        let (a, b) = (ray.origin.as_ivec3(), (ray.direction * 7.0).floor().as_ivec3());
        let cell = UVec2::new(a.abs().as_uvec3().x, 9) / 2 + UVec2::ONE;
        (
            a.cross(b) - a * 3,
            (-a).max(IVec3::default()),
            a.dot(b),
            cell.min_element(),
            cell.as_vec2(),
        )
    });
    Ok(())
}

#[test]
fn vectors_are_summed() -> Result<()> {
    let points = Device::from_env()?.upload(&[Vec3::X, Vec3::Y, Vec3::ONE])?;
    assert_eq!(points.iter().sum().wait()?, Vec3::new(2.0, 2.0, 1.0));
    Ok(())
}
