//! What to compile, for any target.

use std::fmt;

/// One translation unit: a recipe's, or a user's own source.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Request {
    /// The file name that diagnostics show.
    pub name: String,
    /// The text to compile.
    pub source: String,
    /// The name and text of each header of its own.
    pub headers: Vec<(String, String)>,
    /// Macros to define, each `NAME` or `NAME=value`.
    pub defines: Vec<String>,
    /// C++ names of kernels to instantiate, and after a `&` of variables to expose.
    pub instantiate: Vec<String>,
    /// The file and line of each closure, for messages only.
    pub closures: Vec<String>,
}

impl Request {
    /// How the source of a user's own program starts, and that of no recipe.
    pub const PROGRAM_START: &str = "#include \"dialect.h\"\n";

    /// Whether it is a user's own program, whose launches the user vouches for.
    pub fn is_program(&self) -> bool {
        self.source.starts_with(Self::PROGRAM_START)
    }

    /// The C++ type of a recipe's kernel.
    pub fn kernel(&self) -> Option<&str> {
        let alias = self.source.lines().find_map(|line| line.strip_prefix("using Kernel"))?;
        alias.split_once("= ")?.1.strip_suffix(';').filter(|_| !self.is_program())
    }

    /// This request as the compiler sees it: moving a closure to another line changes nothing.
    pub fn without_closures(&self) -> Self {
        Self { closures: Vec::new(), ..self.clone() }
    }
}

/// Names the request in a message: a recipe by its closures, or else by its kernel's type.
impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let algorithm = self.name.trim_end_matches(".cu");
        match self.closures.as_slice() {
            [] => f.write_str(self.kernel().unwrap_or(&self.name)),
            [closure] => write!(f, "{algorithm} with the closure at {closure}"),
            closures => write!(f, "{algorithm} with the closures at {}", closures.join(", ")),
        }
    }
}
