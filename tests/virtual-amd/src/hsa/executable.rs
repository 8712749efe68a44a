//! Executables, each holding one code object, and their symbols.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_void};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, RwLock};

use super::{Handle, INVALID_SYMBOL_NAME, Out, SUCCESS, Status, unknown_attribute};
use crate::code::{CodeObject, Descriptor, Symbol};
use crate::fatal;

/// A code object's file.
struct Reader(Vec<u8>);

static LOADED: RwLock<BTreeMap<Handle, Arc<CodeObject>>> = RwLock::new(BTreeMap::new());

/// The code object and the name of the kernel whose descriptor is at `address`.
pub fn kernel_at(address: u64) -> Option<(Arc<CodeObject>, String)> {
    LOADED.read().unwrap().values().find_map(|code| {
        let symbol = code.symbols.iter().find(|symbol| symbol.address == address)?;
        Some((code.clone(), symbol.name.strip_suffix(".kd")?.to_owned()))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_code_object_reader_create_from_memory(
    file: *const u8,
    len: usize,
    out: Out,
) -> Status {
    // SAFETY: the caller passes `len` bytes.
    out.put(Box::new(Reader(unsafe { std::slice::from_raw_parts(file, len) }.to_vec())))
}

#[unsafe(no_mangle)]
extern "C" fn hsa_code_object_reader_destroy(_reader: Box<Reader>) -> Status {
    SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn hsa_executable_create_alt(_: u32, _: u32, _: *const c_char, out: Out) -> Status {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    out.put(NEXT.fetch_add(1, SeqCst))
}

#[unsafe(no_mangle)]
extern "C" fn hsa_executable_destroy(executable: Handle) -> Status {
    LOADED.write().unwrap().remove(&executable);
    SUCCESS
}

/// With `VIRTUAL_AMD_DECODE_ALL` set, refuses unknown instructions even if no wave would reach them.
#[unsafe(no_mangle)]
extern "C" fn hsa_executable_load_agent_code_object(
    executable: Handle,
    _agent: Handle,
    reader: &Reader,
) -> Status {
    let code = CodeObject::load(&reader.0)
        .unwrap_or_else(|error| fatal(format!("cannot load a code object: {error}")));
    // HIP's own module has kernels for images, which this card does not offer.
    let builtin = code.symbols.iter().any(|symbol| symbol.name.starts_with("__amd_rocclr"));
    if !builtin && std::env::var_os("VIRTUAL_AMD_DECODE_ALL").is_some() {
        let unknown = code.undecodable();
        if !unknown.is_empty() {
            fatal(unknown.join("\n  "));
        }
    }
    LOADED.write().unwrap().insert(executable, Arc::new(code));
    SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_executable_get_symbol_by_name(
    executable: Handle,
    name: *const c_char,
    _agent: *const Handle,
    out: Out,
) -> Status {
    // SAFETY: the caller passes a C string.
    let name = unsafe { CStr::from_ptr(name) }.to_bytes();
    let code = &LOADED.read().unwrap()[&executable];
    let symbol = code.symbols.iter().find(|symbol| symbol.name.as_bytes() == name);
    symbol.map_or(INVALID_SYMBOL_NAME, |symbol| out.put(symbol))
}

#[unsafe(no_mangle)]
extern "C" fn hsa_executable_iterate_symbols(
    executable: Handle,
    visitor: extern "C" fn(Handle, Handle, *mut c_void) -> Status,
    data: *mut c_void,
) -> Status {
    let code = LOADED.read().unwrap()[&executable].clone();
    let handles = code.symbols.iter().map(|symbol| std::ptr::from_ref(symbol) as Handle);
    super::visit(handles, |symbol| visitor(executable, symbol, data))
}

#[unsafe(no_mangle)]
extern "C" fn hsa_executable_symbol_get_info(symbol: &Symbol, attribute: u32, out: Out) -> Status {
    match attribute {
        0 => out.put(u32::from(symbol.name.ends_with(".kd"))), // variable or kernel
        1 => out.put(symbol.name.len() as u32),
        2 => out.put_text(&symbol.name),
        9 => out.put(symbol.size as u32),
        10 => out.put(false), // constant
        15 => match Descriptor::read(symbol.address) {
            Ok(descriptor) => out.put(descriptor.has_dynamic_stack),
            Err(fault) => fatal(format!("kernel {}: {fault}", symbol.name)),
        },
        21 | 22 => out.put(symbol.address),
        _ => unknown_attribute("symbol", attribute),
    }
}
