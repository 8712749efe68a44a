//! Reads a one-dimensional array of numbers from a file that `numpy.save` wrote.
//!
//! The file is a magic string, a version, the length of a header, the header, which is a Python
//! dictionary, and the items. The crates that read it bring a parser generator into every test build.

use std::{fs::File, io::Read, path::Path};

use half::f16;

/// The items, each widened to 64 bits, which loses nothing.
#[derive(Debug, PartialEq)]
pub enum Array {
    Signed(Vec<i64>),
    Unsigned(Vec<u64>),
    Float(Vec<f64>),
}

const MAGIC: &[u8] = b"\x93NUMPY";
/// The size of the largest file that is read.
const MAX_BYTES: u64 = 1 << 30;

pub fn read(path: &Path) -> Result<Array, Box<dyn std::error::Error>> {
    let too_large = || format!("it is larger than the limit of {} MiB", MAX_BYTES >> 20).into();
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    let stated = file.metadata()?.len();
    if stated > MAX_BYTES {
        return Err(too_large());
    }
    // Of another kind of file the start is enough to refuse it. A pipe states no size.
    (&file).take(MAGIC.len() as u64).read_to_end(&mut bytes)?;
    if bytes == MAGIC {
        bytes.try_reserve_exact(stated as usize)?;
        file.take(MAX_BYTES).read_to_end(&mut bytes)?;
    }
    if bytes.len() as u64 > MAX_BYTES { Err(too_large()) } else { Ok(parse(&bytes)?) }
}

fn parse(file: &[u8]) -> Result<Array, String> {
    let (header, data) = split(file)?;
    let (len, dtype) = (len(&header)?, dtype(&header)?);
    let is_big_endian = match &dtype[..1] {
        "=" | "|" => cfg!(target_endian = "big"),
        order => order == ">",
    };
    macro_rules! items {
        ($Variant:ident, $T:ty) => {{
            let decode = if is_big_endian { <$T>::from_be_bytes } else { <$T>::from_le_bytes };
            Array::$Variant(collect(chunks(data, len)?.iter().map(|&bytes| decode(bytes).into()))?)
        }};
    }
    Ok(match &dtype[1..] {
        "i1" => items!(Signed, i8),
        "i2" => items!(Signed, i16),
        "i4" => items!(Signed, i32),
        "i8" => items!(Signed, i64),
        "u1" => items!(Unsigned, u8),
        "u2" => items!(Unsigned, u16),
        "u4" => items!(Unsigned, u32),
        "u8" => items!(Unsigned, u64),
        "f2" => items!(Float, f16),
        "f4" => items!(Float, f32),
        "f8" => items!(Float, f64),
        _ => {
            return Err(format!(
                "its dtype is `{dtype}`, which is no integer or float of up to 64 bits; \
                 save `array.astype(\"float64\")`"
            ));
        }
    })
}

/// The header without its spaces, and the data.
fn split(file: &[u8]) -> Result<(String, &[u8]), String> {
    const TRUNCATED: &str = "the file is truncated: it ends within its header";
    let (header_len, rest) = match file.strip_prefix(MAGIC) {
        Some(&[1, _, a, b, ref rest @ ..]) => (u32::from_le_bytes([a, b, 0, 0]), rest),
        Some(&[2 | 3, _, a, b, c, d, ref rest @ ..]) => (u32::from_le_bytes([a, b, c, d]), rest),
        Some([1..=3, ..] | []) => return Err(TRUNCATED.into()),
        Some([version, ..]) => return Err(format!("version {version} of .npy is not known")),
        None if file.is_empty() => return Err("the file is empty".into()),
        None if file.starts_with(b"PK") => {
            return Err("this is an archive, such as .npz; unzip it, and name one array".into());
        }
        None => return Err("this is not a .npy file; write one with `numpy.save`".into()),
    };
    if header_len > u16::MAX.into() {
        return Err("its header is too long for an array of numbers".into());
    }
    let (header, data) = rest.split_at_checked(header_len as usize).ok_or(TRUNCATED)?;
    let header = String::from_utf8_lossy(header).replace('"', "'");
    Ok((header.split_whitespace().collect(), data))
}

/// The value of `key` in the header, if it lies between `open` and `close`.
fn field<'a>(header: &'a str, key: &str, open: char, close: char) -> Option<&'a str> {
    let (_, rest) = header.split_once(&format!("'{key}':{open}"))?;
    Some(rest.split_once(close)?.0)
}

/// A byte order, a kind and a size, such as `<f4`.
fn dtype(header: &str) -> Result<&str, &'static str> {
    if field(header, "descr", '[', ']').is_some() {
        return Err("its items are records; save one field of them");
    }
    let dtype = field(header, "descr", '\'', '\'').filter(|d| d.starts_with(['<', '>', '=', '|']));
    dtype.ok_or("the header is damaged: it has no dtype")
}

fn len(header: &str) -> Result<usize, String> {
    const DAMAGED: &str = "the header is damaged: it has no shape";
    let shape = field(header, "shape", '(', ')').ok_or(DAMAGED)?;
    match shape.split_terminator(',').collect::<Vec<_>>()[..] {
        // Python 2 wrote `3L`.
        [len] => len.trim_end_matches('L').parse().map_err(|_| DAMAGED.into()),
        _ => Err(format!("its shape is ({shape}), and not one-dimensional; save `array.ravel()`")),
    }
}

/// `data` as exactly `len` items of `N` bytes.
fn chunks<const N: usize>(data: &[u8], len: usize) -> Result<&[[u8; N]], String> {
    let (items, _) = data.as_chunks();
    if items.len() < len {
        return Err(format!("the file is truncated: it has {} of its {len} items", items.len()));
    }
    match data.len() - len * N {
        0 => Ok(items),
        extra => Err(format!("{extra} bytes follow its {len} items; save one array to a file")),
    }
}

/// Like `Iterator::collect`, which would abort if memory ran out.
fn collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>, String> {
    let (mut all, len) = (Vec::new(), items.len());
    all.try_reserve_exact(len).map_err(|_| format!("there is no memory for its {len} items"))?;
    all.extend(items);
    Ok(all)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(dtype: &str, shape: &str, data: &[u8]) -> Vec<u8> {
        let header = format!("{{'descr': {dtype}, 'fortran_order': False, 'shape': {shape}, }}\n");
        [b"\x93NUMPY\x01\0", &[header.len() as u8, 0][..], header.as_bytes(), data].concat()
    }

    #[test]
    fn reads_each_kind_in_either_byte_order() {
        let read = |dtype, shape| parse(&file(dtype, shape, &[0xc0, 0x3c])).unwrap();
        assert_eq!(read("'|i1'", "(2,)"), Array::Signed(vec![-64, 60]));
        assert_eq!(read("'<u2'", "(1,)"), Array::Unsigned(vec![0x3cc0]));
        assert_eq!(read("'>u2'", "(1L,)"), Array::Unsigned(vec![0xc03c]));
        assert_eq!(read("\"<f2\"", "(1,)"), Array::Float(vec![1.1875]));
    }

    #[test]
    fn refuses_more_than_it_can_hold() {
        let file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().set_len(MAX_BYTES + 1).unwrap();
        assert!(read(file.path()).unwrap_err().to_string().contains("limit of 1024 MiB"));
        assert!(collect(0..usize::MAX / 16).unwrap_err().contains("no memory"));
    }

    #[test]
    fn says_what_is_wrong_with_a_file() {
        let refusal = |dtype, shape| parse(&file(dtype, shape, &[0; 8])).unwrap_err();
        assert!(refusal("'<c8'", "(1,)").contains("`<c8`"));
        assert!(refusal("[('x', '<f8')]", "(1,)").contains("records"));
        assert!(refusal("'<i2'", "(2, 2)").contains("(2,2)"));
        assert!(refusal("'<f8'", "()").contains("one-dimensional"));
        assert!(refusal("'<i4'", "(1,)").contains("4 bytes follow"));
        assert!(refusal("'<i4'", "(18446744073709551615,)").contains("truncated"));

        let whole = file("'<i4'", "(2,)", &[0; 8]);
        assert!(
            (6..whole.len()).all(|end| parse(&whole[..end]).unwrap_err().contains("truncated"))
        );
    }
}
