//! `compile-checks [RECORDING...]`: compiles kernels for every supported GPU, with none at hand,
//! and inspects the machine code. `.ci/compile-checks` runs it with the tools that it needs.
//!
//! A family is the recipes of one kernel template. One of each family goes to every
//! compiler and chip, and so does the first to name each header of `kernels/device/`. Each other
//! stock recipe, and the first to name each header of `kernels/iter/`, goes to one chip of each vendor,
//! in turn.
//! On one chip all of those, and the recipes of heavy closures, are held to a budget of code.
//! `ANYWARP_TEST_SIZE=large` sends every recipe everywhere.

mod budgets;
mod checks;
mod chips;
mod image;
mod tools;

use std::{collections::HashSet, env, fs, path::Path, process::ExitCode};

use anywarp_compile::{
    Request,
    headers::{self, Headers},
    includes, parallel,
    recording::Requests,
};
use checks::{Route, included};

type Failure = Box<dyn std::error::Error + Send + Sync>;
type Result<T> = std::result::Result<T, Failure>;

struct Job {
    request: Request,
    is_stock: bool,
    routes: Vec<Route>,
}

/// AMD's routes, then NVIDIA's.
fn routes() -> Result<[Vec<Route>; 2]> {
    let each =
        |name, compiler: &'static dyn anywarp_core::Compiler, chips: &'static [chips::Chip]| {
            chips.iter().map(move |chip| Route { name, compiler, chip })
        };
    let hiprtc = each("hipRTC", Box::leak(anywarp_hip::compiler("gfx942")?), chips::AMD_FOR_HIPRTC);
    let amd = each("clang", &tools::Clang, &chips::AMD).chain(hiprtc);
    Ok([
        amd.collect(),
        each("NVRTC", Box::leak(anywarp_cuda::compiler("sm_120")?), &chips::NVIDIA).collect(),
    ])
}

fn read(path: impl AsRef<Path>) -> Result<Vec<Request>> {
    let name = path.as_ref().display();
    let bytes = fs::read(&path).map_err(|error| format!("cannot read {name}: {error}"))?;
    Ok(Requests::parse(&bytes).map_err(|flaw| format!("{name} {flaw}"))?.iter().collect())
}

fn family(request: &Request) -> String {
    request.kernel().and_then(|kernel| kernel.split('<').next()).unwrap_or_default().to_owned()
}

/// The headers in a folder of `kernels/` that a recipe names. An iterator may bring one of its own.
fn headers_in(folder: &str, request: &Request) -> impl Iterator<Item = String> {
    includes(&request.source).filter(move |name| name.starts_with(folder))
}

fn plan(stock: Vec<Request>, mut recorded: Vec<Request>, routes: &[Vec<Route>; 2]) -> Vec<Job> {
    let is_large = env::var("ANYWARP_TEST_SIZE").is_ok_and(|size| size == "large");
    // Users' own kernels are recorded too, some of them wrong on purpose.
    recorded.retain(|request| request.kernel().is_some());
    // The plainest recipe stands for its family.
    recorded.sort_by_key(|request| request.source.len());
    let all =
        stock.into_iter().map(|it| (it, true)).chain(recorded.into_iter().map(|it| (it, false)));
    let mut seen = HashSet::new();
    let job = |(turn, (request, is_stock)): (usize, (Request, bool))| {
        let mut has_new = |names: Vec<String>| {
            let known = seen.len();
            seen.extend(names);
            seen.len() > known
        };
        let is_new = has_new(headers_in("device/", &request).chain([family(&request)]).collect());
        // Measuring a length runs none of an iterator's own code.
        let has_new_iterator =
            family(&request) != "Measure" && has_new(headers_in("iter/", &request).collect());
        let routes = match is_new || is_large {
            true => routes.concat(),
            false if is_stock || has_new_iterator => {
                routes.iter().map(|list| list[turn % list.len()]).collect()
            }
            false => return None,
        };
        Some(Job { request, is_stock, routes })
    };
    all.enumerate().filter_map(job).collect()
}

/// The headers of `kernels/device/` and `kernels/iter/` that none of `jobs` includes.
fn unreached<'a>(jobs: &'a [Job], headers: &'a Headers) -> impl Iterator<Item = &'a str> {
    let reached: HashSet<_> = jobs.iter().flat_map(|job| included(&job.request, headers)).collect();
    let names = headers.keys().filter_map(|path| path.strip_prefix("kernels/"));
    let is_wanted = |name: &&str| name.starts_with("device/") || name.starts_with("iter/");
    names.filter(is_wanted).filter(move |name| !reached.contains(*name))
}

/// Prints the flaws of `subject`, of which a failure to check is one, and counts them.
fn report(subject: &str, route: &Route, outcome: Result<Vec<String>>) -> usize {
    let flaws = outcome.unwrap_or_else(|error| vec![error.to_string()]);
    for flaw in &flaws {
        eprintln!("FAILED {} with {}: {flaw}\n    {subject}", route.chip.target, route.name);
    }
    flaws.len()
}

fn run() -> Result<usize> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let (headers, routes) = (headers::read_all(&root)?, routes()?);
    let recorded: Vec<_> = env::args_os().skip(1).map(read).collect::<Result<_>>()?;
    let (stock, recorded) = (read(root.join("src/store/stock.recording"))?, recorded.concat());
    let jobs = plan(stock, recorded.clone(), &routes);

    let probe = |route: &Route| Result::Ok(report("probe.cu", route, route.check_probe(&headers)));
    let mut flaws: usize = parallel::try_map(&routes.concat(), probe)?.iter().sum();
    let reduce = jobs.iter().find(|job| job.request.name == "Reduce.cu").ok_or("no reduction")?;
    for chip in &chips::UNLISTED {
        let route = Route { name: "clang", compiler: &tools::Clang, chip };
        flaws += report("a reduction", &route, route.check(&reduce.request, false, None, &headers));
    }
    let outcomes = parallel::try_map(&jobs, |Job { request, is_stock, routes }| {
        let subject = request.kernel().unwrap_or_default();
        // Disassembling a cubin costs as much as compiling it.
        let mut waits = (routes.len() > 2).then_some(false);
        let check =
            |it| report(subject, it, it.check(request, *is_stock, waits.as_mut(), &headers));
        Result::Ok((routes.iter().map(check).sum::<usize>(), waits == Some(true)))
    })?;
    flaws += outcomes.iter().map(|(flaws, _)| flaws).sum::<usize>();

    let route = routes[1].iter().find(|it| it.chip.target == budgets::TARGET).ok_or("no route")?;
    let measured = jobs.iter().map(|job| &job.request).chain(budgets::heavy(&recorded));
    let measure = |request: &&Request| {
        let outcome = route.compile(request, &headers).and_then(|it| budgets::check(request, &it));
        Result::Ok(report(request.kernel().unwrap_or_default(), route, outcome))
    };
    flaws += parallel::try_map(&Vec::from_iter(measured), measure)?.iter().sum::<usize>();

    for header in unreached(&jobs, &headers) {
        eprintln!("FAILED: no recipe that was checked includes {header}");
        flaws += 1;
    }
    let families = jobs.iter().map(|job| family(&job.request)).collect::<HashSet<_>>().len();
    let compiles: usize = jobs.iter().map(|job| job.routes.len()).sum();
    let waiting = outcomes.iter().filter(|(_, waits)| *waits).count();
    eprintln!(
        "{compiles} compiles of {} recipes in {families} families, {waiting} of them with a \
         look-back: {flaws} flaws",
        jobs.len()
    );
    if waiting == 0 { Err("no look-back was found to check".into()) } else { Ok(flaws) }
}

fn main() -> ExitCode {
    match run().inspect_err(|error| eprintln!("compile-checks: {error}")) {
        Ok(0) => ExitCode::SUCCESS,
        _ => ExitCode::FAILURE,
    }
}
