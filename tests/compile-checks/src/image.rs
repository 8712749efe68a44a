//! Reads what a cubin or an AMD code object says about its kernels.

use std::{io::Write, process::Command};

use object::{Object, ObjectSection, ObjectSymbol};
use tempfile::NamedTempFile;

use crate::{Result, chips::Chip, tools::output_of};

pub struct Image {
    chip: &'static Chip,
    bytes: Vec<u8>,
    file: NamedTempFile,
}

pub struct Kernel {
    pub name: String,
    pub warp_size: u64,
    /// Static and dynamic together.
    pub shared_bytes: u64,
    /// Each thread's memory outside registers: spills, and arrays that could not be kept there.
    pub stack_bytes: u64,
}

/// How many of a kernel's accesses to global memory are coherent across the device.
#[derive(Debug, Default)]
pub struct Traffic {
    pub loads: usize,
    pub scoped_loads: usize,
    pub stores: usize,
    pub scoped_stores: usize,
    /// Whether it calls `pause`, as every wait for another block does. Visible on AMD only.
    pub waits: bool,
    /// How often it writes the L2 cache back, as a fence does on CDNA.
    pub write_backs: usize,
    /// How many of those the next access to memory, or the next jump, does not wait for.
    pub unawaited: usize,
}

impl Image {
    pub fn new(chip: &'static Chip, bytes: Vec<u8>) -> Result<Self> {
        let mut file = NamedTempFile::new()?;
        file.write_all(&bytes)?;
        Ok(Self { chip, bytes, file })
    }

    fn dump(&self, program: &str, option: &str) -> Result<String> {
        output_of(Command::new(program).arg(option).arg(self.file.path()))
    }

    pub fn kernels(&self) -> Result<Vec<Kernel>> {
        let is_amd = self.chip.is_amd();
        let (text, separator) = if is_amd {
            (self.dump("llvm-readelf-22", "--notes")?, "\n  - ")
        } else {
            (self.dump("cuobjdump", "-res-usage")?, "\n Function ")
        };
        let kernel = |record: &str| {
            let number = |key| Ok::<u64, crate::Failure>(word_after(record, key)?.parse()?);
            let (name, warp_size, shared, stack_bytes) = if is_amd {
                let name = word_after(record, ".symbol:")?.trim_end_matches(".kd");
                let stack = number(".private_segment_fixed_size:")?;
                (name, number(".wavefront_size:")?, number(".group_segment_fixed_size:")?, stack)
            } else {
                let name = record.split(':').next().unwrap_or_default();
                // From sm_90 the figure includes 1 KiB that the system keeps, beside the limit.
                let kept = if matches!(self.chip.target, "sm_75" | "sm_80") { 0 } else { 1024 };
                let shared = number("SHARED:")?.saturating_sub(kept);
                (name, 32, shared, number("STACK:")? + number("LOCAL:")?)
            };
            let shared_bytes = shared + self.dynamic_shared(name)?;
            Ok(Kernel { name: name.to_owned(), warp_size, shared_bytes, stack_bytes })
        };
        let records = text.split(separator).skip(1);
        records.filter(|record| !is_amd || record.contains(".symbol:")).map(kernel).collect()
    }

    /// The bytes of machine code, of all its functions.
    pub fn code_bytes(&self) -> Result<u64> {
        let elf = object::File::parse(&*self.bytes)?;
        let code =
            elf.sections().filter(|it| it.name().is_ok_and(|name| name.starts_with(".text")));
        Ok(code.map(|section| section.size()).sum())
    }

    /// What the host will launch `kernel` with: the fourth word of the shape that it exports.
    fn dynamic_shared(&self, kernel: &str) -> Result<u64> {
        let elf = object::File::parse(&*self.bytes)?;
        let Some(shape) = elf.symbol_by_name(&format!("{kernel}_shape")) else { return Ok(0) };
        let section = elf.section_by_index(shape.section_index().ok_or("an undefined shape")?)?;
        let word = section.data_range(shape.address() + 12, 4)?.ok_or("a short shape")?;
        Ok(u32::from_le_bytes(word.try_into()?).into())
    }

    /// For each function, its name and its traffic.
    pub fn traffic(&self) -> Result<Vec<(String, Traffic)>> {
        let (text, separator, [loads, stores]) = if self.chip.is_amd() {
            let names =
                [&["\tglobal_load", "\tflat_load"][..], &["\tglobal_store", "\tflat_store"]];
            (self.dump("llvm-objdump-22", "-d")?, " <", names)
        } else {
            let names = [&[" LDG.", " LD."][..], &[" STG.", " ST."]];
            (self.dump("cuobjdump", "-sass")?, "Function : ", names)
        };
        let (mut functions, mut is_writing_back) = (Vec::new(), false);
        for line in text.lines().filter_map(|line| line.split("//").next()) {
            if let Some((_, name)) = line.split_once(separator) {
                functions.push((name.trim_end_matches(">:").to_owned(), Traffic::default()));
            }
            let Some((_, traffic)) = functions.last_mut() else { continue };
            // Before gfx942 a streaming access is marked `glc` too, and told apart by `slc`.
            let has = |scope| usize::from(line.contains(scope) && !line.contains(" slc"));
            if loads.iter().any(|name| line.contains(name)) {
                traffic.loads += 1;
                traffic.scoped_loads += has(self.chip.scope.load);
            } else if stores.iter().any(|name| line.contains(name)) {
                traffic.stores += 1;
                traffic.scoped_stores += has(self.chip.scope.store);
            }
            traffic.waits |= line.contains("\ts_sleep");

            let is_any = |names: &[&str]| names.iter().any(|name| line.contains(name));
            if line.contains("\ts_waitcnt") && line.contains("vmcnt(0)") {
                is_writing_back = false;
            } else if is_any(&[
                "\tglobal_",
                "\tflat_",
                "\tbuffer_",
                "branch",
                "\ts_barrier",
                "\ts_endpgm",
            ]) {
                traffic.unawaited += usize::from(is_writing_back);
                is_writing_back = line.contains("\tbuffer_wbl2");
                traffic.write_backs += usize::from(is_writing_back);
            }
        }
        Ok(functions)
    }
}

fn word_after<'a>(text: &'a str, key: &str) -> Result<&'a str> {
    let word = text.split_once(key).and_then(|(_, rest)| rest.split_whitespace().next());
    Ok(word.ok_or_else(|| format!("no {key} in: {text}"))?)
}
