//! The limits that the XML parser lacks: on nesting, and on entities that multiply each other.

use crate::limits::MAX_NESTING;

/// A prefix is declared through a few others at most. Each reference may double what an entity expands to.
const MAX_ENTITY_GROWTH: f64 = 1e4;

#[derive(Default)]
pub(super) struct XmlGuard {
    /// The text since the last `>`.
    piece: Vec<u8>,
    depth: usize,
    /// The logarithm of a bound on how many copies of a declaration's text one entity holds.
    log_growth: f64,
}

impl XmlGuard {
    /// `bytes` follow those seen before, and hold no `>` but at their end.
    pub fn see(&mut self, bytes: &[u8]) -> Result<(), String> {
        self.piece.extend_from_slice(bytes);
        if !bytes.ends_with(b">") {
            return Ok(());
        }
        match memchr::memchr(b'<', &self.piece).map_or(&[][..], |start| &self.piece[start + 1..]) {
            [b'/', ..] => self.depth = self.depth.saturating_sub(1),
            [b'!', rest @ ..] if !rest.starts_with(b"--") && !rest.starts_with(b"[CDATA[") => {
                let references = rest.windows(2).filter(|pair| pair[0] == b'&' && pair[1] != b'#').count();
                self.log_growth += (references.max(1) as f64).ln();
            }
            [] | [b'!' | b'?', ..] | [.., b'/', b'>'] => {}
            // With an open quote, this `>` is part of an attribute, and the tag may yet close itself.
            tag if memchr::memchr_iter(b'"', tag).count() % 2 == 1 && tag.len() < 1 << 16 => return Ok(()),
            _ => self.depth += 1,
        }
        self.piece.clear();
        if self.depth > MAX_NESTING {
            Err(format!("elements are nested deeper than the limit of {MAX_NESTING}"))
        } else if self.log_growth > MAX_ENTITY_GROWTH.ln() {
            Err(format!("entities multiply each other past the limit of {MAX_ENTITY_GROWTH} times"))
        } else {
            Ok(())
        }
    }
}
