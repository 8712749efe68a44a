//! The programs that are run: clang, and the disassemblers.
#![allow(unsafe_code)] // Implements `Compiler`.

use std::{fs, process::Command};

use anywarp_core::{Compiled, Compiler, Error, ErrorKind, Unit};

use crate::Result;

/// What `command` printed, if it succeeded.
pub fn output_of(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command.output().map_err(|error| format!("cannot run {name}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{name} failed:\n{}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

/// clang with no HIP headers and no device libraries.
pub struct Clang;

impl Clang {
    // Calls into the maths library stay unresolved. hipRTC, which has it, checks those.
    const COMMAND: &str = "clang++-22 -x hip -std=c++17 -O3 -ffp-contract=off -nogpuinc -nogpulib \
        --offload-device-only --no-gpu-bundle-output -Xoffload-linker --noinhibit-exec -I. -o image";

    fn image(unit: &Unit<'_>, target: &str) -> Result<Vec<u8>> {
        let folder = tempfile::tempdir()?;
        let files = unit.headers.iter().map(|header| (header.name, header.text));
        for (name, text) in files.chain([("main.hip", unit.source)]) {
            let file = folder.path().join(name);
            file.parent().map(fs::create_dir_all).transpose()?;
            fs::write(file, text)?;
        }
        let words: Vec<_> = Self::COMMAND.split(' ').collect();
        let mut clang = Command::new(words[0]);
        clang.args(&words[1..]).args([&format!("--offload-arch={target}"), "main.hip"]);
        output_of(clang.args(unit.defines.iter().flat_map(|it| ["-D", it])).current_dir(&folder))?;
        Ok(fs::read(folder.path().join("image"))?)
    }
}

// SAFETY: these images are only inspected, and never loaded.
unsafe impl Compiler for Clang {
    fn identity(&self) -> &str {
        Self::COMMAND
    }

    fn compile(&self, unit: &Unit<'_>, target: &str) -> anywarp_core::Result<Compiled> {
        let failed = |error| Error::new(ErrorKind::Compile, format!("{error}"));
        Ok(Compiled { image: Self::image(unit, target).map_err(failed)?, symbols: Vec::new() })
    }
}
