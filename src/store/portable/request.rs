//! What to compile, for any target.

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
    /// C++ names of kernels to instantiate.
    pub instantiate: Vec<String>,
    /// The file and line of each closure, for messages only.
    pub closures: Vec<String>,
}

impl Request {
    /// This request as the compiler sees it: moving a closure to another line changes nothing.
    pub fn without_closures(&self) -> Self {
        Self { closures: Vec::new(), ..self.clone() }
    }
}

/// Names the request in a message.
impl std::fmt::Display for Request {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.closures.as_slice() {
            [] => write!(f, "{}", self.name),
            [closure] => write!(f, "{} with the closure at {closure}", self.name),
            closures => write!(f, "{} with the closures at {}", self.name, closures.join(", ")),
        }
    }
}
