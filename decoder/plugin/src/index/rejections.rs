//! Why a Memo output was not indexed, by transaction and output.

use alloc::string::String;

use borsh::{BorshDeserialize, BorshSerialize};
use memo_decoder::Txid;

use crate::contract::Transaction;
use crate::store::{Batch, Reader, Table};

pub const REJECTIONS: Table<(Txid, [u8; 4]), Rejection> = Table::new(0x02, "rejection");

const NO_AUTHOR: &str = "noAuthor";

#[derive(BorshSerialize, BorshDeserialize)]
pub struct Rejection {
    /// A stable name.
    pub error: String,
    pub message: String,
}

impl Rejection {
    pub fn new(error: &str, message: &str) -> Self {
        Self {
            error: error.into(),
            message: message.into(),
        }
    }

    pub fn no_author() -> Self {
        Self::new(
            NO_AUTHOR,
            "no input spends a P2PKH output and signs all outputs",
        )
    }

    pub fn is_no_author(&self) -> bool {
        self.error == NO_AUTHOR
    }
}

pub fn record(batch: &mut Batch, transaction: &Transaction, rejections: &[(u32, Rejection)]) {
    for (vout, rejection) in rejections {
        batch.put(
            &REJECTIONS,
            &(transaction.id(), vout.to_be_bytes()),
            rejection,
        );
    }
}

impl Reader<'_> {
    pub fn rejections(self, txid: Txid) -> impl Iterator<Item = (u32, Rejection)> {
        let rows = self.under(&REJECTIONS, &txid).unscoped();
        rows.map(|(vout, rejection)| (u32::from_be_bytes(vout), rejection))
    }
}
