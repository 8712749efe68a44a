//! A module's `__constant__` and `__device__` variables.

use std::{any::type_name, fmt};

use anywarp_core::tokens::tokens;

use crate::{
    Device, DeviceSlice, DeviceVec, Item, Result,
    runtime::{Region, invalid},
};

/// A `__constant__` or `__device__` variable of a [`Module`](super::Module), as items of `T`.
///
/// Its copies run on the device's default stream. They and the module's launches take effect in the
/// order of the calls, on whichever streams. Each compile loads a module with variables of its own.
///
/// ```
/// use anywarp::{kernel::Program, prelude::*};
///
/// let source = "
/// __constant__ int weights[3];
/// __device__ int total = 100;
/// __global__ void add() { atomicAdd(&total, weights[threadIdx.x]); }";
///
/// let program = Program::new("add.cu", source).kernel("add").variable("weights").variable("total");
/// let module = program.compile(&Device::from_env()?)?;
/// module.variable("weights")?.copy_from_host(&[1, 2, 3])?;
/// // SAFETY: there is a weight for each thread.
/// unsafe { module.kernel("add")?.launch(1, 3).run()? };
/// assert_eq!(module.variable::<i32>("total")?.to_vec()?, [106]);
/// # Ok::<(), anywarp::Error>(())
/// ```
pub struct Variable<T> {
    name: String,
    /// Only ever copied: it may be misaligned for `T`, and no memory for another module's kernels.
    items: DeviceVec<T>,
}

impl<T: Item> Variable<T> {
    pub(super) fn new(device: &Device, name: &str, region: Region) -> Result<Self> {
        let (bytes, item) = (region.bytes.len(), size_of::<T>());
        if item == 0 || bytes % item != 0 {
            return Err(invalid(format!(
                "the variable `{name}` has {bytes} bytes, and {} has {item}; ask for items of its \
                 own type",
                type_name::<T>()
            )));
        }
        let items =
            DeviceVec::from_allocation(region.allocation, device.default_stream(), bytes / item);
        Ok(Self { name: name.to_owned(), items })
    }

    /// How many items it holds.
    #[allow(clippy::len_without_is_empty)] // C++ has no empty variable.
    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// Its items, once the module's earlier launches have finished.
    #[doc(alias = "cudaMemcpyFromSymbol", alias = "hipMemcpyFromSymbol")]
    #[anywarp_macros::call]
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.items.to_vec()
    }

    /// Sets its first items, and leaves the rest.
    ///
    /// # Errors
    /// If there are more than it holds.
    #[doc(alias = "cudaMemcpyToSymbol", alias = "hipMemcpyToSymbol")]
    #[anywarp_macros::call]
    pub fn copy_from_host(&mut self, items: &[T]) -> Result<()> {
        self.check_room(items.len())?;
        self.items.slice_mut(..items.len()).copy_from_host(items)
    }

    /// Like [`Variable::copy_from_host`], from device memory and with no wait.
    #[anywarp_macros::call]
    pub fn copy_from_slice(&mut self, items: DeviceSlice<'_, T>) -> Result<()> {
        self.check_room(items.len())?;
        self.items.slice_mut(..items.len()).copy_from_slice(items)
    }

    fn check_room(&self, given: usize) -> Result<()> {
        let (name, len) = (&self.name, self.len());
        if given > len {
            return Err(invalid(format!("the variable `{name}` holds {len} items, not {given}")));
        }
        Ok(())
    }
}

impl<T: Item> fmt::Debug for Variable<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut variable = f.debug_struct("Variable");
        variable.field("name", &self.name).field("len", &self.len()).finish_non_exhaustive()
    }
}

/// Blanks the `static` with which `text` declares the device variable `name`. HIP's runtime cannot
/// find such a variable, and in a program of one file the word changes nothing else.
pub(super) fn make_visible(text: &mut String, name: &str) {
    let name = name.rsplit("::").next().unwrap_or(name).trim();
    let (mut keyword, mut is_on_device, mut found) = (None, false, Vec::new());
    for token in tokens(text) {
        match &*token.text {
            "static" => keyword = Some(token.range),
            "__device__" | "__constant__" => is_on_device = true,
            ";" | "{" | "}" | "(" | "=" => (keyword, is_on_device) = (None, false),
            word if word == name && is_on_device => found.extend(keyword.take()),
            _ => {}
        }
    }
    for range in found {
        text.replace_range(range.clone(), &" ".repeat(range.len()));
    }
}
