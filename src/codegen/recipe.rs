//! What a call needs compiled, whatever its lengths, captured values and target.

use anywarp_compile::Request;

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

impl Recipe {
    /// The exported name of each kernel, which is what a profiler shows: `anywarp_sort_Split_0`.
    pub fn symbols(&self) -> Vec<String> {
        let symbol = |(kernel, i): (&String, _)| format!("anywarp_{}_{i}", stem(kernel));
        self.kernels.iter().zip(0..).map(symbol).collect()
    }
}

/// The name of a kernel's template, as one word.
fn stem(kernel: &str) -> String {
    kernel.split('<').next().unwrap_or_default().replace("::", "_")
}

impl From<Recipe> for Request {
    fn from(recipe: Recipe) -> Self {
        let symbols = recipe.symbols();
        let Recipe { includes, definitions, kernels, closures } = recipe;
        let mut source = String::from("#include \"device/kernel.h\"\n");
        source.extend(includes.iter().map(|header| format!("#include \"{header}\"\n")));
        source.extend(["namespace anywarp {\n", &definitions]);
        source.extend(kernels.iter().zip(0..).map(|(it, i)| format!("using Kernel{i} = {it};\n")));
        source.push_str("}\n");
        for (symbol, i) in symbols.iter().zip(0..) {
            source += &format!("AW_EXPORT({symbol}, anywarp::Kernel{i})\n");
        }
        let name = stem(kernels.first().map_or("Recipe", String::as_str)) + ".cu";
        Self { name, source, closures, ..Self::default() }
    }
}
