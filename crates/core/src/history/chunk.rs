//! A stretch of a graph's log, as one entry holds it.

use std::io::{Read, Write};

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use flate2::{Compress, Compression, Decompress, bufread::ZlibDecoder, write::ZlibEncoder};
use serde::{Deserialize, Serialize};

use crate::id::Seq;

/// How much of the log before a chunk serves as its dictionary. Part of the stored format.
pub(crate) const DICTIONARY_BYTES: usize = 8 << 10;

/// Lines of JSON, deflated. A checkpoint mostly repeats the one before it, so the earlier lines are the dictionary.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chunk {
    /// Base64.
    data: Box<str>,
    /// Of the lines, which is what it costs a reader.
    pub(crate) size: usize,
    /// The graph has written, or has been given, all the messages up to here.
    pub heard: Seq,
}

#[derive(Debug, thiserror::Error)]
#[error("the log of the thread's graph is damaged")]
pub struct DamagedLog;

impl Chunk {
    pub(crate) fn new(dictionary: &[u8], lines: &[u8], heard: Seq) -> Self {
        let mut deflate = Compress::new(Compression::default(), false);
        deflate.set_dictionary(dictionary).expect("a new stream takes any dictionary");
        let mut encoder = ZlibEncoder::new_with_compress(Vec::new(), deflate);
        let data = encoder.write_all(lines).and_then(|()| encoder.finish()).expect("memory takes any bytes");
        Self { data: BASE64_STANDARD_NO_PAD.encode(data).into(), size: lines.len(), heard }
    }

    pub(crate) fn lines(&self, dictionary: &[u8]) -> Result<String, DamagedLog> {
        let data = BASE64_STANDARD_NO_PAD.decode(&*self.data).map_err(|_| DamagedLog)?;
        let (mut inflate, mut lines) = (Decompress::new(false), String::new());
        inflate.set_dictionary(dictionary).map_err(|_| DamagedLog)?;
        let mut decoder = ZlibDecoder::new_with_decompress(&*data, inflate).take(self.size as u64);
        decoder.read_to_string(&mut lines).ok().filter(|read| *read == self.size).ok_or(DamagedLog)?;
        Ok(lines)
    }
}
