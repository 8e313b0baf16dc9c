//! The stored form: a signature, a version, and chunks with checksums. See `docs/formats.md`.

use clwhy_report::{Frame, Report};
use serde::{Deserialize, Serialize};
use std::io::{self, Read, Write};

pub const SIGNATURE: &[u8] = b"\x89clwhy trace";
pub const VERSION: u32 = 2;
const HEADER: usize = 12;
const LARGEST_CHUNK: usize = Report::MAX_BYTES;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TraceError {
    #[error("it is not a clwhy trace")]
    NotATrace,
    #[error(
        "it is a trace of version {0}, and this clwhy reads up to version {VERSION}: update clwhy"
    )]
    NewerVersion(u32),
    #[error(
        "the trace is damaged in the chunk at byte {at}: {reason}; a copy of its first {at} bytes (head -c {at}) still opens"
    )]
    Damaged { at: u64, reason: &'static str },
    #[error("the trace is damaged: {0}")]
    Senseless(&'static str),
    #[error(transparent)]
    Io(#[from] io::Error),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Chunk {
    /// A reading of both clocks. By the next round, all that happened before it has been stored.
    Round {
        ticks: u64,
        nanoseconds: u64,
    },
    /// Whole records of one stream, which belongs to one thread at a time.
    Records {
        process: u32,
        stream: u32,
        bytes: Vec<u8>,
    },
    Remark(Remark),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Remark {
    Start {
        command: Vec<String>,
        folder: String,
    },
    Process {
        number: u32,
        pid: i32,
        name: String,
    },
    /// The user's line and its callers.
    Stack {
        process: u32,
        number: u32,
        frames: Vec<Frame>,
    },
    Gone {
        process: u32,
    },
    End {
        status: i32,
        report: Box<Report>,
    },
}

impl Chunk {
    fn to_bytes(&self) -> io::Result<Vec<u8>> {
        Ok(match self {
            Self::Round { ticks, nanoseconds } => {
                [&b"C"[..], &ticks.to_le_bytes(), &nanoseconds.to_le_bytes()].concat()
            }
            Self::Records {
                process,
                stream,
                bytes,
            } => {
                let numbers = [*process, *stream].map(u32::to_le_bytes);
                [b"R", numbers.as_flattened(), bytes].concat()
            }
            Self::Remark(remark) => [&b"J"[..], &serde_json::to_vec(remark)?].concat(),
        })
    }

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        Some(match bytes.split_first()? {
            (b'C', rest) => {
                let (ticks, nanoseconds) = rest.split_first_chunk()?;
                Self::Round {
                    ticks: u64::from_le_bytes(*ticks),
                    nanoseconds: u64::from_le_bytes(nanoseconds.try_into().ok()?),
                }
            }
            (b'R', rest) => {
                let (process, rest) = rest.split_first_chunk()?;
                let (stream, bytes) = rest.split_first_chunk()?;
                Self::Records {
                    process: u32::from_le_bytes(*process),
                    stream: u32::from_le_bytes(*stream),
                    bytes: bytes.into(),
                }
            }
            (b'J', json) => Self::Remark(serde_json::from_slice(json).ok()?),
            _ => return None,
        })
    }

    pub fn write_to(&self, output: &mut impl Write) -> io::Result<()> {
        let bytes = self.to_bytes()?;
        if bytes.len() > LARGEST_CHUNK {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let header = [bytes.len() as u32, crc32fast::hash(&bytes)].map(u32::to_le_bytes);
        // Its own checksum tells a damaged length from a file that was cut off.
        let check = crc32fast::hash(header.as_flattened()).to_le_bytes();
        output.write_all(&[header.as_flattened(), &check, &bytes].concat())
    }
}

pub fn write_signature(output: &mut impl Write) -> io::Result<()> {
    output.write_all(&[SIGNATURE, &VERSION.to_le_bytes()].concat())
}

/// Whether a file that begins so is a trace, or what a cut has left of one.
pub fn is_trace(start: &[u8]) -> bool {
    !start.is_empty() && start.iter().zip(SIGNATURE).all(|(a, b)| a == b)
}

pub struct Reader<R> {
    input: R,
    /// How many bytes have been read.
    pub(crate) offset: u64,
}

impl<R: Read> Reader<R> {
    pub fn open(input: R) -> Result<Self, TraceError> {
        let mut reader = Self { input, offset: 0 };
        let start = reader.take(SIGNATURE.len() + 4)?;
        if !is_trace(&start) {
            return Err(TraceError::NotATrace);
        }
        let version = start.get(SIGNATURE.len()..).and_then(<[u8]>::first_chunk);
        match version.copied().map(u32::from_le_bytes) {
            Some(0) => Err(TraceError::Senseless("its version is 0")),
            Some(version) if version > VERSION => Err(TraceError::NewerVersion(version)),
            _ => Ok(reader),
        }
    }

    /// Fewer only at the end of the file.
    fn take(&mut self, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        (self.input.by_ref().take(length as u64)).read_to_end(&mut bytes)?;
        self.offset += bytes.len() as u64;
        Ok(bytes)
    }

    /// None at the end. Records that the end cuts through come as far as they go.
    pub fn next_chunk(&mut self) -> Result<Option<Chunk>, TraceError> {
        let at = self.offset;
        let damaged = |reason| TraceError::Damaged { at, reason };
        let header = self.take(HEADER)?;
        let &[length, checksum, check] = header.as_chunks().0 else {
            return Ok(None);
        };
        let [length, checksum, check] = [length, checksum, check].map(u32::from_le_bytes);
        if crc32fast::hash(&header[..8]) != check || length as usize > LARGEST_CHUNK {
            return Err(damaged("its header does not match its checksum"));
        }
        let bytes = self.take(length as usize)?;
        if bytes.len() < length as usize {
            return Ok(Chunk::from_bytes(&bytes));
        }
        if crc32fast::hash(&bytes) != checksum {
            return Err(damaged("its contents do not match their checksum"));
        }
        let chunk = Chunk::from_bytes(&bytes).ok_or(damaged("it is of no known kind"))?;
        Ok(Some(chunk))
    }
}
