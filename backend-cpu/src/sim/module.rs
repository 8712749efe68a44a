//! A loaded library of kernels.
#![allow(unsafe_code)] // Loads code, and reads the tables that `machine.h` puts in it.

use std::{
    collections::HashMap,
    ffi::{CStr, c_char, c_int, c_void},
    fmt::Display,
    io::Write,
    ops::Range,
    slice,
    sync::{Arc, Mutex},
};

use anywarp_core::{Error, ErrorKind, Launch, Module, Properties, RawKernel, Result};

use super::hooks::{HOOKS, Hooks};
use crate::host::lock;

/// Calls a kernel with the arguments at these addresses.
pub(super) type Body = unsafe extern "C" fn(*const usize);

/// `anywarp::sim::Entry`.
#[repr(C)]
struct Entry {
    body: Body,
    name: *const c_char,
    sizes: *const usize,
    count: u32,
    max_threads: u32,
}

/// `anywarp::sim::About`.
#[repr(C)]
struct About {
    hooks: *mut Hooks,
    warp_size: usize,
    /// A thread-local array for dynamic shared memory, or one byte if there is none.
    array: usize,
    array_bytes: usize,
}

type Describe = unsafe extern "C" fn() -> About;

pub(super) struct Library {
    code: libloading::Library,
    describe: Describe,
    pub warp_size: usize,
    /// Its code, constants and global variables.
    pub image: Range<usize>,
    /// The size of its thread-local variables, and the offset of `About::array` among them.
    locals_bytes: usize,
    array_offset: usize,
    shared_limit: u32,
}

#[derive(Clone)]
pub(super) struct Kernel {
    pub library: Arc<Library>,
    pub body: Body,
    pub name: Arc<str>,
    pub sizes: Arc<[usize]>,
    max_threads: u32,
}

struct Loaded {
    library: Arc<Library>,
    /// Boxed, because a `RawKernel` is the address of one.
    kernels: Mutex<HashMap<String, Box<Kernel>>>,
}

fn unloadable(cause: impl Display) -> Error {
    Error::new(ErrorKind::File, format!("cannot load kernels for the host: {cause}"))
}

/// # Safety
/// `image` is trusted.
pub(crate) unsafe fn load(image: &[u8], device: &Properties) -> Result<Box<dyn Module>> {
    let in_tmp = |cause| unloadable(format!("{cause}; set TMPDIR to a folder that can hold code"));
    let mut file =
        tempfile::Builder::new().prefix("anywarp-").rand_bytes(16).tempfile().map_err(in_tmp)?;
    file.write_all(image).map_err(in_tmp)?;
    // SAFETY: the image is trusted, so its symbols are what `machine.h` declares.
    let (code, describe, about) = unsafe {
        let code = libloading::Library::new(file.path()).map_err(unloadable)?;
        let describe = *code.get::<Describe>(b"anywarp_sim_about_1").map_err(unloadable)?;
        let about = describe();
        about.hooks.write(HOOKS);
        (code, describe, about)
    };
    if about.warp_size != device.warp_size as usize {
        let (found, wanted) = (about.warp_size, &device.target);
        return Err(unloadable(format!("they are for sim{found}; compile them for {wanted}")));
    }
    let segments = Segments::around(describe as usize);
    let library = Library {
        code,
        describe,
        warp_size: about.warp_size,
        array_offset: about.array - segments.locals_start(),
        locals_bytes: segments.locals_bytes,
        image: segments.image,
        shared_limit: device.shared_memory_per_block,
    };
    Ok(Box::new(Loaded { library: Arc::new(library), kernels: Mutex::default() }))
}

/// Where the loader put a library.
#[derive(Default)]
struct Segments {
    image: Range<usize>,
    /// The loader's number for its thread-local variables, and their size.
    locals_id: usize,
    locals_bytes: usize,
}

impl Segments {
    /// Where this thread's copy of the thread-local variables starts. The loader's description has
    /// that too, but glibc may leave it null while another thread loads a library.
    fn locals_start(&self) -> usize {
        unsafe extern "C" {
            fn __tls_get_addr(id_and_offset: &[usize; 2]) -> usize;
        }
        // SAFETY: the library is loaded, and has such variables.
        unsafe { __tls_get_addr(&[self.locals_id, 0]) }
    }

    fn around(address: usize) -> Self {
        unsafe extern "C" fn visit(
            info: *mut libc::dl_phdr_info,
            _: usize,
            out: *mut c_void,
        ) -> c_int {
            // SAFETY: the loader passes a valid description, and `out` is the pair below.
            let (info, headers, (address, out)) = unsafe {
                let headers = slice::from_raw_parts((*info).dlpi_phdr, (*info).dlpi_phnum.into());
                (&*info, headers, &mut *out.cast::<(usize, Segments)>())
            };
            let of_type = |kind| headers.iter().filter(move |header| header.p_type == kind);
            let bytes = of_type(libc::PT_LOAD).map(|header| header.p_vaddr + header.p_memsz).max();
            let image = info.dlpi_addr as usize..(info.dlpi_addr + bytes.unwrap_or(0)) as usize;
            if !image.contains(address) {
                return 0;
            }
            let bytes: u64 = of_type(libc::PT_TLS).map(|header| header.p_memsz).sum();
            *out = Segments { image, locals_id: info.dlpi_tls_modid, locals_bytes: bytes as usize };
            1
        }
        let mut search = (address, Self::default());
        // SAFETY: `visit` matches what it is passed.
        unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
        search.1
    }
}

impl Library {
    /// This thread's copy of the thread-local variables, and the array among them that holds
    /// dynamic shared memory, which may be empty.
    pub fn thread_locals(&self) -> (Range<usize>, Range<usize>) {
        // SAFETY: the library is loaded.
        let about = unsafe { (self.describe)() };
        let start = about.array - self.array_offset;
        (start..start + self.locals_bytes, about.array..about.array + about.array_bytes)
    }

    fn symbol<T>(&self, prefix: &str, name: &str) -> Result<*const T> {
        // SAFETY: only the address is taken.
        let found = unsafe { self.code.get::<*const T>(format!("{prefix}{name}").as_bytes()) };
        found.map(|symbol| *symbol).map_err(|_| {
            Error::new(
                ErrorKind::InvalidArgument,
                format!("the module exports nothing named `{name}`"),
            )
        })
    }
}

impl Kernel {
    /// Refuses what a driver would.
    pub fn check(&self, shape: &Launch, arguments: usize) -> Result<()> {
        let threads: u128 = shape.block.iter().map(|&n| u128::from(n)).product();
        let (most, shared, parameters) =
            (self.max_threads, self.library.shared_limit, self.sizes.len());
        let problem = if threads == 0 || shape.grid.contains(&0) {
            "its grid or block is empty".into()
        } else if threads > most.into() {
            format!("{threads} threads in a block are over its limit of {most}")
        } else if shape.shared_bytes > shared {
            format!("{} bytes of shared memory are over the limit of {shared}", shape.shared_bytes)
        } else if arguments != parameters {
            format!("it takes {parameters} arguments, not {arguments}")
        } else {
            return Ok(());
        };
        Err(Error::new(
            ErrorKind::InvalidArgument,
            format!("cannot launch {}: {problem}", self.name),
        ))
    }
}

impl Loaded {
    fn with<T>(&self, kernel: RawKernel, read: impl FnOnce(&Kernel) -> T) -> Option<T> {
        lock(&self.kernels).values().find(|known| handle(known) == kernel).map(|known| read(known))
    }
}

fn handle(kernel: &Kernel) -> RawKernel {
    RawKernel(std::ptr::from_ref(kernel) as usize)
}

// SAFETY: the loader looks each symbol up in the library, which every kernel keeps loaded.
unsafe impl Module for Loaded {
    fn kernel(&self, symbol: &str) -> Result<RawKernel> {
        let find = |prefix| self.library.symbol::<Entry>(prefix, symbol);
        let entry = find("anywarp_entry_").or_else(|_| find("anywarp_instance_"))?;
        // SAFETY: `machine.h` gives those prefixes to constant entries only.
        let (entry, name, sizes) = unsafe {
            let entry = &*entry;
            (
                entry,
                CStr::from_ptr(entry.name),
                slice::from_raw_parts(entry.sizes, entry.count as usize),
            )
        };
        let kernel = Kernel {
            library: Arc::clone(&self.library),
            body: entry.body,
            name: plain_name(&name.to_string_lossy()).into(),
            sizes: sizes.into(),
            max_threads: entry.max_threads,
        };
        Ok(handle(lock(&self.kernels).entry(symbol.into()).or_insert(Box::new(kernel))))
    }

    fn limits(&self, kernel: RawKernel) -> Result<(u32, u32)> {
        self.with(kernel, |kernel| (kernel.max_threads, self.library.shared_limit))
            .ok_or_else(|| Error::new(ErrorKind::InvalidArgument, "the kernel is another module's"))
    }

    fn parameter_sizes(&self, kernel: RawKernel) -> Option<Vec<usize>> {
        self.with(kernel, |kernel| kernel.sizes.to_vec())
    }

    fn read_constant(&self, symbol: &str, out: &mut [u32]) -> Result<()> {
        let words = self.library.symbol::<u32>("", symbol)?;
        if !super::shared::contains(&self.library.image, words.addr(), size_of_val(out)) {
            let message = format!("`{symbol}` is no constant of {} words", out.len());
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        // SAFETY: the range is in the library's image.
        out.copy_from_slice(unsafe { slice::from_raw_parts(words, out.len()) });
        Ok(())
    }
}

/// A kernel that is a struct is named by a compiler's signature, which ends in `[... T = type]`.
fn plain_name(name: &str) -> String {
    let of_type = name.strip_suffix(']').and_then(|name| name.split_once("T = "));
    of_type.map_or(name, |(_, name)| name).replace("anywarp::", "")
}
