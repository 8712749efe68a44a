//! What a call needs compiled, whatever its lengths, captured values and target.

use super::Request;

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

impl From<Recipe> for Request {
    fn from(recipe: Recipe) -> Self {
        let Recipe { includes, definitions, kernels, closures } = recipe;
        let mut source = String::from("#include \"device/kernel.h\"\n");
        source.extend(includes.iter().map(|header| format!("#include \"{header}\"\n")));
        source.extend(["namespace anywarp {\n", &definitions]);
        source.extend(kernels.iter().zip(0..).map(|(it, i)| format!("using Kernel{i} = {it};\n")));
        source.push_str("}\n");
        source.extend(
            (0..kernels.len()).map(|i| format!("AW_EXPORT(kernel_{i}, anywarp::Kernel{i})\n")),
        );

        let is_in_name = |c: &char| c.is_ascii_alphanumeric() || *c == '_';
        let first = kernels.first().map_or("Recipe", String::as_str);
        let name = first.chars().take_while(is_in_name).chain(".cu".chars()).collect();
        Self { name, source, closures, ..Self::default() }
    }
}
