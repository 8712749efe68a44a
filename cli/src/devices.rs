//! `anywarp devices`.

use std::io::Write;

use anywarp::{
    BackendKind::{self, Cpu, Cuda, Hip, Sim32, Sim64},
    Device, DeviceInfo, Error,
};
use serde_json::{Value, json};

use crate::{Result, size};

#[derive(Default)]
struct Inventory {
    /// Each device, and why it does not open, if it does not.
    devices: Vec<(DeviceInfo, Option<Error>)>,
    unavailable: Vec<(BackendKind, Error)>,
}

pub fn list(out: &mut dyn Write, json: bool) -> Result {
    let mut inventory = Inventory::default();
    for backend in [Cuda, Hip, Cpu, Sim32, Sim64] {
        match Device::list_backend(backend) {
            Ok(found) => inventory.devices.extend(found.into_iter().map(|info| {
                let problem = Device::open(&info.id()).err();
                (info, problem)
            })),
            Err(why) => inventory.unavailable.push((backend, why)),
        }
    }
    if json { Ok(writeln!(out, "{:#}", to_json(&inventory))?) } else { print(out, &inventory) }
}

fn print(out: &mut dyn Write, inventory: &Inventory) -> Result {
    let axes = |[x, y, z]: [usize; 3]| format!("{x} x {y} x {z}");
    for (info, problem) in &inventory.devices {
        writeln!(out, "{info}")?;
        let rows = [
            ("target", info.target().to_owned()),
            (
                "memory",
                size(info.memory())
                    + if info.is_integrated() { ", shared with the host" } else { "" },
            ),
            ("processors", info.processors().to_string()),
            ("warp size", info.warp_size().to_string()),
            ("shared memory per block", size(info.max_shared_bytes() as u64)),
            ("threads per block", info.max_block_threads().to_string()),
            ("largest block", axes(info.max_block())),
            ("largest grid", axes(info.max_grid())),
        ];
        let problem = problem.iter().map(|why| ("does not open", why.to_string()));
        for (label, value) in rows.into_iter().chain(problem) {
            writeln!(out, "  {label:<25}{value}")?;
        }
    }
    for (backend, why) in &inventory.unavailable {
        writeln!(out, "{backend} is unavailable\n  {}", why.to_string().replace('\n', "\n  "))?;
    }
    Ok(())
}

fn to_json(inventory: &Inventory) -> Value {
    let devices = inventory.devices.iter().map(|(info, problem)| {
        json!({
            "id": info.id(),
            "backend": info.backend().name(),
            "ordinal": info.ordinal(),
            "name": info.name(),
            "target": info.target(),
            "integrated": info.is_integrated(),
            "memory": info.memory(),
            "processors": info.processors(),
            "warp_size": info.warp_size(),
            "max_shared_bytes": info.max_shared_bytes(),
            "max_block_threads": info.max_block_threads(),
            "max_block": info.max_block(),
            "max_grid": info.max_grid(),
            "problem": problem.as_ref().map(Error::to_string),
        })
    });
    let unavailable = (inventory.unavailable.iter())
        .map(|(backend, why)| json!({ "backend": backend.name(), "reason": why.to_string() }));
    json!({ "devices": Value::from_iter(devices), "unavailable": Value::from_iter(unavailable) })
}
