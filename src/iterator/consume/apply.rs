//! Computes one scalar result from another: see `kernels/device/apply.h`.

use crate::{
    Result,
    buffer::{Outcome, Pending},
    codegen::Source,
    item::check_result_size,
    op::Op,
    raw::{Algorithm, Cell, Host, RawOp},
    runtime::{Arena, Launcher, args},
};

impl<T: Outcome> Pending<T> {
    /// `op` of the result, computed on the device and on the same stream. It does not wait.
    ///
    /// A `Pending<Option<T>>` gives `op` the whole option, and `op` may return one. To combine
    /// results, let `op` capture the others. An error of this result is one of the new one too.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let x = device.upload(&[3.0f32, -4.0])?;
    /// let norm = x.iter().dot(x.iter()).map(op!(|square: f32| square.sqrt()));
    /// let share = x.iter().max().map(op!(|most: Option<f32>| most.unwrap_or(0.0) / norm));
    /// assert_eq!(share.wait()?, 0.6); // The only wait.
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[anywarp_macros::call]
    pub fn map<F: Op<(T,), Output: Outcome>>(&self, op: F) -> Pending<F::Output> {
        Pending::flatten(self.stream().map(|stream| {
            Pending::of(stream, |mut call, to| {
                check_result_size::<F::Output>()?;
                let (from, op) = (self.bind(&mut call)?, op.bind(&mut call)?);
                call.run(ApplyJob::<T, _, F::Output> { from, op, to })
            })
        }))
    }
}

#[derive(Clone, Copy)]
struct ApplyJob<T: Outcome, F, U: Outcome> {
    from: Cell<T::Stored>,
    op: F,
    to: Cell<U::Stored>,
}

impl<T: Outcome, F: RawOp<(T,), Output = U>, U: Outcome> Algorithm for ApplyJob<T, F, U> {
    fn recipe(source: &mut Source) {
        source.include("device/apply.h");
        // In C++ an `Option` has the layout in which it is stored.
        let types = [T::cpp_type(source), F::declare(source), U::cpp_type(source)].join(", ");
        source.kernel(format!("Apply<{types}>"));
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        gpu.launch(gpu.kernel(0), 1, args![self.from, self.op, self.to])
    }

    fn run_on_host(mut self, host: Host, _: Arena) {
        self.op.open(host);
        let result = self.op.call(host, (T::from_stored(host.load(self.from)),));
        host.store(self.to, U::to_stored(result));
    }
}
