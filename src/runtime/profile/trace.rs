//! A file in Chrome's trace event format, with a track for each thread and each stream. It is written
//! as the program runs, and so takes no memory.

use std::{
    collections::HashMap,
    fmt::{self, Write as _},
    fs::File,
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
    thread::{self, ThreadId},
    time::{Duration, Instant},
};

use super::{Phase, Step, Traffic};
use crate::{
    Error, ErrorKind, Result,
    runtime::{Mark, Site, StreamId},
};

pub(super) struct Trace {
    path: PathBuf,
    /// Or why the trace is cut short.
    file: io::Result<BufWriter<File>>,
    began: Instant,
    /// The number of each, and where its last step ended.
    tracks: HashMap<Track, (usize, Duration)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Track {
    Thread(ThreadId),
    /// A device is known by its address.
    Stream(usize, StreamId),
}

fn unwritable(path: &Path, cause: &io::Error) -> Error {
    let message =
        format!("ANYWARP_TRACE names {}, which cannot be written: {cause}", path.display());
    Error::new(ErrorKind::File, message)
}

impl Trace {
    pub fn create(path: PathBuf) -> Result<Self> {
        let file = BufWriter::new(File::create(&path).map_err(|cause| unwritable(&path, &cause))?);
        let mut trace =
            Self { path, file: Ok(file), began: Instant::now(), tracks: HashMap::new() };
        trace.write(format_args!(
            r#"[{{"ph":"M","pid":1,"name":"process_name","args":{{"name":"anywarp"}}}}"#
        ));
        Ok(trace)
    }

    pub fn finish(mut self) -> Result<()> {
        self.write(format_args!("]\n"));
        self.file.and_then(|mut file| file.flush()).map_err(|cause| unwritable(&self.path, &cause))
    }

    pub fn add_phase(&mut self, site: Site, phase: Phase, began: Instant, took: Duration) {
        let (name, category) = match phase {
            Phase::Call => (site.name, "call"),
            Phase::Compile => ("compile", "compile"),
            Phase::Wait => ("wait", "wait"),
        };
        let (track, start) = (self.track(None), began.duration_since(self.began));
        self.add_slice(track, [name, category], start..start + took, Some(site), None);
    }

    /// `stream` is a mark of the stream that ran the step, unless this thread did.
    pub fn add_step(&mut self, step: Step, stream: Option<&Mark>, began: Instant, took: Duration) {
        let name = match step.traffic {
            Traffic::OnDevice => step.site.map_or("work", |site| site.name),
            Traffic::Upload => "upload",
            Traffic::Download => "download",
        };
        let (track, mut start) = (self.track(stream), began.duration_since(self.began));
        if let (Track::Stream(..), Some((_, last_end))) = (track, self.tracks.get_mut(&track)) {
            // A GPU's driver rounds long times, and a viewer drops slices that overlap.
            start = start.max(*last_end);
            *last_end = start + took;
        }
        self.add_slice(track, [name, "device"], start..start + took, step.site, Some(step.bytes));
    }

    /// The track of a mark's stream, or else of this thread. A new one is given its name.
    fn track(&mut self, stream: Option<&Mark>) -> Track {
        let track = match stream {
            Some(mark) => Track::Stream(std::ptr::from_ref(mark.context).addr(), mark.point.stream),
            None => Track::Thread(thread::current().id()),
        };
        if !self.tracks.contains_key(&track) {
            let name = match stream.map(|mark| (mark.context.backend().properties(), mark.point)) {
                Some((it, point)) => {
                    format!("{}:{} stream {}", it.backend, it.ordinal, point.stream)
                }
                None => thread::current().name().unwrap_or("thread").to_owned(),
            };
            let (number, name) = (self.tracks.len() + 1, Json(&name));
            self.tracks.insert(track, (number, Duration::ZERO));
            self.write(format_args!(
                r#",{NEW_LINE}{{"ph":"M","pid":1,"tid":{number},"name":"thread_name","args":{{"name":{name}}}}}"#
            ));
        }
        track
    }

    fn add_slice(
        &mut self,
        track: Track,
        [name, category]: [&str; 2],
        time: std::ops::Range<Duration>,
        site: Option<Site>,
        bytes: Option<usize>,
    ) {
        let place = site.map(|site| format!("{}:{}", site.location.file(), site.location.line()));
        let (number, name, place) =
            (self.tracks[&track].0, Json(name), Json(place.as_deref().unwrap_or("")));
        let [start, took] =
            [time.start, time.end - time.start].map(|it| it.as_nanos() as f64 / 1e3);
        let bytes = bytes.map(|bytes| format!(r#","bytes":{bytes}"#)).unwrap_or_default();
        self.write(format_args!(
            r#",{NEW_LINE}{{"ph":"X","pid":1,"tid":{number},"ts":{start:.3},"dur":{took:.3},"name":{name},"cat":"{category}","args":{{"site":{place}{bytes}}}}}"#
        ));
    }

    fn write(&mut self, text: fmt::Arguments<'_>) {
        if let Ok(Err(cause)) = self.file.as_mut().map(|file| file.write_fmt(text)) {
            self.file = Err(cause);
        }
    }
}

const NEW_LINE: char = '\n';

/// Displays as a string of JSON.
struct Json<'a>(&'a str);

impl fmt::Display for Json<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        self.0.chars().try_for_each(|letter| match letter {
            '"' | '\\' | ..' ' => write!(f, "\\u{:04x}", u32::from(letter)),
            _ => f.write_char(letter),
        })?;
        f.write_char('"')
    }
}
