//! What a call needs compiled, whatever its lengths, captured values and target.

use anywarp_compile::Request;

/// One of a call's kernels, as text. Each is compiled apart from the others.
#[derive(Clone, Debug, Default)]
pub(crate) struct Recipe {
    /// The library's headers that it needs.
    pub includes: Vec<String>,
    /// Item types and operators, to go inside `namespace anywarp`.
    pub definitions: String,
    /// The kernel's type.
    pub kernel: String,
    /// The file and line of each closure, for messages only.
    pub closures: Vec<String>,
}

impl Recipe {
    /// The kernel's exported name, which is what a profiler shows: `anywarp_sort_Split`.
    pub fn symbol(&self) -> String {
        format!("anywarp_{}", self.stem())
    }

    /// The name of the kernel's template, as one word.
    fn stem(&self) -> String {
        self.kernel.split('<').next().unwrap_or_default().replace("::", "_")
    }
}

impl From<Recipe> for Request {
    fn from(recipe: Recipe) -> Self {
        let (symbol, name) = (recipe.symbol(), recipe.stem() + ".cu");
        let Recipe { includes, definitions, kernel, closures } = recipe;
        let includes: String = includes.iter().map(|it| format!("#include \"{it}\"\n")).collect();
        let source = format!(
            "#define AW_FLAT_LAUNCH\n#include \"device/kernel.h\"\n{includes}namespace anywarp {{\n\
             {definitions}using Kernel = {kernel};\n}}\nAW_EXPORT({symbol}, anywarp::Kernel)\n"
        );
        Self { name, source, closures, ..Self::default() }
    }
}
