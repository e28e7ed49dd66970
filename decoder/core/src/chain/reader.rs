//! A bounds-checked cursor over consensus-encoded bytes.

/// Bytes are not a transaction or a block. Offsets count from the start of the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum ParseError {
    /// The field that starts at `offset` runs past the end.
    #[error("the data ends inside the field at byte {offset}")]
    Truncated { offset: usize },
    /// The CompactSize at `offset` has a shorter form, so nodes refuse it.
    #[error("the count or length at byte {offset} is not in its shortest form")]
    NonMinimalSize { offset: usize },
    /// `count` bytes are left after a whole value that ends at `offset`.
    #[error("{count} more byte(s) follow the end at byte {offset}")]
    TrailingBytes { offset: usize, count: usize },
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Reader<'a> {
    rest: &'a [u8],
    total: usize,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self {
            rest: bytes,
            total: bytes.len(),
        }
    }

    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// What has been read since `start`, an earlier copy of this reader.
    pub fn since(&self, start: Self) -> &'a [u8] {
        &start.rest[..start.rest.len() - self.rest.len()]
    }

    fn offset(&self) -> usize {
        self.total - self.rest.len()
    }

    fn truncated(&self) -> ParseError {
        ParseError::Truncated {
            offset: self.offset(),
        }
    }

    pub fn array<const N: usize>(&mut self) -> Result<&'a [u8; N], ParseError> {
        let (head, rest) = self
            .rest
            .split_first_chunk()
            .ok_or_else(|| self.truncated())?;
        self.rest = rest;
        Ok(head)
    }

    pub fn u32(&mut self) -> Result<u32, ParseError> {
        Ok(u32::from_le_bytes(*self.array()?))
    }

    pub fn u64(&mut self) -> Result<u64, ParseError> {
        Ok(u64::from_le_bytes(*self.array()?))
    }

    pub fn compact_size(&mut self) -> Result<u64, ParseError> {
        let offset = self.offset();
        let (value, least) = match *self.array()? {
            [0xfd] => (u16::from_le_bytes(*self.array()?).into(), 0xfd),
            [0xfe] => (self.u32()?.into(), 1 << 16),
            [0xff] => (self.u64()?, 1 << 32),
            [small] => return Ok(small.into()),
        };
        if value < least {
            return Err(ParseError::NonMinimalSize { offset });
        }
        Ok(value)
    }

    /// Reads a CompactSize and that many bytes.
    pub fn sized_bytes(&mut self) -> Result<&'a [u8], ParseError> {
        let (head, rest) = usize::try_from(self.compact_size()?)
            .ok()
            .and_then(|len| self.rest.split_at_checked(len))
            .ok_or_else(|| self.truncated())?;
        self.rest = rest;
        Ok(head)
    }

    /// Reads a count, checks that many items and returns their bytes. Nothing is
    /// reserved for the count, so a false one fails where the bytes run out.
    pub fn list<T>(
        &mut self,
        item: impl Fn(&mut Self) -> Result<T, ParseError>,
    ) -> Result<&'a [u8], ParseError> {
        let count = self.compact_size()?;
        let start = *self;
        for _ in 0..count {
            item(self)?;
        }
        Ok(self.since(start))
    }

    /// Walks bytes that [`Reader::list`] returned, so the only failure is their end.
    pub fn items<T>(
        mut self,
        item: impl Fn(&mut Self) -> Result<T, ParseError> + Clone,
    ) -> impl Iterator<Item = T> + Clone {
        core::iter::from_fn(move || item(&mut self).ok())
    }

    pub fn finish(self) -> Result<(), ParseError> {
        match self.rest.len() {
            0 => Ok(()),
            count => Err(ParseError::TrailingBytes {
                offset: self.offset(),
                count,
            }),
        }
    }
}
