//! What a call needs compiled, whatever its lengths, captured values and target.

/// The kernels of one call, as text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Recipe {
    /// The library's headers that it needs.
    pub includes: Vec<String>,
    /// Item types and operators, to go inside `namespace anywarp`.
    pub definitions: String,
    /// The type of each kernel.
    pub kernels: Vec<String>,
    /// The file and line of each closure, for messages only.
    pub closures: Vec<String>,
}
