use core::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize, io};

/// An action's place in the chain. Its bytes sort as it does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub height: u32,
    pub rank: u32,
    pub vout: u32,
}

pub type Span = Range<Position>;

impl Position {
    pub const START: Self = Self::block(0);
    pub const END: Self = Self::block(u32::MAX);
    pub const ALL: Span = Self::START..Self::END;

    /// Before every action of a block.
    pub const fn block(height: u32) -> Self {
        Self {
            height,
            rank: 0,
            vout: 0,
        }
    }

    /// Just after this one, to include it in a span's end or leave it out of its start.
    #[must_use]
    pub const fn next(self) -> Self {
        Self {
            vout: self.vout.saturating_add(1),
            ..self
        }
    }

    pub fn in_same_transaction(self, other: Self) -> bool {
        (self.height, self.rank) == (other.height, other.rank)
    }
}

impl BorshSerialize for Position {
    fn serialize<W: io::Write>(&self, writer: &mut W) -> io::Result<()> {
        let parts = [self.height, self.rank, self.vout].map(u32::to_be_bytes);
        writer.write_all(parts.as_flattened())
    }
}

impl BorshDeserialize for Position {
    fn deserialize_reader<R: io::Read>(reader: &mut R) -> io::Result<Self> {
        let mut parts = [[0; 4]; 3];
        reader.read_exact(parts.as_flattened_mut())?;
        let [height, rank, vout] = parts.map(u32::from_be_bytes);
        Ok(Self { height, rank, vout })
    }
}
