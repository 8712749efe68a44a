//! Reads a one-dimensional array of numbers from a file that `numpy.save` wrote.

use std::{fs::File, io::Read, path::Path};

use half::f16;
use npyz::{Deserialize, NpyFile, NpyHeader};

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
    if let shape @ ([] | [_, _, ..]) = header.shape() {
        return Err(format!("its shape is {shape:?}, not one-dimensional; save `array.ravel()`"));
    }
    let dtype = header.dtype().descr();
    let dtype = dtype.trim_matches('\'');
    Ok(match &dtype[1..] {
        "i1" => Array::Signed(items::<i8, _>(header, data)?),
        "i2" => Array::Signed(items::<i16, _>(header, data)?),
        "i4" => Array::Signed(items::<i32, _>(header, data)?),
        "i8" => Array::Signed(items::<i64, _>(header, data)?),
        "u1" => Array::Unsigned(items::<u8, _>(header, data)?),
        "u2" => Array::Unsigned(items::<u16, _>(header, data)?),
        "u4" => Array::Unsigned(items::<u32, _>(header, data)?),
        "u8" => Array::Unsigned(items::<u64, _>(header, data)?),
        "f2" => Array::Float(items::<f16, _>(header, data)?),
        "f4" => Array::Float(items::<f32, _>(header, data)?),
        "f8" => Array::Float(items::<f64, _>(header, data)?),
        _ => {
            return Err(format!(
                "its dtype is `{dtype}`, which is no integer or float of up to 64 bits; \
                 save `array.astype(\"float64\")`"
            ));
        }
    })
}

/// The header and the data. npyz would allocate whatever length a header claims, and takes time
/// exponential in the depth of its brackets, so both are checked first.
fn split(file: &[u8]) -> Result<(NpyHeader, &[u8]), String> {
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
    let header: String = String::from_utf8_lossy(header).split_whitespace().collect();
    if header.matches(['{', '(', '[']).count() > 3 {
        return Err("its items are records, or its header is damaged; save one field".into());
    }
    // npyz knows neither Python 2's `3L`, nor `=` for the host's byte order.
    let native = if cfg!(target_endian = "big") { ">" } else { "<" };
    let header = header.replace("L,", ",").replace("L)", ")").replace('=', native);
    let start = [MAGIC, &[3, 0], &(header.len() as u32).to_le_bytes(), header.as_bytes()].concat();
    // A syntax error quotes the whole header.
    let damaged = |why| format!("the header is damaged: {why:.200}");
    Ok((NpyHeader::from_reader(&*start).map_err(damaged)?, data))
}

/// `data` as exactly the items that `header` announces.
fn items<T: Deserialize + Into<Wide>, Wide>(
    header: NpyHeader,
    data: &[u8],
) -> Result<Vec<Wide>, String> {
    let (len, found) = (header.len(), data.len() / size_of::<T>());
    if len > found as u64 {
        return Err(format!("the file is truncated: it has {found} of its {len} items"));
    }
    if let extra @ 1.. = data.len() - len as usize * size_of::<T>() {
        return Err(format!("{extra} bytes follow its {len} items; save one array to a file"));
    }
    let mut all = with_room_for(found)?;
    let items = NpyFile::with_header(header, data).data::<T>().map_err(|why| why.to_string())?;
    all.extend(items.map(|item| item.expect("the length was checked").into()));
    Ok(all)
}

/// Like `Vec::with_capacity`, which would abort if memory ran out.
fn with_room_for<T>(len: usize) -> Result<Vec<T>, String> {
    let mut all = Vec::new();
    all.try_reserve_exact(len).map_err(|_| format!("there is no memory for its {len} items"))?;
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
        assert!(with_room_for::<u64>(usize::MAX / 16).unwrap_err().contains("no memory"));
    }

    #[test]
    fn says_what_is_wrong_with_a_file() {
        let refusal = |dtype, shape: &str| parse(&file(dtype, shape, &[0; 8])).unwrap_err();
        assert!(refusal("'<c8'", "(1,)").contains("`<c8`"));
        assert!(refusal("'<M8[s]'", "(1,)").contains("`<M8[s]`"));
        assert!(refusal("[('x', '<f8')]", "(1,)").contains("records"));
        assert!(refusal("'<i2'", "(2, 2)").contains("[2, 2]"));
        assert!(refusal("'<i2'", "(4294967296, 4294967296)").contains("one-dimensional"));
        assert!(refusal("'<i2'", &"{".repeat(100)).contains("damaged"));
        assert!(refusal("'<f8'", "()").contains("one-dimensional"));
        assert!(refusal("'<i4'", "(1,)").contains("4 bytes follow"));
        assert!(refusal("'<i4'", "(18446744073709551615,)").contains("truncated"));

        let whole = file("'<i4'", "(2,)", &[0; 8]);
        assert!(
            (6..whole.len()).all(|end| parse(&whole[..end]).unwrap_err().contains("truncated"))
        );
    }
}
