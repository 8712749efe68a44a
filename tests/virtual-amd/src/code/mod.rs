//! Code objects: loading them, and decoding each instruction when it is first reached.

mod descriptor;
mod disassembler;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

use elf::{ElfBytes, abi, endian::LittleEndian};

pub use self::descriptor::Descriptor;
use self::disassembler::disassemble;
use crate::Fault;
use crate::isa::{self, Action};
use crate::memory::{Allocation, View};

const R_AMDGPU_ABS64: u32 = 3;
const R_AMDGPU_RELATIVE64: u32 = 13;

/// A kernel descriptor (`NAME.kd`) or a global variable.
pub struct Symbol {
    pub name: String,
    pub address: u64,
    pub size: u64,
}

/// A decoded instruction.
pub struct Op {
    pub bytes: u64,
    pub action: Action,
}

pub struct CodeObject {
    image: Allocation,
    pub symbols: Vec<Symbol>,
    functions: Vec<Range<u64>>,
    text: Vec<u8>,
    text_address: u64,
    /// One slot for each word of `text`.
    ops: Vec<OnceLock<Op>>,
}

impl CodeObject {
    pub fn load(file: &[u8]) -> Result<Self, Box<dyn std::error::Error>> {
        let elf = ElfBytes::<LittleEndian>::minimal_parse(file)?;
        let mut bytes = Vec::new();
        for segment in elf.segments().ok_or("no segments")? {
            if segment.p_type == abi::PT_LOAD {
                bytes.resize(segment.p_vaddr as usize, 0);
                bytes.extend(elf.segment_data(&segment)?);
                bytes.resize((segment.p_vaddr + segment.p_memsz) as usize, 0);
            }
        }
        let image = Allocation::holding(&bytes);
        relocate(&elf, image.start())?;

        let (mut symbols, mut functions) = (Vec::new(), Vec::new());
        let (table, names) = elf.symbol_table()?.ok_or("no symbol table")?;
        for symbol in table {
            let (address, size) = (image.start().wrapping_add(symbol.st_value), symbol.st_size);
            let name = names.get(symbol.st_name as usize)?.to_owned();
            match symbol.st_symtype() {
                abi::STT_OBJECT => symbols.push(Symbol { name, address, size }),
                abi::STT_FUNC => functions.push(address..address + size),
                _ => {}
            }
        }

        let section = elf.section_header_by_name(".text")?.ok_or("no .text section")?;
        let text = elf.section_data(&section)?.0.to_vec();
        let ops = (0..text.len() / 4).map(|_| OnceLock::new()).collect();
        let text_address = image.start() + section.sh_addr;
        Ok(CodeObject { image, symbols, functions, text, text_address, ops })
    }

    #[inline]
    pub fn op(&self, pc: u64) -> Result<&Op, Fault> {
        let slot = self.ops.get(pc.wrapping_sub(self.text_address) as usize / 4);
        let slot = slot.ok_or("a jump left the code object")?;
        slot.get().map_or_else(|| self.decode_into(slot, pc), Ok)
    }

    #[cold]
    fn decode_into<'a>(&self, slot: &'a OnceLock<Op>, pc: u64) -> Result<&'a Op, Fault> {
        let (text, encoding) = self.instruction(pc)?;
        let action = isa::decode(&text, encoding)?;
        Ok(slot.get_or_init(|| Op { bytes: encoding.len() as u64, action }))
    }

    /// The text and the encoding of the instruction at `pc`.
    fn instruction(&self, pc: u64) -> Result<(String, &[u8]), Fault> {
        let code = self.text.get(pc.wrapping_sub(self.text_address) as usize..).unwrap_or(&[]);
        let (text, len) = disassemble(code).ok_or("these bytes are no instruction")?;
        Ok((text, &code[..len]))
    }

    /// The instruction at `pc`, with the address that `llvm-objdump` shows for it.
    pub fn describe(&self, pc: u64) -> String {
        let text = self.instruction(pc).map(|(text, _)| text).unwrap_or_default();
        format!("`{text}` at {:#x}", pc.wrapping_sub(self.image.start()))
    }

    /// One line for each kind of instruction here that cannot be decoded, reachable or not.
    pub fn undecodable(&self) -> Vec<String> {
        let (mut seen, mut lines) = (BTreeSet::new(), Vec::new());
        for function in &self.functions {
            let mut pc = function.start;
            while let Some((text, encoding)) =
                self.instruction(pc).ok().filter(|_| pc < function.end)
            {
                if let Err(fault) = self.op(pc)
                    && seen.insert(fault.clone())
                {
                    lines.push(format!("`{text}`: {fault}"));
                }
                pc += encoding.len() as u64;
            }
        }
        lines
    }
}

fn relocate(elf: &ElfBytes<LittleEndian>, base: u64) -> Result<(), Box<dyn std::error::Error>> {
    let Some(section) = elf.section_header_by_name(".rela.dyn")? else { return Ok(()) };
    let (symbols, _) = elf.dynamic_symbol_table()?.ok_or("no dynamic symbols")?;
    for relocation in elf.section_data_as_relas(&section)? {
        let symbol = symbols.get(relocation.r_sym as usize)?;
        let target = match relocation.r_type {
            R_AMDGPU_RELATIVE64 => base,
            R_AMDGPU_ABS64 if !symbol.is_undefined() => base + symbol.st_value,
            kind => return Err(format!("cannot apply a relocation of type {kind}").into()),
        };
        let value = target.wrapping_add_signed(relocation.r_addend);
        View::new().span(base + relocation.r_offset, 8)?.write(&value.to_le_bytes());
    }
    Ok(())
}
