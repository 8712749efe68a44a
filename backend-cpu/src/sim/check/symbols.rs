//! The lines of a library's code, and the names of its variables.

use std::{ops::Range, path::Path};

use elf::{ElfBytes, abi, endian::LittleEndian};
use gimli::{AttributeValue, DebugLine, DebugLineOffset, DebugLineStr};

use crate::host::closures;

/// The section in which `compiler.rs` lists anywarp's own headers, one to a line.
pub const HEADERS_SECTION: &str = ".anywarp.headers";

/// How the constructors and assignments that copy or move a struct are mangled. The compiler puts
/// them at the struct's line, and a report wants their caller's.
const COPIES: [&str; 6] = ["C1ERKS", "C2ERKS", "C1EOS", "C2EOS", "aSERKS", "aSEOS"];

/// The code that made an access: an offset in its library, or a closure. The default is unknown.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Code(pub u32);

impl Code {
    const CLOSURE: u32 = 1 << 31;

    pub fn of_closure(number: u32) -> Self {
        Self(Self::CLOSURE | number)
    }

    pub fn is_closure(self) -> bool {
        self.0 & Self::CLOSURE != 0
    }
}

/// Whose a file is. Of the calls that lead to an access, a report names the innermost of the
/// greatest kind.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    /// The simulator's headers, and the atomics on top of them.
    Target,
    Library,
    /// The block and warp primitives.
    Primitive,
    User,
}

struct Variable {
    is_shared: bool,
    /// From the start of the library, or of its thread-local variables.
    bytes: Range<usize>,
    name: String,
}

pub struct Symbols {
    /// Whether the library is a user's C++, and no recipe.
    pub is_program: bool,
    files: Vec<String>,
    /// Each stretch of code, with its file and line.
    lines: Vec<(Range<usize>, usize, u64)>,
    /// For each byte of code, since every access looks its callers up.
    owners: Vec<Owner>,
    variables: Vec<Variable>,
}

impl Symbols {
    /// Those of a library that was compiled with them.
    pub fn read(image: &[u8]) -> Option<Self> {
        let elf = ElfBytes::<LittleEndian>::minimal_parse(image).ok()?;
        let section =
            |name| Some(elf.section_data(&elf.section_header_by_name(name).ok()??).ok()?.0);
        let headers = Vec::from_iter(str::from_utf8(section(HEADERS_SECTION)?).ok()?.lines());
        let mut symbols = Self {
            is_program: headers.contains(&"dialect.h"),
            files: Vec::new(),
            lines: Vec::new(),
            owners: Vec::new(),
            variables: Vec::new(),
        };
        // Without its lines a library is still checked.
        symbols.read_lines(section(".debug_line"), section(".debug_line_str"));
        let owners = Vec::from_iter(symbols.files.iter().map(|it| symbols.owner_of(it, &headers)));
        symbols.owners = vec![Owner::Target; image.len()];
        for (code, file, _) in &symbols.lines {
            if let Some((bytes, &owner)) =
                symbols.owners.get_mut(code.clone()).zip(owners.get(*file))
            {
                bytes.fill(owner);
            }
        }
        symbols.read_names(&elf);
        Some(symbols)
    }

    fn read_names(&mut self, elf: &ElfBytes<'_, LittleEndian>) -> Option<()> {
        let (symbols, names) = elf.symbol_table().ok()??;
        for symbol in symbols {
            let (name, kind) = (names.get(symbol.st_name as usize).ok()?, symbol.st_symtype());
            let bytes = symbol.st_value as usize..(symbol.st_value + symbol.st_size) as usize;
            if let abi::STT_TLS | abi::STT_OBJECT = kind {
                let (is_shared, name) = (kind == abi::STT_TLS, identifier(name).into());
                self.variables.push(Variable { is_shared, bytes, name });
            } else if COPIES.iter().any(|mangled| name.contains(mangled)) {
                self.owners.get_mut(bytes)?.fill(Owner::Target);
            }
        }
        Some(())
    }

    fn read_lines(&mut self, table: Option<&[u8]>, names: Option<&[u8]>) -> Option<()> {
        let table = DebugLine::new(table?, gimli::LittleEndian);
        let names = DebugLineStr::new(names.unwrap_or_default(), gimli::LittleEndian);
        let text = |value| match value {
            AttributeValue::String(text) => Some(text),
            AttributeValue::DebugLineStrRef(at) => names.get_str(at).ok(),
            _ => None,
        };
        let mut rows = table.program(DebugLineOffset(0), 8, None, None).ok()?.rows();
        let header = rows.header();
        let path = |index| {
            let file = header.file(index)?;
            // Folder 0 is the temporary one in which the compiler ran.
            let folder =
                file.directory(header).filter(|_| file.directory_index() != 0).and_then(text);
            let folder = folder.map(|folder| folder.to_string_lossy()).unwrap_or_default();
            let path = Path::new(&*folder).join(&*text(file.path_name())?.to_string_lossy());
            Some(path.to_string_lossy().trim_start_matches("./").to_owned())
        };
        let count = header.file_names().len() as u64;
        self.files = (0..=count).map(|index| path(index).unwrap_or_default()).collect();

        let mut open = None;
        while let Some((_, row)) = rows.next_row().ok()? {
            let address = row.address() as usize;
            self.lines.extend(open.map(|(start, file, line)| (start..address, file, line)));
            let line = row.line().filter(|_| !row.end_sequence());
            open = line.map(|line| (address, row.file_index() as usize, line.get()));
        }
        Some(())
    }

    fn owner_of(&self, file: &str, headers: &[&str]) -> Owner {
        match (file, file.split_once('/')) {
            _ if self.is_program && !headers.contains(&file) => Owner::User,
            ("watch.h" | "machine.h" | "target.h" | "atomic.h", _) => Owner::Target,
            ("warp/shuffle.h" | "warp/thread.h", _) => Owner::Library,
            (_, Some(("warp" | "block", _))) if self.is_program => Owner::Primitive,
            _ => Owner::Library,
        }
    }

    #[inline(always)]
    pub fn owner(&self, offset: usize) -> Option<Owner> {
        self.owners.get(offset).copied()
    }

    /// The code to name for an access, given the offsets of the calls that led to it.
    #[inline(always)]
    pub fn choose(&self, callers: impl Iterator<Item = usize>) -> Code {
        let greatest = if self.is_program { Owner::User } else { Owner::Library };
        let mut best = (Owner::Target, 0);
        for offset in callers {
            let Some(owner) = self.owner(offset) else { break };
            if owner > best.0 {
                best = (owner, offset);
            }
            if owner == greatest {
                break;
            }
        }
        Code(best.1 as u32)
    }

    /// Where `code` is, to follow the name of an access.
    pub fn place(symbols: Option<&Self>, code: Code) -> String {
        if code.is_closure() {
            let place = closures::place(code.0 & !Code::CLOSURE);
            return place.map_or("in a closure".into(), |it| format!("in the closure at {it}"));
        }
        let line = symbols.map(|Self { lines, files, .. }| {
            let (_, file, line) = lines.iter().find(|(it, ..)| it.contains(&(code.0 as usize)))?;
            Some(format!("at {}:{line}", files.get(*file)?))
        });
        match line {
            Some(line) => line.unwrap_or("at an unknown line".into()),
            None => "in anywarp's code (ANYWARP_CHECK=global gives the line)".into(),
        }
    }

    /// The byte at `offset` from the start of the library, or of its shared variables.
    pub fn byte_of_variable(&self, offset: usize, is_shared: bool) -> Option<String> {
        let holds = |it: &&Variable| it.is_shared == is_shared && it.bytes.contains(&offset);
        let Variable { bytes, name, .. } = self.variables.iter().find(holds)?;
        let kind = if is_shared { "static shared " } else { "" };
        Some(format!("byte {} of the {kind}variable `{name}`", offset - bytes.start))
    }
}

/// A variable's own name. A mangled one ends in its length and itself, and then perhaps in `E`, for
/// a member of a namespace, or in `_0`, for the second of that name in a function.
fn identifier(symbol: &str) -> &str {
    let ending_at = |end: usize| {
        let has_length = |&start: &usize| symbol[..start].ends_with(&(end - start).to_string());
        let starts = (1..end).rev().filter(|&at| !symbol.as_bytes()[at].is_ascii_digit());
        starts.into_iter().find(has_length).map(|start| &symbol[start..end])
    };
    let is_mangled = symbol.starts_with("_Z") && symbol.is_ascii();
    let mut ends = (0..3).filter(|_| is_mangled).map(|suffix| symbol.len() - suffix);
    ends.find_map(ending_at).unwrap_or(symbol)
}

#[test]
fn mangled_variables_get_their_own_names() {
    let symbols = ["total", "_ZZ7reversePiE6staged", "_ZN2ns5sums2E", "_ZZ1fvE4tile_0", "_Z"];
    assert_eq!(symbols.map(identifier), ["total", "staged", "sums2", "tile", "_Z"]);
}
