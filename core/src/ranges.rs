//! Named ranges of a thread's time, for the vendors' profilers. Nothing is loaded unless one is running.
#![allow(unsafe_code)] // Calls into the profiler.

use std::{
    ffi::{CString, c_char, c_int, c_uint, c_void},
    ptr,
    sync::atomic::{AtomicPtr, Ordering::Acquire},
};

use crate::{driver::loader::Library, variable};

type Push = unsafe extern "system" fn(*const c_char) -> c_int;
type Pop = unsafe extern "system" fn() -> c_int;

/// NVTX or ROCTx, whose functions for nested ranges are alike.
pub struct Ranges {
    push: Push,
    pop: Pop,
}

impl Ranges {
    /// Those of the profiler that started this process, if one did. Call it once.
    pub fn find() -> Option<Self> {
        nvtx().or_else(roctx)
    }

    /// Begins a range on this thread.
    pub fn push(&self, name: &str) {
        let name = CString::new(name).unwrap_or_default();
        // SAFETY: it takes a C string, which it copies.
        unsafe { (self.push)(name.as_ptr()) };
    }

    /// Ends this thread's latest range.
    pub fn pop(&self) {
        // SAFETY: it takes nothing, and reports a range that is missing by its result.
        unsafe { (self.pop)() };
    }
}

/// `rocprofv3 --marker-trace` preloads the library.
fn roctx() -> Option<Ranges> {
    #[cfg(not(unix))]
    return None;
    #[cfg(unix)]
    // SAFETY: these are the functions' types, and a library that is global stays loaded.
    unsafe {
        let process = libloading::os::unix::Library::this();
        let (push, pop) = (process.get(b"roctxRangePushA\0"), process.get(b"roctxRangePop\0"));
        Some(Ranges { push: *push.ok()?, pop: *pop.ok()? })
    }
}

/// NVTX has no library of its own. A profiler names one in a variable, and that is asked to fill a
/// table with its functions. The numbers are those of `nvtxTypes.h`.
fn nvtx() -> Option<Ranges> {
    const CORE_MODULE: c_int = 1;
    const CORE_FUNCTIONS: usize = 16;
    const RANGE_PUSH_A: usize = 9;
    const RANGE_POP: usize = 11;
    type Slot = AtomicPtr<c_void>;
    type Slots = [Option<&'static Slot>; CORE_FUNCTIONS + 1];

    /// A profiler expects the other modules too, and may refuse a program that lacks them. Their
    /// functions are not used, so they share one table, and none has more than the first.
    static FUNCTIONS: [[Slot; CORE_FUNCTIONS]; 2] =
        [const { [const { AtomicPtr::new(ptr::null_mut()) }; CORE_FUNCTIONS] }; 2];
    static TABLES: [Slots; 2] = {
        let (mut tables, mut id) = ([[None; CORE_FUNCTIONS + 1]; 2], 1);
        while id < CORE_FUNCTIONS {
            (tables[0][id], tables[1][id]) = (Some(&FUNCTIONS[0][id]), Some(&FUNCTIONS[1][id]));
            id += 1;
        }
        tables
    };

    extern "system" fn table_of(
        module: c_int,
        table: Option<&mut *const Slots>,
        size: Option<&mut c_uint>,
    ) -> c_int {
        table.into_iter().for_each(|table| *table = &TABLES[usize::from(module != CORE_MODULE)]);
        size.into_iter().for_each(|size| *size = CORE_FUNCTIONS as c_uint);
        (1..=6).contains(&module).into()
    }
    extern "system" fn ignore_version(_: u32) {}

    #[repr(C)]
    struct Callbacks(
        usize,
        extern "system" fn(c_int, Option<&mut *const Slots>, Option<&mut c_uint>) -> c_int,
    );
    #[repr(C)]
    struct Version(usize, [u32; 2], extern "system" fn(u32));
    extern "system" fn export(id: u32) -> *const c_void {
        static CALLBACKS: Callbacks = Callbacks(size_of::<Callbacks>(), table_of);
        static VERSION: Version = Version(size_of::<Version>(), [3, 0], ignore_version);
        match id {
            1 => (&raw const CALLBACKS).cast(),
            3 => (&raw const VERSION).cast(),
            _ => ptr::null(),
        }
    }

    type Initialize = unsafe extern "system" fn(extern "system" fn(u32) -> *const c_void) -> c_int;
    let path = variable("NVTX_INJECTION64_PATH")?;
    // SAFETY: the variable names a profiler's library, which has these types and is never unloaded.
    unsafe {
        let library = Library::new(path).ok()?;
        if library.get::<Initialize>(b"InitializeInjectionNvtx2\0").ok()?(export) == 0 {
            return None;
        }
        let [push, pop] = [RANGE_PUSH_A, RANGE_POP].map(|id| FUNCTIONS[0][id].load(Acquire));
        let push = std::mem::transmute::<*mut c_void, Option<Push>>(push)?;
        Some(Ranges { push, pop: std::mem::transmute::<*mut c_void, Option<Pop>>(pop)? })
    }
}
