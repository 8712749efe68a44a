//! The fields of the binary formats: little-endian numbers, and bytes that follow their length.

use anywarp_core::Compiled;

use super::MAX_RECORDS;

#[derive(Default)]
pub struct Writer(Vec<u8>);

impl Writer {
    pub fn number(&mut self, number: usize) {
        self.0.extend((number as u64).to_le_bytes());
    }

    pub fn digest(&mut self, digest: u128) {
        self.0.extend(digest.to_le_bytes());
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.number(bytes.len());
        self.0.extend_from_slice(bytes);
    }

    pub fn texts(&mut self, texts: impl IntoIterator<Item = impl AsRef<str>>) {
        let texts: Vec<_> = texts.into_iter().collect();
        self.number(texts.len());
        texts.iter().for_each(|text| self.bytes(text.as_ref().as_bytes()));
    }

    pub fn compiled(&mut self, compiled: &Compiled) {
        self.texts(&compiled.symbols);
        self.bytes(&compiled.image);
    }

    pub fn finish(self) -> Vec<u8> {
        self.0
    }
}

/// The bytes not yet read. A field that runs past them is `None`, whatever length it claims.
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }

    pub fn number(&mut self) -> Option<usize> {
        u64::from_le_bytes(self.array()?).try_into().ok()
    }

    /// The number of records that follow.
    pub fn count(&mut self) -> Option<usize> {
        self.number().filter(|&count| count <= MAX_RECORDS)
    }

    pub fn digest(&mut self) -> Option<u128> {
        self.array().map(u128::from_le_bytes)
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.number()?;
        self.0.split_off(..length)
    }

    pub fn text(&mut self) -> Option<String> {
        str::from_utf8(self.bytes()?).ok().map(str::to_owned)
    }

    pub fn compiled(&mut self) -> Option<Compiled> {
        let symbols = (0..self.count()?).map(|_| self.text()).collect::<Option<_>>()?;
        Some(Compiled { symbols, image: self.bytes()?.to_vec() })
    }
}
