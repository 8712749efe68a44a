//! Tells a person at a terminal why a first run is slow.

use std::{
    io::{IsTerminal, Write, stderr},
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::{Duration, Instant},
};

use anywarp_core::lock;

const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Notice {
    pub is_quiet: AtomicBool,
    is_given: AtomicBool,
    /// The time during which any compile was running, and when the last one ended.
    spent: Mutex<(Duration, Option<Instant>)>,
}

impl Notice {
    /// Runs `compile`, and gives the notice if the process's patience runs out meanwhile.
    pub fn during<R>(&self, is_cached: bool, compile: impl FnOnce() -> R) -> R {
        if self.is_quiet.load(Relaxed) || self.is_given.load(Relaxed) || !stderr().is_terminal() {
            return compile();
        }
        self.watching(PATIENCE, || _ = writeln!(stderr(), "{}", text(is_cached)), compile)
    }

    fn watching<R>(
        &self,
        patience: Duration,
        give: impl FnOnce() + Send,
        compile: impl FnOnce() -> R,
    ) -> R {
        let (began, left) = (Instant::now(), patience.saturating_sub(lock(&self.spent).0));
        let (running, ended) = mpsc::channel::<()>();
        let watch = move || {
            let is_slow = ended.recv_timeout(left) == Err(RecvTimeoutError::Timeout);
            if is_slow && !self.is_given.swap(true, Relaxed) {
                give();
            }
        };
        let result = thread::scope(|scope| {
            let _running = running;
            _ = thread::Builder::new().spawn_scoped(scope, watch);
            compile()
        });
        let (spent, last_end) = &mut *lock(&self.spent);
        *spent += last_end.map_or(began, |end| end.max(began)).elapsed();
        *last_end = Some(Instant::now());
        result
    }
}

fn text(is_cached: bool) -> String {
    let later = match is_cached {
        true => "later runs take them from the disk cache",
        false => "set ANYWARP_CACHE_DIR to a private folder to keep them for later runs",
    };
    format!(
        "anywarp: compiling kernels on first use; {later}. To compile ahead of time, see \
         `anywarp bundle`. ANYWARP_QUIET=1 hides this line."
    )
}

#[test]
fn short_compiles_add_up_to_one_notice() {
    let (notice, (give, given)) = (Notice::default(), mpsc::channel());
    let compile = |patience, work: &dyn Fn()| {
        notice.watching(Duration::from_millis(patience), || give.send(()).unwrap(), work);
    };
    compile(60_000, &|| thread::sleep(Duration::from_millis(50)));
    assert!(given.try_recv().is_err());
    compile(50, &|| given.recv_timeout(Duration::from_secs(10)).unwrap());
    compile(0, &|| thread::sleep(Duration::from_millis(10)));
    assert!(given.try_recv().is_err());
}
