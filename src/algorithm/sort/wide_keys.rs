//! Keys of any type, described by a table: see `kernels/device/sort/wide_keys.h`.

use anywarp_core::Address;
use anywarp_cpu::algorithm::{KeyKind, Words};

use super::{
    host::TableWords,
    plan::WordCount,
    words::{KeySource, WORD_BYTES},
};
use crate::{
    Result,
    codegen::Source,
    item::{SortKey, key::fields_of},
    raw::{Extent, Host, Length, RawColumns},
    runtime::{Kernel, Launcher, args},
};

#[derive(Clone, Copy, Default, PartialEq)]
#[repr(u8)]
enum Kind {
    #[default]
    Boolean,
    Unsigned,
    Signed,
    Float,
}

/// `KeyPart` in the header: the number that makes up one byte of every key's code.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct KeyPart {
    pub first: Address,
    pub stride: u16,
    pub size: u8,
    pub skipped: u8,
    kind: Kind,
    mantissa_bits: u8,
    is_reversed: bool,
}

impl KeyPart {
    /// The first of `parts`, if they are neighbouring `u8`s in ascending order.
    pub fn of_bytes(parts: &[Self]) -> Option<Self> {
        let follows = |(part, address): (&Self, Address)| {
            (part.first, part.stride) == (address, parts[0].stride)
                && (part.size, part.kind, part.is_reversed) == (1, Kind::Unsigned, false)
        };
        parts.iter().zip(parts[0].first..).all(follows).then_some(parts[0])
    }

    /// The code of a number with these `bits`, from this byte on, in the top bits.
    #[inline(always)]
    pub fn code(self, bits: u64) -> u64 {
        const SIGN: u64 = 1 << 63;
        let unused = 64 - 8 * self.size;
        let (bits, magnitude) = (bits << unused, bits << unused & !SIGN);
        let code = match self.kind {
            Kind::Boolean => u64::from(bits != 0) << unused,
            Kind::Unsigned => bits,
            Kind::Signed => bits ^ SIGN,
            Kind::Float if magnitude > SIGN - (1 << (self.mantissa_bits + unused)) => !0 << unused,
            Kind::Float if bits & SIGN == 0 => SIGN + magnitude,
            Kind::Float => SIGN - magnitude,
        };
        (if self.is_reversed { code ^ !0 << unused } else { code }) << (8 * self.skipped)
    }
}

/// A part for each byte of the keys' code.
pub(super) fn parts_of<R: RawColumns<Item: SortKey>>(keys: R) -> Vec<KeyPart> {
    let (columns, mut parts) = (keys.columns(), Vec::new());
    for field in fields_of::<R::Item>() {
        let holds = |start: usize, bytes: usize| (start..start + bytes).contains(&field.offset);
        let column =
            columns.iter().find(|it| holds(it.offset, it.bytes)).expect("a row is its columns");
        let (mut kind, mantissa_bits) = match field.kind {
            _ if field.bits == 1 => (Kind::Boolean, 0),
            KeyKind::Unsigned => (Kind::Unsigned, 0),
            KeyKind::Signed => (Kind::Signed, 0),
            KeyKind::Float { mantissa_bits } | KeyKind::FloatBits { mantissa_bits } => {
                (Kind::Float, mantissa_bits as u8)
            }
        };
        // The high half of 128 bits comes first, and has the sign.
        for half in (0..field.bytes).step_by(size_of::<u64>()).rev() {
            let first = column.address + field.offset - column.offset + half;
            let (stride, size) = (column.bytes as u16, field.bytes.min(size_of::<u64>()) as u8);
            parts.extend((0..size).map(|skipped| KeyPart {
                first,
                stride,
                size,
                skipped,
                kind,
                mantissa_bits,
                is_reversed: field.is_reversed,
            }));
            kind = Kind::Unsigned;
        }
    }
    parts
}

/// The first `count` of some columns of keys.
#[derive(Clone, Copy)]
pub(super) struct WideKeys<R> {
    pub keys: R,
    pub count: Length,
}

/// `WideKeys` in the header.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Table {
    count: Length,
    parts: Address,
    size: u32,
}

/// `StoreParts::tile`.
const PARTS_A_LAUNCH: usize = 64;

impl<R: RawColumns<Item: SortKey>> KeySource for WideKeys<R> {
    type Mirror = Table;

    fn declare(source: &mut Source) -> [String; 2] {
        source.include("device/sort/wide_keys.h");
        ["sort::WideKeys".into(), "sort::StoreParts".into()]
    }

    fn count(&self) -> &impl Extent {
        &self.count
    }

    fn words(&self) -> WordCount {
        let longest = size_of::<R::Item>() / WORD_BYTES;
        WordCount { longest, all: longest * self.count.bound }
    }

    fn scratch_bytes(&self) -> usize {
        size_of::<R::Item>().next_multiple_of(PARTS_A_LAUNCH) * size_of::<KeyPart>()
    }

    fn prepare(&self, gpu: &mut Launcher<'_>, kernel: Kernel, table: Address) -> Result<Table> {
        let parts = parts_of(self.keys);
        for (number, some) in parts.chunks(PARTS_A_LAUNCH).enumerate() {
            let mut given = [KeyPart::default(); PARTS_A_LAUNCH];
            given[..some.len()].copy_from_slice(some);
            gpu.launch(kernel, 1, args![given, table + number * size_of_val(&given)])?;
        }
        Ok(Table { count: self.count, parts: table, size: parts.len() as u32 })
    }

    fn on_host(mut self, host: Host, sort: impl FnOnce(&dyn Words, usize)) {
        let len = host.open(&mut self.count);
        assert!(len <= self.keys.bound());
        sort(&TableWords { host, parts: &parts_of(self.keys), first: 0 }, len);
    }
}
