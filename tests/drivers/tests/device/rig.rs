//! One open GPU with the test kernels loaded, and one test at a time on it.

use std::{
    env, slice,
    sync::{LazyLock, Mutex, MutexGuard, mpsc},
    time::Duration,
};

use anywarp_core::{Address, Arg, Backend, Launch, Memory, Module, RawStream, lock};
use anywarp_driver_tests::{CUDA, HIP};

pub struct Rig {
    pub gpu: Box<dyn Backend>,
    pub module: Box<dyn Module>,
    pub stream: RawStream,
}

/// The GPU that `ANYWARP_BACKEND` names, which must then exist, or else any.
pub fn rig() -> Option<MutexGuard<'static, Rig>> {
    static RIG: LazyLock<Option<Mutex<Rig>>> = LazyLock::new(|| {
        let named = env::var("ANYWARP_BACKEND").ok();
        let (vendor, gpu) = [CUDA, HIP].into_iter().find_map(|vendor| {
            let gpu = match named.as_deref() {
                Some(name) => {
                    let (backend, ordinal) = name.split_once(':').unwrap_or((name, "0"));
                    let open = || (vendor.open)(ordinal.trim().parse().unwrap()).unwrap();
                    backend.trim().eq_ignore_ascii_case(vendor.name).then(open)
                }
                None => (vendor.open)(0).ok(),
            };
            Some((vendor, gpu?))
        })?;
        let (compiler, target) = (gpu.compiler().unwrap(), &gpu.properties().target);
        let compiled = vendor.compile(compiler, target, include_str!("kernels.cu"), &[]).unwrap();
        let module = unsafe { gpu.load(&compiled.image) }.unwrap();
        Some(Mutex::new(Rig { stream: gpu.create_stream().unwrap(), gpu, module }))
    });
    if RIG.is_none() {
        anywarp_driver_tests::skip("no GPU");
    }
    RIG.as_ref().map(lock)
}

impl Rig {
    /// Pinned memory that holds `words`. Like the device memory of these tests, it is never freed.
    pub fn pinned(&self, words: &[u32]) -> Address {
        let address = self.gpu.allocate(Memory::Pinned, size_of_val(words)).unwrap();
        unsafe { (address as *mut u32).copy_from(words.as_ptr(), words.len()) };
        address
    }

    pub fn launch(&self, stream: RawStream, name: &str, threads: u32, shared: u32, args: &[Arg]) {
        let shape = Launch { grid: [1; 3], block: [threads, 1, 1], shared_bytes: shared };
        unsafe { self.gpu.launch(stream, self.module.kernel(name).unwrap(), &shape, args) }
            .unwrap();
    }

    /// Queues the addition of `amount` to three words.
    pub fn add(&self, stream: RawStream, data: Address, amount: u8) {
        self.launch(stream, "add", 64, 0, &[Arg::new(&data), Arg::new(&amount), Arg::new(&3u64)]);
    }

    pub fn finish(&self, stream: RawStream) {
        let event = self.gpu.create_event(false).unwrap();
        unsafe {
            self.gpu.record(stream, event).unwrap();
            self.gpu.wait(event).unwrap();
            self.gpu.destroy_event(event);
        }
    }

    /// The words of pinned memory, once the rig's stream has finished.
    pub fn read(&self, pinned: Address, words: usize) -> Vec<u32> {
        self.finish(self.stream);
        unsafe { slice::from_raw_parts(pinned as *const u32, words) }.to_vec()
    }

    /// Holds `stream` until the result is dropped. A call that wrongly waits for the stream gets
    /// past after ten seconds, and the test then sees that the stream has moved.
    pub fn gate(&self, stream: RawStream) -> mpsc::Sender<()> {
        let ((open, opened), word) = (mpsc::channel(), self.pinned(&[0]));
        unsafe { self.gpu.wait_for_word(stream, word) }.unwrap();
        std::thread::spawn(move || {
            _ = opened.recv_timeout(Duration::from_secs(10));
            unsafe { (word as *mut u32).write_volatile(1) };
        });
        open
    }
}
