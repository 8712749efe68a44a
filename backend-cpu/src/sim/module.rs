//! A loaded library of kernels.
//!
//! Safe calls load a user's program and look its kernels up, and the program can define any symbol.
//! So until a launch nothing in a library is called, and nothing is read outside its segments.
#![allow(unsafe_code)] // Loads code, and reads the tables that `machine.h` puts in it.

use std::{
    collections::HashMap,
    ffi::{c_int, c_void},
    fmt::Display,
    io::Write,
    ops::Range,
    slice,
    sync::{Arc, Mutex, Once},
};

use anywarp_core::{
    Address, Error, ErrorKind, Launch, Module, Properties, RawKernel, Result, invalid, lock,
};
use num_traits::PrimInt;

use super::{check::symbols::Symbols, machine::Body};

/// Mirrors `anywarp::sim::Entry`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Entry {
    body: Option<Body>,
    name: usize,
    sizes: usize,
    count: u32,
    max_threads: u32,
}

/// Mirrors `anywarp::sim::About`.
#[repr(C)]
struct About {
    hooks: *mut c_void,
    /// A thread-local array for dynamic shared memory, or one byte if there is none.
    array: usize,
    array_bytes: usize,
}

type Describe = unsafe extern "C" fn() -> About;

pub(super) struct Library {
    code: libloading::Library,
    describe: Describe,
    pub warp_size: usize,
    pub segments: Segments,
    pub symbols: Option<Symbols>,
    has_hooks: Once,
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
/// `image` is a shared library with no initialisers, as `compiler.rs` makes.
pub(crate) unsafe fn load(image: &[u8], device: &Properties) -> Result<Box<dyn Module>> {
    let in_tmp = |cause| unloadable(format!("{cause}; set TMPDIR to a folder that can hold code"));
    let mut file =
        tempfile::Builder::new().prefix("anywarp-").rand_bytes(16).tempfile().map_err(in_tmp)?;
    file.write_all(image).map_err(in_tmp)?;
    // SAFETY: the image is trusted to load, and the function is called only by a launch.
    let (code, describe) = unsafe {
        let code = libloading::Library::new(file.path()).map_err(unloadable)?;
        let describe = *code.get::<Describe>(b"anywarp_sim_about_3").map_err(unloadable)?;
        (code, describe)
    };
    let library = Library {
        code,
        describe,
        warp_size: device.warp_size as usize,
        segments: Segments::around(describe as usize),
        symbols: Symbols::read(image),
        has_hooks: Once::new(),
        shared_limit: device.shared_memory_per_block,
    };
    let mut found = [0];
    library.read_constant("anywarp_sim_warp_size", &mut found)?;
    if found != [device.warp_size] {
        let ([found], wanted) = (found, &device.target);
        return Err(unloadable(format!("they are for sim{found}; compile them for {wanted}")));
    }
    Ok(Box::new(Loaded { library: Arc::new(library), kernels: Mutex::default() }))
}

/// Where the loader put a library.
#[derive(Default)]
pub(super) struct Segments {
    /// Its code, constants and global variables.
    pub image: Range<usize>,
    /// The parts of `image` that can be read.
    readable: Vec<Range<usize>>,
    /// The part of `image` that stays writable.
    pub variables: Range<usize>,
    /// The loader's number for its thread-local variables, and their size.
    locals_id: usize,
    locals_bytes: usize,
}

impl Segments {
    /// The value at `address`, if that is inside the library.
    ///
    /// # Safety
    /// Any bytes are a valid `T`, and the library is still loaded.
    unsafe fn read<T: Copy>(&self, address: usize) -> Option<T> {
        let holds = |range| super::shared::contains(range, address, size_of::<T>());
        // SAFETY: the bytes are mapped, and the caller vouches for the type.
        self.readable.iter().any(holds).then(|| unsafe { (address as *const T).read_unaligned() })
    }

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
            let readable = of_type(libc::PT_LOAD).filter(|header| header.p_flags & libc::PF_R != 0);
            let range = |header: &libc::Elf64_Phdr| {
                let start = (info.dlpi_addr + header.p_vaddr) as usize;
                start..start + header.p_memsz as usize
            };
            let (readable, locals_id) = (readable.map(range).collect(), info.dlpi_tls_modid);
            // The loader protects the start of that segment, or all of an earlier one.
            let writable = of_type(libc::PT_LOAD).rfind(|header| header.p_flags & libc::PF_W != 0);
            let mut variables = writable.map_or(0..0, range);
            variables.start = of_type(libc::PT_GNU_RELRO)
                .map(|it| range(it).end)
                .fold(variables.start, usize::max);
            *out = Segments { image, readable, variables, locals_id, locals_bytes: bytes as usize };
            1
        }
        let mut search = (address, Self::default());
        // SAFETY: `visit` matches what it is passed.
        unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
        search.1
    }
}

impl Library {
    /// Connects the library to the simulator, which must precede its first launch.
    ///
    /// # Safety
    /// The library's code, some of which this runs, must be sound. `hooks` mirrors `anywarp::sim::Host`.
    pub unsafe fn install_hooks<H>(&self, hooks: H) {
        // SAFETY: the caller's promise. No kernel reads the hooks before this has returned.
        self.has_hooks.call_once(|| unsafe { (self.describe)().hooks.cast::<H>().write(hooks) });
    }

    /// This thread's copy of the thread-local variables, and the array among them that holds
    /// dynamic shared memory, which may be empty.
    pub fn thread_locals(&self) -> (Range<usize>, Range<usize>) {
        // SAFETY: only a launch calls this, and its caller has vouched for the library.
        let about = unsafe { (self.describe)() };
        let start = self.segments.locals_start();
        (start..start + self.segments.locals_bytes, about.array..about.array + about.array_bytes)
    }

    fn address(&self, prefix: &str, name: &str) -> Result<usize> {
        // SAFETY: only the address is taken.
        let found = unsafe { self.code.get::<*const u8>(format!("{prefix}{name}").as_bytes()) };
        let absent = |_| invalid(format!("the module exports nothing named `{name}`"));
        found.map(|symbol| *symbol as usize).map_err(absent)
    }

    /// The array of integers at `address`, each of which is `None` if it is outside the library.
    fn integers<T: PrimInt>(&self, address: usize) -> impl Iterator<Item = Option<T>> {
        // SAFETY: any bytes are an integer, and `self` keeps the library loaded.
        (0..).map(move |i| unsafe { self.segments.read(address.checked_add(i * size_of::<T>())?) })
    }

    fn read_constant(&self, symbol: &str, out: &mut [u32]) -> Result<()> {
        let words = self.integers(self.address("", symbol)?).take(out.len());
        let words: Option<Vec<u32>> = words.collect();
        let short = || invalid(format!("`{symbol}` is no constant of {} words", out.len()));
        out.copy_from_slice(&words.ok_or_else(short)?);
        Ok(())
    }

    /// The kernel whose `Entry` is at `address`.
    fn kernel_at(self: &Arc<Self>, address: usize) -> Option<Kernel> {
        // SAFETY: any bytes are an `Entry`, and `self` keeps the library loaded.
        let entry: Entry = unsafe { self.segments.read(address)? };
        let name = self.integers(entry.name).map_while(|byte| byte.filter(|&byte: &u8| byte != 0));
        Some(Kernel {
            library: Arc::clone(self),
            body: entry.body?,
            name: plain_name(&String::from_utf8_lossy(&Vec::from_iter(name))).into(),
            sizes: self.integers(entry.sizes).take(entry.count as usize).collect::<Option<_>>()?,
            max_threads: entry.max_threads,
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
        Err(invalid(format!("cannot launch {}: {problem}", self.name)))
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
        let find = |prefix| self.library.address(prefix, symbol);
        let entry = find("anywarp_entry_").or_else(|_| find("anywarp_instance_"))?;
        let kernel = self.library.kernel_at(entry);
        let kernel = kernel.ok_or_else(|| invalid(format!("`{symbol}` is no kernel")))?;
        Ok(handle(lock(&self.kernels).entry(symbol.into()).or_insert(Box::new(kernel))))
    }

    fn limits(&self, kernel: RawKernel) -> Result<(u32, u32)> {
        self.with(kernel, |kernel| (kernel.max_threads, self.library.shared_limit))
            .ok_or_else(|| invalid("the kernel is another module's"))
    }

    fn parameter_sizes(&self, kernel: RawKernel) -> Option<Vec<usize>> {
        self.with(kernel, |kernel| kernel.sizes.to_vec())
    }

    fn read_constant(&self, symbol: &str, out: &mut [u32]) -> Result<()> {
        self.library.read_constant(symbol, out)
    }

    fn variable(&self, symbol: &str) -> Result<(Address, usize)> {
        let (segments, at) =
            (&self.library.segments, self.library.address("anywarp_variable_", symbol)?);
        // SAFETY: any bytes are two words, and `self` keeps the library loaded.
        let found = unsafe { segments.read::<[usize; 2]>(at) }.map(Into::into);
        let is_writable =
            |&(at, bytes): &_| super::shared::contains(&segments.variables, at, bytes);
        found
            .filter(is_writable)
            .ok_or_else(|| invalid("the program names a variable that cannot be written"))
    }
}

/// A kernel that is a struct is named by a compiler's signature, which ends in `[... T = type]`.
fn plain_name(name: &str) -> String {
    let of_type = name.strip_suffix(']').and_then(|name| name.split_once("T = "));
    of_type.map_or(name, |(_, name)| name).replace("anywarp::", "")
}
