//! What must hold of compiled code.

use std::collections::HashSet;

use anywarp_compile::{Plan, Request, headers::Headers, includes};
use anywarp_core::Compiler;

use crate::{
    Result,
    chips::Chip,
    image::{Image, Traffic},
};

/// One compiler for one chip.
#[derive(Clone, Copy)]
pub struct Route {
    pub name: &'static str,
    pub compiler: &'static dyn Compiler,
    pub chip: &'static Chip,
}

impl Route {
    pub fn compile(&self, request: &Request, headers: &Headers) -> Result<Image> {
        let plan = Plan::new(request, self.chip.target, &[], headers)?;
        Image::new(self.chip, plan.compile(self.compiler)?.image)
    }

    /// Checks the target's `post`, `peek` and fences, and that the other checks see planted faults.
    pub fn check_probe(&self, headers: &Headers) -> Result<Vec<String>> {
        let source = include_str!("probe.cu").to_owned();
        let request = Request { name: "probe.cu".into(), source, ..Request::default() };
        let image = self.compile(&request, headers)?;
        let (kernels, traffic) = (image.kernels()?, image.traffic()?);
        let of = |name| traffic.iter().find(|it| it.0 == name).map(|it| &it.1).ok_or(name);
        let (scoped, plain) = (of("scoped")?, of("plain")?);
        let (fenced, hasty) = (of("fenced")?, of("hasty")?);
        let wasteful = kernels.iter().find(|it| it.name == "wasteful").ok_or("wasteful")?;
        let counts = [scoped.loads, scoped.scoped_loads, scoped.stores, scoped.scoped_stores];
        Ok(failed([
            (counts == [2; 4], format!("`post` and `peek` lack device scope: {scoped:?}")),
            (scoped.waits == self.chip.is_amd(), "`pause` is not seen".into()),
            ((plain.loads, plain.scoped_loads) == (2, 0), format!("plain loads seem {plain:?}")),
            (fenced.write_backs == self.chip.write_backs, format!("the fences seem {fenced:?}")),
            (fenced.unawaited == 0, "a fence does not wait for its write-back".into()),
            (hasty.unawaited == self.chip.write_backs.min(1), "a missing wait is not seen".into()),
            (wasteful.stack_bytes >= 1200, "a stack is not seen".into()),
            (wasteful.shared_bytes == 4000, format!("4000 bytes seem {}", wasteful.shared_bytes)),
        ]))
    }

    /// The flaws of `request`'s code. AMD's routes find out whether it `waits` for other blocks,
    /// and NVIDIA's, which come later, rely on that. With `None` the code is not disassembled.
    pub fn check(
        &self,
        request: &Request,
        is_stock: bool,
        waits: Option<&mut bool>,
        headers: &Headers,
    ) -> Result<Vec<String>> {
        let (chip, image) = (self.chip, self.compile(request, headers)?);
        let mut flaws = Vec::new();
        for kernel in image.kernels()? {
            let (name, stack, shared) = (kernel.name, kernel.stack_bytes, kernel.shared_bytes);
            flaws.extend(failed([
                (stack == 0 || !is_stock, format!("{name} spills {stack} bytes")),
                (shared <= chip.shared_kib * 1024, format!("{name} needs {shared} shared bytes")),
                (kernel.warp_size == chip.warp_size, format!("{name} has the wrong wave size")),
            ]));
        }
        let Some(waits) = waits.filter(|waits| chip.is_amd() || **waits) else { return Ok(flaws) };
        let traffic = image.traffic()?;
        let any = |test: fn(&Traffic) -> bool| traffic.iter().any(|it| test(&it.1));
        flaws.extend(failed([(
            !any(|it| it.unawaited > 0),
            "does not wait for a write-back".into(),
        )]));
        if !chip.is_amd() || any(|it| it.waits) {
            *waits = true;
            let loads =
                any(|it| it.scoped_loads > 0) && !any(|it| it.waits && it.scoped_loads == 0);
            // Outside a look-back, what is waited for may be an atomic counter.
            let posts = included(request, headers).contains("device/look_back.h");
            flaws.extend(failed([
                (loads, "waits with a load that lacks device scope".into()),
                (!posts || any(|it| it.scoped_stores > 0), "posts without device scope".into()),
            ]));
        }
        Ok(flaws)
    }
}

/// The names that `request` includes, directly or not, for either vendor.
pub fn included(request: &Request, headers: &Headers) -> HashSet<String> {
    let (mut names, mut texts) = (HashSet::new(), vec![&request.source]);
    while let Some(text) = texts.pop() {
        for name in includes(text).filter(|name| names.insert(name.clone())) {
            let paths = ["kernels", "kernels-cu", "kernels-hip"].map(|it| format!("{it}/{name}"));
            texts.extend(paths.iter().filter_map(|path| headers.get(path)));
        }
    }
    names
}

fn failed<const N: usize>(checks: [(bool, String); N]) -> Vec<String> {
    checks.into_iter().filter(|(holds, _)| !holds).map(|(_, flaw)| flaw).collect()
}
