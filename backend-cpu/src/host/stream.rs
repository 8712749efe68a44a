//! Streams as worker threads, and points in them.

use std::{
    collections::VecDeque,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, Condvar, Mutex, OnceLock, PoisonError},
    thread,
    time::Instant,
};

use anywarp_core::{Error, ErrorKind, Result, invalid, lock};

/// Queued work. It is told its position in the stream, which varies the simulator's schedule.
pub(crate) type Task = Arc<dyn Fn(u64) -> Result<()> + Send + Sync>;

/// Runs `task`, and turns a panic into an error.
pub(crate) fn run(task: &(dyn Fn(u64) -> Result<()> + Send + Sync), position: u64) -> Result<()> {
    catch_unwind(AssertUnwindSafe(|| task(position))).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(Error::new(ErrorKind::Device, format!("work on the host panicked: {text}")))
    })
}

/// A queue and the thread that empties it. The thread is never joined, so nothing that is still
/// queued can hold up a drop or the process's exit.
#[derive(Default)]
pub(crate) struct Stream {
    state: Mutex<State>,
    queued: Condvar,
    advanced: Condvar,
}

#[derive(Default)]
struct State {
    queue: VecDeque<Task>,
    submitted: u64,
    finished: u64,
    /// The first failure that nobody has been told of, and its position.
    failure: Option<(u64, Error)>,
    capture: Option<Vec<Task>>,
    closed: bool,
}

impl Stream {
    pub fn spawn() -> Result<Arc<Self>> {
        let stream = Arc::new(Self::default());
        let worker = Arc::clone(&stream);
        let builder = thread::Builder::new().name("anywarp-stream".into()).stack_size(8 << 20);
        builder.spawn(move || worker.work()).map_err(|cause| {
            let message = format!("cannot start a thread for a stream: {cause}; use fewer streams");
            Error::new(ErrorKind::OutOfMemory, message)
        })?;
        Ok(stream)
    }

    fn work(&self) {
        loop {
            let idle = |state: &mut State| state.queue.is_empty() && !state.closed;
            let state = self.queued.wait_while(lock(&self.state), idle);
            let mut state = state.unwrap_or_else(PoisonError::into_inner);
            let Some(task) = state.queue.pop_front() else { return };
            let position = state.finished;
            drop(state);

            let outcome = run(&*task, position);
            drop(task);

            let mut state = lock(&self.state);
            if let Err(error) = outcome {
                state.failure.get_or_insert((position, error));
            }
            state.finished += 1;
            drop(state);
            self.advanced.notify_all();
        }
    }

    pub fn submit(&self, task: Task) {
        let mut state = lock(&self.state);
        if let Some(captured) = &mut state.capture {
            return captured.push(task);
        }
        state.queue.push_back(task);
        state.submitted += 1;
        drop(state);
        self.queued.notify_one();
    }

    /// Lets the thread end once the queue is empty.
    pub fn close(&self) {
        lock(&self.state).closed = true;
        self.queued.notify_one();
    }

    pub fn begin_capture(&self) -> Result<()> {
        let mut state = lock(&self.state);
        if state.capture.is_some() {
            return Err(invalid("the stream is already being captured; end that capture first"));
        }
        state.capture = Some(Vec::new());
        Ok(())
    }

    pub fn end_capture(&self) -> Option<Vec<Task>> {
        lock(&self.state).capture.take()
    }
}

/// What an event stands for. The default is a point that has been passed.
#[derive(Clone, Default)]
pub(crate) struct Point {
    /// A stream, and the number of its tasks that come before the point.
    after: Option<(Arc<Stream>, u64)>,
    reached: Option<Arc<OnceLock<Instant>>>,
}

impl Point {
    /// The end of what is queued on `stream`, or the present if there is no stream.
    pub fn end_of(stream: Option<&Arc<Stream>>) -> Self {
        let after = stream.map(|stream| (Arc::clone(stream), lock(&stream.state).submitted));
        Self { after, reached: None }
    }

    /// Like `end_of`, and the point notes the time when it is reached.
    pub fn timed_end_of(stream: Option<&Arc<Stream>>) -> Self {
        let reached = Arc::new(OnceLock::new());
        let clock = Arc::clone(&reached);
        let note = move |_| {
            clock.get_or_init(Instant::now);
            Ok(())
        };
        match stream {
            Some(stream) => stream.submit(Arc::new(note)),
            None => drop(note(0)),
        }
        Self { reached: Some(reached), ..Self::end_of(stream) }
    }

    pub fn time(&self) -> Option<Instant> {
        self.reached.as_ref()?.get().copied()
    }

    pub fn is_reached(&self) -> bool {
        self.after.as_ref().is_none_or(|(stream, tasks)| lock(&stream.state).finished >= *tasks)
    }

    pub fn block(&self) {
        if let Some((stream, tasks)) = &self.after {
            let state = lock(&stream.state);
            drop(stream.advanced.wait_while(state, |state| state.finished < *tasks));
        }
    }

    /// Reports, once, a failure of the work before this point.
    pub fn take_failure(&self) -> Result<()> {
        let Some((stream, tasks)) = &self.after else { return Ok(()) };
        let failure = lock(&stream.state).failure.take_if(|(position, _)| *position < *tasks);
        failure.map_or(Ok(()), |(_, error)| Err(error))
    }
}
