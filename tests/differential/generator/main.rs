//! Writes seeded random functions. `#[anywarp::function]` keeps each as plain Rust, which is the
//! oracle, and makes it a device function too.
//!
//! Every form is dealt once with every type that has it, and so is every cast. Operands are inputs,
//! literals, constants or further forms. `ANYWARP_SEED` changes the deal, and
//! `ANYWARP_TEST_SIZE=large` deals four times.
//!
//! A `macro_rules!` writes each function. It has the outermost forms, whose variables are spelt like
//! the inputs, and its caller passes their operands. Only hygiene keeps the two apart.

mod forms;

use std::{env, fmt::Write, fs, io, path::Path};

use fastrand::Rng;
use forms::*;

const TYPES: [&str; 16] = [
    "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize", "f32",
    "f64", "f16", "bf16",
];
const RESULTS_PER_CASE: usize = 3;

fn is_float(ty: &str) -> bool {
    ty.contains('f')
}

fn is_half(ty: &str) -> bool {
    ty.ends_with("f16")
}

fn unsigned(ty: &str) -> String {
    format!("u{}", ty.trim_start_matches(['u', 'i', 'b', 'f']))
}

fn forms_of(ty: &str) -> Vec<Form> {
    let kind: &[&[Form]] = match ty {
        _ if is_half(ty) => &[FLOATS],
        _ if is_float(ty) => &[FLOATS, NATIVE_FLOATS, PATTERNS],
        _ if ty.starts_with('u') => &[INTEGERS, UNSIGNED, PATTERNS],
        _ => &[INTEGERS, SIGNED, PATTERNS],
    };
    [EVERY_NUMBER, ABSTRACTIONS, &kind.concat()].concat()
}

fn cast(value: &str, from: &str, to: &str) -> String {
    match (is_half(from), is_half(to)) {
        (true, _) => cast(&format!("{value}.to_f32()"), "f32", to),
        (_, true) => format!("{to}::from_f32({value} as f32)"),
        _ => format!("({value} as {to})"),
    }
}

/// The bits of a result, with one pattern for every NaN.
fn bits(value: &str, ty: &str) -> String {
    if is_float(ty) { format!("bits_of_{ty}({value})") } else { format!("({value} as u128)") }
}

/// `text` with its variables `x` and `y` spelt like the inputs.
fn with_names_of_inputs(text: &str) -> String {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    let respell = |piece: &str| match piece.trim_end_matches(|c| !is_in_word(c)) {
        "x" => piece.replace('x', "a"),
        "y" => piece.replace('y', "b"),
        _ => piece.to_owned(),
    };
    text.split_inclusive(|c| !is_in_word(c)).map(respell).collect()
}

/// One result of a case, as bits.
#[derive(Clone, Default)]
struct Expression {
    /// The part that the macro has.
    text: String,
    /// The macro's parameters in `text`, and what its caller passes for them.
    operands: Vec<(String, String)>,
    /// By how many units in the last place it may differ.
    tolerance: u32,
}

/// Writes expressions over the inputs `a` and `b`, of type `ty`, and `n`, a `u32`.
struct Writer<'a> {
    rng: &'a mut Rng,
    ty: &'static str,
    parameters: usize,
}

impl Writer<'_> {
    /// Fills in a form, with what `operand` gives for each kind of operand.
    fn fill(&mut self, text: &str, mut operand: impl FnMut(&mut Self, &str) -> String) -> String {
        let text = text.replace("$T", "$t").replace('T', self.ty).replace('U', &unsigned(self.ty));
        let mut pieces = text.split('$');
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let end = piece.find(|c: char| !c.is_alphanumeric()).unwrap_or(piece.len());
            let (kind, rest) = piece.split_at(end);
            filled += &match kind {
                "cfg" => ATTRIBUTES[self.rng.usize(..ATTRIBUTES.len())].to_owned(),
                "const" => self.constant(),
                _ => operand(self, kind),
            };
            filled += rest;
        }
        filled
    }

    fn constant(&mut self) -> String {
        format!("{}_{}", CONSTANTS[self.rng.usize(..CONSTANTS.len())], self.ty)
    }

    /// An outermost form. Its first operands are the inputs in turn, so that their edges meet in it.
    fn expression(&mut self, result: &str, text: &str, tolerance: u32) -> Expression {
        let (mut inputs, mut operands) = (vec!["b", "a"], Vec::new());
        let text = self.fill(&with_names_of_inputs(text), |this, kind| {
            let input = if kind == "t" { inputs.pop().map(str::to_owned) } else { None };
            this.parameters += 1;
            let parameter = format!("$e{}", this.parameters);
            operands.push((parameter.clone(), input.unwrap_or_else(|| this.operand(kind, true))));
            parameter
        });
        let result = if result == "T" { self.ty } else { result };
        Expression { text: bits(&format!("({text})"), result), operands, tolerance }
    }

    fn operand(&mut self, kind: &str, may_nest: bool) -> String {
        let result = if kind == "t" { "T" } else { kind };
        let nested = forms_of(self.ty).into_iter().filter(|form| form.0 == result);
        match (kind, self.rng.u8(..9)) {
            (_, 0) if may_nest => {
                let (_, text) = self.rng.choice(nested.collect::<Vec<_>>()).expect("a form");
                let form = self.fill(text, |this, kind| this.operand(kind, false));
                // syn takes a brace after `..` for a loop's body, even inside a macro's argument.
                if form.starts_with('{') { format!("({form})") } else { form }
            }
            ("u32", _) => "n".to_owned(),
            ("bool", _) => "(a < b)".to_owned(),
            (_, 1) => format!("{}::{}", self.ty, ["MIN", "MAX"][self.rng.usize(..2)]),
            (_, 2) => cast(&format!("({}i64)", self.rng.i64(-300..300)), "i64", self.ty),
            (_, 3) => self.constant(),
            (_, 4..7) => "a".to_owned(),
            _ => "b".to_owned(),
        }
    }

    /// Every form, every cast and every approximate method of the type, in a random order.
    fn deal(&mut self) -> Vec<Expression> {
        let mut results = Vec::new();
        for (result, text) in forms_of(self.ty) {
            results.push(self.expression(result, text, 0));
        }
        results.extend(TYPES.map(|to| self.expression(to, &cast("$T", self.ty, to), 0)));
        if is_float(self.ty) {
            let tolerance = if is_half(self.ty) { 1 } else { 16 };
            for method in APPROXIMATE.split(", ") {
                results.push(self.expression("T", &format!("$T.{method}"), tolerance));
            }
        }
        self.rng.shuffle(&mut results);
        let padding = Expression { text: "0".to_owned(), ..Expression::default() };
        results.resize(results.len().next_multiple_of(RESULTS_PER_CASE), padding);
        results
    }
}

fn setting(name: &str) -> Option<String> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).ok()
}

fn main() -> io::Result<()> {
    let seed = setting("ANYWARP_SEED").and_then(|seed| seed.parse().ok()).unwrap_or(1);
    let deals =
        if setting("ANYWARP_TEST_SIZE").is_some_and(|size| size == "large") { 4 } else { 1 };
    let mut rng = Rng::with_seed(seed);
    let mut text = format!("pub const SEED: u64 = {seed};\n");
    let _ = writeln!(text, "pub type Results = [u128; {RESULTS_PER_CASE}];");
    for ty in TYPES {
        write_constants(&mut text, ty);
        for deal in 0..deals {
            let results = Writer { rng: &mut rng, ty, parameters: 0 }.deal();
            write_test(&mut text, &format!("{ty}_{deal}"), ty, &results);
        }
    }
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("cases.rs"), text)
}

/// Their values are among the inputs, so that patterns meet them.
fn write_constants(text: &mut String, ty: &str) {
    for (name, value) in CONSTANTS.iter().zip([1, 0, 2, 7]) {
        let value = match is_half(ty) {
            true => format!("{ty}::from_f32_const({value}.0)"),
            false => format!("{value}{ty}"),
        };
        let _ = writeln!(text, "const {name}_{ty}: {ty} = {value};");
    }
}

/// Writes the function `name`, and returns the name of its oracle.
fn write_case(text: &mut String, name: &str, ty: &str, results: &[Expression]) -> String {
    let operands = || results.iter().flat_map(|result| &result.operands);
    let parameters: String = operands().map(|(name, _)| format!(", {name}:expr")).collect();
    let arguments: String = operands().map(|(_, value)| format!(",\n{value}")).collect();
    let body = results.iter().map(|result| &*result.text).collect::<Vec<_>>().join(",\n");
    let signature = format!("($a: {ty}, $b: {ty}, $n: u32) -> Results");
    let mut functions = format!("#[anywarp::function] fn {name}{signature} {{ [{body}] }}");

    // Rust's own inverse hyperbolic functions are wrong at the ends of their range.
    let inverses = ["asinh", "acosh", "atanh"];
    let mended =
        inverses.iter().fold(body.clone(), |body, it| body.replace(it, &format!("c_{it}")));
    let oracle = if mended == body { name.to_owned() } else { format!("{name}_oracle") };
    if mended != body {
        let _ = write!(functions, "\nfn {oracle}{signature} {{ [{mended}] }}");
    }
    let _ = writeln!(
        text,
        "macro_rules! {name} {{ ($a:ident $b:ident $n:ident{parameters}) => {{ {functions} }} }}\n\
         {name}!(a b n{arguments});"
    );
    oracle
}

/// One closure chooses among all the cases of a test, because a kernel is slow to compile.
fn write_test(text: &mut String, test: &str, ty: &str, results: &[Expression]) {
    let (mut arms, mut cases) = (String::new(), String::new());
    for (arm, results) in results.chunks(RESULTS_PER_CASE).enumerate() {
        let name = format!("{test}_{arm}");
        let oracle = write_case(text, &name, ty, results);
        let described: Vec<_> = (results.iter())
            .map(|it| (format!("{} with {:?}", it.text, it.operands), it.tolerance))
            .collect();
        let _ = write!(arms, "{arm} => {name}(a, b, n), ");
        let _ = write!(cases, "Case {{ plain: {oracle}, results: &{described:?} }}, ");
    }
    let _ = writeln!(
        text,
        "#[test]\nfn {test}() {{ compare(&[{cases}], op!(|(case, a, b, n): Input<{ty}>| \
         match case {{ {arms} _ => [0; {RESULTS_PER_CASE}] }})) }}"
    );
}
