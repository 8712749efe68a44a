//! Makes a body's C++ from the template that the macros wrote.
//!
//! A template is C++ in which `@n@` is hole `n`. Three kinds of line are more than that:
//!
//! | Line | Means |
//! |---|---|
//! | `!callee;result;argument;..` | A call. It has a test for a fault if the callee needs one |
//! | `=callee;name;place` | Names a receiver, and copies it now unless the callee borrows it |
//! | `*start;end`, and later `*` | Between these is a loop from one constant up to another |

use std::{fmt::Write, panic::Location};

/// What fills a hole.
#[derive(Default)]
pub struct Hole {
    pub text: String,
    /// Its value, if it is a constant number.
    pub number: Option<f64>,
    pub callee: Option<Function>,
}

/// Whether a call can fault, given those of its arguments that are constant numbers.
pub type Risk = fn(&[Option<f64>]) -> bool;

/// What a caller knows of a function.
#[derive(Clone)]
pub struct Function {
    /// The struct that holds it, unless it is built in.
    pub body: String,
    /// Whether C++ has to deduce its result's type.
    pub is_deduced: bool,
    /// The start of a call, up to the arguments.
    pub opening: String,
    /// A faster function, and its cost, for a last argument that is captured.
    pub by_capture: Option<(&'static str, usize)>,
    /// Whether it returns a `Checked`.
    pub is_checked: bool,
    pub risk: Risk,
    /// The start of a call that reports its failure, given the same arguments.
    pub report: Option<String>,
    /// Whether all its faults are reported in that way, so that the closure need not raise them.
    pub reports_itself: bool,
    /// Whether it takes what its arguments refer to, and no references.
    pub peels: bool,
    pub borrows_first: bool,
    /// About how many instructions it has, and how many if its last argument is a constant. Kernels
    /// unroll a light closure, and keep one copy of a heavy one: see `cost_of` in `kernels/base.h`.
    pub costs: [usize; 2],
    /// How many bodies are inlined with it.
    pub copies: usize,
    /// Where it was written.
    pub site: Option<&'static Location<'static>>,
}

/// The type that stands for one that C++ has to deduce, since it holds a closure.
pub const UNNAMED: &str = "rust::Unnamed";

/// A loop whose length is not known is worth no unrolling around it.
const OPEN_LOOP: usize = 200;

/// More makes no difference.
const MOST_COST: usize = 10_000;

/// A function with more bodies inlined is called. Otherwise code could double with each level of calls.
const MOST_COPIES: usize = 200;

/// The definition of the body `name`, and what its callers know.
pub fn define_body(
    name: &str,
    template: &str,
    arity: usize,
    holes: &[Hole],
    panics: bool,
) -> (String, Function) {
    let output =
        template.lines().find_map(|line| line.strip_prefix("using Output = ")?.strip_suffix(';'));
    let output = fill(output.expect("a body names its output"), holes);
    // Such a function can return from one place only.
    let is_deduced = output.contains(UNNAMED);
    let mut body = Statements {
        holes,
        is_deduced,
        text: String::new(),
        can_fault: panics,
        reports_itself: !panics,
        copies: 1,
        costs: vec![(0, 1)],
    };
    template.lines().for_each(|line| body.add(line));

    let Statements { text, can_fault, reports_itself, copies, costs, .. } = body;
    let (cost, is_inlined) = (costs[0].0, copies <= MOST_COPIES);
    let types: String = (0..arity).map(|i| format!(", class A{i}")).collect();
    let parameters: String = (0..arity).map(|i| format!(", const A{i}& a{i}")).collect();
    let result = if is_deduced { "auto" } else { "rust::Checked<Output>" };
    let mark = if can_fault && reports_itself {
        "static constexpr bool reports_itself = true;\n"
    } else {
        ""
    };
    let definition = format!(
        "struct {name} {{\nusing Output = {output};\nstatic constexpr int cost = {cost};\n{mark}\
         template <class Captures{types}>\n{} static {result} run(const Captures& captures{parameters}) {{\n{text}}}\n}};",
        if is_inlined { "AW_DEVICE" } else { "AW_DEVICE_OUTLINED" }
    );
    let function = Function {
        body: name.to_owned(),
        is_deduced,
        opening: format!("{name}::run(rust::fault_of(captures)"),
        by_capture: None,
        is_checked: true,
        risk: if can_fault { |_| true } else { |_| false },
        report: None,
        reports_itself,
        peels: false,
        borrows_first: arity > 0 && holes[0].text.starts_with("rust::Ref<"),
        costs: [cost; 2],
        copies: if is_inlined { copies } else { 1 },
        site: None,
    };
    (definition, function)
}

struct Statements<'a> {
    holes: &'a [Hole],
    is_deduced: bool,
    text: String,
    can_fault: bool,
    reports_itself: bool,
    copies: usize,
    /// The cost so far and the number of turns: of the body, and of each counted loop that is open.
    costs: Vec<(usize, usize)>,
}

impl Statements<'_> {
    fn add(&mut self, line: &str) {
        let fields: Vec<&str> = line.get(1..).unwrap_or_default().split(';').collect();
        let line = match (line.as_bytes().first(), &fields[..]) {
            (Some(b'!'), [callee, result, arguments @ ..]) => self.call(callee, result, arguments),
            (Some(b'='), [callee, name, place]) if self.function(callee).borrows_first => {
                format!("auto&& {name} = {place};")
            }
            (Some(b'='), [_, name, place]) => format!("auto {name} = rust::peel({place});"),
            (Some(b'*'), [start, end]) => {
                let turns = self
                    .number(end)
                    .zip(self.number(start))
                    .map_or(1.0, |(end, start)| end - start);
                return self.costs.push((0, turns as usize));
            }
            (Some(b'*'), _) => {
                let (cost, turns) = self.costs.pop().expect("a counted loop is open");
                return self.charge(
                    cost.checked_sub(OPEN_LOOP).map_or(cost, |turn| turn.saturating_mul(turns)),
                );
            }
            _ => {
                self.charge(if line.starts_with("for (") { OPEN_LOOP } else { 0 });
                line.to_owned()
            }
        };
        let _ = writeln!(self.text, "{}", fill(&line, self.holes));
    }

    fn call(&mut self, callee: &str, result: &str, arguments: &[&str]) -> String {
        let mut function = self.function(callee).clone();
        let is_capture =
            |name: &&str| name.strip_prefix('c').is_some_and(|it| it.parse::<u32>().is_ok());
        if let Some((name, cost)) =
            function.by_capture.filter(|_| arguments.last().is_some_and(is_capture))
        {
            (function.opening, function.costs) = (format!("rust::{name}("), [cost; 2]);
        }
        let numbers: Vec<_> = arguments.iter().map(|argument| self.number(argument)).collect();
        let can_fault = (function.risk)(&numbers);
        self.can_fault |= can_fault;
        self.reports_itself &= function.reports_itself || !can_fault;
        self.copies += function.copies;
        self.charge(function.costs[usize::from(matches!(numbers.last(), Some(Some(_))))]);

        let (opened, mut call) = (function.opening.len(), function.opening);
        for argument in arguments {
            let comma = if call.ends_with('(') { "" } else { ", " };
            let _ = match function.peels && self.number(argument).is_none() {
                true => write!(call, "{comma}rust::peel({argument})"),
                false => write!(call, "{comma}{argument}"),
            };
        }
        let leave = format!("return {{{{}}, {result}c.fault}};");
        let leave = match function.report.filter(|_| can_fault) {
            Some(report) => format!("{{ {report}{}); {leave} }}", &call[opened..]),
            None => leave,
        };
        match (function.is_checked, self.is_deduced) {
            (false, _) => format!("auto {result} = {call});"),
            (true, true) => format!("auto {result} = {call}).value;"),
            (true, false) => format!(
                "auto {result}c = {call});\nif ({result}c.fault) {leave}\nauto& {result} = {result}c.value;"
            ),
        }
    }

    fn charge(&mut self, cost: usize) {
        let (total, _) = self.costs.last_mut().expect("the body has a cost");
        *total = total.saturating_add(cost).min(MOST_COST);
    }

    fn hole(&self, text: &str) -> Option<&Hole> {
        self.holes.get(text.strip_prefix('@')?.strip_suffix('@')?.parse::<usize>().ok()?)
    }

    fn number(&self, text: &str) -> Option<f64> {
        self.hole(text)?.number
    }

    fn function(&self, text: &str) -> &Function {
        self.hole(text).and_then(|hole| hole.callee.as_ref()).expect("the hole is a callee's")
    }
}

fn fill(line: &str, holes: &[Hole]) -> String {
    let pieces = line.split('@').enumerate().map(|(i, piece)| match piece.parse::<usize>() {
        Ok(hole) if i % 2 == 1 => &holes[hole].text,
        _ => piece,
    });
    pieces.collect()
}
