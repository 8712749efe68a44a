//! The table of warp and block primitives, which a C++ program of its own measures.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, bail, ensure};

use crate::table;

const FLOOR: f64 = 0.95;

pub fn print(cub_folder: Option<&Path>) -> Result<()> {
    let Some(program) = cub_folder.map(|folder| folder.join("block")).filter(|path| path.exists())
    else {
        println!("The warp and block primitives were skipped: their program is not built.");
        return Ok(());
    };
    let output = Command::new(program).stderr(Stdio::inherit()).output()?;
    table::header(&["Primitive", "Ours, µs", "CUB, µs", "Ratio", "Floor"]);
    for line in String::from_utf8(output.stdout)?.lines() {
        let [name, ours, cub] = line.split('\t').collect::<Vec<_>>()[..] else {
            bail!("the block benchmark printed `{line}`");
        };
        let ratio = cub.parse::<f64>()? / ours.parse::<f64>()?;
        let ratio = table::judged(format!("{ratio:.2}"), ratio >= FLOOR);
        table::line(&[name, ours, cub, &ratio, &FLOOR.to_string()]);
    }
    ensure!(output.status.success(), "the block benchmark failed: {}", output.status);
    Ok(())
}
