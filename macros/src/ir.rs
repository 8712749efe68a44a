//! The intermediate form of a body: the little that is left of Rust once `build` has resolved its
//! names, and turned operators, `for`, `while`, `?` and `&&` into calls, loops and matches.

use proc_macro2::{Ident, Span, TokenStream};
use syn::{Lit, Member, Path, Type};

/// A closure or a function, and what it takes from outside.
pub struct Program {
    pub body: Body,
    pub captures: Vec<Capture>,
}

pub struct Body {
    pub parameters: Vec<Parameter>,
    pub output: Option<Type>,
    pub value: Expr,
}

pub struct Parameter {
    pub pattern: Pattern,
    pub ty: Option<Type>,
    /// Whether it takes a closure, whose type C++ has to deduce.
    pub is_closure: bool,
}

/// A place outside an operator, such as `scale` or `self.table`.
pub struct Capture {
    pub place: syn::Expr,
    pub access: Access,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Access {
    Read,
    Write,
    /// It is an operator.
    Call,
}

/// A variable, or a label. No two of a program have one number.
#[derive(Clone)]
pub struct Local {
    pub number: usize,
    pub name: Ident,
    pub is_mutable: bool,
}

pub struct Expr {
    pub kind: Kind,
    pub at: Span,
}

pub enum Kind {
    // Places. Nothing is loaded from one but the part that is used.
    Local(Local),
    /// A position in `Program::captures`.
    Capture(usize),
    /// What rustc can evaluate: a literal, a named constant or a `const` block.
    Constant(TokenStream),
    Field(Box<Expr>, Member),
    /// Whether the index is known to be a `usize`, and no range, comes last.
    Index(Box<Expr>, Box<Expr>, bool),
    /// `items[range]`, where the range is a pair of options, and whether it includes its end.
    Slice(Box<Expr>, [Option<Box<Expr>>; 2], bool),
    Deref(Box<Expr>),

    // Values.
    Unit,
    Borrow {
        place: Box<Expr>,
        is_mutable: bool,
    },
    /// A reference to a copy, as a comparison takes its operands.
    Lend(Box<Expr>),
    Cast(Box<Expr>, Type),
    /// A struct or a variant, or with no path a tuple.
    Record {
        path: Option<Path>,
        fields: Vec<(Member, Expr)>,
        base: Option<Box<Expr>>,
    },
    Array(Vec<Expr>),
    Repeat(Box<Expr>, syn::Expr),
    /// A closure inside the body, and the variables that it copies, if it is `move`.
    Closure(Box<Body>, Option<Vec<Local>>),
    Call(Callee, Vec<Expr>),

    // Effects.
    /// `place = value`, or with an operator's trait `place += value` and the like.
    Assign {
        place: Box<Expr>,
        operator: Option<&'static str>,
        value: Box<Expr>,
    },
    /// A fault with this message.
    Panic(String),
    /// Prints a tuple by the Rust closure that formats it.
    Print(Box<Expr>, TokenStream),

    // Control.
    Block(Option<Local>, Vec<Statement>, Box<Expr>),
    If(Vec<Condition>, Box<Expr>, Box<Expr>),
    Match(Box<Expr>, Vec<Arm>),
    Loop(Local, Box<Expr>),
    Break(Local, Box<Expr>),
    Continue(Local),
    Return(Box<Expr>),
    /// Code with a loop from one constant up to another, which a compiler may unroll.
    Counted([TokenStream; 2], Box<Expr>),
}

pub enum Callee {
    /// The path of a function's device form.
    Function(TokenStream),
    /// A function by its name alone, which a variable outside the operator must not hide.
    Named(syn::ExprPath),
    /// A method of the first argument. rustc finds it, unless that argument has no type yet.
    Method { name: Ident, generics: TokenStream, is_untyped: bool },
    /// The first argument: a closure, or a captured operator.
    Value,
}

#[allow(clippy::large_enum_variant)] // A body has few.
pub enum Statement {
    Let {
        pattern: Pattern,
        ty: Option<Type>,
        value: Expr,
        otherwise: Option<Expr>,
    },
    /// `let x;`
    Declare(Local, Option<Type>),
    Expr(Expr),
}

/// One link of a chain of `&&`.
pub enum Condition {
    Holds(Expr),
    Matches(Pattern, Expr),
}

pub struct Arm {
    pub pattern: Pattern,
    pub guard: Vec<Condition>,
    pub value: Expr,
}

/// The host keeps a pattern as it was written, so rustc checks that the cases are complete.
pub struct Pattern {
    pub written: TokenStream,
    pub shape: Shape,
}

pub enum Shape {
    Any,
    Bind {
        local: Local,
        by_reference: bool,
        inner: Box<Shape>,
    },
    /// A lone name where the pattern may fail. Only rustc knows whether a constant has that name.
    Name(Local),
    Constant(TokenStream),
    /// A comparison with a limit, by the name of its C++ function.
    Compare(&'static str, Limit),
    All(Vec<Shape>),
    Either(Vec<Shape>),
    /// `&pattern` or `&mut pattern`, with those tokens.
    Deref(TokenStream, Box<Shape>),
    /// `Some(pattern)`, where that is known to be the standard one.
    Present(Box<Shape>),
    Record(Option<Path>, Vec<(Member, Shape)>),
    Slice {
        front: Vec<Shape>,
        rest: Option<Box<Shape>>,
        back: Vec<Shape>,
    },
}

pub enum Limit {
    Literal(Lit),
    Constant(TokenStream),
}

impl Kind {
    pub fn at(self, at: Span) -> Expr {
        Expr { kind: self, at }
    }
}

impl Expr {
    pub fn is_place(&self) -> bool {
        matches!(self.kind, Kind::Local(_) | Kind::Capture(_) | Kind::Constant(_))
            || self.whole().is_some()
    }

    /// What this place is a part of, or is reached through.
    pub fn whole(&self) -> Option<&Self> {
        match &self.kind {
            Kind::Field(it, _) | Kind::Index(it, ..) | Kind::Slice(it, ..) | Kind::Deref(it) => {
                Some(it)
            }
            _ => None,
        }
    }

    /// Where this place starts.
    pub fn root(&self) -> &Self {
        self.whole().map_or(self, Self::root)
    }
}

impl Shape {
    /// Whether it binds a variable by `ref`.
    pub fn borrows(&self) -> bool {
        match self {
            Self::Bind { by_reference, inner, .. } => *by_reference || inner.borrows(),
            Self::All(all) | Self::Either(all) => all.iter().any(Self::borrows),
            Self::Deref(_, inner) | Self::Present(inner) => inner.borrows(),
            Self::Record(_, fields) => fields.iter().any(|(_, field)| field.borrows()),
            Self::Slice { front, rest, back } => {
                front.iter().chain(rest.as_deref()).chain(back).any(Self::borrows)
            }
            _ => false,
        }
    }
}

impl Pattern {
    /// Whether it is just a name for the whole value.
    pub fn is_variable(&self) -> bool {
        matches!(&self.shape, Shape::Bind { by_reference: false, inner, .. } if matches!(**inner, Shape::Any))
    }
}
